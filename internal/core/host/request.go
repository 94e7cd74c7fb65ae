package host

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// request makes one model request, once its intent is durable.
func (h *Host) request(ctx context.Context, pin *pin, effect agent.Request, intent uint64) {
	if h.sync(intent) != nil {
		return
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stream := h.newStream(cancel)
	model, provider, err := h.provider(effect.Model, pin.ID())
	var reply *llm.Message
	if err == nil {
		from, sent := h.current(), h.config.Clock()
		request := llm.Request{
			Model:    model,
			System:   effect.RoundConfig.System,
			Tools:    effect.RoundConfig.Tools,
			Messages: effect.Messages,
			Thinking: effect.Thinking,
			Prefix:   effect.Prefix,
			// People pause for longer than the short cache lasts. A sub-agent does not wait for them.
			LongCache:  h.hub.canAsk() && !h.config.IsChild,
			CacheKey:   h.file.Header.ID,
			OnPayload:  h.recordRewrite(effect.Round, pin.plan.OnPayload),
			OnResponse: requestHook(h, pin.plan.OnResponse),
			OnEvent:    requestHook(h, pin.plan.OnEvent),
			Headers:    pin.plan.Headers,
		}
		reply, err = h.send(ctx, provider, new(request), stream.add)
		// What a plugin has rewritten is not the conversation.
		if err == nil && reply != nil && request.OnPayload == nil && len(pin.plan.Patch) == 0 {
			h.rememberCached(request, from, sent, reply.Usage)
		}
	}
	if err != nil && h.life.Err() != nil { // the next open finds it cut off
		stream.save()
		stream.end()
		return
	}
	stream.end()
	if err == nil && (reply == nil || agent.Size(reply) > limits.PromptBytes) {
		reply, err = nil, errors.New("the provider gave no reply, or one too large to keep")
	}
	replied := &kernel.Replied{Round: effect.Round, Message: reply}
	if err != nil {
		replied.Message, replied.Error = failedReply(ctx, model, reply, h.hub.partial(), err)
		replied.Fallback = h.nextFallback(effect.Model)
	} else {
		replied.Message = completeReply(model, reply)
	}
	_ = h.answer(replied) // a failure has reached observers, and the next open recovers
}

// completeReply fills in what a provider may leave out.
func completeReply(model llm.Model, reply *llm.Message) *llm.Message {
	whole := *reply
	whole.Role = llm.Assistant
	whole.Provider, whole.Model = cmp.Or(reply.Provider, model.Provider), cmp.Or(reply.Model, model.ID)
	switch {
	case whole.Stop == llm.StopLength:
	case len(whole.Calls()) > 0:
		whole.Stop = llm.StopToolUse
	case whole.Stop != llm.StopPause:
		whole.Stop = llm.StopEnd
	}
	return &whole
}

func failedReply(
	ctx context.Context, model llm.Model, reply *llm.Message, streamed []llm.Block, err error,
) (*llm.Message, *llm.Error) {
	broken := completeReply(model, cmp.Or(reply, &llm.Message{}))
	if len(broken.Content) == 0 {
		broken.Content = streamed
	}
	if cause := context.Cause(ctx); errors.Is(cause, context.Canceled) {
		broken.Stop = llm.StopAborted
		return broken, nil
	} else if cause != nil {
		err = cause
	}
	broken.Stop, broken.Error = llm.StopError, err.Error()
	return broken, faultOf(err)
}

func faultOf(err error) *llm.Error {
	if fault, ok := errors.AsType[*llm.Error](err); ok {
		return fault
	}
	return &llm.Error{Fault: llm.FaultOther, Message: err.Error()}
}

// requestHook lets a hook ask a model without waiting for the request that it holds up.
func requestHook[A, B any](h *Host, hook func(A, B)) func(A, B) {
	if hook == nil {
		return nil
	}
	return func(a A, b B) {
		h.inRequestHook.Store(true)
		defer h.inRequestHook.Store(false)
		hook(a, b)
	}
}

// recordRewrite notes the digest of a body that a hook changed. The body itself
// holds the whole context, so keeping it would make the file grow quadratically.
func (h *Host) recordRewrite(round session.WorkID, hook func([]byte) ([]byte, error)) func([]byte) ([]byte, error) {
	if hook == nil {
		return nil
	}
	return func(body []byte) ([]byte, error) {
		h.inRequestHook.Store(true)
		defer h.inRequestHook.Store(false)
		changed, err := hook(body)
		if err == nil && !bytes.Equal(changed, body) {
			_, err = h.commitSynced(&kernel.Rewritten{Round: round, Digest: fmt.Sprintf("%x", sha256.Sum256(changed))})
		}
		return changed, err
	}
}
