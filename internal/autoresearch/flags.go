package autoresearch

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"etude/internal/suggest"
	"etude/internal/task"
)

// ErrHelp is the answer to --help.
var ErrHelp = errors.New("help was asked for")

// A flag is one of hermes-autoresearch's. Some take several words, which no Go
// library's flags can.
type flag struct {
	name, value, usage string
	field              func(*Settings) any
}

var flags = []flag{
	{"--config", "FILE", "JSON settings, which flags override", func(s *Settings) any { return &s.file }},
	{"--repo", "PATH", "the repository (default .)", func(s *Settings) any { return &s.Repo }},
	{"--proposal-command", "ARG...", "makes one change", func(s *Settings) any { return &s.Proposal }},
	{"--evaluator-command", "ARG...", `prints {"score": N}`, func(s *Settings) any { return &s.Evaluator }},
	{"--max-trials", "N", "(default 20)", func(s *Settings) any { return &s.MaxTrials }},
	{"--max-seconds", "N", "stop after this long", func(s *Settings) any { return &s.MaxSeconds }},
	{"--target-score", "X", "stop at this score", func(s *Settings) any { return &s.Target }},
	{"--min-improvement", "X", "the least gain to keep", func(s *Settings) any { return &s.MinImprovement }},
	{"--stop-after-no-improve", "N", "stop after so many trials in a row keep nothing", func(s *Settings) any { return &s.Stall }},
	{"--no-revert-on-no-improve", "", "carry a rejected edit into the next trial", func(s *Settings) any { return &s.RevertOnNoImprove }},
	{"--allowlist", "PATH...", "what a proposal may change (default .)", func(s *Settings) any { return &s.Allowlist }},
	{"--tsv", "FILE", "(default runs/experiments.tsv)", func(s *Settings) any { return &s.TSV }},
	{"--jsonl", "FILE", "(default runs/experiments.jsonl)", func(s *Settings) any { return &s.JSONL }},
	{"--timeout", "SECONDS", "of each command (default 120)", func(s *Settings) any { return &s.Timeout }},
	{"--dry-run", "", "check the settings, and write nothing", func(s *Settings) any { return &s.DryRun }},
	{"--writable", "PATH...", "ignored paths that commands may write", func(s *Settings) any { return &s.Writable }},
	{"--absent", "PATH...", "ignored paths that each command makes for itself", func(s *Settings) any { return &s.Absent }},
	{"--no-confirm", "", "take every score at its word, without checking for noise", func(s *Settings) any { return &s.Confirm }},
}

// Usage lists the flags.
func Usage() string {
	var text strings.Builder
	for _, f := range flags {
		fmt.Fprintf(&text, "  %-30s %s\n", f.name+" "+f.value, f.usage)
	}
	return text.String()
}

// Parse reads a command line, and the file that it names.
func Parse(args []string) (Settings, error) {
	s := defaults()
	if err := s.apply(args); err != nil {
		return s, err
	}
	if file := s.file; file != "" {
		s = defaults()
		if err := s.load(file); err != nil {
			return s, err
		}
		_ = s.apply(args) // it has parsed once already
	}
	return s, s.check()
}

// find takes any unambiguous start of a flag's name, as Python's argparse does.
func find(arg string) (flag, bool) {
	name, _, _ := strings.Cut(arg, "=")
	if at := slices.IndexFunc(flags, func(f flag) bool { return f.name == name }); at >= 0 {
		return flags[at], true
	}
	// An abbreviation that worked there must not be made ambiguous by etude's own flags.
	for _, among := range [][]flag{flags[:len(flags)-3], flags} {
		if begun := slices.DeleteFunc(slices.Clone(among), func(f flag) bool { return !strings.HasPrefix(f.name, name) }); len(begun) == 1 {
			return begun[0], true
		}
	}
	return flag{}, false
}

func (s *Settings) apply(args []string) error {
	for len(args) > 0 {
		if args[0] == "-h" || args[0] == "--help" {
			return ErrHelp
		}
		f, known := find(args[0])
		if !known {
			var names []string
			for _, f := range flags {
				names = append(names, f.name)
			}
			return task.Misusef("autoresearch: %s", suggest.Unknown("flag", args[0], names))
		}
		count := f.wordsIn(args[1:])
		words := args[1 : 1+count]
		if _, joined, has := strings.Cut(args[0], "="); has {
			words, count = []string{joined}, 0
		}
		if (f.value == "") != (len(words) == 0) || f.set(s, words) != nil {
			return task.Misusef("%s: write it as %s", f.name, strings.TrimSpace(f.name+" "+f.value))
		}
		args = args[1+count:]
	}
	return nil
}

// wordsIn counts the flag's own words. A command keeps flags that are not ours.
func (f flag) wordsIn(args []string) int {
	count := slices.IndexFunc(args, func(arg string) bool {
		_, ours := find(arg)
		return strings.HasPrefix(arg, "--") && (ours || f.value != "ARG...")
	})
	if count < 0 {
		count = len(args)
	}
	if strings.HasSuffix(f.value, "...") {
		return count
	}
	return min(count, len(f.value), 1)
}

func (f flag) set(s *Settings, words []string) (err error) {
	switch field := f.field(s).(type) {
	case *bool:
		*field = !strings.HasPrefix(f.name, "--no-")
	case *string:
		*field = words[0]
	case *[]string:
		*field = words
	case *int:
		*field, err = strconv.Atoi(words[0])
	case *float64:
		*field, err = strconv.ParseFloat(words[0], 64)
	case **float64:
		*field = new(0.0)
		**field, err = strconv.ParseFloat(words[0], 64)
	case *command:
		// One word is a whole line, unless it is a program with a space in its name.
		if _, missing := exec.LookPath(words[0]); len(words) == 1 && missing != nil {
			words, err = shellquote.Split(words[0])
		}
		*field = words
	}
	return err
}
