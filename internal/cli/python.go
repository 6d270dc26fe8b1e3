package cli

import (
	"os"
	"os/exec"

	"github.com/spf13/cobra"
)

// pythonCommand serves the host's own tests and benchmarks.
func pythonCommand(p *progress) *cobra.Command {
	return &cobra.Command{
		Use: "python [ARGUMENT...]", Short: "Run the simulator's Python", Hidden: true, DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			host, _, err := environments(cmd.Context(), p)
			if err != nil {
				return err
			}
			python := exec.CommandContext(cmd.Context(), host.Python.Exe, append([]string{"-S"}, args...)...)
			python.Env = host.HostEnv()
			if own := os.Getenv("PYTHONPATH"); own != "" {
				python.Env = append(python.Env, "PYTHONPATH="+own+":"+host.Code+":"+host.Packages)
			}
			return foreground(python)
		},
	}
}
