package method

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"etude/internal/lab"
	"etude/internal/readout"
	"etude/internal/stats"
	"etude/internal/tail"
	"etude/internal/task"
)

// An evaluation may take timeoutSlack, and timeoutFactor times the baseline's
// time. Until something has had a score, it may take blindTimeout.
const (
	timeoutSlack  = 10 * time.Second
	timeoutFactor = 4
	blindTimeout  = time.Hour
)

// A gauge is what a climb has learned from its evaluations.
type gauge struct {
	timeout     time.Duration
	evaluations int
	// readings holds those of the trees that have been, or may become, the head.
	readings map[string][][]task.Episode
	// owner is the trial that made the head.
	owner int
}

func (c *climb) setting(agent bool, trial int) task.Setting {
	setting := task.Setting{Head: c.head, Timeout: cmp.Or(c.Timeout, c.timeout)}
	if c.Env != nil {
		setting.Env = c.Env(agent, trial, c.best)
	}
	if agent {
		setting.Env = append(setting.Env, fmt.Sprint("ETUDE_TRIAL=", trial))
	}
	return setting
}

func (c *climb) batch(tree string, trial int) task.Batch {
	return task.Batch{Task: c.task, Program: task.Program{Tree: tree}, Cases: choosing(c.task), Setting: c.setting(false, trial)}
}

func timeoutAfter(episodes []task.Episode) time.Duration {
	longest := slices.MaxFunc(episodes, func(a, b task.Episode) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return (timeoutSlack + timeoutFactor*time.Duration(longest.Seconds*float64(time.Second))).Round(time.Second)
}

// note counts a reading, and returns its merits.
func (c *climb) note(tree string, episodes []task.Episode) stats.Reading {
	if c.evaluations++; c.readings == nil {
		c.readings = map[string][][]task.Episode{}
	}
	c.readings[tree] = append(c.readings[tree], episodes)
	return task.Merits(c.task.Goals, episodes)
}

func seconds(episodes []task.Episode) (total float64) {
	for _, e := range episodes {
		total += e.Seconds
	}
	return total
}

// measurer returns a source of fresh readings of a tree. Each is shown to seen, if that is set.
func (c *climb) measurer(ctx context.Context, key, tree string, trial int, seen func([]task.Episode)) stats.Measure {
	count := 0
	return func() (stats.Reading, error) {
		count++
		episodes, err := c.measure(ctx, fmt.Sprint(key, "/", count), c.batch(tree, trial))
		if err != nil {
			return nil, err
		} else if seen != nil {
			seen(episodes)
		}
		return c.note(tree, episodes), nil
	}
}

// read takes a proposal's first reading of a tree, and decides a failure.
func (c *climb) read(p *proposal, tree string, episodes []task.Episode) stats.Reading {
	p.describe(c.task.Goals[0], episodes)
	return c.note(tree, episodes)
}

// describe tells a trial by a reading. One that passed leaves it undecided.
func (p *proposal) describe(goal task.Goal, episodes []task.Episode) {
	e := readout.FirstFailure(episodes)
	p.Seconds += seconds(episodes)
	p.Decision, p.Score, p.Metrics, p.Output, p.Secret = "", nil, task.MeanMetrics(episodes), e.Output, e.Secret
	if p.Reason = cmp.Or(e.Reason, e.Cause); e.Reason != "" && e.Cause != "" && e.Cause != task.NotAccepted {
		p.Reason = e.Cause + "; " + e.Reason
	}
	if len(episodes) > 1 && e.Outcome != task.Pass {
		p.Reason = fmt.Sprintf("case %s: %s", e.Case, p.Reason)
	}
	switch value, has := e.Value(goal.Metric); e.Outcome {
	case task.Pass:
		p.Score = new(goal.Merit(task.Merits([]task.Goal{goal}, episodes)[0]))
	case task.Fail:
		if p.Decision = task.Rejected; has && len(episodes) == 1 {
			p.Score = &value
		}
	default:
		p.Decision = task.EvaluationFailed
	}
}

// baseline makes a commit of the user's the head, and sets the bar by it.
func (c *climb) baseline(ctx context.Context, key string, head task.Head) error {
	// It is the user's own code, so it may take its time.
	c.head, c.owner, c.bar, c.best, c.timeout = head, 0, nil, nil, 0
	var first []task.Episode
	measure := c.measurer(ctx, key, head.Tree, 0, func(episodes []task.Episode) {
		if first == nil {
			first = episodes
		}
	})
	c.lab.Progress.Status(key, fmt.Sprintf("measuring %s at %.7s", head.Branch, head.Commit))
	defer c.lab.Progress.Status(key, "")
	reading, err := measure()
	if c.timeout = blindTimeout; reading != nil {
		var bar *stats.Bar
		if bar, err = c.firstBar(reading, first, measure); err == nil {
			c.raise(bar)
		}
	}
	c.seen[head.Tree] = task.Trial{Score: c.best}
	if c.tell(); errors.Is(err, task.ErrBudget) {
		return nil // the next round stops
	} else if err != nil {
		return err
	}
	// Said once, and not again on a resume.
	_, err = lab.Step(ctx, c.lab, key+"/said", func() (bool, error) {
		c.announce(first)
		return true, nil
	})
	return err
}

func (c *climb) firstBar(reading stats.Reading, episodes []task.Episode, measure stats.Measure) (*stats.Bar, error) {
	c.timeout = timeoutAfter(episodes)
	return stats.NewBar(reading, c.Confirm, measure)
}

// raise moves the bar, or takes note that it has moved.
func (c *climb) raise(bar *stats.Bar) {
	goal := c.task.Goals[0]
	if c.bar = bar; !c.KeepAny || c.best == nil || bar.Merit(0) > goal.Merit(*c.best) {
		c.best = new(goal.Merit(bar.Merit(0)))
	}
	c.tell()
}

func (c *climb) tell() {
	if c.Standing != nil {
		c.Standing(c.head, c.best)
	}
}

func (c *climb) announce(first []task.Episode) {
	say := c.lab.Progress.Say
	if c.bar == nil {
		e := readout.FirstFailure(first)
		why := strings.TrimSuffix(e.Cause+": "+cmp.Or(e.Reason, tail.LastLine(e.Output)), ": ")
		say(fmt.Sprintf("the baseline has no score (%s), so the first valid trial sets the bar", why))
		return
	}
	noise := "not checked for noise"
	if c.bar.Noisy() {
		noise = fmt.Sprintf("noisy (deviation %.2g), so gains are confirmed by fresh readings", c.bar.Deviation(0))
	} else if c.Confirm {
		noise = "deterministic"
	}
	say(fmt.Sprintf("baseline: %s %s, %s", c.task.Goals[0].Metric, readout.Number(*c.best), noise))
	took := seconds(first)
	say(fmt.Sprintf("an evaluation takes %.2f s and times out after %v: expect at most %.0f trials an hour, fewer by the agent's own time",
		took, cmp.Or(c.Timeout, c.timeout), math.Ceil(3600/took)*float64(c.Parallel)))
}

// conclude scores the start and the head alike, on held-out cases if there are any.
func (c *climb) conclude(ctx context.Context, stopped string) (_ []task.Result, err error) {
	before, after := c.readings[c.start.Tree], c.readings[c.head.Tree]
	if len(c.task.Cases[task.Heldout]) > 0 {
		before, after, err = c.judge(ctx)
	} else if c.bar != nil && c.bar.Noisy() && c.owner != 0 {
		after, err = c.readAfresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	err = c.lab.Conclude(ctx, task.Climb{
		Start: c.start, Head: c.head, Baseline: c.lab.Result(c.task, c.start.Tree, before...),
		Stopped: stopped, Noisy: c.bar != nil && c.bar.Noisy(), Evaluations: c.evaluations,
	})
	result := c.lab.Result(c.task, c.head.Tree, after...)
	result.Library = digest(c.skills)
	return []task.Result{result}, err
}

// judge plays the start first, whose duration then bounds the head's.
func (c *climb) judge(ctx context.Context) (before, after [][]task.Episode, err error) {
	batch := c.batch(c.start.Tree, 0)
	batch.Cases, batch.Setting.Head, batch.Setting.Timeout = c.task.Cases[task.Heldout], c.start, c.Timeout
	first, err := c.lab.Episodes(ctx, "judge/start", batch)
	if before = append(before, first); err != nil || c.head.Tree == c.start.Tree {
		return before, before, err
	}
	batch.Program.Tree, batch.Setting = c.head.Tree, c.setting(false, c.owner)
	if batch.Setting.Timeout = cmp.Or(c.Timeout, blindTimeout); task.Passed(first) == len(first) {
		batch.Setting.Timeout = cmp.Or(c.Timeout, timeoutAfter(first))
	}
	last, err := c.lab.Episodes(ctx, "judge/head", batch)
	return before, append(after, last), err
}

// readAfresh returns readings that had no part in choosing the head. With no
// time for them, it returns all but the one that made the change look good.
func (c *climb) readAfresh(ctx context.Context) (fresh [][]task.Episode, err error) {
	measure := c.measurer(ctx, "final", c.head.Tree, c.owner, func(episodes []task.Episode) { fresh = append(fresh, episodes) })
	for err == nil && len(fresh) < stats.BarReadings {
		_, err = measure()
	}
	if all := c.readings[c.head.Tree]; errors.Is(err, task.ErrBudget) {
		return all[min(1, len(all)-1):], nil
	}
	return fresh, err
}
