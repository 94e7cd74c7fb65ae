package tui

import (
	"fmt"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

func (a *app) decideTrust() {
	c, err := a.config.Reload()
	if a.report(err) {
		return
	}
	if c.OverallTrust() == config.NothingToTrust {
		a.transcript.Notice("info", "This project has no configuration of its own, so there is nothing to trust.")
		return
	}
	frame := a.panelFrame("Trust this project's configuration?")
	frame.Body = &ui.Node{Type: ui.Text, Text: fmt.Sprintf(
		"%s (now %s)\n  %s\n\nIt can run plugins and change what commands may do. "+
			"Any change to it is asked about again.",
		shortPath(a.config, c.Origin), c.OverallTrust(), strings.Join(c.ProjectFiles(), "\n  "))}
	options := []session.ListItem{{Key: "y", Value: "yes", Label: "Trust it"}, {Key: "n", Value: "no", Label: "Do not"}}
	a.focus.show(&panel.Decision{Frame: frame, Options: options, Decide: func(value string) {
		if !a.report(c.SaveTrust(value == "yes", install.ProjectGuards(c)...)) {
			a.runCommand("/reload")
		}
	}})
}
