package temporal_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"etude/internal/git"
	"etude/internal/pool"
	"etude/internal/pool/temporal"
	"etude/internal/pool/temporal/devserver"
	"etude/internal/task"
	"etude/internal/temp"
)

// The server is real. The simulator is not, so that it can fail on cue: the
// real one plays in cmd/etude/testdata/workers.
var server *devserver.Server

func TestMain(m *testing.M) {
	_ = os.Unsetenv(temporal.KeyVariable)
	var err error
	if server, err = devserver.Start("../../..", must(temp.Mkdir("server"))); err != nil {
		log.Fatal(err)
	}
	defer temp.Close()
	defer func() { server.Kill() }()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A simulator plays by a function.
type simulator struct {
	task.Benchmark
	mujoco string
	play   func(ctx context.Context, batch task.Batch) (task.Episode, error)
	closed atomic.Int64
}

func (s *simulator) Conditions() task.Conditions {
	return task.Conditions{Sandbox: "bubblewrap", Versions: map[string]string{"etude": "v1", "mujoco": s.mujoco}}
}

func (s *simulator) Play(ctx context.Context, batch task.Batch, emit func(task.Episode)) error {
	e, err := s.play(ctx, batch)
	if e.Case = batch.Cases[0]; err == nil {
		emit(e)
	}
	return err
}

func (s *simulator) Close() error {
	s.closed.Add(1)
	return nil
}

func playing(play func(context.Context, task.Batch) (task.Episode, error)) *simulator {
	return &simulator{mujoco: "3", play: play}
}

func passing() *simulator {
	return playing(func(context.Context, task.Batch) (task.Episode, error) { return task.Episode{Outcome: task.Pass}, nil })
}

// hanging tells of each episode as it begins and as it is cut off.
func hanging() (_ *simulator, began, ended chan struct{}) {
	began, ended = make(chan struct{}, 100), make(chan struct{}, 100)
	return playing(func(ctx context.Context, _ task.Batch) (task.Episode, error) {
		began <- struct{}{}
		<-ctx.Done()
		ended <- struct{}{}
		return task.Episode{}, ctx.Err()
	}), began, ended
}

// A site is one test's task queues and blob store.
type site struct {
	*testing.T
	settings temporal.Settings
	blobs    string

	mu   sync.Mutex
	said []string
}

var sites atomic.Int64

func newSite(t *testing.T) *site {
	return &site{T: t, settings: temporal.Settings{Address: server.Address, Queue: fmt.Sprint("site", sites.Add(1))}, blobs: t.TempDir()}
}

func (s *site) say(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.said = append(s.said, line)
}

func (s *site) heard(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.said, func(line string) bool { return strings.Contains(line, text) })
}

func (s *site) until(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("never: %s", what)
		}
	}
}

func (s *site) dial(blobs string) *temporal.Link {
	link := must(temporal.Dial(s.Context(), s.settings, blobs))
	s.Cleanup(link.Close)
	return link
}

// hire starts a worker with one slot, and returns how to stop it.
func (s *site) hire(sim *simulator, release, blobs string) (stop func()) {
	link := s.dial(blobs)
	ctx, cancel := context.WithCancel(s.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		err := temporal.Worker{
			Benchmarks: []string{"toy"}, Slots: 1, Release: release, Say: s.say,
			Open: func(context.Context, json.RawMessage) (task.Benchmark, error) { return sim, nil },
		}.Serve(ctx, link)
		if err != nil {
			s.Error(err)
		}
	})
	s.Cleanup(serving.Wait)
	return func() { cancel(); serving.Wait() }
}

func (s *site) worker(sim *simulator) (stop func()) { return s.hire(sim, "v1", s.blobs) }

func (s *site) pool() *temporal.Pool {
	p := must(temporal.NewPool(s.Context(), s.dial(s.blobs), pool.NewLocal(1), temporal.Job{Conditions: passing().Conditions()}, s.say))
	s.Cleanup(p.Close)
	return p
}

func (s *site) batch(first, last int, program git.Files) task.Batch {
	dir := s.TempDir()
	if err := program.WriteFolder(dir); err != nil {
		s.Fatal(err)
	}
	return task.Batch{
		Task:    task.Task{ID: "toy/one", Cases: map[task.Split][]task.Case{task.Dev: task.Seeds(1001, 1010)}},
		Program: task.Program{Tree: "tree", Dir: dir}, Cases: task.Seeds(first, last),
	}
}

// start plays a batch meanwhile. Unless that fails, wait checks that each case came exactly once.
func (s *site) start(ctx context.Context, p *temporal.Pool, batch task.Batch) (wait func() ([]task.Episode, error)) {
	var episodes []task.Episode
	ended := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
		defer cancel()
		ended <- p.Play(ctx, nil, batch, func(e task.Episode) error {
			episodes = append(episodes, e)
			return nil
		})
	}()
	return func() ([]task.Episode, error) {
		s.Helper()
		err := <-ended
		var cases []task.Case
		for _, e := range episodes {
			cases = append(cases, e.Case)
		}
		if slices.Sort(cases); err == nil && !slices.Equal(cases, slices.Sorted(slices.Values(batch.Cases))) {
			s.Errorf("got cases %v, want %v", cases, batch.Cases)
		}
		return episodes, err
	}
}

func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if !task.IsHostFailure(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a host failure with %q", err, text)
	}
}
