package readout

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"etude/internal/task"
)

// How far a value may lie from a passing episode's in another scene, besides
// twice as far as it does in other passes.
const (
	openingSlack = 0.2
	heightSlackM = 0.03
	acrossSlackM = 0.05
	// sizeSlack is a factor, as its logarithm.
	sizeSlack = math.Ln2
	// With fewer than fewPasses to show where objects can be, they may be anywhere within tableM.
	fewPasses = 3
	tableM    = 0.4
	// In the same scene, all that differs is the edit's doing.
	sameSceneSlack = 0.002
	mostReasons    = 3
)

// A yardstick says which of a failing call's values are far from a passing episode's.
type yardstick struct {
	passing   []task.Call
	sameScene bool
	// others are the calls of the passing program's other passes.
	others [][]task.Call
}

func newYardstick(failing, passing Played, passes []Played) yardstick {
	y := yardstick{passing: passing.Trace.Calls, sameScene: failing.Case == passing.Case}
	for _, other := range passes {
		if other.Program == passing.Program && other.Case != passing.Case {
			y.others = append(y.others, other.Trace.Calls)
		}
	}
	return y
}

// differences compares a call with the passing episode's at an index.
func (y yardstick) differences(call task.Call, index int) (reasons []string) {
	ours, theirs := readings(call), readings(y.passing[index])
	var usual []map[string]any
	for _, calls := range y.others {
		if index < len(calls) && step(calls[index], true) == step(y.passing[index], true) {
			usual = append(usual, readings(calls[index]))
		}
	}
	names := slices.Sorted(maps.Keys(ours))
	// Arguments first, as they explain results.
	slices.SortStableFunc(names, func(a, b string) int {
		return count(strings.HasPrefix(a, "result")) - count(strings.HasPrefix(b, "result"))
	})
	for _, name := range names {
		if other, has := theirs[name]; has {
			if how, far := y.far(name, ours[name], other, usual); far {
				reasons = append(reasons, fmt.Sprintf("%s is %s, against %s%s", name, value(ours[name]), value(other), how))
			}
		}
	}
	return reasons[:min(len(reasons), mostReasons)]
}

func (y yardstick) far(name string, ours, theirs any, usual []map[string]any) (how string, far bool) {
	a, b := numbers(ours), numbers(theirs)
	if a == nil || len(a) != len(b) {
		return "", y.sameScene && value(ours) != value(theirs)
	} else if y.sameScene {
		return "", widest(a, b) > sameSceneSlack
	}
	for _, m := range measures(name, len(a), len(usual)) {
		spread := 0.0
		for _, other := range usual {
			if c := numbers(other[name]); len(c) == len(b) {
				spread = max(spread, m.distance(c, b))
			}
		}
		if gap := m.distance(a, b); gap > m.slack+2*spread {
			if m.way != "" {
				how = fmt.Sprintf(": %s m apart %s", value(gap), m.way)
			}
			return how, true
		}
	}
	return "", false
}

type measure struct {
	distance func(a, b []float64) float64
	slack    float64
	// way says which part of a position the distance is about.
	way string
}

// measures says how a value compares between scenes. Most do not: joints,
// angles and pixels all follow from where the objects happen to be.
func measures(name string, length, passes int) []measure {
	named := func(words ...string) bool {
		return slices.ContainsFunc(strings.Split(name, "."), func(part string) bool { return slices.Contains(words, part) })
	}
	switch {
	case named("gripper"):
		return []measure{{distance: widest, slack: openingSlack}}
	case named("extents"):
		return []measure{{distance: sizeRatio, slack: sizeSlack}}
	case named("points") && length == 1: // an area
		return []measure{{distance: sizeRatio, slack: 2 * sizeSlack}}
	case named("at", "secondary_at", "center", "position") && length == 3:
		across := measure{func(a, b []float64) float64 { return math.Hypot(a[0]-b[0], a[1]-b[1]) }, acrossSlackM, "across"}
		if passes < fewPasses {
			across.slack = tableM
		}
		return []measure{across, {func(a, b []float64) float64 { return math.Abs(a[2] - b[2]) }, heightSlackM, "in height"}}
	}
	return nil
}

func widest(a, b []float64) (gap float64) {
	for i := range a {
		gap = max(gap, math.Abs(a[i]-b[i]))
	}
	return gap
}

func sizeRatio(a, b []float64) float64 {
	const least = 1e-3
	return math.Abs(math.Log(max(slices.Max(a), least) / max(slices.Max(b), least)))
}

// readings names a call's arguments and results by their paths, such as
// target_pose.position. Of a list of findings, only the best counts.
func readings(call task.Call) map[string]any {
	found := map[string]any{}
	var walk func(name string, v any)
	walk = func(name string, v any) {
		if fields, isMap := v.(map[string]any); isMap {
			for key, field := range fields {
				walk(name+"."+key, field)
			}
		} else if list, _ := v.([]any); len(list) > 0 && numbers(v) == nil {
			walk(name, list[0])
		} else {
			found[name] = v
		}
	}
	for _, arg := range call.Args {
		walk(arg.Name, arg.Value)
	}
	walk("result", call.Result)
	return found
}

// numbers is nil unless a value is a number or a list of them.
func numbers(v any) (list []float64) {
	items, isList := v.([]any)
	if !isList {
		items = []any{v}
	}
	for _, item := range items {
		switch n := item.(type) {
		case float64:
			list = append(list, n)
		case int64:
			list = append(list, float64(n))
		default:
			return nil
		}
	}
	return list
}
