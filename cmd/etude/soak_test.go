package main

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	soakKills = flag.Int("kills", 0, "the fewest kills that the soak makes, over all its methods")
	soakSeed  = flag.Uint64("seed", 1, "of the soak's victims and moments")
)

const (
	soakedMethods = 3
	// killsPerRun is raised for a long soak, since a run's last stretch costs as much as its first.
	killsPerRun, killsPerLongRun = 3, 8

	coordinator = "coordinator"
)

// TestFaults gives each script dial.py, and ./python to run it.
func TestFaults(t *testing.T) {
	runScripts(t, "testdata/faults", func(env *testscript.Env) {
		env.Setenv("PYTHONPATH", env.Getenv("PROGRAM_PACKAGES"))
		must(0, os.Symlink(env.Getenv("ETUDE_PYTHON"), env.WorkDir+"/python"))
		must(0, os.WriteFile(env.WorkDir+"/dial.py", must(os.ReadFile("testdata/faults/dial.py")), 0o644))
	})
}

// A soaking is one configuration, run once in peace and then under kills.
type soaking struct {
	*testscript.TestScript
	random *rand.Rand
	// pause is the longest wait before a kill.
	pause time.Duration
	// outcome and episodes are the undisturbed run's.
	outcome  string
	episodes []string
}

// soak CONFIG VICTIMS... makes a run for each list of victims, such as coordinator,host, and
// sends those SIGKILL at random moments. scene.sh has `begin`, `outcome`, which prints what
// runs must agree in, and `sound`, which checks one that took another way.
func soak(ts *testscript.TestScript, args []string) {
	s, config := soaking{TestScript: ts, random: rand.New(rand.NewPCG(*soakSeed, uint64(len(args[0]))))}, ts.MkAbs(args[0])
	run := ts.Getenv("WORK") + "/out"
	s.scene("begin")
	began := time.Now()
	status(ts, []string{"0", "etude", "run", config, "--out", run})
	most := killsPerRun
	if *soakKills > 0 {
		most = killsPerLongRun
	}
	s.pause, s.outcome, s.episodes = 2*time.Since(began)/time.Duration(most+1), s.scene("outcome"), s.rows(run, episodeFacts)

	all, lists := map[string]int{}, slices.Clone(args[1:])
	for round, made := 0, 0; round < len(lists) || made*soakedMethods < *soakKills; {
		s.scene("begin")
		kills, before := s.harry(config, run, strings.Split(lists[round%len(lists)], ","), most), made
		s.compare(run, kills)
		for victim, count := range kills {
			all[victim], made = all[victim]+count, made+count
		}
		// The machine's load changes, and the kills should still spread over a whole run.
		switch made - before {
		case 0:
			if s.pause /= 4; s.pause < time.Millisecond {
				ts.Fatalf("found none of %s to kill", lists[round%len(lists)])
			}
			continue
		case most:
			s.pause += s.pause / 4
		default:
			s.pause -= s.pause / 3
		}
		if round++; round != len(lists) {
			continue
		}
		// A kind that was never found gets a run to itself, so that none is spared unnoticed.
		for victim := range strings.SplitSeq(strings.Join(lists, ","), ",") {
			if all[victim] == 0 {
				lists = append(lists, victim)
				break
			}
		}
	}
	ts.Logf("kills in %s: %v", args[0], all)
}

func (s *soaking) scene(function string) string {
	shell(s.TestScript, []string{`cd "$WORK"; . ./scene.sh; ` + function})
	return s.ReadFile("stdout")
}

// rows has none until the run is there.
func (s *soaking) rows(run, query string) []string {
	values, _ := column(run, query)
	return values
}

// harry starts a run until it finishes. What it has stored must stay as it is, and no process may outlive it.
func (s *soaking) harry(config, run string, victims []string, most int) (kills map[string]int) {
	s.random.Shuffle(len(victims), func(i, j int) { victims[i], victims[j] = victims[j], victims[i] })
	kills, made := map[string]int{}, 0
	transcripts, stored := map[string]string{}, map[string][]string{}
	for {
		var said bytes.Buffer
		cmd := command(s.TestScript, "etude", "run", config, "--out", run)
		cmd.Stderr = &said
		s.Check(cmd.Start())
		s.Defer(func() { _ = cmd.Process.Kill() })
		ended := make(chan struct{})
		go func() { _ = cmd.Wait(); close(ended) }()
		hosts := kills["host"]
		for victim := ""; made < most && victim != coordinator; made++ {
			if victim = victims[made%len(victims)]; !s.strike(strconv.Itoa(cmd.Process.Pid), victim, ended) {
				break
			}
			kills[victim]++
		}
		<-ended
		alone(s.TestScript, nil)
		for _, query := range []string{"SELECT key || value FROM steps ORDER BY rowid", "SELECT id || batch || " + facts + " FROM episodes ORDER BY id"} {
			before, now := stored[query], s.rows(run, query)
			if len(now) < len(before) || !slices.Equal(now[:len(before)], before) {
				s.Fatalf("after %v, the run has lost or changed one of\n%s", kills, strings.Join(before, "\n"))
			}
			if stored[query] = now; len(now) > 0 {
				transcripts = finishedAttempts(s.TestScript, run, transcripts)
			}
		}
		// A host that dies as it starts, or three times over, ends a sitting.
		if code := cmd.ProcessState.ExitCode(); code == 0 {
			return kills
		} else if code != -1 && (code != 3 || kills["host"] == hosts) {
			s.Fatalf("after %v: exit %d: %s", kills, code, &said)
		}
	}
}

// strike waits a while, then kills the first victim of a kind that it sees. It reports whether there was one.
func (s *soaking) strike(etude, victim string, ended <-chan struct{}) bool {
	for wait := time.Duration(s.random.Int64N(int64(s.pause))); ; wait = 15 * time.Millisecond {
		select {
		case <-ended:
			return false
		case <-time.After(wait):
		}
		for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
			if pid := filepath.Base(dir); partOf(pid, etude) == victim && syscall.Kill(must(strconv.Atoi(pid)), syscall.SIGKILL) == nil {
				return true
			}
		}
	}
}

// partOf says what a process is to an etude, if it is one of its own.
func partOf(pid, etude string) (part string) {
	if pid == etude {
		return coordinator
	}
	line := commandLine(pid)
	switch name, _, _ := strings.Cut(line, " "); {
	case filepath.Base(name) != "sh" && !strings.Contains(filepath.Base(name), "python"):
		return ""
	case strings.HasSuffix(line, "/agent.sh"):
		part = "agent"
	case strings.HasSuffix(line, "dial.py"):
		part = "host"
	case line == "sh eval.sh", strings.Contains(line, "etude.program"):
		part = "program"
	default:
		return ""
	}
	for fields := stat(pid); len(fields) > 1; fields = stat(fields[1]) {
		if fields[1] == etude {
			return part
		} else if part == "agent" && commandLine(fields[1]) == line { // its shell, about to become some command
			return ""
		}
	}
	return ""
}

func commandLine(pid string) string {
	line, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return strings.TrimSpace(strings.ReplaceAll(string(line), "\x00", " "))
}

const (
	facts = `task || ' ' || tree || ' ' || "case" || ': ' || outcome || ' ' || score || ' ' || ticks || ' ' || cause`
	// An attempt that starts again practises again, under new keys.
	episodeFacts = "SELECT batch || '|' || " + facts + " FROM episodes WHERE instr(batch, '/sim/') = 0 ORDER BY 1"
	struck       = "(cause LIKE '%SIGKILL%' OR cause LIKE '%status 137%')"
)

// compare wants the undisturbed run again, unless an agent or a program was charged with its death.
func (s *soaking) compare(run string, kills map[string]int) {
	crashes := s.rows(run, "SELECT cause FROM episodes WHERE outcome = 'crash' AND "+struck)
	failures := s.rows(run, "SELECT value ->> 'code' FROM steps WHERE value ->> 'ending' IS NOT NULL AND 'log/attempts/' || key IN (SELECT key FROM steps)")
	if len(crashes) > kills["program"] || len(failures) > kills["agent"] || slices.ContainsFunc(failures, func(code string) bool { return code != "137" }) {
		s.Fatalf("%v cost the episodes %q, and the attempts %q", kills, crashes, failures)
	}
	s.Logf("%v cost %d episodes and %d attempts", kills, len(crashes), len(failures))
	if len(crashes)+len(failures) == 0 {
		same(s.TestScript, fmt.Sprint("the episodes after ", kills), strings.Join(s.rows(run, episodeFacts), "\n"), strings.Join(s.episodes, "\n"))
		same(s.TestScript, fmt.Sprint("the outcome after ", kills), s.scene("outcome"), s.outcome)
		return
	}
	// The search may take another way from there, but no other episode may end otherwise.
	endings := map[string]string{}
	for _, row := range slices.Concat(s.episodes, s.rows(run, "SELECT '|' || "+facts+" FROM episodes WHERE NOT "+struck)) {
		_, row, _ = strings.Cut(row, "|")
		if played, ending, _ := strings.Cut(row, ": "); endings[played] == "" {
			endings[played] = ending
		} else {
			same(s.TestScript, fmt.Sprint(played, " after ", kills), ending, endings[played])
		}
	}
	s.scene("sound")
}

func same(ts *testscript.TestScript, what, got, want string) {
	if got != want {
		ts.Fatalf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}
