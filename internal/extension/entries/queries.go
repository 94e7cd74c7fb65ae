package entries

import (
	"encoding/json"
	"strings"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// RenderOptions is a renderer's second argument.
type RenderOptions struct {
	Args map[string]any `json:"args,omitempty" doc:"For a result, the call's arguments."`
}

// answerQuery fills the parts of a view that a frontend asks for.
func answerQuery(c *api.Call, q session.PluginQuery) (view session.PluginView, err error) {
	if q.Commands {
		view.Commands = allCommands(c)
	}
	if q.Tools {
		view.Tools = withRestyling(c, allTools(c))
	}
	if q.Plugins {
		view.Plugins = allPlugins(c)
	}
	if q.UI {
		view.UI, err = describeUI(c)
	}
	if q.Complete != nil && err == nil {
		view.Completions, err = completions(c, q.Complete)
	}
	if q.Render != nil && err == nil {
		view.Component, err = render(c, q.Render)
	}
	if q.Preview != nil && err == nil {
		view.Component, err = previewOption(c, q.Preview)
	}
	if q.Frame != nil && err == nil {
		view.Component, view.Done, err = nextFrame(c, q.Frame)
	}
	if q.Key != "" && err == nil {
		view.KeyTaken, err = offerKey(c, q.Key)
	}
	if q.Editor != nil && !view.KeyTaken && err == nil {
		view.Editor, err = askEditors(c, *q.Editor)
	}
	if q.Pick != "" && err == nil {
		view.Picked, err = pickArguments(c, q.Pick)
	}
	if q.ListKey != nil && err == nil {
		view.List, err = pressListKey(c, q.ListKey)
	}
	if q.Shortcut != "" && err == nil {
		err = pressShortcut(c, q.Shortcut)
	}
	return view, err
}

func describeUI(c *api.Call) (added session.PluginUI, err error) {
	registry := registryOf(c)
	added = session.PluginUI{
		Renderers:  rendererKind.Names(registry),
		Triggers:   api.Collect(completerKind.All(registry), func(a Autocomplete) string { return a.Trigger }),
		HasEditor:  len(editorKind.All(registry)) > 0,
		WantsKeys:  len(keyHandlerKind.All(registry)) > 0,
		ThemePaths: resources(c).ThemePaths,
	}
	for _, spec := range shortcutKind.All(registry) {
		added.Shortcuts = append(added.Shortcuts, session.ShortcutInfo{Key: spec.Key, Description: spec.Description})
	}
	if layout := layoutKind.Find(registry, "layout"); layout != nil {
		added.Layout, err = json.Marshal(layout)
	}
	return added, err
}

func pressShortcut(c *api.Call, key string) error {
	spec := shortcutKind.Find(registryOf(c), key)
	if spec == nil {
		return shortcutKind.Unknown(registryOf(c), key)
	}
	return spec.Handler.Call(c, nil)
}

// pickArguments runs a command's picker. It returns nil if the user cancels.
func pickArguments(c *api.Call, name string) (args *string, err error) {
	spec := extension.CommandKind.Find(registryOf(c), name)
	if spec == nil || !spec.Pick.Given() {
		return new(""), nil
	}
	err = spec.Pick.Call(c, &args)
	return args, err
}

func offerKey(c *api.Call, key string) (taken bool, err error) {
	for _, handler := range keyHandlerKind.All(registryOf(c)) {
		if err := handler.Call(c, &taken, key); taken || err != nil {
			return taken, err
		}
	}
	return false, nil
}

func completions(c *api.Call, q *session.CompleteQuery) ([]session.Completion, error) {
	if q.Command == "" {
		return completeWord(c, q.Text)
	}
	spec := extension.CommandKind.Find(registryOf(c), q.Command)
	if spec == nil || !spec.Complete.Given() {
		return nil, nil
	}
	var found []plugin.Completion
	err := spec.Complete.Call(c, &found, q.Text)
	return api.Collect(found, func(one plugin.Completion) session.Completion { return session.Completion(one) }), err
}

func completeWord(c *api.Call, word string) (all []session.Completion, err error) {
	for _, completer := range completerKind.All(registryOf(c)) {
		var choices []Choice
		if rest, ok := strings.CutPrefix(word, completer.Trigger); ok {
			if err := completer.Complete.Call(c, &choices, rest); err != nil {
				return nil, err
			}
		}
		for _, choice := range choices {
			all = append(all,
				session.Completion{Value: choice.Value, Label: choice.Label, Description: choice.Description})
		}
	}
	return all, nil
}

// render returns a renderer's component, or nil for the frontend's own.
func render(c *api.Call, q *session.RenderQuery) (json.RawMessage, error) {
	if q.Entry != nil {
		return callRenderer(c, rendererKind.Find(registryOf(c), q.Entry.Type), q.Entry, map[string]any{})
	}
	return renderCard(c, q)
}

// argumentTable is empty for arguments that are not a JSON object.
func argumentTable(text string) map[string]any {
	if args, err := api.ParseObject(text); err == nil && args != nil {
		return args
	}
	return map[string]any{}
}

func callRenderer(c *api.Call, renderer api.Func, args ...any) (json.RawMessage, error) {
	if !renderer.Given() {
		return nil, nil
	}
	var component any
	if err := renderer.Call(c, &component, args...); err != nil {
		extension.RecordError(c, renderer.Plugin, err)
		return nil, err
	}
	if component == nil {
		return nil, nil
	}
	return api.ToJSON(component)
}
