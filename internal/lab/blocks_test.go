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
		ticks   int
		want    string
	}{{task.Crash, 30, "old\n"}, {task.Crash, 0, "old\n"}, {task.Crash, 31, "new"}, {task.Fail, 30, "new"}} {
		b := blocks{kept: "old\n", ticks: 30}
		if b.keep(script("p", "new")["p"], task.Episode{Outcome: c.outcome, Ticks: c.ticks}); b.kept != c.want {
			t.Errorf("%+v: kept %q", c, b.kept)
		}
	}
}
