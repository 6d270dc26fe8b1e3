package hosted

import (
	"context"
	"errors"
	"testing"
	"time"

	"etude/internal/episode"
	"etude/internal/episode/wire"
	"etude/internal/task"
)

func TestAMisbehavingProgramLosesOnlyItsEpisode(t *testing.T) {
	const (
		unsolved = "ended with the task unsolved"
		corrupt  = "corrupted its channel"
		header   = "import ctypes, os, sys, threading, time, numpy as np\nprint('last words')\n"
	)
	shortCPU := func(l *episode.Limits) { l.CPU = 2 * time.Second }
	shortWall := func(l *episode.Limits) { l.Wall = time.Second }
	littleMemory := func(l *episode.Limits) { l.MemoryMB = 300 }
	worker := warm(t)
	for _, c := range []struct {
		name, source string
		limits       func(*episode.Limits)
		outcome      task.Outcome
		causes       []string
	}{
		{"sys.exit(0)", "sys.exit(0)", nil, task.Fail, []string{unsolved}},
		{"sys.exit(3)", "sys.exit(3)", nil, task.Crash, []string{"SystemExit at program.py:3"}},
		{"os._exit(0)", "os._exit(0)", nil, task.Fail, []string{unsolved}},
		{"os._exit(139)", "os._exit(139)", nil, task.Crash, []string{"exited with status 139"}},
		{"segfault", "ctypes.string_at(0)", nil, task.Crash, []string{"killed by SIGSEGV"}},
		{"recursion", "def f(): f()\nf()", nil, task.Crash, []string{"RecursionError at program.py:3"}},
		{"unprintable result", "result = 10**5000", nil, task.Fail, []string{unsolved}},
		{"thread left running", "threading.Thread(target=time.sleep, args=[999]).start()", nil, task.Fail, []string{unsolved}},
		{"busy", "while True: pass", shortCPU, task.Timeout, []string{"broke its limit on CPU time"}},
		{"asleep", "time.sleep(999)", shortWall, task.Timeout, []string{"still running after 1s"}},
		{"asleep without a channel", "os.close(3); time.sleep(999)", shortWall, task.Timeout, []string{"still running after 1s"}},
		{"endless calls", "while True: get_task_context()", nil, task.Timeout, []string{"made over 10000 calls"}},
		{"out of ticks", "while open_gripper().ok: pass", nil, task.Timeout, []string{"ran out of ticks"}},
		{"forks", "while True:\n try: os.fork()\n except OSError: time.sleep(0.1)", nil, task.Crash, []string{"broke its limit on processes"}},
		{"flood", "while True: print('x' * 999)", nil, task.Crash, []string{"printed over 1 MB"}},
		{
			"memory", "hoard = []\nwhile True: hoard.append(b'x' * 2**24)", littleMemory,
			task.Crash, []string{"MemoryError at program.py:4", "broke its limit on memory"},
		},
		{"disk", "for i in range(300): open(f'/tmp/{i}', 'wb').write(bytes(2**20))\ntime.sleep(999)", nil, task.Crash, []string{"broke its limit on disk"}},
		{"NaN", "move_to_joints([np.nan] * 7)", nil, task.Fail, []string{unsolved + "; first failed call: move_to_joints invalid_request at program.py:3"}},
		{"garbage", "os.write(3, b'garbage')", nil, task.Invalid, []string{corrupt}},
		{"forged verdict", `os.write(3, b'\0\0\0\x10\x82\xa2op\xa3end\xa6solved\xc3')`, nil, task.Fail, []string{unsolved}},
		{"the host's request", `os.write(3, b'\0\0\0\x0b\x81\xa2op\xa6finish')`, nil, task.Invalid, []string{corrupt}},
		{"huge argument", "set_gripper(np.zeros(5_000_000))", nil, task.Invalid, []string{corrupt + " to etude, or sent over 32 MB"}},
		{
			"huge answer", "crop_point_cloud({'points': np.zeros((1_500_000, 3), 'f'), 'frame': 'robot0_base'}, [-1] * 3, [1] * 3)", nil,
			task.Crash, []string{"ValueError at program.py:3"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.limits != nil {
				limit(t, c.limits)
			}
			e := play(t, header+c.source)
			wantEnding(t, e, c.outcome, c.causes...)
			if len(e.Trace.Calls) > 0 {
				e.Trace.Output = e.Trace.Calls[0].Output
			}
			if got := e.Trace.Output; len(got) > 2<<20 || len(got) < 11 || got[:11] != "last words\n" {
				t.Errorf("kept %d bytes: %.50q", len(got), got)
			}
		})
	}
	if warm(t) != worker {
		t.Error("a program cost the worker its life")
	}
	wantEnding(t, play(t, example(t, lift)), task.Pass, "")
}

func TestASolvedTaskOutlivesAnExceptionButNotABrokenLimit(t *testing.T) {
	e := play(t, example(t, lift)+"raise KeyError('late')\n")
	if wantEnding(t, e, task.Pass, ""); e.Trace.Traceback == "" {
		t.Error("the traceback is lost")
	}
	wantEnding(t, play(t, example(t, lift)+"print('x' * 2**21)\n"), task.Crash, "printed over")
}

// A shaken host reports that every call made the physics diverge.
type shaken struct{ episode.Host }

func (s shaken) Ask(ctx context.Context, request wire.Map) (wire.Map, error) {
	if request["op"] == "call" {
		return wire.Map{"diverged": true}, nil
	}
	return s.Host.Ask(ctx, request)
}

func TestDivergenceIsInvalid(t *testing.T) {
	e, err := shared.player.Play(t.Context(), shaken{warm(t)}, lift, checkout(t, "program.py", "open_gripper()\nopen_gripper()"), "101")
	must(t, err)
	if wantEnding(t, e, task.Invalid, "the physics diverged"); len(e.Trace.Calls) != 1 || e.Progress != 0 {
		t.Errorf("%d calls, progress %v", len(e.Trace.Calls), e.Progress)
	}
}

func TestNeitherADeadHostNorAnInterruptionIsAnOutcome(t *testing.T) {
	batch := task.Batch{Task: lift, Program: checkout(t, "program.py", "import time; time.sleep(999)"), Cases: []task.Case{"101"}}
	emit := func(e task.Episode) { t.Errorf("got the outcome %s", e.Outcome) }
	warm(t).Stop()
	if err := shared.Play(t.Context(), batch, emit); !task.IsHostFailure(err) {
		t.Errorf("a dead host: %v", err)
	}
	check(t, "assert open_gripper().ok")

	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, task.ErrBudget)
	defer cancel()
	if err := shared.Play(ctx, batch, emit); !errors.Is(err, task.ErrBudget) {
		t.Errorf("an interruption: %v", err)
	}
	check(t, "assert open_gripper().ok")
}
