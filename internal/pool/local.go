package pool

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"etude/internal/task"
)

// tries is how often work meets a host failure before that is its result.
const tries = 3

// stint is how many of a batch's episodes a worker plays before others get their
// turn. To change tasks can take a simulator longer than an episode does.
const stint = 8

// Local runs a number of episodes at once on this machine, for all its callers
// together: what is Urgent first, and else in the order in which they come.
type Local struct {
	workers int
	turns   turns
}

// NewLocal returns a pool of that many workers.
func NewLocal(workers int) *Local {
	return &Local{workers, turns{free: workers}}
}

// Play plays a batch, and calls emit once per case, from one goroutine at a
// time. An error from emit ends it.
func (p *Local) Play(ctx context.Context, benchmark task.Benchmark, batch task.Batch, emit func(task.Episode) error) error {
	if task.PaceOf(benchmark).Whole {
		return p.playWhole(ctx, benchmark, batch, emit)
	}
	group, playing := errgroup.WithContext(ctx)
	// Once every case is taken, nobody need wait for a turn.
	wanting, taken := context.WithCancel(playing)
	defer taken()
	var next atomic.Int64
	var emitting sync.Mutex
	turn := func() error {
		defer p.turns.give()
		for range stint {
			at := int(next.Add(1))
			if at >= len(batch.Cases) {
				taken()
			}
			if at > len(batch.Cases) || playing.Err() != nil {
				return nil
			}
			var played task.Episode
			one := batch
			one.Cases = batch.Cases[at-1 : at]
			err := Retry(func() error { return benchmark.Play(playing, one, func(e task.Episode) { played = e }) })
			if err == nil {
				emitting.Lock()
				err = emit(played)
				emitting.Unlock()
			}
			if err != nil || p.turns.pressed(ctx) {
				return err
			}
		}
		return nil
	}
	for range min(p.workers, len(batch.Cases)) {
		group.Go(func() (err error) {
			for err == nil && p.turns.take(wanting) {
				err = turn()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// playWhole gives one worker all the cases that have no episode yet.
func (p *Local) playWhole(ctx context.Context, benchmark task.Benchmark, batch task.Batch, emit func(task.Episode) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	left := slices.Clone(batch.Cases)
	err := p.Do(ctx, func() error {
		batch.Cases = slices.Clone(left)
		err := benchmark.Play(ctx, batch, func(e task.Episode) {
			if at := slices.Index(left, e.Case); at >= 0 {
				left = slices.Delete(left, at, at+1)
				if err := emit(e); err != nil {
					left = nil
					stop(err)
				}
			}
		})
		if len(left) == 0 {
			return nil
		}
		return cmp.Or(context.Cause(ctx), err, task.HostFailuref("%s left cases %s unplayed", batch.Task.ID, task.FormatCases(left)))
	})
	return cmp.Or(err, context.Cause(ctx))
}

// Do gives work a worker's turn, and tries it again after a host failure.
func (p *Local) Do(ctx context.Context, work func() error) error {
	if !p.turns.take(ctx) {
		return context.Cause(ctx)
	}
	defer p.turns.give()
	return Retry(work)
}

// Retry tries work again after a host failure.
func Retry(work func() error) (err error) {
	for range tries {
		if err = work(); !task.IsHostFailure(err) {
			break
		}
	}
	return err
}
