package autoresearch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"etude/internal/task"
)

const header = "trial\tstatus\tdecision\tscore\tbest_score\treason\telapsed_ms\tchanged_paths\n"

// failures holds the logs' words for the decisions that revert_on_failure is about.
var failures = map[task.Decision]string{
	task.AgentFailed: "proposal_failed", task.Forbidden: "disallowed_path", task.EvaluationFailed: "eval_failed", task.CutShort: "proposal_failed",
}

var (
	tsvTrial = regexp.MustCompile(`(?m)^(\d+)\t`)
	// Keys are sorted, so this one ends its line.
	jsonlTrial = regexp.MustCompile(`(?m)"trial": ?(\d+)\}\r?$`)
	oneCell    = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")
)

// A log takes each trial once, however often a resume tells of it.
type log struct {
	path string
	last int
}

func openLog(path, first string, trial *regexp.Regexp) (*log, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep the log: %w", err)
	}
	l := &log{path: path}
	for _, match := range trial.FindAllSubmatch(data, -1) {
		number, _ := strconv.ParseInt(string(match[1]), 10, 32)
		l.last = max(l.last, int(number))
	}
	if len(data) > 0 && bytes.HasSuffix(data, []byte("\n")) {
		first = ""
	} else if len(data) > 0 { // an editor has dropped the last line's end
		first = "\n"
	}
	return l, l.write(first)
}

func (l *log) write(text string) error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot keep the log: %w", err)
	}
	return nil
}

func (l *log) add(trial int, row string) error {
	if trial <= l.last {
		return nil
	}
	l.last = trial
	return l.write(row)
}

type logs struct {
	Settings
	tsv, jsonl *log
	// digits is how long the user's git makes a short hash.
	digits int
}

func openLogs(s Settings, tsv, jsonl string) (l logs, err error) {
	if l.tsv, err = openLog(tsv, header, tsvTrial); err == nil {
		l.jsonl, err = openLog(jsonl, "", jsonlTrial)
	}
	l.Settings = s
	return l, err
}

// next is the number of the first trial that neither log has.
func (l logs) next() int { return max(l.tsv.last, l.jsonl.last) + 1 }

func (l logs) add(t task.Trial) error {
	status, decision := l.fate(t.Decision)
	failed := failures[t.Decision] != ""
	reason, output, elapsed := t.Reason, t.Output, int64(t.Seconds*1000)
	switch t.Decision {
	case task.AgentFailed:
		output = t.Said
	case task.Unchanged:
		reason = "the proposal changed nothing"
	case task.Forbidden:
		reason = "disallowed path changed: " + strings.TrimPrefix(reason, "it changes ")
		output = reason
	case task.CutShort:
		reason = "max_seconds was reached"
	}
	if l.LogOutput && t.Decision != task.AgentFailed {
		output = t.Said + output
	}
	row := []string{
		strconv.Itoa(t.Number), status, decision, decimals(t.Score), decimals(t.Best), cell(reason), fmt.Sprint(elapsed), cell(strings.Join(t.Paths, ";")),
	}
	entry, err := json.Marshal(map[string]any{
		"trial": t.Number, "status": status, "decision": decision, "score": number(t.Score), "best_score": number(t.Best),
		"reason": reason, "elapsed_ms": elapsed, "changed_paths": t.Paths, "before": l.abbreviate(t.Before), "after": l.abbreviate(t.After),
		"proposal_ok": decision != "proposal_failed", "evaluator_ok": !failed, "output": strings.TrimSpace(output), "metrics": orEmpty(t.Metrics),
	})
	return cmp.Or(err, l.tsv.add(t.Number, strings.Join(row, "\t")+"\n"), l.jsonl.add(t.Number, string(entry)+"\n"))
}

func (l logs) abbreviate(commit string) string { return commit[:l.digits] }

// fate says "reverted" only of an edit that the next trial will not have.
func (l logs) fate(d task.Decision) (status, decision string) {
	decision, failed := failures[d]
	switch {
	case d == task.Kept:
		return "kept", "accepted"
	case decision == "proposal_failed" || failed && l.carries(d):
		return "failed", decision
	case failed:
		return "reverted", decision
	case l.carries(d):
		return "evaluated_no_commit", "no_improve"
	}
	return "reverted", "no_improve"
}

// cell keeps a text in its column, and keeps a spreadsheet from taking it for a
// formula, or for the start of a quotation.
func cell(text string) string {
	if text = oneCell.Replace(text); text != "" && strings.ContainsRune(`=+-@"`, rune(text[0])) {
		return "'" + text
	}
	return text
}

// decimals writes six decimals, or all the digits of a score that six would round to few.
func decimals(score *float64) string {
	if score == nil {
		return ""
	}
	text := strconv.FormatFloat(*score, 'f', 6, 64)
	if rounded, _ := strconv.ParseFloat(text, 64); math.Abs(rounded-*score) > 1e-5*math.Abs(*score) {
		return pythonFloat(*score)
	}
	return text
}

// number keeps the point in 10.0, so that Python reads a float.
func number(score *float64) any {
	if score == nil {
		return nil
	}
	return json.Number(pythonFloat(*score))
}

func orEmpty(metrics map[string]any) map[string]any {
	if metrics == nil {
		return map[string]any{}
	}
	return metrics
}
