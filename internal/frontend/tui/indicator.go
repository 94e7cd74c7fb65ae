package tui

import (
	"time"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// indicator draws the spinner, or a plugin's frame for this moment, and a space after it.
func (a *app) indicator(elapsed time.Duration, width int) styled.Line {
	step := int(elapsed / spinInterval)
	set, isSet := a.displays[ui.IndicatorSlot][""]
	if !isSet {
		frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		return styled.In(ui.Accent, string(frames[step%len(frames)])+" ")
	}
	frames := set.node.Children
	if len(frames) == 0 {
		return nil
	}
	row := ui.Node{Type: ui.Row, Children: []ui.Node{frames[step%len(frames)]}}
	frame := styled.Join(draw.Canvas{Field: a.field}.Lines(&row, width/2)...)
	return styled.Join(frame.On(ui.Style{Fg: ui.Accent}), styled.Space(1))
}
