package episode

import (
	"fmt"
	"time"

	"etude/internal/sandbox"
)

// Limits bound one episode, beside the host's horizon of ticks.
type Limits struct {
	// CPU is the time that the program's processes may compute, together.
	CPU time.Duration `json:"cpu"`
	// Wall is a backstop for a program that waits. Its calls do not count.
	Wall     time.Duration `json:"wall"`
	MemoryMB int           `json:"memory_mb"`
}

// DefaultLimits are many times what the examples need.
var DefaultLimits = Limits{CPU: 20 * time.Second, Wall: 2 * time.Minute, MemoryMB: 2048}

const (
	maxCalls     = 10_000
	maxProcesses = 64
	maxDiskMB    = 256
	maxOutputMB  = 1
	// hostShare times the program's CPU limit is what its calls may cost the
	// host: by default, enough to read both cameras at every tick.
	hostShare = 15
)

func (l Limits) sandbox() sandbox.Limits {
	return sandbox.Limits{CPU: l.CPU, MemoryBytes: int64(l.MemoryMB) << 20, DiskBytes: maxDiskMB << 20, Processes: maxProcesses}
}

// String words the limits for TASK.md.
func (l Limits) String() string { return fmt.Sprintf("%d calls, %s", maxCalls, l.Resources()) }

// Resources words those that hold for a policy too.
func (l Limits) Resources() string {
	return fmt.Sprintf("%v of CPU time, %d MB of memory, %d processes and threads, %d MB in /tmp and %d MB of output",
		l.CPU, l.MemoryMB, maxProcesses, maxDiskMB, maxOutputMB)
}
