// Package examples carries the demo's program inside the binary. The solved
// examples stay out of it.
package examples

import _ "embed"

// FirstGuess is a cube_stack program whose marked numbers are guesses.
//
//go:embed demo/program.py
var FirstGuess string
