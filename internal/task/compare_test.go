package task

import "testing"

func TestCompare(t *testing.T) {
	pass := Episode{Outcome: Pass, Score: 1}
	near := func(progress float64) Episode { return Episode{Outcome: Fail, Progress: progress} }
	took := func(seconds, bytes float64) Episode {
		return Episode{Outcome: Pass, Score: seconds, Evaluation: Evaluation{Metrics: map[string]any{"bytes": bytes}}}
	}
	goals := []Goal{{Metric: ScoreMetric, Minimize: true}, {Metric: "bytes", Minimize: true}}
	for name, c := range map[string]struct {
		goals []Goal
		a, b  []Episode
		tie   bool
	}{
		"a pass beats near misses":           {a: []Episode{pass, near(0)}, b: []Episode{near(0.9), near(0.9)}},
		"progress breaks a tie":              {a: []Episode{pass, near(0.5)}, b: []Episode{near(0.4), pass}},
		"the progress of a pass is left out": {a: []Episode{pass}, b: []Episode{{Outcome: Pass, Score: 1, Progress: 0.7}}, tie: true},
		"passes come before goals":           {goals: goals, a: []Episode{took(9, 9), took(9, 9)}, b: []Episode{took(1, 1), near(0)}},
		"the first goal decides":             {goals: goals, a: []Episode{took(1, 9)}, b: []Episode{took(2, 1)}},
		"the second goal breaks a tie":       {goals: goals, a: []Episode{took(1, 1)}, b: []Episode{took(1, 2)}},
		"failures leave no merit":            {goals: goals, a: []Episode{took(1, 1), near(1)}, b: []Episode{took(9, 9), near(0)}, tie: true},
	} {
		forth, back := Compare(c.goals, c.a, c.b), Compare(c.goals, c.b, c.a)
		if forth > 0 || back != -forth || (forth == 0) != c.tie {
			t.Errorf("%s: got %d, and %d the other way round", name, forth, back)
		}
	}
}
