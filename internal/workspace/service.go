package workspace

import (
	"context"
	"errors"
	"strings"

	"etude/internal/readout"
	"etude/internal/sim"
	"etude/internal/task"
)

var errStillGoing = errors.New("timed out, and the run is still going: `sim wait` picks it up, `sim stop` ends it")

// serve answers sim, whose client runs in the given Python.
func (w *Workspace) serve(ctx context.Context, python string) error {
	ctx, cancel := context.WithCancel(ctx)
	// A command ends with its client. A run that it started goes on.
	stop, err := sim.Serve(ctx, w.tools, w.seen, python, func(listening context.Context, request sim.Request) sim.Answer {
		var stdout strings.Builder
		root := w.commands(ctx)
		root.SetArgs(append([]string{}, request.Args...)) // never nil, which would mean etude's own
		root.SetOut(&stdout)
		root.SetErr(&stdout)
		reply := w.explain(root.ExecuteContext(listening))
		reply.Stdout = stdout.String()
		return reply
	})
	if err != nil {
		cancel()
		return err
	}
	w.stop = func() {
		cancel()
		stop()
	}
	return nil
}

// explain words an error for the agent. Only errors written for it get
// through, since the others name paths of the host.
func (w *Workspace) explain(err error) sim.Answer {
	say := func(code int, text string) sim.Answer {
		return sim.Answer{Exit: code, Stderr: "sim: " + readout.Line(text) + "\n"}
	}
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return sim.Answer{}
	case task.IsMisuse(err):
		return say(2, err.Error())
	case errors.Is(err, task.ErrBudget):
		return say(1, err.Error())
	case errors.Is(err, errStillGoing):
		return say(124, errStillGoing.Error())
	}
	w.options.Say("sim: " + err.Error())
	machinery := "the simulator"
	if w.options.Desk != nil {
		machinery = "the evaluator's sandbox"
	}
	return say(3, "host failure: "+machinery+" failed, through no fault of your program. Try again; if it persists, stop and say so")
}
