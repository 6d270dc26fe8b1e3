package repo

import (
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"etude/internal/task"
)

// OnlyCase is the case of an evaluator that takes none.
const OnlyCase task.Case = "default"

// Settings describe a repository and how it is scored. Patterns and commands
// start from the repository's top.
type Settings struct {
	Dir       string
	Objective string
	Evaluate  Command
	Contract  Contract
	Cases     map[task.Split][]task.Case

	Edit, Protect, Hidden []string
	// Writable and Absent say what becomes of ignored files, which are otherwise read-only.
	Writable, Absent []string
	// Configuration is a file that is protected if it lies in the repository, and
	// Logs are files there that commands may read and that are no part of a tree.
	Configuration string
	Logs          []string

	GPUs []string
	// Read, Env and Devices are what the user grants every command.
	Read, Env, Devices []string
	// Proxy, if set, is an evaluation's network.
	Proxy http.Handler
	// Shared leaves commands the user's environment, home and network.
	Shared bool
}

// A Command is a line for the shell or, if Argv is set, a program and its arguments.
type Command struct {
	Line string   `json:"line,omitempty"`
	Argv []string `json:"argv,omitempty"`
}

func (c Command) argv() []string {
	if c.Argv != nil {
		return c.Argv
	}
	return []string{"/bin/sh", "-c", c.Line}
}

// Task is the one task of a repository.
func (s Settings) Task() task.Task {
	t := task.Task{ID: "repo/" + filepath.Base(s.Dir), Instruction: s.Objective, Goals: s.Contract.Goals, Cases: map[task.Split][]task.Case{task.Dev: {OnlyCase}}}
	for split, cases := range s.Cases {
		if len(cases) > 0 {
			t.Cases[split] = cases
		}
	}
	return t
}

// A Contract says how to read an evaluator's output.
type Contract struct {
	// Metric finds the score in plain text. Without it, the output holds JSON.
	Metric      *regexp.Regexp
	Goals       []task.Goal
	Constraints []Constraint
}

var plainName = regexp.MustCompile(`^[\w /-]+$`)

// ParseMetric takes a regular expression with a group for the score and named
// groups for metrics, or just the name that is printed before the score.
func ParseMetric(text string) (*regexp.Regexp, error) {
	if plainName.MatchString(text) {
		text = `\b` + text + `\s*[:=]\s*([^\s,;]+)`
	}
	metric, err := regexp.Compile("(?m)" + text)
	if err != nil {
		return nil, fmt.Errorf("%s", strings.NewReplacer("error parsing regexp: ", "", "(?m)", "").Replace(err.Error()))
	}
	if metric.NumSubexp() == 0 {
		return nil, fmt.Errorf(`put the number in brackets, as in 'val_bpb:\s*(\S+)'`)
	}
	return metric, nil
}

// ParseGoal reads "minimize", or "maximize accuracy" for one of the metrics.
func ParseGoal(text string) (task.Goal, bool) {
	verb, metric, _ := strings.Cut(strings.TrimSpace(text), " ")
	if metric = strings.TrimSpace(metric); metric == "" {
		metric = task.ScoreMetric
	}
	verb = strings.Replace(verb, "ise", "ize", 1)
	return task.Goal{Metric: metric, Minimize: verb == "minimize"}, verb == "minimize" || verb == "maximize"
}

// A Constraint is a bound on a metric, such as "memory_mb <= 512".
type Constraint struct {
	Metric, Relation string
	Bound            float64
}

var constraint = regexp.MustCompile(`^\s*([^<>=!]+?)\s*(<=|>=|==|!=|<|>)\s*(\S+)\s*$`)

// ParseConstraint reads a metric, a relation and a number.
func ParseConstraint(text string) (Constraint, bool) {
	parts := constraint.FindStringSubmatch(text)
	if parts == nil {
		return Constraint{}, false
	}
	bound, finite := parseNumber(parts[3])
	return Constraint{parts[1], parts[2], bound}, finite
}

func (c Constraint) String() string { return fmt.Sprintf("%s %s %v", c.Metric, c.Relation, c.Bound) }

func (c Constraint) holds(value float64) bool {
	return map[string]bool{
		"<": value < c.Bound, "<=": value <= c.Bound, "==": value == c.Bound,
		">": value > c.Bound, ">=": value >= c.Bound, "!=": value != c.Bound,
	}[c.Relation]
}

func parseNumber(text string) (value float64, finite bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}
