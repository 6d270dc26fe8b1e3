package stats

import "gonum.org/v1/gonum/mathext"

// SignTest returns the chance of so many wins or more, among the pairs that
// differ, if neither side is better. It is exact and one-sided.
func SignTest(wins, losses int) float64 {
	if wins == 0 {
		return 1
	}
	// The binomial's upper tail, without the cancellation in 1 - CDF.
	return mathext.RegIncBeta(float64(wins), float64(losses+1), 0.5)
}
