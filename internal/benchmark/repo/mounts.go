package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"etude/internal/sandbox"
)

// innerLink returns the target of an ignored link that stays in the checkout.
// Mounted, it would lead to the user's files and not the trial's.
func (p *Project) innerLink(name string) (target string, is bool) {
	target, err := os.Readlink(p.path(name))
	resolved, _ := filepath.EvalSymlinks(p.path(name))
	return target, err == nil && sandbox.Contains(p.Dir, resolved)
}

func (s *Slot) copyLinks() error {
	root, err := os.OpenRoot(s.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range s.b.outside {
		if target, is := s.b.innerLink(name); is && s.b.tracked[name] == "" {
			s.planted = append(s.planted, name)
			err = errors.Join(err, root.MkdirAll(filepath.Dir(name), 0o755), root.Symlink(target, name))
		}
	}
	return err
}

// inGitDir is where a sandbox finds something of etude's. A shared sandbox has
// no other folder in which a mount point would be private.
func (s *Slot) inGitDir(name string) string { return s.b.path(filepath.Join(".git", "etude", name)) }

// spec shows the slot at the checkout's path. With secrets, it shows the hidden paths too.
func (s *Slot) spec(secrets bool) sandbox.Spec {
	b := s.b
	spec := sandbox.Spec{
		Dir: b.Dir, Shared: b.Shared, Devices: slices.Clone(b.Devices),
		Env:    slices.Concat([]string{"HOME=/tmp"}, b.tools.env, []string{"PATH=" + os.Getenv("PATH")}),
		Mounts: append(slices.Clone(b.tools.mounts), sandbox.Mount{Source: s.Dir(), Target: b.Dir, Writable: true}),
		Hide:   slices.Concat(b.options.Hide, b.runs, []string{b.checkout.Common}),
	}
	if !secrets {
		spec.Hide = append(spec.Hide, b.secrets...)
	}
	for _, name := range b.outside {
		info, err := os.Stat(b.path(name))
		_, linked := b.innerLink(name)
		mountable := err == nil && !linked && (info.IsDir() || info.Mode().IsRegular())
		if mountable && (secrets || !b.hidden.match(name)) {
			spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: b.path(name), Target: b.path(name)})
		}
	}
	// Later, so that they lie over the read-only ones.
	for _, name := range b.writable {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: b.path(name), Target: b.path(name), Writable: true})
	}
	if b.Shared && !sandbox.Contains(b.Dir, b.checkout.Common) {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: b.checkout.Common, Target: b.checkout.Common})
	}
	return spec
}

// withGit adds the slot's own repository.
func (s *Slot) withGit(spec sandbox.Spec) sandbox.Spec {
	spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: s.gitDir(), Target: s.b.path(".git"), Writable: true})
	for i, objects := range s.view.objects {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: objects, Target: s.inGitDir(fmt.Sprint("objects-", i))})
	}
	return spec
}

// Sandbox returns where an agent works in the slot.
func (s *Slot) Sandbox() (sandbox.Sandbox, sandbox.Spec) {
	spec := s.withGit(s.spec(false))
	spec.Env = append(spec.Env, s.setting.Env...)
	return planter{s.b.options.Sandbox, s}, spec
}

// A planter notes the mount points that an agent's sandbox leaves in its slot,
// so that they are not taken for the agent's work.
type planter struct {
	sandbox.Sandbox
	slot *Slot
}

func (p planter) Start(ctx context.Context, spec sandbox.Spec) (*sandbox.Process, error) {
	b := p.slot.b
	// A grant of the checkout itself would lie over the slot.
	spec.Mounts = slices.DeleteFunc(slices.Clone(spec.Mounts), func(m sandbox.Mount) bool { return m.Target == b.Dir && m.Source != p.slot.Dir() })
	b.mu.Lock()
	for _, m := range spec.Mounts {
		if name := b.inside(".", m.Target); filepath.IsLocal(name) && name != "." {
			p.slot.planted = append(p.slot.planted, name)
		}
	}
	b.mu.Unlock()
	return p.Sandbox.Start(ctx, spec)
}
