package tui

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// plugins is what the loaded plugins add to the UI.
type plugins struct {
	Layout               *ui.Node
	Triggers, ThemePaths []string
	// Input is set if a plugin sees every key first.
	Input bool
	// installed names the plugins that are not built in.
	installed []string
	look      pluginEditor
	registered
}

// registered is the part that plugins also change while a session runs.
type registered struct {
	commands  []session.CommandInfo
	shortcuts []shortcut
	tools     []session.ToolInfo
	renderers []string // entry types
	editor    bool     // a plugin extends the editor
}

type shortcut struct {
	session.ShortcutInfo
	name string // Key, as the terminal names it
}

func describePlugins(l *link) (p plugins, err error) {
	q := session.PluginQuery{Commands: true, Tools: true, Plugins: true, UI: true}
	view, err := session.AskPlugins(l.ctx, l.session, q)
	if errors.Is(err, session.ErrReadOnly) {
		return p, nil
	}
	p.Triggers, p.ThemePaths, p.Input = view.UI.Triggers, view.UI.ThemePaths, view.UI.WantsKeys
	p.registered = registered{commands: view.Commands, tools: view.Tools, renderers: view.UI.Renderers}
	p.editor = view.UI.HasEditor
	if len(view.UI.Layout) > 0 {
		err = json.Unmarshal(view.UI.Layout, &p.Layout)
	}
	for _, info := range view.Plugins {
		if info.Tier > 0 && info.Loaded {
			p.installed = append(p.installed, info.Name)
		}
	}
	for _, s := range view.UI.Shortcuts {
		name, wrong := keymap.Normalize(s.Key)
		if wrong != nil {
			err = errors.Join(err, fmt.Errorf("a plugin's shortcut: %w", wrong))
		}
		p.shortcuts = append(p.shortcuts, shortcut{s, name})
	}
	return p, err
}

// outdatedBy reports whether a command has run, or the model has called a tool that is new.
func (p *plugins) outdatedBy(events []session.Event) bool {
	return slices.ContainsFunc(events, func(event session.Event) bool {
		if event.Type == session.EntryAdded && event.Entry.Message != nil {
			return slices.ContainsFunc(event.Entry.Message.Content, func(block llm.Block) bool {
				return block.Type == llm.ToolCall && p.tool(block.Name).Name == ""
			})
		}
		return event.Type == session.WorkClosed && event.Work.Kind == session.CommandWork
	})
}

func (p *plugins) tool(name string) session.ToolInfo {
	if at := slices.IndexFunc(p.tools, func(t session.ToolInfo) bool { return t.Name == name }); at >= 0 {
		return p.tools[at]
	}
	return session.ToolInfo{}
}
