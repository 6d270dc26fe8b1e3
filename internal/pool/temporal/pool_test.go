package temporal_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"etude/internal/git"
	"etude/internal/pool"
	"etude/internal/task"
)

func TestProgramsAndEpisodesTravelWhole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	program := git.Files{
		"program.py": {Mode: git.Executable, Data: []byte("é\x00")}, "lib/\xff.py": {Mode: git.Regular, Data: []byte("x")},
		"link": {Mode: git.Link, Data: []byte("lib")},
	}
	want := task.Episode{
		Case: "1001", Outcome: task.Fail, Score: 0.1, Ticks: 7, Progress: 0.3, Cause: "<no>",
		Trace: &task.Trace{Calls: []task.Call{{Name: "move", Result: []any{0.1, "a"}}}},
		// More than a message of Temporal's may hold.
		States: make([]byte, 5<<20),
	}
	sim := playing(func(_ context.Context, batch task.Batch) (task.Episode, error) {
		got := must(git.ReadFolder(batch.Program.Dir, func(string) bool { return false }))
		if got.Digest() != program.Digest() || batch.Program.Tree != "tree" || batch.Task.SplitOf("1001") != task.Dev {
			t.Errorf("the worker got %v in %v", got, batch)
		}
		return want, nil
	})
	s.worker(sim)
	p := s.pool()
	if got := must(s.start(t.Context(), p, s.batch(1001, 1001, program))()); !reflect.DeepEqual(got[0], want) {
		t.Error("the episode changed on its way")
	}
	p.Close()
	if left := must(os.ReadDir(s.blobs)); len(left) > 0 {
		t.Errorf("left in the blob store: %v", left)
	}
	s.until("the worker lets go of the finished run's simulator", func() bool { return sim.closed.Load() == 1 })
}

func TestAWorkerThatLeavesGivesItsCaseToOneThatJoins(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.settings.Heartbeat = time.Hour // so it is not by silence
	wait := s.start(t.Context(), s.pool(), s.batch(1, 3, nil))
	s.until("the run says that it has no worker", func() bool { return s.heard("Waiting for a worker") })
	sim, began, _ := hanging()
	stop := s.worker(sim)
	<-began
	stop()
	s.worker(passing())
	must(wait())
}

func TestHeartbeatsKeepALongEpisodeUntilItIsCancelled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.settings.Heartbeat = 8 * time.Second
	sim, began, ended := hanging()
	s.worker(sim)
	ctx, cancel := context.WithCancelCause(t.Context())
	wait := s.start(ctx, s.pool(), s.batch(1, 5, nil))
	<-began
	s.worker(sim) // to take the case again, if it were given up
	<-began
	time.Sleep(s.settings.Heartbeat + 4*time.Second)
	if len(began)+len(ended) > 0 {
		t.Error("a live worker lost its episode")
	}
	cancel(task.ErrBudget)
	if _, err := wait(); !errors.Is(err, task.ErrBudget) {
		t.Errorf("got %v, want the context's cause", err)
	}
	s.until("both episodes are cut off", func() bool { return len(ended) == 2 })
}

func TestAHostFailureIsTriedThreeTimes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var failures, plays atomic.Int64
	s.worker(playing(func(context.Context, task.Batch) (task.Episode, error) {
		if plays.Add(1); failures.Add(-1) >= 0 {
			return task.Episode{}, task.HostFailuref("no GL")
		}
		return task.Episode{}, nil
	}))
	p := s.pool()
	failures.Store(2)
	must(s.start(t.Context(), p, s.batch(1, 1, nil))())
	failures.Store(3)
	episodes, err := s.start(t.Context(), p, s.batch(1, 1, nil))()
	if wantFailure(t, err, ", no GL"); len(episodes) > 0 || plays.Load() != 6 {
		t.Errorf("%d episodes of %d plays", len(episodes), plays.Load())
	}
}

func TestAnErrorFromEmitEndsTheBatch(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.worker(passing())
	full, emitted := errors.New("disk full"), 0
	err := s.pool().Play(t.Context(), nil, s.batch(1, 20, nil), func(task.Episode) error { emitted++; return full })
	if !errors.Is(err, full) || emitted != 1 {
		t.Errorf("got %v after %d episodes", err, emitted)
	}
}

func TestAWorkerThatDiffersRefuses(t *testing.T) {
	t.Parallel()
	for why, hire := range map[string]func(*site, *simulator){
		"the version of etude is v2 on the worker and v1 in the run": func(s *site, sim *simulator) { s.hire(sim, "v2", s.blobs) },
		"versions.mujoco is 4 on the worker and 3 in the run":        func(s *site, sim *simulator) { sim.mujoco = "4"; s.worker(sim) },
		"its blob store does not have the run":                       func(s *site, sim *simulator) { s.hire(sim, "v1", s.TempDir()) },
	} {
		t.Run(why[:12], func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			hire(s, playing(func(context.Context, task.Batch) (task.Episode, error) {
				t.Error("it played")
				return task.Episode{}, nil
			}))
			p := s.pool()
			_, err := s.start(t.Context(), p, s.batch(1, 2, nil))()
			wantFailure(t, err, why)

			// Beside one that agrees, it does no harm.
			s.worker(passing())
			must(s.start(t.Context(), p, s.batch(1, 8, nil))())
		})
	}
}

func TestUrgentCasesGoFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var plays, urgentAt atomic.Int64
	p := s.pool()
	judged := s.start(t.Context(), p, s.batch(1, 20, nil))
	s.until("the batch is queued", func() bool { return s.heard("Waiting for a worker") })
	s.mu.Lock()
	s.said = nil
	s.mu.Unlock()
	practised := s.start(pool.Urgent(t.Context()), p, s.batch(1001, 1001, nil))
	s.until("the second is queued", func() bool { return s.heard("Waiting for a worker") })
	s.worker(playing(func(_ context.Context, batch task.Batch) (task.Episode, error) {
		if at := plays.Add(1); batch.Cases[0] == "1001" {
			urgentAt.Store(at)
		}
		return task.Episode{}, nil
	}))
	must(judged())
	if must(practised()); urgentAt.Load() > 10 {
		t.Errorf("the urgent case was number %d", urgentAt.Load())
	}
}

// Not parallel, since the server is everyone's.
func TestAServerThatForgetsLosesNoEpisode(t *testing.T) {
	s := newSite(t)
	var plays atomic.Int64
	midway, revived := make(chan struct{}), make(chan struct{})
	s.worker(playing(func(context.Context, task.Batch) (task.Episode, error) {
		if plays.Add(1) == 5 {
			close(midway)
			<-revived
		}
		return task.Episode{}, nil
	}))
	wait := s.start(t.Context(), s.pool(), s.batch(1, 10, nil))
	<-midway
	server.Kill()
	err := errors.Join(server.Forget(), server.Revive())
	if close(revived); err != nil {
		t.Fatal(err)
	}
	must(wait())
}
