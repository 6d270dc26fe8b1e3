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

// Foretell returns where the mean of count more values falls, 99 times in 100. It takes two values or more.
func Foretell(values []float64, count int) [2]float64 {
	n := float64(len(values))
	centre, deviation := stat.MeanStdDev(values, nil)
	spread := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.995) * deviation * math.Sqrt(1/n+1/float64(count))
	return [2]float64{centre - spread, centre + spread}
}
