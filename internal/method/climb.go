package method

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"etude/internal/lab"
	"etude/internal/readout"
	"etude/internal/stats"
	"etude/internal/task"
)

const (
	// mostFailures in a row show that it is the agent that is broken, not its ideas.
	mostFailures = 5
	firstPause   = 2 * time.Second
)

// A climb keeps or drops one change after another. All its state follows from
// the steps so far, so a resume rebuilds it.
type climb struct {
	Rules
	lab  *lab.Lab
	repo task.Repository
	task task.Task

	start, head task.Head
	// bar is nil until some tree has had a score.
	bar *stats.Bar
	// best is the first goal's value that a trial must beat, if there is one.
	best *float64
	// seen says where each tree was first met.
	seen    map[string]task.Trial
	trials  []task.Trial
	stalled int
	carried string
	// moved says whether a commit of the user's has come into this round.
	moved    bool
	failures int // of the agent, in a row, since this process began
	gauge
}

// A round is the trials that start side by side from one head.
type round struct {
	Head  task.Head `json:"head"`
	First int       `json:"first"`
	Size  int       `json:"size"`
	// Stop names the rule that ends the run instead.
	Stop string `json:"stop,omitempty"`
}

// Climb measures a repository's baseline, then commits each proposed change that beats it.
func Climb(ctx context.Context, l *lab.Lab, plan Plan) (_ []task.Result, err error) {
	c := &climb{Rules: plan.Rules, lab: l, repo: l.Benchmark.(task.Repository), task: plan.Tasks[0], seen: map[string]task.Trial{}}
	if c.start, err = lab.Step(ctx, l, "start", func() (task.Head, error) { return c.repo.Head(ctx, "") }); err != nil {
		return nil, err
	}
	if err := c.baseline(ctx, "baseline", c.start); err != nil {
		return nil, err
	}
	for number := 1; ; number++ {
		key := fmt.Sprint("rounds/", number)
		r, err := lab.Step(ctx, l, key, func() (round, error) { return c.nextRound(ctx) })
		if err != nil {
			return nil, err
		} else if r.Stop != "" {
			return c.conclude(ctx, r.Stop)
		}
		if err = c.follow(ctx, key+"/baseline", r.Head); err == nil {
			err = c.play(ctx, r)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (c *climb) nextRound(ctx context.Context) (r round, err error) {
	if r.Stop = c.stop(); r.Stop != "" {
		return r, nil
	}
	if c.failures >= mostFailures {
		return r, fmt.Errorf("the agent failed %d times in a row; the last time, %s", c.failures, c.trials[len(c.trials)-1].Reason)
	} else if c.failures > 1 {
		pause := firstPause << (c.failures - 2)
		c.lab.Progress.Say(fmt.Sprintf("the agent failed %d times in a row; waiting %v", c.failures, pause))
		c.lab.Wait(ctx, pause)
		if r.Stop = c.stop(); r.Stop != "" {
			return r, nil
		}
	}
	if r.First, r.Size = max(1, c.First), c.Parallel; len(c.trials) > 0 {
		r.First = max(r.First, c.trials[len(c.trials)-1].Number+1)
	}
	if c.Trials >= 0 {
		r.Size = min(r.Size, c.Trials-len(c.trials))
	}
	// A branch that is gone shows when there is something to put on it.
	if r.Head, err = c.repo.Head(ctx, c.head.Branch); r.Head.Commit == "" {
		r.Head = c.head
	}
	return r, err
}

func (c *climb) stop() string {
	goal := c.task.Goals[0]
	switch spent := c.lab.Spent(); {
	case c.Target != nil && c.best != nil && goal.Merit(*c.best) >= goal.Merit(*c.Target):
		return "reached the target of " + readout.Number(*c.Target)
	case c.Stall > 0 && c.stalled >= c.Stall:
		return readout.Count(c.stalled, "trial") + " in a row kept nothing"
	case c.Trials >= 0 && len(c.trials) >= c.Trials:
		return "reached the limit of " + readout.Count(c.Trials, "trial")
	case spent != nil:
		return spent.Error()
	}
	return ""
}

// follow takes up a head that the user may have moved.
func (c *climb) follow(ctx context.Context, key string, head task.Head) error {
	if head.Tree == c.head.Tree {
		c.head = head
		return nil
	}
	c.carried = ""
	return c.baseline(ctx, key, head)
}

// A proposal is a trial on its way to a decision.
type proposal struct {
	task.Trial
	work    lab.Work
	reading stats.Reading
}

func (p *proposal) key() string { return fmt.Sprint("trial/", p.Number) }

// play makes and reads a round's proposals side by side, then settles them in order.
func (c *climb) play(ctx context.Context, r round) error {
	proposals, err := c.propose(ctx, r)
	if err != nil {
		return err
	}
	firsts := make([][]task.Episode, len(proposals))
	group, reading := errgroup.WithContext(ctx)
	for i, p := range proposals {
		if p.Decision == "" {
			group.Go(func() (err error) {
				if firsts[i], err = c.lab.Measure(reading, p.key()+"/first", c.batch(p.Tree, p.Number)); errors.Is(err, task.ErrBudget) {
					p.Decision, err = task.CutShort, nil
				}
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	from := footing{c.head, c.bar}
	c.moved = false
	for i, p := range proposals {
		if p.Before, p.Best = c.head.Commit, c.best; p.Decision == "" {
			p.reading = c.read(p, p.Tree, firsts[i])
		}
		if p.reading != nil {
			err = c.settle(ctx, p, from)
		}
		if errors.Is(err, task.ErrBudget) {
			p.Decision, p.Reason, err = task.CutShort, "the time ran out before its gain was confirmed", nil
		}
		if err == nil {
			err = c.decide(ctx, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// propose returns a round's proposals, with a decision for those that need no evaluation.
func (c *climb) propose(ctx context.Context, r round) (proposals []*proposal, err error) {
	briefs := make([]lab.Brief, r.Size)
	for i := range briefs {
		briefs[i] = c.brief(r, r.First+i)
	}
	works, err := c.lab.Attempts(ctx, briefs)
	if err != nil {
		return nil, err
	}
	for i, work := range works {
		if work.Ending == lab.NotBegun {
			continue
		}
		p := &proposal{work: work, Trial: task.Trial{
			Number: briefs[i].Number, Hypothesis: work.Hypothesis, Tree: work.Tree, Said: work.Said, Seconds: work.Seconds, Reason: work.Note,
		}}
		p.Change, err = lab.Step(ctx, c.lab, p.key()+"/change", func() (task.Change, error) { return c.repo.Change(ctx, c.head, p.Tree) })
		if err != nil {
			return nil, err
		}
		c.screen(p)
		proposals = append(proposals, p)
	}
	return proposals, nil
}

func (c *climb) screen(p *proposal) {
	earlier, repeated := c.seen[p.Tree]
	switch ending := p.work.Ending; {
	case ending == lab.Failed:
		p.Decision = task.AgentFailed
	case ending == lab.Unfit:
		p.Decision = task.Forbidden
	case ending == lab.Stopped && (repeated || p.Forbidden != ""):
		p.Decision = task.CutShort
	case p.Tree == c.head.Tree:
		p.Decision, p.Score = task.Unchanged, c.best
	case p.Forbidden != "":
		p.Decision, p.Reason = task.Forbidden, p.Forbidden
	case repeated && earlier.Number == 0:
		p.Decision, p.Reason = task.Repeated, "the same as an earlier commit"
	case repeated:
		p.Decision, p.Reason = task.Repeated, fmt.Sprint("the same as trial ", earlier.Number)
	default:
		c.seen[p.Tree] = p.Trial
	}
}

// decide records a trial, and draws from it what later trials need.
func (c *climb) decide(ctx context.Context, p *proposal) error {
	if p.After = c.head.Commit; p.Decision == task.Repeated {
		p.Score = c.seen[p.Tree].Score
	}
	trial, fresh, err := c.lab.Decide(ctx, p.Trial)
	if err != nil {
		return err
	}
	if fresh {
		c.lab.Progress.Say(readout.Trial(trial))
	}
	if c.Decided != nil {
		if err := c.Decided(trial); err != nil {
			return err
		}
	}
	trial.Patch = excerpt(trial.Patch)
	if c.trials = append(c.trials, trial); c.seen[p.Tree].Number == p.Number {
		c.seen[p.Tree] = trial
	}
	if c.stalled++; trial.Decision == task.Kept {
		c.stalled, c.carried = 0, ""
	} else if c.Carry != nil && c.Carry(trial.Decision) {
		c.carried = p.Tree
	} else {
		c.carried = ""
	}
	if trial.Decision != task.AgentFailed {
		c.failures = 0
	} else if p.work.Fresh {
		c.failures++
	}
	// The shell's statuses for a program that is missing, or cannot be run.
	worked := slices.ContainsFunc(c.trials, func(t task.Trial) bool { return t.Decision != task.AgentFailed })
	if p.work.Fresh && !worked && (p.work.Code == 126 || p.work.Code == 127) {
		return fmt.Errorf("the agent cannot start: %s", trial.Reason)
	}
	return nil
}
