package archive

import (
	"cmp"
	"slices"

	"etude/internal/task"
)

// A Moment is a score, and how far the run had come when it was reached.
type Moment struct {
	Spent task.Usage
	// Played counts all episodes so far, not only those that a budget counts.
	Played int
	Value  float64
}

func (e *Episode) moment(value float64) Moment { return Moment{e.spent, e.ID, value} }

// End is the run's latest moment.
func (r *Run) End(value float64) Moment { return Moment{r.Usage, r.lastEpisode(), value} }

// Best returns each moment at which the best score on a split rose, among the
// programs that played all of it. Over several tasks it is the mean of their pass
// rates, in which a task with no score yet counts as none passed.
func (r *Run) Best(tasks []*Task, split task.Split) (moments []Moment) {
	if r.IsClimb() && len(tasks) == 1 {
		return r.climbed(tasks[0], split)
	}
	var plays []*Play
	for _, t := range tasks {
		for _, p := range t.order {
			if p.split == split && p.whole() && p.Score().Scored {
				plays = append(plays, p)
			}
		}
	}
	slices.SortFunc(plays, func(a, b *Play) int { return a.widened.ID - b.widened.ID })
	best := map[*Task]float64{}
	for _, p := range plays {
		if top, has := best[p.task]; !has || p.task.Merit(p.score.Value) > p.task.Merit(top) {
			best[p.task] = p.score.Value
			var sum float64
			for _, t := range tasks {
				sum += best[t]
			}
			moments = append(moments, p.widened.moment(sum/float64(len(tasks))))
		}
	}
	return moments
}

// climbed follows the commits, since under noise the best reading is mostly luck.
func (r *Run) climbed(t *Task, split task.Split) (moments []Moment) {
	if choosing := len(t.cases[task.Val]) > 0; choosing != (split == task.Val) {
		return nil
	}
	if p := t.Play(r.Start(t.ID), split); p != nil && p.Score().Scored {
		moments = append(moments, p.widened.moment(p.score.Value))
	}
	for _, n := range t.Nodes {
		if p := t.Play(n.Tree, split); n.Kept && p != nil && n.Trial != nil && n.Trial.Score != nil {
			moments = append(moments, p.widened.moment(*n.Trial.Score))
		}
	}
	return moments
}

// Practice returns the pass rate of the latest dev episodes as it went, and how many each value stands on.
func (r *Run) Practice(tasks []*Task) (moments []Moment, window int) {
	const fewest, mostMoments = 20, 120
	var episodes []*Episode
	for _, e := range r.Episodes {
		if e.Split == task.Dev && (len(tasks) > 1 || e.Task == tasks[0]) && len(e.Task.Goals) == 0 {
			episodes = append(episodes, e)
		}
	}
	window = max(fewest, len(episodes)/40/10*10)
	passed, stride := 0, 1+len(episodes)/mostMoments
	for i, e := range episodes {
		if e.Outcome == task.Pass {
			passed++
		}
		if i >= window && episodes[i-window].Outcome == task.Pass {
			passed--
		}
		// A batch's episodes share one moment, so only its last can stand for it.
		if last := e.Episodes[len(e.Episodes)-1] == e; i+1 >= window && last && (len(moments) == 0 || e.ID-moments[len(moments)-1].Played >= stride) {
			moments = append(moments, e.moment(float64(passed)/float64(window)))
		}
	}
	return moments, window
}

// A Cause is a way in which episodes failed.
type Cause struct {
	Outcome task.Outcome
	Text    string
	Count   int
}

// Causes counts failures by their cause, the commonest first.
func Causes(episodes []*Episode) (causes []Cause) {
	counts := map[Cause]int{}
	for _, e := range episodes {
		if e.Outcome != task.Pass {
			counts[Cause{Outcome: e.Outcome, Text: e.Cause}]++
		}
	}
	for cause, count := range counts {
		cause.Count = count
		causes = append(causes, cause)
	}
	slices.SortFunc(causes, func(a, b Cause) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Text, b.Text), cmp.Compare(a.Outcome, b.Outcome))
	})
	return causes
}

// Counterpart returns the episode that tells most beside another, or nil. It has
// the opposite verdict, and if it can the same program, else the same case.
func (r *Run) Counterpart(e *Episode) (best *Episode) {
	top := -1
	for _, other := range r.Episodes {
		if other.Task != e.Task || other.Tree == "" || (other.Outcome == task.Pass) == (e.Outcome == task.Pass) {
			continue
		}
		rank := 0
		for _, shared := range []bool{other.Tree == e.Tree, other.Case == e.Case, other.Split == e.Split, other.Batch == e.Batch} {
			if rank *= 2; shared {
				rank++
			}
		}
		if rank > top {
			best, top = other, rank
		}
	}
	return best
}
