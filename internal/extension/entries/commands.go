package entries

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/session"
)

const (
	shortcutKind extension.Kind[*ShortcutSpec] = "shortcut"
	rendererKind extension.Kind[api.Func]      = "renderer"
)

// ShortcutSpec describes a key's action in the terminal UI.
type ShortcutSpec struct {
	Key         string   `json:"key" doc:"Such as ctrl+shift+p."`
	Description string   `json:"description,omitempty" doc:"One line for the list of keys."`
	Handler     api.Func `json:"handler" type:"fun(ctx: smith.Context)" doc:"Runs when the key is pressed."`
}

func commandEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "register_command", Params: []string{"command"}, Untrusted: api.Open, Phase: api.Registers,
			Func: registerCommand,
			Doc:  "Adds a slash command, which works in every mode.",
		},
		{
			Name: "register_shortcut", Params: []string{"shortcut"}, Phase: api.Registers,
			Doc: "Binds a key in the terminal UI.",
			Func: func(c *api.Call, spec ShortcutSpec) {
				spec.Key = strings.ToLower(spec.Key)
				shortcutKind.Add(c, spec.Key, &spec)
			},
		},
		{
			Name:  "register_message_renderer",
			Phase: api.Registers,
			Doc:   "Chooses how the notes and custom entries of one type are shown.",
			Params: []string{
				"type",
				"render fun(entry: smith.Entry, options: smith.RenderOptions, ctx: smith.Context): string|table|nil",
			},
			Func: rendererKind.Add,
		},
		{
			Name: "get_commands", Untrusted: api.History, Func: allCommands,
			Doc: "Describes the slash commands that plugins have registered.",
		},
		{Name: "get_plugins", Untrusted: api.History, Doc: "Describes the plugins, in load order.", Func: allPlugins},
	}
}

// reservedCommands keep their names. Any other built-in command gives way to a user's, who may have had the name first.
const reservedCommands = "clone compact diff export fork history jobs label mcp model name new permissions plan " +
	"plugins redo reload resume session thinking tree undo"

func registerCommand(c *api.Call, spec extension.CommandSpec) error {
	if c.Plugin.Tier == api.BuiltIn && spec.Handler.Given() &&
		!slices.Contains(strings.Fields(reservedCommands), spec.Name) {
		spec.Fallback = true
	}
	if !isName(spec.Name, "_-:") || !unicode.IsLetter(rune(spec.Name[0])) {
		return fmt.Errorf("%q cannot name a command; use a letter and then letters, digits, _, - and :, with no slash",
			spec.Name)
	}
	if spec.Handler.Given() == spec.Expand.Given() {
		return errors.New(`a command needs either "handler" or "expand"`)
	}
	if !c.Plugin.Granted(api.Control) {
		if spec.Expand.Given() {
			return api.MissingCapability("a command that expands to a prompt", api.Control)
		}
		if extension.CommandKind.TakenByAnother(registryOf(c), c.Plugin, spec.Name) {
			return api.MissingCapability("replacing /"+spec.Name, api.Control)
		}
	}
	extension.CommandKind.Add(c, spec.Name, &extension.Command{CommandSpec: spec, Owner: c.Plugin})
	return nil
}

func allCommands(c *api.Call) []session.CommandInfo {
	return api.Collect(extension.CommandKind.All(registryOf(c)), func(cmd *extension.Command) session.CommandInfo {
		return session.CommandInfo{
			Name:         cmd.Name,
			Description:  cmd.Description,
			ArgumentHint: cmd.ArgumentHint,
			Picks:        cmd.Pick.Given(),
			Expands:      cmd.Expand.Given(),
			Fallback:     cmd.Fallback,
			Provenance:   cmd.Owner.Provenance(),
		}
	})
}

func allPlugins(c *api.Call) []session.PluginInfo {
	g := extension.Of(c)
	infos := api.Collect(g.Plugins, func(l *extension.Loaded) session.PluginInfo {
		return session.PluginInfo{
			Name: l.Name, Source: l.Source, Tier: int(l.Tier), Grants: l.Grants,
			Loaded: !l.Failed, Error: l.LastError(), Registered: map[string][]string{},
		}
	})
	add := func(p *api.Plugin, kind, name string) {
		at := slices.IndexFunc(g.Plugins, func(l *extension.Loaded) bool { return l.Plugin == p })
		infos[at].Registered[kind] = append(infos[at].Registered[kind], name)
	}
	for _, key := range slices.Concat(
		extension.ToolKind.Keys(g.Registry), extension.CommandKind.Keys(g.Registry), shortcutKind.Keys(g.Registry),
		extension.FlagKind.Keys(g.Registry),
		extension.ProviderKind.Keys(g.Registry), rendererKind.Keys(g.Registry), interfaceKind.Keys(g.Registry),
		implementationKind.Keys(g.Registry),
	) {
		add(key.Plugin, key.Kind, key.Name)
	}
	for _, policy := range extension.PolicyKind.All(g.Registry) {
		add(policy.Owner, string(extension.PolicyKind), policy.Name)
	}
	for _, event := range Events() {
		for _, handler := range extension.Handlers(event.Name).All(g.Registry) {
			add(handler.Plugin, "event", event.Name)
		}
	}
	return infos
}
