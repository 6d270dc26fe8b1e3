package web

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"etude/internal/archive"
	"etude/internal/chart"
	"etude/internal/git"
	"etude/internal/report"
	"etude/internal/task"
)

// Bounds on one page of the grid.
const (
	gridRows  = 60
	gridCases = 40
)

type search struct {
	Task  *archive.Task
	Chart chart.Chart
	Rows  []searchRow
	Pager pager
	// Columns are the grid's cases, and Hidden counts those that it has no room for.
	Columns []column
	Hidden  int
	Width   int
}

type column struct {
	Split task.Split
	Cases []task.Case
}

// Listed words its cases, as far as there is room.
func (c column) Listed() string {
	if listed := task.FormatCases(c.Cases); len(listed) <= 24 {
		return listed
	}
	return fmt.Sprintf("%.10s to %.10s", c.Cases[0], c.Cases[len(c.Cases)-1])
}

type searchRow struct {
	*archive.Node
	Branches template.HTML
	// Cells go with the Columns. One that was not played is nil.
	Cells [][]*archive.Episode
}

func searchPage(p *page) error {
	t, err := p.chosenTask()
	if err != nil {
		return err
	}
	for _, each := range p.Tasks {
		if t == nil || p.Asked("task") == "" && len(t.Nodes) == 0 && len(each.Nodes) > 0 {
			t = each
		}
	}
	s := search{Task: t}
	if t == nil || len(t.Nodes) == 0 {
		return p.show("search", "search", "Search", s)
	}
	nodes := t.Nodes
	if p.Asked("only") == "kept" {
		wanted := func(n *archive.Node) bool { return n.Kept || len(n.Children) > 0 }
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *archive.Node) bool { return !wanted(n) })
	}
	for _, split := range task.Splits {
		// Few candidates play held-out cases, so those get only the room that is left.
		if len(s.Columns) < 2 && slices.ContainsFunc(t.Nodes, func(n *archive.Node) bool { return t.Play(n.Tree, split) != nil }) {
			cases := t.Cases(split)
			s.Columns, s.Hidden = append(s.Columns, column{split, cases[:min(len(cases), gridCases)]}), s.Hidden+max(0, len(cases)-gridCases)
		}
	}
	var shown []*archive.Node
	shown, s.Pager = paginate(p, nodes, gridRows, 1)
	branches, width := drawBranches(nodes, s.Pager.First-1, s.Pager.Last)
	for i, n := range shown {
		row := searchRow{Node: n, Branches: branches[i]}
		for _, c := range s.Columns {
			cells := make([]*archive.Episode, len(c.Cases))
			if play := t.Play(n.Tree, c.Split); play != nil {
				for at, name := range c.Cases {
					cells[at] = play.Latest[name]
				}
			}
			row.Cells = append(row.Cells, cells)
		}
		s.Rows = append(s.Rows, row)
	}
	s.Chart, s.Width = descent(t), width
	return p.show("search", "search", "Search", s)
}

// descent plots every candidate's score, with a line from its parent's.
func descent(t *archive.Task) chart.Chart {
	const mostLines = 300
	c := chart.Chart{Title: "Candidates and their parents", X: chart.Axis{Label: "candidate, in order", Unit: chart.Count}, Y: report.ScoreAxis(t)}
	c.Caption = "Each candidate's score on the dev cases that it played, or else on val. A line comes from its parent."
	points := map[*archive.Node]*chart.Point{}
	series := []chart.Series{{Name: "dropped", Class: "faint"}, {Name: "finalist or undecided", Class: "val"}, {Name: "kept", Class: "heldout"}}
	for _, n := range t.Nodes {
		point := chart.Point{X: float64(n.Index), Name: fmt.Sprintf("%s %.80s", n.Name, n.Hypothesis), Link: link("candidates", n.Key)}
		if score := cmp.Or(n.Score(task.Dev), n.Score(task.Val)); n.Trial != nil && n.Trial.Score != nil {
			point.Y, c.Caption = *n.Trial.Score, "Each trial's score. A line comes from the commit that it was tried on."
		} else if score != nil && score.Scored {
			point.Y = score.Value
		} else {
			continue
		}
		if points[n] = &point; n.Kept || len(t.Nodes) <= mostLines {
			point.From = points[n.Parent]
		}
		kind := 0
		if n.Kept || n.Parent == nil {
			kind = 2
		} else if n.Fate == "" || n.Fate == string(task.Finalist) {
			kind = 1
		}
		series[kind].Points = append(series[kind].Points, point)
	}
	for _, s := range series {
		c.Add(s)
	}
	return c
}

// drawBranches draws a tree as git does, in one piece for each row of a range. A
// node keeps a lane from its own row to that of its last child.
func drawBranches(nodes []*archive.Node, from, to int) (rows []template.HTML, width int) {
	const gap, dot, mostLanes = 14, 22, 12
	last := map[*archive.Node]int{}
	for row, n := range nodes {
		last[n.Parent] = row
	}
	x := func(lane int) int { return 8 + gap*min(lane, mostLanes) }
	lanes := map[int]*archive.Node{}
	for row, n := range nodes[:to] {
		var out strings.Builder
		source, own := -1, 0
		for _, lane := range slices.Sorted(maps.Keys(lanes)) {
			if lanes[lane] == n.Parent {
				source = lane
			}
			if last[lanes[lane]] == row {
				delete(lanes, lane)
			} else if row >= from {
				fmt.Fprintf(&out, `<line x1="%d" x2="%[1]d" y1="0" y2="100%%"/>`, x(lane))
			}
		}
		// A last child takes its parent's lane, so that a chain is straight.
		for own = max(0, source); lanes[own] != nil; {
			own++
		}
		if last[n] > row {
			lanes[own] = n
			fmt.Fprintf(&out, `<line x1="%d" x2="%[1]d" y1="%d" y2="100%%"/>`, x(own), dot)
		}
		if row < from {
			continue
		} else if source >= 0 {
			fmt.Fprintf(&out, `<path d="M%d 0V%dQ%[1]d %[3]d %[4]d %[3]d"/>`, x(source), dot-14, dot, x(own))
		}
		fmt.Fprintf(&out, `<circle class="%s" cx="%d" cy="%d" r="4.5"/>`, tone(n.Fate), x(own), dot)
		rows, width = append(rows, template.HTML(out.String())), max(width, x(own)+8)
		for lane := range lanes {
			width = max(width, x(lane)+8)
		}
	}
	return rows, width
}

type candidate struct {
	*archive.Node
	Scores  []*archive.Score
	Patch   string
	Files   []sourceFile
	Trouble error
}

// Episodes returns each case's latest on a split.
func (c candidate) Episodes(split task.Split) []*archive.Episode {
	const most = 500
	episodes := c.Task.Play(c.Tree, split).Episodes()
	return episodes[:min(len(episodes), most)]
}

func candidatePage(p *page) error {
	n := p.Node(p.request.PathValue("key"))
	if n == nil {
		return missing("The run has no such candidate. One appears when its attempt has ended.")
	}
	c := candidate{Node: n, Scores: n.Task.Scores(n.Tree)}
	if n.Trial != nil {
		c.Patch = n.Trial.Patch
	} else if n.Parent != nil {
		c.Patch, c.Trouble = p.Patch(p.ctx, n.Parent.Tree, n.Tree)
	}
	if c.Trouble == nil {
		c.Files, c.Trouble = p.source(n.Task, n.Tree, "")
	}
	return p.show("candidate", "search", "Candidate "+n.Name, c)
}

type sourceFile struct {
	Name  string
	Lines []template.HTML
	// Marked is the number of the line of the chosen call, if that is in this file.
	Marked int
	// Note says why lines are missing, if any are.
	Note string
}

// source returns a robot's program, the entry first. A repository is too large, and has an editor.
func (p *page) source(t *archive.Task, tree string, c task.Case) (shown []sourceFile, err error) {
	if p.IsRepository() || tree == "" {
		return nil, nil
	}
	files, err := p.Source(p.ctx, tree)
	entry := cmp.Or(t.Entry, "program.py")
	// An interactive result holds each case's program in a folder of that name.
	if own, has := files[string(c)+"/"+entry]; has && files[entry].Mode == "" {
		files = git.Files{entry: own}
	}
	names := slices.Sorted(maps.Keys(files))
	if at := slices.Index(names, entry); at > 0 {
		names = slices.Concat(names[at:at+1], names[:at], names[at+1:])
	}
	room := 2 * mostShownBytes
	for _, name := range names[:min(len(names), 100)] {
		file, text := sourceFile{Name: name}, string(files[name].Data)
		switch {
		case files[name].Mode == git.Link:
			file.Note = fmt.Sprintf("A link to %.200q, which is not followed.", text)
		case strings.Contains(text, "\x00"):
			file.Note = "A binary file of " + thousands(len(text)) + " bytes."
		case len(text) > room:
			file.Note = "Too long to show: " + thousands(len(text)) + " bytes."
		default:
			file.Lines, room = highlight(name, text), room-len(text)
		}
		shown = append(shown, file)
	}
	return shown, err
}
