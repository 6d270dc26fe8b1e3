// Package method holds the ways of deciding what to try next. Each is a plain
// loop over lab's steps, and names no benchmark and no agent.
package method

import (
	"context"

	"etude/internal/git"
	"etude/internal/lab"
	"etude/internal/task"
)

// A Method returns one held-out result for each task. It is run again from the
// top to resume, so it may act only through the lab.
type Method func(ctx context.Context, l *lab.Lab, plan Plan) ([]task.Result, error)

// A Plan is what a method is asked to work on.
type Plan struct {
	Tasks []task.Task
	// Program is where every task starts; nil for each benchmark's starter.
	Program git.Files
	// Rules are for climb.
	Rules Rules
}

// Methods holds the methods by name.
var Methods = map[string]Method{"debug": Debug, "climb": Climb}
