// Package pool decides where and when episodes run.
package pool

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"etude/internal/task"
)

// tries is how often work meets a host failure before that is its result.
const tries = 3

// Local runs a number of episodes at once on this machine, for all its callers
// together, in the order in which they come.
type Local struct {
	workers int
	slots   *semaphore.Weighted
}

// NewLocal returns a pool of that many workers.
func NewLocal(workers int) *Local {
	return &Local{workers, semaphore.NewWeighted(int64(workers))}
}

// Play plays a batch, and calls emit once per case, from one goroutine at a
// time. An error from emit ends it.
func (p *Local) Play(ctx context.Context, benchmark task.Benchmark, batch task.Batch, emit func(task.Episode) error) error {
	group, playing := errgroup.WithContext(ctx)
	group.SetLimit(p.workers)
	var emitting sync.Mutex
	for _, c := range batch.Cases {
		if playing.Err() != nil {
			break
		}
		group.Go(func() error {
			var played task.Episode
			one := batch
			one.Cases = []task.Case{c}
			err := p.Do(playing, func() error {
				return benchmark.Play(playing, one, func(e task.Episode) { played = e })
			})
			if err != nil {
				return err
			}
			emitting.Lock()
			defer emitting.Unlock()
			return emit(played)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// Do gives work a worker's turn, and tries it again after a host failure.
func (p *Local) Do(ctx context.Context, work func() error) error {
	if p.slots.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer p.slots.Release(1)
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
