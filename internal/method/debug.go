package method

import (
	"context"

	"etude/internal/lab"
	"etude/internal/task"
)

// Debug makes one attempt at each task, then judges what the attempts left.
func Debug(ctx context.Context, l *lab.Lab, plan Plan) ([]task.Result, error) {
	var briefs []lab.Brief
	for _, t := range plan.Tasks {
		start, err := l.Begin(ctx, t, plan.Program)
		if err != nil {
			return nil, err
		}
		briefs = append(briefs, lab.Brief{Key: "debug/" + t.ID, Role: "actor", Task: t, From: start, Prompt: debugPrompt(l.Feedback())})
	}
	works, err := l.Attempts(ctx, briefs)
	if err != nil {
		return nil, err
	}
	results := make([]task.Result, len(plan.Tasks))
	for i, t := range plan.Tasks {
		if results[i], err = l.Judge(ctx, t, works[i].Tree); err != nil {
			return nil, err
		}
	}
	return results, nil
}
