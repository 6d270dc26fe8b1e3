package pool

import (
	"context"
	"slices"
	"sync"
)

type urgency struct{}

// Urgent marks work that an agent or a person is waiting for. It goes ahead of other work.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgency{}, true) }

// IsUrgent reports whether work was marked so.
func IsUrgent(ctx context.Context) bool { return ctx.Value(urgency{}) != nil }

// turns lends a number of workers: to urgent work first, and else in the order of asking.
type turns struct {
	mu      sync.Mutex
	free    int
	waiting []*waiter
}

type waiter struct {
	urgent bool
	called chan struct{}
}

// take reports whether it got a turn before ctx ended.
func (t *turns) take(ctx context.Context) bool {
	w := &waiter{IsUrgent(ctx), make(chan struct{})}
	t.mu.Lock()
	t.waiting = append(t.waiting, w)
	t.call()
	t.mu.Unlock()
	select {
	case <-w.called:
	case <-ctx.Done():
	}
	if ctx.Err() == nil {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.Index(t.waiting, w); at >= 0 {
		t.waiting = slices.Delete(t.waiting, at, at+1)
	} else {
		t.free++
		t.call()
	}
	return false
}

func (t *turns) give() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.free++
	t.call()
}

// pressed reports whether work should give up its turn to what is more urgent.
func (t *turns) pressed(ctx context.Context) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !IsUrgent(ctx) && t.firstUrgent() >= 0
}

func (t *turns) firstUrgent() int {
	return slices.IndexFunc(t.waiting, func(w *waiter) bool { return w.urgent })
}

func (t *turns) call() {
	for ; t.free > 0 && len(t.waiting) > 0; t.free-- {
		at := max(0, t.firstUrgent())
		close(t.waiting[at].called)
		t.waiting = slices.Delete(t.waiting, at, at+1)
	}
}
