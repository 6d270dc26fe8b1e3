package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// A simulation is an evaluator with Gaussian noise that counts its readings.
type simulation struct {
	random   *rand.Rand
	noise    []float64
	readings int
}

func (s *simulation) at(truth ...float64) Measure {
	return func() (Reading, error) {
		s.readings++
		reading := make(Reading, len(truth))
		for goal := range truth {
			reading[goal] = truth[goal] + s.noise[goal]*s.random.NormFloat64()
		}
		return reading, nil
	}
}

func (s *simulation) baseline(truth ...float64) *Bar {
	first, _ := s.at(truth...)()
	bar, _ := NewBar(first, true, s.at(truth...))
	return bar
}

func (s *simulation) challenge(bar *Bar, margin float64, incumbent, challenger []float64) *Bar {
	first, _ := s.at(challenger...)()
	next, _ := bar.Challenge(first, margin, s.at(challenger...), s.at(incumbent...))
	return next
}

// Run with -v, this prints the figures that docs/performance.md gives.
func TestKeepRule(t *testing.T) {
	const runs, changes = 1000, 50
	random := rand.New(rand.NewPCG(1, 2))
	var keeps, readings, early, late float64
	for range runs {
		sigma := math.Pow(10, random.Float64()*8-4)
		s := &simulation{random: random, noise: []float64{sigma}}
		same, better := []float64{100}, []float64{100 + 3*sigma}
		bar := s.baseline(same...)
		for range changes {
			if next := s.challenge(bar, 0, same, same); next != nil {
				bar, keeps = next, keeps+1
			}
		}
		readings += float64(s.readings)
		if s.challenge(bar, 0, same, better) != nil {
			late++
		}
		if s.challenge(s.baseline(same...), 0, same, better) != nil {
			early++
		}
	}
	t.Logf("%d idle changes: %.2f keeps in %.1f evaluations; a gain of 3σ is kept %.1f%% of the time as the first change, %.1f%% after them",
		changes, keeps/runs, readings/runs, 100*early/runs, 100*late/runs)
	if keeps/runs > 0.5 || readings/runs > 125 || early/runs < 0.9 || late/runs < 0.9 {
		t.Error("want at most 0.5 keeps in at most 125 evaluations, and at least 90% kept")
	}
}

func TestDeterministicEvaluatorPaysOnlyForTheCheck(t *testing.T) {
	s := &simulation{random: rand.New(rand.NewPCG(1, 2)), noise: []float64{0, 0}}
	incumbent := []float64{0.2, -5}
	bar := s.baseline(incumbent...)
	cases := []struct {
		challenger []float64
		margin     float64
		kept       bool
	}{
		{[]float64{0.2, -5}, 0, false},
		{[]float64{0.2, -4}, 0, true},
		{[]float64{0.1, 99}, 0, false},
		{[]float64{0.3, -99}, 0, true},
		{[]float64{0.3, -5}, 0.1, true},
		{[]float64{0.29, -5}, 0.1, false},
		{[]float64{0.2, -6}, 0, false},
		{[]float64{0.2, -6}, 0, false},
		{[]float64{0.2, -6}, 0, false},
	}
	for _, c := range cases {
		if kept := s.challenge(bar, c.margin, incumbent, c.challenger) != nil; kept != c.kept {
			t.Errorf("%v with margin %v: kept is %v", c.challenger, c.margin, kept)
		}
	}
	if want := checkReadings + len(cases); s.readings != want || bar.Noisy() {
		t.Errorf("took %d readings, want %d", s.readings, want)
	}
}

func TestNoisyLaterGoalNeverOutweighsAnEarlierOne(t *testing.T) {
	s := &simulation{random: rand.New(rand.NewPCG(3, 4)), noise: []float64{0, 1}}
	incumbent := []float64{0.9, 0}
	for range 200 {
		for challenger, want := range map[[2]float64]bool{{0.8, 50}: false, {0.9, 50}: true, {0.91, -50}: true, {0.9, -5}: false} {
			if kept := s.challenge(s.baseline(incumbent...), 0, incumbent, challenger[:]) != nil; kept != want {
				t.Fatalf("%v: kept is %v", challenger, kept)
			}
		}
	}
}

func TestLuckyReadingNeverBecomesTheBar(t *testing.T) {
	s := &simulation{random: rand.New(rand.NewPCG(5, 6)), noise: []float64{1}}
	next, _ := s.baseline(0).Challenge(Reading{1000}, 0, s.at(20), s.at(0))
	if next == nil || math.Abs(next.Merit(0)-20) > 2 {
		t.Errorf("the bar is %+v, want about 20", next)
	}
}

func TestBarFollowsAMachineThatSlows(t *testing.T) {
	s := &simulation{random: rand.New(rand.NewPCG(7, 8)), noise: []float64{1}}
	bar := s.baseline(0)
	for range staleAfter * BarReadings {
		s.challenge(bar, 0, []float64{-50}, []float64{-60})
	}
	if s.challenge(bar, 0, []float64{-50}, []float64{-40}) == nil {
		t.Errorf("a true gain was dropped; the bar is at %v", bar.Merit(0))
	}
}
