package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"etude/internal/config"
	"etude/internal/library"
	"etude/internal/readout"
	"etude/internal/suggest"
	"etude/internal/task"
)

func skillsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "skills", Short: "Read, check and change a library of skills"}
	cmd.AddCommand(skillsList(), skillsShow(), skillsSearch(), skillsLint(), skillsImport(), skillsExport(), skillsRetire(), skillsRestore())
	suggest.Teach(cmd)
	return cmd
}

// A libraryChoice is the flags that say which library a command means.
type libraryChoice struct {
	dir, tag string
	// forRepository says that it is the library of a repository's etude.yaml.
	forRepository bool
}

func libraryToWrite(cmd *cobra.Command) *libraryChoice {
	c := &libraryChoice{}
	cmd.Flags().StringVar(&c.dir, "library", "", "the library's folder (default: the one in etude.yaml, or "+config.DefaultLibrary+")")
	return c
}

func libraryToRead(cmd *cobra.Command) *libraryChoice {
	c := libraryToWrite(cmd)
	cmd.Flags().StringVar(&c.tag, "tag", "", "a tag or a commit, in place of the folder as it is")
	return c
}

// settle fills in the default folder. Of etude.yaml it reads two keys, so that a
// mistake in another does not stand in the way.
func (c *libraryChoice) settle() error {
	if c.dir != "" {
		return nil
	}
	var keys struct{ Library, Repo string }
	data, err := os.ReadFile(config.DefaultFile)
	if err == nil {
		err = yaml.Unmarshal(data, &keys)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return task.Misusef("etude.yaml does not tell the library (%w); mend it, or give --library", err)
	}
	c.dir, c.forRepository = shorten(config.Default().Path(cmp.Or(keys.Library, config.DefaultLibrary))), keys.Repo != ""
	return nil
}

func (c *libraryChoice) read(cmd *cobra.Command) (*library.Library, error) {
	if err := c.settle(); err != nil {
		return nil, err
	}
	return library.Read(cmd.Context(), c.dir, c.tag)
}

// findSkill also finds a retired one.
func findSkill(l *library.Library, name string) (library.Skill, error) {
	var names []string
	for _, s := range l.All() {
		if names = append(names, s.Name); s.Name == strings.TrimSuffix(name, "/") {
			return s, nil
		}
	}
	return library.Skill{}, task.Misusef("%s", suggest.Unknown("skill", name, names))
}

// A usedSkill is a skill with its grades, by task.
type usedSkill struct {
	library.Skill
	Grades map[string]library.Grade `json:"grades,omitempty"`
}

// listed leaves out the bodies.
func listed(l *library.Library, skills []library.Skill) []usedSkill {
	rows := []usedSkill{}
	for _, s := range skills {
		s.Body = ""
		rows = append(rows, usedSkill{s, l.Use(s.Name)})
	}
	return rows
}

func (s usedSkill) tally() string {
	counts := map[library.Grade]int{}
	for _, grade := range s.Grades {
		counts[grade]++
	}
	var words []string
	for _, grade := range slices.Concat(library.Grades, []library.Grade{library.Consulted}) {
		if counts[grade] > 0 {
			words = append(words, fmt.Sprintf("%d %s", counts[grade], grade))
		}
	}
	return cmp.Or(strings.Join(words, ", "), "-")
}

func skillsList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the skills, with their grades and sources, and the library's tags", Args: cobra.NoArgs}
	choice, asJSON := libraryToRead(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		l, err := choice.read(cmd)
		if err != nil {
			return err
		}
		tags, err := library.Tags(cmd.Context(), choice.dir)
		if err != nil {
			return err
		}
		skills := listed(l, l.All())
		if *asJSON {
			return printJSON(cmd, map[string]any{
				"library": choice.dir, "digest": l.Digest(), "skills": skills, "adapter": l.Adapter() != "",
				"sources": append([]string{}, l.Sources()...), "tags": append([]string{}, tags...),
			})
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		if len(skills) > 0 {
			fmt.Fprintln(table, "SKILL\tSTATUS\tGRADES\tSOURCES")
		}
		for _, s := range skills {
			sources := strings.Join(s.Sources[:min(3, len(s.Sources))], " ")
			if more := len(s.Sources) - 3; more > 0 {
				sources += fmt.Sprintf(" and %d more", more)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", s.Name, s.Status, s.tally(), cmp.Or(readout.Line(sources), "-"))
		}
		fmt.Fprintf(table, "%s: %d active, %d retired; source tasks: %d; tags: %s\n",
			choice.dir, l.Len(), len(skills)-l.Len(), len(l.Sources()), cmp.Or(readout.Line(strings.Join(tags, " ")), "none"))
		return table.Flush()
	}
	return cmd
}

func skillsShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Show a skill, with its evidence and its use", Args: cobra.ExactArgs(1)}
	choice, asJSON := libraryToRead(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		l, err := choice.read(cmd)
		if err != nil {
			return err
		}
		s, err := findSkill(l, args[0])
		if err != nil {
			return err
		}
		grades := l.Use(s.Name)
		if *asJSON {
			return printJSON(cmd, usedSkill{s, grades})
		}
		text := fmt.Sprintf("%s (%s): %s\n\n%s", s.Name, s.Status, s.Description, s.Body)
		list := func(heading string, items ...string) {
			if joined := strings.Join(items, "\n  "); joined != "" {
				text += fmt.Sprintf("\n%s:\n  %s\n", heading, joined)
			}
		}
		var uses []string
		for _, id := range slices.Sorted(maps.Keys(grades)) {
			uses = append(uses, fmt.Sprintf("%s: %s", id, grades[id]))
		}
		list("Retired", s.Why)
		list("Sources", s.Sources...)
		list("Evidence", s.Evidence...)
		list("Use", uses...)
		list("Other files", slices.Sorted(maps.Keys(s.Files))...)
		_, err = fmt.Fprint(cmd.OutOrStdout(), readout.Plain(text))
		return err
	}
	return cmd
}

func skillsSearch() *cobra.Command {
	cmd := &cobra.Command{Use: "search WORD...", Short: "Find active skills by their words, best first", Args: cobra.MinimumNArgs(1)}
	choice, asJSON := libraryToRead(cmd), jsonFlag(cmd)
	most := cmd.Flags().Uint("most", 20, "how many to print; 0 for all")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		l, err := choice.read(cmd)
		if err != nil {
			return err
		}
		found := listed(l, l.Search(strings.Join(args, " ")))
		if *most > 0 && uint(len(found)) > *most {
			defer cmd.PrintErrf("These are the best %d of %d; --most 0 prints all.\n", *most, len(found))
			found = found[:*most]
		}
		if *asJSON {
			return printJSON(cmd, found)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		if len(found) == 0 {
			fmt.Fprintln(table, "No active skill has any of those words. `etude skills list` lists them all.")
		}
		for _, s := range found {
			fmt.Fprintf(table, "%s\t%s\t%s\n", s.Name, s.Status, readout.Line(s.Description))
		}
		return table.Flush()
	}
	return cmd
}
