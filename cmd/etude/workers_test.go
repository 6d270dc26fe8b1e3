package main

import (
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"etude/internal/pool/temporal/devserver"
)

func TestWorkers(t *testing.T) { runScripts(t, "testdata/workers") }

// servers holds each script's Temporal server.
var servers sync.Map

// temporal start|kill|revive looks after a development server, at the address in $TEMPORAL.
func temporalServer(ts *testscript.TestScript, args []string) {
	found, _ := servers.Load(ts)
	server, _ := found.(*devserver.Server)
	switch args[0] {
	case "start":
		dir := ts.MkAbs("temporal")
		ts.Check(os.Mkdir(dir, 0o755))
		server, err := devserver.Start("../..", dir)
		ts.Check(err)
		servers.Store(ts, server)
		ts.Defer(func() { server.Kill() })
		ts.Setenv("TEMPORAL", server.Address)
	case "kill":
		server.Kill()
	default:
		ts.Check(server.Revive())
	}
}

// stored RUN N waits until a run has so many episodes.
func stored(ts *testscript.TestScript, args []string) {
	await(ts, args[1]+" episodes", func() bool { return played(ts.MkAbs(args[0])) >= must(strconv.Atoi(args[1])) })
}
