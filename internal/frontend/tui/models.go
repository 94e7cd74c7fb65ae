package tui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// tickIf marks the item that is in force.
func tickIf(is bool) styled.Line {
	if is {
		return styled.In(ui.Success, "✓ ")
	}
	return styled.Space(2)
}

func (a *app) pickModel() { a.chooseModel("", false) }

// chooseModel offers the models of a provider, or of all, and may save the choice as the default.
func (a *app) chooseModel(provider string, save bool) {
	a.inspect(session.Query{Models: true, Snapshot: true}, func(view session.View) {
		var items []picker.Item
		for _, model := range view.Models {
			if provider == "" || model.Provider == provider {
				ref := model.Ref()
				items = append(items, picker.Item{Value: ref, Label: ref, Description: describeModel(model), Lead: tickIf(ref == view.Snapshot.Model.Ref())})
			}
		}
		a.snapshot.Model = view.Snapshot.Model
		if len(items) == 0 {
			a.report(errors.New("no model is listed that has a key; use /login, or name one with /model PROVIDER/ID"))
			return
		}
		chooser := panel.NewChooser(a.panelFrame("Model"), items, func(ref string) { a.useModel(ref, save) })
		chooser.List.Select(view.Snapshot.Model.Ref())
		a.show(chooser)
	})
}

func (a *app) useModel(ref string, save bool) {
	a.act(session.Action{Kind: session.Configure, Settings: &session.Settings{Model: ref}}, func() {
		if save {
			a.saveDefaultModel(ref)
		}
		a.refresh()
	})
}

func (a *app) saveDefaultModel(ref string) {
	provider, id, _ := strings.Cut(ref, "/")
	if a.saveSetting("defaultProvider", provider) && a.saveSetting("defaultModel", id) {
		a.transcript.Notice("info", "New sessions will use "+strings.TrimSuffix(ref, "/")+".")
	}
}

// refresh reads what may change with no commit: a new session records its settings only with its first prompt.
func (a *app) refresh() {
	a.inspect(session.Query{Snapshot: true}, func(view session.View) {
		a.snapshot.Model, a.snapshot.Settings = view.Snapshot.Model, view.Snapshot.Settings
	})
}

func describeModel(model llm.Model) string {
	text := fmt.Sprintf("%5s", shortCount(model.ContextWindow))
	if model.Price.Output > 0 {
		text += fmt.Sprintf(" · $%.4g in, $%.4g out", model.Price.Input, model.Price.Output)
	}
	if model.Reasoning {
		text += " · thinks"
	}
	return text
}

// stepSettings reads the session and configures it in one turn, so that quick presses add up.
// next runs as a job, and gives the new settings, if any, and what to tell the user.
func (a *app) stepSettings(q session.Query, next func(session.View) (settings *session.Settings, said string)) {
	inOrder(a, func(l *link) (string, error) {
		view, err := l.session.Inspect(l.ctx, q)
		if err != nil {
			return "", err
		}
		settings, said := next(view)
		if settings != nil {
			err = l.perform(session.Action{Kind: session.Configure, Settings: settings})
		}
		return said, err
	}, func(said string) { a.view.flash = said })
}

// cycled returns the item after (1) or before (-1) an index, going round the
// ends. From the index -1, which is none, that is the first or the last.
func cycled[T any](items []T, at, direction int) T {
	return items[(max(at+direction, -1)+len(items))%len(items)]
}

func (a *app) cycleModel(direction int) {
	patterns := a.settings.EnabledModels
	a.stepSettings(session.Query{Models: true, Snapshot: true}, func(view session.View) (*session.Settings, string) {
		models := slices.DeleteFunc(slices.Clone(view.Models), func(model llm.Model) bool { return !config.ModelEnabled(model.Ref(), patterns) })
		if len(models) == 0 {
			return nil, "there is no other model"
		}
		at := slices.IndexFunc(models, func(model llm.Model) bool { return model.Ref() == view.Snapshot.Model.Ref() })
		ref := cycled(models, at, direction).Ref()
		return &session.Settings{Model: ref}, ref
	})
}

func (a *app) cycleThinking() {
	a.stepSettings(session.Query{Snapshot: true}, func(view session.View) (*session.Settings, string) {
		if !view.Snapshot.Model.Reasoning {
			return nil, "this model has no thinking levels"
		}
		levels := llm.ThinkingLevels()
		at := max(slices.Index(levels, view.Snapshot.Thinking()), 0) // No level counts as the lowest.
		level := cycled(levels, at, 1)
		return &session.Settings{Thinking: level}, "thinking: " + string(level)
	})
}

func (a *app) pickThinking() {
	var items []picker.Item
	for _, level := range llm.ThinkingLevels() {
		items = append(items, picker.Item{Value: string(level), Label: string(level), Lead: tickIf(level == a.snapshot.Thinking())})
	}
	chooser := panel.NewChooser(a.panelFrame("Thinking level"), items, func(level string) {
		a.configure(session.Settings{Thinking: llm.ThinkingLevel(level)})
	})
	chooser.List.Select(string(a.snapshot.Thinking()))
	a.show(chooser)
}
