package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/wait"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// models remembers the last model that was resolved, and the provider of the
// conversation, which keeps the messages that it has encoded.
type models struct {
	mu       sync.Mutex
	pattern  string
	resolved llm.Model

	// provider serves the model providedRef under one generation.
	provider                llm.Provider
	providedRef, generation string

	fallbacks atomic.Pointer[[]string]
	cached    atomic.Pointer[cachedRequest]
}

func (h *Host) resolve(pattern string) (llm.Model, error) {
	m := &h.models
	m.mu.Lock()
	model := m.resolved
	known := model.ID != "" && (pattern == m.pattern || pattern == model.Ref())
	m.mu.Unlock()
	if known && model.Provisional { // its server may have said more since
		if now, err := h.config.Models.Resolve(model.Ref()); err == nil {
			m.mu.Lock()
			if model = now; m.resolved.Ref() == now.Ref() {
				m.resolved = now
			}
			m.mu.Unlock()
		}
	}
	if known {
		return model, nil
	}
	if h.config.Models == nil {
		return llm.Model{}, h.file.readOnlyErr
	}
	model, err := h.config.Models.Resolve(pattern)
	if err != nil {
		return llm.Model{}, session.Errorf(session.ErrNoModel, "%w", err)
	}
	m.mu.Lock()
	m.pattern, m.resolved = pattern, model
	m.mu.Unlock()
	return model, nil
}

// provider returns the conversation's provider. A new generation may serve the model another way.
func (h *Host) provider(ref, generation string) (llm.Model, llm.Provider, error) {
	m := &h.models
	m.mu.Lock()
	provider := m.provider
	if m.generation != generation && m.provider != nil {
		m.resolved = llm.Model{}
	}
	known := m.providedRef == ref && m.generation == generation
	m.mu.Unlock()
	model, err := h.resolve(ref)
	if err != nil || known {
		return model, provider, err
	}
	if provider, err = h.config.Models.Provider(model); err == nil {
		m.mu.Lock()
		m.providedRef, m.generation, m.provider = ref, generation, provider
		m.mu.Unlock()
	}
	return model, provider, err
}

// probeModel learns a local model's real window before a round is planned, so
// that a continued session compacts in time for its first request.
func (h *Host) probeModel(ctx context.Context) {
	model, err := h.resolve(h.activeModel())
	if err != nil || !model.Provisional {
		return
	}
	provider, _ := h.config.Models.Provider(model) // the request reports a failure
	if prober, ok := provider.(llm.Prober); ok {
		prober.Probe(ctx)
	}
}

// warm connects to the model in the background.
func (h *Host) warm() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.config.NoWarm || h.life.Err() != nil || h.broken != nil {
		return
	}
	h.execute(func() {
		model, err := h.resolve(h.settings(h.current()).Model)
		if err != nil {
			return
		}
		if provider, err := h.config.Models.Provider(model); err == nil {
			if warmer, ok := provider.(llm.Warmer); ok {
				warmer.Warm(h.life)
			}
		}
	})
}

// complete makes a model call outside the conversation, on behalf of a scope.
func (h *Host) complete(ctx context.Context, request llm.Request, s *scope) (*llm.Message, error) {
	var err error
	if named := request.Model.ContextWindow == 0; named { // and not yet resolved
		pattern := request.Model.ID
		if request.Model.Provider != "" {
			pattern = request.Model.Ref()
		}
		if request.Model, err = h.resolve(cmp.Or(pattern, h.activeModel())); err != nil {
			return nil, err
		}
	}
	request.Messages = kernel.MakeSendable(request.Messages)
	for {
		reply, fallback, err := h.completeWithRetries(ctx, &request, s)
		if fallback == "" {
			return reply, err
		}
		if request.Model, err = h.resolve(fallback); err != nil {
			return nil, err
		}
	}
}

// completeWithRetries asks one model until it answers, fails permanently, or a fallback is to take over.
func (h *Host) completeWithRetries(
	ctx context.Context, request *llm.Request, s *scope,
) (_ *llm.Message, fallback string, _ error) {
	provider, err := h.config.Models.Provider(request.Model)
	if err != nil {
		return nil, "", err
	}
	var attempts agent.Attempts
	for {
		reply, err := h.send(ctx, provider, request, func(llm.Delta) {})
		if reply != nil && reply.Usage != nil {
			s.spend(*reply.Usage)
		}
		if err == nil {
			return completeReply(request.Model, cmp.Or(reply, &llm.Message{})), "", nil
		}
		next := h.nextFallback(request.Model.Ref())
		retry, again := attempts.Next(h.runLimits(h.current()), faultOf(err), next, h.now())
		if !again {
			return nil, "", err
		}
		if h.notifyRetry(retry); retry.Model != "" {
			return nil, retry.Model, nil
		}
		details, _ := json.Marshal(retry) // plain fields always encode
		s.Progress(fmt.Sprintf("retry %d of %d: %s", retry.Attempt, retry.MaxAttempts, retry.Error), details)
		if err := wait.Sleep(ctx, time.Duration(retry.DelayMillis)*time.Millisecond); err != nil {
			return nil, "", err
		}
		s.Progress("", nil)
	}
}
