package tui

import (
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// chooseModel runs the picker of /model on the models whose names have a prefix.
func (a *app) chooseModel(prefix string) {
	a.pick("model", prefix, func(ref string) {
		if ref == "" { // A plugin has replaced the command with one that has no picker.
			a.runCommand("/model")
			return
		}
		a.useModel(ref)
	})
}

func (a *app) useModel(ref string) {
	a.act(session.Action{Kind: session.Configure, Settings: &session.Settings{Model: ref}}, func() {
		a.remember(session.Settings{Model: ref})
		a.refresh()
	})
}

// remember makes a model or a thinking level that the user chose that of new sessions.
func (a *app) remember(chosen session.Settings) {
	given := a.options.Session.Models
	if a.options.Attached || given.Provider != nil {
		return
	}
	if chosen.Thinking != "" && chosen.Thinking != a.config.Settings.DefaultThinkingLevel {
		a.saveSetting("defaultThinkingLevel", chosen.Thinking)
	}
	if chosen.Model != "" && given.BaseURL == "" && given.APIKey == "" { // The next launch may lack those flags.
		a.saveDefaultModel(chosen.Model)
	}
}

// rememberCommand remembers what /model or /thinking has set.
func (a *app) rememberCommand(text string) {
	name, args, _ := strings.Cut(text, " ")
	if args == "" || name != "/model" && name != "/thinking" {
		return
	}
	a.spawn(request(a, func(l *link) (*session.Snapshot, error) { return session.Now(l.ctx, l.session) },
		func(now *session.Snapshot) {
			var chosen session.Settings
			if name == "/model" {
				chosen.Model = now.Model.Ref()
			}
			if name == "/thinking" || strings.HasSuffix(args, ":"+string(now.Thinking())) {
				chosen.Thinking = now.Thinking()
			}
			a.remember(chosen)
		}))
}

func (a *app) saveDefaultModel(ref string) {
	provider, id, _ := strings.Cut(ref, "/")
	isDefault := func() bool {
		return a.config.Settings.DefaultProvider == provider && a.config.Settings.DefaultModel == id
	}
	if isDefault() || !a.saveSetting("defaultProvider", provider) || !a.saveSetting("defaultModel", id) {
		return
	}
	notice := "New sessions will use " + strings.TrimSuffix(ref, "/")
	if !isDefault() {
		notice += ", except where a project or a flag sets the model, as here"
	}
	a.transcript.Notice("info", notice+".")
}

// refresh reads what may change with no commit: a new session records its settings only with its first prompt.
func (a *app) refresh() {
	a.inspect(session.Query{Snapshot: true}, func(view session.View) {
		a.snapshot.Model, a.snapshot.Settings = view.Snapshot.Model, view.Snapshot.Settings
	})
}

// stepSettings reads the session and configures it in one job, so that quick presses add up.
// next runs as a job, and gives the new settings, if any, and what to tell the user.
func (a *app) stepSettings(q session.Query, next func(session.View) (settings *session.Settings, hint string)) {
	var chosen *session.Settings
	inOrder(a, func(l *link) (string, error) {
		view, err := l.session.Inspect(l.ctx, q)
		if err != nil {
			return "", err
		}
		settings, hint := next(view)
		if chosen = settings; chosen != nil {
			err = l.perform(session.Action{Kind: session.Configure, Settings: settings})
		}
		return hint, err
	}, func(hint string) {
		if a.view.flash = hint; chosen != nil {
			a.remember(*chosen)
		}
	})
}

// cycled returns the item after (1) or before (-1) an index, wrapping at the
// ends. From the index -1, which is none, that is the first or the last.
func cycled[T any](items []T, at, direction int) T {
	return items[(max(at+direction, -1)+len(items))%len(items)]
}

func (a *app) cycleModel(direction int) {
	patterns := a.settings.EnabledModels
	a.stepSettings(session.Query{Models: true, Snapshot: true}, func(view session.View) (*session.Settings, string) {
		models := slices.DeleteFunc(slices.Clone(view.Models),
			func(model llm.Model) bool { return !config.ModelEnabled(model.Ref(), patterns) })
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
