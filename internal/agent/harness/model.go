package harness

import (
	"cmp"
	"context"
	"crypto/x509"
	"net/url"
	"os"
	"slices"
	"strings"

	"etude/internal/agent"
	"etude/internal/agent/gateway"
	"etude/internal/agent/proxy"
	"etude/internal/secret"
	"etude/internal/task"
)

// modelHost stands for the gateway, because a CLI sends nothing for loopback
// through the proxy.
const modelHost = "model.etude.invalid"

// ModelURL is the base URL that an agent with a stand-in key takes for its model's.
const ModelURL = "http://" + modelHost

// A Service is a vendor's API, as its users name it in their environment.
type Service struct {
	// Keys lists the variables that may hold a key, the preferred one first.
	Keys []string
	// Base is the API's URL, unless BaseVariable gives another.
	Base, BaseVariable string
}

// The services that more than one agent can use.
var (
	Anthropic = Service{[]string{"ANTHROPIC_API_KEY"}, "https://api.anthropic.com", "ANTHROPIC_BASE_URL"}
	OpenAI    = Service{[]string{"OPENAI_API_KEY"}, "https://api.openai.com/v1", "OPENAI_BASE_URL"}
	Google    = Service{[]string{"GEMINI_API_KEY"}, "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL"}
	// OpenRouter speaks Chat Completions, for many vendors' models.
	OpenRouter = Service{[]string{"OPENROUTER_API_KEY"}, "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL"}
)

// A model is reached through the gateway, with a key that no agent gets.
type model struct {
	base *url.URL
	key  string
	// keyVariable and baseVariable give the agent its stand-in and the gateway.
	keyVariable, baseVariable string
	curt                      bool
}

// FindKey leads the agent to the settings' URL, or else to a service whose key
// is in the environment. With neither, its Credentials are not Found.
func (h *Harness) FindKey(service Service) (Credentials, error) {
	if h.settings.URL != "" {
		return h.useURL(service)
	}
	for i, name := range service.Keys {
		if key := os.Getenv(name); key != "" {
			service.Keys = service.Keys[i:]
			return Credentials{Cure: "check " + name}, h.UseKey(service, key)
		}
	}
	return Credentials{}, nil
}

// UseKey leads the agent to a service, with a key from anywhere.
func (h *Harness) UseKey(service Service, key string) error {
	return h.use(service, service.BaseVariable, cmp.Or(os.Getenv(service.BaseVariable), service.Base), key)
}

// useURL sends no key but the one that the settings name: a vendor's must not
// go to whatever server a configuration points at.
func (h *Harness) useURL(service Service) (Credentials, error) {
	name := h.settings.Key
	if name == "" {
		return Credentials{Cure: "name the variable that holds the server's key as agent.key"}, h.use(service, "agent.url", h.settings.URL, "")
	}
	if os.Getenv(name) == "" {
		// Not quoted, in case it is the key itself.
		return Credentials{}, agent.Lackingf("agent.key names no variable that is set; export the key, and give its variable's name")
	}
	service.Keys = service.Keys[max(0, slices.Index(service.Keys, name)):]
	return Credentials{Cure: "check " + name}, h.use(service, "agent.url", h.settings.URL, os.Getenv(name))
}

func (h *Harness) use(service Service, source, base, key string) error {
	if _, err := proxy.ParseURL(base); err != nil {
		return task.Misusef("%s %w", source, err)
	}
	// A key that was read from a file often keeps the end of its line.
	h.model = &model{key: strings.TrimSpace(key), keyVariable: service.Keys[0], baseVariable: service.BaseVariable}
	if strings.ContainsFunc(h.model.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return task.Misusef("the model's key holds a line break or a character that no key has; copy it again")
	}
	h.model.base, _ = url.Parse(base)
	return nil
}

// CutRetries is for a CLI that would retry in silence for longer than etude
// does aloud. Its turns end with Session.Refused.
func (h *Harness) CutRetries() { h.model.curt = true }

// openGateway serves the model to a session, and puts the stand-in wherever its
// environment would have had the key.
func (s *Session) openGateway(ctx context.Context, m *model) error {
	options := gateway.Options{Base: m.base, Key: m.key, Curt: m.curt, Count: s.Meter.count, Transport: s.proxy.Transport(s.harness.roots())}
	if s.attempt.Spent != nil {
		options.Admit = func(ctx context.Context) error {
			s.Meter.settle(ctx)
			return s.attempt.Spent()
		}
	}
	s.gateway = gateway.New(options)
	s.transcript.conceal(m.key, s.StandIn())
	for _, env := range [][]string{s.spec.Env, s.env} {
		for i, variable := range env {
			if name, value, _ := strings.Cut(variable, "="); len(m.key) >= secret.Shortest && strings.TrimSpace(value) == m.key {
				env[i] = name + "=" + s.StandIn()
			}
		}
	}
	s.env = append(s.env, m.keyVariable+"="+s.StandIn(), m.baseVariable+"="+ModelURL)
	return s.Serve(ctx, modelHost+":80", s.gateway)
}

// StandIn is the agent's key. It is empty for an agent that has a login instead.
func (s *Session) StandIn() string {
	if s.gateway == nil {
		return ""
	}
	return s.gateway.StandIn()
}

// Refused returns an Interruption if the model refused the turn's last request.
func (s *Session) Refused() error {
	if refusal := s.gateway.TakeRefusal(); refusal.Status != 0 {
		return new(Interruption(refusal))
	}
	return nil
}

// roots adds the user's own certificates to the system's.
func (h *Harness) roots() *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	for _, mount := range h.authorities {
		data, _ := os.ReadFile(mount.Source) // most users have none
		pool.AppendCertsFromPEM(data)
	}
	return pool
}
