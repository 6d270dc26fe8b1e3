package task

import (
	"encoding/json"
	"slices"
)

// ScoreMetric is the name by which a goal or a constraint means the score itself.
const ScoreMetric = "score"

// A Goal is a number to improve. A task without goals is scored by its pass rate.
type Goal struct {
	Metric   string `json:"metric"`
	Minimize bool   `json:"minimize"`
}

func (g Goal) String() string {
	if g.Minimize {
		return "minimize " + g.Metric
	}
	return "maximize " + g.Metric
}

// Merit turns a value so that more is better, and back again.
func (g Goal) Merit(value float64) float64 {
	if g.Minimize {
		return -value
	}
	return value
}

// Value returns an episode's score, or one of its metrics if that is a number.
func (e Episode) Value(metric string) (float64, bool) {
	if metric == ScoreMetric {
		return e.Score, true
	}
	value, isNumber := e.Metrics[metric].(float64)
	return value, isNumber
}

// Merits returns each goal's mean merit. It is nil unless every episode passed,
// since a mean over the rest would reward failing the hard cases.
func Merits(goals []Goal, episodes []Episode) []float64 {
	if len(episodes) == 0 || Passed(episodes) < len(episodes) {
		return nil
	}
	merits := make([]float64, len(goals))
	for i, goal := range goals {
		merits[i] = goal.Merit(meanValue(goal.Metric, episodes))
	}
	return merits
}

// MeanMetrics returns one episode's metrics, or the means of the numbers that several all have.
func MeanMetrics(episodes []Episode) map[string]any {
	if len(episodes) == 1 {
		return episodes[0].Metrics
	}
	means := map[string]any{}
	for name := range episodes[0].Metrics {
		if !slices.ContainsFunc(episodes, func(e Episode) bool { _, has := e.Value(name); return !has }) {
			means[name] = meanValue(name, episodes)
		}
	}
	return means
}

func meanValue(metric string, episodes []Episode) (mean float64) {
	for _, e := range episodes {
		value, _ := e.Value(metric)
		mean += value / float64(len(episodes))
	}
	return mean
}

// ForAgent returns an episode without what an agent must not read: of a secret
// one, only the outcome and the goals' numbers.
func (e Episode) ForAgent(goals []Goal) Episode {
	if !e.Secret {
		return e
	}
	bare := Episode{Case: e.Case, Outcome: e.Outcome, Evaluation: Evaluation{Secret: true, Metrics: map[string]any{}}}
	for _, goal := range goals {
		if value, has := e.Value(goal.Metric); has && goal.Metric == ScoreMetric {
			bare.Score = value
		} else if has {
			bare.Metrics[goal.Metric] = value
		}
	}
	return bare
}

// Scored reports whether a result has a score.
func (r Result) Scored() bool { return len(r.Goals) == 0 || r.Cases > 0 && r.Passed == r.Cases }

// MarshalJSON writes null for a score that there is not, and for the interval
// of a single value.
func (r Result) MarshalJSON() ([]byte, error) {
	type plain Result
	if len(r.Goals) == 0 || r.Scored() && r.Cases*r.Readings > 1 {
		return json.Marshal(plain(r))
	}
	partial := struct {
		Score    any `json:"score"`
		Interval any `json:"interval"`
		plain
	}{plain: plain(r)}
	if r.Scored() {
		partial.Score = r.Score
	}
	return json.Marshal(partial)
}
