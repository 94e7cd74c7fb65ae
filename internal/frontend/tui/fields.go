package tui

import (
	"fmt"
	"strings"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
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
		if s.Model.Reasoning {
			text = strings.Replace(string(s.Thinking()), "off", "no thinking", 1)
		}
	case "agents":
		if names := runningAgents(s); len(names) > 0 {
			text = a.keys.Hints("app.agents.open", "opens") + " " + strings.Join(names, ", ")
		}
	case "jobs":
		text = runningJobs(s)
	case "plugins":
		text = strings.Join(a.plugins.installed, ", ")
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

// runningJobs names the only background command, or counts them.
func runningJobs(s *session.Snapshot) string {
	var commands []string
	for _, work := range s.Work {
		if work.Kind == session.BackgroundWork && work.Status == session.Running {
			commands = append(commands, work.Args)
		}
	}
	switch len(commands) {
	case 0:
		return ""
	case 1:
		return "1 job: " + plain.Excerpt(commands[0], 30)
	}
	return fmt.Sprintf("%d jobs", len(commands))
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
