package web

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"slices"
	"strings"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// filteredOptions is the number of options from which a list gets a filter.
const filteredOptions = 8

// drawDialogs draws the questions that wait. Each is drawn once, so that it keeps what has been typed in it.
func (v *view) drawDialogs(ctx context.Context, r *export.Renderer, now *session.Snapshot) (items []export.HTML) {
	drawn := map[uint64]export.HTML{}
	for _, d := range now.Dialogs {
		if d.Client != "" && d.Client != v.c.name {
			continue
		}
		if drawn[d.ID] = v.dialogs[d.ID]; drawn[d.ID] == "" {
			drawn[d.ID] = drawDialog(r, d, now.ReadOnly)
		}
		items = append(items, drawn[d.ID])
	}
	v.dialogs = drawn
	if now.CutOff() && !now.ReadOnly {
		if cut, err := transcript.FindUnfinished(ctx, v.f, now); err == nil {
			items = append(items, drawRecovery(cut))
		}
	}
	return items
}

func drawDialog(r *export.Renderer, d session.Dialog, readOnly bool) export.HTML {
	var data ui.DialogData
	_ = json.Unmarshal(d.Data, &data) // the title, message and options are enough
	var body, message export.HTML
	if data.Body != nil {
		body = drawNode(r, data.Body)
	}
	if d.Message != "" && (data.Body == nil || data.Body.Text != d.Message) {
		message = export.Format(`<p class="text">%s</p>`, d.Message)
	}
	if data.Wants == "" {
		body += message
	} else {
		body = message + body + export.If(len(data.Rules) > 0,
			export.Format("<p><small>Rule: %s</small></p>", strings.Join(data.Rules, ", ")))
	}
	fields, buttons := drawAnswers(d, data)
	if readOnly {
		fields, buttons = "", "<small>This page can only watch.</small>"
	}
	return export.Format(`<form class="dialog %s" data-dialog="%d"%s aria-labelledby="dialog-%[2]d">`+
		`<h2 id="dialog-%[2]d" tabindex="-1">%[4]s</h2><div class="body" tabindex="0">%s%s</div>`+
		`<div class="buttons">%s</div></form>`,
		export.If(d.Kind == "permission", "permission"), d.ID, export.If(d.Client != "", " data-own"),
		cmp.Or(data.Headline(&d), "A question"), body, fields, buttons)
}

// drawAnswers draws the ways to answer: those that scroll with the question, and the buttons below it.
func drawAnswers(d session.Dialog, data ui.DialogData) (fields, buttons export.HTML) {
	const cancel, accept = `<button data-cancel>Cancel</button>`, `<button class="primary">OK</button>`
	for _, option := range d.Options[min(len(data.Items), len(d.Options)):] {
		data.Items = append(data.Items, session.ListItem{Value: option})
	}
	switch d.Kind {
	case "confirm":
		return "", `<button class="primary" value="yes">Yes</button><button value="no">No</button>`
	case "permission":
		for i, item := range data.Items {
			buttons += export.Format(`<button%s value="%s">%s</button>`, export.If(i == 0, ` class="primary"`),
				exact(item.Value), cmp.Or(item.Label, item.Value))
		}
		return "", buttons
	case "select":
		return drawOptions(data), cancel
	case "input":
		return export.Format(`<input name="answer" aria-labelledby="dialog-%d" placeholder="%s" value="%s">`,
			d.ID, d.Text, data.Text), accept + cancel
	case "editor": // a parser drops the first line feed
		return export.Format("<textarea name=\"answer\" aria-labelledby=\"dialog-%d\" rows=\"6\">\n%s</textarea>",
			d.ID, d.Text), accept + cancel
	}
	return "<p>Only the terminal UI can show this.</p>", cancel
}

// exact escapes a value that comes back as the answer. [export.Format] would replace its control characters.
func exact(value string) export.HTML {
	return export.HTML(strings.ReplaceAll(html.EscapeString(value), "\r", "&#13;"))
}

func drawOptions(data ui.DialogData) export.HTML {
	options := make([]export.HTML, len(data.Items))
	for i, item := range data.Items {
		var preview export.HTML
		if len(item.Preview) > 0 {
			preview = export.Format("<details><summary>Preview</summary>%s</details>",
				drawComponent(export.NewRenderer(), item.Preview))
		} else if data.HasPreviews {
			preview = export.Format(`<details data-handle="%s" data-option="%s"><summary>Preview</summary></details>`,
				data.Handle, exact(item.Value))
		}
		options[i] = export.Format(`<li><button value="%s"%s>%s %s <small>%s</small></button>%s</li>`,
			exact(item.Value), export.If(item.Value == data.Current, ` aria-current="true"`), item.Tag,
			cmp.Or(item.Label, item.Value), item.Description, preview)
	}
	return export.Format(`%s<ul class="options">%s</ul>`, export.If(len(options) >= filteredOptions,
		`<input type="search" aria-label="Filter the options" placeholder="Filter">`), export.Join(options))
}

// drawRecovery offers the ways to continue work that a crash cut off.
func drawRecovery(cut transcript.Unfinished) export.HTML {
	var calls []export.HTML
	for _, call := range cut.Calls {
		calls = append(calls, export.Format("<li><code>%s</code>: %s</li>", call.What, call.Fate))
	}
	question, buttons := "Nothing is in doubt.", actionButton("Continue", session.Action{Kind: session.Resume})
	if i := slices.IndexFunc(cut.Calls, func(call transcript.Call) bool { return call.NeedsDecision }); i >= 0 {
		decide := func(label string, evidence session.Evidence) export.HTML {
			action := session.Action{Kind: session.Decide, Work: cut.Calls[i].Work, Evidence: evidence}
			return actionButton(label, action)
		}
		question = "smith never runs a command again by itself. Did this take effect?\n" + cut.Calls[i].What
		buttons = decide("It did", session.Applied) + decide("It did not", session.NotApplied) +
			decide("I do not know", session.Unknown)
	} else if cut.Blocked != "" {
		question = cut.Blocked
		buttons = actionButton("Continue with the current plugins", session.Action{Kind: session.Rebind})
	}
	return export.Format(`<div class="dialog permission"><h2 tabindex="-1">The last run was cut off</h2>`+
		`<div class="body"><ul>%s</ul><p class="text">%s</p></div><div class="buttons">%s%s</div></div>`,
		export.Join(calls), question, buttons, actionButton("Abandon the run", session.Action{Kind: session.Abandon}))
}
