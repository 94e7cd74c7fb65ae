package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"smith.example/smith/internal/agent"
	"smith.example/smith/internal/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/store"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Submit implements [session.Session].
func (h *Host) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	h.mu.Lock()
	broken := h.broken
	h.mu.Unlock()
	if err := cmp.Or(broken, ctx.Err()); err != nil {
		return session.Receipt{}, err
	}
	if s.Action != nil {
		return h.act(ctx, *s.Action)
	}
	if len(s.Text) > limits.PromptBytes {
		return session.Receipt{}, session.Errorf(session.ErrInvalid, "the prompt has %d bytes, and the limit is %d; put the text in a file and name the file", len(s.Text), limits.PromptBytes)
	}
	// A repeat must not reach the input hooks either.
	if receipt, repeated, err := h.once(ctx, s.Key, nil); repeated || err != nil {
		return receipt, err
	}
	input, err := h.route(ctx, s)
	if err != nil {
		return session.Receipt{}, err
	}
	receipt, _, err := h.once(ctx, s.Key, input)
	return receipt, err
}

// consult runs a hook of the current generation, outside any work.
func (h *Host) consult(ctx context.Context, name string, fn func(context.Context, Generation, plugin.Scope) error) error {
	generation, release := h.config.Plugins.Current()
	defer release()
	return h.Run(ctx, name, func(ctx context.Context, scope plugin.Scope) error { return fn(ctx, generation, scope) })
}

// route turns submitted text into the input that admits it.
func (h *Host) route(ctx context.Context, s session.Submission) (kernel.Record, error) {
	var route Route
	err := h.consult(ctx, "input", func(ctx context.Context, generation Generation, scope plugin.Scope) (err error) {
		route, err = generation.Route(ctx, scope, s)
		return err
	})
	if err != nil || route.Handled || route.Command != "" {
		return &kernel.Commanded{Name: route.Command, Args: route.Args, Key: s.Key}, err
	}
	message := &llm.Message{Role: llm.User}
	if strings.TrimSpace(route.Text) != "" {
		message.Content = []llm.Block{{Type: llm.Text, Text: route.Text}}
	}
	for _, image := range route.Images {
		message.Content = append(message.Content, llm.Block{Type: llm.Image, Data: image.Data, MIMEType: image.MIMEType})
	}
	if len(message.Content) > 0 {
		err = h.recordSettings()
	}
	return &kernel.Submitted{Message: message, Key: s.Key, Delivery: s.Delivery}, err
}

// once admits an input, unless its key has been seen. With no input it only looks.
func (h *Host) once(ctx context.Context, key string, input kernel.Record) (receipt session.Receipt, repeated bool, err error) {
	if key != "" {
		release, err := hold(ctx, h.admitting)
		if err != nil {
			return receipt, false, err
		}
		defer release()
		if h.keys == nil && h.current().Seq == 0 {
			h.keys = map[string]session.WorkID{}
		} else if h.keys == nil {
			if h.keys, err = read(h.file, store.Log.Keys); err != nil {
				return receipt, false, err
			}
		}
		if first, ok := h.keys[key]; ok {
			receipt, err = h.settledReceipt(first)
			receipt.Repeated = true
			return receipt, true, err
		}
	}
	if input == nil {
		return receipt, false, nil
	}
	result, err := h.commit(input)
	if err == nil && key != "" {
		h.keys[key] = result.Work
	}
	receipt, err = h.acknowledge(result, err)
	return receipt, false, err
}

func (h *Host) settledReceipt(id session.WorkID) (session.Receipt, error) {
	if err := h.flush(); err != nil {
		return session.Receipt{}, err
	}
	state, _ := h.hub.acknowledged()
	return h.receipt(state, id)
}

// acknowledge waits for a commit to be durable, and returns its receipt.
func (h *Host) acknowledge(result agent.Result, err error) (session.Receipt, error) {
	if err == nil {
		err = h.sync(result.Commit.Seq)
	}
	switch {
	case err != nil:
		return session.Receipt{}, err
	case result.Work != 0:
		// The status is as of admission, however far the work has come since.
		return h.receipt(result.State, result.Work)
	}
	receipt := h.finishedReceipt()
	for _, record := range slices.Backward(result.Commit.Records) {
		if appended, ok := record.(*kernel.Appended); ok && receipt.Entry == 0 {
			receipt.Entry = appended.Entry.ID
		}
	}
	return receipt, nil
}

// finishedReceipt is for an action that leaves nothing to wait for.
func (h *Host) finishedReceipt() session.Receipt {
	_, cursor := h.hub.acknowledged()
	return session.Receipt{Ack: h.file.Ack, Cursor: cursor, Status: session.Terminal, Outcome: &session.Outcome{Result: session.Done}}
}

func (h *Host) act(ctx context.Context, action session.Action) (session.Receipt, error) {
	if action.Kind == session.Stop {
		return h.stopBackground(action.Work)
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
		if change.BaseURL = ""; change.Model != "" {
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
	case session.Warm:
		h.warm()
		return nil, nil
	}
	return nil, session.Errorf(session.ErrInvalid, "%q is not an action", action.Kind)
}

func (h *Host) resume(ctx context.Context, state *kernel.State) (kernel.Record, error) {
	if state.First(kernel.Is(session.PromptWork)) == nil {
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
		err := h.consult(ctx, "look up", func(ctx context.Context, generation Generation, scope plugin.Scope) error {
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
