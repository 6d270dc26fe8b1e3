package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"etude/internal/benchmark/hosted"
	"etude/internal/task"
)

func tasksCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tasks", Short: "List the tasks and their cases", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		type listing struct {
			task.Task
			Cases map[task.Split]string `json:"cases"`
		}
		var listings []listing
		for _, t := range hosted.Tasks() {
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
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", l.ID, l.Cases[task.Dev], l.Cases[task.Val], l.Cases[task.Heldout], l.Instruction)
		}
		return table.Flush()
	}
	return cmd
}
