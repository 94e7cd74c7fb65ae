package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	smithapp "smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// localServer is the provider name for a server that needs no key.
const localServer = "local"

// firstRun helps a user who has no model to set one up.
func (a *app) firstRun() {
	if wanted := cmp.Or(a.options.Session.Model, a.snapshot.Settings.Model); wanted != "" {
		a.configure(session.Settings{Model: wanted}) // The refusal says why it cannot be used.
	}
	if !a.options.Attached {
		a.login("")
	}
}

func (a *app) withKeyStatuses(then func(*provider.Registry, []provider.KeyStatus)) {
	a.spawn(func() func() {
		var statuses []provider.KeyStatus
		providers, err := smithapp.OpenLogins(a.options.Session)
		if err == nil {
			statuses, err = providers.KeyStatuses()
		}
		return func() {
			if !a.report(err) {
				then(providers, statuses)
			}
		}
	})
}

// login connects the provider that is named, or else one that the user picks.
func (a *app) login(name string) {
	a.withKeyStatuses(func(providers *provider.Registry, statuses []provider.KeyStatus) {
		statuses = slices.DeleteFunc(statuses,
			func(status provider.KeyStatus) bool { return status.Provider == localServer })
		if name == "" {
			a.pickProvider(providers, statuses)
		} else {
			a.connect(providers, statuses, providerNamed(name))
		}
	})
}

func (a *app) connect(providers *provider.Registry, statuses []provider.KeyStatus, name string) {
	if name == localServer {
		a.askLocalServer()
		return
	}
	var names []string
	for _, status := range statuses {
		if status.Provider == name && status.SignIn && status.Variable == "" {
			a.signIn(providers, name)
			return
		} else if status.Provider == name {
			a.askKey(providers, status)
			return
		}
		names = append(names, status.Provider)
	}
	a.report(fmt.Errorf("there is no provider %q%s", name, plain.Suggest(name, names)))
}

func (a *app) askKey(providers *provider.Registry, status provider.KeyStatus) {
	frame := a.panelFrame("API key for " + status.Provider)
	help := "It is tried with one tiny request, and then saved in " +
		shortPath(a.config, a.config.ConfigDir) + "/auth.json, which only you can read."
	if status.Variable != "" {
		help += " Setting " + status.Variable + " works too."
	}
	frame.Body = &ui.Node{Type: ui.Text, Text: help, Style: "muted"}
	input := panel.NewInput(frame, "", func(key string) {
		if key = strings.TrimSpace(key); key == "" && status.SignIn {
			a.signIn(providers, status.Provider)
		} else {
			a.tryKey(providers, status, key)
		}
	})
	input.Secret, input.Placeholder = true, "Paste the key"
	if status.SignIn {
		input.Placeholder += ", or press Enter to sign in with a browser"
	}
	a.focus.show(input)
}

func (a *app) connected(provider, notice string) {
	a.transcript.Notice("info", notice)
	a.refresh()
	a.chooseModel(provider + "/")
}

// signIn waits for the browser, or for the address that it ended at on another machine.
func (a *app) signIn(providers *provider.Registry, name string) {
	ctx, cancel := context.WithCancel(a.ctx)
	pasted := make(chan string, 1)
	frame := a.panelFrame("Sign in to " + name + " in your browser")
	frame.Cancel = cancel
	frame.Body = &ui.Node{Type: ui.Text, Style: "muted", Text: "If the browser is on another machine, " +
		"press Enter to copy the address above. Sign in there, and paste the address that it ends at."}
	input := panel.NewInput(frame, "", func(back string) { pasted <- back })
	prompt := func(ctx context.Context, address string) (string, error) {
		a.post(func() {
			a.transcript.Notice("info", "Sign in at "+address)
			a.copyOnEnter(input, address)
			a.focus.show(input)
		})
		select {
		case back := <-pasted:
			return back, nil
		case <-ctx.Done():
			return "", nil
		}
	}
	a.spawn(func() func() {
		defer cancel()
		err := providers.SignIn(ctx, name, prompt)
		return func() {
			if input.Close(); !errors.Is(err, context.Canceled) && !a.report(err) {
				a.connected(name, "You are signed in to "+name+".")
			}
		}
	})
}

// copyOnEnter has Enter in an empty input copy an address, which on screen is broken into lines.
func (a *app) copyOnEnter(input *panel.Input, address string) {
	input.Placeholder = a.keys.Hints("tui.input.submit", "copies the address to sign in at")
	input.Blank = func() {
		a.copyText("the address", address)
		input.Placeholder = "Copied. Paste the address that the browser ends at"
	}
}

func (a *app) askLocalServer() {
	a.focus.show(
		panel.NewInput(a.panelFrame("The server's address"), "http://localhost:11434/v1", func(address string) {
			trial := a.options.Session
			trial.Models.BaseURL = strings.TrimSpace(address)
			if _, err := smithapp.OpenProviders(trial); a.report(err) || trial.Models.BaseURL == "" {
				a.askLocalServer()
				return
			}
			name := panel.NewInput(a.panelFrame("The model's name on that server"), "", func(id string) {
				a.useLocalServer(trial.Models.BaseURL, strings.TrimSpace(id))
			})
			name.Placeholder = "Leave empty for the first that it lists"
			a.focus.show(name)
		}),
	)
}

// useLocalServer saves the address. Only a session that opens afterwards knows it.
func (a *app) useLocalServer(address, id string) {
	path := filepath.Join(a.config.ConfigDir, "models.json")
	err := config.UpdateJSON(path, 0o600, func(doc *config.Document) error {
		return doc.Set(address, "providers", localServer, "baseUrl")
	})
	if a.report(err) {
		return
	}
	ref := localServer + "/" + id
	a.transcript.Notice("info", "The address is saved in "+shortPath(a.config, path)+".")
	if a.snapshot.Model.ID == "" {
		a.saveDefaultModel(ref)
	}
	if a.snapshot.Leaf != 0 || a.busy() {
		a.transcript.Notice("info", "To use it in this session, leave and run: smith -c --model "+policy.Quote(ref))
		return
	}
	o := a.options.Session.SwitchedTo("")
	o.Model = ref
	o.Models.BaseURL = "" // The flag would override the new address.
	a.open(o, nil)
}

func (a *app) logout() {
	a.withKeyStatuses(func(providers *provider.Registry, statuses []provider.KeyStatus) {
		var items []picker.Item
		for _, status := range statuses {
			if status.Source != "" {
				items = append(items,
					picker.Item{Value: status.Provider, Label: status.Provider, Description: status.Source})
			}
		}
		if len(items) == 0 {
			a.transcript.Notice("info", "There is no key to remove.")
			return
		}
		a.focus.show(panel.NewChooser(a.panelFrame("Remove a key"), items, func(name string) {
			removed, err := providers.RemoveKey(name)
			if err == nil && !removed {
				err = fmt.Errorf("smith has no saved key for %s; the one in use is set outside it, so remove it there",
					name)
			}
			if !a.report(err) {
				a.transcript.Notice("info", "The key for "+name+" is removed.")
				a.refresh()
			}
		}))
	})
}
