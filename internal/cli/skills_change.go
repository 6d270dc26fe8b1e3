package cli

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"etude/internal/library"
	"etude/internal/readout"
	"etude/internal/task"
)

// A libraryEdit is a library that a command holds open.
type libraryEdit struct {
	*library.Repo
	now *library.Library
}

// edit creates the library if there is none.
func (c *libraryChoice) edit(cmd *cobra.Command) (*libraryEdit, error) {
	if err := c.settle(); err != nil {
		return nil, err
	}
	repo, err := library.Open(cmd.Context(), c.dir)
	if err != nil {
		return nil, err
	}
	e := &libraryEdit{Repo: repo}
	if e.now, err = c.read(cmd); err == nil && filepath.Dir(c.dir) == stateDir {
		err = os.WriteFile(filepath.Join(stateDir, ".gitignore"), []byte("*\n"), 0o644)
	}
	if err != nil {
		_ = repo.Close()
	}
	return e, err
}

func (e *libraryEdit) commit(cmd *cobra.Command, message string, after *library.Library) error {
	before := e.now
	e.now = after
	// A person may well ask for the same change again, after undoing it.
	return e.Commit(cmd.Context(), "skills/"+rand.Text(), message, before, after)
}

type importedSkill struct {
	From    string `json:"from"`
	Outcome string `json:"outcome"`
	Skill   string `json:"skill,omitempty"`
	Why     string `json:"why,omitempty"`
}

func skillsImport() *cobra.Command {
	cmd := &cobra.Command{Use: "import PATH...", Short: "Add skills' folders, other libraries, or notes such as ASPIRE's grasp.md", Args: cobra.MinimumNArgs(1)}
	choice, asJSON := libraryToWrite(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var finds []library.Find
		for _, path := range paths {
			found, err := library.Gather(path)
			if err != nil {
				return err
			}
			finds = append(finds, found...)
		}
		if !slices.ContainsFunc(finds, func(find library.Find) bool { return find.Skipped == "" }) {
			return task.Misusef("there is no skill to import; %s: %s", finds[len(finds)-1].From, finds[len(finds)-1].Skipped)
		}
		edit, err := choice.edit(cmd)
		if err != nil {
			return err
		}
		defer edit.Close()
		var outcomes []importedSkill
		counts := map[string]int{}
		for _, find := range finds {
			o, err := edit.admit(cmd, find)
			if err != nil {
				return err
			}
			outcomes = append(outcomes, o)
			if counts[o.Outcome]++; !*asJSON {
				fmt.Fprintf(cmd.OutOrStdout(), "%-9s  %s\n", o.Outcome, readout.Line(fmt.Sprintf("%s (%s)", o.Skill+o.Why, o.From)))
			}
		}
		if *asJSON {
			return printJSON(cmd, outcomes)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %d added, %d there already, %d skipped.\n", choice.dir, counts["added"], counts["duplicate"], counts["skipped"])
		if counts["added"] > 0 {
			fmt.Fprintln(cmd.OutOrStdout(), "What was added is unverified, and has not been checked: `etude skills lint` does that.")
		}
		return nil
	}
	return cmd
}

func (e *libraryEdit) admit(cmd *cobra.Command, find library.Find) (importedSkill, error) {
	if find.Skipped != "" {
		return importedSkill{From: find.From, Outcome: "skipped", Why: find.Skipped}, nil
	}
	after, s, duplicate := e.now.Import(find.Skill)
	if duplicate {
		return importedSkill{From: find.From, Outcome: "duplicate", Skill: s.Name}, e.commit(cmd, "Add a duplicate's sources to "+s.Name, after)
	}
	return importedSkill{From: find.From, Outcome: "added", Skill: s.Name}, e.commit(cmd, "Import "+s.Name, after)
}

func skillsExport() *cobra.Command {
	cmd := &cobra.Command{Use: "export FOLDER", Short: "Copy the active skills to a plain folder, such as .claude/skills", Args: cobra.ExactArgs(1)}
	choice, asJSON := libraryToRead(cmd), jsonFlag(cmd)
	force := cmd.Flags().Bool("force", false, "replace skills of the same name that differ")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		l, err := choice.read(cmd)
		if err != nil {
			return err
		}
		from, _ := os.Stat(choice.dir)
		if to, err := os.Stat(args[0]); err == nil && os.SameFile(from, to) {
			return task.Misusef("%s is the library itself; name another folder", args[0])
		}
		written, err := l.Export(args[0], *force)
		if err != nil {
			return err
		}
		stale := l.Stale(args[0])
		for _, name := range stale {
			cmd.PrintErrf("warning: %s is retired, but agents still load %s; delete that folder\n", name, filepath.Join(args[0], name))
		}
		if *asJSON {
			return printJSON(cmd, map[string]any{"written": append([]string{}, written...), "unchanged": l.Len() - len(written), "stale": append([]string{}, stale...)})
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %d written, %d there already.\n", args[0], len(written), l.Len()-len(written))
		return nil
	}
	return cmd
}

func skillsRetire() *cobra.Command {
	cmd := &cobra.Command{Use: "retire NAME", Short: "Take a skill out of use, and keep it"}
	why := cmd.Flags().String("why", "", "the reason, which is kept with the skill")
	retire := func(l *library.Library, name string) *library.Library { return l.Retire(name, *why) }
	return changesSkill(cmd, "Retire", retire, "%s is %s. `etude skills restore %[1]s` brings it back.\n")
}

func skillsRestore() *cobra.Command {
	cmd := &cobra.Command{Use: "restore NAME", Short: "Bring a retired skill back"}
	return changesSkill(cmd, "Restore", (*library.Library).Restore, "%s is active, and %s.\n")
}

type skillChange func(l *library.Library, name string) *library.Library

// changesSkill makes a command commit a change, and then say the skill's name and status.
func changesSkill(cmd *cobra.Command, verb string, change skillChange, said string) *cobra.Command {
	choice, asJSON := libraryToWrite(cmd), jsonFlag(cmd)
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := choice.changeSkill(cmd, verb, args[0], change)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd, s)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), said, s.Name, s.Status)
		return err
	}
	return cmd
}

// changeSkill commits a change to one skill, and returns it as it then is.
func (c *libraryChoice) changeSkill(cmd *cobra.Command, verb, name string, change skillChange) (s library.Skill, err error) {
	// Read first, so that a slip creates no library.
	l, err := c.read(cmd)
	if err == nil {
		s, err = findSkill(l, name)
	}
	if err != nil {
		return s, err
	}
	edit, err := c.edit(cmd)
	if err != nil {
		return s, err
	}
	defer edit.Close()
	if err := edit.commit(cmd, verb+" "+s.Name, change(edit.now, s.Name)); err != nil {
		return s, err
	}
	return findSkill(edit.now, s.Name)
}
