package main

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// environment is the key of the variables that a script starts with.
type environment struct{}

// interrupt SIGNAL RUN EPISODES COMMAND... signals a command's group, as a
// terminal would, once the run holds that many episodes. No process of it may
// stay. Standard output gets the exit status.
func interrupt(ts *testscript.TestScript, args []string) {
	signal, episodes := unix.SignalNum(args[0]), must(strconv.Atoi(args[2]))
	cmd := command(ts, args[3:]...)
	cmd.Stderr, cmd.SysProcAttr = ts.Stderr(), &syscall.SysProcAttr{Setpgid: true}
	ts.Check(cmd.Start())
	ts.Defer(func() { _ = cmd.Process.Kill() })
	pid := strconv.Itoa(cmd.Process.Pid)

	await(ts, "the episodes", func() bool { return played(ts.MkAbs(args[1])) >= episodes || !alive(pid) })
	family := descendants(pid)
	ts.Check(syscall.Kill(-cmd.Process.Pid, signal))
	_, _ = fmt.Fprintln(ts.Stdout(), cmd.Wait())
	if len(family) < 2 {
		ts.Fatalf("saw only the processes %v", family)
	}
	gone := func() bool { return !slices.ContainsFunc(family, alive) }
	if signal == syscall.SIGKILL {
		await(ts, "the keepers to clear up", gone)
	} else if !gone() {
		ts.Fatalf("one of %v outlived etude", family)
	}
}

func await(ts *testscript.TestScript, what string, done func() bool) {
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

func played(run string) (count int) {
	db := must(sql.Open("sqlite", "file:"+run+"/run.db?mode=ro"))
	defer db.Close()
	_ = db.QueryRow("SELECT count(*) FROM episodes").Scan(&count) // none, until the run is there
	return count
}

// stat returns a process's state, its parent, and so on.
func stat(pid string) []string {
	data, _ := os.ReadFile("/proc/" + pid + "/stat")
	return strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:]))
}

func alive(pid string) bool {
	fields := stat(pid)
	return len(fields) > 0 && fields[0] != "Z"
}

func descendants(pid string) (found []string) {
	for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
		if child := filepath.Base(dir); slices.Index(stat(child), pid) == 1 {
			found = append(append(found, child), descendants(child)...)
		}
	}
	return found
}
