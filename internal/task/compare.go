package task

import (
	"cmp"
	"slices"
)

// Compare is negative if a is better than b, which played the same cases. With
// goals, more passes come first and then the goals in order. Without, the score
// decides, and then how near the failures came.
func Compare(goals []Goal, a, b []Episode) int {
	if len(goals) > 0 {
		return cmp.Or(Passed(b)-Passed(a), slices.Compare(Merits(goals, b), Merits(goals, a)))
	}
	var score, progress float64
	for i, e := range a {
		score += b[i].Score - e.Score
		progress += b[i].nearness() - e.nearness()
	}
	return cmp.Or(cmp.Compare(score, 0), cmp.Compare(progress, 0))
}

func (e Episode) nearness() float64 {
	if e.Outcome == Pass {
		return 1
	}
	return e.Progress
}
