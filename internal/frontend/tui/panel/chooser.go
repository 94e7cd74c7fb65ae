package panel

import (
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

// listRows is the most items that a chooser shows at once.
const listRows = 12

// Chooser is a list that typing filters.
type Chooser struct {
	Frame
	List picker.List
	// Choose is called with the chosen value, after the panel closes unless it Stays.
	Choose func(value string)
	Stays  bool
	// Preview, if set, returns what to show beneath the selected value.
	Preview func(value string) *ui.Node
	// Actions are further keys' handlers, and Hints names those keys.
	Actions map[string]func()
	Hints   string
	// Filtered, if set, is called with the filter each time that it changes.
	Filtered func(query string)

	filter  *editor.Editor
	preview scroller
}

// NewChooser returns a chooser of items.
func NewChooser(frame Frame, items []picker.Item, choose func(value string)) *Chooser {
	c := &Chooser{Frame: frame, Choose: choose, filter: editor.New(frame.Keys)}
	c.filter.Placeholder = "Type to filter"
	c.List.Set(items, "")
	return c
}

// SetItems replaces the items, and keeps the filter and the selection.
func (c *Chooser) SetItems(items []picker.Item) {
	selected, _ := c.List.Selected()
	c.List.Set(items, c.filter.Text())
	c.List.Select(selected.Value)
}

// Key implements [Panel].
func (c *Chooser) Key(key keymap.Key) {
	taken := c.Cancels(key) || c.Keys.Run(key, c.Actions) ||
		c.preview.key(c.Keys, key) || c.body.key(c.Keys, key) || c.List.Key(c.Keys, key)
	if taken {
		return
	}
	if c.Keys.Is(key, "tui.select.confirm") {
		if item, ok := c.List.Selected(); ok {
			c.closed = !c.Stays
			c.Choose(item.Value)
		}
	} else if !c.Keys.Is(key, "tui.input.newLine") {
		c.editFilter(func() { c.filter.Key(key) })
	}
}

// Paste implements [Panel].
func (c *Chooser) Paste(text string) {
	c.editFilter(func() { c.filter.Insert(plain.Excerpt(text, 200)) })
}

func (c *Chooser) editFilter(edit func()) {
	before := c.filter.Text()
	edit()
	if c.Filtered != nil && c.filter.Text() != before {
		c.Filtered(c.filter.Text())
	}
	c.List.Filter(c.filter.Text())
}

// Lines implements [Panel].
func (c *Chooser) Lines(width, height int) (box []styled.Line, hints string) {
	inner, room := width-draw.BoxMargin, height-FrameRows-1
	var preview *ui.Node
	if item, ok := c.List.Selected(); ok && c.Preview != nil {
		preview = c.Preview(item.Value)
	}
	if preview != nil || c.Body != nil {
		room /= 3
	}
	items := c.List.Lines(inner, min(room, listRows))
	if len(items) == 0 {
		items = []styled.Line{styled.In(ui.Dim, "  Nothing matches")}
	}
	position := styled.In(ui.Dim, c.List.Position())
	filter, _, _ := c.filter.Lines(inner-2-position.Width(), 1)
	prompt := styled.Join(styled.In(ui.Dim, "/ "), filter[0]).Pad(inner - position.Width())
	lines := slices.Insert(items, 0, styled.Join(prompt, position))
	shown := c.preview.draw(preview, inner)
	if preview != nil {
		lines = append(lines, draw.Rule(nil, ui.Border, inner))
		lines = append(lines, c.preview.window(c.Keys, shown, height-FrameRows-len(lines))...)
	}
	hints = c.Keys.Hints("tui.select.confirm", "choose", "tui.select.cancel", "close") + " · " + c.Hints
	return c.Box(lines, ui.Accent, width, height), strings.TrimSuffix(hints, " · ")
}
