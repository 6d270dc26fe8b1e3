// Package external is the agent that is someone outside: a person, or the agent
// that they have open already.
package external

import (
	"context"

	"etude/internal/agent"
)

type external struct{}

// New returns the agent that waits for `sim done`.
func New() agent.Outsider { return external{} }

func (external) Outside() {}

func (external) Meters() agent.Meters { return agent.Meters{} }

func (external) Work(ctx context.Context, attempt agent.Attempt) error {
	attempt.Say(attempt.Role + " wanted: read PROMPT.md in " + attempt.Workspace.Dir())
	select {
	case <-attempt.Workspace.Done():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
