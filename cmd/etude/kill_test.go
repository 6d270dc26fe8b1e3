package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"etude/internal/lab"
)

// killings SEED RUN COMMAND... sends a command SIGKILL at random moments, and
// starts it again until it finishes. No commit may go, no process stay, and no
// finished attempt be made again. Standard output gets the number of kills. RUN is
// a glob, since a kill before anything is recorded leaves a folder's name taken.
func killings(ts *testscript.TestScript, args []string) {
	random, runs := rand.New(rand.NewPCG(must(strconv.ParseUint(args[0], 10, 64)), 0)), ts.MkAbs(args[1])
	transcripts, history := map[string]string{}, ""
	// A slow machine needs longer lives to get anywhere.
	for kills, life := 0, 100*time.Millisecond; ; kills, life = kills+1, life+life/16 {
		var said bytes.Buffer
		cmd := command(ts, args[2:]...)
		cmd.Stderr = &said
		ts.Check(cmd.Start())
		timer := time.AfterFunc(time.Duration(random.Int64N(int64(life))), func() { _ = cmd.Process.Kill() })
		err := cmd.Wait()
		if timer.Stop(); err != nil && cmd.ProcessState.Exited() {
			ts.Fatalf("after %d kills: %v: %s", kills, err, &said)
		}
		alone(ts, nil)

		now := string(must(command(ts, "git", "rev-list", "main").Output()))
		if !strings.HasSuffix(now, history) {
			ts.Fatalf("the commits were\n%sand are\n%s", history, now)
		}
		history = now
		var record lab.Record // none, until the run is there
		for _, run := range must(filepath.Glob(runs)) {
			if found, err := lab.ReadRecord(context.Background(), run); err == nil && found.Method != "" {
				if record.Run != "" {
					ts.Fatalf("%s was begun, and %s not resumed", run, record.Run)
				}
				record = found
			}
		}
		if record.Run != "" {
			transcripts = finishedAttempts(ts, record.Run, transcripts)
		}
		if record.Status == lab.Finished {
			if len(transcripts) == 0 {
				ts.Fatalf("found no attempts to watch")
			}
			_, _ = fmt.Fprintln(ts.Stdout(), kills, "kills")
			return
		} else if err == nil {
			ts.Fatalf("the command ended, and its run is %q", record.Status)
		}
	}
}

// working reports whether any process has a folder in its environment or among its mounts.
func working(dir string) bool {
	for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
		environ, _ := os.ReadFile(process + "/environ")
		mounts, _ := os.ReadFile(process + "/mountinfo")
		if bytes.Contains(append(environ, mounts...), []byte(dir+"/")) {
			return true
		}
	}
	return false
}

// alone wants no process of the script's to be left, or soon none.
func alone(ts *testscript.TestScript, _ []string) {
	await(ts, "the last process to go", func() bool { return !working(ts.Getenv("WORK")) })
}
