package stats

import (
	"math"
	"math/rand/v2"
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

// The values are scipy's: binomtest(wins, wins+losses).pvalue.
func TestTwoSidedSignTestAgreesWithScipy(t *testing.T) {
	for counts, want := range map[[2]int]float64{
		{0, 0}: 1, {1, 0}: 1, {5, 0}: 0.0625, {6, 0}: 0.03125, {3, 3}: 1, {9, 8}: 1,
		{12, 2}: 0.012939453125, {2, 12}: 0.012939453125, {60, 40}: 0.056887933640980784, {5100, 4900}: 0.046585527704947276,
	} {
		if got := TwoSidedSignTest(counts[0], counts[1]); math.Abs(got/want-1) > 1e-9 {
			t.Errorf("%v: got %v, want %v", counts, got, want)
		}
	}
}

// scipy has no interval for paired rates, so these invert the score test with its minimize_scalar and brentq.
func TestPairedIntervalAgreesWithScipy(t *testing.T) {
	for counts, want := range map[[3]int][2]float64{
		{12, 2, 50}:    {0.061112, 0.344709},
		{0, 0, 50}:     {-0.071348, 0.071348},
		{50, 0, 50}:    {0.857305, 1.000000},
		{0, 0, 1}:      {-0.793451, 0.793451},
		{6, 0, 6}:      {0.219331, 1.000000},
		{1, 8, 100}:    {-0.141769, -0.014315},
		{97, 0, 100}:   {0.897123, 0.989745},
		{30, 25, 1000}: {-0.009837, 0.020106},
	} {
		if got := PairedInterval(counts[0], counts[1], counts[2]); math.Abs(got[0]-want[0])+math.Abs(got[1]-want[1]) > 2e-6 {
			t.Errorf("%v: got %v, want %v", counts, got, want)
		}
	}
}

func TestPairedIntervalHoldsTheTruthAboutAsOftenAsItSays(t *testing.T) {
	const draws, cases = 2000, 50
	r := rand.New(rand.NewPCG(1, 2))
	for _, chances := range [][2]float64{{0.06, 0.02}, {0.1, 0.1}, {0.5, 0.05}, {0.04, 0}} {
		held, gain := 0, chances[0]-chances[1]
		for range draws {
			wins, losses := 0, 0
			for range cases {
				if x := r.Float64(); x < chances[0] {
					wins++
				} else if x < chances[0]+chances[1] {
					losses++
				}
			}
			if interval := PairedInterval(wins, losses, cases); interval[0] <= gain && gain <= interval[1] {
				held++
			}
		}
		if held < draws*93/100 {
			t.Errorf("%v: held %d of %d", chances, held, draws)
		}
	}
}
