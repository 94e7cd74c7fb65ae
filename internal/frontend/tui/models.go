package tui

import (
	"slices"
	"strings"

	"smith.example/smith/internal/config"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// chooseModel runs the picker of /model on the models whose names have a prefix.
// With save set, the choice becomes the default.
func (a *app) chooseModel(prefix string, save bool) {
	a.pick("model", prefix, func(ref string) {
		if ref == "" { // A plugin has replaced the command with one that has no picker.
			a.runCommand("/model")
			return
		}
		a.act(session.Action{Kind: session.Configure, Settings: &session.Settings{Model: ref}}, func() {
			if save {
				a.saveDefaultModel(ref)
			}
			a.refresh()
		})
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

// stepSettings reads the session and configures it in one job, so that quick presses add up.
// next runs as a job, and gives the new settings, if any, and what to tell the user.
func (a *app) stepSettings(q session.Query, next func(session.View) (settings *session.Settings, hint string)) {
	inOrder(a, func(l *link) (string, error) {
		view, err := l.session.Inspect(l.ctx, q)
		if err != nil {
			return "", err
		}
		settings, hint := next(view)
		if settings != nil {
			err = l.perform(session.Action{Kind: session.Configure, Settings: settings})
		}
		return hint, err
	}, func(hint string) { a.view.flash = hint })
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
