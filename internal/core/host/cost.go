package host

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/wait"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// CostBudget is a limit on cost that every model request draws on: those of a
// conversation, of compaction, of plugins, and of sub-agents at any depth. A
// request starts only if the limit would not be reached even if all those under
// way cost the most that they can, so only the last one can pass it. While eager
// children run, their likely cost counts instead. A nil CostBudget has no limit.
type CostBudget struct {
	limit float64
	// advice tells the user how to continue once the limit is reached.
	advice string

	mu    sync.Mutex
	spent float64
	// reserved holds what each request under way may cost.
	reserved []estimate
	// eager counts the eager children that are running.
	eager int
	// finished counts the requests that have ended, and highest is the most that one cost.
	finished int
	highest  float64
	// unpriced is set once a model with no list price has charged something.
	unpriced bool
	// changed is notified whenever a request ends.
	changed wait.Broadcast
}

// NewCostBudget returns a budget of limit US dollars, for several prompts or sessions to share.
func NewCostBudget(limit float64) *CostBudget {
	return &CostBudget{limit: limit, advice: "continue with `smith -c` and a new limit"}
}

// add counts what was spent before a crash.
func (b *CostBudget) add(cost float64) {
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.spent += cost
	}
}

// relax lets requests overlap by their likely cost, until restore is called.
func (b *CostBudget) relax() (restore func()) {
	count := func(n int) {
		if b != nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.eager += n
		}
	}
	count(1)
	return func() { count(-1) }
}

// check fails once the limit is reached.
func (b *CostBudget) check() error {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.checkLocked()
}

func (b *CostBudget) checkLocked() error {
	if b.spent < b.limit {
		return nil
	}
	message := fmt.Sprintf("stopped after spending $%.4f, at the limit of $%g (--max-cost); %s",
		b.spent, b.limit, b.advice)
	return &llm.Error{Fault: llm.FaultCostLimit, Message: message}
}

// reserve waits until a request may start, and returns the function that reports its cost.
// A nested request is one that another is waiting for, so it cannot wait in turn.
func (b *CostBudget) reserve(
	ctx context.Context, request *llm.Request, nested bool,
) (settle func(cost float64), err error) {
	expected := estimateCost(request)
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.spent < b.limit && !nested && !b.hasRoom() {
		changed := b.changed.Next()
		b.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		b.mu.Lock()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if err := b.checkLocked(); err != nil {
		return nil, err
	}
	b.reserved = append(b.reserved, expected)
	return func(cost float64) { b.settle(expected, cost) }, nil
}

// hasRoom reports whether one more request may start. A server can charge more
// than its list price suggests, so overlap grows only as real costs are seen.
func (b *CostBudget) hasRoom() bool {
	if b.eager == 0 && len(b.reserved) > 0 && (b.unpriced || len(b.reserved) >= b.finished) {
		return false
	}
	worst := b.spent
	for _, expected := range b.reserved {
		if b.eager > 0 {
			worst += max(expected.likely, b.highest)
		} else {
			worst += max(expected.most, b.highest)
		}
	}
	return worst < b.limit
}

func (b *CostBudget) settle(expected estimate, cost float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.reserved, expected)
	b.reserved = slices.Delete(b.reserved, i, i+1)
	b.spent += cost
	b.finished++
	b.highest, b.unpriced = max(b.highest, cost), b.unpriced || expected.most == 0 && cost > 0
	b.changed.Notify()
}

// estimate is what a request may cost at its model's list price, with nothing read from a cache.
type estimate struct {
	// most has a token for each byte and the longest reply, and likely has ordinary text and a long reply.
	most, likely float64
}

func estimateCost(request *llm.Request) estimate {
	const bytesPerToken, longReply = 3, 4096
	bytes := len(request.System)
	for _, tool := range request.Tools {
		bytes += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, message := range request.Messages {
		bytes += agent.Size(message)
	}
	model := request.Model
	input, output := min(bytes, model.ContextWindow), model.MaxTokens
	if request.MaxTokens > 0 {
		output = request.MaxTokens
	}
	return estimate{
		most: max(
			model.Price.Cost(llm.Usage{Input: input, Output: output}),
			model.Price.Cost(llm.Usage{CacheWrite: input, CacheWriteLong: input, Output: output})),
		likely: model.Price.Cost(llm.Usage{Input: min(bytes/bytesPerToken, input), Output: min(output, longReply)}),
	}
}

// costBudget returns the budget that requests draw on now.
func (h *Host) costBudget() *CostBudget {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.budget
}

func (h *Host) promptBudget() *CostBudget {
	return &CostBudget{limit: h.config.Limits.MaxCost, advice: "send another prompt to continue"}
}

// renewBudget gives a submission that has just started a budget of its own,
// unless one is shared. The caller holds h.mu.
func (h *Host) renewBudget(before *kernel.State) {
	if h.config.Limits.MaxCost == 0 { // no limit, or a sub-agent under its parent's
		return
	}
	started := h.state.First(func(w *session.Work) bool {
		return w.Status == session.Running &&
			(w.Kind == session.PromptWork || w.Kind == session.CommandWork || w.Kind == session.CompactionWork)
	})
	if started == nil {
		return
	}
	if old := before.Find(started.ID); old != nil && old.Status == session.Running {
		return
	}
	if h.config.CostBudget == nil {
		h.budget = h.promptBudget()
	}
	if started.Kind == session.PromptWork {
		h.budget.add(h.state.Run.Cost) // what a resumed run had spent
	}
}

// streamingKey marks the context of a provider, which may ask another model in turn.
type streamingKey struct{}

// send makes one request within the cost budget.
func (h *Host) send(
	ctx context.Context, provider llm.Provider, request *llm.Request, emit func(llm.Delta),
) (reply *llm.Message, err error) {
	budget := h.costBudget()
	if budget == nil {
		return provider.Stream(ctx, request, emit)
	}
	settle, err := budget.reserve(ctx, request, ctx.Value(streamingKey{}) != nil || h.inRequestHook.Load())
	if err != nil {
		return nil, err
	}
	defer func() {
		if reply == nil || reply.Usage == nil {
			settle(0)
		} else {
			settle(reply.Usage.Cost)
		}
	}()
	return provider.Stream(context.WithValue(ctx, streamingKey{}, true), request, emit)
}
