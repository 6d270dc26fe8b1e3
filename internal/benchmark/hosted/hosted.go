// Package hosted is the benchmark whose simulators run in etude's Python host.
package hosted

import (
	"context"
	"fmt"
	"sync"

	"etude/internal/episode"
	"etude/internal/episode/wire"
	"etude/internal/setup"
	"etude/internal/task"
)

// A Benchmark keeps as many warm workers as it has been asked for at once.
type Benchmark struct {
	host     setup.Environment
	player   episode.Player
	versions map[string]string

	mu   sync.Mutex
	idle []*worker
}

// Open starts a first worker, so that a broken host shows before anything is spent.
func Open(ctx context.Context, host setup.Environment, player episode.Player, release string) (*Benchmark, error) {
	b := &Benchmark{host: host, player: player, versions: map[string]string{"etude": release}}
	versions, err := b.ask(ctx, wire.Map{"op": "hello"})
	for name, version := range versions {
		b.versions[name] = fmt.Sprint(version)
	}
	return b, err
}

// Conditions implements task.Benchmark.
func (b *Benchmark) Conditions() task.Conditions {
	return task.Conditions{
		Perception: Perceptions[0], Robot: Robots[0], Feedback: b.player.Feedback, Shading: "plain",
		Sandbox: b.player.Sandbox.Name(), Sealed: b.player.Sandbox.Sealed(), Versions: b.versions,
	}
}

// Play implements task.Benchmark, on one worker.
func (b *Benchmark) Play(ctx context.Context, batch task.Batch, emit func(task.Episode)) error {
	return b.withWorker(func(w *worker) error {
		for _, c := range batch.Cases {
			played, err := b.player.Play(ctx, w, batch.Task, batch.Program, c)
			if err != nil {
				return err
			}
			emit(played)
		}
		return nil
	})
}

// Close implements task.Benchmark. Nothing may be playing.
func (b *Benchmark) Close() error {
	for w := b.takeIdle(); w != nil; w = b.takeIdle() {
		w.stop()
	}
	return nil
}

func (b *Benchmark) ask(ctx context.Context, request wire.Map) (answer wire.Map, err error) {
	err = b.withWorker(func(w *worker) error {
		answer, err = w.Ask(ctx, request)
		return err
	})
	return answer, err
}

// withWorker keeps the worker for later only if all went well.
func (b *Benchmark) withWorker(use func(*worker) error) (err error) {
	w := b.takeIdle()
	if w == nil {
		if w, err = startWorker(b.host); err != nil {
			return err
		}
	}
	if err := use(w); err != nil {
		w.stop()
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = append(b.idle, w)
	return nil
}

func (b *Benchmark) takeIdle() *worker {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.idle) == 0 {
		return nil
	}
	w := b.idle[len(b.idle)-1]
	b.idle = b.idle[:len(b.idle)-1]
	return w
}
