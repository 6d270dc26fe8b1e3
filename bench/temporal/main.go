// Command temporal times a judgement on Temporal against the local pool, and
// finds how many empty episodes a coordinator gets through. It starts a
// development server, which shares this machine with everything else.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"etude/internal/pool/temporal/devserver"
	"etude/internal/temp"
)

const etude = "bin/etude"

type figures struct {
	Episodes int     `json:"episodes"`
	Cores    int     `json:"cores"`
	Local    float64 `json:"local_s"`
	Temporal float64 `json:"temporal_s"`
	Ratio    float64 `json:"temporal_vs_local"`
	ceiling
	// Feeds is how many workers of one slot the ceiling keeps busy with such episodes.
	Feeds int `json:"feeds_workers"`
}

func main() {
	episodes := flag.Int("episodes", 200, "of cube_stack, on each pool")
	empty := flag.Int("empty", 2000, "episodes that play nothing")
	asJSON := flag.Bool("json", false, "print JSON")
	flag.Parse()
	if flag.NArg() == 2 {
		exitOn(serveEmpty(flag.Arg(0), flag.Arg(1)))
		return
	}
	f, err := measure(*episodes, *empty)
	exitOn(err)
	if *asJSON {
		_ = json.NewEncoder(os.Stdout).Encode(f)
		return
	}
	fmt.Printf("%d episodes of cube_stack on %d cores: local %.1f s, temporal %.1f s, ratio %.3f (at most 1.15)\n", f.Episodes, f.Cores, f.Local, f.Temporal, f.Ratio)
	fmt.Printf("%d empty episodes: %.0f a second, which feeds %d workers that each play one cube_stack episode at a time\n", f.Empty, f.PerSecond, f.Feeds)
	fmt.Printf("CPU for each empty episode: coordinator %.1f ms, worker %.1f ms, server %.1f ms\n", f.CoordinatorMS, f.WorkerMS, f.ServerMS)
}

func exitOn(err error) {
	if temp.Close(); err != nil {
		fmt.Fprintln(os.Stderr, "bench/temporal:", err)
		os.Exit(1)
	}
}

func measure(episodes, empty int) (f figures, err error) {
	f.Episodes, f.Cores = episodes, runtime.GOMAXPROCS(0)
	judge := []string{"judge", "examples/robosuite/cube_stack.py", "--task", "robosuite/cube_stack", "--json", "--cases"}
	// Seeds beyond dev and val. The first judgement only warms the disk's cache.
	if _, _, err := timed(append(judge, "1001")...); err != nil {
		return f, err
	}
	judge = append(judge, "1001-"+strconv.Itoa(1000+episodes))
	var local, remote []byte
	if local, f.Local, err = timed(judge...); err != nil {
		return f, err
	}
	_, err = withServer(func(address, blobs string) error {
		link := []string{"--temporal", address, "--blobs", blobs}
		// Each starts its simulator only when work comes, as the local pool does.
		for range f.Cores {
			stop, err := background(etude, append([]string{"worker", "--workers", "1"}, link...)...)
			if err != nil {
				return err
			}
			defer stop()
		}
		remote, f.Temporal, err = timed(append(append(judge, "--pool", "temporal"), link...)...)
		return err
	})
	if err != nil {
		return f, err
	} else if !bytes.Equal(local, remote) {
		return f, errors.New("the two judgements differ")
	}
	f.Ratio = f.Temporal / f.Local
	f.ceiling, err = findCeiling(context.Background(), empty)
	f.Feeds = int(f.PerSecond * f.Local * float64(f.Cores) / float64(episodes))
	return f, err
}

// withServer returns the server's CPU time, less what it took to start.
func withServer(use func(address, blobs string) error) (time.Duration, error) {
	dir, err := temp.Mkdir("temporal")
	if err != nil {
		return 0, err
	}
	server, err := devserver.Start(".", dir)
	if err != nil {
		return 0, err
	}
	starting := server.Kill()
	if err := errors.Join(server.Forget(), server.Revive()); err != nil {
		return 0, err
	}
	err = use(server.Address, dir+"/blobs")
	return server.Kill() - starting, err
}

func timed(args ...string) (output []byte, seconds float64, err error) {
	cmd, began := exec.Command(etude, args...), time.Now()
	cmd.Stderr = os.Stderr
	output, err = cmd.Output()
	return output, time.Since(began).Seconds(), err
}

// background starts a worker. Stopping it returns its CPU time.
func background(program string, args ...string) (stop func() time.Duration, err error) {
	cmd := exec.Command(program, args...)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	return func() time.Duration {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}, cmd.Start()
}
