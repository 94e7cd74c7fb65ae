package tui

import (
	"slices"
	"strings"

	"smith.example/smith/llm"
)

// refill is an earlier prompt that smith has put in the editor, as /undo and /tree do.
// A command that is typed straight after it is a command, and not more of the prompt.
type refill struct {
	// shown is the editor's text, until the user changes it.
	shown string
	// aside and images are the prompt, while a command has the editor.
	aside  string
	images []llm.Block
}

// setEditorText puts a plugin's text in the editor.
func (a *app) setEditorText(text string) {
	c := &a.composer
	if a.awaited != nil && a.beginsCommand(c.Text()) { // The user is already typing the next command.
		c.refill = refill{aside: text}
		c.saveSoon()
		return
	}
	c.SetText(text)
	c.markUntyped()
	c.refill = refill{shown: c.Text()}
	a.edited()
}

// separateCommand sets a refilled prompt aside for as long as what is typed may be a command.
func (a *app) separateCommand() {
	c := &a.composer
	typed, follows := strings.CutPrefix(c.Text(), c.refill.shown)
	switch {
	case c.refill.aside != "":
		if !a.beginsCommand(typed) {
			c.putBack()
		}
	case c.refill.shown != "" && follows && a.beginsCommand(typed):
		text, images := c.Content()
		c.refill = refill{aside: strings.TrimSuffix(text, typed), images: images}
		c.SetText(typed)
	case typed != "" || !follows:
		c.refill = refill{}
	}
}

// beginsCommand reports whether a text is a command, or the start of one's name.
func (a *app) beginsCommand(text string) bool {
	return strings.HasPrefix(text, "/") && slices.ContainsFunc(a.commands(), func(c command) bool {
		name := "/" + c.Name + " "
		return strings.HasPrefix(name, text) || strings.HasPrefix(text, name)
	})
}

// putBack returns a prompt that was set aside to the editor, and joins what has been typed to its end.
func (c *composer) putBack() {
	if prompt := c.refill; prompt.aside != "" {
		typed := c.Text()
		c.SetText("")
		c.refill = refill{}
		c.restore(prompt.aside, prompt.images...)
		c.Insert(typed)
	}
}
