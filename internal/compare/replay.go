package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"etude/internal/stats"
	"etude/internal/task"
)

// A Verdict says whether a recorded score stands.
type Verdict string

// The verdicts.
const (
	// Reproduced means that every case ended as it had.
	Reproduced Verdict = "reproduced"
	// WithinNoise means that the evaluator varies, and by enough to explain the difference.
	WithinNoise Verdict = "within noise"
	Differs     Verdict = "differs"
)

// noiseReadings are enough to tell how much an evaluator varies.
const noiseReadings = 5

// A Replay is a recorded result, played again.
type Replay struct {
	// Arms names what the program was in its run, where a task had several.
	Arms     []string    `json:"arms,omitempty"`
	Verdict  Verdict     `json:"verdict"`
	Recorded task.Result `json:"recorded"`
	Replayed task.Result `json:"replayed"`
	// Changed lists the conditions that differ, and Cases those that went otherwise, whether or not the score shows it.
	Changed []Change  `json:"changed"`
	Cases   []Parting `json:"cases"`
}

// A Parting is a case that went another way.
type Parting struct {
	Case task.Case `json:"case"`
	From string    `json:"from"`
	To   string    `json:"to"`
	// Where is the first call that differs, if the traces show one.
	Where string `json:"where,omitempty"`
}

// A Stage is where a result is played again.
type Stage struct {
	// Play takes a numbered reading, and Sum makes a result of readings.
	Play func(reading int) ([]task.Episode, error)
	Sum  func(readings ...[]task.Episode) task.Result
	// Traces returns a case's as it was and as it is, or nil for one that cannot be read.
	Traces func(task.Episode) [2]*task.Trace
}

// Again plays a result again: once, unless an evaluator disagrees, which may be noise.
func Again(recorded task.Result, stage Stage) (Replay, error) {
	first, err := stage.Play(1)
	if err != nil {
		return Replay{}, err
	}
	r := Replay{Verdict: Reproduced, Recorded: recorded, Replayed: stage.Sum(first), Cases: []Parting{}}
	for i, was := range recorded.Episodes {
		now := first[i]
		if ending(recorded.Goals, was) != ending(recorded.Goals, now) {
			r.Verdict = Differs
		} else if was.Ticks == now.Ticks {
			continue
		}
		r.Cases = append(r.Cases, Parting{was.Case, told(recorded.Goals, was), told(recorded.Goals, now), parting(stage.Traces(was))})
	}
	if r.Replayed.Passed != recorded.Passed || !near(r.Replayed.Score, recorded.Score) {
		r.Verdict = Differs
	}
	// These say who wrote the program, and no agent has a part in a replay.
	was := recorded.Conditions
	was.Library, was.Adapter, was.Prompts, was.Hints = "", "", nil, 0
	was.Sealed, was.External, r.Replayed.Interactive = r.Replayed.Sealed, false, was.Interactive
	r.Changed = Conditions(was, r.Replayed.Conditions)
	if len(recorded.Goals) > 0 && recorded.Scored() && r.Replayed.Scored() && r.Verdict == Differs {
		err = r.allowForNoise(stage, first)
	}
	return r, err
}

func (r *Replay) allowForNoise(stage Stage, first []task.Episode) error {
	readings, scores := [][]task.Episode{first}, []float64{r.Replayed.Score}
	for r.Verdict = Differs; len(readings) < noiseReadings; {
		episodes, err := stage.Play(len(readings) + 1)
		if err != nil {
			return err
		}
		readings, scores = append(readings, episodes), append(scores, stage.Sum(episodes).Score)
	}
	r.Replayed = stage.Sum(readings...)
	if bounds := stats.Foretell(scores, max(1, r.Recorded.Readings)); r.Replayed.Scored() && slices.Min(scores) < slices.Max(scores) &&
		bounds[0] <= r.Recorded.Score && r.Recorded.Score <= bounds[1] {
		r.Verdict, r.Cases = WithinNoise, []Parting{}
	}
	return nil
}

// ending is all of an episode that a score rests on.
func ending(goals []task.Goal, e task.Episode) string {
	text := string(e.Outcome)
	for _, goal := range goals {
		if value, has := e.Value(goal.Metric); has && e.Outcome == task.Pass {
			text += fmt.Sprintf(", %s %v", goal.Metric, value)
		}
	}
	if len(goals) == 0 && e.Score != 0 && e.Score != 1 {
		text += fmt.Sprintf(", score %v", e.Score)
	}
	return text
}

func told(goals []task.Goal, e task.Episode) string {
	text := ending(goals, e)
	if len(goals) == 0 {
		text += fmt.Sprintf(" at tick %d", e.Ticks)
	}
	if e.Cause != "" {
		text += " (" + e.Cause + ")"
	}
	return text
}

// parting tells a program that asked otherwise from a host that answered otherwise.
func parting(traces [2]*task.Trace) string {
	if traces[0] == nil || traces[1] == nil {
		return ""
	}
	same := func(a, b any) bool {
		x, _ := json.Marshal(a)
		y, _ := json.Marshal(b)
		return string(x) == string(y)
	}
	was, now := traces[0].Calls, traces[1].Calls
	for i := range min(len(was), len(now)) {
		place := fmt.Sprintf("call %d, %s at %s", i+1, now[i].Name, now[i].Place())
		if was[i].Name != now[i].Name || !same(was[i].Args, now[i].Args) {
			return "the program first asked for something else in " + place
		} else if was[i].Ticks != now[i].Ticks || !same(was[i].Result, now[i].Result) {
			return "the first answer that differs is to " + place
		}
	}
	if len(was) != len(now) {
		return fmt.Sprintf("the calls agree, but there were %d and are %d", len(was), len(now))
	}
	return "all calls agree, as far as traces record them"
}

// near allows for rounding, since a score may be the mean of any number of equal readings.
func near(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(a) }
