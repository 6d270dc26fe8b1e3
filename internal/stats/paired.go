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

// Pairs counts the cases that two programs both played, by who passed.
type Pairs struct{ Both, OnlyA, OnlyB, Neither int }

// Difference returns B's pass rate less A's, with Newcombe's 95% interval for
// paired rates. Unlike Student's, that keeps a width when the two never differ.
func (p Pairs) Difference() (float64, [2]float64) {
	n, a, b := p.Both+p.OnlyA+p.OnlyB+p.Neither, p.Both+p.OnlyA, p.Both+p.OnlyB
	rateA, rateB := float64(a)/float64(n), float64(b)/float64(n)
	aroundA, aroundB := Wilson(a, n), Wilson(b, n)
	correlation := float64(p.Both*p.Neither - p.OnlyA*p.OnlyB)
	if correlation > 0 { // Newcombe's correction for continuity
		correlation = max(0, correlation-float64(n)/2)
	}
	if correlation != 0 {
		correlation /= math.Sqrt(float64(a) * float64(n-a) * float64(b) * float64(n-b))
	}
	join := func(x, y float64) float64 { return math.Sqrt(max(0, x*x-2*correlation*x*y+y*y)) }
	difference := float64(b-a) / float64(n)
	return difference, [2]float64{
		max(-1, difference-join(rateB-aroundB[0], aroundA[1]-rateA)),
		min(1, difference+join(aroundB[1]-rateB, rateA-aroundA[0])),
	}
}
