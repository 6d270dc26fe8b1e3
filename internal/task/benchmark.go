package task

import "context"

// A Benchmark is a source of tasks that can play episodes. Its methods may be
// called from several goroutines.
type Benchmark interface {
	// Guide returns the files that a workspace starts with, by name: TASK.md,
	// API.md and a program that solves nothing.
	Guide(t Task) map[string]string
	Conditions() Conditions
	// Play calls emit once for each case that it finishes, from one goroutine
	// at a time. What a program does wrong is an outcome. An error is a
	// HostFailure or the context's, and the cases left may be played again.
	Play(ctx context.Context, batch Batch, emit func(Episode)) error
	// Close ends every process that the benchmark started.
	Close() error
}

// A Batch asks for one program to be played on some cases of one task.
type Batch struct {
	Task    Task
	Program Program
	Cases   []Case
	Setting Setting
}

// A Renderer is a Benchmark that can draw an episode from its States.
type Renderer interface {
	// Cameras lists a task's cameras, the default first.
	Cameras(t Task) []string
	// Frame returns a PNG of the scene at one tick.
	Frame(ctx context.Context, t Task, states []byte, camera string, tick int) ([]byte, error)
	// Video returns a WebM of the whole episode.
	Video(ctx context.Context, t Task, states []byte, camera string) ([]byte, error)
}
