package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"etude/internal/agent"
	"etude/internal/agent/harness"
)

// subscriptionToken is no API key: Claude Code also asks other hosts about its account.
const subscriptionToken = "CLAUDE_CODE_OAUTH_TOKEN"

// keyVariables are in Claude Code's own order of preference.
var keyVariables = []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"}

// findCredentials takes a key from the environment, or else the user's subscription.
func findCredentials(h *harness.Harness, cli string) (harness.Credentials, error) {
	login, service := userLogin(cli), harness.Anthropic
	h.Hide(login.File)
	service.Keys = keyVariables
	if key, err := h.FindKey(service); err != nil || key.Found() {
		return key, err
	}
	h.Pass(service.BaseVariable)
	err := h.AllowModel(service.BaseVariable, "api.anthropic.com:443")
	switch {
	case h.Pass(subscriptionToken):
		return harness.Credentials{Cure: "check " + subscriptionToken}, err
	case login.Present():
		return harness.Credentials{Login: login, Cure: login.Cure}, err
	}
	return harness.Credentials{}, agent.Lackingf("claude has no key or login; set ANTHROPIC_API_KEY, or %s", login.Cure)
}

func userLogin(cli string) *harness.Login {
	home, _ := os.UserHomeDir()
	return &harness.Login{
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
}
