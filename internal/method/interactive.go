package method

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"etude/internal/git"
	"etude/internal/lab"
	"etude/internal/task"
)

// interact gives each held-out case of each stint a fresh attempt, which sees that case and no other.
// A stint's work is then a tree with each case's program in a folder of that name.
func (s *study) interact(ctx context.Context, stints ...stint) ([]lab.Work, error) {
	var briefs []lab.Brief
	for _, st := range stints {
		for _, c := range st.Cases[task.Heldout] {
			one, g := st, *st.ground
			g.Task = g.Only(c)
			one.key, one.ground, one.number = under(st.key, "case", c), &g, len(briefs)
			d := s.actor(one).add("blocks", map[string]any{"Case": c, "Entry": g.Entry})
			d.Task, d.Case = st.Task, c
			briefs = append(briefs, d.Brief)
		}
	}
	works, err := s.lab.Attempts(ctx, briefs)
	if err != nil {
		return nil, err
	}
	wholes := make([]lab.Work, len(stints))
	for i, st := range stints {
		whole, programs := &wholes[i], git.Files{}
		for _, c := range st.Cases[task.Heldout] {
			program, err := s.lab.Store.Program(ctx, works[0].Tree)
			if err != nil {
				return nil, err
			}
			if programs[path.Join(string(c), st.Entry)] = program[st.Entry]; works[0].Note != "" {
				whole.Note = cmp.Or(whole.Note, fmt.Sprintf("on case %s, %s", c, works[0].Note))
			}
			whole.Usage, works = whole.Usage.Plus(works[0].Usage), works[1:]
		}
		if whole.Tree, err = s.lab.Store.Programs.Save(ctx, programs); err != nil {
			return nil, err
		}
	}
	return wholes, nil
}
