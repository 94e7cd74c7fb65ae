package ui

import (
	"encoding/json"

	"smith.example/smith/session"
)

// The slots of a session.Display, and what each one's value is.
const (
	NoticeSlot       = "notify"        // a [Notice], once
	StatusSlot       = "status"        // a [Node], by key, for the footer
	WorkingSlot      = "working"       // a string, in place of "Working"
	WidgetSlot       = "widget"        // a [Node], by key, above the editor
	WidgetBelowSlot  = "widget_below"  // a [Node], by key, below the editor
	WidgetSideSlot   = "widget_side"   // a [Node], by key, over the transcript's top right
	WidgetHeaderSlot = "widget_header" // a [Node], by key, under the header
	IndicatorSlot    = "indicator"     // a [Node] whose children are the spinner's frames
	AlertSlot        = "alert"         // a string to alert the user with, once
	EditorSlot       = "editor"        // nothing: a plugin has set or removed its editor, once
	HeaderSlot       = "header"        // a [Node]
	FooterSlot       = "footer"        // a [Node]
	TitleSlot        = "title"         // a string, for the window
	EditorTextSlot   = "editor_text"   // a string that replaces the draft, once
	PromptSlot       = "prompt"        // the id of a prompt to put before the draft, once
	PasteSlot        = "paste"         // a string to insert in the draft, once
	ThemeSlot        = "theme"         // a theme's name
	RedrawSlot       = "redraw"        // nothing: the open custom component or the editor has changed
)

// Notice is a one-time message. Level is info, warning or error.
type Notice struct {
	Text  string `json:"text"`
	Level string `json:"level,omitempty"`
	// Printed marks what a plugin prints, which is shown even where other information is not.
	Printed bool `json:"printed,omitzero"`
	// Source and Event say, of a plugin's failure, which plugin it was and in what.
	Source string `json:"source,omitempty"`
	Event  string `json:"event,omitempty"`
}

// NoticeIn returns the notice in a display, or the zero notice if it has none.
func NoticeIn(display *session.Display) (notice Notice) {
	if display.Slot == NoticeSlot && json.Unmarshal(display.Value, &notice) != nil {
		return Notice{}
	}
	return notice
}

// IsProblem reports whether the notice is a warning or an error.
func (n Notice) IsProblem() bool { return n.Level == "warning" || n.Level == "error" }

// DialogData is the Data of a session.Dialog. All of it is optional: a
// frontend that shows only the title, message and options still works.
type DialogData struct {
	// Body is shown whole under the title, such as the command to be permitted.
	Body *Node `json:"body,omitempty"`
	// Items describe the dialog's options, in the same order.
	Items []session.ListItem `json:"items,omitempty"`
	// Handle names, in a preview or frame query, the plugin's functions
	// behind a select dialog or a custom one.
	Handle string `json:"handle,omitempty"`
	// Text is an input's initial content.
	Text string `json:"text,omitempty"`
	// Copy, if set, is an address that Enter copies while the input is empty.
	Copy string `json:"copy,omitempty"`
	// Overlay, if set, floats a custom dialog over the screen.
	Overlay *Overlay `json:"overlay,omitempty"`
	// Program is what a terminal dialog runs.
	Program *Program `json:"program,omitempty"`

	// Who, Wants and Rules are a permission's: who asks if the agent does not, what
	// completes "wants to", and the rules that would be granted.
	Who   string   `json:"who,omitempty"`
	Wants string   `json:"wants,omitempty"`
	Rules []string `json:"rules,omitempty"`

	// The rest is for a select dialog.
	session.ListStyle
	Keys []ListKey `json:"keys,omitempty"`
	// HasPreviews is set if a plugin makes the previews that the items lack.
	HasPreviews bool `json:"has_previews,omitzero"`
}

// ListKey is a key, or an action, that a plugin handles in its select dialog.
type ListKey struct {
	Key  string `json:"key"`
	Hint string `json:"hint,omitempty"`
}

// Overlay places a component over the screen.
type Overlay struct {
	Anchor string  `json:"anchor,omitempty" doc:"center (the default), top, bottom, left, right, top_left, top_right, bottom_left or bottom_right."`
	Width  float64 `json:"width,omitzero" doc:"Columns, or up to 1 a share of the window. The default is 0.6."`
}
