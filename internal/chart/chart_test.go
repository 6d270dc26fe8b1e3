package chart

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestAnAxisHoldsItsValuesAndHasDistinctLabels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]Unit{Number, Count, Seconds, Dollars}).Draw(t, "unit")
		size := math.Pow(10, float64(rapid.IntRange(-9, 12).Draw(t, "power")))
		low := size * float64(rapid.IntRange(-1e6, 1e6).Draw(t, "low"))
		high := low + size*float64(rapid.IntRange(0, 1e6).Draw(t, "width"))
		if unit != Number {
			low, high = 0, float64(rapid.IntRange(0, 1e9).Draw(t, "spent"))
		}
		s := newScale(unit, low, high)
		if !(s.at(low) > -0.01 && s.at(high) < 100.01) || len(s.ticks) < 2 || len(s.ticks) > mostSteps+3 {
			t.Fatalf("%v to %v lie at %v%% and %v%%, with ticks %v", low, high, s.at(low), s.at(high), s.ticks)
		}
		for i, tick := range s.ticks[1:] {
			if unit.Write(tick) == unit.Write(s.ticks[i]) {
				t.Fatalf("two of %v read %s", s.ticks, unit.Write(tick))
			}
		}
	})
}

func TestStepsHoldEachValueToTheEnd(t *testing.T) {
	c := Chart{X: Axis{Unit: Count}, Y: Axis{Unit: Rate}, Until: 200}
	c.Add(Series{Style: Steps, Points: []Point{{X: 50, Y: 0.25}, {X: 100, Y: 1}}})
	if path := c.Series[0].path(c.scales()); path != "M25.00 75.00H50.00V0.00H100" {
		t.Errorf("the path is %s", path)
	}
}
