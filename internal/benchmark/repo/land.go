package repo

import (
	"context"
	"errors"
	"strings"
	"time"

	"etude/internal/disk"
	"etude/internal/git"
	"etude/internal/task"
)

// The user's own git holds a lock only for a moment.
const (
	lockTries = 20
	lockPause = 100 * time.Millisecond
)

// Head implements task.Repository. A branch that is gone has a Head without a commit.
func (p *Project) Head(ctx context.Context, name string) (task.Head, error) {
	if name == "" {
		var err error
		if name, err = p.checkout.Current(ctx); err != nil {
			return task.Head{}, err
		} else if name == "" {
			return task.Head{}, task.Misusef("repo: HEAD is detached, so kept changes would be on no branch; make one with `git switch -c NAME`")
		}
	}
	branch, err := p.checkout.Branch(ctx, name)
	return task.Head{Branch: name, Commit: branch.Commit, Tree: branch.Tree}, err
}

// Abbreviate returns a commit's short name, as the user's git writes it.
func (p *Project) Abbreviate(ctx context.Context, commit string) string {
	return p.checkout.Abbreviate(ctx, commit)
}

// Combine implements task.Repository.
func (b *Benchmark) Combine(ctx context.Context, base, changed, onto string) (string, error) {
	return b.repo.Combine(ctx, base, changed, onto)
}

// Commit implements task.Repository. No hook runs, since one could change what was scored.
func (b *Benchmark) Commit(ctx context.Context, parent task.Head, tree, message string) (task.Head, error) {
	commit, err := b.repo.Commit(ctx, parent.Commit, tree, message, b.identity)
	return task.Head{Branch: parent.Branch, Commit: commit, Tree: tree}, err
}

// Land implements task.Repository.
func (b *Benchmark) Land(ctx context.Context, parent, child task.Head) (landing task.Landing, err error) {
	// Cut off, git would leave its lock in the user's repository.
	ctx = context.WithoutCancel(ctx)
	if err := b.checkout.Receive(ctx, b.repo, parent.Commit, child.Commit); err != nil {
		return landing, err
	}
	// git removes a file before it writes it anew.
	if err := disk.Room(b.checkout.GitDir); err != nil {
		return landing, err
	}
	for range lockTries {
		landing, err = b.tryLanding(ctx, parent, child)
		refusal, refused := errors.AsType[*git.Error](err)
		if !refused || disk.Full(err) {
			return landing, err
		}
		landing = task.Landing{Blocked: strings.TrimPrefix(strings.SplitN(refusal.Said, "\n", 2)[0], "error: ")}
		if !strings.Contains(refusal.Said, "lock") {
			break
		}
		time.Sleep(lockPause)
	}
	return landing, nil
}

// tryLanding changes the files before the branch, so that a kill between the two
// leaves something that the next try completes.
func (b *Benchmark) tryLanding(ctx context.Context, parent, child task.Head) (task.Landing, error) {
	branch, err := b.checkout.Branch(ctx, parent.Branch)
	switch busy := b.checkout.Busy(); {
	case err != nil:
		return task.Landing{}, err
	case branch.Commit == "":
		return task.Landing{Blocked: "the branch is gone"}, nil
	case branch.Commit != parent.Commit && b.checkout.Holds(ctx, branch.Commit, child.Commit):
		return task.Landing{}, nil
	case busy != "" && !strings.HasPrefix(parent.Branch, asidePrefix):
		return task.Landing{Blocked: "a " + busy + " is in progress"}, nil
	case branch.Commit != parent.Commit:
		return task.Landing{Moved: &task.Head{Branch: parent.Branch, Commit: branch.Commit, Tree: branch.Tree}}, nil
	case branch.Worktree != "":
		if err := b.checkout.Advance(ctx, branch.Worktree, parent.Commit, child.Commit); err != nil {
			return task.Landing{}, err
		}
	}
	return task.Landing{}, b.checkout.Move(ctx, parent.Branch, parent.Commit, child.Commit)
}

const asidePrefix = "etude-kept-"

// SetAside implements task.Repository.
func (b *Benchmark) SetAside(ctx context.Context, parent, child task.Head) (task.Head, error) {
	ctx = context.WithoutCancel(ctx)
	child.Branch = asidePrefix + child.Commit[:7]
	branch, err := b.checkout.Branch(ctx, child.Branch)
	if err == nil && branch.Commit == "" {
		if err = b.checkout.Receive(ctx, b.repo, parent.Commit, child.Commit); err == nil {
			err = b.checkout.Move(ctx, child.Branch, "", child.Commit)
		}
	}
	return child, err
}
