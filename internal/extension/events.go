package extension

import (
	"context"
	"iter"
	"slices"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
)

func hasHandlers[P, A any](g *Generation, event plugin.Event[P, A]) bool {
	return len(Handlers(event).All(g.Registry)) > 0
}

// handlerCall returns the call from which an event's handlers run. They have their own grants and budgets, whoever
// caused the event.
func handlerCall(c *api.Call, event string) *api.Call {
	work := &api.Work{Event: event, Tool: c.Tool, ToSummarize: c.ToSummarize, Messages: c.Messages}
	return Of(c).NewCall(c.Ctx, c.Scope, work)
}

// runHandler runs one handler. No answer is the zero A, which changes nothing.
func runHandler[A any](c *api.Call, event string, handler api.Func, payload any) (A, error) {
	var answer, none A
	var into any = &answer
	if _, informs := into.(*plugin.None); informs {
		into = nil
	}
	if err := handler.Call(handlerCall(c, event), into, payload); err != nil {
		return none, api.Blame(handler.Plugin, err)
	}
	return answer, nil
}

// Answers runs an event's handlers in load order, and yields each one's plugin
// and answer. Each sees the changes made to the payload so far. One that fails is reported and skipped.
func Answers[P, A any](c *api.Call, event plugin.Event[P, A], payload *P) iter.Seq2[*api.Plugin, A] {
	return func(yield func(*api.Plugin, A) bool) {
		for _, handler := range Of(c).startHandlers(string(event)) {
			answer, err := runHandler[A](c, string(event), handler, payload)
			if err != nil {
				Report(handlerCall(c, string(event)), handler.Plugin, err)
				_, informs := any(answer).(plugin.None)
				if informs && Of(c).runtime.closing.record(c, handler.Plugin, string(event), err) {
					continue // those that are left out are named too
				}
			}
			if c.Ctx.Err() != nil || !yield(handler.Plugin, answer) {
				return
			}
		}
	}
}

// splitHandlers returns an event's handlers from users' plugins, and those from
// the built-in ones.
func splitHandlers[P, A any](r *Registry, event plugin.Event[P, A]) (users, builtIn []api.Func) {
	handlers := Handlers(event).All(r)
	first := slices.IndexFunc(handlers, func(handler api.Func) bool { return handler.Plugin.Tier != api.BuiltIn })
	if first < 0 {
		return nil, handlers
	}
	return handlers[first:], handlers[:first]
}

// notify runs the handlers of an event that takes no answer, in a scope of their own.
func notify[P any](ctx context.Context, g *Generation, event plugin.Event[P, plugin.None], payload P) {
	if !hasHandlers(g, event) {
		return
	}
	// This fails only when the session takes no commits, which it reports itself.
	_ = g.RunDetached(ctx, string(event), &api.Work{}, func(c *api.Call) error {
		for range Answers(c, event, &payload) {
			continue
		}
		return nil
	})
}
