package robodojo

import (
	"embed"
	"maps"
	"slices"
	"strings"
	"text/template"

	"etude/internal/task"
)

//go:embed task.md api.md starter.py
var pageFiles embed.FS

var pages = template.Must(template.ParseFS(pageFiles, "*"))

// Guide implements task.Benchmark.
func (b *Benchmark) Guide(t task.Task) map[string]string {
	l, limits := listingOf(t), b.setup.Player.Limits
	facts := map[string]any{
		"Task": t.ID, "Summary": l.summary, "Steps": l.steps, "Staged": l.staged, "Depth": b.options.Depth,
		"Halves": len(l.halves()) > 1, "Random": shelf{practiceSet, true}.caseOf(0), "Limits": limits,
		"Packages": strings.Join(slices.Sorted(maps.Keys(b.setup.Packages)), ", "),
		"Evidence": b.conditions.Feedback != task.FeedbackOutcome,
	}
	guide := map[string]string{}
	for name, page := range map[string]string{"TASK.md": "task.md", "API.md": "api.md", t.Entry: "starter.py"} {
		var text strings.Builder
		if err := pages.ExecuteTemplate(&text, page, facts); err != nil {
			panic(err) // the pages are ours, and so is the shape of their data
		}
		guide[name] = text.String()
	}
	return guide
}
