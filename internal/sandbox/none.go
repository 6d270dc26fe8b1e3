package sandbox

import (
	"context"
	"os/exec"
	"syscall"
)

// none hides nothing. It keeps the limits that need no namespace, and still
// leaves no process behind.
type none struct{}

func (none) Name() string        { return None }
func (none) Sealed() bool        { return false }
func (none) Mounts() bool        { return false }
func (none) Path(m Mount) string { return m.Source }

func (none) Start(ctx context.Context, spec Spec) (*Process, error) {
	return start(ctx, spec, plan{}, func(keeper []string, cmd *exec.Cmd) error {
		cmd.Path, cmd.Args, cmd.Dir = keeper[0], keeper, spec.Dir
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return nil
	})
}
