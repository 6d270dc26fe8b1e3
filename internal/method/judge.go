package method

import (
	"context"
	"slices"

	"etude/internal/lab"
	"etude/internal/library"
	"etude/internal/stats"
	"etude/internal/task"
)

// judge returns each task's result. If there is more than one entry for a task, it records them all as arms.
func (s *study) judge(ctx context.Context, c *climb, entries []entry) (results []task.Result, err error) {
	var arms []task.Arm
	known := map[[2]string]task.Result{}
	for _, e := range entries {
		program := [2]string{e.ID, e.work.Tree}
		first := !slices.ContainsFunc(results, func(r task.Result) bool { return r.Task == e.ID })
		result, played := known[program]
		switch {
		case first && e.lands && c != nil:
			result, err = c.deliver(ctx, e.work)
		case first && c != nil:
			if result, err = e.judge(ctx, "judge/"+e.ID, e.work.Tree); err == nil {
				err = e.exhibit(ctx, result.Program)
			}
		case first:
			result, err = e.judge(ctx, "judge/"+e.ID, e.work.Tree)
		case !played:
			result, err = e.judge(ctx, under("judge", e.ID, e.work.Tree), e.work.Tree)
		}
		if err != nil {
			return nil, err
		}
		known[program] = result
		if result.Library, result.Adapter = digest(e.skills), s.Adapter; first {
			results = append(results, result)
		}
		arms = append(arms, task.Arm{
			Place: task.Place{Key: under(e.ID, e.repeat, e.arm), Task: e.ID, Repeat: e.repeat},
			Name:  e.arm, Result: result, Usage: e.work.Usage, FirstSuccess: e.work.FirstSuccess, Note: e.work.Note,
		})
	}
	if len(arms) == len(results) && !s.Practice {
		return results, nil
	}
	for _, arm := range arms {
		if err := lab.Find(ctx, s.lab, arm); err != nil {
			return nil, err
		}
	}
	return results, lab.Find(ctx, s.lab, means(entries, arms))
}

// digest is empty for a library that gives an agent nothing.
func digest(skills *library.Library) string {
	if skills.Len() == 0 && skills.Adapter() == "" {
		return ""
	}
	return skills.Digest()
}

// means returns each arm's score over all tasks and, between repeats, on each. One without a score has no mean.
func means(entries []entry, arms []task.Arm) (all []task.Mean) {
	last := entries[len(entries)-1].repeat
	type group struct{ arm, task string }
	scores, unscored := map[group][][]float64{}, map[group]bool{}
	for i, arm := range arms {
		for _, g := range []group{{arm.Name, ""}, {arm.Name, arm.Task}}[:min(2, last)] {
			if scores[g] == nil {
				scores[g] = make([][]float64, last)
				all = append(all, task.Mean{Arm: g.arm, Task: g.task, Sources: len(entries[i].skills.Sources())})
			}
			scores[g][arm.Repeat-1] = append(scores[g][arm.Repeat-1], arm.Result.Score)
			unscored[g] = unscored[g] || !arm.Result.Scored()
		}
	}
	for i := range all {
		m := &all[i]
		for _, repeat := range scores[group{m.Arm, m.Task}] {
			mean, _ := stats.Student(repeat)
			m.Repeats = append(m.Repeats, mean)
		}
		var interval [2]float64
		if m.Score, interval = stats.Student(m.Repeats); len(entries[0].Goals) == 0 {
			interval = [2]float64{max(0, interval[0]), min(1, interval[1])}
		}
		if last > 1 {
			m.Interval = &interval
		}
	}
	return slices.DeleteFunc(all, func(m task.Mean) bool { return unscored[group{m.Arm, m.Task}] })
}
