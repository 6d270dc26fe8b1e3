package episode

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"etude/internal/episode/wire"
	"etude/internal/readout"
	"etude/internal/sandbox"
	"etude/internal/setup"
	"etude/internal/task"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// playerOf returns a player, and a folder that holds the source as a policy.
func playerOf(t *testing.T, source string) (Player, string) {
	t.Helper()
	player, dir := Player{Limits: DefaultLimits, Sandbox: must(sandbox.Open(t.Context(), sandbox.Bubblewrap))}, t.TempDir()
	player.Python = must(must(setup.FindPython(t.Context())).Install(t.Context(), setup.Program, func(string) {}))
	if err := os.WriteFile(filepath.Join(dir, PolicyEntry), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	return player, dir
}

func startPolicy(t *testing.T, source string) *Policy {
	t.Helper()
	player, dir := playerOf(t, source)
	policy := must(player.Policy(t.Context(), task.Program{Dir: dir}))
	t.Cleanup(func() { policy.End() })
	return policy
}

func TestAPolicyGetsAnyValue(t *testing.T) {
	policy := startPolicy(t, "\ufeffseen = []\r\ndef act(obs):\r\n    seen.append(obs)\r\n    return seen\r\nif __name__ == '__main__':\r\n    raise ValueError\r\n")
	image := func(fill string) wire.Array {
		return wire.Array{Type: wire.Uint8, Shape: []int{300, 100, 3}, Data: []byte(strings.Repeat(fill, 30_000))}
	}
	want := []any{int64(0), 0.5, wire.Map{"images": []any{image("abc"), image("def")}, "text": "é"}, image("ghi"), wire.NewArray(wire.Float32, []int{2}, []float64{1, 2})}
	for _, obs := range want[:4] {
		policy.Act(obs)
	}
	got, _ := policy.Act(wire.Packed(must(msgpack.Marshal(want[4]))))
	if trace, fault := policy.End(); !reflect.DeepEqual(got, want) || fault != (Fault{}) {
		t.Errorf("it returned %.200v, with %v\n%s", fmt.Sprint(got), fault, trace.Traceback)
	}
}

func TestAPolicysFaults(t *testing.T) {
	const act = "import os, time\ndef act(obs):\n    "
	for source, want := range map[string]Fault{
		"import nowhere":             {task.Crash, "ModuleNotFoundError at policy.py:1"},
		"act = 1":                    {task.Crash, "policy.py defines no act(obs)"},
		act + "1 / 0":                {task.Crash, "ZeroDivisionError at policy.py:3"},
		act + "pass":                 {task.Crash, "act returned nothing"},
		act + "return []":            {task.Crash, "act returned nothing"},
		act + "os._exit(0)":          {task.Crash, "exited with status 0"},
		act + "os.abort()":           {task.Crash, "killed by SIGABRT"},
		act + "time.sleep(99)":       {task.Timeout, "still running after 200ms"},
		act + "print('x' * 2**21)":   {task.Crash, "printed over 1 MB"},
		act + "os.write(3, b'oops')": {task.Invalid, "corrupted its channel to etude, or sent over 32 MB"},
	} {
		t.Run(want.Cause, func(t *testing.T) {
			t.Parallel()
			policy := startPolicy(t, source)
			if want.Outcome == task.Timeout {
				policy.Patience = 200 * time.Millisecond
			}
			_, first := policy.Act(1.0)
			_, second := policy.Act(1.0)
			trace, fault := policy.End()
			if first || second || fault != want || len(trace.Calls) != 1 || trace.Calls[0].Error != want.Cause {
				t.Errorf("acted: %v, %v; %v; %.500v", first, second, fault, fmt.Sprint(trace))
			}
			if raised := strings.Contains(want.Cause, "Error"); raised != strings.Contains(trace.Traceback, `File "policy.py"`) {
				t.Errorf("traceback: %s", trace.Traceback)
			}
		})
	}
}

func TestALongEpisodeHasAShortTrace(t *testing.T) {
	policy := startPolicy(t, "def act(obs):\n    if obs[0] == 777:\n        print('now')\n    obs *= 2\n    return obs")
	for step := range 2000 {
		policy.Act(wire.NewArray(wire.Float64, []int{1}, []float64{float64(step)}))
		policy.Played(1)
	}
	trace, _ := policy.End()
	var shown strings.Builder
	readout.Trace(&shown, task.Episode{Trace: &trace}, readout.Span{})
	for _, want := range []string{"#1 tick 0: policy.py:1 act([0]) -> [0]\n", "| now\n", "tick 784: ", "tick 1999: policy.py:1 act([1999]) -> [3998]\n"} {
		if !strings.Contains(shown.String(), want) || len(trace.Calls) > 200 || shown.Len() > 2000 {
			t.Fatalf("want %q in a short trace, got %d calls:\n%s", want, len(trace.Calls), &shown)
		}
	}
}
