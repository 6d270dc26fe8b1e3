package stats

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

// The bounds are scipy's: binomtest(passed, cases).proportion_ci(method="wilson").
func TestWilsonAgreesWithScipy(t *testing.T) {
	for counts, want := range map[[2]int][2]float64{
		{0, 1}:      {0, 0.7934506856227626},
		{1, 1}:      {0.20654931437723745, 1},
		{0, 50}:     {0, 0.07134759913335872},
		{1, 2}:      {0.09453120573423074, 0.9054687942657693},
		{7, 25}:     {0.14283853850956568, 0.4757660519036158},
		{97, 100}:   {0.9154806357094724, 0.9897454759759611},
		{100, 100}:  {0.9630065017930143, 1},
		{1, 100000}: {1.765247730378316e-06, 5.664709659040965e-05},
	} {
		if got := Wilson(counts[0], counts[1]); math.Abs(got[0]-want[0])+math.Abs(got[1]-want[1]) > 1e-12 {
			t.Errorf("%v: got %v, want %v", counts, got, want)
		}
	}
}

func TestWilsonHoldsItsScore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cases := rapid.IntRange(1, 100_000).Draw(t, "cases")
		passed := rapid.IntRange(0, cases).Draw(t, "passed")
		got, score := Wilson(passed, cases), float64(passed)/float64(cases)
		if holds := 0 <= got[0] && got[0] <= score && score <= got[1] && got[1] <= 1; !holds {
			t.Fatalf("%v around %v", got, score)
		}
	})
}
