package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// selfHosted reports whether a service is one of the servers that people run for themselves.
func (s *service) selfHosted() bool {
	return s.id == ollama || s.id == llamaCpp || s.id == lmStudio || s.id == vLLM
}

// probed reports whether a service is asked about its models.
func (s *service) probed() bool { return s.selfHosted() || s.id == local }

// mayBeSlow reports whether a service runs on the user's own machines, which may have only a CPU.
func (s *service) mayBeSlow(baseURL string) bool {
	address, err := url.Parse(baseURL)
	if err != nil || s.probed() {
		return s.probed()
	}
	host := address.Hostname()
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".local") || ip.IsLoopback() || ip.IsPrivate()
}

// serverFacts returns what a model's server has reported about it, or nil if it has not answered yet.
func (r *Registry) serverFacts(s *service, id string) *serverFacts {
	value, _ := r.probes.Load(s.id + "/" + id)
	found, _ := value.(*serverFacts)
	return found
}

// applyTo limits a model to what its server gives it. The user may ask for less, but not for more.
func (s *serverFacts) applyTo(t *wire.Target, userWindow int) {
	if s.window > 0 {
		t.ContextWindow = min(s.window, cmp.Or(userWindow, s.window))
		t.MaxTokens = min(t.MaxTokens, t.ContextWindow/2)
	}
	t.Reasoning = t.Reasoning && valueOr(s.reasoning, true)
	t.Images = t.Images && valueOr(s.images, true)
}

// ServedModels asks a local server for its models. It returns none for a provider of another kind.
func (r *Registry) ServedModels(ctx context.Context, provider string) ([]llm.Model, error) {
	s := findService(r.services, provider)
	if s == nil || !s.probed() {
		return nil, nil
	}
	server, err := r.server(s, "")
	if err != nil {
		return nil, err
	}
	listed, err := listModels(ctx, server)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.id, err)
	}
	models := make([]llm.Model, len(listed))
	for i, entry := range listed {
		t := r.target(s, entry.ID)
		if t.Provisional {
			(&serverFacts{window: entry.ContextWindow}).applyTo(t, s.file.contextWindow(entry.ID))
			t.Provisional = entry.ContextWindow == 0
		}
		models[i] = t.Model
	}
	return models, nil
}

// withServed adds the models of the local servers that the user has named. The
// others are left alone: their usual ports may belong to any program.
func (r *Registry) withServed(models []llm.Model) []llm.Model {
	for _, s := range r.services {
		if _, url := r.firstSet(s.urlVariables); url == "" && s.file.BaseURL == "" && r.chosen() != s {
			continue
		}
		listed, _ := r.ServedModels(context.Background(), s.id) // one that is down has none
		for _, model := range listed {
			if !slices.ContainsFunc(models, func(m llm.Model) bool { return m.Provider == s.id && m.ID == model.ID }) {
				models = append(models, model)
			}
		}
	}
	return models
}

// A localProvider asks its server about the model before the first request, and
// not at launch, as the answer may have to wait for the model to load.
type localProvider struct {
	registry *Registry
	service  *service
	id       string
	server   wire.Server

	mu     sync.Mutex
	client llm.Provider
	// facts and window are those that the client was made with.
	facts  *serverFacts
	window int
	// The conversation's last request, as estimated and as the server counted it.
	estimated, counted int
}

// Warm implements [llm.Warmer].
func (p *localProvider) Warm(ctx context.Context) {
	p.mu.Lock()
	warmer, ok := p.client.(llm.Warmer)
	p.mu.Unlock()
	if ok {
		warmer.Warm(ctx)
	}
}

// Probe implements [llm.Prober].
func (p *localProvider) Probe(ctx context.Context) {
	if p.registry.serverFacts(p.service, p.id) != nil {
		return
	}
	// If this fails, so will the request, and it says more about the cause.
	if found, err := probe(ctx, p.server, p.service.id, p.id); err == nil {
		p.registry.probes.Store(p.service.id+"/"+p.id, &found)
	}
}

// Stream implements [llm.Provider].
func (p *localProvider) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	p.Probe(ctx)
	fitted := *req
	client, facts, err := p.prepare(&fitted)
	if err != nil {
		return nil, err
	}
	reply, err := client.Stream(ctx, &fitted, emit)
	if failed, ok := errors.AsType[*llm.Error](err); ok {
		switch {
		case failed.Fault == llm.FaultConnection: // it may come back with another size
			p.registry.probes.Delete(p.service.id + "/" + p.id)
		case failed.Fault == llm.FaultOverflow && facts != nil && facts.kind != local:
			failed.Message += "; " + facts.howToRaise()
		}
	}
	if err == nil && reply.Usage != nil && reply.Usage.Tokens() > 0 && req.CacheKey != "" {
		p.mu.Lock()
		p.estimated = estimate(req, req.Messages)
		// A server may leave out what it had cached.
		p.counted = max(reply.Usage.Tokens()-reply.Usage.Output, p.estimated)
		p.mu.Unlock()
	}
	return reply, err
}

// prepare limits a request's reply and returns the client for it, or says why it cannot fit.
func (p *localProvider) prepare(req *llm.Request) (llm.Provider, *serverFacts, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	facts := p.registry.serverFacts(p.service, p.id)
	if facts != nil && !reflect.DeepEqual(facts, p.facts) {
		target := p.registry.target(p.service, p.id)
		client, err := newClient(target, p.server)
		if err != nil {
			return nil, nil, err
		}
		p.client, p.facts, p.window = client, facts, target.ContextWindow
	}
	if facts == nil || facts.window == 0 {
		return p.client, facts, nil
	}
	if why := p.whyItCannotFit(req); why != "" {
		return nil, nil, &llm.Error{Fault: llm.FaultOther, Message: fmt.Sprintf(
			"%s: %s has a context of %d tokens, and %s; %s", p.service.id, p.id, p.window, why, facts.howToRaise())}
	}
	// The other servers refuse what does not fit. These drop a part of it and say nothing.
	if facts.kind != ollama && facts.kind != lmStudio {
		return p.client, facts, nil
	}
	tokens := p.tokens(req)
	room := facts.window - tokens
	if room < min(facts.window/8, limits.MinReplyTokens) {
		return nil, nil, &llm.Error{Fault: llm.FaultOverflow, Message: fmt.Sprintf(
			"%s: the request has about %d tokens, and %s has a context of %d; %s",
			p.service.id, tokens, p.id, facts.window, facts.howToRaise())}
	}
	req.MaxTokens = min(cmp.Or(req.MaxTokens, room), room)
	return p.client, facts, nil
}

// whyItCannotFit says why no compaction can make a conversation fit, or returns "".
func (p *localProvider) whyItCannotFit(req *llm.Request) string {
	if req.CacheKey == "" || len(req.Messages) == 0 {
		return ""
	}
	if fixed := estimate(req, nil); fixed > p.window*3/4 { // compaction keeps a quarter of a small window free
		return fmt.Sprintf("the system prompt and tools alone take about %d", fixed)
	}
	last := req.Messages[len(req.Messages)-1:]
	if tokens := estimate(req, last); last[0].Role == llm.User && tokens > p.window {
		return fmt.Sprintf("your prompt with the system prompt and tools takes about %d", tokens)
	}
	return ""
}

// tokens guesses a request's size from the server's last count. Text that the
// server has not counted is assumed to be code, which has more tokens than prose.
func (p *localProvider) tokens(req *llm.Request) int {
	tokens := estimate(req, req.Messages)
	switch {
	case req.CacheKey == "" || p.estimated == 0:
		return tokens * 5 / 4
	case tokens < p.estimated:
		return tokens * p.counted / p.estimated
	}
	return p.counted + (tokens-p.estimated)*3/2
}

// estimate guesses the tokens of a request's system prompt and tools, with some messages.
func estimate(req *llm.Request, messages []*llm.Message) int {
	tokens := session.EstimateTokens(llm.TextMessage(llm.User, req.System))
	for _, tool := range req.Tools {
		tokens += session.EstimateTokens(llm.TextMessage(llm.User, tool.Description+string(tool.Parameters)))
	}
	for _, message := range messages {
		tokens += session.EstimateTokens(message)
	}
	return tokens
}
