package repo

import (
	"math"
	"strings"
	"testing"

	"etude/internal/task"
)

// FuzzOutput wants of any output a finite score or a cause, and the same from Windows's form of it.
func FuzzOutput(f *testing.F) {
	for _, output := range []string{
		`{"score": 1.5, "accepted": true, "reason": "a", "metrics": {"b": NaN, "c": [1e999]}}`, "50%\r\x1b[32m{\n\"score\": \"2\"}\n{oops",
		"loss: 1.2e-07\nloss: nan", "loss=3 time=4", "caf\xe9",
	} {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		for _, metric := range []string{"", "loss", `loss=([0-9.]+)(?: time=(?P<time>\S+))?`} {
			e := verdict(t, metric, output, "")
			if math.IsNaN(e.Score) || math.IsInf(e.Score, 0) || (e.Outcome == task.Pass) != (e.Cause == "") {
				t.Fatalf("metric %q: %+v", metric, e)
			}
			if !strings.Contains(output, "\r") {
				saved := verdict(t, metric, "\uFEFF"+strings.ReplaceAll(output, "\n", "\r\n"), "")
				if saved.Outcome != e.Outcome || saved.Score != e.Score {
					t.Fatalf("metric %q: %+v, and from Windows %+v", metric, e, saved)
				}
			}
		}
	})
}
