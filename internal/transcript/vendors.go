package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// An event is a line of Claude Code's stream-json, of `codex exec --json`, or of another vendor's.
type event struct {
	Type    string          `json:"type"`
	Subtype string          `json:"subtype"`
	Session string          `json:"session_id"`
	Model   string          `json:"model"`
	Message json.RawMessage `json:"message"`
	IsError bool            `json:"is_error"`
	Result  string          `json:"result"`

	Item  item `json:"item"`
	Error struct {
		Message, Name string
		Data          struct{ Message string }
	} `json:"error"`

	streamed
	stepped
}

// A block is a part of one of Claude Code's messages, or of an MCP tool's result.
type block struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Thinking string          `json:"thinking"`
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Input    map[string]any  `json:"input"`
	Call     string          `json:"tool_use_id"`
	Content  json.RawMessage `json:"content"`
	IsError  bool            `json:"is_error"`
	// An image's bytes are in one of these.
	Source struct{ Data []byte } `json:"source"`
	Data   []byte                `json:"data"`
}

// blocks reads content, which is a list of them or just a text.
func blocks(content json.RawMessage) (all []block) {
	var text string
	if len(content) > 0 && content[0] == '"' && json.Unmarshal(content, &text) == nil {
		return []block{{Type: "text", Text: text}}
	}
	_ = json.Unmarshal(content, &all)
	return all
}

func (r *reader) claude(e *event) bool {
	switch {
	case e.Session == "":
		return false
	case e.Type == "system" && e.Subtype == "init" && e.Model != "":
		r.add(Entry{Kind: Note, Text: "Claude Code, with " + e.Model})
	case e.Type == "result" && e.IsError:
		r.add(Entry{Kind: Note, Text: cmp.Or(e.Result, e.Subtype), Failed: true})
	case e.Type == "assistant" || e.Type == "user":
		var message block
		_ = json.Unmarshal(e.Message, &message)
		pictures := 0
		for _, b := range blocks(message.Content) {
			switch {
			case b.Type == "tool_use":
				r.call(b.ID, use(b.Name, b.Input))
			case b.Type == "tool_result":
				call := r.answer(b.Call)
				call.Failed = b.IsError
				r.fill(call, b.Content, &pictures)
			case b.Thinking != "":
				r.add(Entry{Kind: Thought, Text: b.Thinking})
			case b.Text != "" && e.Type == "user": // such as a skill's text
				r.add(Entry{Kind: Tool, Title: "given to the model", Output: b.Text})
			case strings.TrimSpace(b.Text) != "":
				r.add(Entry{Kind: Said, Text: b.Text})
			}
		}
	}
	return true
}

// fill takes the count of the line's pictures so far.
func (r *reader) fill(call *Entry, content json.RawMessage, pictures *int) {
	for _, b := range blocks(content) {
		if data := append(b.Source.Data, b.Data...); b.Type == "image" && len(data) > 0 {
			call.Pictures = append(call.Pictures, Picture{r.start, *pictures, data})
			*pictures++
		} else if b.Text != "" {
			call.Output += strings.TrimSuffix(b.Text, "\n") + "\n"
		}
	}
}

// use words a call of a tool.
func use(name string, input map[string]any) Entry {
	text := func(key string) string { value, _ := input[key].(string); return value }
	switch name {
	case "Bash", "bash", "run_shell_command", "terminal":
		return Entry{Kind: Command, Title: text("description"), Text: text("command")}
	case "Edit", "Write", "edit", "write", "replace", "write_file", "patch":
		if file := text("file_path") + text("filePath") + text("path"); file != "" {
			return Entry{Kind: Edit, Title: file, Text: marked("-", text("old_string")+text("oldString")) + marked("+", text("new_string")+text("newString")+text("content"))}
		}
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(input)) {
		value, isText := input[key].(string)
		if !isText {
			data, _ := json.Marshal(input[key])
			value = string(data)
		}
		lines = append(lines, key+": "+value)
	}
	return Entry{Kind: Tool, Title: name, Text: strings.Join(lines, "\n")}
}

func marked(mark, text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
	}
	return lines.String()
}

// An item is one thing that Codex says or does.
type item struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Text    string `json:"text"`
	Message string `json:"message"`
	Status  string `json:"status"`

	Command string                        `json:"command"`
	Output  string                        `json:"aggregated_output"`
	Changes []struct{ Path, Kind string } `json:"changes"`
	Items   []struct {
		Text      string
		Completed bool
	} `json:"items"`

	Tool      string                   `json:"tool"`
	Arguments map[string]any           `json:"arguments"`
	Result    block                    `json:"result"`
	Error     struct{ Message string } `json:"error"`
}

func (r *reader) codex(e *event) bool {
	switch e.Type {
	case "thread.started", "turn.started", "turn.completed", "item.updated":
	case "turn.failed":
		r.add(Entry{Kind: Note, Text: e.Error.Message, Failed: true})
	case "error":
		var message string
		if json.Unmarshal(e.Message, &message) != nil {
			return false
		}
		r.add(Entry{Kind: Note, Text: message})
	case "item.started":
		if entry := e.Item.entry(); entry.Kind == Command || e.Item.Tool != "" {
			r.call(e.Item.ID, entry)
		}
	case "item.completed":
		if r.calls[e.Item.ID] == nil {
			r.call(e.Item.ID, e.Item.entry())
		}
		call := r.answer(e.Item.ID)
		call.Output, call.Failed = e.Item.Output+e.Item.Error.Message, e.Item.Status == "failed"
		r.fill(call, e.Item.Result.Content, new(int))
	default:
		return false
	}
	return true
}

func (i item) entry() Entry {
	var lines []string
	switch i.Type {
	case "agent_message":
		return Entry{Kind: Said, Text: i.Text}
	case "reasoning":
		return Entry{Kind: Thought, Text: i.Text}
	case "error":
		return Entry{Kind: Note, Text: i.Message}
	case "command_execution":
		// Codex names the shell that it ran the line in.
		if argv, _ := shellquote.Split(i.Command); len(argv) == 3 && (argv[1] == "-lc" || argv[1] == "-c") {
			i.Command = argv[2]
		}
		return Entry{Kind: Command, Text: i.Command}
	case "file_change":
		for _, change := range i.Changes {
			lines = append(lines, change.Kind+" "+change.Path)
		}
	case "todo_list":
		for _, todo := range i.Items {
			lines = append(lines, fmt.Sprintf("[%s] %s", map[bool]string{true: "x", false: " "}[todo.Completed], todo.Text))
		}
	case "mcp_tool_call":
		return use(i.Tool, i.Arguments)
	}
	return Entry{Kind: Tool, Title: strings.ReplaceAll(i.Type, "_", " "), Text: strings.Join(lines, "\n")}
}
