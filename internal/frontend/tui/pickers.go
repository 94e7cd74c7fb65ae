package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// callPlugin makes a job of a query that the user waits for. Its dialogs open as
// panels, and keys that are typed in the meantime go to them.
func (a *app) callPlugin(q session.PluginQuery, prefix string, then func(session.PluginView)) job {
	l := a.link
	q.Client = a.clientName
	ctx, cancel := context.WithCancel(l.ctx)
	call := &pluginCall{cancel: cancel, prefix: prefix}
	a.focus.calls = append(a.focus.calls, call)
	return func() func() {
		view, err := session.AskPlugins(ctx, l.session, q)
		return func() {
			defer cancel()
			a.focus.endCall(call)
			a.view.urgent = true
			if ctx.Err() == nil && l == a.link && !a.report(err) {
				then(view)
			}
			a.focus.flushTypeahead()
		}
	}
}

// pick runs a command's picker, in order, and passes on the arguments that the
// user chooses. They are empty if the command has no picker.
func (a *app) pick(command, prefix string, then func(args string)) {
	a.inTurn(&a.outbox, func() job {
		// What the picker leads to goes before anything that was submitted after it.
		first := func(args string) { a.outbox.prepend(func() { then(args) }) }
		if a.snapshot.ReadOnly && command == "tree" {
			return a.browseTree()
		} else if a.session == nil || a.snapshot.ReadOnly {
			return only(func() { first("") })
		}
		return a.callPlugin(session.PluginQuery{Pick: command}, prefix, func(view session.PluginView) {
			if view.Picked != nil {
				first(*view.Picked)
			}
		})
	})
}

// browseTree stands in for the picker of /tree in a read-only session, where no plugin runs.
func (a *app) browseTree() job {
	read := func(l *link) (session.View, error) {
		return l.session.Inspect(l.ctx, session.Query{Tree: true, Snapshot: true})
	}
	return request(a, read, func(view session.View) {
		chooser := panel.NewChooser(a.panelFrame("Session tree"), nil, func(string) {
			a.transcript.Notice("info", "A read-only session cannot move in its history.")
		})
		showList(chooser, transcript.TreeList(view.Tree, view.Snapshot.Leaf, transcript.Filter{}))
		a.focus.show(chooser)
	})
}

// mayPick reports whether a text is a command with no arguments that may have a picker.
func (a *app) mayPick(text string) bool {
	name, slashed := strings.CutPrefix(text, "/")
	picks := func(c session.CommandInfo) bool { return c.Name == name && c.Picks }
	isBare := slashed && name != "" && !strings.ContainsAny(name, " \n/")
	return isBare && (!a.loaded || a.snapshot.ReadOnly || slices.ContainsFunc(a.plugins.commands, picks))
}

// pickAndRun runs a command with the arguments that its picker gives.
func (a *app) pickAndRun(command string) {
	a.pick(command, "", func(args string) { a.runCommand(strings.TrimSpace("/" + command + " " + args)) })
}

// selectPanel builds the panel of a select dialog.
func (a *app) selectPanel(frame panel.Frame, data ui.DialogData, choose func(value string)) (panel.Panel, error) {
	chooser := panel.NewChooser(frame, nil, choose)
	chooser.Preview = a.previews(data)
	chooser.Actions = map[string]func(){}
	var hints []string
	for _, key := range data.Keys {
		name, err := a.keys.Resolve(key.Key)
		if err != nil {
			return nil, fmt.Errorf("the dialog %q: %w", frame.Title, err)
		}
		chooser.Actions[name] = func() { a.pressListKey(chooser, data, key.Key) }
		if key.Hint != "" {
			hints = append(hints, name, key.Hint)
		}
	}
	chooser.Hints = a.keys.Hints(hints...)
	if call := a.focus.lastCall(); call != nil && call.prefix != "" {
		isOther := func(item session.ListItem) bool { return !strings.HasPrefix(item.Value, call.prefix) }
		data.Items = slices.DeleteFunc(data.Items, isOther)
		if len(data.Items) == 0 {
			return nil, fmt.Errorf("nothing is listed for %s; name one with /model %[1]sID", call.prefix)
		}
	}
	showList(chooser, session.List{Items: data.Items, ListStyle: data.ListStyle})
	return chooser, nil
}

func (a *app) pressListKey(chooser *panel.Chooser, data ui.DialogData, key string) {
	selected, _ := chooser.List.Selected()
	q := session.PluginQuery{ListKey: &session.ListKeyQuery{Handle: data.Handle, Key: key, Option: selected.Value}}
	a.spawn(a.callPlugin(q, "", func(view session.PluginView) {
		if view.List != nil {
			data.Items = view.List.Items
			chooser.Preview = a.previews(data)
			showList(chooser, *view.List)
		}
	}))
}

// showList puts a list in a chooser, which keeps its filter and, by default, its selection.
func showList(chooser *panel.Chooser, list session.List) {
	items := picker.Items(list.Items)
	if list.Current != "" {
		for i := range items {
			items[i].Lead = append(picker.Tick(items[i].Value == list.Current), items[i].Lead...)
		}
	}
	if list.Title != "" {
		chooser.Title = list.Title
	}
	isNew := chooser.List.Len() == 0
	chooser.List.Ordered = list.Ordered
	chooser.SetItems(items)
	if list.Selected != "" {
		chooser.List.Select(list.Selected)
	} else if isNew {
		chooser.List.Select(list.Current)
	}
}
