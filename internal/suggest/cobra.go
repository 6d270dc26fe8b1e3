package suggest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"etude/internal/task"
)

// Teach makes a tree of commands answer every mistake in its arguments with a
// task.Misuse of one line, and print no error itself.
func Teach(root *cobra.Command) {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(flagError)
	root.Args = cobra.ArbitraryArgs
	// Else a misspelt command would be reported as its flags being unknown.
	root.DisableFlagParsing = true
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || args[0] == "-h" || args[0] == "--help" {
			return cmd.Help()
		}
		if cmd.Version != "" && (args[0] == "-v" || args[0] == "--version") {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), cmd.Name(), cmd.Version)
			return err
		}
		if strings.HasPrefix(args[0], "-") {
			return task.Misusef("%s", Unknown("flag", args[0], flagNames(cmd)))
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return task.Misusef("%s", Unknown("command", args[0], names))
	}
	for _, sub := range root.Commands() {
		count := sub.Args
		sub.Args = func(cmd *cobra.Command, args []string) error {
			if count != nil && count(cmd, args) != nil {
				return task.Misusef("usage: %s", cmd.UseLine())
			}
			return nil
		}
	}
}

func flagNames(cmd *cobra.Command) (names []string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return names
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		typed := "--" + unknown.GetSpecifiedName()
		if short := unknown.GetSpecifiedShortnames(); short != "" {
			typed = "-" + short
		}
		err = errors.New(Unknown("flag", typed, flagNames(cmd)))
	}
	return &task.Misuse{Err: fmt.Errorf("%s: %w", cmd.Name(), err)}
}
