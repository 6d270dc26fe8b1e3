package xpolicy

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"etude/internal/episode/wire"
)

func list(numbers ...float64) []any {
	items := make([]any, len(numbers))
	for i, number := range numbers {
		items[i] = number
	}
	return items
}

// twoArms has two joints to an arm.
func twoArms() wire.Map {
	return wire.Map{
		"left_arm_joint_state": list(0, 0.5), "left_ee_pose": list(-1, 0, 1, 1, 0, 0, 0), "left_ee_joint_state": list(1),
		"right_arm_joint_state": list(0, -0.5), "right_ee_pose": list(1, 0, 1, 1, 0, 0, 0), "right_ee_joint_state": list(0),
	}
}

func TestCompletion(t *testing.T) {
	edited := twoArms()
	edited["right_ee_pose"] = list(1, 0, 2, 0, 3, 0, 0)
	const arm, hand = "left_arm_joint_state", "left_ee_pose"
	for _, c := range []struct {
		returned any
		bounds   Bounds
		want     string // for each action, its values in the order of their keys
	}{
		{wire.Map{}, Bounds{}, "[0 0.5][1][0 -0.5][0];"},
		{twoArms(), Bounds{}, "[0 0.5][1][0 -0.5][0];"},
		{edited, Bounds{}, "[1][-1 0 1 1 0 0 0][0][1 0 2 0 1 0 0];"},
		{[]any{wire.Map{arm: list(1, 2)}, wire.Map{"right_ee_joint_state": 5.0}}, Bounds{}, "[1 2][1][0 -0.5][0];[1 2][1][0 -0.5][1];"},
		{[]any{wire.Map{arm: list(1, 2)}, edited}, Bounds{}, "[1 2][1][0 -0.5][0];"},
		{[]any{wire.Map{arm: list(9, 0.375)}, wire.Map{}}, Bounds{Step: 0.25}, "[0.25 0.375][1][0 -0.5][0];[0.5 0.375][1][0 -0.5][0];"},
		{wire.Map{arm: list(9, -9)}, Bounds{Joints: []Range{{-1, 1}, {-2, 2}}}, "[1 -2][1][0 -0.5][0];"},
		{wire.Map{"right_arm_joint_state": list(9, 9)}, Bounds{Joints: []Range{{0, 1}, {0, 2}, {0, 3}, {0, 4}}}, "[0 0.5][1][3 4][0];"},
		{wire.Map{arm: list(9, 9)}, Bounds{Joints: []Range{{2, 3}}, Step: 0.25}, "[0.25 0.75][1][0 -0.5][0];"},
		{edited, Bounds{Step: math.Pi * 2 / 3, Move: 0.25}, "[1][-1 0 1 1 0 0 0][0][1 0 1.25 0.5 0.8660254 0 0];"},
		{edited, Bounds{Joints: []Range{{0, 1}}}, "joint limits cannot be kept by an action that gives poses"},
		{wire.Map{arm: list(1, 1)}, Bounds{Joints: make([]Range, 3)}, "there are limits for 3 joints, but left_arm_joint_state has 2"},
		{wire.Map{arm: list(1e39, 0)}, Bounds{}, "left_arm_joint_state must be finite as float32"},
		{wire.Map{arm: list(1)}, Bounds{}, "left_arm_joint_state must have length 2, not 1"},
		{wire.Map{arm: []any{list(1, 2)}}, Bounds{}, "left_arm_joint_state must be a flat list of numbers"},
		{wire.Map{hand: list(0, 0, 0, 1e-60, 0, 0, 0)}, Bounds{}, "left_ee_pose has a quaternion of zeros"},
		{wire.Map{"left_ee_pos": 1.0}, Bounds{}, `unknown action key "left_ee_pos"; did you mean "left_ee_pose"?`},
		{wire.Map{arm: list(1, 1), "right_ee_pose": edited["right_ee_pose"]}, Bounds{}, "one action cannot move both by arm_joint_state and by ee_pose"},
		{list(1, 2), Bounds{}, "act must return a dict, or a list of dicts"},
		{make([]any, 2001), Bounds{}, "a chunk may hold at most 2000 actions"},
	} {
		got := ""
		actions, err := toSend(wire.Map{"state": twoArms()}, c.returned, c.bounds)
		for _, action := range actions {
			for _, key := range slices.Sorted(maps.Keys(action)) {
				got += fmt.Sprint(action[key])
			}
			got += ";"
		}
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%.200s within %v:\n got %s\nwant %s", fmt.Sprint(c.returned), c.bounds, got, c.want)
		}
	}
}

// drawReturned is mostly near to valid, or little would get past the first check.
func drawReturned(t *rapid.T) any {
	rarely := func() bool { return rapid.IntRange(0, 60).Draw(t, "rarely") == 37 }
	junk := rapid.SampledFrom([]any{nil, "text", true, []any{}, wire.Map{}, list(1, 2, 3), math.NaN(), math.Inf(1), 3.5e38, []byte{1}})
	number := rapid.OneOf(rapid.Float64Range(-3, 3), rapid.Float64Range(-3.4e38, 3.4e38), rapid.Just(0.0))
	var chunk []any
	mode := rapid.SampledFrom([]string{joints, pose}).Draw(t, "mode")
	for range rapid.IntRange(1, 5).Draw(t, "length") {
		action, state := wire.Map{}, twoArms()
		for _, key := range slices.Sorted(maps.Keys(state)) {
			if (key == "left_"+other(mode) || key == "right_"+other(mode)) && !rarely() || rapid.Bool().Draw(t, "omitted") {
				continue
			}
			numbers := rapid.SliceOfN(number, len(state[key].([]any)), len(state[key].([]any))).Draw(t, key)
			switch items := list(numbers...); {
			case rarely():
				action[key] = junk.Draw(t, "value")
			case rarely():
				items[0] = junk.Draw(t, "item")
				action[key] = items
			case rapid.Bool().Draw(t, "array"):
				action[key] = wire.NewArray(wire.Float64, []int{len(numbers)}, numbers)
			default:
				action[key] = items
			}
		}
		if chunk = append(chunk, action); rarely() {
			chunk = append(chunk, junk.Draw(t, "action"))
		}
		if rarely() {
			mode = other(mode)
		}
	}
	return chunk
}

func TestWhatIsSentIsValid(t *testing.T) {
	played := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			bounds := Bounds{Step: rapid.SampledFrom([]float64{0, 0.01, 0.1, 2}).Draw(t, "step")}
			if rapid.IntRange(0, 3).Draw(t, "limited") == 0 {
				bounds.Joints = []Range{{-0.7, 0.6}}
			}
			actions, err := toSend(wire.Map{"state": twoArms()}, drawReturned(t), bounds)
			if (err == nil) == (len(actions) == 0) {
				t.Fatalf("%d actions, and %v", len(actions), err)
			}
			from := map[string][]float64{}
			for key, value := range twoArms() {
				for _, number := range value.([]any) {
					from[key] = append(from[key], number.(float64))
				}
			}
			for _, action := range actions {
				played++
				if problem := invalid(must(Decode(must(msgpack.Marshal(action)))).(wire.Map), from, bounds); problem != "" {
					t.Fatalf("%s in %v", problem, actions)
				}
			}
		}
	})
	if played < 500 {
		t.Errorf("only %d actions were checked", played)
	}
}

// invalid reads an action as a client would, and moves from to it.
func invalid(sent wire.Map, from map[string][]float64, bounds Bounds) string {
	mode := joints
	if sent["left_"+pose] != nil {
		mode = pose
	}
	for _, side := range sides[:2] {
		for _, part := range []string{mode, gripper} {
			array, was := wire.Get[wire.Array](sent, side+part), from[side+part]
			if len(sent) != 4 || array.Type != wire.Float32 || !slices.Equal(array.Shape, []int{len(was)}) {
				return "a wrong form"
			}
			now, squares, moved, alike := array.Floats(), 0.0, 0.0, 0.0
			for i, n := range now {
				switch {
				case math.IsNaN(n) || math.IsInf(n, 0), part == gripper && (n < 0 || n > 1):
					return "a wrong number"
				case part == joints && (bounds.Joints != nil && (n < -0.7 || n > 0.6) || bounds.Step > 0 && math.Abs(n-was[i]) > bounds.Step):
					return "a joint out of bounds"
				case i < 3:
					moved += (n - was[i]) * (n - was[i])
				default:
					squares, alike = squares+n*n, alike+n*was[i]
				}
			}
			tooFar := math.Sqrt(moved) > bounds.Step+1e-5 || math.Abs(alike) < math.Cos(bounds.Step/2)-1e-6
			if part == pose && (math.Abs(squares-1) > 1e-6 || bounds.Joints != nil || bounds.Step > 0 && tooFar) {
				return "a pose out of bounds"
			}
			from[side+part] = now
		}
	}
	return ""
}

func TestRedAndBlue(t *testing.T) {
	picture := image.NewRGBA(image.Rect(0, 0, 5, 3))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	var file bytes.Buffer
	if err := jpeg.Encode(&file, picture, nil); err != nil {
		t.Fatal(err)
	}
	plain := file.Bytes()
	marked := slices.Concat(plain[:2], []byte("\xff\xfe\x00\x0aXPL-RGB1"), plain[2:])
	obs := must(decodeImages(wire.Map{"vision": wire.Map{"plain": wire.Map{"rgb": plain}, "marked": marked}}))
	for want, got := range map[string]wire.Array{
		"[3 5 3] [0 0 254]": wire.Get[wire.Array](obs, "vision", "plain", "rgb"), "[3 5 3] [254 0 0]": wire.Get[wire.Array](obs, "vision", "marked"),
	} {
		if fmt.Sprintf("%d %d", got.Shape, got.Data[42:]) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

// toSend takes what act returned through the steps that an episode does.
func toSend(obs wire.Map, returned any, bounds Bounds) ([]Action, error) {
	r, err := readRobot(obs)
	if err != nil {
		return nil, err
	}
	chunk, err := r.readChunk(returned)
	if err != nil {
		return nil, err
	}
	return r.complete(chunk, bounds)
}
