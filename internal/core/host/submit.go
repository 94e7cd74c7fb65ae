package host

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/limits"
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
		return session.Receipt{}, session.Errorf(session.ErrInvalid,
			"the prompt has %d bytes, and the limit is %d; put the text in a file and name the file", len(s.Text),
			limits.PromptBytes)
	}
	// A repeat must not reach the input hooks either.
	if receipt, err := h.admit(ctx, s, nil); receipt.Repeated || err != nil {
		return receipt, err
	}
	input, err := h.route(ctx, s)
	if err != nil {
		return session.Receipt{}, err
	}
	return h.admit(ctx, s, input)
}

// runHook runs a hook of the current generation, outside any work.
func (h *Host) runHook(
	ctx context.Context, name string, fn func(context.Context, Generation, plugin.Scope) error,
) error {
	generation, release := h.config.Plugins.Current()
	defer release()
	return h.Run(ctx, name, func(ctx context.Context, scope plugin.Scope) error { return fn(ctx, generation, scope) })
}

// route turns submitted text into the input that admits it.
func (h *Host) route(ctx context.Context, s session.Submission) (kernel.Record, error) {
	var route Route
	err := h.runHook(ctx, "input", func(ctx context.Context, generation Generation, scope plugin.Scope) (err error) {
		route, err = generation.Route(ctx, scope, s)
		return err
	})
	if err != nil {
		return nil, err
	}
	if route.Handled || route.Command != "" {
		return &kernel.Commanded{Name: route.Command, Args: route.Args, Key: s.Key, Source: s.Source}, nil
	}
	message := &llm.Message{Role: llm.User}
	if strings.TrimSpace(route.Text) != "" {
		message.Content = []llm.Block{{Type: llm.Text, Text: route.Text}}
	}
	for _, image := range route.Images {
		message.Content = append(message.Content,
			llm.Block{Type: llm.Image, Data: image.Data, MIMEType: image.MIMEType})
	}
	if len(message.Content) > 0 {
		err = h.recordSettings()
	}
	return &kernel.Submitted{Message: message, Key: s.Key, Delivery: s.Delivery, Source: s.Source}, err
}

// admit commits an input, unless its key has been seen. With no input it only looks.
func (h *Host) admit(ctx context.Context, s session.Submission, input kernel.Record) (session.Receipt, error) {
	if s.Key != "" {
		release, err := acquire(ctx, h.admitting)
		if err != nil {
			return session.Receipt{}, err
		}
		defer release()
		if receipt, err := h.repeatOf(s); receipt.Repeated || err != nil {
			return receipt, err
		}
	}
	if input == nil {
		return session.Receipt{}, nil
	}
	result, err := h.commit(input)
	if err == nil && s.Key != "" {
		h.keys.work[s.Key] = result.Work
	}
	return h.acknowledge(result, err)
}

// requestKeys holds the keys that were admitted since the session was opened.
// The earlier ones take a read of the whole file, so they are added only when needed.
type requestKeys struct {
	work     map[string]session.WorkID
	complete bool
}

// repeatOf returns the receipt that a key got at first, marked as repeated, or
// else the zero receipt. The caller holds h.admitting.
func (h *Host) repeatOf(s session.Submission) (receipt session.Receipt, err error) {
	if h.keys.work == nil {
		h.keys = requestKeys{work: map[string]session.WorkID{}, complete: h.current().Seq == 0}
	}
	if !h.keys.complete && !s.KeyIsNew {
		recorded, err := read(h.file, store.Log.Keys)
		if err != nil {
			return receipt, err
		}
		maps.Copy(h.keys.work, recorded)
		h.keys.complete = true
	}
	if first, seen := h.keys.work[s.Key]; seen {
		receipt, err = h.durableReceipt(first)
		receipt.Repeated = true
	}
	return receipt, err
}

// pluginSession is the session as its plugins get it.
type pluginSession struct{ *Host }

func (p pluginSession) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	s.Source = session.FromPlugin
	return p.Host.Submit(ctx, s)
}
