package tui

import (
	"context"
	"encoding/json"

	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// request makes a job of a call to the session. Its error is shown, and its
// value is dropped if the UI has moved on to another session.
func request[T any](a *app, call func(*link) (T, error), then func(T)) job {
	l := a.link
	return func() func() {
		if l.session == nil {
			return nil
		}
		value, err := call(l)
		return func() {
			if l == a.link && !a.report(err) && then != nil {
				then(value)
			}
		}
	}
}

// inOrder makes a [request] after all that was submitted before it, and once there is a session.
func inOrder[T any](a *app, call func(*link) (T, error), then func(T)) {
	a.inTurn(&a.outbox, func() job { return request(a, call, then) })
}

// inspect queries the session, in order.
func (a *app) inspect(q session.Query, then func(session.View)) {
	inOrder(a, func(l *link) (session.View, error) { return l.session.Inspect(l.ctx, q) }, then)
}

// act submits an action in order, and runs then, if it is set, on success.
func (a *app) act(action session.Action, then func()) {
	inOrder(a, func(l *link) (any, error) { return nil, l.perform(action) }, func(any) {
		if then != nil {
			then()
		}
	})
}

// actNow submits an action without waiting for the outbox, and ignores any error.
func (a *app) actNow(action session.Action) {
	l := a.link
	a.spawn(func() func() {
		_ = l.perform(action)
		return nil
	})
}

// queryPlugins makes a job of a question to the plugins.
func (a *app) queryPlugins(q session.PluginQuery, then func(session.PluginView)) job {
	q.Client = a.clientName
	return request(a, func(l *link) (session.PluginView, error) { return session.AskPlugins(l.ctx, l.session, q) },
		then)
}

// askComponent asks the plugins for a component, which is nil if they give none.
func askComponent(ctx context.Context, l *link, q session.PluginQuery) (node *ui.Node, done bool, err error) {
	view, err := session.AskPlugins(ctx, l.session, q)
	if err == nil && len(view.Component) > 0 {
		err = json.Unmarshal(view.Component, &node)
	}
	return node, view.Done, err
}

func (a *app) configure(s session.Settings) {
	a.act(session.Action{Kind: session.Configure, Settings: &s}, nil)
}
