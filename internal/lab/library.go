package lab

import (
	"context"
	"crypto/rand"

	"etude/internal/library"
)

// Freeze returns a library as it was when the run first asked, whatever has become of it since.
func (l *Lab) Freeze(ctx context.Context, key string, now *library.Library) (*library.Library, error) {
	tree, err := Step(ctx, l, key, func() (string, error) {
		if files := now.Files(); len(files) > 0 {
			return l.Store.Programs.Save(ctx, files)
		}
		return "", nil
	})
	if err != nil || tree == "" {
		return nil, err
	}
	files, err := l.Store.Program(ctx, tree)
	if err != nil {
		return nil, err
	}
	return library.FromFiles(files)
}

// Lint returns a proposal's faults.
func (l *Lab) Lint(ctx context.Context, key, name string, data []byte) ([]string, error) {
	return Step(ctx, l, key, func() ([]string, error) { return l.Linter.Lint(ctx, name, data) })
}

// Shelve commits one change to the user's library.
func (l *Lab) Shelve(ctx context.Context, key, message string, before, after *library.Library) error {
	// Keys repeat from run to run.
	run, err := Step(ctx, l, "id", func() (string, error) { return rand.Text()[:10], nil })
	if err == nil {
		_, err = Step(ctx, l, key, func() (bool, error) { return true, l.Library.Commit(ctx, run+"/"+key, message, before, after) })
	}
	return err
}

// Tag names the user's library as it stands, and returns the name that it took.
func (l *Lab) Tag(ctx context.Context, key, name string, clash library.Clash) (string, error) {
	return Step(ctx, l, key, func() (string, error) { return l.Library.Tag(ctx, name, clash) })
}
