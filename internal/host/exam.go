package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"reflect"
	"slices"
	"time"

	"etude/internal/episode"
	"etude/internal/episode/wire"
	"etude/internal/task"
)

// An Examinee is a task.Benchmark whose simulator speaks the host protocol.
type Examinee interface {
	Subject(t task.Task) (Launch, Description)
}

// A Mark says how a host did on one rule. With Skipped set, it was not tried.
type Mark struct {
	Rule, Meaning string
	Err           error
	Skipped       string
	// Advisory is true if a sound host may break the rule.
	Advisory bool
}

// leaving is how long the exam waits for a host that would otherwise be killed at once.
const leaving = 5 * time.Second

// An exam holds what the rules are checked on: two cases, then the first again.
type exam struct {
	Description
	launch Launch
	player episode.Player
	takes  [3]take
	left   bool
}

// A skip is the reason why a rule was not tried.
type skip string

func (s skip) Error() string { return string(s) }

var rules = []struct {
	name, meaning string
	check         func(*exam, context.Context) error
}{
	{"answers", "every request gets an answer of the right form", (*exam).answers},
	{"clock", "ticks never go back, nor past the horizon", (*exam).clock},
	{"start", "no case begins solved", (*exam).start},
	{"verdict", "solved is true or false, progress is from 0 to 1, and asking changes neither", (*exam).verdict},
	{"secrecy", "the seed is in nothing that a program gets", (*exam).secrecy},
	{"repeats", "a case goes the same way whatever was played before", (*exam).repeats},
	{"variety", "two cases differ", (*exam).variety},
	{"leaves", "it exits when etude hangs up", (*exam).leaves},
	{"pictures", "another process draws frames, a sheet and a video from the states", (*exam).pictures},
	{"program", "a program in its sandbox can use what it is sent", (*exam).program},
}

// Examine holds a host to the protocol on one task. It sends hardware resets,
// but no action and no call. An error is the context's.
func Examine(ctx context.Context, launch Launch, d Description, player episode.Player) (marks []Mark, _ error) {
	launch.Grace = max(launch.Grace, leaving)
	e := &exam{Description: d, launch: launch, player: player}
	for _, rule := range rules {
		mark := Mark{Rule: rule.name, Meaning: rule.meaning, Advisory: rule.name == "variety"}
		if len(marks) > 0 && marks[0].Err != nil {
			break // there is nothing to check the rest on
		}
		mark.Err = rule.check(e, ctx)
		if reason, skipped := errors.AsType[skip](mark.Err); skipped {
			mark.Skipped, mark.Err = string(reason), nil
		}
		marks = append(marks, mark)
	}
	return marks, context.Cause(ctx)
}

func (e *exam) answers(ctx context.Context) error {
	w, err := e.launch.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { e.left = w.Stop() }()
	for i, c := range []task.Case{tellingSeed, e.Cases[task.Dev][0], tellingSeed} {
		if e.takes[i], err = e.take(ctx, e.On(w), c); err != nil {
			return err
		}
	}
	return nil
}

func (e *exam) clock(context.Context) error {
	if e.Hardware {
		return unmoved
	}
	for _, t := range e.takes {
		if ticks := slices.Concat([]int{0}, t.ticks, []int{t.layout.Horizon}); t.layout.Horizon < 1 || !slices.IsSorted(ticks) {
			return fmt.Errorf("the calls ended at ticks %v, with a horizon of %d", t.ticks, t.layout.Horizon)
		}
	}
	return nil
}

func (e *exam) start(context.Context) error {
	if e.Operator {
		return skip("the operator judges")
	}
	for _, t := range e.takes {
		if t.verdicts[0]["solved"] == true {
			return fmt.Errorf("case %s is solved before anything is done", t.played)
		}
	}
	return nil
}

func (e *exam) verdict(context.Context) error {
	for _, t := range e.takes {
		for _, v := range t.verdicts {
			if _, is := v["solved"].(bool); !is {
				return fmt.Errorf("solved is %v", v["solved"])
			} else if progress, is := episode.Finite(v["progress"]); v["progress"] != nil && (!is || progress < 0 || progress > 1) {
				return fmt.Errorf("progress is %v", v["progress"])
			}
		}
		// A real scene may still be moving.
		if a, b := standing(t.verdicts[1]), standing(t.verdicts[2]); a != b && !e.Hardware {
			return fmt.Errorf("finish said %s, and then %s", a, b)
		}
	}
	return nil
}

func standing(verdict wire.Map) string {
	return fmt.Sprintf("solved %v with progress %v", verdict["solved"], verdict["progress"])
}

func (e *exam) secrecy(context.Context) error {
	if slices.ContainsFunc(e.takes[0].seen, betrays) {
		return fmt.Errorf("the program would have been sent its seed, %s", tellingSeed)
	}
	return nil
}

func (e *exam) repeats(context.Context) error {
	if !e.Repeatable {
		return skip("the host does not claim it")
	} else if !e.takes[0].like(e.takes[2]) {
		return errors.New("the same seed and moves gave another episode; draw everything from the seed, and reset all state")
	}
	return nil
}

func (e *exam) variety(context.Context) error {
	if e.Hardware {
		return unmoved
	} else if e.takes[0].like(e.takes[1]) {
		return errors.New("two seeds began alike; if all do, held-out cases test nothing new")
	}
	return nil
}

func (e *exam) leaves(context.Context) error {
	if !e.left {
		return fmt.Errorf("it was still running after %v, and was killed", e.launch.Grace)
	}
	return nil
}

func (e *exam) pictures(ctx context.Context) error {
	if len(e.Pictures) == 0 {
		return skip("the host has none")
	}
	w, err := e.launch.Start(ctx)
	if err != nil {
		return err
	}
	defer w.Stop()
	t, painter := e.takes[1], Painter(w.Ask)
	states, last := wire.Get[[]byte](t.verdicts[2], "states"), task.Shot{Tick: slices.Max(append(t.ticks, 0))}
	for _, camera := range e.Pictures {
		frame, _, err := painter.Frame(ctx, e.Task, states, camera, last)
		if err = readPNG("frame", frame, err); err != nil {
			return err
		}
	}
	sheet, err := painter.Sheet(ctx, e.Task, states, e.Pictures[0], []task.Shot{{}, last})
	if err = readPNG("sheet", sheet, err); err != nil {
		return err
	}
	video, err := painter.Video(ctx, e.Task, states, e.Pictures[0])
	if err == nil && !bytes.HasPrefix(video, []byte("\x1a\x45\xdf\xa3")) {
		err = errors.New("the video is no WebM")
	}
	return err
}

func readPNG(what string, data []byte, err error) error {
	if err != nil {
		return err
	} else if _, err := png.Decode(bytes.NewReader(data)); err != nil {
		return fmt.Errorf("the %s is no PNG", what)
	}
	return nil
}

func (t take) like(other take) bool {
	return reflect.DeepEqual(t.seen, other.seen) && standing(t.verdicts[2]) == standing(other.verdicts[2])
}
