package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// serveChat speaks Chat Completions, as local servers do.
func (m *Model) serveChat(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model    string `json:"model"`
		Messages []struct {
			Role    string `json:"role"`
			Content parts  `json:"content"`
			Call    string `json:"tool_call_id"`
		} `json:"messages"`
		Tools []struct{ Function tool } `json:"tools"`
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c := m.conversation("", request.Model) // the protocol names none
	for _, message := range request.Messages {
		if message.Role == "user" {
			c.Prompts = append(c.Prompts, message.Content.text())
		} else if message.Role == "tool" && message.Call == c.pending {
			c.Results, c.pending = append(c.Results, message.Content.text()), ""
		} else if message.Role == "system" {
			c.System = message.Content.text()
		}
	}
	c.Tools = nil
	for _, each := range request.Tools {
		c.offer(each.Function)
	}
	step := m.next(c, r)
	if step.status != 0 {
		refuseResponses(w, step)
		return
	}
	c.Answers++
	delta, stop := object{"role": "assistant", "content": "Done."}, "stop"
	if name, input := c.use(step); name != "" {
		function := object{"name": name, "arguments": encode(input)}
		delta, stop = object{"role": "assistant", "tool_calls": []object{{"index": 0, "id": m.call(c), "type": "function", "function": function}}}, "tool_calls"
	}
	chunk := func(choices ...object) object {
		return object{"id": fmt.Sprint("chat_", c.Answers), "object": "chat.completion.chunk", "model": request.Model, "choices": append([]object{}, choices...)}
	}
	last := chunk()
	last["usage"] = object{
		"prompt_tokens": PerRequest.Total() - PerRequest.Output, "completion_tokens": PerRequest.Output, "total_tokens": PerRequest.Total(),
		"prompt_tokens_details": object{"cached_tokens": PerRequest.CacheRead, "cache_write_tokens": PerRequest.CacheWrite},
	}
	sendEvents(w, chunk(object{"index": 0, "delta": delta}), chunk(object{"index": 0, "delta": object{}, "finish_reason": stop}), last)
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}
