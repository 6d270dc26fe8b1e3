package library

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// How much of their wording two texts share, from 0 to 1, when they are called:
const (
	related     = 0.3
	sameTrigger = 0.5
	sameAdvice  = 0.7
	sameSkill   = 0.85
)

const mostAlike = 3

// A meaning is as much of a skill as its words tell. It knows no synonyms.
type meaning struct {
	trigger, whole set
	advice         []clause
	numbers        []string
}

// A clause is one piece of advice, for or against something.
type clause struct {
	text    string
	terms   set
	against bool
}

var (
	clauseEnd = regexp.MustCompile(`(?i)[.;:,!?](?:\s|$)|\n\s*(?:\n|[-*] )|\b(?:but|because|and|then)\b`)
	negation  = regexp.MustCompile(`(?i)\b(?:not|never|avoid|without|cannot|instead of|rather than|\w+n['’]t)\b`)
	number    = regexp.MustCompile(`-?\d*\.?\d+`)
	// opposites turn advice for one thing into advice against another.
	opposites = map[string]string{
		"decrease": "increase", "reduce": "increase", "lower": "higher", "less": "more", "fewer": "more", "smaller": "larger",
		"shorter": "longer", "slower": "faster", "slowly": "quickly", "loosen": "tighten", "disable": "enable", "below": "above",
	}
)

func meaningOf(s Skill) meaning {
	page := readPage(s.Body)
	sections := page.sections()
	m := meaning{trigger: newSet(termsOf(s.Description, sections[when])), whole: newSet(termsOf(s.Description, page.content()))}
	m.numbers = sortedSet(number.FindAllString(s.Body, -1))
	advice := sections[repair]
	if advice == "" {
		advice = page.prose()
	}
	for _, text := range clauseEnd.Split(advice, -1) {
		// "Push rather than pull" is for one thing and against another.
		at := append(negation.FindStringIndex(text), len(text), len(text))
		for _, c := range []clause{newClause(text, text[:at[0]], false), newClause(text, text[at[1]:], true)} {
			if len(c.terms) >= 2 {
				m.advice = append(m.advice, c)
			}
		}
	}
	return m
}

func newClause(text, part string, against bool) clause {
	var terms []term
	for word := range words(part) {
		if opposite, has := opposites[word]; has {
			word, against = opposite, !against
		}
		if !stopWords[word] && word != "always" {
			terms = append(terms, termOf(word))
		}
	}
	return clause{strings.TrimLeft(oneLine(text), "-* "), newSet(terms), against}
}

func (m meaning) says(c clause) bool {
	return slices.ContainsFunc(m.advice, func(own clause) bool { return own.against == c.against && own.terms.likeness(c.terms) >= sameAdvice })
}

// opposes finds opposed advice under alike triggers. A skill that itself says
// both, as of two steps, opposes nothing.
func (m meaning) opposes(other meaning) (ours, theirs string, opposed bool) {
	if m.trigger.likeness(other.trigger) < sameTrigger {
		return "", "", false
	}
	for _, a := range m.advice {
		for _, b := range other.advice {
			if a.against != b.against && a.terms.likeness(b.terms) >= sameAdvice && !m.says(b) && !other.says(a) {
				return a.text, b.text, true
			}
		}
	}
	return "", "", false
}

// repeats is strict, since the text of a duplicate is thrown away.
func (m meaning) repeats(other meaning) bool {
	if !slices.Equal(m.numbers, other.numbers) || m.trigger.likeness(other.trigger) < sameAdvice || m.whole.likeness(other.whole) < sameSkill {
		return false
	}
	return !slices.ContainsFunc(m.advice, func(c clause) bool { return !other.says(c) }) &&
		!slices.ContainsFunc(other.advice, func(c clause) bool { return !m.says(c) })
}

// Alike returns the few active skills into which a curator might fold s, most
// alike first, and whether the first says practically the same. One of the same
// name always leads.
func (l *Library) Alike(s Skill) (skills []Skill, duplicate bool) {
	m := meaningOf(s.tidy())
	var near []scored
	for _, e := range l.active() {
		score := (m.trigger.likeness(e.meaning().trigger) + m.whole.likeness(e.meaning().whole)) / 2
		if e.Name == s.Name {
			score = 3
		} else if m.repeats(e.meaning()) {
			score++
		}
		if score >= related {
			near = append(near, scored{e, score})
		}
	}
	best := bestFirst(near)
	return skillsOf(best[:min(len(best), mostAlike)]), len(best) > 0 && m.repeats(best[0].meaning())
}

// Clashes returns, for each draft, a sentence for the first few earlier ones
// that it repeats or seems to contradict.
func Clashes(drafts []Draft) [][]string {
	clashes := make([][]string, len(drafts))
	var names []string
	var meanings []meaning
	for i, draft := range drafts {
		s, err := ParseSkill(draft.Name, draft.Data)
		if err != nil {
			continue
		}
		m := meaningOf(s)
		for j := 0; j < len(names) && len(clashes[i]) < mostAlike; j++ {
			if m.repeats(meanings[j]) {
				clashes[i] = append(clashes[i], fmt.Sprintf("it says practically the same as %s; retire one of them", names[j]))
			} else if ours, theirs, opposed := m.opposes(meanings[j]); opposed {
				clashes[i] = append(clashes[i], fmt.Sprintf("it may contradict %s (%q against %q); say in each when it applies, or retire one", names[j], ours, theirs))
			}
		}
		names, meanings = append(names, s.Name), append(meanings, m)
	}
	return clashes
}
