package hosted_test

import (
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"testing"

	"etude/internal/benchmark/hosted"
	"etude/internal/episode/api"
	"etude/internal/setup"
)

const listConstructors = `
import inspect, json, sys
sys.path[:0] = sys.argv[1:]
from etude.program.__main__ import api
print(json.dumps({name: list(inspect.signature(kind).parameters) for name, kind in api(None, []).items()}))`

func TestVocabularyIsWhatProgramsGet(t *testing.T) {
	python, err := setup.FindPython(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	program, err := python.Install(t.Context(), setup.Program, func(line string) { t.Log(line) })
	if err != nil {
		t.Fatal(err)
	}
	var given map[string][]string
	out, err := exec.Command(python.Exe, "-I", "-c", listConstructors, program.Code, program.Packages).CombinedOutput()
	if err != nil || json.Unmarshal(out, &given) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	calls := hosted.Vocabulary().Calls
	for _, name := range slices.Concat(api.Layout{Family: "robosuite"}.Names(), api.Layout{Family: "libero"}.Names()) {
		if given[name] = calls[name]; calls[name] == nil {
			t.Errorf("it lacks %s", name)
		}
	}
	if !maps.EqualFunc(calls, given, slices.Equal) {
		t.Errorf("it has %v\nprograms get %v", calls, given)
	}
}
