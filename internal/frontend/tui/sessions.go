package tui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/session"
)

// pickSession is the picker of /resume. It is not the plugin's, because it must also work
// where no plugin runs: before any session is open, in a read-only one, and over a fleet's tasks.
func (a *app) pickSession() {
	a.spawn(func() func() {
		infos, err := a.options.Sessions(a.ctx)
		infos = slices.DeleteFunc(infos,
			func(info session.Info) bool { return info.Entries == 0 && info.Name == "" && info.Damage == "" })
		return func() {
			if err == nil && len(infos) == 0 {
				err = errors.New("this directory has no saved sessions")
			}
			if err != nil && a.session == nil {
				a.fail(err)
			} else if !a.report(err) {
				a.focus.show(a.sessionChooser(infos))
			}
		}
	})
}

func (a *app) sessionChooser(infos []session.Info) panel.Panel {
	items := make([]picker.Item, len(infos))
	for i, info := range infos {
		items[i] = picker.Item{
			Value: info.Path, Label: cmp.Or(info.Name, info.Title, info.ID),
			Description: describeSession(info), Lead: picker.Tick(info.Path == a.snapshot.Info.Path),
		}
	}
	chooser := panel.NewChooser(a.panelFrame("Sessions"), items, func(path string) {
		switch {
		case a.session == nil:
			a.openPicked(path)
		case path == a.snapshot.Info.Path: // It is open already.
		case a.busy():
			a.report(errors.New("the agent is working; stop it first, then switch"))
		default:
			a.runCommand("/resume " + path) // The command lets plugins veto the switch.
		}
	})
	chooser.Cancel = func() { a.quitting = a.session == nil }
	return chooser
}

func describeSession(info session.Info) string {
	about := ago(info.Modified)
	switch info.Entries {
	case 0: // A fleet's task has no count.
	case 1:
		about += " · 1 entry"
	default:
		about += fmt.Sprintf(" · %d entries", info.Entries)
	}
	if info.Damage != "" {
		about += " · damaged"
	} else if info.Unfinished {
		about += " · unfinished"
	}
	return about
}

func ago(millis int64) string {
	switch age := time.Since(time.UnixMilli(millis)); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh ago", age/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", age/(24*time.Hour))
	}
}
