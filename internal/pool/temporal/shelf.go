package temporal

import (
	"context"
	"maps"
	"sync"
	"time"
)

const (
	// keepUnused bounds the stay of what a killed coordinator never withdrew.
	keepUnused = 10 * time.Minute
	// keepError spares a worker from failing at the same slow thing for every episode.
	keepError = 30 * time.Second
)

// A shelf keeps what a worker has made of blobs, for as long as those exist.
type shelf[T any] struct {
	blobs   blobs
	make    func(name string) (T, error)
	discard func(T)

	mu    sync.Mutex
	items map[string]*item[T]
}

type item[T any] struct {
	get func() (T, error)
	// made and used are the ends of its first and latest use. These three are under the shelf's lock.
	made, used time.Time
	users      int
}

// take makes a thing once, whoever asks. It is the caller's until done, which is to be called even after an error.
func (s *shelf[T]) take(name string) (_ T, done func(), _ error) {
	s.mu.Lock()
	it := s.items[name]
	if it == nil || it.failedLongAgo() {
		it = &item[T]{get: sync.OnceValues(func() (T, error) { return s.make(name) })}
		s.items[name] = it
	}
	it.users++
	s.mu.Unlock()
	thing, err := it.get()
	return thing, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if it.users, it.used = it.users-1, time.Now(); it.made.IsZero() {
			it.made = it.used
		}
	}, err
}

func (it *item[T]) failedLongAgo() bool {
	if it.made.IsZero() || time.Since(it.made) < keepError {
		return false
	}
	_, err := it.get()
	return err != nil
}

// sweep discards what nobody is using and no run needs. Once ctx has ended, no run needs anything.
func (s *shelf[T]) sweep(ctx context.Context) {
	s.mu.Lock()
	items := maps.Clone(s.items)
	s.mu.Unlock()
	for name, it := range items {
		exists, err := s.blobs.Exists(ctx, name)
		s.mu.Lock()
		gone := s.items[name] == it && it.users == 0 && (ctx.Err() != nil || err == nil && !exists || time.Since(it.used) > keepUnused)
		if gone {
			delete(s.items, name)
		}
		s.mu.Unlock()
		if gone {
			if thing, err := it.get(); err == nil {
				s.discard(thing)
			}
		}
	}
}
