package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"

	"etude/internal/archive"
	"etude/internal/readout"
	"etude/internal/task"
)

// Markdown returns a run's tables. Its curves are tables of their points.
func Markdown(r *archive.Run) []byte {
	var out bytes.Buffer
	row := func(cells []string) {
		for _, text := range cells {
			fmt.Fprintf(&out, "| %s ", markdown(text))
		}
		out.WriteString("|\n")
	}
	fmt.Fprintf(&out, "# %s\n\n%s\n", markdown(Name(r)), markdown(summary(r)))
	for _, t := range append(scoreTables(r), otherTables(r)...) {
		fmt.Fprintf(&out, "\n## %s\n\n", markdown(t.title))
		row(t.head)
		out.WriteString(strings.Repeat("|---", len(t.head)) + "|\n")
		for _, cells := range t.rows {
			row(cells)
		}
		if t.caption != "" {
			fmt.Fprintf(&out, "\n%s\n", markdown(t.caption))
		}
	}
	return out.Bytes()
}

// markdown also breaks what GitHub would make a link of.
func markdown(text string) string {
	var out strings.Builder
	text = readout.Line(text)
	for at, r := range text {
		address := r == ':' && strings.HasPrefix(text[at:], "://") || r == '.' && strings.HasSuffix(strings.ToLower(text[max(0, at-3):at]), "www")
		if address || strings.ContainsRune("\\`*_[]<>|&~#$@", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// LaTeX returns a run's scores as tables for the package booktabs.
func LaTeX(r *archive.Run) []byte {
	var out bytes.Buffer
	row := func(cells []string) {
		for i, text := range cells {
			if i > 0 {
				out.WriteString(" & ")
			}
			out.WriteString(latex(text))
		}
		out.WriteString(` \\` + "\n")
	}
	var conditions []string
	for _, c := range Shared(r) {
		conditions = append(conditions, c.Name+" "+c.Value)
	}
	out.WriteString("% Needs \\usepackage{booktabs}\n")
	for _, t := range scoreTables(r) {
		caption := fmt.Sprintf("%s of %s. %s %s Conditions: %s.", t.title, Name(r), summary(r), t.caption, strings.Join(conditions, "; "))
		fmt.Fprintf(&out, "\n\\begin{table}\n\\centering\\small\n\\caption{%s}\n\\begin{tabular}{%s}\n\\toprule\n", latex(caption), strings.Repeat("l", len(t.head)))
		row(t.head)
		out.WriteString("\\midrule\n")
		for _, cells := range t.rows {
			row(cells)
		}
		out.WriteString("\\bottomrule\n\\end{tabular}\n\\end{table}\n")
	}
	return out.Bytes()
}

// A bracket or a star at the start of a row would be an argument of the line break before it.
var latexWords = map[rune]string{
	'\\': `\textbackslash{}`, '~': `\textasciitilde{}`, '^': `\textasciicircum{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'[': `{[}`, ']': `{]}`, '*': `{*}`, '–': `--`, '�': `?`,
}

func latex(text string) string {
	var out strings.Builder
	for _, r := range readout.Line(text) {
		if word, has := latexWords[r]; has {
			out.WriteString(word)
		} else if strings.ContainsRune("#$%&_{}", r) {
			out.WriteString(`\` + string(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

var columns = []string{
	"kind", "task", "arm", "repeat", "split", "metric", "score", "low", "high", "cases", "passed", "partial", "source_tasks",
	"seconds", "episodes", "tokens", "output_tokens", "usd", "perception", "sandbox", "sealed", "conditions", "program",
}

// A line is one row of a CSV, by column. Text is a string, and a number is not.
type line map[string]any

func scoreLine(kind, taskID, arm string, s *archive.Score, c task.Conditions) line {
	l := line{
		"kind": kind, "task": taskID, "arm": arm, "split": string(s.Split), "metric": s.Metric,
		"perception": c.Perception, "sandbox": c.Sandbox, "sealed": c.Sealed, "conditions": inFull(c),
	}
	if s.Cases > 0 {
		l["cases"], l["passed"] = s.Cases, s.Passed
	}
	if s.IsRate() {
		l["metric"] = "pass rate"
	}
	if s.Scored {
		l["score"] = s.Value
	}
	if s.Scored && s.Span() != "" {
		l["low"], l["high"] = s.Interval[0], s.Interval[1]
	}
	return l
}

func (l line) with(column string, value any) line {
	l[column] = value
	return l
}

func (l line) spent(u task.Usage) line {
	l["seconds"], l["episodes"], l["tokens"], l["output_tokens"], l["usd"] = u.Seconds, u.Episodes, u.Tokens.Total(), u.Tokens.Output, u.USD
	return l
}

func lines(r *archive.Run) (all []line) {
	for _, s := range Standings(r) {
		kind, c := "leader", r.Conditions()
		if s.Result != nil {
			kind, c = "result", s.Result.Conditions
		}
		if s.Label != "" {
			kind = s.Label
		}
		for _, score := range s.Scores {
			if score == nil {
				continue
			}
			l := scoreLine(kind, s.Task.ID, "", score, c).with("program", s.Tree)
			if all = append(all, l); s.Result != nil && s.Result.Split == score.Split && s.Result.Partial != nil {
				l["partial"] = *s.Result.Partial
			}
		}
	}
	for _, a := range r.Arms {
		all = append(all, scoreLine("arm", a.Task, a.Name, archive.ScoreOf(a.Result), a.Result.Conditions).spent(a.Usage).with("repeat", a.Repeat).with("program", a.Result.Program))
	}
	for _, m := range Means(r) {
		all = append(all, scoreLine("mean", m.Task, m.Arm, m.Score, m.Conditions).spent(m.Usage).with("source_tasks", m.Sources))
	}
	for _, t := range r.Tasks {
		for _, split := range []task.Split{task.Dev, task.Val} {
			for _, m := range r.Best([]*archive.Task{t}, split) {
				l := scoreLine("best", t.ID, "", &archive.Score{Split: split, Metric: ScoreAxis(t).Label, Value: m.Value, Scored: true}, r.Conditions())
				if all = append(all, l); len(r.Stamps) > 0 {
					l.spent(m.Spent)
				}
			}
		}
	}
	return all
}

// CSV returns one row for each of a run's scores, unrounded.
func CSV(r *archive.Run) []byte {
	var out bytes.Buffer
	records := [][]string{columns}
	for _, l := range lines(r) {
		record := make([]string, len(columns))
		for i, column := range columns {
			switch value := l[column].(type) {
			case nil:
			case string:
				record[i] = inert(value)
			case float64:
				record[i] = strconv.FormatFloat(value, 'g', -1, 64)
			default:
				record[i] = fmt.Sprint(value)
			}
		}
		records = append(records, record)
	}
	_ = csv.NewWriter(&out).WriteAll(records) // a buffer takes everything
	return out.Bytes()
}

// inert keeps a spreadsheet from taking text for a formula, also where it divides cells at semicolons.
func inert(text string) string {
	parts := strings.Split(readout.Line(text), ";")
	for i, part := range parts {
		if rest := strings.TrimLeft(part, ` "`); rest != "" && strings.ContainsRune("=+-@", rune(rest[0])) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
