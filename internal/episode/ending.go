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
		return task.Timeout, "ran out of ticks" + faults(calls, -1)
	case e.exception != "":
		return task.Crash, e.exception + blame(calls)
	case e.vanished && e.exit.Signal != 0:
		return task.Crash, "killed by " + signalName(e.exit.Signal)
	case e.vanished && e.exit.Code != 0:
		return task.Crash, fmt.Sprintf("exited with status %d", e.exit.Code)
	}
	return task.Fail, "ended with the task unsolved" + blame(calls)
}

func signalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return fmt.Sprintf("signal %d", signal)
}

// mostFaults is more than one, as the first may have done no harm.
const mostFaults = 2

// blame names the first call that failed and the first faults, in their order.
func blame(calls []task.Call) string {
	return faults(calls, slices.IndexFunc(calls, func(c task.Call) bool { return c.Status != task.StatusSuccess }))
}

func faults(calls []task.Call, failed int) (text string) {
	var told []string
	for i, call := range calls {
		lead := fmt.Sprintf("; %s at %s: ", call.Name, call.Place())
		if i == failed {
			text, lead = fmt.Sprintf("%s; first failed call: %s %s at %s", text, call.Name, call.Status, call.Place()), ": "
		}
		for _, event := range call.Events {
			if event.Fault && len(told) < mostFaults && !slices.Contains(told, event.Text) {
				told, text, lead = append(told, event.Text), text+lead+event.Text, ", and "
			}
		}
	}
	return text
}
