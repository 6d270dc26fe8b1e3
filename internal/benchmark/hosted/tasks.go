package hosted

import (
	_ "embed"
	"strings"

	"etude/internal/episode/api"
	"etude/internal/task"
)

// The perception levels and robots that the hosts offer, the default first.
var (
	Perceptions = []string{"pixels"}
	Robots      = []string{"panda"}
)

// A listing is a task as an agent is told it. The scenes are in
// python/etude/host/scenes.py.
type listing struct{ id, instruction, success string }

var listings = []listing{
	{
		"robosuite/cube_lifting", "Lift the red cube off the table.",
		"the cube's centre is over 0.04 m above the table",
	},
	{
		"robosuite/cube_stack", "Stack the red cube on the green cube.",
		"the red cube is off the table, touches the green one, and is not held",
	},
}

// Tasks lists the tasks, with ASPIRE's dev and held-out seeds.
func Tasks() []task.Task {
	var tasks []task.Task
	for _, l := range listings {
		tasks = append(tasks, task.Task{
			ID: l.id, Instruction: l.instruction, Entry: "program.py",
			Cases: map[task.Split][]task.Case{
				task.Heldout: task.Seeds(1, 100), task.Dev: task.Seeds(101, 125), task.Val: task.Seeds(126, 150),
			},
		})
	}
	return tasks
}

//go:embed task.md
var taskPage string

const starter = `"""See TASK.md for what to do, and API.md for the calls."""

print(get_task_context().language)
`

// Guide implements task.Benchmark.
func (b *Benchmark) Guide(t task.Task) map[string]string {
	var success string
	for _, l := range listings {
		if l.id == t.ID {
			success = l.success
		}
	}
	page := strings.NewReplacer("{task}", t.ID, "{instruction}", t.Instruction, "{success}", success, "{limits}", b.player.Limits.String())
	return map[string]string{"TASK.md": page.Replace(taskPage), "API.md": api.Manual(), t.Entry: starter}
}

// Cameras implements task.Renderer. Programs have only the first two.
func (*Benchmark) Cameras(task.Task) []string {
	return []string{"agentview", "robot0_eye_in_hand", "frontview", "sideview"}
}
