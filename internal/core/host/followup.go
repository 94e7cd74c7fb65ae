package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// How long providers keep a cache, from the start of the request that used it.
const (
	shortCacheLifetime = 5 * time.Minute
	longCacheLifetime  = time.Hour
)

// cachedRequest is a request of the conversation that its provider has in a cache.
type cachedRequest struct {
	llm.Request
	// leaf and compaction identify the context that it holds.
	leaf, compaction session.EntryID
	expires          time.Time
}

// rememberCached keeps a request that has been answered, if the provider reports that it caches.
func (h *Host) rememberCached(request llm.Request, from *kernel.State, sent time.Time, usage *llm.Usage) {
	if usage == nil || usage.CacheRead+usage.CacheWrite == 0 {
		return
	}
	lifetime := shortCacheLifetime
	if usage.CacheWriteLong > 0 || usage.Cost == 0 { // a local server keeps it until it needs the room
		lifetime = longCacheLifetime
	}
	request.OnResponse, request.OnEvent = nil, nil
	h.models.cached.Store(&cachedRequest{request, from.Leaf, from.Compaction(), sent.Add(lifetime)})
}

// FollowUp implements [plugin.Scope].
func (s *scope) FollowUp(ctx context.Context, prompt string, through session.EntryID) (*llm.Message, error) {
	h := s.host
	last, state := h.models.cached.Load(), h.current()
	if last == nil || h.config.Clock().After(last.expires) || last.Model.Ref() != s.Model().Ref() ||
		last.compaction != state.Compaction() || inContext(state, last.leaf) == nil || last.leaf < through {
		return nil, errors.New("the provider's cache does not hold that part of the conversation")
	}
	request := last.Request
	request.Messages = append(slices.Clip(request.Messages), llm.TextMessage(llm.User, prompt))
	return s.Complete(ctx, request)
}
