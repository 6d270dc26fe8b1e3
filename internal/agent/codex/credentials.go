package codex

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"etude/internal/agent"
	"etude/internal/agent/harness"
)

const (
	loginName = ".codex/auth.json"
	logIn     = "run `codex login`"
)

// A keyFile is the login file of someone who has an API key.
type keyFile struct {
	Mode string `json:"auth_mode"`
	Key  string `json:"OPENAI_API_KEY"`
}

// findCredentials takes a key from the environment, or else the user's login.
func (c *codex) findCredentials(cli string) (err error) {
	service := harness.OpenAI
	service.Keys = []string{"CODEX_API_KEY", "OPENAI_API_KEY"}
	home, _ := os.UserHomeDir()
	login := &harness.Login{
		File:    filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "auth.json"),
		Name:    loginName,
		Section: "tokens", Access: "access_token", Refresh: "refresh_token",
		Extra:  []string{"auth_mode", "last_refresh"},
		Expiry: expiry,
		Expire: func(tokens harness.Object) {
			tokens["access_token"] = "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":1}`)) + ".AA"
		},
		Renewer: []string{cli, "debug", "models"},
		Host:    "auth.openai.com:443",
		Cure:    logIn,
	}
	c.harness.Hide(login.File)
	if c.credentials, err = c.harness.FindKey(service); err != nil || c.credentials.Found() {
		return err
	}
	var saved keyFile
	if data, err := os.ReadFile(login.File); err == nil {
		_ = json.Unmarshal(data, &saved) // a broken file is no login
	}
	switch {
	case login.Present() && saved.Mode != "apikey":
		c.credentials = harness.Credentials{Login: login, Cure: logIn}
		// Codex asks here about the account, even if the model is elsewhere.
		c.harness.Allow("chatgpt.com:443")
		return c.harness.AllowModel("OPENAI_BASE_URL", "chatgpt.com:443")
	case saved.Key != "":
		c.credentials = harness.Credentials{Cure: logIn}
		return c.harness.UseKey(service, saved.Key)
	}
	return agent.Lackingf("codex has no key or login; set OPENAI_API_KEY, or %s", logIn)
}

// files returns what to put in the home before each turn.
func files(standIn string) map[string][]byte {
	files, base := map[string][]byte{configName: []byte(config)}, os.Getenv(harness.OpenAI.BaseVariable)
	if standIn != "" {
		base = harness.ModelURL
		files[loginName], _ = json.Marshal(keyFile{Mode: "apikey", Key: standIn})
	}
	if base != "" {
		files[configName] = fmt.Appendf(files[configName], "base_url = %q\n", base)
	}
	return files
}

// expiry reads the access token as a JWT.
func expiry(tokens harness.Object) time.Time {
	token, _ := tokens["access_token"].(string)
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	data, _ := base64.RawURLEncoding.DecodeString(payload)
	var claims struct {
		Expiry int64 `json:"exp"`
	}
	if json.Unmarshal(data, &claims) != nil || claims.Expiry == 0 {
		return time.Time{}
	}
	return time.Unix(claims.Expiry, 0)
}
