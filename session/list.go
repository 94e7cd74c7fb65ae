package session

import "encoding/json"

// List is what a select dialog lists.
type List struct {
	// Title, if set, replaces the dialog's.
	Title string     `json:"title,omitempty"`
	Items []ListItem `json:"items,omitempty"`
	ListStyle
}

// ListStyle says how a select dialog shows its items.
type ListStyle struct {
	// Current is the value that gets a tick, and Selected the one to select in its place.
	Current  string `json:"current,omitempty"`
	Selected string `json:"selected,omitempty"`
	// Ordered keeps the items in their order while they are filtered.
	Ordered bool `json:"ordered,omitzero"`
}

// ListItem is one choice in a dialog.
type ListItem struct {
	Value       string `json:"value"`
	Label       string `json:"label,omitempty"` // default: Value
	Description string `json:"description,omitempty"`
	// Key is the letter that selects the item in a permission dialog.
	Key string `json:"key,omitempty"`
	// Preview is a component tree.
	Preview json.RawMessage `json:"preview,omitempty"`

	// Indent and Tag go before the label of a history entry. The tag stands out
	// if the entry is on the Active branch, and more so if it is Strong.
	Indent string `json:"indent,omitempty"`
	Tag    string `json:"tag,omitempty"`
	Active bool   `json:"active,omitzero"`
	Strong bool   `json:"strong,omitzero"`
}
