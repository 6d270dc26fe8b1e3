package agent

import (
	"fmt"

	"etude/internal/tail"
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
