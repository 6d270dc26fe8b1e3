package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"etude/internal/episode"
	"etude/internal/episode/api"
	"etude/internal/episode/wire"
	"etude/internal/git"
	"etude/internal/tail"
	"etude/internal/task"
	"etude/internal/temp"
)

const (
	// tellingSeed is unlikely to turn up by chance, and is exact as a float32.
	tellingSeed = "7654321"
	// examSteps is how many actions a take plays, and nudge what their numbers are near.
	examSteps = 12
	nudge     = 0.6

	unmoved = skip("nothing is moved on hardware")
)

// A take is a short episode of the exam's own moves.
type take struct {
	played task.Case
	layout api.Layout
	// seen is all that a program would have been sent, and ticks the clock after each move.
	seen  []any
	ticks []int
	// verdicts are the answers to finish: before the moves, after them, and once more.
	verdicts []wire.Map
}

func (e *exam) take(ctx context.Context, host episode.Host, c task.Case) (t take, err error) {
	t.played = c
	finish := func() error {
		verdict, err := host.Ask(ctx, wire.Map{"op": "finish"})
		t.verdicts = append(t.verdicts, verdict)
		return err
	}
	// Only a live episode goes on after a finish, so the moves get a reset of their own.
	if t.layout, err = e.player.Reset(ctx, host, e.Task, c); err != nil {
		return t, err
	} else if err = finish(); err != nil {
		return t, err
	} else if _, err = e.player.Reset(ctx, host, e.Task, c); err != nil {
		return t, err
	}
	if t.layout.Actions != nil {
		err = t.step(ctx, host, e.Hardware)
	} else if !e.Hardware {
		err = t.call(ctx, host)
	}
	for range 2 {
		if err == nil {
			err = finish()
		}
	}
	return t, err
}

func (t *take) step(ctx context.Context, host episode.Host, hardware bool) error {
	request := wire.Map{"op": "observe"}
	for tick := 0; ; tick++ {
		answer, err := host.Ask(ctx, request)
		if err != nil || wire.Get[string](answer, "refused") != "" || answer["diverged"] == true {
			return err
		} else if answer["obs"] == nil {
			return fmt.Errorf("the answer to %s has no obs", request["op"])
		} else if _, is := answer["done"].(bool); !is && answer["done"] != nil {
			return fmt.Errorf("done is %v, not true or false", answer["done"])
		}
		t.seen, t.ticks = append(t.seen, answer["obs"]), append(t.ticks, tick)
		if hardware || answer["done"] == true || tick >= min(examSteps, t.layout.Horizon) {
			return nil
		}
		request = wire.Map{"op": "step", "action": t.layout.Actions.Sample(nudge)}
	}
}

func (t *take) call(ctx context.Context, host episode.Host) error {
	samples := t.layout.Samples(nudge)
	for number, name := range slices.Sorted(maps.Keys(samples)) {
		checked := t.layout.Check(name, nil, samples[name])
		if checked.Refusal != nil { // as where no arm has the default's name
			continue
		}
		answer, err := host.Ask(ctx, wire.Map{"op": "call", "name": name, "args": checked.Args, "number": number + 1})
		if err != nil || answer["diverged"] == true {
			return err
		}
		reply := wire.Get[wire.Map](answer, "reply")
		tick, timed := answer["tick"].(int64)
		if _, has := reply["result"]; !has && (reply["raise"] == nil || reply["message"] == nil) {
			return fmt.Errorf("the reply to %s has neither a result, nor raise and a message", name)
		} else if !timed {
			return fmt.Errorf("the answer to %s has no whole number as its tick", name)
		}
		t.seen, t.ticks = append(t.seen, reply), append(t.ticks, int(tick))
	}
	return nil
}

// betrays reports whether a value holds the tellingSeed, as a number or in a text.
func betrays(value any) bool {
	switch v := value.(type) {
	case wire.Array:
		return slices.ContainsFunc(v.Floats(), func(number float64) bool { return betrays(number) })
	case []any:
		return slices.ContainsFunc(v, betrays)
	case wire.Map:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), betrays)
	case float64:
		return v > 1e6 && fmt.Sprintf("%.0f", v) == tellingSeed
	}
	return strings.Contains(fmt.Sprint(value), tellingSeed)
}

// program plays the exam's moves from a sandbox, where each answer becomes Python's values.
func (e *exam) program(ctx context.Context) error {
	if e.Hardware {
		return unmoved
	}
	layout, source := e.takes[1].layout, ""
	if layout.Actions != nil {
		source = "def act(obs):\n    return " + api.Literal(layout.Actions.Sample(nudge)) + "\n"
	} else {
		samples := layout.Samples(nudge)
		for _, name := range slices.Sorted(maps.Keys(samples)) {
			source += fmt.Sprintf("try:\n    %s(**%s)\nexcept ValueError:\n    pass\n", name, api.Literal(samples[name]))
		}
	}
	dir, err := temp.Mkdir("exam")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := (git.Files{e.Entry: {Mode: git.Regular, Data: []byte(source)}}).WriteFolder(dir); err != nil {
		return err
	}
	w, err := e.launch.Start(ctx)
	if err != nil {
		return err
	}
	defer w.Stop()
	played, err := e.player.Play(ctx, e.On(w), e.Task, task.Program{Dir: dir}, e.takes[1].played)
	if err == nil && (played.Outcome == task.Crash || played.Trace.Traceback != "") {
		err = errors.New(strings.TrimSpace(played.Cause + " " + tail.LastLine(played.Trace.Traceback)))
	}
	return err
}
