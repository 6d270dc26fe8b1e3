package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"etude/internal/agent/harness"
	"etude/internal/task"
)

// keyVariables are in Claude Code's own order of preference.
var keyVariables = []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}

// findCredentials takes a key from the environment, or else the user's login.
func findCredentials(h *harness.Harness, cli string) (harness.Credentials, error) {
	for _, name := range keyVariables {
		if h.Pass(name) {
			return harness.Credentials{Cure: "check " + name}, nil
		}
	}
	home, _ := os.UserHomeDir()
	login := &harness.Login{
		File:    filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), ".credentials.json"),
		Name:    ".claude/.credentials.json",
		Section: "claudeAiOauth", Access: "accessToken", Refresh: "refreshToken",
		Expiry: func(tokens harness.Object) time.Time {
			if millis, ok := tokens["expiresAt"].(float64); ok {
				return time.UnixMilli(int64(millis))
			}
			return time.Time{}
		},
		Expire:  func(tokens harness.Object) { tokens["expiresAt"] = 1 },
		Renewer: []string{cli, "auth", "status"},
		Host:    "platform.claude.com:443",
		Cure:    "run `claude auth login`",
	}
	if !login.Present() {
		return harness.Credentials{}, task.Misusef("claude has no key or login; set ANTHROPIC_API_KEY, or %s", login.Cure)
	}
	return harness.Credentials{Login: login, Cure: login.Cure}, nil
}
