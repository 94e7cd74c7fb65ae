package tui

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// pluginEditor is how plugins have asked for the editor to be drawn.
type pluginEditor struct {
	label, component *ui.Node
	// drawnFor is the state that they were last asked about.
	drawnFor session.EditorQuery
	// failed switches off the plugins' editors and input handlers until the next reload.
	failed bool
}

func (a *app) hasPluginEditor() bool { return a.plugins.editor && !a.plugins.look.failed }

func (a *app) editorState() session.EditorQuery {
	c := &a.composer
	return session.EditorQuery{Text: c.Text(), Cursor: len(c.Before()), Width: a.view.width, Busy: a.busy()}
}

// hookQuery returns the question that offers a key to the plugins, and false if it is not for them.
// They never get the keys of a panel or a question, nor the one that turns to a question.
func (a *app) hookQuery(key keymap.Key) (q session.PluginQuery, wanted bool) {
	turnsToDialog := a.focus.question() != nil && a.keys.Is(key, "tui.editor.cursorDown")
	if key.Name == "" || a.plugins.look.failed || a.focus.current() != nil || a.focus.awaitsPlugin() || turnsToDialog {
		return q, false
	}
	if a.plugins.Input {
		q.Key = key.Name
	}
	reading := a.pager.reading || a.pager.query != nil
	if a.hasPluginEditor() && !reading && !a.keys.Is(key, "app.clear", "app.suspend") {
		q.Editor = new(a.editorState())
		q.Editor.Key, q.Editor.Typed = key.Name, key.Text
	}
	return q, q.Key != "" || q.Editor != nil
}

// throughHooks offers a key to the plugins that want it, and handles it if none
// takes it. Input keeps its order either way. A paste is the zero key.
func (a *app) throughHooks(key keymap.Key, handle func()) {
	if !a.plugins.Input && !a.hasPluginEditor() && !a.keyboard.hooked.busy {
		handle()
		return
	}
	a.inTurn(&a.keyboard.hooked, func() job {
		q, wanted := a.hookQuery(key)
		if !wanted {
			return only(handle)
		}
		draft := a.composer.Text()
		return a.askHooks(q, func(view session.PluginView) {
			if a.focus.current() != nil { // The key was pressed before this question had the keyboard.
				a.focus.delayDialog(dialogQuietTime)
			}
			changed := draft != a.composer.Text()
			switch {
			case view.KeyTaken:
				a.noteTakenKey()
			case view.Editor != nil && view.Editor.Change != nil:
				a.noteTakenKey()
				if !changed { // Else its change would wipe out the text that has arrived since.
					a.changeDraft(view.Editor, key.Text)
				}
			case changed && a.keys.Is(key, "tui.input.submit", "app.message.followUp"):
				a.view.flash = "the draft has changed, and was not sent"
			default:
				handle()
				a.plugins.look.drawnFor = session.EditorQuery{}
			}
		})
	})
}

// askHooks makes a job of a question that typing waits for. If it fails, then gets an empty view.
func (a *app) askHooks(q session.PluginQuery, then func(session.PluginView)) job {
	l := a.link
	return func() func() {
		ctx, cancel := context.WithTimeout(l.ctx, limits.InputHookWait)
		defer cancel()
		view, err := session.AskPlugins(ctx, l.session, q)
		return func() {
			a.view.urgent = true
			if err != nil && l == a.link {
				a.plugins.look = pluginEditor{failed: true}
				a.report(fmt.Errorf(
					"plugins' editors and input handlers are off until /reload, as one failed or was slow: %w", err))
			}
			then(view)
		}
	}
}

// noteTakenKey counts a key that a plugin took as typing, so that no question takes the keyboard in the midst of it.
func (a *app) noteTakenKey() {
	k := &a.keyboard
	k.last, k.again, k.expecting = time.Now(), "", false
	a.view.flash = ""
	a.focus.delayDialog(dialogQuietTime)
}

// changeDraft does what a plugin has made of a key. It cannot turn to a question, which noteTakenKey has delayed.
func (a *app) changeDraft(view *session.EditorView, typed string) {
	c, change := &a.composer, view.Change
	expected := a.editorState()
	before := expected.Text
	if change.Text != nil {
		c.Change(*change.Text)
		expected.Text = *change.Text
	}
	if change.Cursor != nil {
		c.MoveTo(*change.Cursor)
		expected.Cursor = *change.Cursor
	}
	if change.Action != "" && (!strings.HasPrefix(change.Action, "tui.editor.") || !c.Do(change.Action)) {
		a.report(fmt.Errorf("a plugin asked for the unknown editor action %q; /hotkeys lists them", change.Action))
	}
	if !isTypedEdit(before, c.Text(), typed) {
		c.markUntyped()
	}
	a.completion.dismissed = c.Before()
	a.edited()
	a.setEditorLook(view)
	a.plugins.look.drawnFor = expected
}

func (a *app) setEditorLook(view *session.EditorView) {
	tree := func(data json.RawMessage) (node *ui.Node) {
		if len(data) > 0 && a.report(json.Unmarshal(data, &node)) {
			return nil
		}
		return node
	}
	a.plugins.look.label, a.plugins.look.component = tree(view.Label), tree(view.Component)
	a.composer.Marks = nil
	for _, mark := range view.Marks {
		style, _ := ui.ParseStyle(mark.Style) // The session has checked it.
		a.composer.Marks = append(a.composer.Marks, editor.Mark{Start: mark.From - 1, End: mark.To, Style: style})
	}
}

// refreshEditorLook asks the plugins to draw the editor if it has changed since they last did.
func (a *app) refreshEditorLook() {
	if !a.hasPluginEditor() {
		a.setEditorLook(&session.EditorView{})
		return
	}
	if len(a.composer.Marks) > 0 && a.draftIsCommand() { // A colour of a plugin's own could make it invisible.
		a.composer.Marks = slices.DeleteFunc(a.composer.Marks, func(mark editor.Mark) bool {
			_, fg := mark.Style.Fg.Fixed()
			_, bg := mark.Style.Bg.Fixed()
			return fg || bg
		})
	}
	state := a.editorState()
	if state == a.plugins.look.drawnFor || a.keyboard.hooked.busy || !a.loaded {
		return
	}
	a.plugins.look.drawnFor = state
	a.inTurn(&a.keyboard.hooked, func() job {
		return a.askHooks(session.PluginQuery{Editor: &state}, func(view session.PluginView) {
			if view.Editor != nil {
				a.setEditorLook(view.Editor)
			}
		})
	})
}

// redrawPlugins has the plugins draw their components and editors again.
func (a *app) redrawPlugins() {
	a.focus.redrawComponents()
	a.plugins.look.drawnFor = session.EditorQuery{}
}

// editorLabel puts the plugins' labels before a hint.
func (a *app) editorLabel(hint styled.Line, width int) styled.Line {
	label := styled.Join(draw.Canvas{Field: a.field}.Lines(a.plugins.look.label, width/2)...)
	if len(label) > 0 && len(hint) > 0 {
		label = styled.Join(label, styled.In(ui.Dim, " · "))
	}
	return styled.Join(label, hint)
}

func (a *app) draftIsCommand() bool {
	text, _ := a.composer.Content()
	return strings.HasPrefix(text, "!") || strings.HasPrefix(text, "/")
}

// replacedEditor draws a plugin's editor, or returns nil for smith's own. That is
// always used beside a question, and for a draft that would run a command.
func (a *app) replacedEditor(width int) []styled.Line {
	component := a.plugins.look.component
	if component == nil || a.focus.question() != nil || a.draftIsCommand() {
		return nil
	}
	canvas := draw.Canvas{Field: a.field, Slot: func(slot *ui.Node, width int) (rows []styled.Line) {
		if slot.Name == "editor" {
			rows, _, _ = a.composer.Lines(width, max(a.view.height/3, 1))
		}
		return rows
	}}
	lines := append([]styled.Line{nil}, fit(canvas.Lines(component, width-1), max(a.view.height/2, 1))...)
	_, hint := a.composerMode()
	if label := a.editorLabel(styled.In(ui.Muted, cmp.Or(a.view.flash, hint)), width); len(label) > 0 {
		lines = append(lines, styled.Join(styled.Space(2), label).Clip(width-1))
	}
	return lines
}
