package hosted

import (
	"reflect"
	"strings"
	"testing"

	"etude/internal/readout"
	"etude/internal/task"
)

func TestTheTraceKeepsTheProgramsOrder(t *testing.T) {
	const source = `import ctypes, os, subprocess, sys
import outils
print("one é")
print("two", file=sys.stderr)
subprocess.run(["echo", "three"])
if os.fork() == 0:
    sys.exit(print("four"))
os.wait()
ctypes.CDLL(None).puts(b"five")
set_gripper(2)
print("six")
outils.grip()
`
	const helper = "def grip():\n    set_gripper(0.5)\n    print('seven')\n    segment_text('nose', 'red')\n"
	const want = `case 101: crash after 0 ticks (ValueError at outils.py:4; first failed call: set_gripper invalid_request at program.py:10)
  | one é
  | two
  | three
  | four
  | five
#1 program.py:10 set_gripper(2) -> INVALID_REQUEST: position: 2 is outside 0 to 1
  | six
#2 outils.py:2 from line 12 set_gripper(0.5) -> UNSUPPORTED: the gripper holds only 0 and 1
  | seven
#3 outils.py:4 from line 12 segment_text("nose", text="red") -> INVALID_REQUEST: camera_name: unknown camera "nose"; choose from agentview, robot0_eye_in_hand
Traceback (most recent call last):
  File "program.py", line 12, in <module>
    outils.grip()
  File "outils.py", line 4, in grip
    segment_text('nose', 'red')
ValueError: camera_name: unknown camera "nose"; choose from agentview, robot0_eye_in_hand
`
	for name, save := range map[string]func(string) string{
		"plain":   func(text string) string { return text },
		"Windows": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		var out strings.Builder
		readout.Trace(&out, playAll(t, lift, checkout(t, "program.py", save(source), "outils.py", save(helper)), "101")[0], readout.Span{})
		var got string
		for line := range strings.Lines(out.String()) {
			if strings.Trim(line, " ~^\n") != "" { // underlining differs between Pythons
				got += line
			}
		}
		if got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestACallInAHelperNamesItsCallerAndNotMain(t *testing.T) {
	e := play(t, "def look():\n    get_robot_state()\ndef main():\n    look()\nmain()\n")
	if got := e.Trace.Calls[0]; got.Line != 2 || got.Via != 4 {
		t.Errorf("line %d, from line %d", got.Line, got.Via)
	}
}

func TestASyntaxErrorNamesItsLine(t *testing.T) {
	wantEnding(t, play(t, "x = 1\nif x\n"), task.Crash, "SyntaxError at program.py:2")
	wantEnding(t, play(t, "x = 1\neval('1 +')\n"), task.Crash, "SyntaxError at program.py:2")
}

func TestImagesAreDrawnWhenReadAndShowTheirOwnTick(t *testing.T) {
	unread := check(t, `
seen = get_observation(), close_gripper().final_observation
print(seen, seen[1].cameras["agentview"].intrinsics)`)
	read := check(t, `
wrist = lambda observation: observation.cameras["robot0_eye_in_hand"]
early, late = wrist(get_observation()), wrist(get_observation())
early.rgb
after = wrist(open_gripper().final_observation)
assert after.rgb.shape == (512, 800, 3) and (after.rgb != early.rgb).any()
assert (late.rgb == early.rgb).all() and (late.depth_m == early.depth_m).all()`)
	if unread.Frames != 0 || read.Frames != 3 {
		t.Errorf("%d frames unread, %d read", unread.Frames, read.Frames)
	}
}

func TestTheExamplesPassHoweverTheyAreSaved(t *testing.T) {
	for _, of := range []task.Task{lift, stack} {
		source := example(t, of)
		// The last three carry the red cube outwards, and in 111 the cubes are close.
		episodes := playAll(t, of, checkout(t, "program.py", source), "101", "102", "103", "111", "110", "117", "124")
		for _, e := range episodes {
			wantEnding(t, e, task.Pass, "")
		}
		windows := checkout(t, "program.py", "\uFEFF"+strings.ReplaceAll(source, "\n", "\r\n"))
		if !reflect.DeepEqual(playAll(t, of, windows, "101")[0], episodes[0]) {
			t.Errorf("%s: a byte-order mark and CRLF changed the episode", of.ID)
		}
	}
}
