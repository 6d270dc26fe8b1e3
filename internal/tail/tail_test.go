package tail

import (
	"strings"
	"testing"
)

func TestKeepsTheEndInWholeCharacters(t *testing.T) {
	b := New(5)
	for _, piece := range []string{"a long beginning", "é", "1234"} {
		if n, _ := b.Write([]byte(piece)); n != len(piece) {
			t.Errorf("took %d bytes of %q", n, piece)
		}
	}
	if first, second := b.Take(), b.Take(); first != "1234" || second != "" {
		t.Errorf("got %q, then %q", first, second)
	}
}

func TestLastLine(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "one": "one", "one\r\ntwo\r\n\n": "two", "a\n" + strings.Repeat("é", 999): strings.Repeat("é", 300),
	} {
		if got := LastLine(text); got != want {
			t.Errorf("%.20q: got %q", text, got)
		}
	}
}
