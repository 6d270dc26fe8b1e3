package workspace

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"etude/internal/readout"
	"etude/internal/task"
)

func (w *Workspace) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use: "diff [FAILING [PASSING]]", Args: cobra.MaximumNArgs(2),
		Short: "Name the first call where a failing case parts from a passing one (default: its own last pass, or the most alike)",
		RunE: func(cmd *cobra.Command, args []string) error {
			failing, err := w.episode(args)
			if err != nil {
				return err
			} else if failing.Outcome == task.Pass {
				return task.Misusef("case %s passed; name one that failed first, as in `sim diff FAILING PASSING`", failing.Name)
			}
			passes := w.passes()
			if len(passes) == 0 {
				return task.Misusef("no case has passed here yet, so there is nothing to compare with; read `sim trace %s`", failing.Name)
			}
			passing := readout.MostAlike(failing, passes)
			if len(args) == 2 {
				at := slices.IndexFunc(passes, func(p readout.Played) bool { return p.Name == args[1] })
				if at < 0 {
					return task.Misusef("case %.20q has not passed here; leave it out, or name one that has, such as %s", args[1], passing.Name)
				}
				passing = passes[at]
			}
			readout.Diff(cmd.OutOrStdout(), failing, passing, passes)
			return nil
		},
	}
}

// passes returns each case's latest pass.
func (w *Workspace) passes() (passes []readout.Played) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range slices.Sorted(maps.Keys(w.passed)) {
		passes = append(passes, w.passed[c])
	}
	if live := w.latest[liveName]; live.Outcome == task.Pass {
		passes = append(passes, live)
	}
	return passes
}
