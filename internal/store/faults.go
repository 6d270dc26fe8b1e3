package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"etude/internal/disk"
	"etude/internal/git"
)

// ErrDamaged marks a fault in a run's folder that no resume can mend.
var ErrDamaged = errors.New("is damaged")

func (s *Store) damaged(name string, why error) error {
	return fmt.Errorf("%s %w (%w); restore the run's folder from a copy, or begin anew in another with --out", filepath.Join(s.Dir, name), ErrDamaged, why)
}

// explain words SQLite's errors for someone who knows only the run's folder.
func (s *Store) explain(err error) error {
	failure, is := errors.AsType[*sqlite.Error](err)
	if !is {
		return err
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return s.damaged(databaseName, err)
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("cannot write in %s: %w", s.Dir, syscall.ENOSPC)
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN:
		if full := disk.Room(s.Dir); full != nil {
			return full
		}
	}
	return fmt.Errorf("cannot use the run in %s: %w", s.Dir, err)
}

// Program returns the files of a tree that the run has saved.
func (s *Store) Program(ctx context.Context, tree string) (git.Files, error) {
	files, err := s.Programs.Load(ctx, tree)
	if _, refused := errors.AsType[*git.Error](err); refused {
		err = s.damaged(programsName, err)
	}
	return files, err
}
