package method

import (
	_ "embed"
	"strings"
	"text/template"
)

//go:embed debug.md
var debugPage string

// debugPrompt tells only of the commands that sim has at a level of feedback.
func debugPrompt(feedback string) string {
	var prompt strings.Builder
	// The page is fixed, and a Builder takes anything.
	_ = template.Must(template.New("debug").Parse(debugPage)).Execute(&prompt, feedback)
	return prompt.String()
}
