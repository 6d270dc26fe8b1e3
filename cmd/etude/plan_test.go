package main

import (
	"encoding/json"
	"fmt"

	"github.com/rogpeppe/go-internal/testscript"
)

// foreseen PLAN RUN plans ../etude.yaml and then runs it. Each argument is the
// attempts and the episodes, as in 3/20.
func foreseen(ts *testscript.TestScript, args []string) {
	var plan struct {
		Attempts int
		Episodes struct{ Total int }
	}
	var record struct {
		Run   string
		Usage struct{ Attempts int }
	}
	status(ts, []string{"0", "etude", "run", "../etude.yaml", "--plan", "--json"})
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &plan))
	matchWhole(ts, "the plan", fmt.Sprint(plan.Attempts, "/", plan.Episodes.Total), args[0])
	status(ts, []string{"0", "etude", "run", "../etude.yaml", "--json"})
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &record))
	episodes := must(column(ts.MkAbs(record.Run), "SELECT count(*) FROM episodes"))
	matchWhole(ts, "the run", fmt.Sprint(record.Usage.Attempts, "/", episodes[0]), args[1])
}
