package host

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"smith.example/smith/internal/agent"
	"smith.example/smith/internal/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func sleep(ctx context.Context, delay time.Duration) error {
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// plan asks the plugins about a round, and records their answer.
func (h *Host) plan(ctx context.Context, pin *pin, effect agent.Plan) {
	planned := &kernel.Planned{Round: effect.Round}
	err := sleep(ctx, effect.Delay)
	if err == nil {
		err = h.runTask(ctx, &scope{host: h, task: kernel.Began{Owner: effect.Round, Name: "plan"}}, func(ctx context.Context, scope plugin.Scope) (err error) {
			pin.plan, err = pin.Plan(ctx, scope, describeRound(h.current(), effect))
			return err
		})
	}
	if err == nil {
		err = cmp.Or(h.config.Purse.check(), h.fillPlan(planned, pin, effect.MayCompact))
	}
	if h.life.Err() != nil {
		return
	}
	if err != nil {
		planned = &kernel.Planned{Round: effect.Round, Error: err.Error()}
	}
	if err := h.answer(planned); errors.Is(err, session.ErrInvalid) {
		_ = h.answer(&kernel.Planned{Round: effect.Round, Error: "a plugin's change to the request cannot be recorded: " + err.Error()})
	}
}

func describeRound(state *kernel.State, effect agent.Plan) Round {
	round := Round{
		Number: state.Run.Rounds, ContextTokens: state.ContextTokens(), MayCompact: effect.MayCompact,
		Messages: sync.OnceValue(func() []*llm.Message { return kernel.NewTranscript(state.Context).Messages }),
	}
	for _, entry := range slices.Backward(state.Context) {
		if entry.ID == state.Run.Prompt {
			round.Prompt = entry
		}
		if state.Run.Prompt == 0 || round.Prompt != nil {
			break
		}
	}
	return round
}

func (h *Host) fillPlan(planned *kernel.Planned, pin *pin, mayCompact bool) error {
	plan, state := &pin.plan, h.current()
	planned.Thinking, planned.Notes, planned.Patch, planned.Stop = plan.Thinking, plan.Notes, plan.Patch, plan.Stop
	planned.Compact = plan.Compact && mayCompact
	if plan.Model != "" {
		model, err := h.resolve(plan.Model)
		if err != nil {
			return err
		}
		planned.Model = model.Ref()
	}
	sameTool := func(a, b llm.Tool) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Parameters, b.Parameters)
	}
	old, asks := state.Loadout, !planned.Stop && !planned.Compact
	if asks && (old.Generation != pin.ID() || old.System != plan.System || !slices.EqualFunc(old.Tools, plan.Tools, sameTool)) {
		planned.Loadout = &kernel.Loadout{Generation: pin.ID(), System: plan.System, Tools: plan.Tools}
	}
	if bounds := h.bounds(state); state.Bounds != bounds {
		planned.Bounds = &bounds
	}
	return agent.CheckEntries(plan.Notes)
}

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
		reply, err = provider.Stream(ctx, &llm.Request{
			Model: model, System: effect.Loadout.System, Tools: effect.Loadout.Tools, Messages: effect.Messages, Thinking: effect.Thinking,
			CacheKey: h.file.Header.ID, OnPayload: h.recordRewrite(effect.Round, pin.plan.OnPayload), OnResponse: pin.plan.OnResponse,
		}, stream.add)
	}
	if err != nil && h.life.Err() != nil {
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
		replied.Message, replied.Error = brokenReply(ctx, model, reply, h.hub.partial(), err)
	} else {
		replied.Message = wholeReply(model, reply)
	}
	h.config.Purse.take(replied.Message.Usage)
	_ = h.answer(replied) // a failure has reached observers, and the next open recovers
}

// wholeReply fills in what a provider may leave out.
func wholeReply(model llm.Model, reply *llm.Message) *llm.Message {
	whole := *reply
	whole.Role, whole.Provider, whole.Model = llm.Assistant, cmp.Or(reply.Provider, model.Provider), cmp.Or(reply.Model, model.ID)
	if whole.Stop != llm.StopLength {
		if whole.Stop = llm.StopEnd; len(whole.Calls()) > 0 {
			whole.Stop = llm.StopToolUse
		}
	}
	return &whole
}

func brokenReply(ctx context.Context, model llm.Model, reply *llm.Message, streamed []llm.Block, err error) (*llm.Message, *llm.Error) {
	broken := wholeReply(model, cmp.Or(reply, &llm.Message{}))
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

// recordRewrite notes the digest of a body that a hook changed. The body itself
// holds the whole context, so keeping it would make the file grow quadratically.
func (h *Host) recordRewrite(round session.WorkID, hook func([]byte) ([]byte, error)) func([]byte) ([]byte, error) {
	if hook == nil {
		return nil
	}
	return func(body []byte) ([]byte, error) {
		changed, err := hook(body)
		if err == nil && !bytes.Equal(changed, body) {
			_, err = h.commitSynced(&kernel.Rewritten{Round: round, Digest: fmt.Sprintf("%x", sha256.Sum256(changed))})
		}
		return changed, err
	}
}

// pieceEvery is how much of a streaming reply a crash can cost.
const pieceEvery = time.Second

// stream saves a reply in pieces while it arrives.
type stream struct {
	host *Host
	fail context.CancelCauseFunc
	size int

	mu    sync.Mutex
	timer *time.Timer
	ended bool
}

func (h *Host) newStream(fail context.CancelCauseFunc) *stream {
	h.hub.beginReply()
	return &stream{host: h, fail: fail}
}

func (s *stream) add(delta llm.Delta) {
	if s.size += len(delta.Text); s.size > limits.PromptBytes {
		s.fail(fmt.Errorf("the reply went past %d MiB without ending, so it was stopped", limits.PromptBytes>>20))
		return
	}
	s.host.hub.addDelta(delta)
	s.mu.Lock()
	if s.timer == nil {
		s.timer = time.AfterFunc(pieceEvery, s.save)
	}
	s.mu.Unlock()
}

// save commits what has arrived since the last piece. If that fails, a later
// piece or the finished reply holds it.
func (s *stream) save() {
	s.mu.Lock()
	s.timer = nil
	var result agent.Result
	if piece := s.host.hub.unsaved(); piece != nil && !s.ended {
		var err error
		if result, err = s.host.commit(piece); err == nil {
			s.host.hub.saved(piece)
		}
	}
	s.mu.Unlock()
	if result.Commit != nil {
		_ = s.host.sync(result.Commit.Seq) // a failure reaches observers
	}
}

func (s *stream) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended = true; s.timer != nil {
		s.timer.Stop()
	}
}
