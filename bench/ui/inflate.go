package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"etude/internal/git"
	"etude/internal/lab"
	"etude/internal/library"
	"etude/internal/task"
)

const (
	taskID     = "robosuite/cube_lifting"
	candidates = 2000
	cases      = 50
	perRound   = 8
	skills     = 200
	// calls is the length of one attempt's transcript.
	calls = 2000
)

// A run is a real one, written to behind its back.
type run struct {
	dir string
	db  *sql.DB
}

func openRun(dir string) (*run, error) {
	db, err := sql.Open("sqlite", "file:"+dir+"/run.db?mode=rw&_pragma=busy_timeout(10000)&_txlock=immediate")
	return &run{dir, db}, err
}

// nextEpisode waits for one to end, and returns its number and the time.
func (r *run) nextEpisode() (id int, _ time.Time, err error) {
	last := -1
	for began := time.Now(); time.Since(began) < 5*time.Minute; time.Sleep(20 * time.Millisecond) {
		if err = r.db.QueryRow("SELECT ifnull(max(id), 0) FROM episodes").Scan(&id); err == nil && last >= 0 && id > last {
			return id, time.Now(), nil
		}
		last = id
	}
	return 0, time.Time{}, errors.Join(errors.New("the run plays no episodes; `etude doctor` checks the simulator"), err)
}

// trees stores a different program for each candidate.
func (r *run) trees(ctx context.Context) ([]string, error) {
	source, err := os.ReadFile("examples/robosuite/cube_lifting.py")
	if err != nil {
		return nil, err
	}
	files, programs := git.Files{}, filepath.Join(r.dir, "programs.git")
	for i := range candidates {
		files[fmt.Sprintf("%05d/program.py", i)] = git.File{Mode: git.Regular, Data: fmt.Appendf(nil, "%sPAUSE = %d\n", source, i)}
	}
	all, err := git.Read(programs).Save(ctx, files)
	if err != nil {
		return nil, err
	}
	out, err := exec.Command("git", "--git-dir", programs, "ls-tree", "--object-only", all).Output()
	return strings.Fields(string(out)), err
}

// inflate adds a made-up search, whose episodes have a real one's trace. It returns a path for each view.
func (r *run) inflate(ctx context.Context) (paths []string, err error) {
	if _, _, err := r.nextEpisode(); err != nil {
		return nil, err
	}
	trees, err := r.trees(ctx)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 1))
	best := task.Candidate{Place: task.Place{Key: "evolve/" + taskID + "/start", Task: taskID}, Name: "start", Fate: task.Began}
	var last task.Candidate
	var spent task.Usage
	for i, tree := range trees {
		c := best
		if c.Tree = tree; i > 0 {
			round, slot := 1+i/perRound, 1+i%perRound
			c.Key, c.Name, c.Parent, c.Fate = fmt.Sprintf("evolve/%s/%d/%d", taskID, round, slot), fmt.Sprint(round, ".", slot), best.Name, task.Outraced
			c.Hypothesis = fmt.Sprintf("Pause for %d ticks before the gripper closes, so that the arm has settled", i)
		}
		if i > 0 && random.IntN(40) == 0 {
			c.Fate = task.Led
		}
		c.Usage = task.Usage{Seconds: 20, Attempts: 1, Episodes: cases, Tokens: task.Tokens{Input: 90_000, Output: 4000}, USD: 0.2}
		spent = spent.Plus(c.Usage)
		if err := r.add(c, best.Tree, spent, 0.1+0.8*float64(i)/candidates, random); err != nil {
			return nil, err
		}
		if last = c; c.Fate != task.Outraced {
			best = c
		}
	}
	const middle = candidates * cases / 2
	return []string{
		"../../", "", "search", fmt.Sprint("search?page=", candidates), "search?only=kept", "candidates/" + last.Key,
		"episodes", "episodes?outcome=fail&page=200", fmt.Sprint("episodes/", middle), fmt.Sprint("episodes/", middle, "/beside/", middle+cases),
		"attempts", "attempts/" + last.Key, "library", "skills/skill-7", "adapter",
	}, writeTranscript(filepath.Join(r.dir, "attempts", last.Key))
}

// add writes one candidate as a search would: its attempt, its episodes and its fate.
func (r *run) add(c task.Candidate, from string, spent task.Usage, rate float64, random *rand.Rand) error {
	tx, err := r.db.Begin()
	if err != nil {
		return err
	}
	write := func(query string, args ...any) {
		_, failed := tx.Exec(query, args...)
		err = errors.Join(err, failed)
	}
	step := func(key string, value any) {
		data, _ := json.Marshal(value)
		write("INSERT INTO steps VALUES (?, ?)", key, string(data))
	}
	step("log/attempts/"+c.Key, lab.Opening{Key: c.Key, Role: lab.Actor, Task: taskID, From: from, At: time.Now()})
	step(c.Key, lab.Work{Tree: c.Tree, Hypothesis: c.Hypothesis, Said: strings.Repeat("said ", 1600), Usage: c.Usage})
	write("INSERT INTO charges VALUES (?, ?, 1, ?, ?, 0, 0, ?, ?)", c.Key, c.Usage.Seconds, cases, c.Usage.Tokens.Input, c.Usage.Tokens.Output, c.Usage.USD)
	for half, split := range []task.Split{task.Dev, task.Val} {
		batch := c.Key + "/" + string(split)
		for seed := range cases / 2 {
			outcome, score, cause := task.Pass, 1, ""
			if random.Float64() > rate {
				outcome, score, cause = task.Fail, 0, fmt.Sprintf("close_gripper at program.py:%d: the gripper closed on nothing", random.IntN(60))
			}
			write("INSERT INTO episodes SELECT NULL, ?, task, ?, ?, ?, ?, ?, ticks, frames, ?, progress, trace, states, details FROM episodes WHERE id = 1",
				batch, split, c.Tree, fmt.Sprint(101+half*cases/2+seed), outcome, score, cause)
		}
		step("log/batches/"+batch, lab.Stamp{Batch: batch, Spent: spent})
	}
	step("study/candidates/"+c.Key, c)
	return errors.Join(err, tx.Commit())
}

// writeTranscript writes one in Claude Code's format.
func writeTranscript(dir string) error {
	var lines []byte
	for i := range calls {
		lines = fmt.Appendf(lines, `{"type":"assistant","session_id":"s","message":{"content":[{"type":"text","text":"The **grip** slips."},`+
			`{"type":"tool_use","id":"%d","name":"Bash","input":{"command":"sim trace 101"}}]}}`+"\n"+
			`{"type":"user","session_id":"s","message":{"content":[{"type":"tool_result","tool_use_id":"%[1]d","content":"%s"}]}}`+"\n",
			i, strings.Repeat(`#1 program.py:4 close_gripper() -> success; 30 ticks\n`, 40))
	}
	return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "transcript"), lines, 0o644))
}

func writeLibrary(ctx context.Context, dir string) error {
	repo, err := library.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	var all *library.Library
	for i := range skills {
		all = all.With(library.Skill{Name: fmt.Sprint("skill-", i), Description: "For when a grip slips", Status: library.Verified, Body: strings.Repeat("Grip lower.\n\n", 150)})
	}
	return repo.Commit(ctx, "bench", "Add skills", nil, all.WithAdapter("Look before you move.\n"))
}
