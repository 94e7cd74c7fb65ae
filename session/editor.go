package session

import "encoding/json"

// EditorQuery is the prompt editor's state, as the plugins that extend it get it.
type EditorQuery struct {
	Key    string `json:"key,omitempty" doc:"For on_key, the key's name, such as \"escape\" or \"ctrl+r\"."`
	Typed  string `json:"typed,omitempty" doc:"The text that the key types, if any, such as \"A\" for \"shift+a\"."`
	Text   string `json:"text" doc:"The draft, with a marker for each image and large paste."`
	Cursor int    `json:"cursor" doc:"How many bytes come before the cursor."`
	Width  int    `json:"width" doc:"The window's width."`
	Busy   bool   `json:"busy" doc:"Set while there is work that Esc would stop."`
}

// EditorChange is what a key does to the editor.
type EditorChange struct {
	Text   *string `json:"text,omitempty" doc:"The new draft."`
	Cursor *int    `json:"cursor,omitempty" doc:"How many bytes come before the cursor."`
	Action string  `json:"action,omitempty" doc:"One of the editor's own actions to do next, such as \"tui.editor.cursorUp\"."`
}

// EditorMark styles a part of the draft.
type EditorMark struct {
	From  int    `json:"from" doc:"Its first byte, from 1, as string.find gives it."`
	To    int    `json:"to" doc:"Its last byte."`
	Style string `json:"style" doc:"As a component's style."`
}

// EditorView answers an [EditorQuery].
type EditorView struct {
	// Change is set if a plugin has taken the key.
	Change *EditorChange `json:"change,omitempty"`
	Marks  []EditorMark  `json:"marks,omitempty"`
	// Label and Component are component trees, and may be empty.
	Label     json.RawMessage `json:"label,omitempty"`
	Component json.RawMessage `json:"component,omitempty"`
}
