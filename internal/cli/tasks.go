package cli

import (
	"context"
	"fmt"
	"path"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"etude/internal/benchmark/hosted"
	"etude/internal/config"
	"etude/internal/readout"
	"etude/internal/task"
)

func tasksCommand(p *progress) *cobra.Command {
	cmd := &cobra.Command{Use: "tasks [PATTERN...]", Short: "List the tasks and their cases; a pattern such as 'libero/goal/*' adds LIBERO's instructions"}
	addOverrides(cmd, "libero")
	addConfig(cmd)
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		tasks, err := listTasks(cmd, p, patterns)
		if err != nil {
			return err
		} else if len(patterns) == 0 && !*asJSON {
			tasks = foldSuites(tasks)
		}
		type listing struct {
			task.Task
			Cases map[task.Split]string `json:"cases"`
		}
		var listings []listing
		for _, t := range tasks {
			listings = append(listings, listing{t, map[task.Split]string{}})
			for split, cases := range t.Cases {
				listings[len(listings)-1].Cases[split] = task.FormatCases(cases)
			}
		}
		if *asJSON {
			return printJSON(cmd, listings)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "TASK\tDEV\tVAL\tHELDOUT\tINSTRUCTION")
		for _, l := range listings {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", l.ID, l.Cases[task.Dev], l.Cases[task.Val], l.Cases[task.Heldout], readout.Line(l.Instruction))
		}
		return table.Flush()
	}
	return cmd
}

func listTasks(cmd *cobra.Command, p *progress, patterns []string) ([]task.Task, error) {
	ctx, c := cmd.Context(), config.Default()
	if len(patterns) == 0 {
		if file, _ := cmd.Flags().GetString("config"); file != "" {
			if err := c.BorrowSections(file); err != nil {
				return nil, err
			}
		}
		return c.Listed(ctx)
	}
	c.Tasks = patterns
	c.SetBy("tasks", "tasks")
	if err := borrow(cmd, p, c); err != nil {
		return nil, err
	}
	applyOverrides(cmd, c)
	if tasks, err := c.Find(ctx); err != nil || !slices.ContainsFunc(tasks, hosted.IsLibero) {
		return tasks, err
	}
	return instructedTasks(ctx, p, c)
}

func instructedTasks(ctx context.Context, p *progress, c *config.Config) ([]task.Task, error) {
	plan, err := c.Plan(ctx)
	if err != nil {
		return nil, err
	}
	host, err := environments(ctx, p)
	if err != nil {
		return nil, err
	}
	libero, err := hosted.FindLibero(ctx, host.Python, c.Libero, p.Say)
	if err != nil {
		return nil, err
	}
	instructions, err := libero.Instructions(ctx, host, c.Scenes, plan.Tasks)
	for i, t := range plan.Tasks {
		if hosted.IsLibero(t) {
			plan.Tasks[i].Instruction = instructions[t.ID]
		}
	}
	return plan.Tasks, err
}

// foldSuites puts one row in the place of each of LIBERO's suites.
func foldSuites(tasks []task.Task) []task.Task {
	folded := slices.DeleteFunc(slices.Clone(tasks), hosted.IsLibero)
	for _, suite := range hosted.Suites() {
		row := tasks[slices.IndexFunc(tasks, func(t task.Task) bool { return path.Dir(t.ID) == suite.ID })]
		row.ID = suite.ID + "/*"
		row.Instruction = fmt.Sprintf("Tasks 0-%d: etude tasks '%s'", suite.Tasks-1, row.ID)
		folded = append(folded, row)
	}
	return folded
}
