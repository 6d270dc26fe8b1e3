// Package task holds etude's nouns and the Benchmark interface. It imports no
// other part of etude.
package task

import "slices"

// A Task is one thing to achieve, such as robosuite/cube_stack.
type Task struct {
	ID          string `json:"id"`
	Instruction string `json:"instruction"`
	// Entry is the file of a program that gets run.
	Entry string           `json:"entry"`
	Cases map[Split][]Case `json:"-"`
	// Dimension names the ability that it tests, where a benchmark reports by those.
	Dimension string `json:"dimension,omitempty"`
	// Goals are ordered: a later one decides only where those before it tie.
	Goals []Goal `json:"goals,omitempty"`
}

// A Split says who may see a case.
type Split string

const (
	// Dev cases are open to agents, traces and all.
	Dev Split = "dev"
	// Val cases are for methods to choose on. Agents see totals at most.
	Val Split = "val"
	// Heldout cases are played by the judge alone.
	Heldout Split = "heldout"
)

// Splits lists the splits, the most open first.
var Splits = []Split{Dev, Val, Heldout}

// SplitOf names the split of a case. Whatever agents and methods never see is
// held out, so the judge may use more seeds than the task lists.
func (t Task) SplitOf(c Case) Split {
	for _, split := range []Split{Dev, Val} {
		if slices.Contains(t.Cases[split], c) {
			return split
		}
	}
	return Heldout
}

// Only returns the task as an interactive attempt has it: with one case, which is open.
func (t Task) Only(c Case) Task {
	t.Cases = map[Split][]Case{Dev: {c}}
	return t
}

// A Program is a git tree, checked out for playing.
type Program struct {
	Tree string
	// Dir holds the tree's files, and nothing writes to it while it is played. A
	// Repository checks out its own.
	Dir string
	// ByCase is true if the tree holds each case's program, in a folder of that name. A benchmark never sees one.
	ByCase bool
}

// IDs lists the tasks' names.
func IDs(tasks []Task) []string {
	ids := make([]string, len(tasks))
	for i, t := range tasks {
		ids[i] = t.ID
	}
	return ids
}
