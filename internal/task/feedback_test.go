package task

import (
	"reflect"
	"testing"
)

func TestEachLevelOfFeedbackWithholdsItsPart(t *testing.T) {
	played := func(progress float64, events []Event) Episode {
		return Episode{
			Case: "101", Outcome: Fail, Ticks: 30, Frames: 1, Cause: "unsolved", Progress: progress, States: []byte{1},
			Trace: &Trace{Calls: []Call{{Name: "close_gripper", Events: events}}, Output: "hello"},
		}
	}
	e := played(0.4, []Event{{Kind: "slip"}})
	for level, want := range map[string]Episode{
		FeedbackOutcome: {Case: "101", Outcome: Fail}, FeedbackTrace: played(0, nil), FeedbackFull: played(0.4, []Event{{Kind: "slip"}}),
	} {
		if got := e.Under(level); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", level, got)
		}
	}
	if e.Trace.Calls[0].Events == nil {
		t.Error("the episode itself lost its events")
	}
}
