package rpc

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"strings"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// notify sends a request that takes no answer.
func (c *connection) notify(method string, fields ...any) { c.request(rand.Text(), method, fields...) }

func (c *connection) display(display *session.Display) {
	switch display.Slot {
	case ui.NoticeSlot:
		c.notice(ui.NoticeIn(display))
	case ui.StatusSlot:
		c.notify("setStatus",
			"statusKey", display.Key, "statusText", jsonenc.NonZero(textOf(valueOf[*ui.Node](display))))
	case ui.WidgetSlot, ui.WidgetSideSlot:
		c.widget(display, "aboveEditor")
	case ui.WidgetBelowSlot:
		c.widget(display, "belowEditor")
	case ui.TitleSlot:
		c.notify("setTitle", "title", valueOf[string](display))
	case ui.EditorTextSlot, ui.PasteSlot:
		c.notify("set_editor_text", "text", valueOf[string](display))
	}
}

// valueOf returns the zero value for a display that clears its slot.
func valueOf[T any](display *session.Display) (value T) {
	_ = json.Unmarshal(display.Value, &value)
	return value
}

func (c *connection) notice(notice ui.Notice) {
	if notice.Source != "" {
		c.send(object{
			"type", "extension_error",
			"extensionPath", notice.Source,
			"event", notice.Event,
			"error", notice.Text,
		})
	} else {
		c.notify("notify", "message", notice.Text, "notifyType", cmp.Or(notice.Level, "info"))
	}
}

func (c *connection) widget(display *session.Display, placement string) {
	var lines any
	switch {
	case len(display.Value) > 0:
		lines = strings.Split(textOf(valueOf[*ui.Node](display)), "\n")
		c.widgets[display.Key] = display.Slot
	case c.widgets[display.Key] == display.Slot:
		delete(c.widgets, display.Key)
	default:
		return // Pi has one widget for a key, and it is in the other place
	}
	c.notify("setWidget", "widgetKey", display.Key, "widgetLines", lines, "widgetPlacement", placement)
}

// textOf returns the text of a component, a line for each part of a column.
func textOf(node *ui.Node) string {
	if node == nil {
		return ""
	}
	var parts []string
	if node.Text != "" {
		parts = append(parts, node.Text)
	}
	for i := range node.Children {
		parts = append(parts, textOf(&node.Children[i]))
	}
	switch node.Type {
	case ui.Text, "":
		return strings.Join(parts, "")
	case ui.Row:
		return strings.Join(parts, cmp.Or(node.Separator, " "))
	}
	return strings.Join(parts, "\n")
}
