package task

import (
	"context"
	"fmt"
)

type listenerKey struct{}

// Listening returns a context in which listen hears what is told, besides any
// earlier listener. It may be called from several goroutines.
func Listening(ctx context.Context, listen func(line string)) context.Context {
	return context.WithValue(ctx, listenerKey{}, func(line string) {
		listen(line)
		Tell(ctx, "%s", line)
	})
}

// Tell lets a slow benchmark say how its Play is getting on. An agent may be
// listening, so a line names no path, no case outside the batch, and no more of
// an episode than its outcome.
func Tell(ctx context.Context, format string, args ...any) {
	if listen, listening := ctx.Value(listenerKey{}).(func(string)); listening {
		listen(fmt.Sprintf(format, args...))
	}
}
