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
	stop, err := sim.Serve(ctx, w.tools, w.seen, python, func(listening context.Context, request sim.Request) sim.Answer {
		return (&use{Workspace: w, lasting: ctx, console: request.Console}).execute(listening, request.Args)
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

func (u *use) execute(ctx context.Context, args []string) sim.Answer {
	var stdout strings.Builder
	root := u.commands()
	root.SetArgs(append([]string{}, args...)) // never nil, which would mean etude's own
	root.SetOut(&stdout)
	root.SetErr(&stdout)
	reply := u.explain(root.ExecuteContext(ctx))
	reply.Stdout = stdout.String()
	u.log(args, reply)
	return reply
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
