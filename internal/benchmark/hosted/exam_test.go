package hosted

import (
	"testing"

	"etude/internal/host"
)

func TestTheHostPassesTheExam(t *testing.T) {
	small := *shared
	small.options.Image = "64x64"
	launch, described := small.Subject(lift)
	described.Pictures = described.Pictures[:1]
	marks, err := host.Examine(t.Context(), launch, described, shared.player)
	if must(t, err); len(marks) < 10 {
		t.Errorf("only %v", marks)
	}
	for _, mark := range marks {
		if mark.Err != nil || mark.Skipped != "" {
			t.Errorf("%s: %v %s", mark.Rule, mark.Err, mark.Skipped)
		}
	}
}
