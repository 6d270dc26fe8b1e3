package suggest

import (
	"strings"
	"testing"
)

func TestUnknown(t *testing.T) {
	valid := []string{"budget", "agent", "agents", "robosuite/cube_stack"}
	for name, want := range map[string]string{
		"budgte":                 `unknown key "budgte"; did you mean "budget"?`,
		"AGENTS":                 `unknown key "AGENTS"; did you mean "agents"?`,
		"cube_stak":              `unknown key "cube_stak"; did you mean "robosuite/cube_stack"?`,
		"agnt\n":                 `unknown key "agnt\n"; did you mean "agent"?`,
		"zzz":                    `unknown key "zzz"; choose from budget, agent, agents, robosuite/cube_stack`,
		strings.Repeat("z", 1e6): `unknown key "` + strings.Repeat("z", longest) + `…"; choose from budget, agent, agents, robosuite/cube_stack`,
	} {
		if got := Unknown("key", name, valid); got != want {
			t.Errorf("got %.200s, want %s", got, want)
		}
	}
	if got := Unknown("run", "x", nil); got != `unknown run "x"` {
		t.Errorf("with nothing to choose from: %s", got)
	}
	if got := Unknown("task", "zzzzzz", strings.Split("abcdefghijklmnopq", "")); !strings.HasSuffix(got, `did you mean "a"?`) {
		t.Errorf("with too many to list: %s", got)
	}
}
