package keyed

import (
	"cmp"
	"encoding/json"
)

// watchStream reads Gemini CLI's stream-json, which Hermes's plugin writes too.
func watchStream(e *ending, line []byte) {
	var event struct {
		Type, Role, Status, Severity, Message string
		Error                                 struct{ Message string }
	}
	// A member of an unexpected type spoils only itself.
	_ = json.Unmarshal(line, &event)
	switch {
	case event.Type == "tool_use" || event.Type == "message" && event.Role == "assistant":
		*e = ending{answered: true}
	case event.Type == "error" && event.Severity == "error":
		e.done, e.failure = false, cmp.Or(event.Message, "an error")
	case event.Type == "result" && event.Status == "success":
		*e = ending{answered: true, done: true}
	case event.Type == "result":
		e.done, e.failure = false, cmp.Or(event.Error.Message, e.failure, "an error")
	}
}

// watchSteps reads OpenCode's events, of which none sums up the turn.
func watchSteps(e *ending, line []byte) {
	var event struct {
		Type  string
		Part  struct{ Reason string }
		Error struct {
			Name string
			Data struct{ Message string }
		}
	}
	_ = json.Unmarshal(line, &event)
	switch event.Type {
	case "step_start":
		*e = ending{answered: true}
	case "step_finish":
		*e = ending{answered: true, done: event.Part.Reason != "tool-calls"}
	case "error":
		e.done, e.failure = false, cmp.Or(event.Error.Data.Message, event.Error.Name, "an error")
	}
}
