package hosted

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"etude/internal/episode"
	"etude/internal/task"
)

func startLive(t *testing.T, program task.Program) task.Live {
	live, err := shared.Live(t.Context(), lift, program, "101")
	must(t, err)
	return live
}

func TestLiveBlocksReplayAsAProgram(t *testing.T) {
	const module = "def nudge(by):\n    move_to_joints(get_robot_state().joint_positions['primary'] + by, max_steps=3)\n"
	live := startLive(t, checkout(t, "arm.py", module))
	var kept []string
	for _, b := range []struct{ source, value, raises string }{
		{source: "import random, sys\nfrom arm import nudge\nnudge(random.random())\nprint('one')\n"},
		{source: "turn = 0.02\nturn * 2\n", value: "0.04"},
		{source: "nudge(turn)\nturn = -0.03\n{}['key']\nnudge(1)\n", raises: "KeyError"},
		{source: "for _ in 'ab':\n\tnudge(turn)\n\tif turn:\n\t\tsys.exit()\n", raises: "SystemExit"},
		// Indented, this text would be longer.
		{source: "text = '''\n\n.'''\nsegment_text('nose', text)\n", raises: "ValueError"},
		{source: "nudge(1)\nif\n", raises: "SyntaxError"},
		// Alone it compiles, but not after the others.
		{source: "global turn\nnudge(1)\n", raises: "SyntaxError"},
		{source: "print('two')\nnudge(len(text) / 100)\n"},
	} {
		ran, err := live.Run("block", b.source)
		if err == nil && b.raises == "KeyError" { // looking must alter nothing
			_, _, err = live.Frame(t.Context(), lift, live.Episode().States, "agentview", task.Shot{Tick: 1})
		}
		if err != nil {
			live.Close()
			t.Fatal(err)
		}
		said := ran.Trace.Traceback
		if ran.Fatal || ran.Trace.Result != b.value || !strings.Contains(said, b.raises) || (said == "") != (b.raises == "") || (ran.Kept == "") != (b.raises == "SyntaxError") {
			t.Errorf("%q gave %+v", b.source, ran)
		}
		kept = append(kept, ran.Kept)
	}
	stepped := live.Episode()
	live.Close()

	replayed := playAll(t, lift, checkout(t, "program.py", strings.Join(kept, "\n"), "arm.py", module), "101")[0]
	if replayed.Ticks != 12 || replayed.Trace.Traceback != "" || !bytes.Equal(replayed.States, stepped.States) {
		t.Fatalf("%d ticks, and %d live, or other states\n%s%s", replayed.Ticks, stepped.Ticks, strings.Join(kept, "\n"), replayed.Trace.Traceback)
	}
	for i, call := range replayed.Trace.Calls {
		if got := stepped.Trace.Calls[i]; got.Name != call.Name || got.Output != call.Output {
			t.Errorf("call %d was %+v live, and %+v replayed", i+1, got, call)
		}
	}
}

func TestLiveBlocksShareOneEpisodesLimits(t *testing.T) {
	limit(t, func(l *episode.Limits) { l.Wall = 1500 * time.Millisecond })
	live := startLive(t, checkout(t, "program.py", ""))
	defer live.Close()
	run := func(source string) task.Block {
		ran, err := live.Run("block", source)
		must(t, err)
		return ran
	}
	if ran := run("open('new', 'w')\n"); !strings.Contains(ran.Trace.Traceback, "Read-only file system") {
		t.Errorf("a block wrote in its folder: %+v", ran)
	}
	time.Sleep(1500 * time.Millisecond) // the agent's time is not the program's
	const sleep = "import time; time.sleep(0.8)\n"
	if first, second := run(sleep), run(sleep); first.Fatal || !second.Fatal {
		t.Errorf("fatal: %v, then %v", first.Fatal, second.Fatal)
	}
	wantEnding(t, live.Episode(), task.Timeout, "still running after 1.5s")
}
