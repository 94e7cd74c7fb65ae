package tui

import (
	"cmp"
	"encoding/json"
	"fmt"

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
			a.transcript.Notice(notice.Level, notice.Text)
		}
	case ui.EditorTextSlot:
		a.composer.SetText(text)
		a.edited()
	case ui.PromptSlot:
		a.editPrompt(text)
	case ui.PasteSlot:
		a.composer.Paste(text)
		a.edited()
	case ui.ThemeSlot:
		a.report(a.themes.use(cmp.Or(text, a.settings.Theme)))
	case ui.RedrawSlot:
		a.focus.redrawComponents()
	default:
		a.keepDisplay(d, text)
	}
}

// shown is a display that stays: a component, or a string.
type shown struct {
	node ui.Node
	text string
	json string
}

func (a *app) keepDisplay(d session.Display, text string) {
	if len(d.Value) == 0 {
		delete(a.displays[d.Slot], d.Key)
		return
	}
	if d.Slot == ui.HeaderSlot && string(d.Value) != a.displays[d.Slot][d.Key].json {
		a.view.headerDue = true
	}
	value := shown{text: text, json: string(d.Value)}
	if err := json.Unmarshal(d.Value, &value.node); err != nil {
		a.report(fmt.Errorf("a plugin's %s cannot be shown: %w", d.Slot, err))
		return
	}
	if a.displays[d.Slot] == nil {
		a.displays[d.Slot] = map[string]shown{}
	}
	a.displays[d.Slot][d.Key] = value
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
