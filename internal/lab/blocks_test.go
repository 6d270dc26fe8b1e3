package lab

import (
	"testing"

	"etude/internal/task"
)

func TestWhatWasPlayedStaysPut(t *testing.T) {
	const played = "for x in xs:\n    go(x)\n"
	for text, allowed := range map[string]bool{
		played: true, played + "stop()": true, played + "\n  # next\n\nstop()\n": true, played + "elsewhere()\n": true,
		"\uFEFFfor x in xs:\r\n    go(x)\r\nstop()\r\n": true,
		"": false, "for x in ys:\n    go(x)\n": false, "for x in xs:\n    go(x) if 0 else 0\n": false,
		played + "    go(x)\n": false, played + "# more\n\n\tbreak\n": false, played + "else:\n    stop()\n": false,
	} {
		b := blocks{kept: played}
		if _, err := b.extend("p", script("p", text)); (err == nil) != allowed {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestOnlyACrashThatMovedNothingIsForgiven(t *testing.T) {
	for _, c := range []struct {
		outcome task.Outcome
		ticks   []int
		want    string
	}{
		{task.Crash, []int{30}, "old"}, {task.Crash, nil, "old"}, {task.Crash, []int{34, 0}, "old"},
		{task.Crash, []int{27, 1}, "new"}, {task.Fail, []int{30}, "new"},
	} {
		var b blocks
		play := func(text string, outcome task.Outcome, ticks ...int) {
			e := task.Episode{Outcome: outcome, Trace: &task.Trace{}}
			for _, spent := range ticks {
				e.Ticks, e.Trace.Calls = e.Ticks+spent, append(e.Trace.Calls, task.Call{Ticks: spent})
			}
			b.keep(script("p", text)["p"], e)
		}
		play("old", task.Fail, 30)
		if play("new", c.outcome, c.ticks...); b.kept != c.want {
			t.Errorf("%+v: kept %q", c, b.kept)
		}
	}
}
