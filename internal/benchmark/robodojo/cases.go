package robodojo

import (
	"fmt"
	"slices"
	"strconv"

	"etude/internal/task"
)

// A case is a number, so that ranges of them can be written: its layout's id,
// plus perSet times its set, plus randomHalf if it is of that half.
const (
	perSet     = 1000
	randomHalf = 500
)

// A shelf is the layouts that one launch can reach: one half of one set.
type shelf struct {
	set    int
	random bool
}

func (s shelf) caseOf(layout int) task.Case {
	if s.random {
		layout += randomHalf
	}
	return task.Case(strconv.Itoa(s.set*perSet + layout))
}

// name is the task's, as RoboDojo launches it.
func (s shelf) name(l listing) string {
	if s.random {
		return l.name + "_random"
	}
	return l.name
}

func (l listing) parse(c task.Case) (s shelf, layout int, err error) {
	number, _ := strconv.Atoi(string(c))
	s, layout = shelf{number / perSet, number%perSet >= randomHalf}, number%randomHalf
	if number >= 0 && s.caseOf(layout) == c && s.set <= practiceSet && layout < l.count() && slices.Contains(l.halves(), s.random) {
		return s, layout, nil
	}
	var all []task.Case
	for set := range practiceSet + 1 {
		for _, random := range l.halves() {
			for layout := range l.count() {
				all = append(all, shelf{set, random}.caseOf(layout))
			}
		}
	}
	return s, 0, fmt.Errorf("%s%s has no case %.20q; its layouts are %s", prefix, l.name, c, task.FormatCases(all))
}

// shelve sorts cases by the launch that each needs, in the order in which RoboDojo plays them.
func (l listing) shelve(cases []task.Case) (map[shelf][]int, error) {
	shelves := map[shelf][]int{}
	for _, c := range cases {
		s, layout, err := l.parse(c)
		if err != nil {
			return nil, err
		}
		shelves[s] = append(shelves[s], layout)
		slices.Sort(shelves[s])
	}
	return shelves, nil
}
