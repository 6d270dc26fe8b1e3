package hosted

import (
	"context"
	"slices"
	"strings"

	"etude/internal/episode/wire"
	"etude/internal/task"
)

// Sensors implements task.Renderer. They are ASPIRE's: the default camera, and one on each wrist.
func (b *Benchmark) Sensors(t task.Task) []string {
	cameras := b.Cameras(t)
	return slices.DeleteFunc(slices.Clone(cameras), func(name string) bool {
		return name != cameras[0] && !strings.HasSuffix(name, "_eye_in_hand")
	})
}

// Frame implements task.Renderer.
func (b *Benchmark) Frame(ctx context.Context, t task.Task, states []byte, camera string, shot task.Shot) ([]byte, bool, error) {
	return painter(b.ask).Frame(ctx, t, states, camera, shot)
}

// Sheet implements task.Renderer.
func (b *Benchmark) Sheet(ctx context.Context, t task.Task, states []byte, camera string, shots []task.Shot) ([]byte, error) {
	return painter(b.ask).Sheet(ctx, t, states, camera, shots)
}

// Video implements task.Renderer.
func (b *Benchmark) Video(ctx context.Context, t task.Task, states []byte, camera string) ([]byte, error) {
	return painter(b.ask).Video(ctx, t, states, camera)
}

// A painter draws by asking a host.
type painter func(ctx context.Context, request wire.Map) (wire.Map, error)

// Frame implements task.Painter.
func (ask painter) Frame(ctx context.Context, t task.Task, states []byte, camera string, shot task.Shot) ([]byte, bool, error) {
	answer, err := ask(ctx, wire.Map{"op": "frame", "task": t.ID, "states": states, "camera": camera, "tick": shot.Tick, "call": shot.Call})
	return wire.Get[[]byte](answer, "data"), wire.Get[bool](answer, "marked"), err
}

// Sheet implements task.Painter.
func (ask painter) Sheet(ctx context.Context, t task.Task, states []byte, camera string, shots []task.Shot) ([]byte, error) {
	list := make([]any, len(shots))
	for i, shot := range shots {
		list[i] = wire.Map{"tick": shot.Tick, "call": shot.Call, "label": shot.Label, "trouble": shot.Trouble}
	}
	answer, err := ask(ctx, wire.Map{"op": "sheet", "task": t.ID, "states": states, "camera": camera, "shots": list})
	return wire.Get[[]byte](answer, "data"), err
}

// Video implements task.Painter.
func (ask painter) Video(ctx context.Context, t task.Task, states []byte, camera string) ([]byte, error) {
	answer, err := ask(ctx, wire.Map{"op": "video", "task": t.ID, "states": states, "camera": camera})
	return wire.Get[[]byte](answer, "data"), err
}

// Marks implements task.Marker.
func (*Benchmark) Marks() {}
