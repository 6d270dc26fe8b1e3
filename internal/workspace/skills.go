package workspace

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"etude/internal/library"
	"etude/internal/readout"
	"etude/internal/suggest"
	"etude/internal/task"
)

// mostFound is how many skills a search lists.
const mostFound = 10

// SkillDirs are where Codex and others, and where Claude Code, look for skills.
var SkillDirs = []string{".agents/skills", ".claude/skills"}

// Grades returns the skills that were consulted, and what was thought of each.
func (w *Workspace) Grades() map[string]library.Grade {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.grades)
}

func (w *Workspace) grade(name string, grade library.Grade) (library.Skill, error) {
	skill, has := w.options.Library.Skill(name)
	if !has {
		return skill, task.Misusef("there is no skill %.64q; `sim skills WORDS` searches the library", name)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if grade != library.Consulted || w.grades[name] == "" {
		w.grades[name] = grade
	}
	return skill, nil
}

func (w *Workspace) skillCommands() []*cobra.Command {
	var grades []string
	for _, grade := range library.Grades {
		grades = append(grades, string(grade))
	}
	return []*cobra.Command{{
		Use: "skill NAME", Short: "Print a skill of the library", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			skill, err := w.grade(args[0], library.Consulted)
			if err == nil {
				cmd.Printf("# %s\n%s\n\n%s\n", skill.Name, readout.Line(skill.Description), strings.TrimSpace(readout.Plain(skill.Body)))
			}
			return err
		},
	}, {
		Use: "skills WORDS", Short: "Search the library", Args: cobra.MinimumNArgs(1),
		Run: func(cmd *cobra.Command, args []string) {
			found := w.options.Library.Search(strings.Join(args, " "))
			for _, skill := range found[:min(len(found), mostFound)] {
				cmd.Printf("%s (%s): %s\n", skill.Name, skill.Status, readout.Line(skill.Description))
			}
			if len(found) == 0 {
				cmd.Println("no skill has those words")
			}
		},
	}, {
		Use: "grade NAME GRADE", Short: "Say what a skill was here: " + strings.Join(grades, ", "), Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(grades, args[1]) {
				return task.Misusef("%s", suggest.Unknown("grade", args[1], grades))
			}
			_, err := w.grade(args[0], library.Grade(args[1]))
			if err == nil {
				cmd.Println("noted")
			}
			return err
		},
	}}
}

func (w *Workspace) lintCommand() *cobra.Command {
	return &cobra.Command{
		Use: "lint", Short: "Check " + Proposals + " as etude will", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			proposals, faulty := Papers{Take: []string{Proposals}}.Collect(w.Dir()), 0
			for _, name := range slices.Sorted(maps.Keys(proposals)) {
				faults, err := w.options.Linter.Lint(cmd.Context(), path.Base(path.Dir(name)), proposals[name])
				if err != nil {
					return err
				}
				for _, fault := range faults {
					cmd.Println(readout.Line(name + ": " + fault))
				}
				faulty += min(1, len(faults))
			}
			if faulty > 0 {
				return task.Misusef("%s would be rejected", readout.Count(faulty, "proposal"))
			}
			cmd.Printf("%s, no faults\n", readout.Count(len(proposals), "proposal"))
			return nil
		},
	}
}
