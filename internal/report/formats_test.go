package report

import "testing"

func TestCellsStayText(t *testing.T) {
	for _, c := range []struct{ text, csv, latex string }{
		{"robosuite/cube_stack", "robosuite/cube_stack", `robosuite/cube\_stack`},
		{"=1+1", "'=1+1", "=1+1"},
		{"\t\r@SUM(A1)", "'@SUM(A1)", "@SUM(A1)"},
		{`a;-2; "+3`, `a;'-2;' "+3`, `a;-2; "+3`},
		{"a\n=b\x1b", "a =b�", "a =b?"},
		{`[1] \input{x} ^^5c 5% & $`, `[1] \input{x} ^^5c 5% & $`, `{[}1{]} \textbackslash{}input\{x\} \textasciicircum{}\textasciicircum{}5c 5\% \& \$`},
	} {
		if inert(c.text) != c.csv || latex(c.text) != c.latex {
			t.Errorf("%q becomes %q and %q", c.text, inert(c.text), latex(c.text))
		}
	}
}
