package lab

import (
	"context"
	"strings"

	"etude/internal/sandbox"
	"etude/internal/task"
)

// A prober is a benchmark that has sandboxes of its own.
type prober interface {
	Probe(ctx context.Context) (*task.Probe, error)
}

// Probe confirms, from inside the sandbox, that it hides what it must. shown is
// what the user lets agents read.
func (l *Lab) Probe(ctx context.Context, shown []string) (err error) {
	var found *task.Probe
	if own, has := l.Benchmark.(prober); has {
		found, err = own.Probe(ctx)
	} else {
		spec := l.Python.ProgramSpec(l.Sandbox)
		spec.Hide = append(spec.Hide, l.Hide...)
		for _, path := range shown {
			spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: path, Target: path})
		}
		found, err = sandbox.Probe(ctx, l.Sandbox, spec)
	}
	if err != nil || found == nil {
		return err
	}
	leaks := found.Reached
	if found.Network {
		leaks = append(leaks, "the network")
	}
	if len(leaks) > 0 && found.Sandbox != sandbox.None {
		return task.HostFailuref("the sandbox %s does not hide %s; try another with --sandbox", found.Sandbox, strings.Join(leaks, ", "))
	}
	_, err = Step(ctx, l, probeKey, func() (*task.Probe, error) { return found, nil })
	return err
}
