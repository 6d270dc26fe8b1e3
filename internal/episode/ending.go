package episode

import (
	"fmt"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"etude/internal/sandbox"
	"etude/internal/task"
)

// An ending is all that bears on an episode's outcome.
type ending struct {
	// outcome and cause are set when etude cuts the episode short.
	outcome task.Outcome
	cause   string

	exit       sandbox.Exit
	vanished   bool // it exited without saying that it was done
	exception  string
	flooded    bool
	outOfTicks bool
	solved     bool
}

func (e *ending) cut(outcome task.Outcome, format string, args ...any) {
	e.outcome, e.cause = outcome, fmt.Sprintf(format, args...)
}

// judge decides the outcome. A broken limit forfeits a solved task; an
// exception or an exit does not.
func (e *ending) judge(calls []task.Call) (task.Outcome, string) {
	switch {
	case e.flooded:
		return task.Crash, fmt.Sprintf("printed over %d MB", maxOutputMB)
	case e.exit.Broke == sandbox.CPU:
		return task.Timeout, "broke its limit on CPU time"
	case e.exit.Broke != "":
		return task.Crash, fmt.Sprintf("broke its limit on %s", e.exit.Broke)
	case e.outcome != "":
		return e.outcome, e.cause
	case e.solved:
		return task.Pass, ""
	case e.outOfTicks:
		return task.Timeout, "ran out of ticks"
	case e.exception != "":
		return task.Crash, e.exception + firstFailure(calls)
	case e.vanished && e.exit.Signal != 0:
		return task.Crash, "killed by " + signalName(e.exit.Signal)
	case e.vanished && e.exit.Code != 0:
		return task.Crash, fmt.Sprintf("exited with status %d", e.exit.Code)
	}
	return task.Fail, "ended with the task unsolved" + firstFailure(calls)
}

func signalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return fmt.Sprintf("signal %d", signal)
}

func firstFailure(calls []task.Call) string {
	index := slices.IndexFunc(calls, func(c task.Call) bool { return c.Status != task.StatusSuccess })
	if index < 0 {
		return ""
	}
	return fmt.Sprintf("; first failed call: %s %s at %s", calls[index].Name, calls[index].Status, calls[index].Place())
}
