package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"etude/internal/config"
	"etude/internal/suggest"
	"etude/internal/task"
)

// addCompletion adds `etude completion`, and says what every command's arguments and flags may be.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	scripts, _, _ := root.Find([]string{"completion"})
	scripts.Short = "Print a script that completes commands in bash, zsh, fish or powershell"
	suggest.Teach(scripts)
	complete(root)
}

func complete(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = argumentsOf(cmd)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if values := valuesOf(flag.Name); values != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, values) // it fails only for a flag that is not there
		}
	})
	for _, sub := range cmd.Commands() {
		complete(sub)
	}
}

// argumentsOf goes by the word that the command's usage has for them. Nil leaves it to the shell, which offers files.
func argumentsOf(cmd *cobra.Command) cobra.CompletionFunc {
	words := strings.FieldsFunc(cmd.Use, func(r rune) bool { return strings.ContainsRune(" []|.", r) })
	switch append(words, "")[1] {
	case "":
		return cobra.NoFileCompletions
	case "RUN", "A":
		return offer(runNames, cobra.ShellCompDirectiveDefault)
	case "TASK":
		return firstOnly(offer(taskNames, cobra.ShellCompDirectiveDefault))
	case "PATTERN":
		return offer(taskNames, cobra.ShellCompDirectiveNoFileComp)
	case "NAME":
		return firstOnly(offer(skillNames, cobra.ShellCompDirectiveNoFileComp))
	case "CONFIG":
		return yamlFiles
	case "FOLDER":
		return folders
	}
	return nil
}

func valuesOf(flag string) cobra.CompletionFunc {
	fixed := config.Choices(flag)
	switch flag {
	case "agent":
		fixed = agentKinds
	case "benchmarks":
		fixed = config.Remote
	case "task":
		return offer(taskNames, cobra.ShellCompDirectiveNoFileComp)
	case "config":
		return yamlFiles
	case "library", "libero", "dir":
		return folders
	}
	if fixed == nil {
		return nil
	}
	return offer(func(*cobra.Command) []string { return slices.Clone(fixed) }, cobra.ShellCompDirectiveNoFileComp)
}

var (
	yamlFiles = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	folders   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

func offer(names func(*cobra.Command) []string, otherwise cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(names(cmd), func(name string) bool { return !strings.HasPrefix(name, typed) }), otherwise
	}
}

func firstOnly(first cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return first(cmd, args, typed)
	}
}

func runNames(*cobra.Command) (names []string) {
	for _, dir := range runFolders(".", runsDir) {
		names = append(names, filepath.Base(dir))
	}
	return names
}

// taskNames reads no configuration: a Tab must not start somebody's host.
func taskNames(cmd *cobra.Command) []string {
	tasks, _ := config.Default().Listed(cmd.Context())
	return task.IDs(tasks)
}

func skillNames(cmd *cobra.Command) (names []string) {
	var choice libraryChoice
	choice.dir, _ = cmd.Flags().GetString("library")
	choice.tag, _ = cmd.Flags().GetString("tag")
	if skills, err := choice.read(cmd); err == nil {
		for _, skill := range skills.All() {
			names = append(names, skill.Name)
		}
	}
	return names
}
