package robodojo

import (
	"fmt"
	"strings"
	"testing"

	"etude/internal/task"
)

// Each launch was to play layouts 3, 5 and 7, and has scored none of them.
func TestWhatBecomesOfLayoutsWithoutAVerdict(t *testing.T) {
	for _, c := range []struct {
		name            string
		begun           []int
		late, completed bool
		want            string
	}{
		{"it completes on spares", []int{8}, false, true, "[3 fail 5 fail 7 fail] left []"},
		{"it dies in the second", []int{3, 5}, false, false, "[3 fail] left [5 7]"},
		{"time ends the second", []int{5}, true, false, "[3 fail 5 timeout] left [7]"},
		{"time ends a spare", []int{8}, true, false, "[3 fail 5 fail 7 fail] left []"},
		{"it ignores its resume file", []int{0, 1, 2}, false, true, "[] left [3 5 7]: host failure: this RoboDojo does not pass over"},
	} {
		var settled []any
		l := &launch{
			Benchmark: &Benchmark{}, left: []int{3, 5, 7}, planned: []int{3, 5, 7}, takes: map[int]*take{}, written: true,
			emit: func(e task.Episode) { settled = append(settled, e.Case, e.Outcome) },
		}
		for _, layout := range c.begun {
			l.latest = l.newTake(layout)
			l.takes[layout] = l.latest
		}
		err := l.conclude(c.late, c.completed)
		got := fmt.Sprint(settled, " left ", l.left)
		if err != nil {
			got += ": " + err.Error()
		}
		if !strings.HasPrefix(got, c.want) || (err != nil) != strings.Contains(c.want, "host failure") {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
