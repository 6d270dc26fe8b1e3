package repo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"etude/internal/sandbox"
	"etude/internal/task"
)

// box is the sandbox for commands in the slot.
func (s *Slot) box() sandbox.Sandbox {
	if s.b.options.Sandbox.Mounts() {
		return s.b.options.Sandbox
	}
	return linker{s.b.options.Sandbox, s}
}

// A linker puts a link in the slot for each mount that its sandbox cannot make there.
type linker struct {
	sandbox.Sandbox
	slot *Slot
}

func (l linker) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	for _, m := range spec.Mounts {
		name, dir := l.slot.b.inside(".", m.Target), l.slot.Dir()
		if !filepath.IsLocal(name) || name == "." {
			continue
		}
		if rest, is := strings.CutPrefix(name, ".git/"); is {
			name, dir = rest, l.slot.gitDir()
		}
		if err := link(dir, name, m.Source); err != nil {
			return nil, task.HostFailuref("cannot put %s in a trial: %w", name, err)
		}
	}
	return l.Sandbox.Start(ctx, spec)
}

// link follows nothing that an earlier command left out of dir.
func link(dir, name, target string) error {
	if now, _ := filepath.EvalSymlinks(filepath.Join(dir, name)); now == target {
		return nil // it may be in use, or lie behind another link
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if now, _ := root.Readlink(name); now == target {
		return nil
	}
	return errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.RemoveAll(name), root.Symlink(target, name))
}
