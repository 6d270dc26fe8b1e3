package mockmodel

import (
	"encoding/json"
	"slices"
	"strings"
)

// shellTools are the names under which the CLIs offer a shell.
var shellTools = []string{"Bash", "bash", "terminal", "run_shell_command"}

type tool struct{ Name string }

func (c *Conversation) offer(tools ...tool) {
	for _, each := range tools {
		c.Tools = append(c.Tools, each.Name)
	}
}

// use returns the call that a step stands for, if any, in the words of the conversation's CLI.
func (c *Conversation) use(step Step) (name string, input object) {
	if step.command == "" {
		return "", nil
	}
	if at := slices.IndexFunc(c.Tools, func(name string) bool { return slices.Contains(shellTools, name) }); at >= 0 {
		return c.Tools[at], object{"command": step.command}
	}
	return shellTools[0], object{"command": step.command}
}

// A part is one piece of a message, in any protocol.
type part struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Call    string `json:"tool_use_id"`
	Content parts  `json:"content"`
}

// parts may also be written as a bare string.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*p = parts{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(p))
}

func (p parts) text() string {
	var all strings.Builder
	for _, each := range p {
		all.WriteString(each.Text)
	}
	return all.String()
}
