package tui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// display shows or does what a plugin has sent to a slot.
func (a *app) display(d session.Display) {
	var text string
	_ = json.Unmarshal(d.Value, &text) // Only some slots hold a string.
	switch d.Slot {
	case ui.NoticeSlot:
		var notice ui.Notice
		if !a.report(json.Unmarshal(d.Value, &notice)) {
			a.notice(notice.Level, notice.Text)
		}
	case ui.EditorTextSlot:
		a.setEditorText(text)
	case ui.PromptSlot:
		a.editPrompt(text)
	case ui.PasteSlot:
		a.composer.Paste(text)
		a.composer.markUntyped()
		a.edited()
	case ui.ThemeSlot:
		a.report(a.themes.use(cmp.Or(text, a.settings.Theme)))
	case ui.RedrawSlot:
		a.redrawPlugins()
	case ui.EditorSlot:
		a.spawn(request(a, describePlugins, func(now plugins) {
			a.plugins.editor = now.editor
			a.redrawPlugins()
		}))
	case ui.AlertSlot:
		a.alert(text)
	default:
		if isNew, err := a.displays.set(d, text); !a.report(err) && isNew && d.Slot == ui.HeaderSlot {
			a.view.headerDue = true
		}
	}
}

// displays is what plugins keep on the screen, by slot and key.
type displays map[string]map[string]shown

// shown is one of those: a component, or a string.
type shown struct {
	node ui.Node
	text string
	json string
}

// set keeps or removes a display, and reports whether it now shows something new.
func (all displays) set(d session.Display, text string) (isNew bool, err error) {
	if len(d.Value) == 0 {
		delete(all[d.Slot], d.Key)
		return false, nil
	}
	value := shown{text: text, json: string(d.Value)}
	if err := json.Unmarshal(d.Value, &value.node); err != nil {
		return false, fmt.Errorf("a plugin's %s cannot be shown: %w", d.Slot, err)
	}
	if all[d.Slot] == nil {
		all[d.Slot] = map[string]shown{}
	}
	isNew = value.json != all[d.Slot][d.Key].json
	all[d.Slot][d.Key] = value
	return isNew, nil
}

// text returns the string in a slot that holds one.
func (all displays) text(slot string) string { return all[slot][""].text }

// lines draws what plugins have put in a slot. The canvas has no slots, so that a slot cannot contain itself.
func (all displays) lines(slot string, field func(string) styled.Line, width int) (lines []styled.Line) {
	for _, key := range slices.Sorted(maps.Keys(all[slot])) {
		node := all[slot][key].node
		lines = append(lines, draw.Canvas{Field: field}.Lines(&node, width)...)
	}
	return lines
}

// statuses joins the plugins' statuses: the sandbox's, or all the others.
func (all displays) statuses(sandbox bool, width int) styled.Line {
	row := ui.Node{Type: ui.Row, Separator: " · "}
	for _, key := range slices.Sorted(maps.Keys(all[ui.StatusSlot])) {
		if (key == "sandbox") == sandbox {
			row.Children = append(row.Children, all[ui.StatusSlot][key].node)
		}
	}
	return styled.Join(draw.Canvas{}.Lines(&row, width)...)
}

// editPrompt puts an earlier prompt in the editor.
func (a *app) editPrompt(id string) {
	page := session.Page{Limit: 1}
	if a.report(page.From.UnmarshalText([]byte(id))) {
		return
	}
	a.inspect(session.Query{Entries: &page}, func(view session.View) {
		if len(view.Entries) > 0 && view.Entries[0].Message != nil {
			a.composer.restoreMessage(view.Entries[0].Message)
		}
	})
}
