package tune

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"

	"etude/internal/task"
)

var goal = []float64{0.2, 0.95, 0.5, 0.7}

// bowl is narrow and slanted, so that only a search that learns its shape gets far.
func bowl(point []float64) (sum float64) {
	slant := 0.0
	for i, x := range point {
		sum, slant = sum+(x-goal[i])*(x-goal[i]), slant+x-goal[i]
	}
	return sum + 1000*slant*slant
}

func TestCMAConvergesOnAQuadratic(t *testing.T) {
	for seed := range uint64(5) {
		c := newCMA([]float64{0.9, 0.1, 0.1, 0.1}, rand.New(rand.NewPCG(seed, 0)))
		for range 250 {
			points := c.ask()
			ranking := make([]int, len(points))
			for i, point := range points {
				if ranking[i] = i; floats.Min(point) < 0 || floats.Max(point) > 1 {
					t.Fatalf("%v is outside the cube", point)
				}
			}
			slices.SortFunc(ranking, func(a, b int) int { return cmp.Compare(bowl(points[a]), bowl(points[b])) })
			c.tell(ranking)
		}
		if !floats.EqualApprox(c.centre(), goal, 1e-5) {
			t.Errorf("seed %d ends at %v", seed, c.centre())
		}
	}
}

// searchFrom passes the points near the goal, and gives the others their progress.
func searchFrom(t *testing.T, start []float64, seed uint64, episodes int) []float64 {
	var played atomic.Int64
	s := search{
		random: rand.New(rand.NewPCG(seed, 0)), dev: task.Seeds(101, 125), left: episodes, log: func(string) {},
		play: func(_ context.Context, point []float64, cases []task.Case) ([]task.Episode, error) {
			played.Add(int64(len(cases)))
			e := task.Episode{Outcome: task.Fail, Progress: math.Exp(-floats.Distance(point, goal, 2))}
			if floats.Distance(point, goal, 2) < 0.2 {
				e = task.Episode{Outcome: task.Pass, Score: 1}
			}
			return slices.Repeat([]task.Episode{e}, len(cases)), nil
		},
	}
	best, err := s.run(t.Context(), start)
	if err != nil || played.Load() > int64(episodes) {
		t.Fatalf("played %d of %d episodes: %v", played.Load(), episodes, err)
	}
	return best
}

func TestSameSeedSameSearch(t *testing.T) {
	start := []float64{0.9, 0.1, 0.1, 0.1}
	first, again, other := searchFrom(t, start, 1, 240), searchFrom(t, start, 1, 240), searchFrom(t, start, 2, 240)
	if !slices.Equal(first, again) || slices.Equal(first, other) || floats.Distance(first, goal, 2) > 0.2 {
		t.Errorf("seed 1 gave %v and %v; seed 2 gave %v", first, again, other)
	}
}

func TestAGoodFirstGuessStaysWithinAnyBudget(t *testing.T) {
	for episodes := range 150 {
		if best := searchFrom(t, goal, 0, episodes); !slices.Equal(best, goal) {
			t.Errorf("%d episodes: the first guess gave way to %v", episodes, best)
		}
	}
}
