package repo

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"etude/internal/task"
)

// maxScanned bounds the work of looking for JSON among lines that only start like it.
const maxScanned = 16 * outputBytes

var (
	// pythonNumber finds what Python's json.dumps writes and JSON lacks, passing over texts.
	pythonNumber = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|-?\bInfinity\b|\bNaN\b`)
	colour       = regexp.MustCompile("\x1b\\[[0-9;]*m")
	exponent     = regexp.MustCompile(`^[eE][-+]?\d+`)
	notANumber   = regexp.MustCompile(`(?i)^[\s:=]*([-+]?(?:nan|inf))`)
)

// judge fills in an episode from what an evaluator that exited with 0 printed.
func (c Contract) judge(stdout, stderr string, e *task.Episode) {
	result, err := c.find(stdout, stderr)
	accepted := true
	if err == nil {
		accepted, err = c.read(result, e)
	}
	switch {
	case err != nil:
		e.Outcome, e.Score, e.Cause = task.Invalid, 0, err.Error()
		return
	case !accepted:
		e.Outcome, e.Cause = task.Fail, task.NotAccepted
		return
	}
	e.Outcome = task.Pass
	for _, constraint := range c.Constraints {
		if value, _ := e.Value(constraint.Metric); !constraint.holds(value) {
			e.Outcome, e.Cause = task.Fail, fmt.Sprintf("%s is %v, which breaks %s", constraint.Metric, value, constraint)
		}
	}
}

func plain(output string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(colour.ReplaceAllString(output, ""))
}

// find returns the result in the JSON contract's form, however it was printed.
func (c Contract) find(stdout, stderr string) (map[string]any, error) {
	if c.Metric == nil {
		return lastResult(plain(stdout), c.Goals[0].Metric)
	}
	// Loggers write to standard error.
	if output := plain(stdout); c.Metric.MatchString(output) {
		return c.lastMatch(output)
	}
	return c.lastMatch(plain(stderr))
}

// lastResult returns the last object that starts a line and has a score.
func lastResult(output, firstGoal string) (result map[string]any, err error) {
	output = pythonNumber.ReplaceAllStringFunc(output, func(token string) string {
		if token[0] == '"' {
			return token
		}
		return `"` + token + `"`
	})
	err = errors.New(`printed no JSON object with a "score"; for other output, set metric`)
	for scanned := int64(0); output != ""; {
		output = strings.TrimLeft(output, " \t\n")
		line, rest, _ := strings.Cut(output, "\n")
		if strings.HasPrefix(line, "{") {
			reader := strings.NewReader(output)
			decoder := json.NewDecoder(reader)
			decoder.UseNumber()
			var object map[string]any
			broken := decoder.Decode(&object)
			_, scored := object["score"]
			metrics, _ := object["metrics"].(map[string]any)
			if _, measured := metrics[firstGoal]; scored || measured {
				result, err = object, nil
			}
			if broken == nil {
				rest = output[decoder.InputOffset():]
			} else if strings.Contains(line, `"score"`) { // an earlier result must not stand in for it
				result, err = nil, fmt.Errorf("the last result is not valid JSON (%w)", broken)
			} else if scanned += reader.Size() - int64(reader.Len()); scanned > maxScanned {
				return nil, errors.New("printed too much broken JSON to find a result in")
			}
		}
		output = rest
	}
	return result, err
}

// lastMatch takes each group from the last match that has it. The first group
// is the score, unless one is named so.
func (c Contract) lastMatch(output string) (map[string]any, error) {
	matches := c.Metric.FindAllStringSubmatchIndex(output, -1)
	if matches == nil {
		return nil, errors.New("printed nothing that metric matches")
	}
	metrics := map[string]any{}
	result := map[string]any{"metrics": metrics}
	for _, match := range matches {
		for group, name := range c.Metric.SubexpNames() {
			if group == 0 || match[2*group] < 0 {
				continue
			}
			number := output[match[2*group]:match[2*group+1]]
			// A pattern such as [0-9.]+ would read 1.2e-07 as 1.2.
			number += exponent.FindString(output[match[2*group+1]:])
			if name == task.ScoreMetric || group == 1 && c.Metric.SubexpIndex(task.ScoreMetric) < 0 {
				result["score"] = number
			}
			if name != "" && name != task.ScoreMetric {
				metrics[name] = number
			}
		}
	}
	// And it would pass over a run that ended in NaN, for an earlier line.
	after := output[matches[len(matches)-1][1]:]
	if prefix, _ := c.Metric.LiteralPrefix(); prefix != "" && strings.Contains(after, prefix) {
		if last := notANumber.FindStringSubmatch(after[strings.LastIndex(after, prefix)+len(prefix):]); last != nil {
			result["score"] = last[1]
		}
	}
	return result, nil
}

// read checks a result's types, and that it has every number that is needed.
func (c Contract) read(result map[string]any, e *task.Episode) (accepted bool, err error) {
	if reason, given := result["reason"]; given && reason != nil {
		e.Reason = fmt.Sprintf("%.1000v", reason)
	}
	if metrics, given := result["metrics"].(map[string]any); given && len(metrics) > 0 {
		e.Metrics = metrics
		for name, value := range metrics {
			if number, finite := asNumber(value); finite {
				metrics[name] = number
			} else if text, tooLarge := value.(json.Number); tooLarge {
				metrics[name] = string(text)
			}
		}
	}
	switch verdict, given := result["accepted"]; verdict {
	case true, false, nil:
		accepted = verdict == true || !given
	default:
		return false, fmt.Errorf(`"accepted" is %s, not true or false`, show(verdict))
	}
	if score, given := result["score"]; given {
		var finite bool
		if e.Score, finite = asNumber(score); !finite {
			return false, fmt.Errorf("the score is %s, not a finite number", show(score))
		}
	}
	if !accepted {
		return false, nil
	}
	var needed []string
	for _, goal := range c.Goals {
		needed = append(needed, goal.Metric)
	}
	for _, constraint := range c.Constraints {
		needed = append(needed, constraint.Metric)
	}
	for _, name := range needed {
		if _, has := e.Value(name); !has || name == task.ScoreMetric && result["score"] == nil {
			return false, fmt.Errorf("the result has no finite number for %q", name)
		}
	}
	if result["score"] == nil {
		e.Score, _ = e.Value(c.Goals[0].Metric)
	}
	return true, nil
}

// asNumber takes a number, or a text that is one.
func asNumber(value any) (float64, bool) {
	switch v := value.(type) {
	case json.Number:
		return parseNumber(string(v))
	case string:
		return parseNumber(v)
	}
	return 0, false
}

func show(value any) string {
	text, _ := json.Marshal(value)
	return fmt.Sprintf("%.60s", text)
}
