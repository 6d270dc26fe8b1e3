// Package suggest words the answer to a misspelt name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the text that is compared and echoed.
const longest = 80

// Unknown says that name is no valid thing of its kind, and names the nearest
// that is: `unknown key "budgte"; did you mean "budget"?`. When none is near, it
// lists them too.
func Unknown(kind, name string, valid []string) string {
	if runes := []rune(name); len(runes) > longest {
		name = string(runes[:longest]) + "…"
	}
	unknown := fmt.Sprintf("unknown %s %q", kind, name)
	if len(valid) == 0 {
		return unknown
	}
	nearest := slices.MinFunc(slices.Sorted(slices.Values(valid)), func(a, b string) int {
		return distance(name, a) - distance(name, b)
	})
	if distance(name, nearest) > max(2, len(name)/3) && len(valid) <= 16 {
		return fmt.Sprintf("%s; choose from %s", unknown, strings.Join(valid, ", "))
	}
	return fmt.Sprintf("%s; did you mean %q?", unknown, nearest)
}

// distance also tries the last part of a path, since people leave out the
// benchmark in a task's name.
func distance(typed, valid string) int {
	typed, valid = strings.ToLower(typed), strings.ToLower(valid)
	last := valid[strings.LastIndex(valid, "/")+1:]
	return min(levenshtein.ComputeDistance(typed, valid), levenshtein.ComputeDistance(typed, last))
}
