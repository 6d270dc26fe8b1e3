package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"etude/internal/task"
)

func TestRacingLosesLittleOnTheRecordedPools(t *testing.T) {
	var printed bytes.Buffer
	if err := bench(t.Context(), &printed, true); err != nil {
		t.Fatal(err)
	}
	var r report
	if err := json.Unmarshal(printed.Bytes(), &r); err != nil || len(r.Pools) == 0 || r.Lost > 2 || r.Share > 0.5 {
		t.Errorf("got %s, %v", &printed, err)
	}
}

func passing(pattern string) (c candidate) {
	for i, id := range task.Seeds(1, len(pattern)) {
		e := episode{Case: id, Outcome: task.Fail}
		if pattern[i] == '1' {
			e.Outcome, e.Score = task.Pass, 1
		}
		c.Episodes = append(c.Episodes, e)
	}
	return c
}

// The first rung is two cases of three. The best ties, and so is dropped, only
// when the last case is left out: in a third of the orders, for a third of the points.
func TestALossIsCountedFromThePoolsBest(t *testing.T) {
	r, err := measure(t.Context(), []pool{
		{Candidates: []candidate{passing("110"), passing("110"), passing("111")}},
		{Candidates: []candidate{passing("100"), passing("110")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	tight, easy := r.Pools[0], r.Pools[1]
	if math.Abs(tight.Lost-100.0/9) > 3 || math.Abs(tight.Worst-100.0/3) > 1e-9 || tight.Share != 8.0/9 ||
		easy.Lost != 0 || easy.Share != 1 || math.Abs(easy.LostByLot-100.0/6) > 1e-9 || r.Lost != tight.Lost/2 {
		t.Errorf("got %+v", r)
	}
}

func TestRecordKeepsWhatTryPrinted(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", fstest.MapFS{
		"etude": {Mode: 0o755, Data: []byte(`#!/bin/sh
echo "$*" >>asked
echo '{"task": "t", "robot": "sawyer", "episodes": [{"case": "1", "outcome": "fail", "score": 0, "progress": 0.5, "ticks": 9}]}'`)},
		"a.py":         {Data: []byte("# Grasp lower.\nclose_gripper()\n")},
		"b/program.py": {Data: []byte(`"""Carry higher."""`)},
		"bare.py":      {Data: []byte("close_gripper()\n")},
	}); err != nil {
		t.Fatal(err)
	}
	const start = "--etude ./etude --task t --robot=sawyer --made so -o "
	for _, rest := range []string{"p.json", "p.json a.py bare.py", "p.json a.py --cases 1", "p.json a.py --ticks", "absent/p.json a.py"} {
		if record(t.Context(), strings.Fields(start+rest)) == nil {
			t.Errorf("%s was recorded", rest)
		}
	}
	if err := record(t.Context(), strings.Fields(start+"p.json a.py b")); err != nil {
		t.Fatal(err)
	}
	if asked, _ := os.ReadFile("asked"); string(asked) != "try a.py --json --task=t --robot=sawyer\ntry b --json --task=t --robot=sawyer\n" {
		t.Errorf("etude was asked:\n%s", asked)
	}
	episodes := []episode{{Case: "1", Outcome: task.Fail, Progress: 0.5}}
	want := []pool{{
		name: "p", Task: "t", Made: "so", Hypotheses: "model-written", Conditions: task.Conditions{Robot: "sawyer"},
		Candidates: []candidate{{"Grasp lower.", episodes}, {"Carry higher.", episodes}},
	}}
	if got, err := readPools(os.DirFS("."), "*.json"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAPoolMustShareItsCases(t *testing.T) {
	for _, p := range []pool{{}, {Candidates: []candidate{passing("10"), passing("1")}}} {
		data, _ := p.encode()
		if _, err := readPools(fstest.MapFS{"p.json": {Data: data}}, "*.json"); err == nil {
			t.Errorf("read %s", data)
		}
	}
}
