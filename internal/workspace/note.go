package workspace

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"etude/internal/readout"
)

// maxHypothesis is how many characters of a note are kept.
const maxHypothesis = 400

// A Board lets attempts that run side by side see each other's hypotheses, so that they can differ.
type Board struct {
	mu         sync.Mutex
	workspaces []*Workspace
}

// others enters a workspace, and returns the rest.
func (b *Board) others(w *Workspace) []*Workspace {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.workspaces, w) {
		b.workspaces = append(b.workspaces, w)
	}
	return slices.DeleteFunc(slices.Clone(b.workspaces), func(other *Workspace) bool { return other == w })
}

// Note implements agent.Workspace.
func (w *Workspace) Note(hypothesis string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hypothesis = fmt.Sprintf("%.*s", maxHypothesis, readout.Line(hypothesis))
}

// Hypothesis returns the latest Note.
func (w *Workspace) Hypothesis() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.hypothesis
}

func (w *Workspace) noteCommand() *cobra.Command {
	return &cobra.Command{
		Use: "note TEXT", Short: "Say in a line what this change tries, for the record and for later attempts", Args: cobra.MinimumNArgs(1),
		DisableFlagParsing: true, // a note may well start with a compiler's flag
		Run: func(cmd *cobra.Command, args []string) {
			if w.Note(strings.Join(args, " ")); w.options.Board == nil {
				return
			}
			others := w.options.Board.others(w)
			if len(others) > 0 {
				cmd.Println("Taken by others in this round. If yours is among them, note another:")
			}
			for _, other := range others {
				cmd.Println("-", other.Hypothesis())
			}
		},
	}
}
