package lab

import (
	"context"
	"fmt"
	"os"
	"slices"

	"etude/internal/git"
	"etude/internal/stats"
	"etude/internal/task"
	"etude/internal/temp"
)

// Play scores a tree on cases of one split. Each episode is stored as it ends,
// so a resume plays only the rest. There is no result until all have an outcome.
func (l *Lab) Play(ctx context.Context, key string, t task.Task, tree string, cases []task.Case) (task.Result, error) {
	split := t.SplitOf(cases[0])
	if split == task.Heldout {
		l.judging.Store(true)
	}
	return step(ctx, l, key, func() (task.Result, error) {
		played, err := l.Store.Episodes(ctx, key)
		if err != nil {
			return task.Result{}, err
		}
		program, err := l.Store.Programs.Load(ctx, tree)
		if err != nil {
			return task.Result{}, err
		}
		rest := slices.DeleteFunc(slices.Clone(cases), func(c task.Case) bool { _, done := played[c]; return done })
		show := func() {
			episodes := inOrder(played, cases)
			l.Progress.Status(key, fmt.Sprintf("%s: %d/%d %s cases played, %d passed", t.ID, len(episodes), len(cases), split, task.Passed(episodes)))
		}
		show()
		defer l.Progress.Status(key, "")
		err = l.play(ctx, key, t, tree, program, rest, func(e task.Episode) error {
			e.Trace, e.States = nil, nil
			played[e.Case] = e
			show()
			return nil
		})
		if err != nil {
			return task.Result{}, err
		}
		episodes := inOrder(played, cases)
		passed := task.Passed(episodes)
		return task.Result{
			Task: t.ID, Split: split, Program: tree, Conditions: l.Benchmark.Conditions(), Episodes: episodes,
			Cases: len(cases), Passed: passed, Score: float64(passed) / float64(len(cases)), Interval: stats.Wilson(passed, len(cases)),
		}, nil
	})
}

// Judge scores a task's final tree on its held-out cases. No attempt can follow.
func (l *Lab) Judge(ctx context.Context, t task.Task, tree string) (task.Result, error) {
	return l.Play(ctx, "judge/"+t.ID, t, tree, t.Cases[task.Heldout])
}

// play checks a program out, and stores each episode before handing it on. A
// program without a tree is a sample, whose traces are not kept.
func (l *Lab) play(ctx context.Context, batch string, t task.Task, tree string, program git.Files, cases []task.Case, each func(task.Episode) error) error {
	dir, err := temp.Mkdir("program")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	checkout := task.Program{Tree: tree, Dir: dir}
	if err := program.WriteFolder(checkout.Dir); err != nil {
		return err
	}
	return l.Pool.Play(ctx, l.Benchmark, task.Batch{Task: t, Program: checkout, Cases: cases}, func(e task.Episode) error {
		if tree == "" {
			e.Trace, e.States = nil, nil
		}
		if err := l.Store.SaveEpisode(batch, t, tree, e); err != nil {
			return err
		}
		return each(e)
	})
}

func inOrder(played map[task.Case]task.Episode, cases []task.Case) []task.Episode {
	var episodes []task.Episode
	for _, c := range cases {
		if e, done := played[c]; done {
			episodes = append(episodes, e)
		}
	}
	return episodes
}
