package tui

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	smithapp "smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// sessionPicker is the picker of /resume. It is not the plugin's, because it must also work
// where no plugin runs: before any session is open, in a read-only one, and over a fleet's tasks.
type sessionPicker struct {
	app     *app
	chooser *panel.Chooser
	// all is set while it lists every project's sessions.
	all      bool
	infos    map[string]session.Info // by path
	here     map[string]bool         // the paths of this directory's
	previews map[string]*ui.Node
	reads    lane
}

func (a *app) pickSession() {
	p := &sessionPicker{app: a, here: map[string]bool{}, previews: map[string]*ui.Node{}}
	p.chooser = panel.NewChooser(a.panelFrame(""), nil, p.open)
	p.chooser.Cancel = func() { a.quitting = a.session == nil }
	if !a.options.Attached { // The files are the server's.
		p.chooser.Preview = p.preview
		p.chooser.Actions = map[string]func(){
			"tui.input.tab":      func() { p.all = !p.all; p.load(nil) },
			"app.session.rename": func() { p.withSelected(p.rename) },
			"app.session.delete": func() { p.withSelected(p.delete) },
		}
		p.chooser.Hints = a.keys.Hints("tui.input.tab", "projects", "app.session.rename", "rename",
			"app.session.delete", "delete")
	}
	p.load(func(err error) {
		if err == nil && len(p.infos) == 0 && (a.session == nil || a.options.Attached) {
			err = errors.New("this directory has no saved sessions")
		}
		if err != nil && a.session == nil {
			a.fail(err)
		} else if !a.report(err) {
			a.focus.show(p.chooser)
		}
	})
}

// load reads the list. Any error goes to then, or is shown if that is nil.
func (p *sessionPicker) load(then func(error)) {
	a, all := p.app, p.all
	a.spawn(func() func() {
		var infos []session.Info
		var err error
		if all {
			infos, err = smithapp.AllSessions(a.options.Session)
		} else {
			infos, err = a.options.Sessions(a.ctx)
		}
		return func() {
			if all == p.all {
				p.show(infos)
			}
			if then != nil {
				then(err)
			} else {
				a.report(err)
			}
		}
	})
}

func (p *sessionPicker) show(infos []session.Info) {
	p.infos = map[string]session.Info{}
	var items []picker.Item
	for _, info := range infos {
		if info.Entries == 0 && info.Name == "" && info.Damage == "" {
			continue
		}
		p.infos[info.Path] = info
		about := describeSession(info)
		if p.all {
			about = filepath.Base(info.Dir) + " · " + about
		} else {
			p.here[info.Path] = true
		}
		items = append(items, picker.Item{
			Value: info.Path, Label: cmp.Or(info.Name, info.Title, info.ID), Description: about,
			Lead: picker.Tick(info.Path == p.app.snapshot.Info.Path),
		})
	}
	if p.chooser.Title = "Sessions"; p.all {
		p.chooser.Title += " of all projects"
	}
	p.chooser.SetItems(items)
}

func (p *sessionPicker) open(path string) {
	switch a, info := p.app, p.infos[path]; {
	case path == a.snapshot.Info.Path && a.session != nil: // It is open already.
	case !p.here[path]: // Here it would work on the wrong files, under the wrong project's rules.
		a.transcript.Notice("info", "That session belongs to another directory. To continue it:\ncd "+
			policy.Quote(info.Dir)+" && smith --session "+policy.Quote(info.ID))
		a.quitting = a.session == nil
	case a.session == nil:
		a.openPicked(path)
	case a.busy():
		a.report(errors.New("the agent is working; stop it first, then switch"))
	default:
		a.runCommand("/resume " + path) // The command lets plugins veto the switch.
	}
}

// preview shows where a session works, and its last exchange once that has been read.
func (p *sessionPicker) preview(path string) *ui.Node {
	const excerpt = 300
	if p.previews[path] != nil {
		return p.previews[path]
	}
	a := p.app
	place := ui.Node{Type: ui.Text, Text: shortPath(a.config, p.infos[path].Dir), Style: "dim"}
	p.previews[path] = &place
	a.inTurn(&p.reads, func() job {
		return func() func() {
			prompt, answer, err := smithapp.LastExchange(a.options.Session, path)
			if err != nil {
				answer = err.Error()
			}
			return func() {
				p.previews[path] = &ui.Node{Type: ui.Column, Children: []ui.Node{
					place,
					{Type: ui.Text, Text: "❯ " + plain.Excerpt(prompt, excerpt), Style: "bold"},
					{Type: ui.Text, Text: plain.Excerpt(answer, excerpt)},
				}}
			}
		}
	})
	return &place
}

func (p *sessionPicker) withSelected(act func(session.Info)) {
	if item, ok := p.chooser.List.Selected(); ok {
		act(p.infos[item.Value])
	}
}

// change alters a session's file, and reads the list again.
func (p *sessionPicker) change(alter func() error) {
	p.app.spawn(func() func() {
		err := alter()
		if smithapp.IsOpenElsewhere(err) {
			err = errors.New("that session cannot be changed: it is open in another smith")
		}
		return func() {
			p.app.report(err)
			p.load(nil)
		}
	})
}

func (p *sessionPicker) rename(info session.Info) {
	a := p.app
	a.focus.show(panel.NewInput(a.panelFrame("The session's name"), info.Name, func(name string) {
		name = strings.TrimSpace(name)
		if info.Path == a.snapshot.Info.Path {
			a.act(session.Action{Kind: session.Name, Text: name}, func() { p.load(nil) })
		} else {
			p.change(func() error { return smithapp.RenameSession(a.ctx, a.options.Session, info, name) })
		}
	}))
}

func (p *sessionPicker) delete(info session.Info) {
	a := p.app
	if info.Path == a.snapshot.Info.Path {
		a.report(errors.New("that session is open; leave it with /new first"))
		return
	}
	title := fmt.Sprintf("Delete %q?", plain.Excerpt(cmp.Or(info.Name, info.Title, info.ID), 40))
	items := []picker.Item{{Value: "keep", Label: "Keep it"}, {Value: "delete", Label: "Delete it permanently"}}
	a.focus.show(panel.NewChooser(a.panelFrame(title), items, func(choice string) {
		if choice == "delete" {
			p.change(func() error { return smithapp.DeleteSession(a.options.Session, info.Path) })
		}
	}))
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
