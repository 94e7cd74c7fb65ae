// Package picker is the one select list, and the fuzzy matching behind it.
package picker

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// Item is one choice.
type Item struct {
	Value, Label, Description string
	// Lead goes before the label, and is not matched.
	Lead styled.Line
	// Found shows the item whatever the query, which has been found in something else of it.
	Found bool
}

// Items converts a plugin's items.
func Items(from []session.ListItem) []Item {
	items := make([]Item, len(from))
	type leadKey struct {
		indent, tag string
		color       ui.Role
	}
	leads := map[leadKey]styled.Line{} // A long history repeats a few.
	for i, item := range from {
		items[i] = Item{Value: item.Value, Label: cmp.Or(item.Label, item.Value), Description: item.Description}
		if item.Tag != "" {
			color := ui.Dim
			if item.Strong {
				color = ui.Accent
			} else if item.Active {
				color = ui.Muted
			}
			key := leadKey{item.Indent, item.Tag, color}
			if leads[key] == nil {
				leads[key] = styled.Join(styled.In(ui.Dim, item.Indent), styled.In(color, item.Tag))
			}
			items[i].Lead = leads[key]
		}
	}
	return items
}

// Tick is the lead of an item in a list that marks the current one.
func Tick(current bool) styled.Line {
	if current {
		return styled.In(ui.Success, "✓ ")
	}
	return styled.Space(2)
}

// List is items, those of them that match a query, and a selection.
type List struct {
	// Ordered keeps matches in the items' order, and matches only whole words.
	Ordered bool
	// LabelsOnly keeps the query from matching descriptions.
	LabelsOnly bool

	items         []Item
	query         string
	shown         []int
	selected, top int
	height        int // as last drawn
}

// Set replaces the items, shows those that match a query, and selects the best.
func (l *List) Set(items []Item, query string) {
	if query == "" {
		l.Offer(items, query)
		return
	}
	l.replace(items, query)
	ranked := make([]bool, len(items))
	if !l.Ordered {
		labels := make([]string, len(items))
		for i := range items {
			labels[i] = items[i].Label
		}
		l.shown = Rank(query, labels, len(labels))
		for _, i := range l.shown {
			ranked[i] = true
		}
	}
	for i, item := range items {
		if !ranked[i] && (item.Found || !l.LabelsOnly && hasWords(item.Label+" "+item.Description, query)) {
			l.shown = append(l.shown, i)
		}
	}
}

// Offer shows items that have already been matched with a query, in their order.
func (l *List) Offer(items []Item, query string) {
	l.replace(items, query)
	for i := range items {
		l.shown = append(l.shown, i)
	}
}

func (l *List) replace(items []Item, query string) {
	l.items, l.query = items, query
	l.shown, l.selected, l.top = nil, 0, 0
}

func hasWords(text, query string) bool {
	text = strings.ToLower(text)
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// Filter shows the items that match a query.
func (l *List) Filter(query string) {
	if query != l.query {
		l.Set(l.items, query)
	}
}

// Len is how many items are shown.
func (l *List) Len() int { return len(l.shown) }

// Selected returns the selected item, if any is shown.
func (l *List) Selected() (Item, bool) {
	if len(l.shown) == 0 {
		return Item{}, false
	}
	return l.items[l.shown[l.selected]], true
}

// Select moves to the item with a value, if it is shown.
func (l *List) Select(value string) {
	for at, i := range l.shown {
		if l.items[i].Value == value {
			l.selected = at
			return
		}
	}
}

// Key moves the selection, and reports whether the key was for that.
func (l *List) Key(keys *keymap.Map, key keymap.Key) bool {
	count := max(len(l.shown), 1)
	return keys.Run(key, map[string]func(){
		"tui.select.up":       func() { l.selected = (l.selected + count - 1) % count },
		"tui.select.down":     func() { l.selected = (l.selected + 1) % count },
		"tui.select.pageUp":   func() { l.selected = max(l.selected-l.height, 0) },
		"tui.select.pageDown": func() { l.selected = min(l.selected+l.height, count-1) },
	})
}

// Position says where the selection is, if the list does not show whole.
func (l *List) Position() string {
	if len(l.shown) <= l.height {
		return ""
	}
	return fmt.Sprintf("%d/%d", l.selected+1, len(l.shown))
}

// Lines draws the items around the selection.
func (l *List) Lines(width, height int) []styled.Line {
	l.height = max(height, 1)
	l.top = max(min(l.top, l.selected, len(l.shown)-l.height), l.selected-l.height+1, 0)
	window := l.shown[l.top:min(l.top+l.height, len(l.shown))]
	labels, names, descriptions := 0, 0, 0
	for _, i := range window {
		cells := l.items[i].Lead.Width() + styled.Width(plain.Line(l.items[i].Label))
		labels = max(labels, cells)
		if isName(l.items[i].Label) {
			names = max(names, cells)
		}
		descriptions = max(descriptions, styled.Width(l.items[i].Description))
	}
	room := width - 2
	labels = min(labels, max(room-descriptions-2, room*3/5, min(names, room)))
	lines := make([]styled.Line, len(window))
	for at, i := range window {
		item := l.items[i]
		label := plain.Line(item.Label)
		if excess := item.Lead.Width() + styled.Width(label) - room; excess > 0 && isName(label) {
			label = ansi.TruncateLeft(label, excess+1, "…")
		}
		line := styled.Join(item.Lead, l.marked(label))
		if item.Description != "" && labels+2 < room {
			line = styled.Join(line.Pad(labels), styled.In(ui.Dim, "  "+plain.Line(item.Description)))
		}
		lines[at] = Row(line, width, l.top+at == l.selected)
	}
	return lines
}

// isName reports whether a label is a model's name or a path. These differ at
// their ends, so they get room before descriptions do, and lose their starts first.
func isName(label string) bool { return strings.Contains(label, "/") && !strings.Contains(label, " ") }

// Row puts the selection's mark, or room for it, before a line.
func Row(line styled.Line, width int, selected bool) styled.Line {
	if selected {
		return styled.Join(styled.Bold(ui.Accent, "▸ "), line).Fill(width, ui.SelectedBg)
	}
	return styled.Join(styled.Space(2), line).Clip(width)
}

func (l *List) marked(label string) styled.Line {
	line := styled.In(ui.Default, label)
	for _, at := range matched(l.query, label) {
		if at < len(label) && utf8.RuneStart(label[at]) {
			line = line.Mark(at, at+len(styled.First(label[at:])), ui.Style{Fg: ui.Accent, Attr: ui.Bold})
		}
	}
	return line
}
