package readout

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"etude/internal/task"
)

func trace(e task.Episode, span Span) string {
	var out strings.Builder
	Trace(&out, e, span)
	return out.String()
}

func TestNoTextOfAProgramSteersTheTerminal(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\x1b[2J", "\x1b]0;title\a", "\r", "\n", "\b", "\x00", "\x7f", "\u009b", "\x9b", "\u202e", "<array", "é"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")
		call := task.Call{Output: text, File: text, Name: text, Status: text, Error: text, Args: []task.Arg{{Value: text}}, Result: map[string]any{text: text}}
		call.ServedBy, call.Events = text, []task.Event{{Text: text, Detail: text}}
		e := task.Episode{Cause: text, Trace: &task.Trace{Calls: []task.Call{call}, Output: text, Traceback: text, Result: text}}
		var table strings.Builder
		Table(&table, []task.Episode{e})
		shown := table.String() + trace(e, Span{}) + trace(e, Span{1, 1})
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return unicode.IsControl(r) && r != '\n' || r == '\u202e' }) {
			t.Fatalf("%q", shown)
		}
		if strings.Count(table.String(), "\n") > 2 {
			t.Fatalf("a cause forged a row: %q", table.String())
		}
	})
}

func TestTraceReadsCallByCall(t *testing.T) {
	e := task.Episode{Case: "101", Outcome: task.Crash, Ticks: 7, Cause: "KeyError", Trace: &task.Trace{
		Calls: []task.Call{
			{Output: "hello\n", File: "program.py", Line: 2, Name: "open_gripper", Status: task.StatusSuccess},
			{
				File: "arm.py", Line: 9, Via: 3, Name: "move", Status: "timeout", Error: "too far", Ticks: 7, Result: map[string]any{"at": 1.0},
				Args: []task.Arg{{Name: "target", Value: []any{0.12345, math.Copysign(0, -1), -1e-5}}, {Name: "arm", Value: "primary"}},
			},
		},
		Output: "bye", Traceback: "KeyError: 1\n", Result: "42",
	}}
	want := `case 101: crash after 7 ticks (KeyError)
  | hello
#1 program.py:2 open_gripper() -> ok
#2 arm.py:9 from line 3 move([0.123 0 0], arm="primary") -> TIMEOUT: too far; at=1 in 7 ticks
  | bye
KeyError: 1
result = 42
`
	if got := trace(e, Span{}); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestLongTracesFold(t *testing.T) {
	calls := func(line func(i int) int) task.Episode {
		e := task.Episode{Trace: &task.Trace{Output: strings.Repeat(strings.Repeat("x", 1000)+"\n", 100)}}
		for i := range 1000 {
			e.Trace.Calls = append(e.Trace.Calls, task.Call{Line: line(i), Name: "step", Status: task.StatusSuccess})
		}
		return e
	}
	loop, varied := calls(func(int) int { return 1 }), calls(func(i int) int { return i })
	loop.Trace.Calls[499].Status = "timeout"
	for got, parts := range map[string][]string{
		trace(loop, Span{}):   {"#1 ", "calls 2-498 left out", "#500 :1 step() -> TIMEOUT", "#1000 ", "88 lines left out"},
		trace(varied, Span{}): {"#30 ", "calls 31-970 left out", "#971 "},
	} {
		for _, part := range parts {
			if !strings.Contains(got, part) || len(got) > 8000 {
				t.Errorf("no %q, or too much, in\n%s", part, got)
			}
		}
	}
	if got := trace(loop, Span{901, 2000}); strings.Count(got, "#") != 100 || strings.Count(got, "x") != 100_000 {
		t.Errorf("a span must show everything, but got %d bytes", len(got))
	}
}

func TestLoopsOfSeveralCallsFold(t *testing.T) {
	e := task.Episode{Trace: &task.Trace{}}
	for i := range 300 {
		e.Trace.Calls = append(e.Trace.Calls, task.Call{Line: i % 3, Name: "step", Status: task.StatusSuccess})
	}
	if got := trace(e, Span{}); !strings.Contains(got, "calls 4-297 left out") {
		t.Errorf("want the first and last turns alone, got\n%s", got)
	}
}

func TestStumblesNamesPassesInWhichACallWentWrong(t *testing.T) {
	passed := func(c task.Case, status string) task.Episode {
		return task.Episode{Case: c, Trace: &task.Trace{Calls: []task.Call{{Status: task.StatusSuccess}, {Status: status, Error: "too far"}}}}
	}
	var out strings.Builder
	Stumbles(&out, []task.Episode{passed("1", "terminated"), passed("2", "timeout"), passed("3", "timeout"), {Case: "4"}})
	if want := "trouble on the way in cases 2-3; as in 2, call 2: timeout: too far\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestTableGroupsByCause(t *testing.T) {
	episodes := []task.Episode{
		{Case: "1", Outcome: task.Crash, Cause: "rare"}, {Case: "2", Outcome: task.Fail, Cause: "common", Ticks: 10},
		{Case: "3", Outcome: task.Fail, Cause: "common", Ticks: 20}, {Case: "4", Outcome: task.Pass, Ticks: 5},
	}
	for i := range 20 {
		episodes = append(episodes, task.Episode{Case: "9", Outcome: task.Crash, Cause: fmt.Sprint(i)})
	}
	var out strings.Builder
	Table(&out, episodes)
	got := Line(out.String())
	if !strings.HasPrefix(got, "pass 1 cases 4; mean 5 ticks fail 2 cases 2-3; mean 15 ticks common crash 1 cases 1;") || !strings.HasSuffix(got, "and 11 more causes") {
		t.Error(out.String())
	}
}

func TestParseSpan(t *testing.T) {
	for text, want := range map[string]Span{"": {}, "7": {7, 7}, "3-9": {3, 9}} {
		if got, err := ParseSpan(text); got != want || err != nil {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"0", "-1", "9-3", "3-", "x"} {
		if _, err := ParseSpan(text); !task.IsMisuse(err) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTraceTellsWhatHappenedAndWhatServed(t *testing.T) {
	call := task.Call{File: "program.py", Line: 2, Name: "move_to_pose", Status: task.StatusSuccess, Ticks: 9, ServedBy: "mink", Events: []task.Event{
		{Tick: 4, Text: "grasped the cube"}, {Tick: 8, Text: "the cube slipped", Detail: "0.1 m up", Fault: true},
	}}
	want := `#1 program.py:2 move_to_pose() -> ok in 9 ticks [served by mink]
  - tick 4: grasped the cube
  ! tick 8: the cube slipped (0.1 m up)
`
	if got := trace(task.Episode{Trace: &task.Trace{Calls: []task.Call{call}}}, Span{}); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s", got)
	}

	// Neither a loop, nor the middle of a long trace, nor lesser events hide a fault.
	for _, line := range []func(int) int{func(int) int { return 1 }, func(i int) int { return i }} {
		e := task.Episode{Trace: &task.Trace{}}
		for i := range 1000 {
			e.Trace.Calls = append(e.Trace.Calls, task.Call{Line: line(i), Name: "step", Status: task.StatusSuccess})
		}
		e.Trace.Calls[499].Events = append(slices.Repeat(call.Events[:1], 20), call.Events[1])
		if got := trace(e, Span{}); !strings.Contains(got, "slipped (0.1 m up)\n  … 14 events left out\n… calls 501-") {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestScoreStatesWhatIsNotTheDefault(t *testing.T) {
	for want, c := range map[string]task.Conditions{
		"heldout, pixels, none)":                                     {Robot: "panda", Scenes: "seeded", Feedback: task.FeedbackFull},
		"heldout, pixels, ur5e, saved scenes, feedback trace, none)": {Robot: "ur5e", Scenes: "saved", Feedback: task.FeedbackTrace},
	} {
		c.Perception, c.Sandbox, c.Sealed = "pixels", "none", true
		if got := Score(task.Result{Split: task.Heldout, Conditions: c}); !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
