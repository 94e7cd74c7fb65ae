package tui

import (
	"fmt"
	"strings"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// field returns the value that a [ui.Field] shows.
func (a *app) field(name string) styled.Line {
	s := &a.snapshot
	input := s.Usage.Tokens() - s.Usage.Output // cached or not
	var text string
	switch name {
	case "model":
		text = s.Model.ID
		if text == "" && !a.options.Attached {
			return styled.In(ui.Warning, "no model: /login")
		}
	case "thinking":
		if s.Model.Reasoning && s.Settings.Thinking != "off" {
			text = string(s.Thinking())
		}
	case "context":
		return contextUsed(s)
	case "tokens":
		text = fmt.Sprintf("↑%s ↓%s", shortCount(input), shortCount(s.Usage.Output))
	case "cost":
		if s.Usage.Cost > 0 {
			text = fmt.Sprintf("$%.3f", s.Usage.Cost)
		}
	case "cache":
		if s.Usage.CacheRead > 0 {
			text = fmt.Sprintf("%d%% cached", 100*s.Usage.CacheRead/input)
		}
	case "dir":
		text = shortPath(a.config, a.dir())
	case "branch":
		text = a.branch
	case "session":
		text = s.Info.Name
	case "version":
		text = a.options.Version
	case "sandbox", "status":
		return a.displays.statuses(name == "sandbox", a.view.width)
	}
	return styled.In(ui.Default, text)
}

func contextUsed(s *session.Snapshot) styled.Line {
	if s.Model.ContextWindow == 0 {
		return nil
	}
	percent := 100 * s.ContextTokens / s.Model.ContextWindow
	color := ui.Default
	if percent >= 90 {
		color = ui.Error
	} else if percent >= 70 {
		color = ui.Warning
	}
	return styled.In(color, fmt.Sprintf("%d%% of %s", percent, shortCount(s.Model.ContextWindow)))
}

// shortCount writes a number as 950, 9.5k, 95k or 1.2M.
func shortCount(n int) string {
	value, unit := float64(n), ""
	switch {
	case n >= 999_500:
		value, unit = value/1e6, "M"
	case n >= 1000:
		value, unit = value/1e3, "k"
	}
	if value >= 10 {
		return fmt.Sprintf("%.0f%s", value, unit)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + unit
}
