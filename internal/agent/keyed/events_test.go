package keyed

import (
	"strings"
	"testing"
)

// FuzzEvents wants no turn both done and failed, whatever its CLI printed.
func FuzzEvents(f *testing.F) {
	f.Add(`{"type":"tool_use"}` + "\n" + `{"type":"error","severity":"error"}` + "\n" + `{"type":"result","status":"success"}`)
	f.Add(`{"type":"step_finish","part":{"reason":"stop"}}` + "\n" + `{"type":"error","error":{"data":{"message":1}}}`)
	f.Fuzz(func(t *testing.T, printed string) {
		for _, watch := range []func(*ending, []byte){watchStream, watchSteps} {
			var e ending
			for line := range strings.Lines(printed) {
				if watch(&e, []byte(line)); e.done && (e.failure != "" || !e.answered) {
					t.Fatalf("%+v after %q", e, line)
				}
			}
		}
	})
}
