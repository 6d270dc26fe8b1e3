package xpolicy

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"etude/internal/episode/api"
	"etude/internal/episode/wire"
	"etude/internal/suggest"
)

// The ends of an action's keys. The first two are its modes.
const (
	joints  = "arm_joint_state"
	pose    = "ee_pose"
	gripper = "ee_joint_state"
)

const (
	maxJoints = 256
	maxChunk  = 2000
)

// The starts of an action's keys. A robot with one arm has none.
var sides = []string{"left_", "right_", ""}

// An Action holds absolute targets under keys such as left_arm_joint_state.
type Action map[string][]float32

// EncodeMsgpack writes float32 arrays, as XPolicyLab's own policies do.
func (a Action) EncodeMsgpack(encoder *msgpack.Encoder) error {
	err := encoder.EncodeMapLen(len(a))
	for _, key := range slices.Sorted(maps.Keys(a)) {
		err = errors.Join(err, encoder.EncodeString(key), encoder.Encode(msgpack.RawMessage(appendArray(nil, a[key]))))
	}
	return err
}

// has reports whether the action names any arm in a mode.
func (a Action) has(mode string) bool {
	return slices.ContainsFunc(sides, func(side string) bool { return a[side+mode] != nil })
}

func (a Action) without(mode string) Action {
	rest := maps.Clone(a)
	maps.DeleteFunc(rest, func(key string, _ []float32) bool { return strings.HasSuffix(key, mode) })
	return rest
}

func other(mode string) string {
	if mode == joints {
		return pose
	}
	return joints
}

// A robot is where an observation finds the arms and grippers: in each mode that all arms have.
type robot struct {
	Action
	arms []string
}

func readRobot(obs wire.Map) (robot, error) {
	r, state := robot{Action: Action{}}, wire.Get[wire.Map](obs, "state")
	for _, side := range sides {
		if state[side+joints] != nil || state[side+pose] != nil {
			r.arms = append(r.arms, side)
		}
	}
	for _, part := range []string{joints, pose, gripper} {
		for _, side := range r.arms {
			numbers, err := readPart(side+part, state[side+part], 0)
			if err == nil {
				r.Action[side+part] = numbers
			} else if part != gripper {
				r.Action = r.without(part)
				break
			} else if state[side+part] != nil {
				return r, fmt.Errorf("in the observation's state, %w", err)
			}
		}
	}
	if !r.has(joints) && !r.has(pose) {
		return r, fmt.Errorf("the observation's state gives neither a finite %s nor a finite %s for every arm", joints, pose)
	}
	return r, nil
}

// readPart checks one value of an action or a state. A size of 0 is any.
func readPart(key string, value any, size int) ([]float32, error) {
	isPose := strings.HasSuffix(key, pose)
	if isPose {
		size = 7
	}
	numbers, isFlat := vector(value)
	switch {
	case !isFlat || len(numbers) > maxJoints:
		return nil, fmt.Errorf("%s must be a flat list of numbers", key)
	case size > 0 && len(numbers) != size:
		return nil, fmt.Errorf("%s must have length %d, not %d", key, size, len(numbers))
	case slices.ContainsFunc(numbers, func(n float32) bool { return math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) }):
		return nil, fmt.Errorf("%s must be finite as float32", key)
	case isPose && !normalise(numbers[3:]):
		return nil, fmt.Errorf("%s has a quaternion of zeros", key)
	}
	return numbers, nil
}

// readChunk checks what act returned. Each action keeps the targets of the one
// before that it does not replace.
func (r robot) readChunk(returned any) ([]Action, error) {
	list, isChunk := returned.([]any)
	if !isChunk || len(list) == 0 {
		list = []any{returned}
	}
	if len(list) > maxChunk {
		return nil, fmt.Errorf("a chunk may hold at most %d actions", maxChunk)
	}
	chunk, before := make([]Action, len(list)), Action{}
	for i, given := range list {
		action, err := r.readAction(given)
		if err != nil {
			return nil, err
		}
		chunk[i] = maps.Clone(before)
		for _, mode := range []string{joints, pose} {
			if action.has(mode) {
				chunk[i] = before.without(other(mode))
			}
		}
		maps.Copy(chunk[i], action)
		before = chunk[i]
	}
	return chunk, nil
}

func (r robot) readAction(given any) (action Action, err error) {
	fields, isMap := given.(wire.Map)
	if !isMap || fields[wire.TypeKey] != nil {
		return nil, errors.New("act must return a dict, or a list of dicts")
	}
	action, moved := Action{}, Action{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		now := r.Action[key]
		if now == nil {
			return nil, errors.New(suggest.Unknown("action key", api.Clip(key, 40), slices.Sorted(maps.Keys(r.Action))))
		}
		if action[key], err = readPart(key, fields[key], len(now)); err != nil {
			return nil, err
		}
		if !slices.Equal(action[key], now) {
			moved[key] = action[key]
		}
	}
	// An edited copy of the state has both modes, and means the one that was edited.
	switch {
	case !action.has(joints) || !action.has(pose):
		return action, nil
	case !moved.has(pose):
		return action.without(pose), nil
	case !moved.has(joints):
		return action.without(joints), nil
	}
	return nil, fmt.Errorf("one action cannot move both by %s and by %s", joints, pose)
}

// modeOf says how an action will move the arms.
func (r robot) modeOf(action Action) string {
	if action.has(pose) || !action.has(joints) && !r.has(joints) {
		return pose
	}
	return joints
}

// complete returns a chunk's actions whole and within bounds, up to any change of
// mode: where the arms then stand in the other, only an observation can tell.
func (r robot) complete(chunk []Action, bounds Bounds) ([]Action, error) {
	mode := r.modeOf(chunk[0])
	var whole []Action
	for from := r.without(other(mode)); len(whole) < len(chunk); from = whole[len(whole)-1] {
		wanted := chunk[len(whole)]
		if r.modeOf(wanted) != mode {
			break
		}
		next := maps.Clone(from)
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if len(from[key]) != len(wanted[key]) {
				return nil, fmt.Errorf("the observation's %s changed its form in the middle of a chunk", key)
			}
			var err error
			if next[key], err = bounds.limit(r, key, from[key], wanted[key]); err != nil {
				return nil, err
			}
		}
		whole = append(whole, next)
	}
	return whole, nil
}

// still is the action that holds the robot where it is.
func (r robot) still() Action { return r.without(other(r.modeOf(nil))) }
