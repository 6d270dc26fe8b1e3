package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"etude/internal/archive"
	"etude/internal/chart"
	"etude/internal/readout"
	"etude/internal/report"
	"etude/internal/task"
)

// words are what templates can say.
var words = template.FuncMap{
	"count": func(n int, noun string) string {
		return thousands(n) + strings.TrimPrefix(readout.Count(n, noun), fmt.Sprint(n))
	},
	"link": link, "list": listLink, "thousands": thousands, "tone": tone, "percent": percent,
	"time":    func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04") },
	"seconds": chart.Seconds.Write, "dollars": chart.Dollars.Write,
	"tokens": func(t task.Tokens) string { return chart.Count.Write(float64(t.Total())) },
	"figure": func(value float64) string { return archive.Figure(value, false) },
	"short":  func(hash string) string { return fmt.Sprintf("%.7s", hash) },
	"spent":  report.Spent, "split": report.SplitName, "caveats": report.Caveats, "own": report.Own, "scoreOf": archive.ScoreOf, "partial": report.Partial,
	"total": readout.Total, "value": readout.Value, "arguments": readout.Arguments, "trouble": readout.Trouble,
	"markdown": markdown, "clip": clip, "patch": parsePatch, "marked": markedLines, "scoreOfTotal": scoreOfTotal,
	"splits": func() []task.Split { return task.Splits },
	"outcomes": func() []task.Outcome {
		return []task.Outcome{task.Pass, task.Fail, task.Crash, task.Timeout, task.Invalid}
	},
	"intervals": func() string { return report.Intervals },
	"names":     func(names ...string) []string { return names },
	"firstLine": func(text string) string {
		line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		return fmt.Sprintf("%s · %.200s", readout.Count(strings.Count(strings.TrimSpace(text), "\n")+1, "line"), line)
	},
	"metric": func(value any) string {
		if number, is := value.(float64); is {
			return readout.Number(number)
		}
		return fmt.Sprintf("%.200s", fmt.Sprint(value))
	},
	"add":  func(a, b int) int { return a + b },
	"pair": func(a, b any) [2]any { return [2]any{a, b} },
}

// link is the address of something by its key, whose slashes stay.
func link(kind, key string) string {
	parts := strings.Split(key, "/")
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return kind + "/" + strings.Join(parts, "/")
}

// listLink is the address of a list, with filters in pairs of a name and a value.
func listLink(kind string, pairs ...any) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if value := fmt.Sprint(pairs[i+1]); value != "" {
			query.Set(fmt.Sprint(pairs[i]), value)
		}
	}
	return strings.TrimSuffix(kind+"?"+query.Encode(), "?")
}

func thousands(n int) string {
	text := fmt.Sprint(n)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// percent writes a share of a width.
func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*min(max(share, 0), 1)) }

var tones = map[string]string{
	"good": "pass, kept, led, judged, verified, useful, finished, done",
	"busy": "running, at work, waiting, finalist",
	"bad":  "fail, failed, unfit, refuted, rejected, forbidden, agent failed, evaluation failed, misleading, wrong",
	"warn": "timeout, incomplete, interrupted, stopping, stopped, cut short, provisional, rolled back",
	"odd":  "crash, invalid",
}

// tone is the class that colours a word for an outcome, a fate or a status.
func tone(word any) string {
	sought := fmt.Sprint(", ", word, ",")
	for class, words := range tones {
		if strings.Contains(", "+words+",", sought) {
			return class
		}
	}
	return "plain"
}

// mostShownBytes bounds one piece of text on a page.
const mostShownBytes = 64 << 10

// clip leaves out the middle of a text that is too long to show.
func clip(text string) string {
	if len(text) <= mostShownBytes {
		return strings.TrimRight(text, "\n")
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n… %s bytes left out …\n%s", text[:mostShownBytes/2], thousands(len(text)-mostShownBytes), text[len(text)-mostShownBytes/2:]), "")
}
