package tui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
)

// ErrDemo is what [Run] returns when a user with no model asks for the demo.
var ErrDemo = errors.New("the user asked for the demo")

// demoChoice is the demo's value in the list of providers. No provider's name has a slash.
const demoChoice = "/demo"

// familiarProviders are the best known, by the names that people use.
func familiarProviders() []picker.Item {
	return []picker.Item{
		{Value: "anthropic", Label: "Claude", Description: "an Anthropic API key"},
		{Value: "chatgpt", Label: "ChatGPT", Description: "sign in with your plan"},
		{Value: "openai", Label: "OpenAI", Description: "an API key, for GPT and Codex"},
		{Value: "google", Label: "Gemini", Description: "a Google API key"},
		{Value: "openrouter", Label: "OpenRouter", Description: "sign in, or an API key"},
		{Value: localServer, Label: "Local server", Description: "give its address; no key"},
	}
}

// providerNamed returns the id of the provider that a user means.
func providerNamed(name string) string {
	for _, item := range familiarProviders() {
		if strings.EqualFold(item.Label, name) {
			return item.Value
		}
	}
	return strings.ToLower(name)
}

func providerItems(statuses []provider.KeyStatus, withDemo bool) []picker.Item {
	items := familiarProviders()
	if withDemo {
		items = append(items, picker.Item{Value: demoChoice, Label: "Demo", Description: "watch smith work; no key"})
	}
	for i := range items {
		items[i].Lead = picker.Tick(false)
	}
	models := map[string]string{"xai": "Grok", "moonshot": "Kimi", "zai": "GLM", "alibaba-us": "Qwen"}
	for _, status := range statuses {
		at := slices.IndexFunc(items, func(item picker.Item) bool { return item.Value == status.Provider })
		if at < 0 {
			at = len(items)
			items = append(items,
				picker.Item{Value: status.Provider, Label: status.Provider, Description: models[status.Provider]})
		}
		items[at].Lead = picker.Tick(status.Source != "")
		if status.Source != "" {
			items[at].Description = status.Provider + ", from " + status.Source
		}
	}
	return items
}

// pickProvider lists the providers at once, and adds the local servers that answer.
func (a *app) pickProvider(providers *provider.Registry, statuses []provider.KeyStatus) {
	frame, isFirst := a.panelFrame("Connect a provider"), a.snapshot.Model.ID == ""
	if isFirst {
		frame.Body = &ui.Node{Type: ui.Text, Text: "smith needs a model to work with. Choose yours.", Style: "muted"}
	}
	items := providerItems(statuses, isFirst)
	served := map[string][]llm.Model{}
	chooser := panel.NewChooser(frame, items, func(name string) {
		switch {
		case name == demoChoice:
			a.fail(ErrDemo)
		case served[name] != nil:
			a.pickServedModel(served[name])
		default:
			a.connect(providers, statuses, name)
		}
	})
	a.focus.show(chooser)
	a.spawn(func() func() {
		servers := providers.RunningServers(a.ctx)
		return func() {
			var running []picker.Item
			for _, models := range servers {
				name := models[0].Provider
				served[name] = models
				running = append(running, picker.Item{
					Value: name, Label: name, Lead: picker.Tick(true), Description: "running, with " + models[0].ID,
				})
			}
			others := slices.DeleteFunc(slices.Clone(items),
				func(item picker.Item) bool { return served[item.Value] != nil })
			chooser.SetItems(append(running, others...))
		}
	})
}

func (a *app) pickServedModel(models []llm.Model) {
	items := make([]picker.Item, len(models))
	for i, model := range models {
		items[i] = picker.Item{Value: model.Ref(), Label: model.Ref()}
	}
	a.focus.show(panel.NewChooser(a.panelFrame("Model"), items, a.useModel))
}

// tryKey saves a key that its provider accepts. If there is no telling, the user decides.
func (a *app) tryKey(providers *provider.Registry, status provider.KeyStatus, key string) {
	save := func(notice string) {
		if !a.report(providers.SaveKey(status.Provider, key)) {
			a.connected(status.Provider, fmt.Sprintf(notice, status.Provider))
		}
	}
	const unchecked = "The key for %s is saved, and has not been checked."
	if status.Plugin { // Only a session can reach a plugin's models.
		save(unchecked)
		return
	}
	a.view.flash = "checking the key…"
	a.spawn(func() func() {
		err := providers.TryKey(a.ctx, status.Provider, key)
		return func() {
			a.view.flash = ""
			if !a.report(err) {
				save("The key for %s works, and is saved.")
				return
			} else if errors.Is(err, provider.ErrKeyRefused) {
				a.askKey(providers, status)
				return
			}
			items := []picker.Item{{Value: "again", Label: "Try again"}, {Value: "save", Label: "Save it unchecked"}}
			a.focus.show(panel.NewChooser(a.panelFrame("The key could not be checked"), items, func(choice string) {
				if choice == "save" {
					save(unchecked)
				} else {
					a.tryKey(providers, status, key)
				}
			}))
		}
	})
}
