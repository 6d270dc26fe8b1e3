package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"etude/internal/git"
	"etude/internal/task"
	"etude/internal/temp"
)

// A use is what a slot is for. A slot never changes it, because git clears
// some leftovers, such as a folder named .git, from no worktree.
type use int

const (
	forAgents use = iota
	forOpenEvaluations
	forSecretEvaluations // which have the hidden paths
)

// A Slot is a private checkout, reused from trial to trial. A sandbox sees it at
// the path of the user's own, with a repository of its own that etude never reads.
type Slot struct {
	b        *Benchmark
	use      use
	dir      string
	worktree *git.Worktree
	busy     bool

	// The rest is set for each lease.
	tree    string
	setting task.Setting
	view    view
	// planted lists the paths at which sandboxes have needed a mount point.
	planted []string
}

// Lend returns a slot that holds what an agent may see of a tree.
func (b *Benchmark) Lend(ctx context.Context, tree string, setting task.Setting) (*Slot, error) {
	return b.lease(ctx, forAgents, tree, setting)
}

func (b *Benchmark) lease(ctx context.Context, u use, tree string, setting task.Setting) (*Slot, error) {
	s := b.takeSlot(u)
	err := s.prepare(ctx, tree, setting)
	if err != nil && ctx.Err() == nil { // the last user may have left something that git cannot remove
		err = errors.Join(temp.Remove(s.dir), s.prepare(ctx, tree, setting))
	}
	if ctx.Err() != nil {
		err = errors.Join(context.Cause(ctx), temp.Remove(s.dir)) // git was cut off, with its lock held
	} else if err != nil {
		err = task.HostFailuref("cannot check out a trial: %w", err)
	}
	if err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

func (b *Benchmark) takeSlot(u use) *Slot {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := slices.IndexFunc(b.slots, func(s *Slot) bool { return s.use == u && !s.busy })
	if at < 0 {
		at = len(b.slots)
		dir := filepath.Join(b.options.Slots, strconv.Itoa(at))
		worktree := b.repo.Worktree(filepath.Join(dir, "tree"), filepath.Join(dir, "index"), b.excludes())
		b.slots = append(b.slots, &Slot{b: b, use: u, dir: dir, worktree: worktree})
	}
	b.slots[at].busy = true
	return b.slots[at]
}

// Release gives the slot back. Nothing may be running in it.
func (s *Slot) Release() {
	s.b.mu.Lock()
	defer s.b.mu.Unlock()
	s.busy = false
}

func (s *Slot) prepare(ctx context.Context, tree string, setting task.Setting) (err error) {
	s.tree, s.setting, s.planted = tree, setting, nil
	if s.view, err = s.b.view(ctx, setting.Head); err != nil {
		return err
	}
	if s.use != forSecretEvaluations {
		if tree, err = s.b.repo.Derive(ctx, tree, s.view.hidden); err != nil {
			return err
		}
	}
	if err = s.worktree.Reset(ctx, tree); err != nil {
		return err
	}
	if s.use == forAgents { // the run's own objects hold other attempts' work, and the library
		s.view.objects = s.view.objects[:1]
	}
	if err = errors.Join(s.copyLinks(), s.writeRepository()); err != nil || s.use != forAgents || s.tree == setting.Head.Tree {
		return err
	}
	return s.b.repo.Export(ctx, tree, s.view.commit, filepath.Join(s.gitDir(), "objects"))
}

func (s *Slot) gitDir() string { return filepath.Join(s.dir, "git") }

// writeRepository begins the slot's own repository anew, at the head, so that
// whatever the last trial did with git is gone.
func (s *Slot) writeRepository() error {
	text := func(format string, args ...any) git.File {
		return git.File{Mode: git.Regular, Data: fmt.Appendf(nil, format, args...)}
	}
	var alternates strings.Builder
	for i := range s.view.objects {
		fmt.Fprintf(&alternates, "../etude/objects-%d\n", i)
	}
	excludes, err := os.ReadFile(s.b.excludes())
	branch := "refs/heads/" + s.setting.Head.Branch
	files := git.Files{
		"HEAD": text("ref: %s\n", branch), branch: text("%s\n", s.view.commit),
		"config":                  text("[core]\nrepositoryformatversion = 0\n[user]\nname = %s\nemail = %s\n[gc]\nauto = 0\n", git.Etude.Name, git.Etude.Email),
		"objects/info/alternates": text("%s", &alternates),
		"info/exclude":            text("%s", excludes),
	}
	if shallow := s.b.checkout.Shallow(); len(shallow) > 0 && len(s.b.hidden) == 0 {
		files["shallow"] = text("%s", shallow)
	}
	return errors.Join(err, temp.Remove(s.gitDir()), files.WriteFolder(s.gitDir()), copyIndex(s.worktree.Index, filepath.Join(s.gitDir(), "index")))
}

// copyIndex keeps the time, by which git knows which entries to doubt.
func copyIndex(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, errStat := source.Stat()
	target, err := os.Create(to)
	if err = errors.Join(errStat, err); err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// Dir is the slot's folder on this machine.
func (s *Slot) Dir() string { return s.worktree.Dir }

// Python is the interpreter for sim's client.
func (s *Slot) Python() string { return s.b.tools.python }

// Read returns the files that differ from the tree that was lent. A
// *git.Unfit error is the agent's doing.
func (s *Slot) Read(ctx context.Context) (git.Files, error) {
	s.b.mu.Lock()
	planted := slices.Clone(s.planted)
	s.b.mu.Unlock()
	files, err := s.worktree.Changed(ctx, func(name string) bool {
		return slices.ContainsFunc(planted, func(mount string) bool { return within(mount, name) })
	})
	if _, refused := errors.AsType[*git.Error](err); refused {
		err = &git.Unfit{Reason: "git cannot read the workspace; restore its folders and their permissions"}
	}
	return files, err
}

// Derive returns the whole tree, hidden paths included, with the files that Read gave.
func (s *Slot) Derive(ctx context.Context, changed git.Files) (string, error) {
	return s.b.repo.Derive(ctx, s.tree, changed)
}

// Containing returns the files that may be edited and hold some text.
func (s *Slot) Containing(ctx context.Context, text string) (git.Files, error) {
	found, err := s.b.repo.Containing(ctx, s.tree, text)
	if err != nil {
		return nil, err
	}
	return s.b.readEditable(s.Dir(), found)
}
