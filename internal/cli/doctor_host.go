package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"etude/internal/benchmark"
	"etude/internal/benchmark/hosted"
	"etude/internal/benchmark/own"
	"etude/internal/config"
	"etude/internal/host"
	"etude/internal/readout"
	"etude/internal/task"
)

// doctorHost holds a host to the protocol, on each of its tasks.
func doctorHost(cmd *cobra.Command, p *progress, args []string, asJSON bool) error {
	ctx := cmd.Context()
	c, err := examined(cmd, p, args)
	if err != nil {
		return err
	}
	var found findings
	var opened task.Benchmark
	plan, err := c.Plan(ctx)
	if err == nil {
		var s benchmark.Setup
		if s, err = benchmarkSetup(ctx, p, c, ""); err == nil {
			opened, err = c.Source().Open(ctx, s)
		}
		if err = c.Place(err); err == nil {
			_ = opened.Close() // hardware has one host at a time
			found.add("tasks", "it starts, and describes "+readout.Count(len(plan.Tasks), "task"), nil)
			err = found.examineHost(ctx, p, opened, s)
		}
	}
	if ctx.Err() == nil && task.IsHostFailure(err) {
		found.add("tasks", "", err)
	} else if err != nil {
		return err
	}
	return found.conclude(cmd, asJSON)
}

// examined takes a host's script, or tasks, or those of the configuration, or else a built-in one.
func examined(cmd *cobra.Command, p *progress, args []string) (*config.Config, error) {
	c := config.Default()
	c.Tasks = args
	c.SetBy("tasks", "doctor")
	if len(args) == 1 && strings.HasSuffix(args[0], ".py") {
		c.Tasks = []string{own.Family + "/*"}
		err := borrow(cmd, p, c)
		c.Host.Script, c.Host.Command = args[0], nil
		c.SetBy("host.script", "doctor")
		return c, err
	}
	if _, absent := os.Stat(config.DefaultFile); len(args) == 0 && absent == nil && !cmd.Flags().Changed("config") {
		_ = cmd.Flags().Set("config", config.DefaultFile)
	}
	err := borrow(cmd, p, c)
	if len(c.Tasks) == 0 {
		c.Tasks = task.IDs(hosted.Tasks()[:1])
	}
	return c, err
}

func (f *findings) examineHost(ctx context.Context, p *progress, opened task.Benchmark, s benchmark.Setup) error {
	examinee, speaks := opened.(host.Examinee)
	if !speaks {
		return task.Misusef("--host: the simulator of %s does not speak the host protocol; leave this out", s.Tasks[0].ID)
	}
	defer p.Status("exam", "")
	for _, t := range s.Tasks {
		launch, d := examinee.Subject(t)
		if d.Hardware {
			if _, err := p.Ask(ctx, t.ID+" is hardware. It will be reset a few times, and sent no action. Stand clear, then press Enter."); err != nil {
				return err
			}
		}
		p.Status("exam", "examining "+t.ID)
		marks, err := host.Examine(ctx, launch, d, s.Player)
		if err != nil {
			return err
		}
		for _, mark := range marks {
			if mark.Skipped != "" {
				mark.Meaning = "not tried: " + mark.Skipped
			}
			f.add(t.ID+" "+mark.Rule, mark.Meaning, mark.Err)
			(*f)[len(*f)-1].Optional, (*f)[len(*f)-1].Skipped = mark.Advisory, mark.Skipped != ""
		}
	}
	return nil
}
