package library

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"etude/internal/git"
)

const (
	indexed, shelved = 12, 50
	// longestSummary bounds a description in the index, which every prompt pays for.
	longestSummary = 300
	// BM25's usual constants.
	saturation, lengthWeight = 1.2, 0.75
)

// wordsOf counts the name and the description thrice: they say what a skill is for.
func wordsOf(s Skill) bag {
	return newBag(append(slices.Repeat(termsOf(s.Name, s.Description), 3), termsOf(s.Body)...))
}

type scored struct {
	*entry
	score float64
}

func bestFirst(all []scored) (entries []*entry) {
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	for _, s := range all {
		entries = append(entries, s.entry)
	}
	return entries
}

// relevance scores every active skill by BM25.
func (l *Library) relevance(query string) (all []scored) {
	asked, entries := newSet(termsOf(query)), l.active()
	holders, total, n := make([]float64, len(asked)), 1.0, float64(len(entries))
	for _, e := range entries {
		total += float64(e.words().size)
		for i := range asked.shared(e.words().terms) {
			holders[i]++
		}
	}
	rarity := make([]float64, len(asked))
	for i, held := range holders {
		rarity[i] = math.Log1p((n - held + 0.5) / (held + 0.5))
	}
	for _, e := range entries {
		words, score := e.words(), 0.0
		damping := saturation * (1 - lengthWeight + lengthWeight*float64(words.size)*n/total)
		for i, j := range asked.shared(words.terms) {
			count := float64(words.counts[j])
			score += rarity[i] * count * (saturation + 1) / (count + damping)
		}
		all = append(all, scored{e, score})
	}
	return all
}

// Search returns the active skills that share a word with a query, best first.
func (l *Library) Search(query string) []Skill {
	return skillsOf(bestFirst(slices.DeleteFunc(l.relevance(query), func(s scored) bool { return s.score == 0 })))
}

// trust scales relevance by a skill's status and grades.
func (l *Library) trust(e *entry) float64 {
	useful, misled, _ := l.tally(e.Name)
	trust := 2 * float64(useful+1) / float64(useful+misled+2)
	switch e.Status {
	case Provisional:
		return trust * 0.6
	case Unverified:
		return trust * 0.8
	}
	return trust
}

// Shelf returns what a workspace gets for a task: an index of the best few
// skills, and the files of more. The names in first lead. A provisional skill
// earns its place by relevance, or a large library would never show one, and is
// then listed after the others.
func (l *Library) Shelf(query string, first ...string) (index string, files git.Files) {
	all := l.relevance(query)
	if len(all) == 0 {
		return "", nil
	}
	for i, s := range all {
		// A little for every skill, so that grades order those that match nothing.
		all[i].score = (s.score + 0.01) * l.trust(s.entry)
	}
	place := func(e *entry) int {
		if at := slices.Index(first, e.Name); at >= 0 {
			return at
		}
		return len(first)
	}
	ranked := bestFirst(all)
	slices.SortStableFunc(ranked, func(a, b *entry) int { return place(a) - place(b) })
	ranked, files = ranked[:min(len(ranked), shelved)], git.Files{}
	for _, e := range ranked {
		maps.Copy(files, e.Folder())
	}
	var lead, last strings.Builder
	for _, e := range ranked[:min(len(ranked), indexed)] {
		part := &lead
		if e.Status == Provisional && place(e) == len(first) {
			part = &last
		}
		part.WriteString(indexLine(e, ranked))
	}
	if more := len(ranked) - indexed; more > 0 {
		fmt.Fprintf(&last, "\n%d more are in the same folder", more)
		if len(all) > shelved {
			fmt.Fprintf(&last, ", and %d that fit this task less were left out", len(all)-shelved)
		}
		last.WriteString(".\n")
	}
	return lead.String() + last.String(), files
}

func shortened(text string) string {
	if runes := []rune(text); len(runes) > longestSummary {
		return string(runes[:longestSummary]) + "…"
	}
	return text
}

func indexLine(e *entry, shelf []*entry) string {
	line := fmt.Sprintf("- `%s` (%s): %s", e.Name, e.Status, shortened(e.Description))
	for _, other := range shelf {
		if _, _, opposed := e.meaning().opposes(other.meaning()); opposed {
			return fmt.Sprintf("%s [may contradict `%s`]\n", line, other.Name)
		}
	}
	return line + "\n"
}
