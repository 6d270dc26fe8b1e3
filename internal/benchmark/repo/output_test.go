package repo

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"etude/internal/task"
)

func verdict(t rapid.TB, metric, stdout, stderr string) task.Episode {
	c := Contract{Goals: []task.Goal{{Metric: task.ScoreMetric}}}
	if metric != "" {
		var err error
		if c.Metric, err = ParseMetric(metric); err != nil {
			t.Fatal(err)
		}
	}
	var e task.Episode
	c.judge(stdout, stderr, &e)
	if _, err := json.Marshal(e); err != nil {
		t.Fatalf("%q cannot be stored: %v", stdout, err)
	}
	return e
}

func TestScoresAsPeoplePrintThem(t *testing.T) {
	for _, c := range []struct{ metric, output, want string }{
		{"", `{"score": 1.5}`, "pass 1.5"},
		{"", `{"score": " 1.5"}`, "pass 1.5"},
		{"", "\uFEFF{\r\n  \"score\": 2\r\n}\r\n", "pass 2"},
		{"", "50%\r100%\r\x1b[32m{\"score\": 2}\x1b[0m", "pass 2"},
		{"", "caf\xe9\n  {\"score\": 2} done", "pass 2"},
		{"", "{\"score\": 1}\n{\"score\": 2}\n{\"event\": \"end\"}\n{oops", "pass 2"},
		{"", "{\n\"score\": 1, \"runs\": [\n{\"score\": 9}\n]}", "pass 1"},
		{"", `{"score": 1, "reason": "NaN", "metrics": {"a": NaN, "b": -Infinity, "c": 1e999, "d": [1e999]}}`, "pass 1"},
		{"", `{"score": 1, "accepted": false}`, "fail 1"},
		{"", `{"score": 1, "accepted": null}`, "fail 1"},
		{"", `{"score": 1, "accepted": 0}`, "invalid 0"},
		{"", `{"score": 1, "accepted": []}`, "invalid 0"},
		{"", "{\"score\": 1}\n{\"score\": nan}", "invalid 0"},
		{"", "{\"score\": 1}\n{\"score\": 2", "invalid 0"},
		{"", `{"score": "inf"}`, "invalid 0"},
		{"", `{"score": -Infinity}`, "invalid 0"},
		{"", `{"score": null}`, "invalid 0"},
		{"", `{"score": [1]}`, "invalid 0"},
		{"", `{"score": "1,5"}`, "invalid 0"},
		{"", "", "invalid 0"},
		{"", strings.Repeat("{\"a\":[\n", 1<<17), "invalid 0"},
		{"val_bpb", "val_bpb: 9\nval_bpb:          0.997900\nbest_val_bpb: 5", "pass 0.9979"},
		{"loss", "loss=-1e-3, step=9", "pass -0.001"},
		{"loss", "loss: 1\nloss: nan", "invalid 0"},
		{"time", "time: 12ms", "invalid 0"},
		{`loss: ([0-9.]+)`, "loss: 1.2e-07", "pass 1.2e-07"},
		{`loss: ([0-9.]+)`, "loss: 1\nloss: -inf", "invalid 0"},
		{`^took (\d+) ms$`, "took 12 ms\r\n", "pass 12"},
		{`mb (?P<mb>\d+)|s (?P<score>\d+)`, "s 1\nmb 2", "pass 1"},
		{`loss: (\S+)`, "nothing", "invalid 0"},
	} {
		if e := verdict(t, c.metric, c.output, ""); fmt.Sprint(e.Outcome, " ", e.Score) != c.want {
			t.Errorf("%q in %.80q: %s %v (%s), want %s", c.metric, c.output, e.Outcome, e.Score, e.Cause, c.want)
		}
	}
	if e := verdict(t, "loss", "", "INFO loss: 3"); e.Score != 3 {
		t.Errorf("from standard error: %+v", e)
	}
}

func TestAnyScoreIsFoundAmongLogLines(t *testing.T) {
	logs := rapid.SliceOf(rapid.OneOf(
		rapid.StringMatching(`[^{\n\r\x{FEFF}\x1b]*`), rapid.SampledFrom([]string{`{"step": 1}`, "{", "}", `{"loss": NaN}`, `{'score': 1}`, `{"a": [`}),
	))
	rapid.Check(t, func(t *rapid.T) {
		score := rapid.Float64().Draw(t, "score")
		result, _ := json.MarshalIndent(map[string]any{"score": score, "reason": rapid.String().Draw(t, "reason")}, "", "  ")
		output := fmt.Sprintf("%s\n%s\n%s", strings.Join(logs.Draw(t, "before"), "\n"), result, strings.Join(logs.Draw(t, "after"), "\n"))
		if e := verdict(t, "", output, ""); e.Outcome != task.Pass || e.Score != score {
			t.Fatalf("%s %v (%s)", e.Outcome, e.Score, e.Cause)
		}
	})
}
