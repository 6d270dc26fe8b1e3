package tune

import (
	"slices"
	"testing"

	"etude/internal/task"
)

// FuzzMarks wants any text refused as a mistake, or marked so that a tuned copy can be tuned again.
func FuzzMarks(f *testing.F) {
	for _, text := range []string{
		"HOVER = 0.20  # tune: 0.05..0.25\r\nn = 1_000 // tune: 0..2000\n", "\uFEFFx1 = f2(-.75, 'v3')#tune:-1..1", "return -1e-3; /* tune: -1..1e2 */", "x = 1 # tune: 2..",
	} {
		f.Add(text, uint8(64))
	}
	f.Fuzz(func(t *testing.T, text string, at uint8) {
		marks, err := findMarks(oneFile(text))
		if err != nil && !task.IsMisuse(err) {
			t.Fatal(err)
		} else if len(marks) == 0 {
			return
		}
		tuned := layOver(oneFile(text), marks, slices.Repeat([]float64{float64(at) / 255}, len(marks)))
		again, err := findMarks(tuned)
		if err != nil || !slices.EqualFunc(marks, again, func(a, b mark) bool { return a.line == b.line && a.low == b.low && a.high == b.high }) {
			t.Fatalf("%q has the marks %v, for %v: %v", tuned["src/main"].Data, again, marks, err)
		}
	})
}
