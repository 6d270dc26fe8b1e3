package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"etude/internal/compare"
	"etude/internal/config"
	"etude/internal/lab"
	"etude/internal/readout"
	"etude/internal/store"
	"etude/internal/suggest"
	"etude/internal/task"
)

// A side is a run's results, or a program that has none yet.
type side struct {
	program string
	record  lab.Record
	results []task.Result
}

func compareCommand(p *progress) *cobra.Command {
	cmd := &cobra.Command{
		Use: "compare A B", Short: "Pair two runs or programs case by case, and test the difference", Args: cobra.ExactArgs(2),
		Long: "Pair two runs or programs case by case, and test the difference, which is B less A.\n" +
			"RUN@ARM is one of a run's arms, and RUN@start what a repository began as.\n" +
			"A program is judged first: beside a run, on that run's cases and with its settings.",
		Example: "  etude compare debug-1 evolve-1\n  etude compare 'transfer-1@no library' transfer-1\n" +
			"  etude compare old.py new.py --task robosuite/cube_stack",
	}
	addOverrides(cmd, playFlags...)
	addConfig(cmd)
	cmd.Flags().String("task", "", "the programs' task, or the only one of the runs' to compare")
	cmd.Flags().String("cases", "", "for two programs: seeds, written as 3-7,9 (default: all heldout cases)")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var sides [2]side
		for i, name := range args {
			if sides[i], err = findSide(cmd, name); err != nil {
				return err
			}
		}
		if err := playSides(cmd, p, &sides); err != nil {
			return err
		}
		comparison, err := compare.Results(sides[0].results, sides[1].results)
		if err != nil {
			return err
		}
		for _, warning := range comparison.Warnings {
			p.Say("warning: " + readout.Line(warning))
		}
		if *asJSON {
			return printJSON(cmd, comparison)
		}
		readout.Comparison(cmd.OutOrStdout(), args[0], args[1], comparison)
		return nil
	}
	return cmd
}

func findSide(cmd *cobra.Command, name string) (s side, err error) {
	isRun := func(name string) bool { return store.IsRun(name) || store.IsRun(filepath.Join(runsDir, name)) }
	arm := ""
	if _, err := os.Stat(name); err == nil && !store.IsRun(name) {
		return side{program: name}, nil
	} else if at := strings.LastIndexByte(name, '@'); at > 0 && !isRun(name) {
		name, arm = name[:at], name[at+1:]
	}
	if !isRun(name) && filepath.Ext(name) == ".py" {
		return s, task.Misusef("compare: there is no file %s", name)
	}
	if s.record, err = finishedRecord(cmd.Context(), "compare", name); err != nil {
		return s, err
	}
	names, results := judged(s.record)
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "" }); arm != "" && len(names) == 0 {
		return s, task.Misusef("compare: %s has no arms; leave out @%s", name, arm)
	} else if s.results = results[arm]; s.results == nil && arm != "" {
		return s, task.Misusef("compare: %s", suggest.Unknown("arm", arm, names))
	} else if s.results == nil {
		return s, task.Misusef("compare: %s ended before anything had a score", name)
	}
	if id, _ := cmd.Flags().GetString("task"); id != "" {
		if s.results = slices.DeleteFunc(s.results, func(r task.Result) bool { return r.Task != id }); len(s.results) == 0 {
			return s, task.Misusef("--task: in %s, %s", name, suggest.Unknown("task", id, s.record.Tasks))
		}
	}
	return s, nil
}

// playSides gives each program its results.
func playSides(cmd *cobra.Command, p *progress, sides *[2]side) (err error) {
	if sides[0].program == "" || sides[1].program == "" {
		idle := []string{"cases", "config"}
		if sides[0].program+sides[1].program == "" {
			idle = append(idle, playFlags...)
		}
		if at := slices.IndexFunc(idle, cmd.Flags().Changed); at >= 0 {
			return task.Misusef("--%s: a run has been played already, with its own; leave this out", idle[at])
		}
	}
	for i, s := range sides {
		switch other := sides[1-i]; {
		case s.program == "":
		case other.program == "":
			sides[i].results, err = playBeside(cmd, p, s.program, other)
		default:
			var result task.Result
			result, err = playProgram(cmd, p, s.program, task.Heldout, "")
			sides[i].results = []task.Result{result}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func playBeside(cmd *cobra.Command, p *progress, program string, run side) (results []task.Result, err error) {
	ctx, like := cmd.Context(), run.results[0]
	if len(run.results) > 1 {
		return nil, task.Misusef("--task: the run has %d tasks; name the program's, such as %s", len(run.results), like.Task)
	} else if len(like.Goals) > 0 {
		return nil, task.Misusef("compare: %s is no run, and a repository is compared only with one; RUN@start is what it began as", program)
	}
	err = reopen(cmd, p, run.record, func(r replayer) error {
		batch, err := r.batch(ctx, like, "")
		if err != nil {
			return err
		}
		files, err := config.ReadProgram(program, batch.Task.Entry)
		if err != nil {
			return task.Misusef("compare: %w", err)
		}
		tree, err := r.Begin(ctx, batch.Task, files)
		if err != nil {
			return err
		}
		result, err := r.Play(ctx, "compare", batch.Task, tree, batch.Cases)
		results = []task.Result{result}
		return err
	})
	return results, err
}
