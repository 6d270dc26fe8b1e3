package episode

import (
	"fmt"
	"slices"

	"etude/internal/episode/api"
	"etude/internal/episode/wire"
	"etude/internal/task"
)

// A record keeps an episode's first and last calls, and of those between at
// most keptBetween, evenly spaced.
const (
	keptAtEnds  = 20
	keptBetween = 160
	// longestVector fits the states of most Gymnasium environments.
	longestVector = 60
)

type record struct {
	kept    []numbered
	made    int
	tick    int
	thinned int // how often the middle has been halved
}

type numbered struct {
	task.Call
	number int
}

func (r *record) add(obs, actions any, line int, printed string) {
	r.kept = append(r.kept, numbered{task.Call{
		Output: printed, File: PolicyEntry, Line: line, Name: task.Act, Status: task.StatusSuccess, Tick: r.tick,
		Args: []task.Arg{{Name: "obs", Value: brief(obs)}}, Result: brief(actions),
	}, r.made})
	r.made++
	if leaving := len(r.kept) - 1 - keptAtEnds; leaving >= keptAtEnds {
		r.thin(leaving)
	}
	if len(r.kept) > 2*keptAtEnds+keptBetween {
		r.thinned++
		for i := len(r.kept) - 1 - keptAtEnds; i >= keptAtEnds; i-- {
			r.thin(i)
		}
	}
}

// thin drops a call that is off the spacing. What it printed passes to the next.
func (r *record) thin(i int) {
	if r.kept[i].number%(1<<r.thinned) != 0 {
		r.kept[i+1].Output = r.kept[i].Output + r.kept[i+1].Output
		r.kept = slices.Delete(r.kept, i, i+1)
	}
}

func (r *record) played(ticks int) {
	if r.tick += ticks; len(r.kept) > 0 {
		r.kept[len(r.kept)-1].Ticks += ticks
	}
}

func (r *record) fail(fault Fault) {
	if len(r.kept) > 0 {
		last := &r.kept[len(r.kept)-1]
		last.Status, last.Error = string(fault.Outcome), fault.Cause
	}
}

func (r *record) calls() []task.Call {
	calls := make([]task.Call, len(r.kept))
	for i, each := range r.kept {
		calls[i] = each.Call
	}
	return calls
}

// brief spells out longer vectors than api.Brief does, as one may be all that the policy sees.
func brief(value any) any {
	return api.Brief(mapArrays(value, func(given Foreign) any {
		if len(given.Type) > 1 {
			return fmt.Sprintf("<array of %v>", given.Shape)
		}
		array := wire.Array{Type: given.Type[0], Shape: given.Shape, Data: given.Data}
		if len(array.Shape) != 1 || array.Len() > longestVector {
			return array
		}
		list := []any{}
		for _, number := range array.Floats() {
			list = append(list, number)
		}
		return list
	}))
}
