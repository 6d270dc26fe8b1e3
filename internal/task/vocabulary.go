package task

// A Vocabulary is what a benchmark's programs may name, and what they may not.
type Vocabulary struct {
	// Calls holds all that a program is given to call, each with its parameters.
	Calls map[string][]string
	// Modules, Attributes (such as sim.data) and Suffixes of files lead to the
	// simulator's own state, which no program may read.
	Modules, Attributes, Suffixes []string
}
