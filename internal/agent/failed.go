package agent

import (
	"fmt"
	"strings"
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
	if f.LastLine() == "" {
		return fmt.Sprintf("the agent exited with status %d and said nothing", f.Code)
	}
	return fmt.Sprintf("the agent exited with status %d (%s); see its transcript", f.Code, f.LastLine())
}

// LastLine returns the agent's last words, cut to fit in an error.
func (f *Failed) LastLine() string {
	tail := strings.TrimSpace(f.Tail)
	return fmt.Sprintf("%.300s", tail[strings.LastIndexByte(tail, '\n')+1:])
}
