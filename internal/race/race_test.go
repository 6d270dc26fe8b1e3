package race

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"etude/internal/task"
)

// A table holds each entrant's episode on each of the cases from 0.
type table [][]task.Episode

func newTable(entrants, cases int, episode func(entrant, c int) task.Episode) table {
	all := make(table, entrants)
	for entrant := range all {
		for i, c := range task.Seeds(0, cases-1) {
			e := episode(entrant, i)
			e.Case = c
			all[entrant] = append(all[entrant], e)
		}
	}
	return all
}

func TestEpisodesForeseesARace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entrants, cases := rapid.IntRange(1, 12).Draw(t, "entrants"), rapid.IntRange(1, 30).Draw(t, "cases")
		all := newTable(entrants, cases, func(int, int) task.Episode { return passing(true) })
		standings, err := Run(t.Context(), nil, entrants, task.Seeds(0, cases-1), all.play)
		played := 0
		for _, s := range standings {
			played += len(s.Episodes)
		}
		if want := Episodes(entrants, cases); err != nil || played != want {
			t.Fatalf("played %d, foresaw %d; %v", played, want, err)
		}
	})
}

func passing(passed bool) task.Episode {
	if passed {
		return task.Episode{Outcome: task.Pass, Score: 1}
	}
	return task.Episode{Outcome: task.Fail}
}

func (all table) play(_ context.Context, entrant, _ int, cases []task.Case) (episodes []task.Episode, err error) {
	// So that plays finish in another order each time.
	for range rand.IntN(3) {
		runtime.Gosched()
	}
	for _, c := range cases {
		i, _ := strconv.Atoi(string(c))
		episodes = append(episodes, all[entrant][i])
	}
	return episodes, nil
}

func order(standings []Standing) (entrants []int) {
	for _, s := range standings {
		entrants = append(entrants, s.Entrant)
	}
	return entrants
}

func TestAnyRaceKeepsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entrants, count := rapid.IntRange(0, 1024).Draw(t, "entrants"), rapid.IntRange(1, 40).Draw(t, "cases")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		all := newTable(entrants, count, func(int, int) task.Episode { return passing(random.IntN(2) == 0) })
		cases := task.Seeds(0, count-1)
		rungs, asked := make([]int, entrants), make([][]task.Case, entrants)
		standings, err := Run(t.Context(), nil, entrants, cases, func(ctx context.Context, entrant, rung int, cases []task.Case) ([]task.Episode, error) {
			if rungs[entrant]++; rung != rungs[entrant] || len(cases) == 0 {
				t.Errorf("play %d of entrant %d is rung %d, on %v", rungs[entrant], entrant, rung, cases)
			}
			asked[entrant] = append(asked[entrant], cases...)
			return all.play(ctx, entrant, rung, cases)
		})
		if err != nil || len(standings) != entrants || len(slices.Compact(slices.Sorted(slices.Values(order(standings))))) != entrants {
			t.Fatalf("got %v, %v", order(standings), err)
		}
		for place, s := range standings {
			played := len(s.Episodes)
			if played == 0 || place < Finalists && played < count ||
				!slices.Equal(asked[s.Entrant], cases[:played]) || !reflect.DeepEqual(s.Episodes, all[s.Entrant][:played]) {
				t.Fatalf("place %d was asked for %v, and has %v", place, asked[s.Entrant], s.Episodes)
			}
			for _, above := range standings[:place] {
				lead := task.Passed(above.Episodes[:min(played, len(above.Episodes))]) - task.Passed(s.Episodes)
				if len(above.Episodes) < played || lead < 0 || lead == 0 && above.Entrant > s.Entrant {
					t.Fatalf("%v stands above %v", above, s)
				}
			}
		}
		if again, _ := Run(t.Context(), nil, entrants, cases, all.play); !reflect.DeepEqual(again, standings) {
			t.Fatalf("got %v, then %v", order(standings), order(again))
		}
	})
}

func TestEightEntrantsCostAtMostHalf(t *testing.T) {
	for count := 6; count <= 100; count++ {
		all := newTable(8, count, func(int, int) task.Episode { return passing(true) })
		standings, err := Run(t.Context(), nil, 8, task.Seeds(0, count-1), all.play)
		played := 0
		for _, s := range standings {
			played += len(s.Episodes)
		}
		if err != nil || played > 8*count/2 {
			t.Errorf("%d cases: played %d episodes: %v", count, played, err)
		}
	}
}

func TestGoalsOrderTheField(t *testing.T) {
	seconds := []float64{3, 9, 1, 4, 2}
	all := newTable(5, 10, func(entrant, _ int) task.Episode { return task.Episode{Outcome: task.Pass, Score: seconds[entrant]} })
	standings, err := Run(t.Context(), []task.Goal{{Metric: task.ScoreMetric, Minimize: true}}, 5, task.Seeds(0, 9), all.play)
	if got := order(standings); err != nil || !slices.Equal(got, []int{2, 4, 0, 3, 1}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnErrorStopsThoseBesideIt(t *testing.T) {
	var started sync.WaitGroup
	started.Add(4)
	_, err := Run(t.Context(), nil, 4, task.Seeds(0, 9), func(ctx context.Context, entrant, _ int, _ []task.Case) ([]task.Episode, error) {
		started.Done()
		if started.Wait(); entrant == 2 {
			return nil, task.ErrBudget
		}
		<-ctx.Done()
		return nil, ctx.Err()
	})
	if !errors.Is(err, task.ErrBudget) {
		t.Errorf("got %v", err)
	}
}

func TestMissingEpisodesAreAnError(t *testing.T) {
	_, err := Run(t.Context(), nil, 1, task.Seeds(0, 9), func(context.Context, int, int, []task.Case) ([]task.Episode, error) {
		return []task.Episode{passing(true)}, nil
	})
	if err == nil {
		t.Error("one episode passed for ten")
	}
}
