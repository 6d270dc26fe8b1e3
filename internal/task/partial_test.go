package task

import (
	"slices"
	"testing"
)

func TestDimensions(t *testing.T) {
	result := func(dimension string, credits ...float64) Result {
		var episodes []Episode
		for _, credit := range credits {
			episodes = append(episodes, Episode{Outcome: map[bool]Outcome{true: Pass}[credit == 1], Evaluation: Evaluation{Metrics: map[string]any{PartialMetric: credit}}})
		}
		return Result{Dimension: dimension, Cases: len(episodes), Passed: Passed(episodes), Partial: Partial(episodes)}
	}
	got := Dimensions([]Result{result("Open", 1, 0.5), result("Memory", 0, 0.25), {Cases: 3}, result("Open", 0, 0.5)},
		func(passed, cases int) [2]float64 { return [2]float64{float64(passed), float64(cases)} })
	want := []Dimension{{"Memory", 1, 2, 0, 0, 0.125, [2]float64{0, 2}}, {"Open", 2, 4, 1, 0.25, 0.5, [2]float64{1, 4}}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if Partial(nil) != nil || Partial(make([]Episode, 2)) != nil {
		t.Error("found partial credit where none was given")
	}
}
