package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/history"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// warmEvery is how often typing renews the connection to the model.
const warmEvery = 10 * time.Second

// composer is the editor in which prompts are written, with its draft and prompt history.
type composer struct {
	*editor.Editor
	runner *runner
	warn   func(text string)

	prompts []string // newest first
	// recalled is how far back Up has gone, and stash is the text that it replaced.
	recalled int
	stash    string
	refill   refill
	// untyped is set while the draft is a shell command with text that the user did not type.
	untyped bool
	// sending is what has left the editor, and the session has not yet accepted.
	sending []string
	warmed  time.Time // when the connection to the model was last renewed

	store       history.Store
	disk        lane        // reads and writes of the store
	unsaved     []string    // prompts that are not yet in the history file
	savedImages []llm.Block // the draft's, which are too large to write at every key
	savePending bool
	diskFailed  bool // and the user has been told
}

func (a *app) startComposer() {
	a.composer = composer{
		Editor: editor.New(a.keys), runner: a.runner, store: history.New(a.config.StateDir, a.config.DirKey()),
		warn: func(text string) { a.transcript.Notice("warning", text) },
	}
	c := &a.composer
	c.Placeholder = "Ask for anything"
	c.Edge = func(direction int) {
		if direction > c.recalled {
			a.focus.turnToDialog()
		} else if c.recall(direction) {
			a.completion.dismissed = c.Before()
		}
	}
	a.completion = completion{editor: c.Editor, keys: a.keys, edited: a.edited, redraw: func() { a.view.urgent = true }}
	c.load()
}

// restore puts a prompt back in the editor, before whatever is there.
func (c *composer) restore(text string, images ...llm.Block) {
	if text != "" || len(images) > 0 {
		c.Prepend(text, images)
		c.markUntyped()
		if c.refill.aside == "" {
			c.refill.shown = c.Text()
		}
		c.saveSoon()
	}
}

func (c *composer) restoreMessage(message *llm.Message) {
	images := slices.DeleteFunc(slices.Clone(message.Content), func(b llm.Block) bool { return b.Type != llm.Image })
	c.restore(message.Text(), images...)
}

// edited is called after a change to the editor's text or cursor.
func (a *app) edited() {
	if a.composer.Text() == "" {
		a.composer.recalled = 0
	}
	a.composer.untyped = a.composer.untyped && a.composer.isShellCommand()
	a.separateCommand()
	a.complete()
	a.composer.saveSoon()
	if c := &a.composer; a.session != nil && c.Text() != "" && time.Since(c.warmed) > warmEvery {
		c.warmed = time.Now()
		a.actNow(session.Action{Kind: session.Warm}) // The prompt will report any error.
	}
}

// remember puts a prompt first in the history.
func (c *composer) remember(prompt string) {
	others := slices.DeleteFunc(c.prompts, func(p string) bool { return p == prompt })
	c.prompts = slices.Insert(others, 0, prompt)
	c.unsaved = append(c.unsaved, prompt)
	c.recalled = 0
}

// recall steps back (-1) or forward (1) through earlier prompts, and reports whether there was one.
func (c *composer) recall(direction int) bool {
	to := c.recalled - direction
	if to < 0 || to > len(c.prompts) {
		return false
	}
	text, _ := c.Content()
	unchanged := c.recalled > 0 && plain.Text(text) == plain.Text(c.prompts[c.recalled-1])
	if !unchanged {
		c.stash = c.Text()
	}
	c.recalled = to
	if to == 0 {
		c.SetText(c.stash)
	} else {
		c.SetText(c.prompts[to-1])
	}
	return true
}

// historyChooser lists the earlier prompts.
func (c *composer) historyChooser(frame panel.Frame) panel.Panel {
	prompts := slices.Clone(c.prompts)
	items := make([]picker.Item, len(prompts))
	for i, prompt := range prompts {
		items[i] = picker.Item{Value: strconv.Itoa(i), Label: plain.Excerpt(prompt, 300)}
	}
	return panel.NewChooser(frame, items, func(value string) {
		i, _ := strconv.Atoi(value)
		c.SetText(prompts[i])
		c.saveSoon()
	})
}

// composerLines draws the editor over a rule that holds any hint. Nothing above
// the cursor is wider than the user's own text, so a resize rarely rewraps it.
func (a *app) composerLines(width int) []styled.Line {
	a.refreshEditorLook()
	if lines := a.replacedEditor(width); lines != nil {
		return lines
	}
	rows, above, below := a.composer.Lines(width-transcriptview.Margin-1, max(a.view.height/3, 1))
	color, hint := a.composerMode()
	if above+below > 0 {
		hint = fmt.Sprintf("rows %d-%d of %d", above+1, above+len(rows), above+len(rows)+below)
	}
	rows = styled.Hang(styled.Bold(cmp.Or(color, ui.Accent), "❯ "), rows)
	title := a.editorLabel(styled.In(ui.Muted, cmp.Or(a.view.flash, hint)), width)
	rule := draw.Rule(title, cmp.Or(color, ui.Border), width-1)
	return slices.Concat([]styled.Line{nil}, rows, []styled.Line{rule}, a.keySummary())
}

// composerMode returns the colour and the hint that tell what sending would do, if it is unusual.
func (a *app) composerMode() (color ui.Role, hint string) {
	switch text := a.composer.Text(); {
	case a.snapshot.ReadOnly && a.options.Attached:
		return ui.Warning, "read-only"
	case a.snapshot.ReadOnly:
		return ui.Warning, "read-only · /new or /resume to leave it"
	case strings.HasPrefix(text, "!"):
		if hint = "shell"; a.composer.untyped || a.options.Attached {
			hint += ", in the sandbox"
		}
		if strings.HasPrefix(text, "!!") {
			hint += ", hidden from the model"
		}
		return ui.Success, hint
	case text != "" && text[0] != '/' && a.snapshot.Busy():
		return ui.Default, a.keys.Hints("tui.input.submit", "steers", "app.message.followUp", "queues")
	}
	return ui.Default, ""
}
