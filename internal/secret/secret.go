// Package secret keeps keys and passwords out of what a run records.
package secret

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Mask stands where a secret stood.
const Mask = "[secret]"

// Shortest bounds a secret. Anything less is a placeholder, and would match ordinary words.
const Shortest = 8

var secretive = regexp.MustCompile(`(?i)KEY|TOKEN|SECRET|PASSW|CREDENTIAL|HEADERS`)

// A Set holds secrets, the longest first, since one may be a part of another.
type Set []string

// In returns the values of the variables, given as NAME=VALUE, whose names suggest a secret.
func In(env []string) (s Set) {
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); secretive.MatchString(name) && !isPath(value) {
			s = s.With(value)
		}
	}
	return s
}

// isPath spares the likes of TOKENIZER_DIR.
func isPath(value string) bool {
	_, err := os.Stat(value)
	return err == nil && filepath.IsAbs(value)
}

// With returns a set that has more secrets.
func (s Set) With(more ...string) Set {
	s = slices.Clone(s)
	for _, text := range more {
		if text = strings.TrimSpace(text); len(text) >= Shortest && !slices.Contains(s, text) {
			s = append(s, text)
		}
	}
	slices.SortStableFunc(s, func(a, b string) int { return len(b) - len(a) })
	return s
}

// Conceal masks every secret in a text.
func (s Set) Conceal(text string) string {
	for _, each := range s {
		text = strings.ReplaceAll(text, each, Mask)
	}
	return text
}

// ConcealTail is Conceal for the end of a longer text, which may begin inside a secret.
func (s Set) ConcealTail(text string) string {
	text = s.Conceal(text)
	for _, each := range s {
		for cut := 1; cut <= len(each)-Shortest; cut++ {
			if rest, found := strings.CutPrefix(text, each[cut:]); found {
				return Mask + rest
			}
		}
	}
	return text
}
