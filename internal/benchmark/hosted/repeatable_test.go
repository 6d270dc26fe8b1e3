package hosted

import (
	"bytes"
	"encoding/json"
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"etude/internal/pool"
	"etude/internal/task"
)

// probe puts pictures, before and after a move, and contact with the table into its trace.
const probe = `
import hashlib
def look():
    camera = get_observation().cameras["agentview"]
    print(hashlib.sha256(camera.rgb.tobytes() + camera.depth_m.tobytes()).hexdigest())
look()
pose = get_robot_state().end_effector_poses["primary"]
joints = solve_ik(Pose(pose.position + [0.02, 0.02, -0.3], pose.quaternion_wxyz, pose.frame)).joint_positions
move_to_joints(joints, max_steps=15)
look()
`

func TestEpisodesAreTheSameHoweverTheyArePlayed(t *testing.T) {
	ids := []string{"robosuite/cube_stack", "robosuite/spill_wipe", "libero/goal/3"}
	tasks := slices.DeleteFunc(Tasks(), func(each task.Task) bool { return !slices.Contains(ids, each.ID) })
	open := func(reuse bool) *Benchmark {
		player := shared.player
		player.Reuse = reuse
		b, err := Open(t.Context(), Setup{Host: shared.host, Player: player, Options: DefaultOptions, Tasks: tasks, Say: func(string) {}})
		must(t, err)
		t.Cleanup(func() { must(t, b.Close()) })
		return b
	}
	program := checkout(t, "program.py", probe)
	program.Tree = "probe"
	record := func(e task.Episode) []byte {
		text, _ := json.Marshal(e)
		return append(text, e.States...)
	}

	plain, want := open(false), map[string]map[task.Case][]byte{}
	for _, each := range tasks {
		want[each.ID] = map[task.Case][]byte{}
		must(t, plain.Play(t.Context(), task.Batch{Task: each, Program: program, Cases: each.Cases[task.Dev][:3]}, func(e task.Episode) {
			if want[each.ID][e.Case] = record(e); e.Ticks != 15 || e.Frames != 2 {
				t.Fatalf("%s: %d ticks and %d frames: %s\n%s", each.ID, e.Ticks, e.Frames, e.Cause, e.Trace.Traceback)
			}
		}))
	}

	checks := flag.Lookup("rapid.checks").Value
	defer checks.Set(checks.String()) //nolint:errcheck // it held this value before
	must(t, checks.Set("6"))
	// These keep their workers, and all that those remember, from one draw to the next.
	benchmarks := map[bool]*Benchmark{false: plain, true: open(true)}
	rapid.Check(t, func(r *rapid.T) {
		var through pool.Pool = pool.NewLocal(rapid.IntRange(1, 2).Draw(r, "workers"))
		reuse := rapid.Bool().Draw(r, "cache")
		if reuse {
			through = pool.NewCache(through, pool.CacheBytes)
		}
		for _, each := range rapid.Permutation(tasks).Draw(r, "tasks") {
			cases := rapid.Permutation(each.Cases[task.Dev][:3]).Draw(r, "cases")
			for _, batch := range [][]task.Case{cases[:2], cases[1:]} {
				if err := through.Play(t.Context(), benchmarks[reuse], task.Batch{Task: each, Program: program, Cases: batch}, func(e task.Episode) error {
					if !bytes.Equal(record(e), want[each.ID][e.Case]) {
						r.Errorf("%s, case %s, differs", each.ID, e.Case)
					}
					return nil
				}); err != nil {
					r.Fatal(err)
				}
			}
		}
	})
}
