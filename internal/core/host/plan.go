package host

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/wait"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// plan asks the plugins about a round, and records their answer.
func (h *Host) plan(ctx context.Context, pin *pin, effect agent.Plan) {
	planned := &kernel.Planned{Round: effect.Round}
	err := wait.Sleep(ctx, effect.Delay)
	if err == nil {
		h.probeModel(ctx)
		planning := &scope{host: h, task: kernel.Began{Owner: effect.Round, Name: "plan"}}
		err = h.runTask(ctx, planning, func(ctx context.Context, scope plugin.Scope) (err error) {
			state := h.current()
			cuts := agent.FitResults(state, scope.Model().ContextWindow, effect.MayCompact)
			pin.plan, err = pin.Plan(ctx, scope, describeRound(withPendingEntries(state, cuts), effect))
			pin.plan.Notes = append(cuts, pin.plan.Notes...)
			return err
		})
	}
	if err == nil {
		err = h.fillPlan(planned, pin, effect.MayCompact)
	}
	if err == nil && !planned.Stop {
		err = h.costBudget().check()
	}
	if h.life.Err() != nil {
		return
	}
	if err != nil {
		planned = &kernel.Planned{Round: effect.Round, Error: err.Error()}
		if faultOf(err).Fault == llm.FaultCostLimit {
			planned.Limit = session.CostLimit
		}
	}
	planned.Settles = pin.plan.Settles && !h.current().Run.Settles
	if err := h.answer(planned); errors.Is(err, session.ErrInvalid) {
		_ = h.answer(&kernel.Planned{
			Round: effect.Round,
			Error: "a plugin's change to the request cannot be recorded: " + err.Error(),
		})
	}
}

// withPendingEntries returns a state whose context has entries that are yet to be committed.
func withPendingEntries(state *kernel.State, drafts []session.Entry) *kernel.State {
	if len(drafts) == 0 {
		return state
	}
	next := *state
	next.Context = slices.Clone(state.Context)
	for i := range drafts {
		next.Context = append(next.Context, &drafts[i])
	}
	return &next
}

func describeRound(state *kernel.State, effect agent.Plan) Round {
	round := Round{
		Number: state.Run.Rounds, ContextTokens: state.ContextTokens(), MayCompact: effect.MayCompact,
		Messages: sync.OnceValue(func() []*llm.Message { return kernel.NewTranscript(state.Context).Messages }),
	}
	round.Continued = state.Run.Continued
	if state.Run.Prompt != 0 {
		round.Prompt = inContext(state, state.Run.Prompt)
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
		return a.Name == b.Name && a.Description == b.Description && a.Grammar == b.Grammar &&
			bytes.Equal(a.Parameters, b.Parameters)
	}
	old := state.RoundConfig
	unchanged := old.Generation == pin.ID() && old.System == plan.System &&
		slices.EqualFunc(old.Tools, plan.Tools, sameTool)
	if !unchanged && !planned.Stop && !planned.Compact {
		planned.RoundConfig = &kernel.RoundConfig{Generation: pin.ID(), System: plan.System, Tools: plan.Tools}
	}
	if runLimits := h.runLimits(state); state.Limits != runLimits {
		planned.Limits = &runLimits
	}
	return agent.CheckEntries(plan.Notes)
}
