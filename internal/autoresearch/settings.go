// Package autoresearch lays hermes-autoresearch's interface over method climb:
// its settings, variables, logs and commit subject.
package autoresearch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"etude/internal/suggest"
	"etude/internal/task"
)

// Bounds that catch a slip.
const (
	maxFileBytes = 1 << 20
	maxSeconds   = 1e9
)

// Settings are hermes-autoresearch's, by its names, and three of etude's.
type Settings struct {
	Repo              string   `json:"repo_path"`
	Proposal          command  `json:"proposal_command"`
	Evaluator         command  `json:"evaluator_command"`
	MaxTrials         int      `json:"max_trials"`
	MaxSeconds        *float64 `json:"max_seconds"`
	Stall             int      `json:"stop_after_no_improve"`
	MinImprovement    float64  `json:"min_improvement"`
	Target            *float64 `json:"target_score"`
	KeepOnImprove     bool     `json:"keep_on_improve"`
	RevertOnNoImprove bool     `json:"revert_on_no_improve"`
	RevertOnFailure   bool     `json:"revert_on_failure"`
	Allowlist         []string `json:"allowlist_relative_paths"`
	TSV               string   `json:"tsv_log_path"`
	JSONL             string   `json:"jsonl_log_path"`
	Timeout           *float64 `json:"command_timeout_seconds"`
	LogOutput         bool     `json:"log_command_output"`
	DryRun            bool     `json:"dry_run"`

	Writable []string `json:"writable"`
	Absent   []string `json:"absent"`
	Confirm  bool     `json:"confirm"`

	file string
}

func defaults() Settings {
	return Settings{
		Repo: ".", Proposal: command{"true"}, Evaluator: command{"true"}, MaxTrials: 20,
		KeepOnImprove: true, RevertOnNoImprove: true, RevertOnFailure: true, Allowlist: []string{"."},
		TSV: "runs/experiments.tsv", JSONL: "runs/experiments.jsonl", Timeout: new(120.0), Confirm: true,
	}
}

// A command is a program and its arguments. A file may give it as one text, with a shell's quotes.
type command []string

func (c *command) UnmarshalJSON(data []byte) (err error) {
	var line string
	if json.Unmarshal(data, &line) != nil {
		return json.Unmarshal(data, (*[]string)(c))
	}
	*c, err = shellquote.Split(line)
	return err
}

// Fixed returns the settings that a resume must not change.
func (s Settings) Fixed() Settings {
	s.Repo, s.MaxTrials, s.MaxSeconds = "", 0, nil
	return s
}

func (s *Settings) load(file string) error {
	s.file = file
	if info, err := os.Stat(file); err == nil && info.Size() > maxFileBytes {
		return task.Misusef("--config: %s is over %d MB, which no configuration needs; is it the right file?", file, maxFileBytes>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return task.Misusef("--config: %w", err)
	}
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	var given map[string]json.RawMessage
	if syntax, is := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &given)); is {
		return task.Misusef("%s:%d: this is not JSON (%w)", file, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), syntax)
	} else if given == nil {
		return task.Misusef(`%s: want an object, such as {"max_trials": 20}`, file)
	}
	fields := map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		if field.IsExported() {
			fields[field.Tag.Get("json")] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		field, known := fields[key]
		if !known {
			return task.Misusef("%s: %s", file, suggest.Unknown("key", key, slices.Sorted(maps.Keys(fields))))
		}
		if json.Unmarshal(given[key], field.Addr().Interface()) != nil {
			return task.Misusef("%s: %s: want %s", file, key, wanted(field))
		}
	}
	return nil
}

func wanted(field reflect.Value) string {
	switch field.Interface().(type) {
	case command:
		return `a list such as ["python", "score.py"], or a line with its quotes closed`
	case []string:
		return `a list of paths, such as ["src/"]`
	case int:
		return "a whole number"
	case bool:
		return "true or false"
	case string:
		return "a path"
	}
	return "a number"
}

func (s *Settings) check() error {
	within := func(number *float64, low, high float64) bool {
		return number == nil || low <= *number && *number <= high
	}
	for _, rule := range []struct {
		holds      bool
		key, wants string
	}{
		{len(s.Proposal) > 0, "proposal_command", "a command"},
		{len(s.Evaluator) > 0, "evaluator_command", "a command"},
		{len(s.Allowlist) > 0, "allowlist_relative_paths", `at least one path; ["."] allows all`},
		{s.MaxTrials >= 0, "max_trials", "zero or more"},
		{within(s.MaxSeconds, 0, maxSeconds), "max_seconds", "zero or more seconds"},
		{within(s.Timeout, 1e-3, maxSeconds), "command_timeout_seconds", "seconds above zero"},
		{within(&s.MinImprovement, 0, math.MaxFloat64), "min_improvement", "zero or more; to keep changes that do not improve, set keep_on_improve to false"},
		{within(s.Target, -math.MaxFloat64, math.MaxFloat64), "target_score", "a finite number"},
		{strings.TrimSpace(s.TSV) != "" && strings.TrimSpace(s.JSONL) != "" && s.TSV != s.JSONL, "tsv_log_path and jsonl_log_path", "two files"},
	} {
		if !rule.holds {
			return &task.Misuse{Err: fmt.Errorf("%s: want %s", rule.key, rule.wants)}
		}
	}
	return nil
}
