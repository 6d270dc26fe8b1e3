// Package tune is the agent that needs no model. It searches the numbers that a
// program marks, and leaves an ordinary program behind.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"etude/internal/agent"
	"etude/internal/git"
	"etude/internal/task"
)

// DefaultEpisodes is what one attempt may play, unless the settings say otherwise.
const DefaultEpisodes = 400

type tuner struct {
	episodes int
	seed     uint64
}

// New returns an agent whose search is the same for the same seed.
func New(settings agent.Settings, seed uint64) agent.Agent {
	return tuner{cmp.Or(settings.Episodes, DefaultEpisodes), seed}
}

// Mark is in every file that has a marked number.
const Mark = "tune:"

// Check says, before anything is spent, whether a program can be tuned.
func Check(program git.Files) error {
	marks, err := findMarks(program)
	if err == nil && len(marks) == 0 {
		return task.Misusef("agent tune needs a `program:`, or files to `edit`, with marked numbers such as `HOVER = 0.10  # tune: 0.02..0.25`")
	}
	return err
}

func (tuner) Meters() agent.Meters { return agent.Meters{Tokens: true, USD: true} }

func (t tuner) Work(ctx context.Context, attempt agent.Attempt) error {
	dir := attempt.Workspace.Dir()
	program, err := attempt.Workspace.Containing(ctx, Mark)
	if err != nil {
		return err
	} else if err := Check(program); err != nil { // the program may be another agent's
		return &agent.Failed{Code: 1, Tail: err.Error()}
	}
	marks, _ := findMarks(program)
	start := make([]float64, len(marks))
	for i, m := range marks {
		start[i] = m.position()
	}
	s := search{
		random: rand.New(rand.NewPCG(t.seed, uint64(attempt.Number))), goals: attempt.Task.Goals,
		dev: attempt.Task.Cases[task.Dev], left: t.episodes,
		play: func(ctx context.Context, point []float64, cases []task.Case) ([]task.Episode, error) {
			return attempt.Workspace.Sample(ctx, layOver(program, marks, point), cases)
		},
		log: func(line string) {
			fmt.Fprintln(attempt.Transcript, line)
			if len(attempt.Task.Goals) == 0 { // a climb has a line for each trial
				attempt.Say(line)
			}
		},
	}
	if attempt.EpisodesLeft >= 0 {
		s.left = min(s.left, attempt.EpisodesLeft)
	}
	// A search that is cut short still leaves its best.
	best, err := s.run(ctx, start)
	var values []string
	for i, m := range marks {
		values = append(values, m.format(best[i]))
		fmt.Fprintf(attempt.Transcript, "%s:%d: %v becomes %s\n", m.file, m.line, m.value, m.format(best[i]))
	}
	attempt.Workspace.Note("Tune the marked numbers to " + strings.Join(values, ", "))
	return errors.Join(err, layOver(program, marks, best).WriteFolder(dir))
}
