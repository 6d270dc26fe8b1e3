package autoresearch

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

func TestFloatsAreWrittenAsPythonDoes(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 10, 1.2e-7, 1e-4, 9.9e-5, 1e15, 1e16, 0.1 + 0.2, math.MaxFloat64, 5e-324}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		values = append(values, random.NormFloat64()*math.Pow(10, float64(random.IntN(50)-25)))
	}
	var exact bytes.Buffer
	for _, value := range values {
		fmt.Fprintf(&exact, "%x\n", value)
	}
	python := exec.Command("python3", "-c", "import sys\nfor line in sys.stdin: print(float.fromhex(line))")
	python.Stdin = &exact
	out, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Fields(string(out))
	for i, value := range values {
		if got := pythonFloat(value); got != want[i] {
			t.Errorf("got %s, want %s", got, want[i])
		}
	}
}

func TestFlagsAreReadAsArgparseDoes(t *testing.T) {
	s, err := Parse(strings.Fields("--max-t=3 --target -1.5 --proposal-command agent -p --model big --allow src docs --evaluator sh -c true --no-r --t 9"))
	if err == nil {
		t.Error("--t could be three flags")
	}
	got := fmt.Sprintf("%v %v %q %q %q %v", s.MaxTrials, *s.Target, s.Proposal, s.Allowlist, s.Evaluator, s.RevertOnNoImprove)
	if want := `3 -1.5 ["agent" "-p" "--model" "big"] ["src" "docs"] ["sh" "-c" "true"] false`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
