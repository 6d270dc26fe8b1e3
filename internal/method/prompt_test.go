package method

import (
	"strings"
	"testing"

	"etude/internal/task"
)

func TestAnActorIsOfferedOnlyWhatItsBenchmarkHas(t *testing.T) {
	offers := []string{"sim frame", "sim sheet", "sim diff", "sim live", "sim observations", "masks", "a slip", "a few seconds", "minutes"}
	for want, means := range map[string]task.Means{
		"sim frame,sim sheet,sim diff,sim live,masks,a slip,a few seconds": {Pictures: true, Live: true, Diff: true, Marks: true},
		"sim frame,sim sheet,a few seconds":                                {Policy: true, Pictures: true},
		"sim observations,minutes":                                         {Policy: true, Recordings: true, Slow: true},
		"sim diff,minutes":                                                 {Diff: true, Slow: true},
	} {
		prompt := render("actor.md", map[string]any{"Feedback": task.FeedbackFull, "Dev": "1-5", "Means": means})
		for _, offer := range offers {
			if strings.Contains(prompt, offer) != strings.Contains(want, offer) || strings.Contains(prompt, "\n\n\n") {
				t.Fatalf("%+v, %s:\n%s", means, offer, prompt)
			}
		}
	}
}
