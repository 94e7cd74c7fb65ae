package provider

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/provider/anthropic"
	"smith.example/smith/internal/provider/chat"
	"smith.example/smith/internal/provider/gemini"
	"smith.example/smith/internal/provider/responses"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// Provider implements [llm.Registry].
func (r *Registry) Provider(model llm.Model) (llm.Provider, error) {
	s := findService(r.services, model.Provider)
	if s == nil {
		return nil, r.unknownProvider(model.Provider)
	}
	return r.connect(s, model.ID)
}

func (r *Registry) connect(s *service, id string) (llm.Provider, error) {
	server, err := r.server(s, id)
	if err != nil {
		return nil, err
	}
	client, err := newClient(r.target(s, id), server)
	if err != nil || !s.probed() {
		return client, err
	}
	return &localProvider{registry: r, service: s, id: id, server: server, client: client}, nil
}

func (r *Registry) server(s *service, id string) (wire.Server, error) {
	model, _ := s.file.model(id)
	server := r.network
	server.BaseURL = r.baseURL(s, model)
	server.Access = r.access(s, id)
	if s.mayBeSlow(server.BaseURL) && len(r.config.Values("httpIdleTimeoutMs")) == 0 {
		server.Idle = limits.LocalServerIdle
	}
	if server.BaseURL == "" {
		setting := "baseUrl in models.json"
		if len(s.urlVariables) > 0 {
			setting = s.urlVariables[0]
		}
		return server, fmt.Errorf("%s has no address: pass --base-url URL, or set %s", s.id, setting)
	}
	return server, nil
}

// Custom returns a provider for one conversation with a model that a plugin
// defines. Every value is taken as it is, and the only key of the user's that it gets is that of its own login.
func Custom(
	c *config.Config, api llm.Wire, baseURL, key string, headers map[string]string, l *PluginLogin,
	model llm.Model,
) (llm.Provider, error) {
	server := network(c)
	access := wire.Access{Key: strings.TrimSpace(key), Header: http.Header{}}
	for name, value := range headers {
		access.Header.Set(name, value)
	}
	server.BaseURL = baseURL
	var last atomic.Pointer[string]
	server.Access = func(ctx context.Context, refused bool) (wire.Access, error) {
		if l == nil {
			return access, nil
		}
		refusedToken := ""
		if token := last.Load(); refused && token != nil {
			refusedToken = *token
		}
		token, err := l.Key(ctx, c, refusedToken)
		last.Store(&token)
		given := wire.Access{Key: token, Header: access.Header}
		if l.AuthorizeURL != "" { // a token is a bearer's on every wire
			given = wire.Access{Header: access.Header.Clone(), Renewable: true, Secrets: []string{token}}
			wire.Bearer(given.Header, token)
		}
		return given, err
	}
	target := &wire.Target{Model: WithDefaults(model), SendLimit: api == llm.AnthropicMessages}
	target.Wire = api
	target.Compat = dialect(target)
	describeCaching(target, false)
	return newClient(target, server)
}

func newClient(target *wire.Target, server wire.Server) (llm.Provider, error) {
	newFormat := map[llm.Wire]func(*wire.Target) wire.Format{
		llm.AnthropicMessages: anthropic.New, llm.OpenAIResponses: responses.New, llm.ChatCompletions: chat.New,
		llm.Gemini: gemini.New,
	}[target.Wire]
	if newFormat == nil {
		return nil, fmt.Errorf("%s: smith does not speak the api %q; use %s, %s, %s or %s",
			target.Provider, target.Wire, llm.ChatCompletions, llm.OpenAIResponses, llm.AnthropicMessages, llm.Gemini)
	}
	return wire.NewClient(target, newFormat(target), server)
}

// transports lets a new session use the connections of the one before, if both trust the same files.
var transports sync.Map

func sharedTransport(certificateFiles []string) (*http.Transport, error) {
	key := fmt.Sprintf("%q", certificateFiles)
	shared, ok := transports.Load(key)
	if !ok {
		made, err := wire.NewTransport(certificateFiles)
		if err != nil {
			return nil, err
		}
		shared, _ = transports.LoadOrStore(key, made)
	}
	return shared.(*http.Transport), nil
}

func certificateFiles(c *config.Config) []string {
	return slices.DeleteFunc([]string{c.Getenv("SSL_CERT_FILE"), c.Getenv("NODE_EXTRA_CA_CERTS")},
		func(file string) bool { return file == "" })
}

// network returns what the configuration says about every server.
func network(c *config.Config) wire.Server {
	files := certificateFiles(c)
	server := wire.Server{
		Transport: func() (*http.Transport, error) { return sharedTransport(files) },
		Idle:      math.MaxInt64,
	}
	if ms := c.Settings.HTTPIdleTimeoutMs; ms > 0 && ms < server.Idle.Milliseconds() {
		server.Idle = time.Duration(ms) * time.Millisecond
	}
	return server
}
