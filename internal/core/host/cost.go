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
// way cost the most that they can, so only the last one can pass it. A nil
// CostBudget has no limit.
type CostBudget struct {
	limit float64
	// advice tells the user how to continue once the limit is reached.
	advice string

	mu    sync.Mutex
	spent float64
	// reserved holds the most that each request under way can cost.
	reserved []float64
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
	most := maxCost(request)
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
	b.reserved = append(b.reserved, most)
	return func(cost float64) { b.settle(most, cost) }, nil
}

// hasRoom reports whether one more request may start. A server can charge more
// than its list price suggests, so overlap grows only as real costs are seen.
func (b *CostBudget) hasRoom() bool {
	if len(b.reserved) > 0 && (b.unpriced || len(b.reserved) >= b.finished) {
		return false
	}
	worst := b.spent
	for _, most := range b.reserved {
		worst += max(most, b.highest)
	}
	return worst < b.limit
}

func (b *CostBudget) settle(most, cost float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.reserved, most)
	b.reserved = slices.Delete(b.reserved, i, i+1)
	b.spent += cost
	b.finished++
	b.highest, b.unpriced = max(b.highest, cost), b.unpriced || most == 0 && cost > 0
	b.changed.Notify()
}

// maxCost is the most that a request can cost at its model's list price: a token
// for each byte, none read from a cache, and the longest reply.
func maxCost(request *llm.Request) float64 {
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
	return max(
		model.Price.Cost(llm.Usage{Input: input, Output: output}),
		model.Price.Cost(llm.Usage{CacheWrite: input, CacheWriteLong: input, Output: output}))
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
