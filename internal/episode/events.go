package episode

import (
	"slices"

	"etude/internal/episode/wire"
	"etude/internal/task"
)

// addEvents gives each of a host's events to the call during which it happened.
func addEvents(calls []task.Call, events []any) {
	for _, given := range events {
		event := task.Event{
			Kind: wire.Get[string](given, "kind"), Tick: int(wire.Get[int64](given, "tick")),
			Text: wire.Get[string](given, "text"), Detail: wire.Get[string](given, "detail"), Fault: wire.Get[bool](given, "fault"),
		}
		if at := slices.IndexFunc(calls, func(c task.Call) bool { return event.Tick <= c.Tick+c.Ticks }); at >= 0 {
			calls[at].Events = append(calls[at].Events, event)
		}
	}
}
