package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"etude/internal/agent"
	"etude/internal/readout"
	"etude/internal/task"
	"etude/internal/temp"
	"etude/internal/workspace"
)

// A Brief asks for one attempt.
type Brief struct {
	Key  string
	Role string
	Task task.Task
	// From is the tree that the workspace starts with.
	From   string
	Prompt string
}

// Work is what an attempt left.
type Work struct {
	Tree string `json:"tree"`
	// Note says why the attempt did not end in the ordinary way.
	Note string `json:"note,omitempty"`
}

// Attempts carries out briefs side by side, and returns their work in the same
// order. They begin in that order too, so the budget goes to the first.
func (l *Lab) Attempts(ctx context.Context, briefs []Brief) ([]Work, error) {
	if l.judging.Load() {
		return nil, errors.New("a method asked for an attempt after held-out cases were played")
	}
	works := make([]Work, len(briefs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(l.Agents)
	for i, brief := range briefs {
		admitted := make(chan struct{})
		group.Go(func() (err error) {
			admit := sync.OnceFunc(func() { close(admitted) })
			defer admit()
			works[i], err = step(ctx, l, brief.Key, func() (Work, error) { return l.attempt(ctx, brief, admit) })
			if err == nil && works[i].Note != "" {
				l.Progress.Say(brief.Task.ID + ": " + works[i].Note)
			}
			if err == nil {
				err = temp.Remove(l.workspaceDir(brief))
			}
			return err
		})
		<-admitted
	}
	return works, group.Wait()
}

func (l *Lab) workspaceDir(brief Brief) string {
	return filepath.Join(l.Store.Dir, "attempts", brief.Key, "workspace")
}

// attempt calls admitted once the budget has had its say.
func (l *Lab) attempt(ctx context.Context, brief Brief, admitted func()) (Work, error) {
	p := &practice{lab: l, key: brief.Key, task: brief.Task, changed: func(u task.Usage) {
		l.Progress.Status(brief.Key, fmt.Sprintf("%s: %s at work; %s", brief.Task.ID, brief.Role, readout.Spending(u)))
	}}
	defer l.Progress.Status(brief.Key, "")
	if spent := l.Budget.stopsAttempts(l.meter.usage()); spent != nil {
		if _, err := os.Stat(l.workspaceDir(brief)); err == nil {
			return l.collect(ctx, brief, p, fmt.Sprintf("the interrupted attempt's program stands (%v)", spent))
		}
		return Work{Tree: brief.From, Note: fmt.Sprintf("no attempt was made (%v)", spent)}, nil
	}
	if err := p.charge(task.Usage{Attempts: 1}); err != nil {
		return Work{}, err
	}
	admitted()

	err := l.work(ctx, brief, p)
	failed, agentFailed := errors.AsType[*agent.Failed](err)
	switch {
	case task.IsHostFailure(context.Cause(ctx)):
		// Another attempt's host failure ended this one, and is refunded as below.
		return Work{}, errors.Join(context.Cause(ctx), p.charge(task.Usage{Attempts: -1}))
	case ctx.Err() != nil:
		return Work{}, context.Cause(ctx)
	case errors.Is(err, task.ErrBudget):
		return l.collect(ctx, brief, p, fmt.Sprintf("the attempt was stopped (%v)", err))
	case agentFailed:
		return l.collect(ctx, brief, p, failed.Error())
	case err != nil:
		// Else a bad key could use up the attempts, and the resume would score zero.
		return Work{}, errors.Join(err, p.charge(task.Usage{Attempts: -1}))
	}
	return l.collect(ctx, brief, p, "")
}

// work runs the agent in a fresh workspace, until it is done or the budget is.
func (l *Lab) work(ctx context.Context, brief Brief, p *practice) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(l.meter.working, func() { stop(context.Cause(l.meter.working)) })()

	dir := l.workspaceDir(brief)
	program, err := l.Store.Programs.Load(ctx, brief.From)
	if err = errors.Join(err, temp.Remove(dir)); err != nil {
		return err
	}
	ws, err := p.open(ctx, l.Sandbox, dir, program)
	if err != nil {
		return err
	}
	defer func() {
		closed := ws.Close()
		// A broken simulator comes first: it is why an agent gives up, or runs out of time.
		err = cmp.Or(ws.HostFailure(), err, closed)
	}()
	if err := os.WriteFile(filepath.Join(filepath.Dir(dir), "prompt.md"), []byte(brief.Prompt), 0o644); err != nil {
		return err
	}
	transcript, err := os.OpenFile(filepath.Join(filepath.Dir(dir), "transcript"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer transcript.Close()
	// Not in the run's folder, which people share: it may hold a login.
	scratch, err := temp.Mkdir("agent")
	if err != nil {
		return err
	}
	defer func() { _ = temp.Remove(scratch) }()

	return l.Agent.Work(ctx, agent.Attempt{
		Role: brief.Role, Task: brief.Task, Prompt: brief.Prompt, Workspace: ws, EpisodesLeft: p.EpisodesLeft(),
		Scratch: scratch, Transcript: transcript, Say: p.say,
		// A charge that cannot be recorded ends the work through the meter.
		Charge: func(tokens task.Tokens, usd float64) { _ = p.charge(task.Usage{Tokens: tokens, USD: usd}) },
	})
}

// collect stores what is in the workspace. If that is no program, the last one
// that sim played stands in, so that the attempt is not lost.
func (l *Lab) collect(ctx context.Context, brief Brief, p *practice, note string) (Work, error) {
	program, err := workspace.ReadProgram(l.workspaceDir(brief))
	if _, has := program[brief.Task.Entry]; err == nil && !has {
		err = fmt.Errorf("it has no %s", brief.Task.Entry)
	}
	if err != nil {
		note = fmt.Sprintf("the workspace holds no program (%v); the last one played stands", err)
		return Work{Tree: cmp.Or(p.lastTree, brief.From), Note: note}, nil
	}
	tree, err := l.Store.Programs.Save(ctx, program)
	return Work{Tree: tree, Note: note}, err
}
