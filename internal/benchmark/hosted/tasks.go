package hosted

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"etude/internal/episode/api"
	"etude/internal/task"
)

// A listing is a task as an agent is told it. The scenes are in
// python/etude/host/robosuite_scenes.py.
type listing struct{ id, instruction, success, note string }

const dropping = " They start\n0.01 m above the table and drop onto it in the first two ticks."

var listings = []listing{
	{
		"robosuite/cube_lifting", "Lift the red cube off the table.",
		"the cube's centre is over 0.04 m above the table", dropping,
	},
	{
		"robosuite/cube_stack", "Stack the red cube on the green cube.",
		"the red cube is off the table, touches the green one, and is not held", dropping,
	},
	{
		"robosuite/cube_restack", "Take the red cube off the green cube, then stack the green one on the red.",
		"the green cube's centre is over 0.02 m above the red one's and within 0.02 m of it sideways, they touch, and the green one is not held", dropping,
	},
	{
		"robosuite/nut_assembly", "Put the square nut over the square peg.",
		"the nut's centre is within 0.03 m of the peg in x and y and under 0.05 m above the table, and the grip is over 0.043 m away from it",
		" The nut starts\nabove the table and drops onto it in the first few ticks.",
	},
	{
		"robosuite/spill_wipe", "Wipe the whole spill off the table with the tool.",
		"the tool's face has been pressed over each of the spill's 100 spots", "",
	},
	{
		"robosuite/two_arm_lift", "Lift the pot with both arms, one at each handle.",
		"the pot's bottom is over 0.10 m above the table", "",
	},
	{
		"robosuite/two_arm_handover", "Pick up the hammer with the primary arm, and hand it to the secondary arm by its handle.",
		"the secondary arm holds the handle, the primary arm has let go, and the whole hammer is over 0.10 m above the table",
		" The hammer\nvaries in size, and drops onto the table in the first few ticks.",
	},
}

// A Suite is a numbered set of LIBERO's tasks.
type Suite struct {
	ID    string
	Tasks int
}

// Suites lists LIBERO's, then LIBERO-Pro's perturbations of them.
func Suites() []Suite {
	var plain, perturbed []Suite
	for _, name := range []string{"spatial", "object", "goal", "10"} {
		plain = append(plain, Suite{liberoPrefix + name, 10})
		for _, change := range []string{"_swap", "_task", "_object", "_lan"} {
			perturbed = append(perturbed, Suite{liberoPrefix + name + change, 10})
		}
	}
	return slices.Concat(plain, []Suite{{liberoPrefix + "90", 90}}, perturbed)
}

// Tasks lists the tasks, with ASPIRE's dev and held-out seeds. LIBERO's
// instructions are in its own files: see Libero.Instructions.
func Tasks() []task.Task {
	var tasks []task.Task
	add := func(id, instruction string, heldout, each int) {
		tasks = append(tasks, task.Task{ID: id, Instruction: instruction, Entry: "program.py", Cases: map[task.Split][]task.Case{
			task.Heldout: task.Seeds(1, heldout), task.Dev: task.Seeds(heldout+1, heldout+each), task.Val: task.Seeds(heldout+each+1, heldout+2*each),
		}})
	}
	for _, l := range listings {
		add(l.id, l.instruction, 100, 25)
	}
	for _, suite := range Suites() {
		for number := range suite.Tasks {
			add(fmt.Sprintf("%s/%d", suite.ID, number), "", savedStates, 15)
		}
	}
	return tasks
}

func hasTwoArms(t task.Task) bool { return strings.HasPrefix(t.ID, "robosuite/two_arm") }

//go:embed task.md
var taskPage string

const starter = `"""See TASK.md for what to do, and API.md for the calls."""

print(get_task_context().language)
`

// Guide implements task.Benchmark.
func (b *Benchmark) Guide(t task.Task) map[string]string {
	l := listing{success: liberoSuccess(b.instructed(t).Instruction)}
	if at := slices.IndexFunc(listings, func(l listing) bool { return l.id == t.ID }); at >= 0 {
		l = listings[at]
	}
	family, _, _ := strings.Cut(t.ID, "/")
	reader := api.Reader{
		Family: family, Perception: b.options.Perception, Robot: b.options.Robot, Image: b.options.Image,
		TwoArms: hasTwoArms(t), Tool: t.ID == "robosuite/spill_wipe",
	}
	robot := "a " + robotNames[b.options.Robot] + " arm"
	if reader.TwoArms {
		robot = "two Panda arms"
	}
	page := strings.NewReplacer("{task}", t.ID, "{instruction}", b.instructed(t).Instruction, "{robot}", robot,
		"{success}", l.success, "{note}", l.note, "{ticks}", fmt.Sprint(b.options.Ticks), "{limits}", b.player.Limits.String())
	text := page.Replace(taskPage)
	if len(b.packages) > 0 {
		text += "\nThese Python packages are installed too: " + strings.Join(slices.Sorted(maps.Keys(b.packages)), ", ") + ".\n"
	}
	return map[string]string{"TASK.md": text, "API.md": api.Manual(reader), t.Entry: starter}
}

func (b *Benchmark) instructed(t task.Task) task.Task {
	if IsLibero(t) {
		t.Instruction = b.instructions[t.ID]
	}
	return t
}

// Cameras implements task.Renderer. Programs lack the last two.
func (*Benchmark) Cameras(t task.Task) []string {
	own := []string{"agentview", "robot0_eye_in_hand"}
	if hasTwoArms(t) {
		own = append(own, "robot1_eye_in_hand")
	}
	return append(own, "frontview", "sideview")
}
