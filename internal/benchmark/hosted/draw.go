package hosted

import (
	"context"

	"etude/internal/episode/wire"
	"etude/internal/task"
)

// Frame implements task.Renderer.
func (b *Benchmark) Frame(ctx context.Context, t task.Task, states []byte, camera string, tick int) ([]byte, error) {
	answer, err := b.ask(ctx, wire.Map{"op": "frame", "task": t.ID, "states": states, "camera": camera, "tick": tick})
	return wire.Get[[]byte](answer, "data"), err
}

// Video implements task.Renderer.
func (b *Benchmark) Video(ctx context.Context, t task.Task, states []byte, camera string) ([]byte, error) {
	answer, err := b.ask(ctx, wire.Map{"op": "video", "task": t.ID, "states": states, "camera": camera})
	return wire.Get[[]byte](answer, "data"), err
}
