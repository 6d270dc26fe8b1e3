// Package repo is the benchmark whose task is a git repository with a command
// that scores it. Trials run in slots, apart from the user's checkout, which
// only an accepted change reaches.
package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"etude/internal/git"
	"etude/internal/sandbox"
	"etude/internal/task"
	"etude/internal/temp"
)

// Options are the parts of a run that a Benchmark works with.
type Options struct {
	// Programs keeps the trials' trees, and Slots is a folder for their checkouts.
	Programs git.Repo
	Slots    string
	Sandbox  sandbox.Sandbox
	// Hide lists paths that no command may see.
	Hide    []string
	Release string
}

// A Benchmark implements task.Benchmark and task.Repository.
type Benchmark struct {
	*Project
	options  Options
	repo     git.Repo
	identity git.Identity
	lock     *flock.Flock
	// freeGPUs is nil if none are listed.
	freeGPUs chan string
	drivers  []string

	mu    sync.Mutex
	slots []*Slot
	// views holds what agents may see of each head, by commit.
	views    map[string]view
	exported string
}

// ErrNoMounts is why a repository cannot be run unsandboxed.
var ErrNoMounts = errors.New("a repository run needs bubblewrap's mounts, to put each trial at the checkout's own path, or landlock, to hide that path; without them, absolute paths and editable installs would score the checkout's code and not the trial's")

// Open takes the checkout for one run.
func Open(ctx context.Context, p *Project, options Options) (*Benchmark, error) {
	if !options.Sandbox.Sealed() {
		return nil, task.Misusef("sandbox: %w", ErrNoMounts)
	}
	visible, drivers, err := p.gpus()
	if err != nil {
		return nil, err
	}
	b := &Benchmark{
		Project: p, options: options, repo: options.Programs.Borrowing(p.checkout.Objects()), identity: p.checkout.Identity(ctx),
		lock: flock.New(filepath.Join(p.checkout.GitDir, "etude.lock")), drivers: drivers, views: map[string]view{},
	}
	if len(visible) > 0 {
		b.freeGPUs = make(chan string, len(visible))
	}
	for _, gpu := range visible {
		b.freeGPUs <- gpu
	}
	if locked, err := b.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another etude is improving %s; wait for it, or use another worktree", p.Dir)
	}
	// A killed run's slots may hold anything.
	err = errors.Join(temp.Remove(options.Slots), os.MkdirAll(options.Slots, 0o700))
	if err == nil {
		err = os.WriteFile(b.excludes(), p.checkout.Excludes(ctx), 0o644)
	}
	if err == nil {
		err = options.Programs.Shallow(p.checkout.Shallow())
	}
	if err != nil {
		return nil, errors.Join(err, b.lock.Close())
	}
	return b, nil
}

func (b *Benchmark) excludes() string { return filepath.Join(b.options.Slots, "excludes") }

// Close implements task.Benchmark.
func (b *Benchmark) Close() error {
	for _, slot := range b.slots {
		slot.worktree.Wait()
	}
	return errors.Join(temp.Remove(b.options.Slots), b.lock.Close())
}

// Conditions implements task.Benchmark.
func (b *Benchmark) Conditions() task.Conditions {
	return task.Conditions{Sandbox: b.options.Sandbox.Name(), Sealed: !b.Shared, Versions: map[string]string{"etude": b.options.Release}}
}

// Guide implements task.Benchmark. A method puts this page in its prompt, since
// a file in the workspace would be part of the change.
func (b *Benchmark) Guide(t task.Task) map[string]string {
	var page strings.Builder
	list := func(label string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&page, "- %s: %s\n", label, strings.Join(items, ", "))
		}
	}
	if b.Objective != "" {
		fmt.Fprintf(&page, "%s\n\n", strings.TrimSpace(b.Objective))
	}
	fmt.Fprintf(&page, "- The evaluator: `%s`\n", b.Evaluate)
	list("Goals, the most important first", texts(t.Goals))
	list("Constraints", texts(b.Contract.Constraints))
	if dev := t.Cases[task.Dev]; dev[0] != OnlyCase {
		list("Dev cases", []string{task.FormatCases(dev)})
	}
	if slices.Contains(b.edit, ".") {
		list("You may change", []string{"any file that git does not ignore"})
	} else {
		list("You may change only", b.edit)
	}
	list("You may not change", slices.Concat(b.evaluator, b.protect))
	if b.hasSecretCases() {
		page.WriteString("- The change must also work on cases that you will not see.\n")
	}
	return map[string]string{"TASK.md": page.String()}
}

func texts[T fmt.Stringer](items []T) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = item.String()
	}
	return all
}
