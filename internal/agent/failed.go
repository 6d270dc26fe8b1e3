package agent

import (
	"fmt"

	"etude/internal/tail"
	"etude/internal/task"
)

// Failed means that an agent ran and gave up. It is the agent's own doing, so
// the workspace can still be judged.
type Failed struct {
	// Code is the exit status, or 128 plus a signal.
	Code int
	// Tail is the end of the agent's output.
	Tail string
}

func (f *Failed) Error() string {
	last := tail.LastLine(f.Tail)
	if last == "" {
		return fmt.Sprintf("the agent exited with status %d and said nothing", f.Code)
	}
	return fmt.Sprintf("the agent exited with status %d (%s); see its transcript", f.Code, last)
}

// Lacking is a task.Misuse of the machine, not of the configuration: an agent's
// tool is not installed, or it has no key.
type Lacking struct{ Err error }

func (l Lacking) Error() string { return l.Err.Error() }
func (l Lacking) Unwrap() error { return l.Err }

// Lackingf formats a Lacking as fmt.Errorf would.
func Lackingf(format string, args ...any) error { return Lacking{task.Misusef(format, args...)} }
