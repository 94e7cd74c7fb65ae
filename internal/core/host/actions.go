package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func (h *Host) act(ctx context.Context, action session.Action) (session.Receipt, error) {
	switch action.Kind {
	case session.Stop:
		return h.stopBackground(action.Work)
	case session.RunShell:
		return h.runShell(ctx, action.Shell)
	}
	input, err := h.inputOf(ctx, action)
	switch configured, isConfigured := input.(*kernel.Configured); {
	case err != nil:
		return session.Receipt{}, err
	case input == nil:
		err = h.flush()
		return h.finishedReceipt(), err
	case isConfigured:
		return h.acknowledge(h.configure(configured.Settings))
	}
	return h.acknowledge(h.commit(input))
}

// inputOf does what an action needs from outside the agent, and returns the
// input that is left to commit, if any.
func (h *Host) inputOf(ctx context.Context, action session.Action) (kernel.Record, error) {
	state := h.current()
	switch action.Kind {
	case session.Resume:
		return h.resume(ctx, state)
	case session.Decide:
		return &kernel.Decided{Work: action.Work, Evidence: action.Evidence, Receipt: action.Text}, nil
	case session.LookUp:
		return nil, h.lookUp(ctx, state)
	case session.Rebind:
		return &kernel.Rebound{Generation: h.generation()}, nil
	case session.Abandon:
		return &kernel.Abandoned{}, nil
	case session.Withdraw:
		return &kernel.Withdrawn{Work: action.Work}, nil
	case session.Move:
		return h.move(ctx, action)
	case session.Label:
		entry, err := h.entry(state, cmp.Or(action.Entry, state.Leaf))
		if err != nil {
			return nil, err
		}
		return &kernel.Labelled{Entry: entry.ID, Label: strings.TrimSpace(action.Text)}, nil
	case session.Name:
		return &kernel.Named{Name: strings.TrimSpace(action.Text)}, nil
	case session.Configure:
		change := *cmp.Or(action.Settings, &session.Settings{})
		change.BaseURL = "" // a client does not say where requests go
		if change.Model != "" {
			if err := h.pinModel(&change); err != nil {
				return nil, err
			}
		}
		return &kernel.Configured{Settings: change}, nil
	case session.Compact:
		return &kernel.CompactAsked{Instructions: action.Text}, nil
	case session.Append:
		return &kernel.Added{Entries: slices.Clone(action.Entries)}, nil
	case session.Reply:
		return nil, h.hub.answer(*cmp.Or(action.Answer, &session.Answer{}))
	case session.ReportScreen:
		h.hub.reportScreen(*cmp.Or(action.Screen, &session.Screen{}))
		return nil, nil
	case session.Warm:
		h.warm()
		return nil, nil
	}
	return nil, session.Errorf(session.ErrInvalid, "%q is not an action", action.Kind)
}

func (h *Host) resume(ctx context.Context, state *kernel.State) (kernel.Record, error) {
	if state.First(kernel.Is(session.PromptWork)) == nil {
		if command := cutOffCommand(state); command != nil {
			return command, nil
		}
		return nil, nil
	}
	if err := h.lookUp(ctx, state); err != nil {
		return nil, err
	}
	resumed := &kernel.Resumed{Generation: h.generation()}
	if agent.Blocked(h.current(), resumed.Generation) != "" {
		// The agent refuses, and that is more use to hear than a missing key.
		return resumed, nil
	}
	return resumed, h.recordSettings()
}

// lookUp records the external receipts that the tools of waiting calls can find.
func (h *Host) lookUp(ctx context.Context, state *kernel.State) error {
	for _, call := range state.All((*session.Work).NeedsDecision) {
		if call.Kind != session.CallWork {
			continue
		}
		decided := &kernel.Decided{Work: call.ID}
		err := h.runHook(ctx, "look up", func(ctx context.Context, generation Generation, scope plugin.Scope) error {
			decided.Evidence, decided.Receipt = generation.LookUp(ctx, scope, call)
			return nil
		})
		if err == nil && (decided.Evidence == session.Applied || decided.Evidence == session.NotApplied) {
			decided.Receipt = cmp.Or(decided.Receipt, "looked up by the tool")
			_, err = h.commit(decided)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
