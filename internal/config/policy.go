package config

import (
	"slices"

	"etude/internal/episode"
	"etude/internal/git"
	"etude/internal/sandbox"
	"etude/internal/suggest"
)

// PlanPolicy is Plan for a policy that is served, and so has no task.
func (c *Config) PlanPolicy() (git.Files, error) {
	if !slices.Contains(sandbox.Names, c.Sandbox) {
		return nil, c.Mistake("sandbox", "%s", suggest.Unknown("sandbox", c.Sandbox, sandbox.Names))
	}
	files, err := ReadProgram(c.Path(c.Program), episode.PolicyEntry)
	if err != nil {
		return nil, c.Mistake("program", "%v", err)
	}
	return files, nil
}
