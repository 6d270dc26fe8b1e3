package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"etude/internal/archive"
	"etude/internal/chart"
	"etude/internal/stats"
	"etude/internal/task"
)

// ScoreAxis is that of a task's pass rate, or of its first goal.
func ScoreAxis(t *archive.Task) chart.Axis {
	if len(t.Goals) == 0 {
		return chart.Axis{Label: "pass rate", Unit: chart.Rate}
	}
	return chart.Axis{Label: t.Goals[0].Metric}
}

// Together returns the tasks whose scores have a mean: all, unless some have goals.
func Together(r *archive.Run) []*archive.Task {
	if slices.ContainsFunc(r.Tasks, func(t *archive.Task) bool { return len(t.Goals) > 0 }) {
		return r.Tasks[:1]
	}
	return r.Tasks
}

type cost struct {
	chart.Axis
	of func(archive.Moment) float64
}

// costs returns up to three of the things that a run spent, and recorded as it went.
func costs(r *archive.Run) (spent []cost) {
	for _, c := range []cost{
		{chart.Axis{Label: "time", Unit: chart.Seconds}, func(m archive.Moment) float64 { return m.Spent.Seconds }},
		{chart.Axis{Label: "tokens", Unit: chart.Count}, func(m archive.Moment) float64 { return float64(m.Spent.Tokens.Total()) }},
		{chart.Axis{Label: "dollars", Unit: chart.Dollars}, func(m archive.Moment) float64 { return m.Spent.USD }},
	} {
		if len(r.Stamps) > 0 && c.of(r.End(0)) > 0 {
			spent = append(spent, c)
		}
	}
	spent = append(spent, cost{chart.Axis{Label: "episodes", Unit: chart.Count}, func(m archive.Moment) float64 { return float64(m.Played) }})
	return spent[:min(len(spent), 3)]
}

// Progress returns the best score so far against each thing that was spent. It is empty until something has a score.
func Progress(r *archive.Run, tasks []*archive.Task) (charts []chart.Chart) {
	if len(tasks) == 0 {
		return nil
	}
	dev, val := r.Best(tasks, task.Dev), r.Best(tasks, task.Val)
	practice, window := r.Practice(tasks)
	title, trend, caption := "Best score", "faint", "The best of the programs that had played all of a split's cases."
	if len(dev)+len(val) == 0 {
		title, trend, caption = "Score", "dev", "No program played all of dev or val, so there is no best score to follow."
	} else if len(tasks) > 1 {
		caption += fmt.Sprintf(" The mean of %d tasks, in which one without a score counts as 0.", len(tasks))
	} else if r.IsClimb() {
		caption = "The score of the branch, after each commit."
	}
	for _, c := range costs(r) {
		points := func(moments []archive.Moment) (points []chart.Point) {
			reached := 0.0
			for _, m := range moments {
				reached = max(reached, c.of(m)) // batches may end in another order than they began
				points = append(points, chart.Point{X: reached, Y: m.Value})
			}
			return points
		}
		plot := chart.Chart{Title: title + " against " + c.Label, Caption: caption, X: c.Axis, Y: ScoreAxis(tasks[0]), Until: c.of(r.End(0))}
		plot.Add(chart.Series{Name: fmt.Sprintf("last %d dev episodes", window), Class: trend, Style: chart.Trend, Points: points(practice)})
		plot.Add(chart.Series{Name: "best on dev", Class: "dev", Style: chart.Steps, Points: points(dev)})
		plot.Add(chart.Series{Name: "best on val", Class: "val", Style: chart.Steps, Points: points(val)})
		plot.Add(chart.Series{Name: "held-out", Class: "heldout", Points: judged(tasks, plot.Until)})
		if len(plot.Series) > 0 {
			charts = append(charts, plot)
		}
	}
	return charts
}

// judged puts a start's held-out score at the beginning, and the result's at the end.
func judged(tasks []*archive.Task, end float64) (points []chart.Point) {
	for at, of := range []func(*archive.Task) *task.Result{
		func(t *archive.Task) *task.Result { return t.Baseline }, func(t *archive.Task) *task.Result { return t.Result },
	} {
		point := chart.Point{X: float64(at) * end, Name: []string{"the start", "the result"}[at]}
		if slices.ContainsFunc(tasks, func(t *archive.Task) bool { return of(t) == nil || of(t).Split != task.Heldout || !of(t).Scored() }) {
			continue
		}
		for _, t := range tasks {
			point.Y += of(t).Score / float64(len(tasks))
		}
		if len(tasks) == 1 {
			point.Interval = interval(archive.ScoreOf(*of(tasks[0])))
		}
		points = append(points, point)
	}
	return points
}

func interval(s *archive.Score) *[2]float64 {
	if s.Span() == "" {
		return nil
	}
	return &s.Interval
}

// Scaling returns the curves of ASPIRE's paper that a run has the numbers for:
// success against the size of the library, and against the tokens that an arm took.
func Scaling(r *archive.Run) (charts []chart.Chart) {
	if len(r.Tasks) == 0 {
		return nil
	}
	y := ScoreAxis(r.Tasks[0])
	size := chart.Chart{Title: "Success against library size", X: chart.Axis{Label: "source tasks", Unit: chart.Count}, Y: y}
	tokens := chart.Chart{Title: "Success against tokens", X: chart.Axis{Label: "tokens", Unit: chart.Count}, Y: y}
	tokens.Caption = "Each arm's judged mean with its 95% interval, against the tokens of one repeat."
	var sizes, spent []chart.Point
	var split string
	for _, m := range Means(r) {
		if split = SplitName(m.Score.Split); m.Task == "" && len(r.Arms) > 0 {
			point := chart.Point{X: float64(m.Sources), Y: m.Score.Value, Interval: interval(m.Score), Name: m.Arm}
			if sizes, point.X = append(sizes, point), float64(m.Usage.Tokens.Total()); point.X > 0 {
				spent = append(spent, point)
			}
		}
	}
	slices.SortStableFunc(sizes, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	if r.Method == "transfer" {
		size.Caption = "Each arm's judged mean with its 95% interval, against the number of tasks that its library was learned from."
		size.Add(chart.Series{Name: split, Class: "heldout", Style: chart.Line, Points: sizes})
	} else {
		size.Caption = "The actors' mean in each batch, against the tasks that this run had learned from. Batches have different tasks: method transfer keeps them the same."
		size.Add(chart.Series{Name: "actors on val", Class: "val", Style: chart.Line, Points: batches(r)})
	}
	tokens.Add(chart.Series{Name: split, Class: "heldout", Points: spent})
	return slices.DeleteFunc([]chart.Chart{size, tokens}, func(c chart.Chart) bool { return len(c.Series) == 0 })
}

// learnBatch is how many tasks learn takes at once, unless it is told.
const learnBatch = 5

// batches returns how the actors of learn did in each batch.
func batches(r *archive.Run) (points []chart.Point) {
	size := max(1, cmp.Or(archive.Setting[int](r, "batch"), learnBatch))
	for first := 0; first < len(r.Manifest.Tasks); first += size {
		ids := r.Manifest.Tasks[first:min(first+size, len(r.Manifest.Tasks))]
		var scores []float64
		for _, lesson := range r.Lessons {
			if slices.Contains(ids, lesson.Task) && lesson.Actor != nil && lesson.Actor.Score != nil {
				scores = append(scores, *lesson.Actor.Score)
			}
		}
		if len(scores) > 0 {
			mean, _ := stats.Student(scores)
			points = append(points, chart.Point{X: float64(first), Y: mean, Name: strings.Join(ids, ", ")})
		}
	}
	return points
}
