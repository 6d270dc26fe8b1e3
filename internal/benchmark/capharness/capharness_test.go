package capharness

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"etude/internal/task"
)

// The rest is tested through the commands, in cmd/etude/testdata/behavior.

func TestCallsAreBoundedHoweverManyServersAnswerThem(t *testing.T) {
	const event = `{"category": %q, "event": "span_%s", "event_index": 1, "name": "step", "parent_id": null, ` +
		`"simulator_time_s": 0.0, "span_id": "span-000001", "timestamp": "2026-01-01T00:00:00.000000Z"}` + "\n"
	call := fmt.Sprintf(strings.Repeat(event, 4), "program", "start", "provider", "start", "provider", "end", "program", "end")
	for calls, over := range map[int]bool{maxCalls: false, maxCalls + 1: true} {
		r := record{fstest.MapFS{eventsFile: {Data: []byte(strings.Repeat(call, calls))}}, strings.NewReplacer()}
		if kept := len(r.journal().calls); r.overCalled() != over || kept != maxCalls {
			t.Errorf("%d calls: over is %v, and the trace has %d", calls, r.overCalled(), kept)
		}
	}
}

func TestTheManualHasEveryCallOfThisRobot(t *testing.T) {
	manual := new(Benchmark).Guide(task.Task{})["API.md"]
	for name := range new(Options).Vocabulary().Calls {
		family, _, own := strings.Cut(name, ".")
		if name != "MotionStrategy" && (!own || family == "behavior") && !strings.Contains(manual, "`"+name) {
			t.Errorf("API.md lacks %s", name)
		}
	}
}
