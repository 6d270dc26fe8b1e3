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

// scipy has no interval for paired rates, so these join its Wilson intervals and its pearsonr by Newcombe's rule.
func TestDifferenceAgreesWithScipy(t *testing.T) {
	for pairs, want := range map[Pairs][2]float64{
		{36, 2, 12, 0}:  {0.05692958400323875, 0.3404276029749408},
		{20, 2, 12, 16}: {0.056156424841748265, 0.32920699540014053},
		{50, 0, 0, 0}:   {-0.07134759913335875, 0.07134759913335875},
		{0, 0, 50, 0}:   {0.8990992576628452, 1},
		{0, 0, 0, 1}:    {-0.7934506856227626, 0.7934506856227626},
		{30, 0, 0, 20}:  {-0.04038033158297433, 0.04038033158297435},
		{90, 8, 1, 1}:   {-0.1425579533125777, -0.007357040536135853},
		{2, 0, 97, 1}:   {0.9030656974166016, 0.9866723759475092},
	} {
		if _, got := pairs.Difference(); math.Abs(got[0]-want[0])+math.Abs(got[1]-want[1]) > 1e-12 {
			t.Errorf("%v: got %v, want %v", pairs, got, want)
		}
	}
}

func TestDifferenceHoldsTheTruthAboutAsOftenAsItSays(t *testing.T) {
	const draws, cases = 2000, 50
	r := rand.New(rand.NewPCG(1, 2))
	for _, chances := range [][3]float64{{0.9, 0.02, 0.06}, {0.4, 0.1, 0.1}, {0.1, 0.05, 0.5}, {0.5, 0, 0.04}} {
		held := 0
		for range draws {
			var p Pairs
			for range cases {
				switch x := r.Float64(); {
				case x < chances[0]:
					p.Both++
				case x < chances[0]+chances[1]:
					p.OnlyA++
				case x < chances[0]+chances[1]+chances[2]:
					p.OnlyB++
				default:
					p.Neither++
				}
			}
			if _, interval := p.Difference(); interval[0] <= chances[2]-chances[1] && chances[2]-chances[1] <= interval[1] {
				held++
			}
		}
		if held < draws*93/100 {
			t.Errorf("%v: held %d of %d", chances, held, draws)
		}
	}
}
