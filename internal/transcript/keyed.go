package transcript

import (
	"cmp"
	"encoding/json"
)

// A streamed event is a line of Gemini CLI's stream-json, which etude's plugin writes for Hermes too.
type streamed struct {
	Timestamp  string         `json:"timestamp"`
	Role       string         `json:"role"`
	Content    string         `json:"content"`
	Delta      bool           `json:"delta"`
	Tool       string         `json:"tool_name"`
	Call       string         `json:"tool_id"`
	Parameters map[string]any `json:"parameters"`
	Status     string         `json:"status"`
	Output     string         `json:"output"`
}

func (r *reader) gemini(e *event) bool {
	if e.Timestamp == "" {
		return false
	}
	var message string
	switch last := len(r.entries) - 1; {
	case e.Type == "init":
		r.add(Entry{Kind: Note, Text: "Gemini CLI, with " + e.Model})
	case e.Type == "message" && e.Role != "assistant": // the prompt, which is shown elsewhere
	case e.Type == "message" && e.Delta && last >= 0 && r.entries[last].Kind == Said && len(r.entries[last].Text) < mostPrintBytes:
		r.entries[last].Text, r.entries[last].End = r.entries[last].Text+e.Content, r.end
	case e.Type == "message":
		r.add(Entry{Kind: Said, Text: e.Content})
	case e.Type == "tool_use" && e.Call != "":
		r.call(e.Call, use(e.Tool, e.Parameters))
	case e.Type == "tool_result":
		call := r.answer(e.Call)
		call.Output, call.Failed = cmp.Or(e.Output, e.Error.Message), e.Status == "error"
	case e.Type == "error" && json.Unmarshal(e.Message, &message) == nil:
		r.add(Entry{Kind: Note, Text: message})
	case e.Type == "result" && e.Status == "error":
		r.add(Entry{Kind: Note, Text: cmp.Or(e.Error.Message, "The turn failed."), Failed: true})
	default:
		return e.Type == "result" && e.Status == "success"
	}
	return true
}

// A stepped event is a line of `opencode run --format json`.
type stepped struct {
	Conversation string `json:"sessionID"`
	Part         struct {
		Text, Tool string
		State      struct {
			Status, Output, Error string
			Input                 map[string]any
		}
	} `json:"part"`
}

func (r *reader) openCode(e *event) bool {
	switch state := e.Part.State; {
	case e.Conversation == "" || e.Session != "":
		return false
	case e.Type == "text":
		r.add(Entry{Kind: Said, Text: e.Part.Text})
	case e.Type == "reasoning":
		r.add(Entry{Kind: Thought, Text: e.Part.Text})
	case e.Type == "tool_use": // printed once, with its result
		call := r.add(use(e.Part.Tool, state.Input))
		call.Output, call.Failed = state.Output+state.Error, state.Status == "error"
	case e.Type == "error":
		r.add(Entry{Kind: Note, Text: cmp.Or(e.Error.Data.Message, e.Error.Name), Failed: true})
	}
	return true
}
