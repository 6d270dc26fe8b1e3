package lab

import (
	"context"
	"errors"

	"etude/internal/readout"
	"etude/internal/store"
	"etude/internal/task"
)

// Prefixes of the steps that make up a task.Study.
const (
	roundsKey     = "study/rounds/"
	candidatesKey = "study/candidates/"
	lessonsKey    = "study/lessons/"
	proposalsKey  = "study/proposals/"
	revisionsKey  = "study/revisions/"
	armsKey       = "study/arms/"
	meansKey      = "study/means"
)

// A Finding is an item of a task.Study.
type Finding interface {
	task.Round | task.Candidate | task.Lesson | task.Proposal | task.Revision | task.Arm | []task.Mean
}

// Find records a finding. One that comes in mid-run is told to the user, once.
func Find[T Finding](ctx context.Context, l *Lab, finding T) error {
	key, line := meansKey, ""
	switch f := any(finding).(type) {
	case task.Round:
		key, line = roundsKey+f.Key, readout.Round(f)
	case task.Candidate:
		key, line = candidatesKey+f.Key, f.Task+": "+readout.Candidate(f)
	case task.Proposal:
		key, line = proposalsKey+f.Key, readout.Proposal(f)
	case task.Revision:
		key, line = revisionsKey+f.Key, readout.Revision(f)
	case task.Lesson:
		key = lessonsKey + f.Key
	case task.Arm:
		key = armsKey + f.Key
	}
	_, err := Step(ctx, l, key, func() (T, error) {
		if line != "" {
			l.Progress.Say(line)
		}
		return finding, nil
	})
	return err
}

// Say tells the user something once, however often the run is resumed.
func (l *Lab) Say(ctx context.Context, key, line string) error {
	_, err := Step(ctx, l, key, func() (bool, error) {
		l.Progress.Say(line)
		return true, nil
	})
	return err
}

func readStudy(ctx context.Context, s *store.Store, study *task.Study) error {
	_, err := s.Step(ctx, meansKey, &study.Means)
	return errors.Join(err,
		readAll(ctx, s, roundsKey, &study.Rounds), readAll(ctx, s, candidatesKey, &study.Candidates),
		readAll(ctx, s, lessonsKey, &study.Lessons), readAll(ctx, s, proposalsKey, &study.Proposals),
		readAll(ctx, s, revisionsKey, &study.Revisions), readAll(ctx, s, armsKey, &study.Arms))
}

func readAll[T any](ctx context.Context, s *store.Store, prefix string, into *[]T) (err error) {
	*into, err = store.Steps[T](ctx, s, prefix)
	return err
}
