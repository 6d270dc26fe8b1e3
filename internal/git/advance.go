package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
)

// Advance changes a worktree's files as a fast-forward would: all or none, and
// never over an edit. It may be repeated.
func (c Checkout) Advance(ctx context.Context, worktree, from, to string) error {
	c.Dir = worktree
	// A patch that quotes whole files fits only those that are as they were, and
	// spares git a walk of the whole tree.
	patch, err := c.run(ctx, nil, "diff-tree", "-r", "--patch", "--binary", "--no-renames", "--unified=99999999", from, to)
	var obstacles []string
	if err == nil && bytes.Contains(patch, []byte("\nnew file mode ")) {
		obstacles, err = c.obstacles(ctx, from, to)
	}
	if err != nil {
		return err
	}
	if len(obstacles) == 0 { // at one, apply would stop half way
		if _, err := c.run(ctx, bytes.NewReader(patch), "apply", "--index", "--whitespace=nowarn", "--no-ignore-whitespace"); err == nil {
			return nil
		}
	} else if err := c.spareUntracked(ctx, obstacles); err != nil {
		return err
	}
	advance := []string{"read-tree", "-m", "-u", "--no-recurse-submodules", from, to}
	if _, err := c.run(ctx, nil, advance...); err == nil {
		return nil
	}
	// A file that was only touched looks edited until the index is refreshed.
	_, _ = c.run(ctx, nil, "update-index", "-q", "--refresh")
	if _, err = c.run(ctx, nil, advance...); err != nil && c.staged(ctx, from, to) {
		return nil
	}
	return err
}

// changed lists the paths that differ between two commits.
func (c Checkout) changed(ctx context.Context, from, to string, more ...string) ([]string, error) {
	out, err := c.run(ctx, nil, slices.Concat([]string{"diff-tree", "-r", "-z", "--name-only", "--no-renames"}, more, []string{from, to})...)
	return names(out), err
}

// staged reports whether the index has a change already. read-tree cannot
// repeat one that makes a link of a folder.
func (c Checkout) staged(ctx context.Context, from, to string) bool {
	paths, errChanged := c.changed(ctx, from, to)
	lacking, err := c.run(ctx, nil, "diff-index", "--cached", "-z", "--name-only", "--no-renames", to)
	return errChanged == nil && err == nil && !slices.ContainsFunc(names(lacking), func(name string) bool { return slices.Contains(paths, name) })
}

// obstacles lists what stands where a change adds a file, or one of its folders.
func (c Checkout) obstacles(ctx context.Context, from, to string) (found []string, err error) {
	added, err := c.changed(ctx, from, to, "--diff-filter=A")
	for _, name := range added {
		for part := name; part != "."; part = filepath.Dir(part) {
			if info, err := os.Lstat(filepath.Join(c.Dir, part)); err == nil && (part == name || !info.IsDir()) {
				found = append(found, part)
			}
		}
	}
	return found, err
}

// spareUntracked refuses paths that hold an untracked file, which read-tree
// would overwrite if it is ignored.
func (c Checkout) spareUntracked(ctx context.Context, paths []string) error {
	args := []string{"ls-files", "-z", "--others", "--"}
	for _, name := range paths {
		args = append(args, ":(literal)"+name)
	}
	others, err := c.run(ctx, nil, args...)
	if err == nil && len(others) > 0 {
		return &Error{"read-tree", "your untracked file " + names(others)[0] + " would be overwritten"}
	}
	return err
}
