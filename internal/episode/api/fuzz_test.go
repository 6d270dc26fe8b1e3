package api

import (
	"bytes"
	"io"
	"testing"

	"etude/internal/episode/wire"
)

// FuzzCheck wants any call refused with a reason, or made into arguments that a host can be sent.
func FuzzCheck(f *testing.F) {
	names := layout.Names()
	for at := range names {
		for _, first := range []any{"front", list{0.0, 0.5}, poseAt(0.0, 0.0, 1.0), points(2), path(list{0.0, 0.0})} {
			var frame bytes.Buffer
			if err := wire.Write(&frame, wire.Map{"args": list{first}, "kwargs": wire.Map{}}); err != nil {
				f.Fatal(err)
			}
			if layout.Check(names[at], list{first}, nil).Refusal == nil || first == "front" {
				f.Add(uint8(at), frame.Bytes()[4:])
			}
		}
	}
	f.Fuzz(func(t *testing.T, at uint8, body []byte) {
		message, err := wire.Packed(body).Decode()
		if err != nil {
			return
		}
		name := names[int(at)%len(names)]
		checked := layout.Check(name, wire.Get[list](message, "args"), wire.Get[wire.Map](message, "kwargs"))
		if checked.Refusal != nil {
			if _, why := Status(checked.Refusal); why == "" {
				t.Fatalf("%s is refused with %v", name, checked.Refusal)
			}
		} else if err := wire.Write(io.Discard, checked.Args); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	})
}
