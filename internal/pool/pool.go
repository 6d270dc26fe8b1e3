// Package pool decides where and when episodes run.
package pool

import (
	"context"

	"etude/internal/task"
)

// A Pool serves several goroutines at once.
type Pool interface {
	// Play plays a batch, and calls emit once per case, from one goroutine at a
	// time. An error from emit ends it.
	Play(ctx context.Context, benchmark task.Benchmark, batch task.Batch, emit func(task.Episode) error) error
	// Do gives work a turn on this machine, and tries it again after a host failure.
	Do(ctx context.Context, work func() error) error
}
