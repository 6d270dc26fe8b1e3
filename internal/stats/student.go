package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Student returns the mean of some values and its 95% interval, which for a
// single value is that value.
func Student(values []float64) (float64, [2]float64) {
	if slices.Min(values) == slices.Max(values) {
		return values[0], [2]float64{values[0], values[0]}
	}
	n := float64(len(values))
	centre, deviation := stat.MeanStdDev(values, nil)
	spread := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
	return centre, [2]float64{centre - spread, centre + spread}
}
