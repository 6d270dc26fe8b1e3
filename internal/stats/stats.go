// Package stats says how far a number can be trusted.
package stats

import "math"

// z95 is the normal quantile that leaves 2.5% above it.
const z95 = 1.959963984540054

// Wilson returns the 95% interval of a pass rate. Unlike the normal
// approximation, it holds up at rates near 0 and 1.
func Wilson(passed, cases int) [2]float64 {
	n, k := float64(cases), float64(passed)
	centre := (k + z95*z95/2) / (n + z95*z95)
	spread := z95 * math.Sqrt(k*(n-k)/n+z95*z95/4) / (n + z95*z95)
	interval := [2]float64{centre - spread, centre + spread}
	if passed == 0 {
		interval[0] = 0
	}
	if passed == cases {
		interval[1] = 1
	}
	return interval
}
