package stats

import (
	"math"
	"testing"
)

// The bounds are scipy's: ttest_1samp's confidence_interval, and t.interval at 0.99 for three more values.
func TestStudentAgreesWithScipy(t *testing.T) {
	for _, c := range []struct {
		values []float64
		want   [4]float64
	}{
		{[]float64{1, 2}, [4]float64{-4.853102368216048, 7.853102368216048, -39.59024973294119, 42.59024973294119}},
		{[]float64{0.2, 0.5, 0.3}, [4]float64{-0.04612497002164029, 0.7127916366883069, -0.9045120958429411, 1.5711787625096076}},
		{[]float64{-3, 1.5, 2, 8, -0.25}, [4]float64{-3.3821870773899927, 6.682187077389992, -11.976876412611361, 15.276876412611362}},
		{[]float64{1e9, 1e9 + 1, 1e9 + 3, 1e9 + 4}, [4]float64{999999999.0948373, 1000000004.9051627, 999999993.8552411, 1000000010.1447589}},
	} {
		_, mean := Student(c.values)
		next := Foretell(c.values, 3)
		for i, got := range [4]float64{mean[0], mean[1], next[0], next[1]} {
			if math.Abs(got-c.want[i]) > 1e-6 {
				t.Errorf("%v: bound %d is %v, want %v", c.values, i, got, c.want[i])
			}
		}
	}
}
