package temporal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/semaphore"

	"etude/internal/task"
	"etude/internal/temp"
)

// sulk delays a refusal or a failure. Otherwise a broken worker, being always free, would take every case.
const sulk = time.Second

// A Worker plays the episodes of any run that asks.
type Worker struct {
	Benchmarks []string
	// Slots is how many episodes it plays at once.
	Slots   int
	Release string
	// Open takes a Job's Settings.
	Open func(ctx context.Context, settings json.RawMessage) (task.Benchmark, error)
	// Idle, if set, is how long it stays with nothing to play.
	Idle time.Duration
	Say  func(line string)
}

// A shift is a Worker at work.
type shift struct {
	Worker
	name  string
	blobs blobs
	// slots are shared by the queues.
	slots      *semaphore.Weighted
	benchmarks shelf[task.Benchmark]
	batches    shelf[task.Batch]
	// serving ends when the worker begins to leave.
	serving context.Context
	// busy is held for reading by every activity.
	busy sync.RWMutex
	// played counts episodes, and lastPlayed is when the latest ended, in Unix nanoseconds.
	played, lastPlayed atomic.Int64
	complaints         sync.Map
}

// Serve works until ctx ends, or it has been idle for long enough. Then it gives back the cases that it has.
func (w Worker) Serve(ctx context.Context, link *Link) (err error) {
	host, _ := os.Hostname()
	s := &shift{Worker: w, name: fmt.Sprintf("%s:%d", host, os.Getpid()), blobs: link.blobs, slots: semaphore.NewWeighted(int64(w.Slots))}
	s.benchmarks = shelf[task.Benchmark]{blobs: s.blobs, make: s.open, discard: func(b task.Benchmark) { _ = b.Close() }, items: map[string]*item[task.Benchmark]{}}
	s.batches = shelf[task.Batch]{blobs: s.blobs, make: s.unpack, discard: func(b task.Batch) { os.RemoveAll(b.Program.Dir) }, items: map[string]*item[task.Batch]{}}
	serving, leave := context.WithCancel(ctx)
	defer leave()
	s.serving = serving
	s.lastPlayed.Store(time.Now().UnixNano())

	var queues sync.WaitGroup
	fatal := make(chan error, len(w.Benchmarks))
	for _, benchmark := range w.Benchmarks {
		fail := func(err error) {
			fatal <- link.explain(err)
			leave()
		}
		poller := worker.New(link.client, link.queue(benchmark), worker.Options{
			Identity: s.name, DisableWorkflowWorker: true, OnFatalError: fail, WorkerStopTimeout: brief,
			MaxConcurrentActivityExecutionSize: w.Slots, MaxConcurrentActivityTaskPollers: min(w.Slots, 8),
			MaxHeartbeatThrottleInterval: 2 * time.Second,
		})
		poller.RegisterActivityWithOptions(s.episode, activity.RegisterOptions{Name: activityName})
		if err := poller.Start(); err != nil {
			fail(err)
			break
		}
		queues.Go(func() {
			<-serving.Done()
			poller.Stop()
		})
	}
	if serving.Err() == nil {
		w.Say(fmt.Sprintf("Worker %s has joined %s, to play %d at once", s.name, link.settings.Address, w.Slots))
	}
	for ; serving.Err() == nil && !s.bored(); sleep(serving, min(brief, cmp.Or(w.Idle, brief))) {
		s.sweep(serving)
	}
	leave()
	queues.Wait()
	s.busy.Lock()
	defer s.busy.Unlock()
	s.sweep(serving)
	if len(fatal) > 0 {
		return <-fatal
	}
	w.Say(fmt.Sprintf("Worker %s has left; episodes played: %d", s.name, s.played.Load()))
	return nil
}

func (s *shift) sweep(ctx context.Context) {
	s.batches.sweep(ctx)
	s.benchmarks.sweep(ctx)
}

func (s *shift) bored() bool {
	if s.Idle == 0 || !s.busy.TryLock() {
		return false
	}
	defer s.busy.Unlock()
	return time.Since(time.Unix(0, s.lastPlayed.Load())) >= s.Idle
}

// episode is the activity.
func (s *shift) episode(ctx context.Context, r request) (report, error) {
	s.busy.RLock()
	defer s.busy.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.serving, cancel)()
	// A heartbeat is also how a worker learns that its episode is no longer wanted.
	period := min(activity.GetInfo(ctx).HeartbeatTimeout/4, 2*time.Second)
	go func() {
		for sleep(ctx, period); ctx.Err() == nil; sleep(ctx, period) {
			activity.RecordHeartbeat(ctx)
		}
	}()
	name, err := s.play(ctx, r)
	answer := report{Worker: s.name}
	if err == nil {
		s.played.Add(1)
		s.lastPlayed.Store(time.Now().UnixNano())
		answer.Blob = name
		return answer, nil
	}
	// A scheduler's signal may reach the simulator before it reaches this process.
	if sleep(s.serving, sulk); s.serving.Err() != nil || ctx.Err() != nil {
		return answer, nil
	}
	_, refused := errors.AsType[refusal](err)
	if failure, is := errors.AsType[*task.HostFailure](err); is && failure.Error() == err.Error() {
		err = failure.Err
	}
	line := "An episode failed: "
	if refused {
		answer.Refusal, line = err.Error(), "Refusing a run: "
	} else {
		answer.Failure = err.Error()
	}
	if _, said := s.complaints.LoadOrStore(r.Job+err.Error(), true); !said {
		s.Say(line + err.Error())
	}
	return answer, nil
}

// A refusal is an error that another worker may not meet.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// play returns the name of the episode's blob.
func (s *shift) play(ctx context.Context, r request) (string, error) {
	if r.Release != s.Release {
		return "", refusal{differs("the version of etude", s.Release, r.Release)}
	}
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer s.slots.Release(1)
	benchmark, done, err := s.benchmarks.take(r.Job)
	defer done()
	if err != nil {
		return "", refusal{err}
	}
	batch, done, err := s.batches.take(r.Parcel)
	defer done()
	if err != nil {
		return "", err
	}
	batch.Cases = []task.Case{r.Case}
	var played task.Episode
	if err := benchmark.Play(ctx, batch, func(e task.Episode) { played = e }); err != nil {
		return "", err
	}
	name := r.Parcel + "." + unique()
	// The signal that stops this worker may have gone to the program too, whose crash is then not its own.
	return name, cmp.Or(s.blobs.putEpisode(ctx, name, played), s.serving.Err())
}

func (s *shift) open(name string) (task.Benchmark, error) {
	s.sweep(s.serving) // the run before this one should give up its memory first
	var job Job
	if err := s.blobs.get(s.serving, name, &job); gcerrors.Code(err) == gcerrors.NotFound {
		return nil, errors.New("its blob store does not have the run; give the worker and the run the same `blobs`")
	} else if err != nil {
		return nil, err
	}
	benchmark, err := s.Open(s.serving, job.Settings)
	if err != nil {
		return nil, err
	}
	own, wanted := flatten(benchmark.Conditions()), flatten(job.Conditions)
	for _, key := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(own)), maps.Keys(wanted)))) {
		if own[key] != wanted[key] {
			_ = benchmark.Close()
			return nil, differs(key, own[key], wanted[key])
		}
	}
	return benchmark, nil
}

func differs(what, own, wanted string) error {
	return fmt.Errorf("%s is %s on the worker and %s in the run", what, cmp.Or(own, "absent"), cmp.Or(wanted, "absent"))
}

// flatten names each condition as a result does: sandbox, versions.mujoco.
func flatten(conditions task.Conditions) map[string]string {
	var fields map[string]any
	data, _ := json.Marshal(conditions)
	_ = json.Unmarshal(data, &fields)
	flat := map[string]string{}
	for key, value := range fields {
		inner, nested := value.(map[string]any)
		for name, value := range inner {
			flat[key+"."+name] = fmt.Sprint(value)
		}
		if !nested {
			flat[key] = fmt.Sprint(value)
		}
	}
	return flat
}

func (s *shift) unpack(name string) (batch task.Batch, err error) {
	var p parcel
	if err := s.blobs.get(s.serving, name, &p); err != nil {
		return batch, err
	}
	batch = task.Batch{Task: p.Task, Program: task.Program{Tree: p.Tree}, Setting: p.Setting}
	if batch.Program.Dir, err = temp.Mkdir("program"); err != nil {
		return batch, err
	}
	if err = p.Files.WriteFolder(batch.Program.Dir); err != nil {
		os.RemoveAll(batch.Program.Dir)
	}
	return batch, err
}
