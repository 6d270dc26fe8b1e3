package capharness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"etude/internal/episode/api"
	"etude/internal/episode/wire"
	"etude/internal/task"
)

// Files of a record, in the order in which the engine finishes them.
const (
	resetFile   = "episode/reset.json"
	eventsFile  = "trace/events.jsonl"
	outputFile  = "logs/program.stdout"
	resultFile  = "source/program-result.json"
	outcomeFile = "outcome.json"
)

const (
	ticksPerSecond = 30
	maxFileBytes   = 64 << 20
	maxOutputBytes = 1 << 20
)

// A record is the folder in which the engine writes an episode. Any part may be missing.
type record struct {
	fs.FS
	// places takes this machine's paths out of what an agent may read.
	places *strings.Replacer
}

func (r record) has(name string) bool {
	_, err := fs.Stat(r, name)
	return err == nil
}

func (r record) read(name string) []byte {
	file, err := r.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return data
}

func (r record) decode(name string, into any) error { return json.Unmarshal(r.read(name), into) }

// overCalled reads the events only once they are long enough to hold too many calls.
func (r record) overCalled() bool {
	const leastBytes = 300 // of a call's two events
	info, err := fs.Stat(r, eventsFile)
	return err == nil && info.Size() > maxCalls*leastBytes && bytes.Count(r.read(eventsFile), []byte(`"category": "program"`)) > 2*maxCalls
}

// A journal is what the engine's events say of an episode, finished or not.
type journal struct {
	calls []task.Call
	ticks int
	// inCall is true if the last call never returned.
	inCall bool
	// outage is the engine's message about a server that was not there.
	outage string
}

func (r record) journal() (j journal) {
	folders := map[string]string{} // call-000007-go-home is that of span-000007
	entries, _ := fs.ReadDir(r, "trace/calls")
	for _, entry := range entries {
		number, _, _ := strings.Cut(strings.TrimPrefix(entry.Name(), "call-"), "-")
		folders["span-"+number] = "trace/calls/" + entry.Name()
	}
	params := new(Options).Vocabulary().Calls
	for line := range bytes.Lines(r.read(eventsFile)) {
		var e struct {
			Event, Name, Category string
			Span                  string  `json:"span_id"`
			Seconds               float64 `json:"simulator_time_s"`
		}
		if json.Unmarshal(line, &e) != nil { // a kill may cut the last one short
			break
		}
		j.ticks = int(math.Round(e.Seconds * ticksPerSecond))
		switch folder := folders[e.Span]; {
		case e.Category == "program" && e.Event == "span_start":
			if len(j.calls) == maxCalls {
				return j
			}
			j.inCall, j.calls = true, append(j.calls, task.Call{
				File: "program.py", Name: e.Name, Args: r.args(folder, params[e.Name]), Tick: j.ticks, Status: "cancelled", Error: "it never returned",
			})
		case !j.inCall || e.Event != "span_end":
		case e.Category == "program":
			call := &j.calls[len(j.calls)-1]
			j.inCall, call.Ticks = false, j.ticks-call.Tick
			r.answer(folder, call)
		default:
			j.calls[len(j.calls)-1].ServedBy, _, _ = strings.Cut(e.Name, ".")
			if message := r.outage(folder); message != "" {
				j.outage = message
			}
		}
	}
	return j
}

// outage leaves out a server that answered 500, which a program's own request can bring about.
func (r record) outage(folder string) string {
	var answer struct {
		Error struct {
			Code, Message string
			Details       struct{ Error string }
		}
	}
	if _ = r.decode(folder+"/output.json", &answer); answer.Error.Code != "provider_unavailable" || answer.Error.Details.Error == "transient HTTP 500" {
		return ""
	}
	return answer.Error.Message
}

func (r record) args(folder string, params []string) (args []task.Arg) {
	var given struct {
		Args   []any
		Kwargs map[string]any
	}
	_ = r.decode(folder+"/input.json", &given)
	for i, value := range given.Args[:min(len(given.Args), len(params))] {
		args = append(args, task.Arg{Name: params[i], Value: api.Brief(r.plain(value))})
	}
	for _, name := range slices.Sorted(maps.Keys(given.Kwargs)) {
		args = append(args, task.Arg{Name: api.Clip(name, 40), Value: api.Brief(r.plain(given.Kwargs[name]))})
	}
	return args
}

// answer fills in how a call ended.
func (r record) answer(folder string, call *task.Call) {
	var raised struct{ Type, Message string }
	if r.decode(folder+"/error.json", &raised) == nil {
		call.Status, call.Error = "raised", api.Clip(r.places.Replace(raised.Type+": "+raised.Message), 300)
		return
	}
	var result any
	_ = r.decode(folder+"/output.json", &result)
	reply := wire.Map{"result": r.plain(result)}
	call.Status, call.Error = api.Status(reply)
	call.Error, call.Result = api.Clip(call.Error, 300), api.Brief(reply["result"])
	if moved := wire.Get[wire.Map](reply, "result", "diagnostics"); moved["moved_x"] != nil {
		call.Result = api.Brief(wire.Map{"moved": []any{moved["moved_x"], moved["moved_y"]}, "turned": moved["moved_yaw"]})
	}
}

// plain turns a value as the engine writes it into one as etude's own hosts send it.
func (r record) plain(value any) any {
	switch v := value.(type) {
	case string:
		return r.places.Replace(v)
	case []any:
		for i := range v {
			v[i] = r.plain(v[i])
		}
	case map[string]any:
		switch {
		case v["$array_inline"] != nil:
			return v["$array_inline"]
		case v["$float"] != nil:
			return v["$float"]
		case v["$array"] != nil, v[wire.TypeKey] == "MaskSummary":
			return fmt.Sprintf("<array of %v>", v["shape"])
		case v[wire.TypeKey] == "PointCloud":
			return fmt.Sprintf("<array of %v points>", v["point_count"])
		}
		for key := range v {
			v[key] = r.plain(v[key])
		}
	}
	return value
}

// trace has all prints at its end, since the engine does not say when they came.
func (r record) trace(j journal, v verdict) *task.Trace {
	trace := &task.Trace{Calls: j.calls, Output: api.Clip(r.places.Replace(string(r.read(outputFile))), maxOutputBytes)}
	if v.Error.Message != "" {
		trace.Traceback = api.Clip(r.places.Replace(exception(v)), 2000) + "\n"
	}
	var ending struct{ Result any }
	if _ = r.decode(resultFile, &ending); ending.Result != nil {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(r.plain(ending.Result))
		trace.Result = api.Clip(strings.TrimSpace(text.String()), 2000)
	}
	return trace
}
