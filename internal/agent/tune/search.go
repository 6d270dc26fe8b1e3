package tune

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"

	"etude/internal/readout"
	"etude/internal/task"
)

const (
	// generations is how many a search aims for. Episodes beyond that go to
	// more cases for each sample.
	generations = 12
	// finalShare is the part of the episodes that is kept for choosing the answer.
	finalShare = 0.25
	finalists  = 4
)

// A search spends a number of episodes on finding the best point of the unit cube.
type search struct {
	random *rand.Rand
	goals  []task.Goal
	dev    []task.Case
	left   int
	play   func(ctx context.Context, point []float64, cases []task.Case) ([]task.Episode, error)
	log    func(line string)

	deck []task.Case
}

// An entrant is a point and what it has played.
type entrant struct {
	name     string
	point    []float64
	episodes []task.Episode
}

func (s *search) better(a, b *entrant) int { return task.Compare(s.goals, a.episodes, b.episodes) }

func (s *search) merit(best *entrant) string {
	if len(s.goals) == 0 {
		return ""
	}
	return "; at best " + readout.Tally(s.goals, best.episodes)
}

// run returns its best point so far even with an error.
func (s *search) run(ctx context.Context, start []float64) ([]float64, error) {
	strategy := newCMA(start, s.random)
	size := strategy.population()
	reserve := min(int(finalShare*float64(s.left)), finalists*len(s.dev))
	each := min(max(1, (s.left-reserve)/(size*generations)), len(s.dev))

	var champions []*entrant
	best := start
	for perfect := 0; s.left-reserve >= size*each && perfect < 2; {
		var samples []*entrant
		for _, point := range strategy.ask() {
			samples = append(samples, &entrant{name: fmt.Sprintf("the best of generation %d", len(champions)+1), point: point})
		}
		if err := s.playAll(ctx, samples, s.deal(each)); err != nil {
			return best, err
		}
		ranking, passed := make([]int, size), 0
		for i, sample := range samples {
			ranking[i], passed = i, passed+task.Passed(sample.episodes)
		}
		slices.SortStableFunc(ranking, func(a, b int) int { return s.better(samples[a], samples[b]) })
		strategy.tell(ranking)
		champions, best = append(champions, samples[ranking[0]]), strategy.centre()
		s.log(fmt.Sprintf("generation %d: %d/%d passed%s", len(champions), passed, size*each, s.merit(samples[ranking[0]])))
		// When everything passes, the ranking is chance and teaches nothing.
		if perfect++; passed < size*each || len(s.goals) > 0 {
			perfect = 0
		}
	}
	if len(champions) == 0 {
		s.log(fmt.Sprintf("%d episodes are too few for a generation of %d; the program stays as it was", s.left, size))
		return start, nil
	}
	// The first guess comes first, so that only a better point replaces it.
	field := []*entrant{{name: "the first guess", point: start}, {name: "the search's centre", point: best}}
	for _, champion := range champions[max(0, len(champions)-(finalists-2)):] {
		field = append(field, &entrant{name: champion.name, point: champion.point})
	}
	winner, err := s.final(ctx, field)
	if err != nil || len(winner.episodes) == 0 {
		return best, err
	}
	s.log(fmt.Sprintf("kept %s: %s", winner.name, readout.Tally(s.goals, winner.episodes)))
	return winner.point, nil
}

// final plays entrants afresh on the same cases, halving the field each round,
// because a sample's own score is what got it chosen.
func (s *search) final(ctx context.Context, field []*entrant) (*entrant, error) {
	s.deck = nil
	for unplayed := len(s.dev); len(field) > 1; field = field[:(len(field)+1)/2] {
		count := min(s.left/len(field), unplayed)
		if len(field) > 2 {
			count = (count + 1) / 2
		}
		unplayed -= count
		if err := s.playAll(ctx, field, s.deal(count)); err != nil {
			return nil, err
		}
		slices.SortStableFunc(field, s.better)
	}
	return field[0], nil
}

// deal takes different cases from a shuffled deck, so that all get their turn.
func (s *search) deal(count int) []task.Case {
	if len(s.deck) < count {
		s.deck = slices.Clone(s.dev)
		s.random.Shuffle(len(s.deck), func(i, j int) { s.deck[i], s.deck[j] = s.deck[j], s.deck[i] })
	}
	hand := s.deck[:count]
	s.deck = s.deck[count:]
	return hand
}

func (s *search) playAll(ctx context.Context, field []*entrant, cases []task.Case) error {
	s.left -= len(field) * len(cases)
	group, ctx := errgroup.WithContext(ctx)
	for _, e := range field {
		group.Go(func() error {
			episodes, err := s.play(ctx, e.point, cases)
			e.episodes = append(e.episodes, episodes...)
			return err
		})
	}
	return group.Wait()
}
