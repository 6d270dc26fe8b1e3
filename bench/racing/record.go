package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"etude/internal/task"
)

const recordUsage = `usage: racing record --task TASK [etude try's flags] --made TEXT -o POOL.json PROGRAM...

Plays each program on every dev case. Its first line is taken as its hypothesis.

  --made TEXT        where the candidates came from
  --hypotheses TEXT  who wrote the hypotheses (default "model-written")
  --etude PATH       the binary (default "bin/etude")`

// A recording is a pool that is yet to be played.
type recording struct {
	pool
	etude, out      string
	flags, programs []string
}

// parseRecording hands to `etude try` the flags that it does not know, each of which takes a value.
func parseRecording(args []string) (recording, error) {
	r := recording{etude: "bin/etude", pool: pool{Hypotheses: "model-written"}}
	own := map[string]*string{"-o": &r.out, "--etude": &r.etude, "--made": &r.Made, "--hypotheses": &r.Hypotheses}
	for ; len(args) > 0; args = args[1:] {
		if !strings.HasPrefix(args[0], "-") {
			r.programs = append(r.programs, args[0])
			continue
		}
		name, value, joined := strings.Cut(args[0], "=")
		if slices.Contains([]string{"--cases", "--out", "--json"}, name) {
			return r, fmt.Errorf("record takes no %s\n%s", name, recordUsage)
		}
		if !joined {
			if args = args[1:]; len(args) == 0 {
				return r, errors.New(recordUsage)
			}
			value = args[0]
		}
		if field, isOwn := own[name]; isOwn {
			*field = value
		} else {
			r.flags = append(r.flags, name+"="+value)
		}
	}
	if r.out == "" || r.Made == "" || len(r.programs) == 0 {
		return r, errors.New(recordUsage)
	}
	return r, nil
}

func record(ctx context.Context, args []string) error {
	r, err := parseRecording(args)
	if err != nil {
		return err
	}
	// Before any playing, which takes minutes.
	if _, err := os.Stat(filepath.Dir(r.out)); err != nil {
		return err
	}
	for _, program := range r.programs {
		hypothesis, err := readHypothesis(program)
		if err != nil {
			return err
		}
		r.Candidates = append(r.Candidates, candidate{Hypothesis: hypothesis})
	}
	for i, program := range r.programs {
		c := &r.Candidates[i]
		if c.Episodes, err = r.play(ctx, program); err != nil {
			return fmt.Errorf("%s: %w", program, err)
		}
		fmt.Fprintf(os.Stderr, "%s: %.0f points\n", program, c.points())
	}
	data, err := r.encode()
	if err != nil {
		return err
	}
	return os.WriteFile(r.out, data, 0o644)
}

func (r *recording) play(ctx context.Context, program string) ([]episode, error) {
	cmd := exec.CommandContext(ctx, r.etude, append([]string{"try", program, "--json"}, r.flags...)...)
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	var result struct {
		Task string `json:"task"`
		task.Conditions
		Episodes []episode `json:"episodes"`
	}
	err = json.Unmarshal(printed, &result)
	r.Task, r.Conditions = result.Task, result.Conditions
	return result.Episodes, err
}

func readHypothesis(program string) (string, error) {
	if info, err := os.Stat(program); err == nil && info.IsDir() {
		program = filepath.Join(program, "program.py")
	}
	source, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	first, _, _ := strings.Cut(string(source), "\n")
	hypothesis := strings.Trim(first, "#\" \r")
	if hypothesis == "" || !strings.HasPrefix(first, "#") && !strings.HasPrefix(first, `"""`) {
		return "", fmt.Errorf("%s: begin it with a comment or a docstring that gives its hypothesis", program)
	}
	return hypothesis, nil
}
