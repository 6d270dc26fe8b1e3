package own

import (
	"embed"
	"maps"
	"slices"
	"strings"
	"text/template"

	"etude/internal/episode/api"
	"etude/internal/task"
)

//go:embed task.md api.md
var pageFiles embed.FS

var pages = template.Must(template.ParseFS(pageFiles, "*.md"))

// longestStarter keeps an action of thousands of numbers out of the starter.
const longestStarter = 2000

// Guide implements task.Benchmark.
func (b *Benchmark) Guide(t task.Task) map[string]string {
	d := b.tasks[t.ID]
	data := map[string]any{
		"Task": d, "Limits": b.setup.Player.Limits.Resources(), "Packages": strings.Join(slices.Sorted(maps.Keys(b.setup.Packages)), ", "),
		"Values": api.Values(),
	}
	files := map[string]string{d.Entry: `"""See TASK.md for what to do, and API.md for the calls."""` + "\n"}
	for name, page := range map[string]string{"TASK.md": "task.md", "API.md": "api.md"} {
		var text strings.Builder
		if err := pages.ExecuteTemplate(&text, page, data); err != nil {
			panic(err) // the pages are ours, and so is the shape of their data
		}
		files[name] = strings.TrimSpace(text.String()) + "\n"
	}
	if d.Layout.Actions != nil {
		// On hardware no action is known to be harmless.
		body := "return " + api.Literal(d.Layout.Actions.Sample(0))
		if d.Hardware || len(body) > longestStarter {
			body = "raise NotImplementedError"
		}
		files[d.Entry] = `"""See TASK.md for what to do, and API.md for observations and actions."""` + "\n\n\ndef act(obs):\n    " + body + "\n"
	}
	return files
}
