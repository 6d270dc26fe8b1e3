package stats

import (
	"math"
	"testing"
)

// The values are scipy's: binomtest(wins, wins+losses, alternative="greater").pvalue.
func TestSignTestAgreesWithScipy(t *testing.T) {
	for counts, want := range map[[2]int]float64{
		{0, 7}:         1.0,
		{1, 0}:         0.5,
		{4, 0}:         0.0625,
		{5, 0}:         0.03125,
		{7, 1}:         0.03515625,
		{3, 3}:         0.65625,
		{2, 9}:         0.994140625,
		{18, 7}:        0.021642625331878662,
		{60, 0}:        8.673617379884035e-19,
		{540, 460}:     0.006222073138585911,
		{50300, 49700}: 0.02909867655509517,
	} {
		if got := SignTest(counts[0], counts[1]); math.Abs(got/want-1) > 1e-9 {
			t.Errorf("%v: got %v, want %v", counts, got, want)
		}
	}
}

func TestTiesAloneProveNothing(t *testing.T) {
	if got := SignTest(0, 0); got != 1 {
		t.Errorf("got %v", got)
	}
}
