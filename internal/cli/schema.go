package cli

import (
	"github.com/spf13/cobra"

	"etude/internal/config"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of " + config.DefaultFile + ", for an editor", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return printJSON(cmd, config.Schema(agentKinds)) },
	}
}
