package readout

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"etude/internal/task"
)

// What a trace shows unless it is asked for a range of calls.
const (
	mostCalls     = 60
	mostLines     = 12
	mostLineBytes = 300
)

// A Span is a range of calls, counted from 1. The zero Span asks for an overview.
type Span struct{ First, Last int }

// Trace writes an episode call by call. An overview folds loops, and leaves out
// the middle of whatever is still long.
func Trace(w io.Writer, e task.Episode, span Span) {
	if e.Trace == nil { // a repository's evaluation
		fmt.Fprintln(w, evaluation(e))
		prints(w, e.Output, true)
		return
	}
	fmt.Fprintf(w, "case %s: %s after %d ticks", e.Case, e.Outcome, e.Ticks)
	if e.Cause != "" {
		fmt.Fprintf(w, " (%s)", Line(e.Cause))
	}
	fmt.Fprintln(w)
	calls, whole := e.Trace.Calls, span != Span{}
	previous := 0
	for _, number := range chosen(calls, span) {
		if number > previous+1 && !whole {
			fmt.Fprintf(w, "… calls %d-%d left out; --calls shows any\n", previous+1, number-1)
		}
		previous = number
		prints(w, calls[number-1].Output, whole)
		fmt.Fprintf(w, "#%d %s\n", number, Line(describe(calls[number-1])))
	}
	if !whole || span.Last >= len(calls) {
		prints(w, e.Trace.Output, whole)
		fmt.Fprint(w, Plain(e.Trace.Traceback))
		if e.Trace.Result != "" {
			fmt.Fprintf(w, "result = %s\n", Line(e.Trace.Result))
		}
	}
}

// chosen returns the numbers of the calls to show.
func chosen(calls []task.Call, span Span) []int {
	var numbers []int
	alike := func(a, b task.Call) bool { return a.Place() == b.Place() && a.Name == b.Name && a.Status == b.Status }
	for i, call := range calls {
		inLoop := len(calls) > mostCalls && i > 0 && i < len(calls)-1 && alike(calls[i-1], call) && alike(call, calls[i+1])
		if span.First <= i+1 && i+1 <= span.Last || span == (Span{}) && !inLoop {
			numbers = append(numbers, i+1)
		}
	}
	if span == (Span{}) && len(numbers) > mostCalls {
		return slices.Delete(numbers, mostCalls/2, len(numbers)-mostCalls/2)
	}
	return numbers
}

func prints(w io.Writer, output string, whole bool) {
	if output == "" {
		return
	}
	lines := strings.Split(strings.TrimSuffix(Plain(output), "\n"), "\n")
	if left := len(lines) - mostLines; left > 1 && !whole {
		lines = slices.Replace(lines, mostLines/2, len(lines)-mostLines/2, fmt.Sprintf("… %d lines left out", left))
	}
	for _, line := range lines {
		if len(line) > mostLineBytes && !whole {
			line = strings.ToValidUTF8(line[:mostLineBytes], "") + "…"
		}
		fmt.Fprintln(w, "  |", line)
	}
}

func describe(call task.Call) string {
	args := make([]string, len(call.Args))
	for i, arg := range call.Args {
		if args[i] = value(arg.Value); i > 0 {
			args[i] = arg.Name + "=" + args[i]
		}
	}
	text := fmt.Sprintf("%s %s(%s) ->", call.Place(), call.Name, strings.Join(args, ", "))
	if call.Status != task.StatusSuccess {
		text += fmt.Sprintf(" %s: %s;", strings.ToUpper(call.Status), call.Error)
	} else if call.Result == nil {
		text += " ok"
	}
	if call.Result != nil {
		text += " " + value(call.Result)
	}
	if call.Ticks > 0 {
		text += fmt.Sprintf(" in %d ticks", call.Ticks)
	}
	return strings.TrimSuffix(text, ";")
}

// value rounds to a millimetre or a milliradian.
func value(v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "None"
	case float64:
		if math.Abs(v) >= 1e9 {
			return strconv.FormatFloat(v, 'g', 4, 64)
		}
		return strconv.FormatFloat(math.Round(v*1000)/1000+0, 'f', -1, 64) // adding 0 drops the sign of -0
	case string:
		if strings.HasPrefix(v, "<array") {
			return v
		}
		return strconv.Quote(v)
	case []any:
		for _, item := range v {
			parts = append(parts, value(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, key+"="+value(v[key]))
		}
		return strings.Join(parts, " ")
	}
	return fmt.Sprint(v)
}

// ParseSpan reads a range of calls such as "7" or "3-9". The empty text is an overview.
func ParseSpan(text string) (Span, error) {
	if text == "" {
		return Span{}, nil
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	if errFirst != nil || errLast != nil || first < 1 || last < first {
		return Span{}, task.Misusef("--calls: %.20q is no range of calls; write one such as 7 or 3-9", text)
	}
	return Span{first, last}, nil
}
