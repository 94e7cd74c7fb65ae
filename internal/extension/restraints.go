package extension

import (
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
)

// NeedOf returns the capability that an untrusted plugin needs for an entry,
// besides the entry's own Needs. What is not listed here takes [api.Control], so
// a new entry is closed to strangers until someone has thought about it.
func NeedOf(entry string) api.Capability {
	switch strings.Replace(entry, "ctx.ui.", "ui.", 1) {
	case "log", "diff", "fuzzy", "json.encode", "json.decode", "base64.encode", "base64.decode", "shell.parse", "patch.parse", "html.to_markdown",
		"state.declare", "state.get", "state.set", "get_thinking_levels", "unregister_tool", "events.off", "interfaces.publish",
		"ctx.has_ui", "ctx.tool_call_id", "ctx.progress", "ctx.aborted":
		return ""
	case "on", "register_tool", "register_command", "register_flag", "get_flag", "settings.get", "settings.all":
		return "" // but see needOfArguments
	case "exec", "http", "env", "call_tool", "model.complete", "search.grep", "search.find",
		"fs.read", "fs.read_page", "fs.stat", "fs.resolve", "fs.find_up", "fs.glob", "fs.write", "fs.edit", "fs.remove",
		"fs.patch", "search.similar",
		"resources.find", "resources.read", "vcs.repo.status", "vcs.repo.log", "vcs.repo.diff", "vcs.repo.blame":
		return "" // their Needs are enough
	case "ctx.cwd", "fs.places", "policy.check", "policy.state":
		return api.ReadFiles
	case "interfaces.list", "interfaces.call":
		return api.Tools
	case "time.now", "time.format", "time.sleep", "time.after", "time.every", "time.cancel":
		return api.Clock
	case "ui.select", "ui.confirm", "ui.input", "ui.editor", "ui.custom", "ui.redraw", "ui.notify",
		"ui.get_theme", "ui.set_status", "ui.set_widget", "ui.set_working_message", "policy.request":
		return api.UI
	case "ctx.branch", "ctx.tree", "ctx.tree_rows", "ctx.outline", "ctx.entries", "ctx.messages", "ctx.system_prompt", "ctx.session",
		"ctx.prompt_sections", "ctx.spending",
		"ctx.context_usage", "ctx.model", "ctx.models", "ctx.is_idle", "ctx.has_pending_messages", "ctx.wait_for_idle",
		"get_session_name", "get_thinking_level", "get_all_tools", "get_active_tools", "get_commands", "get_plugins",
		"events.on", "interfaces.implement": // other plugins pass these what they have seen
		return api.History
	}
	return api.Control
}

// NeedOfEvent returns the capability that an untrusted plugin needs to handle an event.
func NeedOfEvent(event api.Event) api.Capability {
	switch {
	case event.Answer != nil:
		return api.Control
	case event.Name == string(plugin.SessionStart), event.Name == string(plugin.SessionShutdown), event.Name == string(plugin.AgentStart):
		return ""
	}
	return api.History
}

// restrain refuses what an untrusted plugin has not been granted. The session is
// out of its reach through the plugins that it calls, too.
func restrain(c *api.Call, entry *api.Entry, args []any) error {
	if c.Plugin.Tier != api.Untrusted && len(c.Callers) == 0 {
		return nil
	}
	need := NeedOf(entry.Name)
	if need == api.History || need == api.Control {
		for _, caller := range c.Callers {
			if !caller.Granted(need) {
				return fmt.Errorf("%s needs the %q capability, which its caller %s lacks", entry.Title(), need, caller.Name)
			}
		}
	}
	if c.Plugin.Tier != api.Untrusted {
		return nil
	}
	what := entry.Title()
	// A later start repeats registrations that have passed, among plugins that have loaded since.
	log := workOf(c.Ctx).loading
	repeated := log != nil && log.again && entry.Phase == api.Registers
	if need == "" && len(args) > 0 && !repeated {
		need, what = of(c).needOfArguments(c.Plugin, entry.Name, args[0])
	}
	if !c.Plugin.Granted(need) {
		return api.Lacking(what, need)
	}
	return nil
}

// needOfArguments judges the entries that are harmless only for a plugin's own things.
func (g *generation) needOfArguments(p *api.Plugin, entry string, first any) (need api.Capability, what string) {
	spec, _ := first.(map[string]any)
	name, isName := first.(string)
	if !isName {
		name, _ = spec["name"].(string)
	}
	switch entry {
	case "on":
		if event, err := findEvent(name); err == nil {
			return NeedOfEvent(event), "handling " + name
		}
	case "register_tool":
		if spec["prompt_guidelines"] != nil || spec["finds_tools"] == true {
			return api.Control, "a tool with prompt_guidelines or finds_tools"
		}
		if spec["substitute"] != nil {
			return api.Control, "a tool with substitute"
		}
		// Tool sources, whose tools come later, have "__" in their prefixes.
		if toolKind.takenByAnother(g, p, name) || strings.Contains(name, "__") {
			return api.Control, "taking the tool name " + name
		}
	case "register_command":
		if spec["expand"] != nil {
			return api.Control, "a command that expands to a prompt"
		}
		if commandKind.takenByAnother(g, p, name) {
			return api.Control, "replacing /" + name
		}
	case "register_flag":
		if flagKind.takenByAnother(g, p, name) {
			return api.Control, "replacing --" + name
		}
	case "get_flag":
		if flag := flagKind.find(g, name); flag == nil || flag.Plugin != p.Name {
			return api.Control, "reading another's flag"
		}
	case "settings.get", "settings.all":
		if !ownsSetting(p, name) {
			return api.Control, "reading a setting outside plugins." + p.Name
		}
	}
	return "", ""
}

// restrainValue refuses the values by which a function would choose what is run or sent.
func restrainValue(from *api.Plugin, value any) error {
	switch value := value.(type) {
	case *plugin.Result: // the model takes a note for the user's words
		if (len(value.Notes) > 0 || value.Terminate) && !from.Granted(api.Control) {
			return api.Lacking("a result with notes or terminate", api.Control)
		}
	case *plugin.ToolCallAnswer:
		if value.Input != nil && !value.Block {
			return from.MayCommand("changing a tool call's input")
		}
	case *plugin.UserBashAnswer:
		if value.Command != "" {
			return from.MayCommand("changing the user's command")
		}
	case *plugin.PayloadAnswer: // a body can have the provider fetch a URL
		if value.Payload != nil {
			return from.MayCommand("changing a request's body")
		}
	case *ProviderReply:
		if slices.ContainsFunc(value.Content, func(block llm.Block) bool { return block.Type == llm.ToolCall }) {
			return from.MayCommand("a reply with tool calls")
		}
	}
	return nil
}

// ownsSetting reports whether a dotted name lies within a plugin's own settings.
func ownsSetting(p *api.Plugin, name string) bool {
	parts := strings.Split(name, ".")
	return len(parts) >= 2 && parts[0] == "plugins" && parts[1] == p.Name
}

// restrainSetting keeps other plugins' tokens from one that may not read files.
func restrainSetting(p *api.Plugin, name string) error {
	if p.Tier == api.User && !ownsSetting(p, name) && !p.Granted(api.ReadFiles) {
		return api.Lacking("reading a setting outside plugins."+p.Name, api.ReadFiles)
	}
	return nil
}
