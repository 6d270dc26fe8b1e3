package tune

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"etude/internal/git"
	"etude/internal/task"
)

func oneFile(text string) git.Files {
	return git.Files{"src/main": {Mode: git.Regular, Data: []byte(text)}}
}

// In each text, «old→new» is the number as written, and at a quarter of its range.
func TestMarksChangeOnlyTheirNumber(t *testing.T) {
	for _, text := range []string{
		"HOVER = «0.20→0.1000»  # tune: 0.05..0.25",
		"x1 = f2(«-0.75→-0.500», 'v3')#tune:-1..1, in metres\n",
		"const retries = «7→2» // tune: 0..8\n",
		"float gain = «2.0→1.500»f; /* tune: 1..3 */\n",
		"local n = «1_000→500» -- tune: 0..2000\n",
		"(def rate «1e-3→0.00250») ; tune: 0..1e-2\n",
		"k = «.5→0.250»; % tune: 0..1\n",
		"n = «2→0» # tune: -1..2\n",
		"x = «1→0.250» # tune: 0.0..1\n",
		"#define BIAS «-3→-6» // tune: -8..0\n",
		"return «-0.25→-0.500» # tune: -1..1\n",
		"y = x - «3→2» # tune: 0..8\n",
		"let head = &all[..«5→2»]; // tune: 0..8\n",
		"for i in «5→2»..n { // tune: 0..8\n",
		"y = x -«3→2» # tune: 0..8\n",
		"y = x-«3→ -4» // tune: -8..8\n",
		"y = x^«3→ -4» -- tune: -8..8\n",
		"grid: «2→00»x8 # tune: -1..2\n",
		"a = «10→25» # tune: 0..100\r\né = 5 \xff\r\nb = «0→250» # tune: 0..1000\r\n",
		"\uFEFF#define N «4→2» // tune: 0..8\r\n",
		"\uFEFF# tune: is how a line is marked\n# old = 3 # tune: 0..8\nn = «4→2» # tune: 0..8\n",
	} {
		var before, after string
		for i, part := range strings.Split(strings.ReplaceAll(text, "»", "«"), "«") {
			old, tuned := part, part
			if i%2 == 1 {
				old, tuned, _ = strings.Cut(part, "→")
			}
			before, after = before+old, after+tuned
		}
		program := oneFile(before)
		marks, err := findMarks(program)
		if err != nil {
			t.Errorf("%q: %v", before, err)
			continue
		}
		var start, quarter []float64
		for _, m := range marks {
			start, quarter = append(start, m.position()), append(quarter, 0.25)
		}
		if got := string(layOver(program, marks, quarter)["src/main"].Data); got != after {
			t.Errorf("got %q, want %q", got, after)
		}
		if got := string(layOver(program, marks, start)["src/main"].Data); got != before {
			t.Errorf("the first guess became %q", got)
		}
	}
}

func TestBadMarksNameTheirLine(t *testing.T) {
	for line, want := range map[string]string{
		"x = 1 # tune: 0-2":       "LOW..HIGH",
		"x = 1 # tune: 0..2cm":    "LOW..HIGH",
		"x = [1, 2] # tune: 0..2": "this has 2",
		"x = y # tune: 0..2":      "this has 0",
		"x = 1 # tune: 2..0":      "is empty",
		"x = -1 # tune: 0..2":     "-1 is outside",
		"x = 1 # tune: 0..1e999":  "too large",
		"x = 0x10 # tune: 0..32":  "decimal",
	} {
		err := Check(oneFile("\uFEFFfirst\r\n" + line + "\r\n"))
		if !task.IsMisuse(err) || !strings.HasPrefix(err.Error(), "src/main:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestProseLinksAndBinariesHoldNoMarks(t *testing.T) {
	const marked = "x = 1 # tune: 0..2\n"
	err := Check(git.Files{
		"notes.md": {Mode: git.Regular, Data: []byte(marked)}, "link": {Mode: git.Link, Data: []byte(marked)},
		"weights": {Mode: git.Regular, Data: []byte("\x00" + marked)},
	})
	if !task.IsMisuse(err) || !strings.Contains(err.Error(), "with marked numbers") {
		t.Error(err)
	}
}

func TestATunedProgramCanBeTunedAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low := rapid.Float64Range(-1e3, 1e3).Draw(t, "low")
		high := low + rapid.Float64Range(1e-6, 1e6).Draw(t, "width")
		program := oneFile(fmt.Sprintf("x = %[1]v # tune: %[1]v..%v\n", low, high))
		marks, err := findMarks(program)
		if err != nil {
			t.Fatal(err)
		}
		tuned := string(layOver(program, marks, []float64{rapid.Float64Range(0, 1).Draw(t, "position")})["src/main"].Data)
		if err := Check(oneFile(tuned)); err != nil {
			t.Fatalf("%s: %v", tuned, err)
		}
	})
}
