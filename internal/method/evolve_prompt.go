package method

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"

	"etude/internal/git"
	"etude/internal/readout"
	"etude/internal/task"
)

const (
	bestDir = ".agents/best"
	// mostTraces is how many of a program's failures are shown call by call.
	mostTraces = 5
)

// standing is the data of the sections that tell of a search.
func (e *search) standing(name string, parent *candidate, slot int) map[string]any {
	var best, rest []string
	for _, c := range e.best {
		best = append(best, readout.Candidate(c.Candidate))
	}
	for _, c := range e.history {
		if !slices.Contains(e.best, c) && c.Fate != task.Began {
			rest = append(rest, readout.Candidate(c.Candidate))
		}
	}
	return map[string]any{
		"Name": name, "Parent": parent.Name, "Slot": slot, "Of": e.Candidates, "Tune": e.Tune, "Repository": e.repo != nil,
		"Best": best, "Rest": rest[max(0, len(rest)-remembered):],
	}
}

// evidence returns the best programs, each with the dev cases that it still fails.
func (e *search) evidence(ctx context.Context) (git.Files, error) {
	files := git.Files{}
	for _, c := range e.best {
		source, err := e.source(ctx, c.Tree)
		if err != nil {
			return nil, err
		}
		for name, file := range source {
			if file.Mode != git.Link {
				files[path.Join(c.Name, name)] = file
			}
		}
		failures, err := e.failures(ctx, c)
		if err != nil {
			return nil, err
		}
		files[path.Join(c.Name, "failures.txt")] = git.File{Mode: git.Regular, Data: failures}
	}
	return files, nil
}

func (e *search) failures(ctx context.Context, c *candidate) ([]byte, error) {
	var page bytes.Buffer
	var shown []task.Episode
	for _, played := range c.dev {
		shown = append(shown, played.ForAgent(e.Goals).Under(e.lab.Feedback()))
	}
	if fmt.Fprintln(&page, "dev:", readout.Tally(e.Goals, shown)); e.repo != nil {
		readout.Evaluations(&page, shown)
		return page.Bytes(), nil
	} else if e.lab.Feedback() == task.FeedbackOutcome {
		readout.Outcomes(&page, shown)
		return page.Bytes(), nil
	}
	readout.Table(&page, shown)
	// One of each cause comes before a second of any.
	var firsts, others []task.Episode
	for _, played := range shown {
		if played.Outcome == task.Pass {
			continue
		} else if slices.ContainsFunc(firsts, func(other task.Episode) bool { return other.Cause == played.Cause }) {
			others = append(others, played)
		} else {
			firsts = append(firsts, played)
		}
	}
	failed := slices.Concat(firsts, others)
	for _, played := range failed[:min(len(failed), mostTraces)] {
		played, err := e.lab.Evidence(ctx, e.Task, c.Tree, played)
		if err != nil {
			return nil, err
		} else if played.Trace == nil {
			continue
		}
		page.WriteString("\n")
		readout.Trace(&page, played, readout.Span{})
	}
	return page.Bytes(), nil
}
