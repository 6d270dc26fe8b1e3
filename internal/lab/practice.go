package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"

	"etude/internal/git"
	"etude/internal/sandbox"
	"etude/internal/task"
	"etude/internal/workspace"
)

// Workspace opens a workspace in dir for a person, who is in no sandbox. Its sim
// is charged to key. With a nil program it holds the benchmark's starter.
func (l *Lab) Workspace(ctx context.Context, key string, t task.Task, dir string, program git.Files) (*workspace.Workspace, error) {
	if program == nil {
		program = l.starter(t)
	}
	box, err := sandbox.Open(ctx, sandbox.None)
	if err != nil {
		return nil, err
	}
	return (&practice{lab: l, key: key, task: t}).open(ctx, box, dir, program)
}

// A practice is the workspace.Player of one attempt: dev cases only, within budget.
type practice struct {
	lab  *Lab
	key  string
	task task.Task
	// changed hears what an attempt has spent so far. It is nil for a person,
	// who sees sim's own output and needs no news of it.
	changed func(task.Usage)
	// desk and setting are for a repository.
	desk    workspace.Desk
	setting task.Setting

	mu       sync.Mutex
	used     task.Usage
	lastTree string
}

func (p *practice) open(ctx context.Context, box sandbox.Sandbox, dir string, program git.Files) (*workspace.Workspace, error) {
	l := p.lab
	options := workspace.Options{
		Task: p.task, Dir: dir, Guide: l.Benchmark.Guide(p.task), Program: program, Player: p, Desk: p.desk,
		Sandbox: box, Python: l.Python, Hide: l.Hide, Say: p.say, Feedback: l.Feedback(),
	}
	if renderer, draws := l.Benchmark.(task.Renderer); draws {
		options.Renderer = pooled{renderer, l.Pool}
	}
	if _, steps := l.Benchmark.(task.Stepper); steps {
		options.Live = p.live
	}
	return workspace.Open(ctx, options)
}

func (p *practice) say(line string) { p.lab.Progress.Say(p.task.ID + ": " + line) }

func (p *practice) charge(u task.Usage) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.used = p.used.Plus(u); p.changed != nil {
		p.changed(p.used)
	}
	return p.lab.meter.charge(p.key, u)
}

func (p *practice) Play(ctx context.Context, program git.Files, cases []task.Case) ([]task.Episode, error) {
	return p.play(ctx, program, cases, true)
}

func (p *practice) Sample(ctx context.Context, program git.Files, cases []task.Case) ([]task.Episode, error) {
	return p.play(ctx, program, cases, false)
}

// admit reserves an episode for each case, if all are dev cases and the budget has room.
func (p *practice) admit(cases []task.Case) error {
	dev := p.task.Cases[task.Dev]
	for _, c := range cases {
		if !slices.Contains(dev, c) {
			return task.Misusef("case %s is not a dev case; choose from %s", c, task.FormatCases(dev))
		}
	}
	return p.lab.meter.reserve(len(cases))
}

func (p *practice) play(ctx context.Context, program git.Files, cases []task.Case, keep bool) (_ []task.Episode, err error) {
	if err := p.admit(cases); err != nil {
		return nil, err
	}
	played := map[task.Case]task.Episode{}
	defer func() { _ = p.lab.meter.reserve(len(played) - len(cases)) }()

	batch := task.Batch{Task: p.task, Cases: cases, Setting: p.setting}
	if p.desk != nil {
		batch.Program.Tree, err = p.derive(ctx, program)
		program = nil
	} else if keep {
		batch.Program.Tree, err = p.save(ctx, program)
	}
	if err != nil {
		return nil, err
	}
	// An attempt that starts again plays anew, so its batches have no position.
	err = p.lab.play(ctx, fmt.Sprintf("%s/sim/%.10s", p.key, rand.Text()), batch, program, func(e task.Episode) error {
		played[e.Case] = e.ForAgent(p.task.Goals).Under(p.lab.Feedback())
		return p.charge(task.Usage{Episodes: 1})
	})
	if err != nil {
		return nil, err
	}
	if keep && p.changed != nil && p.desk == nil {
		p.say(fmt.Sprintf("sim run: %d/%d dev cases passed", task.Passed(inOrder(played, cases)), len(cases)))
	}
	return inOrder(played, cases), nil
}

func (p *practice) save(ctx context.Context, program git.Files) (string, error) {
	tree, err := p.lab.Store.Programs.Save(ctx, program)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastTree = cmp.Or(tree, p.lastTree)
	return tree, err
}

// derive refuses a change that could not be kept, which might be one to the evaluator.
func (p *practice) derive(ctx context.Context, changed git.Files) (string, error) {
	tree, err := p.desk.Derive(ctx, changed)
	if err != nil {
		return "", err
	}
	change, err := p.lab.Benchmark.(task.Repository).Change(ctx, p.setting.Head, tree)
	if change.Forbidden != "" {
		return "", task.Misusef("this change would be dropped: %s", change.Forbidden)
	}
	return tree, err
}

func (p *practice) EpisodesLeft() int { return p.lab.meter.episodesLeft() }
