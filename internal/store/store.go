// Package store is a run's folder: steps, episodes and charges in SQLite,
// programs in git, and traces as blobs. What a method of it has written is on
// disk when it returns. Writes ignore cancellation, so that work which was paid
// for is kept.
package store

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"etude/internal/disk"
	"etude/internal/git"
	"etude/internal/task"
)

// Format is the version of a run's folder that this release writes.
const Format = 1

const (
	databaseName = "run.db"
	lockName     = "lock"
	programsName = "programs.git"
	blobsName    = "blobs"
)

var (
	// ErrRunning refuses a second writer.
	ErrRunning = errors.New("another etude is running")
	// ErrUnbegun is a reader's answer while the database is being made, or if a kill cut that off.
	ErrUnbegun = errors.New("has recorded nothing yet")
)

//go:embed schema.sql
var schema string

// A Store is an open run.
type Store struct {
	Dir      string
	Programs git.Repo

	db   *sql.DB
	lock *flock.Flock
}

// IsRun reports whether a folder holds a run.
func IsRun(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, databaseName))
	return err == nil
}

// Running reports whether some etude has the run open for writing.
func Running(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Open opens a run for writing, or begins one in a new or empty folder.
func Open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(dir)
	if !IsRun(dir) && len(entries) > 0 && (len(entries) > 1 || entries[0].Name() != lockName) {
		return nil, task.Misusef("%s holds other files and no run; name a new or empty folder", dir)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	s := &Store{Dir: dir}
	if s.lock, err = takeLock(ctx, dir); err != nil {
		return nil, err
	}
	if err = s.connect(ctx, "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"); err == nil {
		s.Programs, err = git.Open(ctx, filepath.Join(dir, programsName))
	}
	if err == nil { // the folder may lie in a repository of the user's
		err = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func takeLock(ctx context.Context, dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, lockName))
	// Running holds the lock for a moment, and a viewer asks often.
	patience, cancel := context.WithTimeout(ctx, time.Second/4)
	defer cancel()
	if locked, err := lock.TryLockContext(patience, 5*time.Millisecond); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w in %s; wait for it, or name another folder with --out", ErrRunning, dir)
	}
	return lock, nil
}

// Read opens a run, finished or not, without disturbing it.
func Read(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s, options := &Store{Dir: dir, Programs: git.Read(filepath.Join(dir, programsName))}, "mode=ro"
	// Even to read, SQLite would make its log beside the database.
	if _, err := os.Stat(filepath.Join(dir, databaseName+"-wal")); err != nil && unix.Access(dir, unix.W_OK) != nil {
		options += "&immutable=1"
	}
	// Nor is there room on a full disk for that log's index, but one reader can do without.
	if err = s.connect(ctx, options); disk.Full(err) {
		_ = s.Close()
		err = s.connect(ctx, options+"&vfs=unix-none&_pragma=locking_mode(EXCLUSIVE)")
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) connect(ctx context.Context, options string) (err error) {
	address := url.URL{Scheme: "file", Path: filepath.Join(s.Dir, databaseName), RawQuery: "_pragma=busy_timeout(10000)&" + options}
	if s.db, err = sql.Open("sqlite", address.String()); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(1)
	var format int
	switch err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format); {
	case err != nil:
		return s.explain(err)
	case format > Format:
		return fmt.Errorf("the run in %s has format %d, and this etude reads up to %d; upgrade etude", s.Dir, format, Format)
	case format == 0 && s.lock == nil:
		return fmt.Errorf("the run in %s %w; the command that began it resumes it", s.Dir, ErrUnbegun)
	case format == 0:
		return s.exec("BEGIN;" + schema + "COMMIT;")
	}
	return nil
}

// Close lets another etude open the run.
func (s *Store) Close() (err error) {
	if s.db != nil {
		err = s.db.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}

func (s *Store) exec(query string, args ...any) error {
	_, err := s.db.ExecContext(context.Background(), query, args...)
	return s.explain(err)
}

// Step reads a finished step into value, and reports whether there is one.
func (s *Store) Step(ctx context.Context, key string, value any) (bool, error) {
	var data []byte
	err := s.db.QueryRowContext(ctx, "SELECT value FROM steps WHERE key = ?", key).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err == nil {
		err = s.decode(data, value)
	}
	return err == nil, s.explain(err)
}

func (s *Store) decode(data []byte, value any) error {
	if err := json.Unmarshal(data, value); err != nil {
		return s.damaged(databaseName, err)
	}
	return nil
}

// Steps returns the finished steps whose keys have a prefix, in the order in which they finished.
func Steps[T any](ctx context.Context, s *Store, prefix string) (values []T, err error) {
	err = s.each(ctx, func(rows *sql.Rows) error {
		var data []byte
		var value T
		err := cmp.Or(rows.Scan(&data), s.decode(data, &value))
		values = append(values, value)
		return err
	}, "SELECT value FROM steps WHERE instr(key, ?) = 1 ORDER BY rowid", prefix)
	return values, err
}

// SaveStep records a step. A step finishes only once.
func (s *Store) SaveStep(key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.exec("INSERT INTO steps VALUES (?, ?)", key, string(data))
}
