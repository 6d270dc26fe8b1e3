// Command library times a library of 1,000 generated skills against one of 10,
// and against plain git doing the nearest thing in the same folder.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"etude/internal/benchmark/hosted"
	"etude/internal/library"
	"etude/internal/setup"
)

const few, many, rounds = 10, 1000, 5

// A row holds medians, in milliseconds, and their ratios.
type row struct {
	Operation string  `json:"operation"`
	Few       float64 `json:"ms_10"`
	Many      float64 `json:"ms_1000"`
	Git       float64 `json:"ms_git"`
	OverFew   float64 `json:"over_10"`
	OverGit   float64 `json:"over_git"`
	Peer      string  `json:"git_command"`
}

// A subject is a library on disk.
type subject struct {
	dir    string
	repo   *library.Repo
	now    *library.Library
	random *rand.Rand
	words  *rand.Zipf
	made   int
}

// text draws made-up words, as unevenly as a language uses its own.
func (s *subject) text(words int) string {
	var text strings.Builder
	for i := range words {
		for n := s.words.Uint64() + 25; n > 0; n /= 25 {
			text.WriteString(string("bdkmt"[n%5]) + string("aeiou"[n/5%5]))
		}
		if text.WriteString(" "); i%12 == 11 {
			text.WriteString(".\n")
		}
	}
	return text.String()
}

func (s *subject) skill() library.Skill {
	s.made++
	return library.Skill{
		Name: fmt.Sprint("skill-", s.made), Description: s.text(20), Status: library.Verified, Sources: []string{fmt.Sprint("task/", s.random.IntN(200))},
		Body: fmt.Sprintf("## When it applies\n\n%s\n\n## What goes wrong\n\n%s\n\n## How to repair it\n\n%s\n\n```python\n%s```\n",
			s.text(40), s.text(60), s.text(100), strings.Repeat("move_to_pose(Pose(box.center + lift, down, box.frame))\n", 8)),
	}
}

func (s *subject) add(ctx context.Context, skills int) error {
	before := s.now
	for range skills {
		s.now = s.now.With(s.skill())
	}
	return s.repo.Commit(ctx, fmt.Sprint(s.made), "Add", before, s.now)
}

// lint also compares every skill with every other.
func (s *subject) lint(ctx context.Context, linter library.Linter) error {
	files, err := library.ReadFiles(ctx, s.dir, "")
	if err != nil {
		return err
	}
	drafts := library.Drafts(files)
	library.Clashes(drafts)
	_, err = linter.LintAll(ctx, drafts)
	return err
}

// git runs with etude's settings, so that both wait for the disk alike.
func (s *subject) git(args ...string) error {
	settings := []string{"-c", "core.fsync=committed", "-c", "core.fsyncMethod=batch", "-c", "gc.auto=0", "-c", "user.name=a", "-c", "user.email=a@localhost"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir, cmd.Env = s.dir, []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	_, err := cmd.Output()
	return err
}

type operation struct {
	name, peer string
	ours, git  func(*subject) error
}

func operations(ctx context.Context, linter library.Linter) []operation {
	read := func(ref string, then func(*subject, *library.Library)) func(*subject) error {
		return func(s *subject) error {
			l, err := library.Read(ctx, s.dir, ref)
			if err == nil {
				then(s, l)
			}
			return err
		}
	}
	nothing := func(*subject, *library.Library) {}
	grep := func(s *subject) error { return s.git("grep", "-icwE", "bade|kudo|mitade") }
	return []operation{
		{"read the folder", "grep -c ''", read("", nothing), func(s *subject) error { return s.git("grep", "-c", "") }},
		{"read a commit", "archive", read("HEAD", nothing), func(s *subject) error { return s.git("archive", "HEAD") }},
		{"read and search", "grep", read("", func(_ *subject, l *library.Library) { l.Search("bade kudo mitade") }), grep},
		{"read and shelf", "grep", read("", func(s *subject, l *library.Library) { l.Shelf(s.text(300)) }), grep},
		{"read and find alike", "grep", read("", func(s *subject, l *library.Library) { l.Alike(s.skill()) }), grep},
		{"read and lint", "grep", func(s *subject) error { return s.lint(ctx, linter) }, grep},
		{"search again", "grep", func(s *subject) error { s.now.Search("bade kudo mitade"); return nil }, grep},
		{"shelf again", "grep", func(s *subject) error { s.now.Shelf(s.text(300)); return nil }, grep},
		{"commit a skill", "add, commit", func(s *subject) error { return s.add(ctx, 1) }, func(s *subject) error {
			written := os.WriteFile(filepath.Join(s.dir, "README.md"), s.skill().Bytes(), 0o644)
			return errors.Join(written, s.git("add", "--all"), s.git("commit", "-qm", "Add"))
		}},
	}
}

func measure(ctx context.Context) (rows []row, err error) {
	python, err := setup.FindPython(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "etude-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var subjects []*subject
	for _, size := range []int{few, many} {
		s := &subject{dir: filepath.Join(dir, fmt.Sprint(size)), random: rand.New(rand.NewPCG(1, 1))}
		s.words = rand.NewZipf(s.random, 1.1, 10, 5000)
		if s.repo, err = library.Open(ctx, s.dir); err != nil {
			return nil, err
		}
		defer s.repo.Close()
		// git trusts no file that is as new as its index, and a library in use has none.
		err = s.add(ctx, size)
		time.Sleep(time.Second)
		if err = errors.Join(err, s.git("status")); err != nil {
			return nil, err
		}
		subjects = append(subjects, s)
	}
	for _, op := range operations(ctx, library.Linter{Python: python.Exe, Vocabulary: hosted.Vocabulary()}) {
		var times [3][]float64
		// In turn, so that a busy moment falls on all three.
		for range rounds {
			for i, run := range []func(*subject) error{op.ours, op.ours, op.git} {
				start := time.Now()
				if err := run(subjects[min(i, 1)]); err != nil {
					return nil, fmt.Errorf("%s: %w", op.name, err)
				}
				times[i] = append(times[i], time.Since(start).Seconds()*1000)
			}
		}
		median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[rounds/2] }
		rows = append(rows, row{op.name, median(0), median(1), median(2), median(1) / median(0), median(1) / median(2), op.peer})
	}
	return rows, nil
}

func report(rows []row, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(rows)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEDIAN, MS\t10 SKILLS\t1,000\tGIT ON 1,000\t1,000 / 10\t1,000 / GIT\tGIT'S COMMAND")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%.2f\t%.1f\t%.1f\t%.1f\t%.2f\t%s\n", r.Operation, r.Few, r.Many, r.Git, r.OverFew, r.OverGit, r.Peer)
	}
	return table.Flush()
}

func main() {
	asJSON := flag.Bool("json", false, "print JSON")
	flag.Parse()
	rows, err := measure(context.Background())
	if err == nil {
		err = report(rows, *asJSON)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "library:", err)
		os.Exit(1)
	}
}
