package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"etude/internal/sandbox"
	"etude/internal/task"
	"etude/internal/temp"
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

// seen is where a sandbox finds the slot.
func (s *Slot) seen() string { return s.b.options.Sandbox.Path(s.b.mount(s.Dir())) }

func (b *Benchmark) mount(dir string) sandbox.Mount {
	return sandbox.Mount{Source: dir, Target: b.Dir, Writable: true}
}

// spec shows a folder in the checkout's place. With secrets, it shows the hidden paths too.
func (b *Benchmark) spec(dir string, secrets bool) sandbox.Spec {
	spec := sandbox.Spec{
		Dir: b.options.Sandbox.Path(b.mount(dir)), Shared: b.Shared, Devices: slices.Clone(b.Devices),
		Env:    slices.Concat([]string{"HOME=/tmp"}, b.tools.env, []string{"PATH=" + os.Getenv("PATH")}),
		Mounts: append(slices.Clone(b.tools.mounts), b.mount(dir)),
		Hide:   slices.Concat(b.options.Hide, b.runs, []string{b.checkout.Common}),
	}
	if !b.options.Sandbox.Mounts() { // or an absolute path would score the checkout, and not the trial
		spec.Hide = append(spec.Hide, b.Dir)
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

// Probe tries what a trial must not reach. Commands that share the machine reach it all.
func (b *Benchmark) Probe(ctx context.Context) (*task.Probe, error) {
	if b.Shared {
		return nil, nil
	}
	dir, err := temp.Mkdir("probe")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return sandbox.Probe(ctx, b.options.Sandbox, b.spec(dir, false))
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
	spec := s.withGit(s.b.spec(s.Dir(), false))
	spec.Env = append(spec.Env, s.setting.Env...)
	return planter{s.box(), s}, spec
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
