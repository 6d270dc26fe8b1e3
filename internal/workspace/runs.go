package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"etude/internal/disk"
	"etude/internal/git"
	"etude/internal/readout"
	"etude/internal/tail"
	"etude/internal/task"
)

// maxUnread bounds the runs that can be going, or waiting to be read, at once.
const maxUnread = 8

// A run is one `sim run`. It stays in Workspace.runs until its result is read.
type run struct {
	cancel   context.CancelFunc
	done     chan struct{}
	episodes []task.Episode
	err      error
	news     news
}

// Unread implements agent.Workspace.
func (w *Workspace) Unread() bool { return len(w.unread()) > 0 }

// HostFailure returns the host failure that ended the latest run, if one did.
func (w *Workspace) HostFailure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

func (w *Workspace) unread() []*run {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.runs)
}

func (w *Workspace) forget(r *run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.runs = slices.DeleteFunc(w.runs, func(other *run) bool { return other == r })
}

// snapshot reads the program, and words for the agent what it can mend.
func (w *Workspace) snapshot(ctx context.Context) (git.Files, error) {
	program, err := w.read(ctx)
	if unfit, is := errors.AsType[*git.Unfit](err); is {
		return nil, &task.Misuse{Err: unfit}
	} else if pathErr, is := errors.AsType[*fs.PathError](err); is {
		return nil, task.Misusef("cannot read all of the workspace: %w", pathErr.Err)
	} else if errors.Is(err, git.ErrTooLarge) {
		return nil, task.Misusef("%w; move the rest to a folder from `mktemp -d`", err)
	}
	return program, err
}

func fingerprint(program git.Files) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(program)) {
		fmt.Fprintf(hash, "%q %d %s", name, len(program[name].Data), program[name].Data)
	}
	return string(hash.Sum(nil))
}

// start plays the program as it is now, whatever the agent does to it meanwhile.
func (w *Workspace) start(ctx context.Context, cases []task.Case) (*run, error) {
	program, err := w.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if _, has := program[w.options.Task.Entry]; !has && w.options.Desk == nil {
		return nil, task.Misusef("the workspace has no %s; write it first", w.options.Task.Entry)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.runs) >= maxUnread {
		return nil, task.Misusef("%d runs are unread; `sim wait` reads them, `sim stop` drops them", maxUnread)
	}
	r := &run{done: make(chan struct{})}
	ctx, r.cancel = context.WithCancel(task.Listening(ctx, r.news.add))
	w.runs = append(w.runs, r)
	w.busy.Go(func() {
		defer close(r.done)
		defer r.cancel()
		r.episodes, r.err = w.options.Player.Play(ctx, program, cases)
		w.record(r, fingerprint(program))
	})
	return r, nil
}

func (w *Workspace) record(r *run, program string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.err == nil || task.IsHostFailure(r.err) || disk.Full(r.err) {
		w.failure = r.err
	}
	for _, e := range r.episodes {
		w.latest[e.Case] = readout.Played{Episode: e, Name: string(e.Case), Program: program}
		if e.Outcome == task.Pass {
			w.passed[e.Case] = w.latest[e.Case]
		}
	}
	if r.err == nil {
		w.last = r.episodes
	}
}

// report waits for runs in turn, and writes their results.
func (u *use) report(ctx context.Context, out io.Writer, timeout time.Duration, runs ...*run) error {
	expired := time.After(timeout)
	for _, r := range runs {
		if err := u.follow(ctx, out, r, expired); err != nil {
			return err
		} else if ctx.Err() != nil {
			return context.Canceled
		}
		u.forget(r)
		if errors.Is(r.err, context.Canceled) {
			return task.Misusef("the run was stopped")
		} else if r.err != nil {
			return r.err
		}
		u.summarise(out, r.episodes)
	}
	return nil
}

// budgetLeft ends a line, if there is a budget of episodes.
func (w *Workspace) budgetLeft() string {
	if left := w.options.Player.EpisodesLeft(); left >= 0 {
		return fmt.Sprintf("; %d episodes left in the budget", left)
	}
	return ""
}

func (w *Workspace) summarise(out io.Writer, episodes []task.Episode) {
	goals := w.options.Task.Goals
	if fmt.Fprintln(out, readout.Tally(goals, episodes)+w.budgetLeft()); len(goals) > 0 {
		readout.Evaluations(out, episodes)
		return
	} else if w.options.Feedback == task.FeedbackOutcome {
		readout.Outcomes(out, episodes)
		return
	}
	readout.Table(out, episodes)
	if failed := readout.FirstFailure(episodes); failed.Outcome != task.Pass {
		if failed.Trace.Traceback != "" {
			fmt.Fprintf(out, "case %s: %s\n", failed.Case, readout.Line(tail.LastLine(failed.Trace.Traceback)))
		}
		fmt.Fprintf(out, "next: sim trace %s\n", failed.Case)
	} else {
		readout.Stumbles(out, episodes)
	}
}

// episode returns the latest episode of the named case or, with none named, the
// first failure of the latest run.
func (w *Workspace) episode(args []string) (readout.Played, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(args) == 0 && len(w.last) > 0 {
		return w.latest[readout.FirstFailure(w.last).Case], nil
	} else if len(args) == 0 {
		args = []string{liveName}
	}
	e, played := w.latest[task.Case(args[0])]
	switch {
	case played:
		return e, nil
	case args[0] == liveName && len(w.last) == 0:
		return e, task.Misusef("nothing has been played yet; start with `sim run`")
	case args[0] == liveName && w.stepsLive():
		return e, errNotLive
	}
	return e, task.Misusef("case %.20q has not been played here; `sim run --cases` plays any of %s",
		args[0], task.FormatCases(w.options.Task.Cases[task.Dev]))
}
