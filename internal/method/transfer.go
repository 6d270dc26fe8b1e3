package method

import (
	"cmp"
	"context"
	"slices"
)

// transfer has each task tried with each edition of a frozen library, and with none.
func transfer(ctx context.Context, s *study) ([]entry, error) {
	// The last edition is the result, as the end of a scaling curve.
	editions := slices.Clone(s.Editions)
	if slices.Reverse(editions); s.Control {
		editions = append(editions, Edition{Tag: "no library"})
	}
	var stints []stint
	var entries []entry
	// Task by task, so that a budget which runs out leaves no arm with fewer tasks than another.
	for _, g := range s.grounds {
		for i, edition := range editions {
			stints = append(stints, stint{key: s.key("transfer", g.ID, i+1), ground: g, from: g.start, skills: edition.Skills, number: i, unpractised: !s.Practice})
			entries = append(entries, entry{ground: g, arm: cmp.Or(edition.Tag, "library"), skills: edition.Skills})
		}
	}
	act := s.act
	if s.Interactive {
		act = s.interact
	}
	works, err := act(ctx, stints...)
	for i, work := range works {
		entries[i].work = work
	}
	return entries, err
}
