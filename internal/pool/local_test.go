package pool

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"etude/internal/task"
)

// A scripted benchmark passes every case for which play returns no error.
type scripted struct {
	task.Benchmark
	play func(ctx context.Context, c task.Case) error
}

func (s scripted) Play(ctx context.Context, batch task.Batch, emit func(task.Episode)) error {
	for _, c := range batch.Cases {
		if err := s.play(ctx, c); err != nil {
			return err
		}
		emit(task.Episode{Case: c, Outcome: task.Pass})
	}
	return nil
}

var batch = task.Batch{Cases: task.Seeds(1, 5)}

func ignore(task.Episode) error { return nil }

func TestOnlyHostFailuresAreRetried(t *testing.T) {
	broken, other := task.HostFailuref("broken"), errors.New("other")
	for name, c := range map[string]struct {
		fault           error
		times           int
		want            error
		plays, episodes int
	}{
		"passing":    {broken, tries - 1, nil, tries, 5},
		"persisting": {broken, tries, broken, tries, 1},
		"other":      {other, 1, other, 1, 1},
	} {
		plays, emitted := 0, map[task.Case]int{}
		b := scripted{play: func(_ context.Context, each task.Case) error {
			if each == "2" {
				if plays++; plays <= c.times {
					return c.fault
				}
			}
			return nil
		}}
		err := NewLocal(1).Play(t.Context(), b, batch, func(e task.Episode) error { emitted[e.Case]++; return nil })
		want := map[task.Case]int{}
		for _, each := range batch.Cases[:c.episodes] {
			want[each] = 1
		}
		if !errors.Is(err, c.want) || plays != c.plays || !maps.Equal(emitted, want) {
			t.Errorf("%s: %v after %d plays; emitted %v", name, err, plays, emitted)
		}
	}
}

func TestCallersShareTheWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		release, p := make(chan struct{}), NewLocal(3)
		b := scripted{play: func(context.Context, task.Case) error { started.Add(1); <-release; return nil }}
		var callers sync.WaitGroup
		for range 2 {
			callers.Go(func() { _ = p.Play(t.Context(), b, batch, ignore) })
		}
		synctest.Wait()
		atOnce := started.Load()
		close(release)
		if callers.Wait(); atOnce != 3 || started.Load() != 10 {
			t.Errorf("%d at once, %d in all", atOnce, started.Load())
		}
	})
}

func TestCancellingGivesItsCauseAndFreesTheWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		ctx, cancel := context.WithCancelCause(t.Context())
		p := NewLocal(2)
		b := scripted{play: func(ctx context.Context, _ task.Case) error { started.Add(1); <-ctx.Done(); return context.Cause(ctx) }}
		go func() { synctest.Wait(); cancel(task.ErrBudget) }()
		if err := p.Play(ctx, b, batch, ignore); !errors.Is(err, task.ErrBudget) || started.Load() != 2 {
			t.Errorf("%v after %d began", err, started.Load())
		}
		if p.turns.free != 2 {
			t.Error("a worker is still taken")
		}
	})
}

func TestAnErrorFromEmitEndsTheBatch(t *testing.T) {
	full, plays := errors.New("disk full"), 0
	b := scripted{play: func(context.Context, task.Case) error { plays++; return nil }}
	if err := NewLocal(1).Play(t.Context(), b, batch, func(task.Episode) error { return full }); !errors.Is(err, full) || plays != 1 {
		t.Errorf("%v after %d plays", err, plays)
	}
}

func TestBatchesTakeTurnsByTheStint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []byte
		var callers sync.WaitGroup
		p, release := NewLocal(1), make(chan struct{})
		for _, name := range []byte("ab") {
			b := scripted{play: func(context.Context, task.Case) error { <-release; order = append(order, name); return nil }}
			callers.Go(func() { _ = p.Play(t.Context(), b, task.Batch{Cases: task.Seeds(1, stint+1)}, ignore) })
			synctest.Wait()
		}
		close(release)
		callers.Wait()
		if want := strings.Repeat("a", stint) + strings.Repeat("b", stint); !strings.HasPrefix(string(order), want) || len(order) != 2*stint+2 {
			t.Errorf("played in the order %s", order)
		}
	})
}

// A launcher takes whole batches, and notes each.
type launcher struct {
	scripted
	launches []string
}

func (*launcher) Pace() task.Pace { return task.Pace{Whole: true} }

func (l *launcher) Play(ctx context.Context, batch task.Batch, emit func(task.Episode)) error {
	l.launches = append(l.launches, task.FormatCases(batch.Cases))
	return l.scripted.Play(ctx, batch, emit)
}

func TestAWholeBatchIsOneLaunchAndOnlyItsRestIsRetried(t *testing.T) {
	b := &launcher{}
	b.play = func(ctx context.Context, c task.Case) error {
		if c == "3" && len(b.launches) == 1 {
			return task.HostFailuref("broken")
		}
		return context.Cause(ctx)
	}
	var emitted []task.Case
	err := NewLocal(4).Play(t.Context(), b, batch, func(e task.Episode) error { emitted = append(emitted, e.Case); return nil })
	if err != nil || strings.Join(b.launches, " ") != "1-5 3-5" || task.FormatCases(emitted) != "1-5" {
		t.Errorf("%v after launches %v; emitted %v", err, b.launches, emitted)
	}
	full := errors.New("disk full")
	if err := NewLocal(4).Play(t.Context(), b, batch, func(task.Episode) error { return full }); !errors.Is(err, full) || len(b.launches) != 3 {
		t.Errorf("%v after launches %v", err, b.launches)
	}
}

func TestAWaitingAgentGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []byte
		var callers sync.WaitGroup
		p, release := NewLocal(1), make(chan struct{})
		for i, ctx := range []context.Context{t.Context(), t.Context(), Urgent(t.Context())} {
			b := scripted{play: func(context.Context, task.Case) error { <-release; order = append(order, "abU"[i]); return nil }}
			callers.Go(func() { _ = p.Play(ctx, b, task.Batch{Cases: task.Seeds(1, 3)}, ignore) })
			synctest.Wait()
		}
		close(release)
		if callers.Wait(); string(order) != "aUUUbbbaa" {
			t.Errorf("played in the order %s", order)
		}
	})
}
