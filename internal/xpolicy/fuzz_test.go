package xpolicy

import (
	"bytes"
	"math"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"etude/internal/episode/wire"
)

// FuzzRequest wants a reply that a client can read, whatever it sent. No policy
// runs: each episode ends as it is observed, so its robot holds still.
func FuzzRequest(f *testing.F) {
	obs := wire.Map{"env_idx": 1, "state": wire.Map{"arm_joint_state": msgpack.RawMessage(appendArray(nil, []float32{0, 1})), "ee_joint_state": list(1)}}
	for kind, payloads := range map[string][]wire.Map{
		"hello": {nil}, "close": {nil}, "reset": {nil}, "infer": {{"observation": obs}},
		"call": {
			{"func_name": "get_action", "obs": wire.Map{"state": twoArms()}},
			{"func_name": "update_obs_batch", "obs": []any{obs, obs}}, {"func_name": "get_action_batch", "obs": list(0, 1)},
		},
	} {
		for _, payload := range payloads {
			f.Add(must(msgpack.Marshal(wire.Map{"message_type": kind, "message_id": "m", "evaluation_id": "e", "trial_id": 7, "step": 1, "payload": payload})))
		}
	}
	next := must(msgpack.Marshal(wire.Map{"message_type": "call", "message_id": "next", "evaluation_id": "e", "payload": wire.Map{"func_name": "get_action_batch"}}))
	f.Fuzz(func(t *testing.T, request []byte) {
		c := connection{service: &service{ctx: t.Context(), Server: &Server{Observed: func(e *Episode, _ wire.Map) { e.End() }}}}
		defer c.clients.dismissAll()
		for _, data := range [][]byte{request, next} {
			if reply := c.answer(bytes.NewBuffer(bytes.Clone(data))); reply == nil {
				if wire.Get[string](must(Decode(data)), "message_type") != "close" {
					t.Fatal("no reply")
				}
			} else if decoded, err := Decode(reply); err != nil || wire.Get[string](decoded, "message_type") == "" {
				t.Fatalf("the reply is %q: %v", reply, err)
			}
		}
	})
}

// FuzzActions wants whatever a policy returns refused, or made whole and finite.
func FuzzActions(f *testing.F) {
	for _, returned := range []any{twoArms(), wire.Map{"left_ee_pose": list(0, 0, 1, 0, 2, 0, 0)}, []any{wire.Map{"right_arm_joint_state": list(3, 1e30)}, wire.Map{"left_ee_joint_state": 0.5}}} {
		f.Add(must(msgpack.Marshal(returned)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		returned, err := wire.Packed(data).Decode()
		if err != nil {
			return
		}
		state := twoArms()
		actions, err := toSend(wire.Map{"state": state}, returned, Bounds{Step: 0.1, Move: 0.1})
		if (err == nil) != (len(actions) > 0) {
			t.Fatalf("%v, %v", actions, err)
		}
		for _, action := range actions {
			for key, numbers := range action {
				for _, number := range numbers {
					if !(math.Abs(float64(number)) <= math.MaxFloat32) || len(action) != 4 || len(numbers) != len(wire.Get[[]any](state, key)) {
						t.Fatalf("%v", action)
					}
				}
			}
		}
	})
}
