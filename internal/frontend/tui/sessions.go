package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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

	listed []session.Info
	// found has, by path, what was said that matches the query.
	query      string
	found      map[string]string
	search     smithapp.SessionSearch
	searches   lane
	stopSearch context.CancelFunc
}

func (a *app) pickSession() {
	p := &sessionPicker{app: a, here: map[string]bool{}, previews: map[string]*ui.Node{}}
	p.chooser = panel.NewChooser(a.panelFrame(""), nil, p.open)
	p.stopSearch = func() {}
	p.chooser.Cancel = func() {
		p.stopSearch()
		a.quitting = a.session == nil
	}
	if !a.options.Attached { // The files are the server's.
		p.chooser.Preview, p.chooser.Filtered = p.preview, p.find
		p.search.Options = a.options.Session
		p.chooser.Actions = map[string]func(){
			"tui.input.tab":      func() { p.all = !p.all; p.load(nil) },
			"app.session.rename": func() { p.withSelected(p.rename) },
			"app.session.delete": func() { p.withSelected(p.delete) },
		}
		p.chooser.Hints = a.keys.Hints("tui.input.tab", "projects", "app.session.rename", "rename",
			"app.session.delete", "delete")
	}
	p.load(p.begin)
}

// begin shows the first list. In a directory with no sessions, that is every project's.
func (p *sessionPicker) begin(err error) {
	a := p.app
	switch {
	case err != nil || len(p.infos) > 0:
	case a.options.Attached:
		err = errors.New("this directory has no saved sessions")
	case !p.all:
		p.all = true
		p.load(p.begin)
		return
	case a.session == nil:
		err = errors.New("there are no saved sessions; start one with `smith`")
	}
	if err != nil && a.session == nil {
		a.fail(err)
	} else if !a.report(err) {
		a.focus.show(p.chooser)
	}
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
				p.listed = infos
				p.find(p.query)
			}
			if then != nil {
				then(err)
			} else {
				a.report(err)
			}
		}
	})
}

// find looks for a query in what was said, the latest session first, and lists each as it is found.
func (p *sessionPicker) find(query string) {
	p.stopSearch()
	p.query, p.found = query, map[string]string{}
	p.show()
	a, infos := p.app, p.listed
	if strings.TrimSpace(query) == "" {
		return
	}
	ctx, stop := context.WithCancel(a.ctx)
	p.stopSearch = stop
	a.latest(&p.searches, func() job {
		return func() func() {
			for _, info := range infos {
				if ctx.Err() != nil {
					break
				} else if text := p.search.Find(ctx, info.Path, query); text != "" {
					a.post(func() { p.addFound(ctx, info.Path, text) })
				}
			}
			return nil
		}
	})
}

// excerptRunes is how much of a message a preview shows.
const excerptRunes = 300

func (p *sessionPicker) addFound(search context.Context, path, text string) {
	if search.Err() == nil {
		p.found[path] = plain.Excerpt(text, excerptRunes)
		p.show()
	}
}

func (p *sessionPicker) show() {
	p.infos = map[string]session.Info{}
	var items []picker.Item
	for _, info := range p.listed {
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
			Lead: picker.Tick(info.Path == p.app.snapshot.Info.Path), Found: p.found[info.Path] != "",
		})
	}
	if p.chooser.Title = "Sessions"; p.all {
		p.chooser.Title += " of all projects"
	}
	p.chooser.SetItems(items)
}

func (p *sessionPicker) open(path string) {
	p.stopSearch()
	switch a, info := p.app, p.infos[path]; {
	case path == a.snapshot.Info.Path && a.session != nil: // It is open already.
	case a.busy():
		a.report(errors.New("the agent is working; stop it first, then switch"))
	case !p.here[path]: // Here it would work on the wrong files, under the wrong project's rules.
		a.leaveFor(info)
	case a.session == nil:
		a.openPicked(path)
	default:
		a.runCommand("/resume " + path) // The command lets plugins veto the switch.
	}
}

// OtherProject is the error that [Run] ends with when the user chooses to continue another directory's session.
type OtherProject struct{ Session session.Info }

func (e *OtherProject) Error() string { return "the session belongs to " + e.Session.Dir }

// leaveFor ends this UI, for its caller to start one in another directory.
func (a *app) leaveFor(info session.Info) {
	if stat, err := os.Stat(info.Dir); err != nil || !stat.IsDir() {
		err = fmt.Errorf("that session's directory, %s, is gone; `smith --fork %s` continues a copy of it here",
			info.Dir, policy.Quote(info.ID))
		if a.session == nil {
			a.fail(err)
		} else {
			a.report(err)
		}
		return
	}
	a.confirmLeaving(func() { a.fail(&OtherProject{info}) })
}

// preview shows where a session works, and what the search has found, or else its last exchange.
func (p *sessionPicker) preview(path string) *ui.Node {
	a := p.app
	place := ui.Node{Type: ui.Text, Text: shortPath(a.config, p.infos[path].Dir), Style: "dim"}
	if text := p.found[path]; text != "" {
		return &ui.Node{Type: ui.Column, Children: []ui.Node{place, {Type: ui.Text, Text: text}}}
	} else if p.previews[path] != nil {
		return p.previews[path]
	}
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
					{Type: ui.Text, Text: "❯ " + plain.Excerpt(prompt, excerptRunes), Style: "bold"},
					{Type: ui.Text, Text: plain.Excerpt(answer, excerptRunes)},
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
