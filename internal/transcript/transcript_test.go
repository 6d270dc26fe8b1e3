package transcript

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The real CLIs' transcripts are read in cmd/etude's claude.txtar and codex.txtar, and in agent's keyed_test.go.

func TestPagesLoseNothing(t *testing.T) {
	const calls = 3*mostEntries + 7
	text := strings.Repeat("$ sim live run 'a\n$ sim b'\n{not JSON\n", calls)
	var read, pages int
	for from := int64(0); pages == 0 || from > 0; pages++ {
		entries, next, err := Read(strings.NewReader(text), from, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range entries {
			if read++; e.Text != "sim live run 'a\n$ sim b'" || e.Output != "{not JSON\n" {
				t.Fatalf("entry %d is %+v", read, e)
			}
		}
		from = next
	}
	if read != calls || pages != 4 {
		t.Errorf("read %d entries on %d pages", read, pages)
	}
}

func TestPlainOutputIsKeptWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"", "a", "\xff", `{"type": 1}`, `{"type": "error"}`, `{"type": "assistant"`, "[]"})).Draw(t, "lines")
		text := strings.Join(lines, "\n")
		entries, _, err := Read(strings.NewReader(text), 0, rapid.SliceOf(rapid.Int64Range(0, int64(len(text)))).Draw(t, "cuts"))
		var joined string
		for _, e := range entries {
			joined += e.Output
		}
		if err != nil || joined != text {
			t.Fatalf("%q became %q: %v", text, joined, err)
		}
	})
}

// FuzzRead wants any transcript read to its end, in entries that lie within it.
func FuzzRead(f *testing.F) {
	for _, text := range []string{
		`{"type":"assistant","session_id":"s","message":{"content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"ls"}}]}}`,
		`{"type":"item.completed","item":{"id":"1","type":"command_execution","command":"sh -c ls"}}`,
		`{"type":"message","timestamp":"t","role":"assistant","delta":true,"content":"a"}` + "\n" + `{"type":"tool_result","timestamp":"t","tool_id":"1"}`,
		`{"type":"tool_use","sessionID":"s","part":{"tool":"edit","state":{"input":{"filePath":"a"}}}}`, "etude: a\n$ sim run 'b\nc",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, next, err := Read(strings.NewReader(text), 0, nil)
		if err != nil || next >= int64(len(text)) && next != 0 {
			t.Fatal(next, err)
		}
		for _, e := range entries {
			if e.Start >= e.End || e.End > int64(len(text)) {
				t.Fatalf("%+v", e)
			}
		}
	})
}
