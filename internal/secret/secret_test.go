package secret

import "testing"

func TestConceal(t *testing.T) {
	dir := t.TempDir()
	s := In([]string{"A_KEY=invented", "b_token=invented-and-longer\n", "SHORT_KEY=none", "COLOUR=turquoise", "TOKENIZER=" + dir})
	if got, want := s.Conceal("invented-and-longer, invented, none, turquoise, "+dir), "[secret], [secret], none, turquoise, "+dir; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := s.ConcealTail("ted-and-longer, invented"); got != "[secret], [secret]" {
		t.Errorf("a tail became %q", got)
	}
}
