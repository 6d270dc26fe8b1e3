package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"etude/internal/archive"
	"etude/internal/chart"
	"etude/internal/readout"
	"etude/internal/task"
)

// A table is plain text, which each format escapes in its own way.
type table struct {
	title, caption string
	head           []string
	rows           [][]string
}

// tidy leaves out the columns that are empty in every row.
func (t table) tidy() table {
	for column := len(t.head) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(t.rows, func(row []string) bool { return row[column] != "" }) {
			t.head = slices.Delete(t.head, column, column+1)
			for i, row := range t.rows {
				t.rows[i] = slices.Delete(row, column, column+1)
			}
		}
	}
	return t
}

// Intervals says what the intervals are.
const Intervals = "Intervals are 95%: Wilson's for a pass rate, and Student's for a mean."

// Name is what a run is called.
func Name(r *archive.Run) string { return filepath.Base(r.Run) }

// Spent words what a run or an attempt cost.
func Spent(u task.Usage) string {
	parts := []string{readout.Count(u.Episodes, "dev episode")}
	if u.Seconds > 0 {
		parts = slices.Insert(parts, 0, chart.Seconds.Write(u.Seconds))
	}
	if tokens := u.Tokens.Total(); tokens > 0 {
		parts = append(parts, chart.Count.Write(float64(tokens))+" tokens")
	}
	if u.USD > 0 {
		parts = append(parts, chart.Dollars.Write(u.USD))
	}
	return strings.Join(parts, ", ")
}

func summary(r *archive.Run) string {
	text := "Method " + r.Method
	if r.Agent != "" {
		text += ", agent " + r.Agent
	}
	return fmt.Sprintf("%s. Started %s; %s. It spent %s.", text, r.Started.UTC().Format("2006-01-02 15:04 UTC"), r.Status, Spent(r.Usage))
}

func cell(s *archive.Score) string {
	if s == nil {
		return ""
	} else if span := s.Span(); span != "" && s.Scored {
		return fmt.Sprintf("%s (%s; %s)", s, span, s.Count())
	}
	return fmt.Sprintf("%s (%s)", s, s.Count())
}

// Partial writes a result's partial credit, if its benchmark gives any.
func Partial(r task.Result) string {
	if r.Partial == nil {
		return ""
	}
	return archive.Figure(*r.Partial, true)
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

// scoreTables are those that a paper would print. Each says under what conditions.
func scoreTables(r *archive.Run) (tables []table) {
	shared := Shared(r)
	under := Intervals
	if caveats := Caveats(r.Conditions()); len(caveats) > 0 {
		under += " Note: " + strings.Join(caveats, "; ") + "."
	}
	results := table{title: "Results", caption: under, head: []string{"Task", "Program", "Metric", "Dev", "Val", "Held-out", "Partial score", "Conditions"}}
	for _, s := range Standings(r) {
		var metric, partial, own string
		if len(s.Task.Goals) > 0 {
			metric = s.Task.Goals[0].String()
		}
		if s.Result != nil {
			partial, own = Partial(*s.Result), Own(shared, s.Result.Conditions)
		} else if s.Tree != "" {
			s.Label = "leading so far"
		}
		results.rows = append(results.rows, []string{s.Task.ID, s.Label, metric, cell(s.Scores[0]), cell(s.Scores[1]), cell(s.Scores[2]), partial, own})
	}
	means := table{title: "Means", caption: under, head: []string{"Arm", "Task", "Source tasks", "Split", "Score", "Interval is", "Spent", "Conditions"}}
	for _, m := range Means(r) {
		means.rows = append(means.rows, []string{
			m.Arm, cmp.Or(m.Task, "all"), unlessZero(m.Sources), SplitName(m.Score.Split), cell(m.Score), m.Basis, Spent(m.Usage), Own(shared, m.Conditions),
		})
	}
	arms := table{title: "Arms", caption: under, head: []string{"Task", "Arm", "Repeat", "Split", "Score", "Spent", "First success after", "Note", "Conditions"}}
	for _, a := range r.Arms {
		var first string
		if a.FirstSuccess != nil {
			first = Spent(*a.FirstSuccess)
		}
		arms.rows = append(arms.rows, []string{
			a.Task, a.Name, fmt.Sprint(a.Repeat), SplitName(a.Result.Split), cell(archive.ScoreOf(a.Result)), Spent(a.Usage), first, a.Note, Own(shared, a.Result.Conditions),
		})
	}
	dimensions := table{title: "Dimensions", caption: under, head: []string{"Dimension", "Tasks", "Split", "Score", "Partial score"}}
	for _, d := range Dimensions(r) {
		dimensions.rows = append(dimensions.rows, []string{d.Name, fmt.Sprint(d.Tasks), SplitName(d.Score.Split), cell(d.Score), d.Partial})
	}
	return filled(results, dimensions, means, arms)
}

func filled(all ...table) (tables []table) {
	for _, t := range all {
		if len(t.rows) > 0 {
			tables = append(tables, t.tidy())
		}
	}
	return tables
}

func curveTable(c chart.Chart) table {
	t := table{title: c.Title, caption: c.Caption, head: []string{"Curve", "Point", c.X.Label, c.Y.Label, "Interval"}}
	rate := c.Y.Unit == chart.Rate
	for _, s := range c.Series {
		for _, p := range s.Points {
			var span string
			if p.Interval != nil {
				span = archive.Span(*p.Interval, rate)
			}
			if s.Style != chart.Trend { // a hundred points, that only a drawing makes sense of
				t.rows = append(t.rows, []string{s.Name, p.Name, c.X.Unit.Write(p.X), archive.Figure(p.Y, rate), span})
			}
		}
	}
	return t
}

func otherTables(r *archive.Run) []table {
	var all []table
	for _, c := range Curves(r) {
		all = append(all, curveTable(c))
	}
	kept := table{title: "What was kept", head: []string{"Task", "Candidate", "Hypothesis", "Why"}}
	for _, n := range Kept(r) {
		kept.rows = append(kept.rows, []string{n.Task.ID, n.Name, n.Hypothesis, n.Why})
	}
	skills := table{title: "Proposed skills", head: []string{"Task", "Skill", "Verdict", "Why"}}
	for _, p := range r.Proposals {
		skills.rows = append(skills.rows, []string{p.Task, p.Name, string(p.Verdict), p.Why})
	}
	hints := table{title: "Hints", head: []string{"Attempt", "Hint"}}
	for _, hint := range r.Hints {
		hints.rows = append(hints.rows, []string{hint.Attempt, hint.Text})
	}
	conditions := table{title: "Conditions", head: []string{"Condition", "Value"}}
	for _, c := range Shared(r) {
		conditions.rows = append(conditions.rows, []string{c.Name, c.Value})
	}
	return filled(append(all, kept, skills, hints, conditions)...)
}

// Curves are all of a run's.
func Curves(r *archive.Run) []chart.Chart { return append(Scaling(r), Progress(r, Together(r))...) }

// Kept returns the candidates that became the best so far, and said what they tried.
func Kept(r *archive.Run) (kept []*archive.Node) {
	for _, t := range r.Tasks {
		for _, n := range t.Nodes {
			if n.Kept && n.Hypothesis != "" {
				kept = append(kept, n)
			}
		}
	}
	return kept
}
