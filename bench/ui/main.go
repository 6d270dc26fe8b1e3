// Command ui times the dashboard on a large run that is running, and the run
// with and without a viewer. `make build` comes first.
package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"etude/internal/stats"
)

const rounds = 9

// configuration keeps every core playing real episodes until it is interrupted.
const configuration = `tasks: [` + taskID + `]
library: library
program: %s
agent: {command: [sh, -c, 'while sim run; do echo "# again" >> program.py; done']}
cases: {dev: 101-125, val: 126-150, heldout: 1}
perception: oracle
`

// A view holds milliseconds. CPU is the dashboard's for one answer, git included.
type view struct {
	Path    string  `json:"path"`
	Median  float64 `json:"ms_median"`
	Slowest float64 `json:"ms_slowest"`
	CPU     float64 `json:"ms_cpu"`
	KB      int     `json:"kb"`
}

type figures struct {
	OpenSeconds float64 `json:"open_seconds"`
	Views       []view  `json:"views"`
	// Pace is the run's while it is watched, over its pace while it is not.
	Pace         float64    `json:"pace"`
	PaceInterval [2]float64 `json:"pace_interval"`
	// Share is the dashboard's CPU time for each second that it is watched.
	Share float64 `json:"cpu_share"`
}

// start returns a process, and a function that interrupts it and waits.
func start(dir string, args ...string) (cmd *exec.Cmd, out io.Reader, stop func(), err error) {
	etude, _ := filepath.Abs("bin/etude")
	cmd = exec.Command(etude, args...)
	cmd.Dir = dir
	if out, err = cmd.StdoutPipe(); err == nil {
		err = cmd.Start()
	}
	return cmd, out, func() { _, _ = cmd.Process.Signal(syscall.SIGINT), cmd.Wait() }, err
}

// cpu returns the seconds that a process and its ended children have used.
func cpu(cmd *exec.Cmd) (seconds float64) {
	stat, _ := os.ReadFile(fmt.Sprint("/proc/", cmd.Process.Pid, "/stat"))
	for _, field := range strings.Fields(string(stat))[13:17] {
		ticks, _ := strconv.ParseFloat(field, 64)
		seconds += ticks / 100
	}
	return seconds
}

func get(address string) (size int, took time.Duration, err error) {
	link, err := new(url.URL).Parse(address) // which resolves ".."
	if err != nil {
		return 0, 0, err
	}
	began := time.Now()
	answer, err := http.Get(link.String())
	if err != nil {
		return 0, 0, err
	}
	defer answer.Body.Close()
	page, err := io.ReadAll(answer.Body)
	if answer.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", address, page)
	}
	return len(page), time.Since(began), err
}

func timeView(dashboard *exec.Cmd, address, path string) (v view, err error) {
	times, before := make([]float64, rounds), cpu(dashboard)
	for i := range times {
		size, took, err := get(address + path)
		if err != nil {
			return v, err
		}
		times[i], v.KB = took.Seconds()*1000, size>>10
	}
	slices.Sort(times)
	return view{"/" + path, times[rounds/2], times[rounds-1], 1000 * (cpu(dashboard) - before) / rounds, v.KB}, nil
}

// pace returns the run's episodes a second, over a window. A viewer keeps a page
// fresh meanwhile if it has an address, as often as the page's script does at most.
func pace(r *run, window time.Duration, address string) (float64, error) {
	first, began, err := r.nextEpisode()
	for ; err == nil && time.Since(began) < window; time.Sleep(1500 * time.Millisecond) {
		if address != "" {
			_, _, err = get(address)
		}
	}
	last, ended, errLast := r.nextEpisode()
	return float64(last-first) / ended.Sub(began).Seconds(), errors.Join(err, errLast)
}

func measure(ctx context.Context, pairs int, window time.Duration) (f figures, err error) {
	dir, err := os.MkdirTemp("", "etude-bench-")
	if err != nil {
		return f, err
	}
	defer os.RemoveAll(dir)
	program, _ := filepath.Abs("examples/robosuite/cube_lifting.py")
	if err := errors.Join(writeLibrary(ctx, dir+"/library"), os.WriteFile(dir+"/etude.yaml", fmt.Appendf(nil, configuration, program), 0o644)); err != nil {
		return f, err
	}
	_, _, stop, err := start(dir, "run", "--out", "large")
	if err != nil {
		return f, err
	}
	defer stop()
	r, err := openRun(dir + "/large")
	if err != nil {
		return f, err
	}
	defer r.db.Close()
	paths, err := r.inflate(ctx)
	if err != nil {
		return f, err
	}

	began := time.Now()
	dashboard, out, stop, err := start(dir, "ui", "large", "--port", "0")
	if err != nil {
		return f, err
	}
	defer stop()
	address, err := bufio.NewReader(out).ReadString('\n')
	if address, f.OpenSeconds = strings.TrimSpace(address), time.Since(began).Seconds(); err != nil {
		return f, err
	}
	for _, path := range paths {
		v, err := timeView(dashboard, address, path)
		if f.Views = append(f.Views, v); err != nil {
			return f, err
		}
	}

	// The viewer has the costliest page open. It comes first in every other pair.
	watched := address + slices.MaxFunc(f.Views, func(a, b view) int { return cmp.Compare(a.CPU, b.CPU) }).Path[1:]
	ratios, before := make([]float64, pairs), cpu(dashboard)
	for i := range ratios {
		var paces [2]float64
		for _, side := range []int{i % 2, 1 - i%2} {
			if paces[side], err = pace(r, window, []string{"", watched}[side]); err != nil {
				return f, err
			}
		}
		ratios[i] = paces[1] / paces[0]
	}
	if pairs > 0 {
		f.Pace, f.PaceInterval = stats.Student(ratios)
		f.Share = (cpu(dashboard) - before) / float64(pairs) / window.Seconds()
	}
	return f, nil
}

func report(f figures) error {
	fmt.Printf("%d episodes, %d candidates and %d skills, opened in %.1f s\n", candidates*cases, candidates, skills, f.OpenSeconds)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "VIEW\tMEDIAN, MS\tSLOWEST\tCPU\tKB")
	for _, v := range f.Views {
		fmt.Fprintf(table, "%s\t%.0f\t%.0f\t%.0f\t%d\n", v.Path, v.Median, v.Slowest, v.CPU, v.KB)
	}
	if f.Pace > 0 {
		fmt.Fprintf(table, "watched, the run keeps %.3f of its pace (95%% interval %.3f to %.3f), and the dashboard takes %.1f%% of a core\n",
			f.Pace, f.PaceInterval[0], f.PaceInterval[1], 100*f.Share)
	}
	return table.Flush()
}

func main() {
	asJSON := flag.Bool("json", false, "print JSON")
	pairs := flag.Int("pairs", 8, "windows with a viewer, each paired with one without")
	window := flag.Duration("window", 12*time.Second, "the length of each")
	flag.Parse()
	f, err := measure(context.Background(), *pairs, *window)
	if err == nil && *asJSON {
		err = json.NewEncoder(os.Stdout).Encode(f)
	} else if err == nil {
		err = report(f)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "ui:", err)
		os.Exit(1)
	}
}
