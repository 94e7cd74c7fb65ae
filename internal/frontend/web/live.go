package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Each function here returns the items of a region, and each item is one element.

// drawReply draws the reply that is streaming. It does so a paragraph at a time, so that only the last one changes.
func (v *view) drawReply(r *export.Renderer, now *session.Snapshot) (items []export.HTML) {
	drawn := map[string]export.HTML{}
	for i, block := range now.Partial {
		switch {
		case block.Type == llm.ToolCall:
			items = append(items, export.Format(`<div class="card running"><p><b>%s</b><code>…</code></p></div>`,
				block.Name))
		case block.Type == llm.Thinking && i == len(now.Partial)-1:
			items = append(items, export.Format(`<div class="thinking"><div class="text">%s</div></div>`,
				lastLines(block.Text, 4)))
		case block.Type == llm.Text:
			for _, piece := range paragraphs(block.Text) {
				if drawn[piece] = v.pieces[piece]; drawn[piece] == "" {
					drawn[piece] = export.Format("<div>%s</div>", r.Prose(piece))
				}
				items = append(items, drawn[piece])
			}
		}
	}
	v.pieces = drawn
	return items
}

// paragraphs cuts Markdown where an empty line outside a code block is followed by text that is not indented.
func paragraphs(text string) (pieces []string) {
	start, at, fence, afterEmpty := 0, 0, "", false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if afterEmpty && fence == "" && trimmed != "" && line[0] != ' ' && line[0] != '\t' {
			pieces, start = append(pieces, text[start:at]), at
		}
		marks := trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`~"))]
		if fence == "" && len(marks) >= len("```") {
			fence = marks
		} else if fence != "" && marks == trimmed && strings.HasPrefix(marks, fence) {
			fence = ""
		}
		at, afterEmpty = at+len(line), trimmed == ""
	}
	return append(pieces, text[start:])
}

func lastLines(text string, count int) string {
	const lineBytes = 160
	text = strings.ToValidUTF8(text[max(len(text)-count*lineBytes, 0):], "")
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(len(lines)-count, 0):], "\n")
}

// drawCalls draws the calls that have no result yet, each with the end of its output.
func drawCalls(now *session.Snapshot, progress map[session.WorkID]session.Progress) (items []export.HTML) {
	for _, work := range now.Work {
		call, p := llm.Block{Name: work.Name, Text: work.Args}, progress[work.ID]
		switch {
		case work.Kind == session.TaskWork && work.Name == session.ShellType:
			call.Name = "command"
			if len(work.Effects) > 0 {
				call.Text = work.Effects[0].Target
			}
		case work.Kind == session.SettleWork && p.Text != "":
			call.Name = "check"
		case work.Kind != session.CallWork:
			continue
		}
		child := childOf(now, work.ID)
		if p.Text == "" && child != nil {
			p = progress[child.ID]
		}
		output, status := lastLines(p.Text, 8), string(work.Status)
		if slices.ContainsFunc(now.Dialogs, func(d session.Dialog) bool { return d.Work == work.ID }) {
			status = "asks"
		}
		items = append(items, export.Format(
			`<div><div class="card %s"><p>%s<small>%[1]s</small></p>%[3]s</div>%s</div>`,
			status, export.CallTitle(call), export.If(output != "", export.Format("<pre>%s</pre>", output)),
			childLink(cmp.Or(gjson.GetBytes(p.Details, "session").Str, cmp.Or(child, &session.Work{}).Args))))
	}
	return items
}

// childOf returns the sub-agent that some work is, or owns.
func childOf(now *session.Snapshot, id session.WorkID) *session.Work {
	for i, work := range now.Work {
		if work.Kind == session.ChildWork && (work.ID == id || work.Owner == id) {
			return &now.Work[i]
		}
	}
	return nil
}

// actionButton performs an action.
func actionButton(label string, action session.Action) export.HTML {
	encoded, _ := json.Marshal(action) // a plain struct
	return export.Format(`<button type="button" data-action="%s">%s</button>`, string(encoded), label)
}

// drawQueue draws the prompts that wait their turn, and the jobs.
func drawQueue(now *session.Snapshot) (items []export.HTML) {
	row := func(kind, text, label string, action session.Action) {
		items = append(items, export.Format(`<p><small>%s</small><span>%s</span>%s</p>`, kind, plain.Excerpt(text, 200),
			export.If(!now.ReadOnly, actionButton(label, action))))
	}
	for _, work := range now.Work {
		if work.IsQueued() && work.Message != nil {
			row(map[bool]string{true: "Steering", false: "Queued"}[work.Delivery == session.Steer], work.Message.Text(),
				"Withdraw", session.Action{Kind: session.Withdraw, Work: work.ID})
		} else if work.Kind == session.BackgroundWork {
			row("Job", cmp.Or(work.Args, work.Name), "End", session.Action{Kind: session.Stop, Work: work.ID})
		}
	}
	queued := slices.ContainsFunc(now.Work, func(w session.Work) bool { return w.IsQueued() })
	if queued && !now.Busy() && !now.CutOff() {
		row("Paused", "The queue waits.", "Continue", session.Action{Kind: session.Resume})
	}
	return items
}

func drawActivity(now *session.Snapshot, retry *session.Retry) []export.HTML {
	text := "Working"
	switch {
	case len(now.Dialogs) > 0, !now.Busy():
		return nil
	case retry != nil:
		text = fmt.Sprintf("Trying again (%d of %d): %s", retry.Attempt, retry.MaxAttempts, retry.Error)
	case slices.ContainsFunc(now.Work, func(w session.Work) bool { return w.Kind == session.CompactionWork }):
		text = "Compacting"
	}
	return []export.HTML{export.Format(`<p class="working">%s</p>`, text)}
}

// drawFacts draws the cost, how full the context is, and the plugins' statuses.
func drawFacts(r *export.Renderer, now *session.Snapshot) []export.HTML {
	items := []export.HTML{export.Format("<span>$%.2f</span>", now.Usage.Cost)}
	if window := now.Model.ContextWindow; window > 0 {
		items = append(items, export.Format("<span>%d%% of context</span>", 100*now.ContextTokens/window))
	}
	return append(items, drawSlots(r, now, ui.StatusSlot)...)
}

func drawWidgets(r *export.Renderer, now *session.Snapshot) []export.HTML {
	return drawSlots(r, now, ui.WidgetSlot, ui.WidgetBelowSlot)
}

func drawSlots(r *export.Renderer, now *session.Snapshot, slots ...string) (items []export.HTML) {
	for _, display := range now.Displays {
		if slices.Contains(slots, display.Slot) {
			items = append(items, export.Format("<div>%s</div>", drawComponent(r, display.Value)))
		}
	}
	return items
}
