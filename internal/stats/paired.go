package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// SignTest returns the chance of so many wins or more, among the pairs that
// differ, if neither side is better. It is exact and one-sided.
func SignTest(wins, losses int) float64 {
	if wins == 0 {
		return 1
	}
	// The binomial's upper tail, without the cancellation in 1 - CDF.
	return mathext.RegIncBeta(float64(wins), float64(losses+1), 0.5)
}

// TwoSidedSignTest is SignTest for a difference either way. On passes it is McNemar's exact test.
func TwoSidedSignTest(wins, losses int) float64 {
	return min(1, 2*SignTest(max(wins, losses), min(wins, losses)))
}

// PairedInterval returns Tango's 95% interval for a gain in pass rate on the same
// cases. Unlike Student's, it keeps a width where the two sides never differ.
func PairedInterval(wins, losses, cases int) (interval [2]float64) {
	w, l, n := float64(wins), float64(losses), float64(cases)
	fits := func(gain float64) bool {
		// The likeliest chance of a loss, given that gain, is the root of a quadratic.
		b := (2*n-w+l)*gain - w - l
		loss := (math.Sqrt(max(0, b*b+8*n*l*gain*(1-gain))) - b) / (4 * n)
		return math.Abs(w-l-n*gain) <= z95*math.Sqrt(n*(2*loss+gain*(1-gain)))
	}
	for side, outside := range [2]float64{-1, 1} {
		interval[side] = (w - l) / n
		for range 60 {
			if middle := (interval[side] + outside) / 2; fits(middle) {
				interval[side] = middle
			} else {
				outside = middle
			}
		}
	}
	return interval
}
