// Package ui describes what plugins show, as plain data: a tree of components,
// the slots and dialogs that hold them, and the themes that colour them. There
// is no terminal in it; a frontend draws the data in its own way.
package ui

import (
	"errors"
	"slices"
)

// Type says what a [Node] is.
type Type string

// The components.
const (
	// Text is wrapped text: Text, and then Children, which run on in its line.
	Text Type = "text"
	// Markdown renders Text.
	Markdown Type = "markdown"
	// Code highlights Text as Language, or as the file at Path. A Start above
	// zero numbers the lines from there.
	Code Type = "code"
	// Diff shows Text, a unified diff, highlighted as the file at Path.
	Diff Type = "diff"
	// Column stacks Children, with Gap empty lines between them.
	Column Type = "column"
	// Row puts the first line of each child side by side, with Separator
	// between them. In a narrow window the lowest Priority goes first.
	Row Type = "row"
	// Spacer is an empty line in a column, and takes the spare width in a row.
	Spacer Type = "spacer"
	// Box draws a border around Children, with Text as its title.
	Box Type = "box"
	// Rule is a horizontal line, with Text and then Children as its title. Those after a [Spacer] are at its right.
	Rule Type = "rule"
	// Progress is a bar that is filled to Value, from 0 to 1.
	Progress Type = "progress"
	// Field is the value called Name, which the frontend keeps current, after Text.
	// A field with no value takes no room.
	Field Type = "field"
	// Input is a text field called Name that holds Text. In a custom dialog, the one with Focus is edited.
	Input Type = "input"
	// Slot places a part of the screen in a layout.
	Slot Type = "slot"
)

// fieldNames lists the values that a [Field] can show.
func fieldNames() []string {
	return []string{
		"model", "thinking", "context", "tokens", "cost", "cache", "dir", "branch", "sandbox", "session", "status",
		"version", "agents", "jobs", "plugins",
	}
}

// slotNames lists the names that a [Slot] can have. The children of a header or
// footer slot are what it shows until a plugin sets its own.
func slotNames() []string {
	return []string{
		"header", "widgets_header", "transcript", "working", "queue", "widgets", "editor", "widgets_below", "footer",
	}
}

// Node is a component. In JSON a string stands for a [Text] and a list for a
// [Column], and Type defaults to Text.
type Node struct {
	Type     Type   `json:"type,omitempty"`
	Text     string `json:"text,omitempty"`
	Children []Node `json:"children,omitempty"`
	// Style is words that [ParseStyle] knows, such as "accent bold".
	Style string `json:"style,omitempty"`
	// Clip cuts long lines of a Text, in place of wrapping them.
	Clip bool `json:"clip,omitzero"`
	// Fold is how many lines show until the user expands the transcript: the
	// first ones, or the last if it is negative.
	Fold int `json:"fold,omitzero"`
	// Summary, if set, shows in place of the whole component until then.
	Summary string `json:"summary,omitempty"`

	Name      string  `json:"name,omitempty"`
	Language  string  `json:"language,omitempty"`
	Path      string  `json:"path,omitempty"`
	Start     int     `json:"start,omitzero"`
	Gap       int     `json:"gap,omitzero"`
	Separator string  `json:"separator,omitempty"`
	Priority  int     `json:"priority,omitzero"`
	Value     float64 `json:"value,omitzero"`

	Placeholder string `json:"placeholder,omitempty"`
	Focus       bool   `json:"focus,omitzero"`
	// Back has an [Input] pass one Esc to the plugin, to leave the field. A second in a row closes the dialog.
	Back bool `json:"back,omitzero"`
}

// Focused returns the first [Input] in a tree that has the focus. Either may be nil.
func (n *Node) Focused() *Node {
	if n == nil || n.Type == Input && n.Focus {
		return n
	}
	for i := range n.Children {
		if found := n.Children[i].Focused(); found != nil {
			return found
		}
	}
	return nil
}

// Split returns the parts of a layout that come before and after its transcript.
func (n *Node) Split() (above, below []Node, err error) {
	slot := func(name string) int {
		return slices.IndexFunc(n.Children, func(child Node) bool { return child.Type == Slot && child.Name == name })
	}
	transcript := slot("transcript")
	if n.Type != Column || transcript < 0 || slot("editor") < transcript {
		return nil, nil, errors.New("a layout is a list with the transcript slot and, after it, the editor slot")
	}
	return n.Children[:transcript], n.Children[transcript+1:], nil
}
