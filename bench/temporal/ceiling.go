package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"etude/internal/pool"
	"etude/internal/pool/temporal"
	"etude/internal/store"
	"etude/internal/task"
	"etude/internal/temp"
)

// emptySlots is enough that the worker never holds the coordinator back.
const emptySlots = 64

type ceiling struct {
	Empty     int     `json:"empty_episodes"`
	PerSecond float64 `json:"empty_per_s"`
	// These are CPU time for each episode.
	CoordinatorMS float64 `json:"coordinator_ms"`
	WorkerMS      float64 `json:"worker_ms"`
	ServerMS      float64 `json:"server_ms"`
}

// nothing is a benchmark whose episodes take no time.
type nothing struct{ task.Benchmark }

func (nothing) Conditions() task.Conditions { return task.Conditions{} }
func (nothing) Close() error                { return nil }
func (nothing) Play(_ context.Context, batch task.Batch, emit func(task.Episode)) error {
	emit(task.Episode{Case: batch.Cases[0], Outcome: task.Fail, Trace: &task.Trace{}})
	return nil
}

// serveEmpty is this command as a worker, until SIGTERM.
func serveEmpty(address, blobs string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	link, err := temporal.Dial(ctx, temporal.Settings{Address: address}, blobs)
	if err != nil {
		return err
	}
	defer link.Close()
	return temporal.Worker{
		Benchmarks: []string{"empty"}, Slots: emptySlots, Say: func(string) {},
		Open: func(context.Context, json.RawMessage) (task.Benchmark, error) { return nothing{}, nil },
	}.Serve(ctx, link)
}

// findCeiling stores each episode, as a run does.
func findCeiling(ctx context.Context, episodes int) (ceiling, error) {
	c := ceiling{Empty: episodes}
	each := func(cpu time.Duration) float64 { return cpu.Seconds() * 1000 / float64(episodes) }
	self, err := os.Executable()
	if err != nil {
		return c, err
	}
	run, err := temp.Mkdir("run")
	if err != nil {
		return c, err
	}
	batch := task.Batch{Task: task.Task{ID: "empty/nothing"}, Cases: task.Seeds(1, episodes)}
	if batch.Program.Dir, err = temp.Mkdir("program"); err != nil {
		return c, err
	}
	s, err := store.Open(ctx, run)
	if err != nil {
		return c, err
	}
	defer s.Close()
	serverCPU, err := withServer(func(address, blobs string) error {
		stop, err := background(self, address, blobs)
		if err != nil {
			return err
		}
		defer func() { c.WorkerMS = each(stop()) }()
		link, err := temporal.Dial(ctx, temporal.Settings{Address: address}, blobs)
		if err != nil {
			return err
		}
		defer link.Close()
		p, err := temporal.NewPool(ctx, link, pool.NewLocal(1), temporal.Job{}, func(line string) { fmt.Fprintln(os.Stderr, line) })
		if err != nil {
			return err
		}
		defer p.Close()
		began, before := time.Now(), ownCPU()
		err = p.Play(ctx, nothing{}, batch, func(e task.Episode) error { return s.SaveEpisode("ceiling", batch.Task, "tree", e) })
		c.PerSecond, c.CoordinatorMS = float64(episodes)/time.Since(began).Seconds(), each(ownCPU()-before)
		return err
	})
	c.ServerMS = each(serverCPU)
	return c, err
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
