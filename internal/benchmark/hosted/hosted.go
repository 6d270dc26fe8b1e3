// Package hosted is the benchmark whose simulators run in etude's Python host.
package hosted

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"etude/internal/episode"
	"etude/internal/episode/wire"
	"etude/internal/setup"
	"etude/internal/task"
)

// A Benchmark keeps as many warm workers as it has been asked for at once.
type Benchmark struct {
	host         setup.Environment
	player       episode.Player
	options      Options
	libero       Libero
	instructions map[string]string
	versions     map[string]string
	packages     map[string]string

	mu   sync.Mutex
	idle []*worker
}

// A Setup is all that a Benchmark is opened with.
type Setup struct {
	Host    setup.Environment
	Player  episode.Player
	Options Options
	// Packages are the versions of those that the Player's Python was granted.
	Packages map[string]string
	// Tasks are those that will be played.
	Tasks   []task.Task
	Release string
	Say     func(line string)
}

// Open starts a first worker, so that a broken host or server shows before anything is spent.
func Open(ctx context.Context, s Setup) (_ *Benchmark, err error) {
	b := &Benchmark{host: s.Host, player: s.Player, options: s.Options, packages: s.Packages, versions: map[string]string{"etude": s.Release}}
	if slices.ContainsFunc(s.Tasks, IsLibero) {
		if b.libero, err = FindLibero(ctx, s.Host.Python, s.Options.Libero, s.Say); err != nil {
			return nil, err
		}
		if b.instructions, err = b.libero.Instructions(ctx, s.Host, s.Options.Scenes, s.Tasks); err != nil {
			return nil, err
		}
		b.versions["libero"] = b.libero.Version
	}
	w, versions, err := b.start(ctx)
	if err != nil {
		return nil, err
	}
	for name, version := range versions {
		b.versions[name] = fmt.Sprint(version)
	}
	b.idle = []*worker{w}
	return b, nil
}

// start returns a new worker, and its versions.
func (b *Benchmark) start(ctx context.Context) (*worker, wire.Map, error) {
	w, err := startWorker(b.host)
	if err != nil {
		return nil, nil, err
	}
	versions, err := w.Ask(ctx, b.options.hello(b.libero))
	return w, versions, err
}

// Conditions implements task.Benchmark.
func (b *Benchmark) Conditions() task.Conditions {
	conditions := task.Conditions{
		Perception: b.options.Perception, Robot: b.options.Robot, Ticks: b.options.Ticks, Image: b.options.Image,
		Feedback: b.player.Feedback, Shading: "plain", Packages: b.packages,
		Sandbox: b.player.Sandbox.Name(), Sealed: b.player.Sandbox.Sealed(), Versions: b.versions,
	}
	if b.libero.Root != "" {
		conditions.Scenes = b.options.Scenes
	}
	return conditions
}

// Play implements task.Benchmark, on one worker.
func (b *Benchmark) Play(ctx context.Context, batch task.Batch, emit func(task.Episode)) error {
	return b.withWorker(ctx, batch.Task.ID, func(w *worker) error {
		for _, c := range batch.Cases {
			played, err := b.player.Play(ctx, w, b.instructed(batch.Task), batch.Program, c)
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
	for w := b.takeIdle(""); w != nil; w = b.takeIdle("") {
		w.stop()
	}
	return nil
}

func (b *Benchmark) ask(ctx context.Context, request wire.Map) (answer wire.Map, err error) {
	err = b.withWorker(ctx, fmt.Sprint(request["task"]), func(w *worker) error {
		answer, err = w.Ask(ctx, request)
		return err
	})
	return answer, err
}

// withWorker keeps the worker for later only if all went well.
func (b *Benchmark) withWorker(ctx context.Context, taskID string, use func(*worker) error) (err error) {
	w := b.takeIdle(taskID)
	if w == nil {
		if w, _, err = b.start(ctx); err != nil {
			return err
		}
	}
	if err := use(w); err != nil {
		w.stop()
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	w.task, b.idle = taskID, append(b.idle, w)
	return nil
}

// takeIdle prefers a worker that has a task's scene loaded, and else takes the latest.
func (b *Benchmark) takeIdle(taskID string) *worker {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.idle) == 0 {
		return nil
	}
	at := len(b.idle) - 1
	for i, w := range b.idle {
		if w.task == taskID {
			at = i
		}
	}
	w := b.idle[at]
	b.idle = slices.Delete(b.idle, at, at+1)
	return w
}
