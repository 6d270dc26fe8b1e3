package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"etude/examples"
	"etude/internal/benchmark/hosted"
	"etude/internal/config"
	"etude/internal/suggest"
	"etude/internal/task"
)

const initHeader = `# ` + "`etude run`" + ` carries this out. docs/configuration.md lists every key, as ` + "`etude schema`" + ` does for an editor.
tasks: [%q]
method: debug
`

const initRepository = `# ` + "`etude run`" + ` carries this out. docs/repositories.md lists every key, as ` + "`etude schema`" + ` does for an editor.
repo: %q
objective: Say here what should get better
evaluate: ./bench.sh  # prints a line such as {"score": 12.5}
goal: maximize
# metric: val_loss    # instead, read a line such as val_loss: 0.25
# edit: [src]         # otherwise any file but the evaluator may change
`

// initAgents holds the rest of a first configuration, by agent.
var initAgents = map[string]string{
	"claude":   "agent: claude\nbudget: {usd: 10, time: 1h}\n",
	"codex":    "agent: codex\nbudget: {tokens: 10000000, time: 1h}\n",
	"gemini":   "agent: gemini\nbudget: {tokens: 10000000, time: 1h}\n",
	"hermes":   "agent: {kind: hermes, model: anthropic/claude-sonnet-4.6}  # as OpenRouter names it\nbudget: {tokens: 10000000, time: 1h}\n",
	"opencode": "agent: opencode\nbudget: {tokens: 10000000, time: 1h}\n",
	"command":  "agent:\n  command: [sh, agent.sh]\nbudget: {episodes: 500, time: 1h}\n",
	"tune":     "agent: tune\nprogram: program.py\nbudget: {episodes: 200}\n",
}

const initScript = `# Starts in the workspace, with the prompt on standard input and sim on PATH.
# Whatever it leaves in program.py is judged.
cat TASK.md
sim run --cases 101-103
`

func initCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init [TASK | REPOSITORY]", Short: "Write a first etude.yaml here, for a task (default " + demoTask + ") or a repository such as .", Args: cobra.MaximumNArgs(1)}
	kind := cmd.Flags().String("agent", agentKinds[0], overrides["agent"].usage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !slices.Contains(agentKinds, *kind) {
			return task.Misusef("--agent: %s", suggest.Unknown("agent", *kind, agentKinds))
		}
		c := config.Default()
		c.Tasks = append(args, demoTask)[:1]
		c.SetBy("tasks", "init")
		text := fmt.Sprintf(initHeader, c.Tasks[0]) + initAgents[*kind]
		_, notTask := c.Plan(cmd.Context())
		if info, err := os.Stat(c.Tasks[0]); notTask != nil && (err != nil || !info.IsDir()) {
			return notTask
		} else if notTask != nil {
			text = fmt.Sprintf(initRepository, c.Tasks[0]) + strings.Replace(initAgents[*kind], "program: program.py\nbudget: {episodes: 200}", "trials: 3", 1)
		}
		if slices.ContainsFunc(c.Planned, hosted.IsLibero) {
			text += "perception: oracle  # LIBERO's objects are not told apart by colour\n"
		}
		if err := create(cmd, config.DefaultFile, text); errors.Is(err, os.ErrExist) {
			return task.Misusef("init: %s is here already; edit it, or move it away", config.DefaultFile)
		} else if err != nil {
			return err
		}
		var err error
		next := "Next: etude run"
		switch {
		case notTask != nil:
			next = "Next: set objective, evaluate and goal in " + config.DefaultFile + ", then etude run"
		case *kind == "command":
			err = create(cmd, "agent.sh", initScript)
		case *kind == "tune" && c.Tasks[0] == demoTask:
			err = create(cmd, "program.py", examples.FirstGuess)
		case *kind == "tune":
			next = "Next: write program.py with marks such as `HOVER = 0.10  # tune: 0.02..0.25`, then etude run"
		}
		if err != nil && !errors.Is(err, os.ErrExist) { // the user's own file serves
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), next)
		return nil
	}
	return cmd
}

// create never replaces a file.
func create(cmd *cobra.Command, name, text string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "Wrote", name)
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
