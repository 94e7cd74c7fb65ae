package tui

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// showDialog shows or withdraws one of the session's dialogs.
func (a *app) showDialog(d session.Dialog) {
	switch {
	case d.Closed:
		a.focus.dismiss(d.ID)
	case d.Client != "" && d.Client != a.clientName: // Another client has opened it.
	case d.Kind == "terminal":
		a.lendTerminal(d)
	case a.focus.has(d.ID): // It came in the snapshot, and again as an update.
	default:
		p, err := a.panelFor(d)
		if a.report(err) {
			a.answer(session.Answer{Dialog: d.ID, Cancelled: true})
			return
		}
		_, isDecision := p.(*panel.Decision)
		if call := a.focus.lastCall(); call != nil && d.Client != "" && !isDecision {
			a.focus.show(&pluginPanel{Panel: p, id: d.ID, call: call})
			a.view.urgent = true
		} else {
			unexpected, title := d.Kind == "permission", d.Title
			if decision, ok := p.(*panel.Decision); ok {
				title = decision.Title
			}
			a.focus.ask(
				&dialog{Panel: p, id: d.ID, title: title, unexpected: unexpected, readOnly: a.snapshot.ReadOnly})
		}
	}
	a.focus.flushTypeahead()
}

// reportScreen answers a plugin that reads the editor's text or the theme.
func (a *app) reportScreen(request uint64) {
	text, _ := a.composer.Content()
	a.actNow(session.Action{Kind: session.ReportScreen, Screen: &session.Screen{
		Request: request, EditorText: text, Theme: a.themes.current, Colors: a.themes.colors.Colors(),
		Width: a.view.width, Height: a.view.height,
	}})
}

func (a *app) answer(answer session.Answer) {
	a.focus.dismiss(answer.Dialog)
	a.actNow(
		session.Action{Kind: session.Reply, Answer: &answer}) // It fails only if the question has just been withdrawn.
}

func (a *app) panelFor(d session.Dialog) (panel.Panel, error) {
	var data ui.DialogData
	data.Items = make([]session.ListItem, 0, len(d.Options)) // A long list decodes faster into a slice of its size.
	if len(d.Data) > 0 {
		if err := json.Unmarshal(d.Data, &data); err != nil {
			return nil, fmt.Errorf("the dialog %q cannot be shown: %w", d.Title, err)
		}
	}
	give := func(value string) { a.answer(session.Answer{Dialog: d.ID, Value: value}) }
	frame := a.panelFrame(data.Headline(&d))
	if frame.Body = dialogBody(data.Body, d.Message); data.Wants != "" {
		frame.Body = approvalBody(&data, d.Message)
	}
	frame.Cancel = func() { a.answer(session.Answer{Dialog: d.ID, Cancelled: true}) }
	if a.snapshot.ReadOnly {
		return &panel.Decision{Frame: frame}, nil
	}
	for _, option := range d.Options[min(len(data.Items), len(d.Options)):] {
		data.Items = append(data.Items, session.ListItem{Value: option})
	}
	switch d.Kind {
	case "permission":
		return &panel.Decision{Frame: frame, Options: data.Items, Decide: func(value string) {
			if value == ui.RefuseWithReason && data.Wants != "" {
				a.askForReason(frame)
			} else {
				give(value)
			}
		}}, nil
	case "confirm":
		options := []session.ListItem{{Value: "yes", Label: "Yes", Key: "y"}, {Value: "no", Label: "No", Key: "n"}}
		return &panel.Decision{Frame: frame, Options: options, Decide: give}, nil
	case "select":
		return a.selectPanel(frame, data, give)
	case "input":
		input := panel.NewInput(frame, data.Text, give)
		input.Placeholder = d.Text
		if data.Copy != "" {
			a.copyOnEnter(input, data.Copy)
		}
		return input, nil
	case "editor":
		input := panel.NewInput(frame, d.Text, give)
		input.Multiline = true
		return input, nil
	case "custom":
		return &component{
			Frame: frame, app: a, handle: data.Handle, overlay: data.Overlay,
			done: func() { give("") },
		}, nil
	}
	return nil, fmt.Errorf("the dialog %q is of an unknown kind, %q", d.Title, d.Kind)
}

// askForReason turns the question that has just been refused into a field for the reason.
func (a *app) askForReason(frame panel.Frame) {
	d := a.focus.question()
	frame.Title = ui.ReasonTitle
	d.Panel = panel.NewInput(frame, "", func(reason string) {
		answer := session.Answer{Dialog: d.id, Value: ui.RefuseWithReason, Reason: strings.TrimSpace(reason)}
		answer.Cancelled = answer.Reason == ""
		a.answer(answer)
	})
}

// approvalBody says why a permission is needed, what the call would do, and which rules an answer grants.
func approvalBody(data *ui.DialogData, why string) *ui.Node {
	body := &ui.Node{Type: ui.Column, Gap: 1, Children: []ui.Node{{Type: ui.Text, Text: why}}}
	if data.Body != nil {
		body.Children = append(body.Children, *data.Body)
	}
	if len(data.Rules) > 0 {
		body.Children = append(body.Children,
			ui.Node{Type: ui.Text, Text: "Rule: " + strings.Join(data.Rules, ", "), Style: "muted"})
	}
	return body
}

// dialogBody puts a dialog's message under its body. It may have neither.
func dialogBody(body *ui.Node, message string) *ui.Node {
	switch {
	case message == "" || body != nil && body.Text == message:
		return body
	case body == nil:
		return &ui.Node{Type: ui.Text, Text: message}
	}
	return &ui.Node{Type: ui.Column, Gap: 1, Children: []ui.Node{*body, {Type: ui.Text, Text: message, Style: "muted"}}}
}

// previews returns a select dialog's previews, and asks its plugin for each
// that is missing when it is first needed.
func (a *app) previews(data ui.DialogData) func(string) *ui.Node {
	if !data.HasPreviews &&
		!slices.ContainsFunc(data.Items, func(item session.ListItem) bool { return item.Preview != nil }) {
		return nil
	}
	var lookups lane
	var asked *string // the value whose preview was asked for last
	known := map[string]*ui.Node{}
	for _, item := range data.Items {
		if node := new(ui.Node); item.Preview != nil && !a.report(json.Unmarshal(item.Preview, node)) {
			known[item.Value] = node
		}
	}
	waiting := &ui.Node{Type: ui.Text, Text: "…", Style: "dim"}
	return func(value string) *ui.Node {
		if node, ok := known[value]; ok || !data.HasPreviews {
			return node
		}
		if asked == nil || *asked != value {
			asked = &value
			a.latest(&lookups, func() job {
				q := session.PluginQuery{Preview: &session.PreviewQuery{Handle: data.Handle, Option: value}}
				return request(a, func(l *link) (node *ui.Node, err error) {
					node, _, err = askComponent(l.ctx, l, q)
					return node, err
				}, func(node *ui.Node) { known[value] = node })
			})
		}
		return waiting
	}
}

func (a *app) panelFrame(title string) panel.Frame { return panel.Frame{Keys: a.keys, Title: title} }
