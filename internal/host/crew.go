package host

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"etude/internal/episode"
	"etude/internal/episode/wire"
	"etude/internal/task"
)

// A Crew keeps as many warm workers as it has been asked for at once.
type Crew struct {
	Launch Launch

	started atomic.Int64

	mu   sync.Mutex
	idle []*Worker
}

// Muster starts a first worker, so that a broken host shows before anything is
// spent. It adds that worker's versions to those given.
func Muster(ctx context.Context, launch Launch, versions map[string]string) (*Crew, error) {
	w, err := launch.seated(0).Start(ctx)
	if err != nil {
		return nil, err
	}
	for name, version := range w.Versions {
		versions[name] = fmt.Sprint(version)
	}
	return &Crew{Launch: launch, idle: []*Worker{w}}, nil
}

// Close stops the workers. None may be in use.
func (c *Crew) Close() error {
	var stopping sync.WaitGroup
	for w := c.takeIdle(""); w != nil; w = c.takeIdle("") {
		stopping.Go(func() { w.Stop() })
	}
	stopping.Wait()
	return nil
}

// Ask serves a request that is no part of an episode.
func (c *Crew) Ask(ctx context.Context, request wire.Map) (answer wire.Map, err error) {
	err = c.With(ctx, wire.Get[string](request, "task"), func(w *Worker) error {
		answer, err = w.Ask(ctx, request)
		return err
	})
	return answer, err
}

// Play serves a task.Benchmark, on one worker. The player meets it through as.
func (c *Crew) Play(ctx context.Context, player episode.Player, batch task.Batch, emit func(task.Episode), as func(episode.Host) episode.Host) error {
	return c.With(ctx, batch.Task.ID, func(w *Worker) error {
		for _, each := range batch.Cases {
			played, err := player.Play(ctx, as(w), batch.Task, batch.Program, each)
			if err != nil {
				return err
			}
			emit(played)
		}
		return nil
	})
}

// With lends a worker, and keeps it for later only if all went well.
func (c *Crew) With(ctx context.Context, taskID string, use func(*Worker) error) (err error) {
	w := c.takeIdle(taskID)
	if w == nil {
		if w, err = c.Launch.seated(int(c.started.Add(1))).Start(ctx); err != nil {
			return err
		}
	}
	if err := use(w); err != nil {
		w.Stop()
		return err
	}
	if w.retiring {
		w.Stop()
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	w.task, c.idle = taskID, append(c.idle, w)
	return nil
}

// takeIdle prefers a worker that has a task's scene loaded, and else takes the latest.
func (c *Crew) takeIdle(taskID string) *Worker {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return nil
	}
	at := len(c.idle) - 1
	for i, w := range c.idle {
		if w.task == taskID {
			at = i
		}
	}
	w := c.idle[at]
	c.idle = slices.Delete(c.idle, at, at+1)
	return w
}
