package cli

import (
	"context"
	"os"
	"slices"

	"etude/internal/agent"
	"etude/internal/agent/claude"
	"etude/internal/agent/codex"
	"etude/internal/agent/command"
	"etude/internal/agent/tune"
	"etude/internal/config"
	"etude/internal/method"
	"etude/internal/suggest"
	"etude/internal/task"
)

var agentKinds = []string{"claude", "codex", "command", "tune"}

func kindOf(settings agent.Settings) string {
	if settings.Kind == "" && settings.Command != nil {
		return "command"
	}
	return settings.Kind
}

// newAgent also checks that the agent can work, and can keep the budget.
func newAgent(ctx context.Context, c *config.Config, plan method.Plan) (made agent.Agent, err error) {
	c.Agent.Kind = kindOf(c.Agent)
	settings := c.Agent
	settings.Dir, settings.Read, settings.Hosts = c.Dir, nil, slices.Concat(c.Agent.Hosts, c.Grant.Hosts)
	for _, name := range c.Agent.Read {
		if _, err := os.Stat(c.Path(name)); err != nil {
			return nil, c.Mistake("agent.read", "there is no file or folder %s", c.Path(name))
		}
		settings.Read = append(settings.Read, c.Path(name))
	}
	switch settings.Kind {
	case "claude":
		made, err = claude.New(settings)
	case "codex":
		made, err = codex.New(settings)
	case "command":
		made, err = command.New(settings)
	case "tune":
		if made = tune.New(settings, c.Seed); c.Project != nil {
			plan.Program, err = c.Project.Containing(ctx, tune.Mark)
		}
		if err == nil {
			err = tune.Check(plan.Program)
		}
	case "":
		err = task.Misusef("name an agent: claude, codex, tune, or {command: [...]}")
	default:
		err = task.Misusef("%s", suggest.Unknown("agent", settings.Kind, agentKinds))
	}
	if task.IsMisuse(err) {
		return nil, c.Mistake("agent", "%v", err)
	} else if err != nil {
		return nil, err
	}
	if part := c.Budget.Unmeasurable(made.Meters()); part != "" {
		cure := "budget by time, attempts or episodes"
		if made.Meters().Tokens {
			cure = "set agent.prices, or budget by tokens"
		}
		return nil, c.Mistake("budget."+part, "agent %s does not report this cost, so the budget could not be kept; %s", settings.Kind, cure)
	}
	return made, nil
}
