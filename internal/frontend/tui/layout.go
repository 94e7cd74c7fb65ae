package tui

import (
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/ui"
)

// layout returns what goes before and after the transcript. Until the plugins
// have loaded there is only the editor.
func (a *app) layout() (above, below []ui.Node) {
	if a.plugins.Layout != nil {
		if above, below, err := a.plugins.Layout.Split(); err == nil {
			return above, below
		}
	}
	return nil, []ui.Node{
		{Type: ui.Slot, Name: "working"},
		{Type: ui.Slot, Name: "queue"},
		{Type: ui.Slot, Name: "editor"},
	}
}

func (a *app) header() []styled.Line {
	if a.agent != nil {
		return nil
	}
	above, _ := a.layout()
	return a.place(above)
}

func (a *app) bottom() []styled.Line {
	_, below := a.layout()
	lines := a.place(below)
	if len(lines) > a.view.height && a.focus.question() != nil { // Nothing may push a question off the screen.
		return a.editorLines(a.view.width)
	}
	return lines
}

// place draws parts of the layout. Those that have no margin of their own get one.
func (a *app) place(nodes []ui.Node) (lines []styled.Line) {
	for i := range nodes {
		if node := &nodes[i]; node.Type == ui.Slot &&
			slices.Contains([]string{"editor", "working", "queue"}, node.Name) {
			lines = append(lines, a.slot(node, a.view.width)...)
		} else {
			lines = append(
				lines,
				styled.Indent(a.canvas().Lines(node, a.view.width-transcriptview.Margin-1), transcriptview.Margin)...)
		}
	}
	return lines
}

func (a *app) canvas() draw.Canvas { return draw.Canvas{Field: a.field, Slot: a.slot} }

func (a *app) slot(slot *ui.Node, width int) []styled.Line {
	switch slot.Name {
	case "editor":
		return a.editorLines(width)
	case "working":
		return a.workingLines(width)
	case "queue":
		return a.queueLines(width)
	case "widgets":
		lines := a.displays.lines(ui.WidgetSlot, a.field, width)
		if !a.sideFloats() {
			lines = append(lines, a.displays.lines(ui.WidgetSideSlot, a.field, width)...)
		}
		if len(lines) > 0 {
			return slices.Insert(lines[:min(len(lines), a.view.height/2)], 0, nil)
		}
	case "widgets_header":
		return a.displays.lines(ui.WidgetHeaderSlot, a.field, width)
	case "widgets_below":
		lines := a.displays.lines(ui.WidgetBelowSlot, a.field, width)
		return lines[:min(len(lines), a.view.height/3)]
	case ui.HeaderSlot, ui.FooterSlot:
		if slot.Name == ui.FooterSlot && (a.focus.current() != nil || a.completion.list.Len() > 0 || a.showsKeys()) {
			return nil
		}
		if len(a.displays[slot.Name]) > 0 {
			return a.displays.lines(slot.Name, a.field, width)
		}
		return a.canvas().Lines(&ui.Node{Type: ui.Column, Children: slot.Children}, width)
	}
	return nil
}

// editorLines draws what has the keyboard: a panel, or the editor and its
// completions. A dialog that waits for the keyboard shows too.
func (a *app) editorLines(width int) []styled.Line {
	height := max(a.view.height-4, min(a.view.height, 8)) // A tall window keeps some of the transcript visible.
	d := a.focus.question()
	hinted := func(box []styled.Line, hints string) []styled.Line {
		var parts []styled.Line
		for hint := range strings.SplitSeq(hints, " · ") {
			parts = append(parts, styled.In(ui.Dim, hint))
		}
		return append(box, styled.Indent(styled.Flow(width-3, parts), 2)...)
	}
	if a.focus.overlay() != nil {
		return a.composerLines(width)
	}
	if p := a.focus.current(); p != nil {
		lines := hinted(p.Lines(width-1, height))
		lines[0] = a.focus.hiddenBy(p).Clip(width - 1)
		return lines
	}
	lines := a.composerLines(width)
	lines = append(lines, a.completion.list.Lines(width-1, min(completionRows, height-len(lines)-1))...)
	if position := a.completion.list.Position(); position != "" {
		lines = append(lines, styled.In(ui.Dim, "  "+position))
	}
	if d == nil {
		return lines
	}
	box, _ := d.Lines(width-1, height-len(lines))
	box[0] = a.focus.hiddenBy(d).Clip(width - 1)
	hints := "it takes keys when you stop typing"
	if d.readOnly {
		hints = "another client must answer this"
	} else if d.isReady() {
		hints = a.keys.Hints("tui.editor.cursorDown", "to answer") + " · typing goes to your draft"
	}
	return append(hinted(box, hints), lines...)
}
