package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"etude/internal/task"
)

// A Change is one condition that differs.
type Change struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Conditions lists those that differ, by their names in a result's JSON.
func Conditions(from, to task.Conditions) []Change {
	a, b := Flatten(from), Flatten(to)
	changes := []Change{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))))) {
		if a[name] != b[name] {
			changes = append(changes, Change{name, cmp.Or(a[name], "none"), cmp.Or(b[name], "none")})
		}
	}
	return changes
}

// Flatten returns conditions by their names in a result's JSON.
func Flatten(c task.Conditions) map[string]string {
	if c.Perception != "" { // the first runs recorded none of these, and had no choice of them
		c.Ticks, c.Image, c.Feedback = cmp.Or(c.Ticks, task.StandardTicks), cmp.Or(c.Image, task.StandardImage), cmp.Or(c.Feedback, task.FeedbackFull)
	}
	var fields map[string]any
	data, _ := json.Marshal(c)
	_ = json.Unmarshal(data, &fields)
	flat := map[string]string{}
	for name, value := range fields {
		if inner, nested := value.(map[string]any); nested {
			for key, value := range inner {
				flat[name+"."+key] = fmt.Sprint(value)
			}
		} else if value != nil {
			flat[name] = fmt.Sprint(value)
		}
	}
	return flat
}
