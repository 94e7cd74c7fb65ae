// Code generated from the API table by `make generate`. DO NOT EDIT.

package smithapi

import (
	"context"
	"encoding/json"

	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Off calls smith.off. Removes a handler or a listener, from the next event.
func (a API) Off(id int) error {
	return a.call.Invoke("off", nil, id)
}

// EventsOn calls smith.events.on. Listens on a channel of the bus that plugins share. Returns an id
// for smith.off.
func (a API) EventsOn(channel string, listener func(ctx context.Context, call plugin.Call, data any) error) (result int, err error) {
	err = a.call.Invoke("events.on", &result, channel, listener)
	return result, err
}

// EventsOff calls smith.events.off. Removes this plugin's listeners on a channel.
func (a API) EventsOff(channel string) error {
	return a.call.Invoke("events.off", nil, channel)
}

// EventsEmit calls smith.events.emit. Calls a channel's listeners in turn. One that fails is
// reported, and the rest still run.
func (a API) EventsEmit(channel string, data any) error {
	return a.call.Invoke("events.emit", nil, channel, optional(data))
}

// RegisterTool calls smith.register_tool. Adds a tool that the model can call.
func (a API) RegisterTool(tool plugin.Tool) error {
	return a.call.Invoke("register_tool", nil, tool)
}

// RegisterPolicy calls smith.register_policy. Adds a security policy, which checks every tool call.
// If one of its functions fails, the call is blocked.
func (a API) RegisterPolicy(policy PolicySpec) error {
	return a.call.Invoke("register_policy", nil, policy)
}

// GetAllTools calls smith.get_all_tools. Describes every tool that may be used, active or not.
func (a API) GetAllTools() (result []session.ToolInfo, err error) {
	err = a.call.Invoke("get_all_tools", &result)
	return result, err
}

// GetToolGuidance calls smith.get_tool_guidance. Lists what the active tools add to the system
// prompt.
func (a API) GetToolGuidance() (result []ToolGuidance, err error) {
	err = a.call.Invoke("get_tool_guidance", &result)
	return result, err
}

// GetActiveTools calls smith.get_active_tools. Names the tools that the model is offered.
func (a API) GetActiveTools() (result []string, err error) {
	err = a.call.Invoke("get_active_tools", &result)
	return result, err
}

// SetActiveTools calls smith.set_active_tools. Chooses the tools that the model is offered, from
// the next round. The session remembers them.
func (a API) SetActiveTools(names []string) error {
	return a.call.Invoke("set_active_tools", nil, names)
}

// CallTool calls smith.call_tool. Calls a tool, active or not, through the policies and handlers.
// It is limited to this plugin's capabilities. Arguments given as JSON text are passed on exactly.
// In a tool that replaces another, its own name calls that one. args is map[string]any or string.
func (a API) CallTool(name string, args any) (result plugin.Result, err error) {
	err = a.call.Invoke("call_tool", &result, name, optional(args))
	return result, err
}

// RegisterToolSource calls smith.register_tool_source. Adds a source of tools that are not known
// yet, such as a server's.
func (a API) RegisterToolSource(source ToolSourceSpec) error {
	return a.call.Invoke("register_tool_source", nil, source)
}

// UnregisterTool calls smith.unregister_tool. Removes one of this plugin's tools.
func (a API) UnregisterTool(name string) error {
	return a.call.Invoke("unregister_tool", nil, name)
}

// RefreshTools calls smith.refresh_tools. Waits until every source has registered its tools. It
// fails with the message of those that could not.
func (a API) RefreshTools() error {
	return a.call.Invoke("refresh_tools", nil)
}

// LoadTools calls smith.load_tools. Offers the model tools that load on demand, from the next round
// and for the rest of the branch.
func (a API) LoadTools(names []string) error {
	return a.call.Invoke("load_tools", nil, names)
}

// RegisterCommand calls smith.register_command. Adds a slash command, which works in every mode.
func (a API) RegisterCommand(command CommandSpec) error {
	return a.call.Invoke("register_command", nil, command)
}

// RegisterShortcut calls smith.register_shortcut. Binds a key in the terminal UI.
func (a API) RegisterShortcut(shortcut ShortcutSpec) error {
	return a.call.Invoke("register_shortcut", nil, shortcut)
}

// RegisterMessageRenderer calls smith.register_message_renderer. Chooses how the notes and custom
// entries of one type are shown.
func (a API) RegisterMessageRenderer(typeArg string, render func(ctx context.Context, call plugin.Call, entry session.Entry, options RenderOptions) (any, error)) error {
	return a.call.Invoke("register_message_renderer", nil, typeArg, render)
}

// GetCommands calls smith.get_commands. Describes the slash commands that plugins have registered.
func (a API) GetCommands() (result []session.CommandInfo, err error) {
	err = a.call.Invoke("get_commands", &result)
	return result, err
}

// GetPlugins calls smith.get_plugins. Describes the plugins, in load order.
func (a API) GetPlugins() (result []session.PluginInfo, err error) {
	err = a.call.Invoke("get_plugins", &result)
	return result, err
}

// RegisterPromptSection calls smith.register_prompt_section. Adds a part to the system prompt.
func (a API) RegisterPromptSection(section SectionSpec) error {
	return a.call.Invoke("register_prompt_section", nil, section)
}

// GetSystem calls smith.get_system. Describes the machine and the repository. It runs no program,
// and is quick in a project of any size.
func (a API) GetSystem() (result SystemInfo, err error) {
	err = a.call.Invoke("get_system", &result)
	return result, err
}

// GetResources calls smith.get_resources. Returns the places for skills, templates and themes that
// options and resources_discover handlers add.
func (a API) GetResources() (result plugin.Resources, err error) {
	err = a.call.Invoke("get_resources", &result)
	return result, err
}

// RegisterFlag calls smith.register_flag. Adds a long flag to the smith command.
func (a API) RegisterFlag(flag FlagSpec) error {
	return a.call.Invoke("register_flag", nil, flag)
}

// GetFlag calls smith.get_flag. Returns the value of a plugin's flag, or of system-prompt,
// append-system-prompt, no-context-files, no-skills or no-prompt-templates.
func (a API) GetFlag(name string, result any) error {
	return a.call.Invoke("get_flag", result, name)
}

// SettingsGet calls smith.settings.get. Returns a setting by its dotted name: its value, else its
// default, else nil. A plugin's own settings are under plugins.NAME; any other needs the capability
// fs.read.
func (a API) SettingsGet(name string, result any) error {
	return a.call.Invoke("settings.get", result, name)
}

// SettingsAll calls smith.settings.all. Returns a setting's value in each source that has one,
// weakest first.
func (a API) SettingsAll(name string) (result []any, err error) {
	err = a.call.Invoke("settings.all", &result, name)
	return result, err
}

// RegisterProvider calls smith.register_provider. Adds a provider of models.
func (a API) RegisterProvider(provider ProviderSpec) error {
	return a.call.Invoke("register_provider", nil, provider)
}

// UnregisterProvider calls smith.unregister_provider. Removes a provider that this plugin added.
func (a API) UnregisterProvider(name string) error {
	return a.call.Invoke("unregister_provider", nil, name)
}

// Emit calls ctx.emit. In a provider's stream function, shows the next piece of the reply's text.
// typeArg is "text" or "thinking".
func (a API) Emit(text string, typeArg llm.BlockType) error {
	return a.call.Invoke("ctx.emit", nil, text, optional(typeArg))
}

// InterfacesPublish calls smith.interfaces.publish. Publishes a named, versioned interface.
func (a API) InterfacesPublish(interfaceArg plugin.Interface) error {
	return a.call.Invoke("interfaces.publish", nil, interfaceArg)
}

// InterfacesImplement calls smith.interfaces.implement. Implements an interface, whichever plugin
// loads first.
func (a API) InterfacesImplement(implementation ImplementationSpec) error {
	return a.call.Invoke("interfaces.implement", nil, implementation)
}

// InterfacesList calls smith.interfaces.list. Lists the implementations that match an interface.
func (a API) InterfacesList(interfaceArg string) (result []ImplementationInfo, err error) {
	err = a.call.Invoke("interfaces.list", &result, interfaceArg)
	return result, err
}

// InterfacesCall calls smith.interfaces.call. Calls a method, and checks its argument and result.
// It is limited to this plugin's capabilities.
func (a API) InterfacesCall(interfaceArg string, implementation string, method string, params any, result any) error {
	return a.call.Invoke("interfaces.call", result, interfaceArg, implementation, method, optional(params))
}

// SendUserMessage calls ctx.send_user_message. Submits a prompt, and returns without waiting for
// the answer. It is never treated as a command.
func (a API) SendUserMessage(content []llm.Block, options SendOptions) error {
	return a.call.Invoke("ctx.send_user_message", nil, content, optional(options))
}

// SendMessage calls ctx.send_message. Adds a note to history for the model to see. It does not
// start a round.
func (a API) SendMessage(note plugin.Note) error {
	return a.call.Invoke("ctx.send_message", nil, note)
}

// AppendEntry calls ctx.append_entry. Adds data to history that no model sees.
func (a API) AppendEntry(typeArg string, data json.RawMessage) error {
	return a.call.Invoke("ctx.append_entry", nil, typeArg, optional(data))
}

// SetSessionName calls ctx.set_session_name. Names the session.
func (a API) SetSessionName(name string) error {
	return a.call.Invoke("ctx.set_session_name", nil, name)
}

// SetModel calls ctx.set_model. Changes the session's model, from the next round.
func (a API) SetModel(pattern string) error {
	return a.call.Invoke("ctx.set_model", nil, pattern)
}

// SetThinkingLevel calls ctx.set_thinking_level. Changes how hard the model reasons, from the next
// round.
func (a API) SetThinkingLevel(level llm.ThinkingLevel) error {
	return a.call.Invoke("ctx.set_thinking_level", nil, level)
}

// GetThinkingLevel calls smith.get_thinking_level. Returns the thinking level, which is empty if
// the provider chooses.
func (a API) GetThinkingLevel() (result llm.ThinkingLevel, err error) {
	err = a.call.Invoke("get_thinking_level", &result)
	return result, err
}

// GetThinkingLevels calls smith.get_thinking_levels. Lists the thinking levels, from least to most.
func (a API) GetThinkingLevels() (result []llm.ThinkingLevel, err error) {
	err = a.call.Invoke("get_thinking_levels", &result)
	return result, err
}

// GetSessionName calls smith.get_session_name. Returns the session's name, which may be empty.
func (a API) GetSessionName() (result string, err error) {
	err = a.call.Invoke("get_session_name", &result)
	return result, err
}

// SetCheck calls smith.set_check. Sets the command that must pass before a run is done, as /until
// does. off removes it.
func (a API) SetCheck(command string) error {
	return a.call.Invoke("set_check", nil, command)
}

// SetLabel calls smith.set_label. Labels an entry; nil removes its label.
func (a API) SetLabel(entry session.EntryID, label string) error {
	return a.call.Invoke("set_label", nil, entry, optional(label))
}

// ModelComplete calls smith.model.complete. Asks a model, outside the conversation and with
// retries. The cost is the session's. A provider's failure begins with its kind, such as overflow:
// .
func (a API) ModelComplete(request ModelRequest) (result ModelReply, err error) {
	err = a.call.Invoke("model.complete", &result, request)
	return result, err
}

// ModelFollowUp calls smith.model.follow_up. Is model.complete with the conversation's last request
// before the prompt, read from the provider's cache. History does not change, and no call is run.
// It fails at no cost if that request is not cached, or ends before the entry through.
func (a API) ModelFollowUp(prompt string, through session.EntryID) (result ModelReply, err error) {
	err = a.call.Invoke("model.follow_up", &result, prompt, optional(through))
	return result, err
}

// AgentRun calls smith.agent.run. Runs a prompt in a child session, and waits for the answer. Its
// progress, dialogs, cost and changes count as the caller's. It has tools only if this plugin has
// the capability tools, and they are limited to this plugin's capabilities.
func (a API) AgentRun(task plugin.Delegation) (result plugin.Delegated, err error) {
	err = a.call.Invoke("agent.run", &result, task)
	return result, err
}

// AgentRunAll calls smith.agent.run_all. Is agent.run for several tasks side by side. It returns
// their ends in the order of the tasks.
func (a API) AgentRunAll(group TaskGroup) (result []plugin.Delegated, err error) {
	err = a.call.Invoke("agent.run_all", &result, group)
	return result, err
}

// FindModel calls ctx.find_model. Returns the model that a pattern names, as for --model.
func (a API) FindModel(pattern string) (result llm.Model, err error) {
	err = a.call.Invoke("ctx.find_model", &result, pattern)
	return result, err
}

// ResumeWith calls ctx.resume_with. In a command, records that if a crash cuts it off, resuming the
// session runs it again with these arguments. A later prompt cancels that.
func (a API) ResumeWith(args string) error {
	return a.call.Invoke("ctx.resume_with", nil, args)
}

// AgentDepth calls smith.agent.depth. Returns 0 in the user's session, 1 in its children, and so
// on.
func (a API) AgentDepth() (result int, err error) {
	err = a.call.Invoke("agent.depth", &result)
	return result, err
}

// AgentName calls smith.agent.name. Returns the name that a child was given, such as its profile's.
// It may be empty.
func (a API) AgentName() (result string, err error) {
	err = a.call.Invoke("agent.name", &result)
	return result, err
}

// JobsStart calls smith.jobs.start. Starts background work, and returns its id. It has this call's
// capabilities, survives an abort and a reload, and ends with the session's process.
func (a API) JobsStart(job JobSpec) (result session.WorkID, err error) {
	err = a.call.Invoke("jobs.start", &result, job)
	return result, err
}

// JobsList calls smith.jobs.list. Lists the jobs that run, and the latest that have ended.
func (a API) JobsList() (result []Job, err error) {
	err = a.call.Invoke("jobs.list", &result)
	return result, err
}

// JobsWait calls smith.jobs.wait. Returns a job once it has ended, the time is up or, if no text is
// given, it waits for input.
func (a API) JobsWait(id string, wait JobWait) (result Job, err error) {
	err = a.call.Invoke("jobs.wait", &result, id, wait)
	return result, err
}

// JobsInput calls smith.jobs.input. Types into a job's terminal, and then is jobs.wait. A line
// break is Enter. It is an effect of this call, and undo counts what the job changes from now on as
// this call's.
func (a API) JobsInput(id string, keys string, wait JobWait) (result Job, err error) {
	err = a.call.Invoke("jobs.input", &result, id, keys, wait)
	return result, err
}

// JobsMoveToBackground calls smith.jobs.move_to_background. Has the commands that run with as_job
// become jobs, and returns how many there are.
func (a API) JobsMoveToBackground() (result int, err error) {
	err = a.call.Invoke("jobs.move_to_background", &result)
	return result, err
}

// JobsStop calls smith.jobs.stop. Stops a job, and returns it.
func (a API) JobsStop(id string) (result Job, err error) {
	err = a.call.Invoke("jobs.stop", &result, id)
	return result, err
}

// RunScript calls smith.run_script. Runs Lua in a confined process of its own, within the limits of
// a user's plugin and with no capability. Returns the chunk's value.
func (a API) RunScript(script Script, result any) error {
	return a.call.Invoke("run_script", result, script)
}

// StateDeclare calls smith.state.declare. Gives a key of state its scope, fork policy and version.
// A key works without this.
func (a API) StateDeclare(key StateSpec) error {
	return a.call.Invoke("state.declare", nil, key)
}

// StateGet calls smith.state.get. Returns a value of this plugin's state, or nil. scope is
// "session" or "branch" or "work".
func (a API) StateGet(name string, scope session.StateScope, result any) error {
	return a.call.Invoke("state.get", result, name, optional(scope))
}

// StateSet calls smith.state.set. Sets a value; nil deletes it. It is committed with the result of
// the work, and rolled back if the handler fails. scope is "session" or "branch" or "work".
func (a API) StateSet(name string, value any, scope session.StateScope) error {
	return a.call.Invoke("state.set", nil, name, optional(value), optional(scope))
}

// StorageGet calls smith.storage.get. Returns a value that this plugin has stored, in any session,
// or nil.
func (a API) StorageGet(key string, result any) error {
	return a.call.Invoke("storage.get", result, key)
}

// StorageKeys calls smith.storage.keys. Lists this plugin's keys, in order.
func (a API) StorageKeys() (result []string, err error) {
	err = a.call.Invoke("storage.keys", &result)
	return result, err
}

// StorageSet calls smith.storage.set. Stores a value, which is on disk when this returns; nil
// deletes it. It is never rolled back.
func (a API) StorageSet(key string, value any) error {
	return a.call.Invoke("storage.set", nil, key, optional(value))
}

// StorageUpdate calls smith.storage.update. Stores and returns what a function makes of a value. If
// another call or another smith changes the value meanwhile, the function is called again.
func (a API) StorageUpdate(key string, change func(ctx context.Context, call plugin.Call, value any) (any, error), result any) error {
	return a.call.Invoke("storage.update", result, key, change)
}

// FSReadOwn calls smith.fs.read_own. Returns a file of this plugin's folder, by its path there.
// Hidden files are refused.
func (a API) FSReadOwn(path string) (result []byte, err error) {
	err = a.call.Invoke("fs.read_own", &result, path)
	return result, err
}

// TimeNow calls smith.time.now. Returns the time, in milliseconds since 1970.
func (a API) TimeNow() (result int64, err error) {
	err = a.call.Invoke("time.now", &result)
	return result, err
}

// TimeFormat calls smith.time.format. Formats a time in the local zone, as RFC 3339.
func (a API) TimeFormat(milliseconds int64) (result string, err error) {
	err = a.call.Invoke("time.format", &result, milliseconds)
	return result, err
}

// TimeSleep calls smith.time.sleep. Waits, without blocking the plugin's other calls.
func (a API) TimeSleep(milliseconds float64) error {
	return a.call.Invoke("time.sleep", nil, milliseconds)
}

// TimeAfter calls smith.time.after. Calls a function once, later. Returns the timer's id. Timers
// end at a reload, and when the session closes.
func (a API) TimeAfter(milliseconds float64, callback func(ctx context.Context, call plugin.Call) error) (result int, err error) {
	err = a.call.Invoke("time.after", &result, milliseconds, callback)
	return result, err
}

// TimeEvery calls smith.time.every. Calls a function repeatedly, until it fails or is cancelled.
// Returns the timer's id.
func (a API) TimeEvery(milliseconds float64, callback func(ctx context.Context, call plugin.Call) error) (result int, err error) {
	err = a.call.Invoke("time.every", &result, milliseconds, callback)
	return result, err
}

// TimeCancel calls smith.time.cancel. Cancels a timer.
func (a API) TimeCancel(timer int) error {
	return a.call.Invoke("time.cancel", nil, timer)
}

// Diff calls smith.diff. Compares two texts line by line.
func (a API) Diff(before string, after string, options DiffOptions) (result *TextDiff, err error) {
	err = a.call.Invoke("diff", &result, before, after, optional(options))
	return result, err
}

// Fuzzy calls smith.fuzzy. Returns the items that contain the query's characters in order, best
// first. An empty query gives all, in their order.
func (a API) Fuzzy(query string, items []string, limit int) (result []FuzzyMatch, err error) {
	err = a.call.Invoke("fuzzy", &result, query, items, optional(limit))
	return result, err
}

// ShellParse calls smith.shell.parse. Lists every command that a line would run, including those in
// pipes, substitutions and sh -c.
func (a API) ShellParse(line string) (result []Part, err error) {
	err = a.call.Invoke("shell.parse", &result, line)
	return result, err
}

// FSRead calls smith.fs.read. Returns a file's bytes. Like all of smith.fs, it takes paths from the
// working directory, follows symlinks, and obeys the sandbox's policy.
func (a API) FSRead(path string) (result []byte, err error) {
	err = a.call.Invoke("fs.read", &result, path)
	return result, err
}

// FSReadPage calls smith.fs.read_page. Returns some lines of a text file of any size, or an image
// scaled for a model. Binary files are refused.
func (a API) FSReadPage(path string, rangeArg PageRange) (result *FilePage, err error) {
	err = a.call.Invoke("fs.read_page", &result, path, optional(rangeArg))
	return result, err
}

// FSStat calls smith.fs.stat. Describes a file or directory, and fails if there is none.
func (a API) FSStat(path string) (result FileInfo, err error) {
	err = a.call.Invoke("fs.stat", &result, path)
	return result, err
}

// FSResolve calls smith.fs.resolve. Returns the absolute path, free of symlinks, that a path leads
// to. It need not exist.
func (a API) FSResolve(path string) (result string, err error) {
	err = a.call.Invoke("fs.resolve", &result, path)
	return result, err
}

// FSGlob calls smith.fs.glob. Lists the paths that match a shell pattern with *, ? or [], starting
// in dir. Unlike smith.search, it does not use ignore files.
func (a API) FSGlob(pattern string, dir string) (result []string, err error) {
	err = a.call.Invoke("fs.glob", &result, pattern, optional(dir))
	return result, err
}

// FSFindUp calls smith.fs.find_up. Returns the first of the named files in each directory from top
// (default /) down to dir, outermost first.
func (a API) FSFindUp(names []string, dir string, top string) (result []string, err error) {
	err = a.call.Invoke("fs.find_up", &result, names, dir, optional(top))
	return result, err
}

// FSPlaces calls smith.fs.places. Returns the directories that smith works with.
func (a API) FSPlaces() (result Places, err error) {
	err = a.call.Invoke("fs.places", &result)
	return result, err
}

// FSWrite calls smith.fs.write. Creates or replaces a file, with any missing directories. The write
// is recorded, atomic and durable, and keeps the file's mode and owner.
func (a API) FSWrite(path string, content []byte, options WriteOptions) (result *FileChange, err error) {
	err = a.call.Invoke("fs.write", &result, path, content, optional(options))
	return result, err
}

// FSEdit calls smith.fs.edit. Makes all of the replacements in a text file, or none. Each old text
// must be in one place of the original, unless it is for all; line endings, and if there is no
// exact match also trailing blanks and typographic characters, need not match. It needs fs.read
// too.
func (a API) FSEdit(path string, edits []FileEdit, options ChangeOptions) (result *FileChange, err error) {
	err = a.call.Invoke("fs.edit", &result, path, edits, optional(options))
	return result, err
}

// FSRemove calls smith.fs.remove. Removes a file; given a symlink, the file that it leads to.
func (a API) FSRemove(path string, options ChangeOptions) (result *FileChange, err error) {
	err = a.call.Invoke("fs.remove", &result, path, optional(options))
	return result, err
}

// FSPatch calls smith.fs.patch. Applies a patch in the format of apply_patch to all of its files,
// or to none. It needs fs.read too.
func (a API) FSPatch(patch string, options PatchOptions) (result []*FileChange, err error) {
	err = a.call.Invoke("fs.patch", &result, patch, optional(options))
	return result, err
}

// PatchParse calls smith.patch.parse. Reads a patch in the format of apply_patch.
func (a API) PatchParse(patch string) (result []FilePatch, err error) {
	err = a.call.Invoke("patch.parse", &result, patch)
	return result, err
}

// SearchGrep calls smith.search.grep. Finds the lines that match a regular expression, in a file or
// a tree. It skips ignored and binary files, .git, symlinks, and what the policy hides.
func (a API) SearchGrep(pattern string, options GrepOptions) (result FoundLines, err error) {
	err = a.call.Invoke("search.grep", &result, pattern, optional(options))
	return result, err
}

// SearchFind calls smith.search.find. Lists the files and directories in a tree, without ignored
// ones and .git.
func (a API) SearchFind(options SearchOptions) (result FoundPaths, err error) {
	err = a.call.Invoke("search.find", &result, optional(options))
	return result, err
}

// SearchSimilar calls smith.search.similar. Suggests paths that are like one that does not exist.
// For a path that exists, it finds nothing.
func (a API) SearchSimilar(path string, options SimilarOptions) (result SimilarPaths, err error) {
	err = a.call.Invoke("search.similar", &result, path, optional(options))
	return result, err
}

// ResourcesFind calls smith.resources.find. Lists the Markdown files of a kind, such as skills,
// with their front matter: those in the query's paths, in the setting of that name, in the folder
// of that name in a trusted project's .smith/ and .pi/, and in the user's.
func (a API) ResourcesFind(kind string, query ResourceQuery) (result FoundResources, err error) {
	err = a.call.Invoke("resources.find", &result, kind, optional(query))
	return result, err
}

// ResourcesRead calls smith.resources.read. Returns a Markdown file's front matter and body. A
// field that is not strict YAML is taken as text.
func (a API) ResourcesRead(path string) (result Resource, err error) {
	err = a.call.Invoke("resources.read", &result, path)
	return result, err
}

// ResourcesInstructions calls smith.resources.instructions. Lists the files of instructions for the
// system prompt, such as AGENTS.md, with their imports. Given a path, lists the further ones that
// apply to it.
func (a API) ResourcesInstructions(path string) (result FoundInstructions, err error) {
	err = a.call.Invoke("resources.instructions", &result, optional(path))
	return result, err
}

// ResourcesPermissions calls smith.resources.permissions. Lists the permission rules in effect from
// Claude Code's and Codex's files.
func (a API) ResourcesPermissions() (result []PermissionRule, err error) {
	err = a.call.Invoke("resources.permissions", &result)
	return result, err
}

// ResourcesHooks calls smith.resources.hooks. Lists the trusted hooks in those files: all, an
// event's, or those whose matcher also fits a name.
func (a API) ResourcesHooks(event string, names []string) (result []ShellHook, err error) {
	err = a.call.Invoke("resources.hooks", &result, optional(event), optional(names))
	return result, err
}

// FSMatch calls smith.fs.match. Returns whether a path fits a pattern with *, **, ?, [] or {}. It
// reads no file.
func (a API) FSMatch(pattern string, path string) (result bool, err error) {
	err = a.call.Invoke("fs.match", &result, pattern, path)
	return result, err
}

// Exec calls smith.exec. Runs a shell line, or a program with its arguments, in the sandbox. A
// command that fails is a result; nil means that it could not run. The capability exec:PROGRAM
// allows only that program, given as a list. command is string or []string.
func (a API) Exec(command any, options ExecOptions) (result ExecResult, err error) {
	err = a.call.Invoke("exec", &result, command, optional(options))
	return result, err
}

// HTTP calls smith.http. Makes an HTTP request. The capability http:HOST allows that host; with
// http the user is asked for each host, unless the network is allowed.
func (a API) HTTP(request HTTPRequest) (result HTTPResponse, err error) {
	err = a.call.Invoke("http", &result, request)
	return result, err
}

// Env calls smith.env. Returns an environment variable, or nil. One that looks secret needs the
// capability env:NAME.
func (a API) Env(name string) (result *string, err error) {
	err = a.call.Invoke("env", &result, name)
	return result, err
}

// PolicyCheck calls smith.policy.check. Resolves a path, and says whether the access is allowed,
// would be asked or is denied. access is "read" or "write".
func (a API) PolicyCheck(access string, path string) (result Decision, err error) {
	err = a.call.Invoke("policy.check", &result, access, path)
	return result, err
}

// PolicyRequest calls smith.policy.request. Asks the user for rules such as net, port:5432,
// write:PATH or run:COMMAND, unless they are granted. The message of a refusal is meant for the
// model.
func (a API) PolicyRequest(rules []string, why string) error {
	return a.call.Invoke("policy.request", nil, rules, why)
}

// PolicyRequestUnsandboxed calls smith.policy.request_unsandboxed. Asks now for a shell line that
// this call, or a job that it starts, will run with the option unsandboxed of smith.exec. The
// answer serves one run.
func (a API) PolicyRequestUnsandboxed(command string) error {
	return a.call.Invoke("policy.request_unsandboxed", nil, command)
}

// PolicyState calls smith.policy.state. Returns the policy's current state.
func (a API) PolicyState() (result PolicyState, err error) {
	err = a.call.Invoke("policy.state", &result)
	return result, err
}

// PolicySetReadOnly calls smith.policy.set_read_only. Turns read-only mode on or off, for file
// tools, commands and plugins alike. Turning it on ends the processes of earlier commands. Turning
// it off needs the capability fs.write.
func (a API) PolicySetReadOnly(on bool) error {
	return a.call.Invoke("policy.set_read_only", nil, on)
}

// VCSOperations calls smith.vcs.operations. Lists the project's undo log, oldest first. A tool
// result's entry has the ids of its own in operations.
func (a API) VCSOperations(filter OperationFilter) (result []OperationSummary, err error) {
	err = a.call.Invoke("vcs.operations", &result, optional(filter))
	return result, err
}

// VCSDiff calls smith.vcs.diff. Returns the net change along a span. For what operations did, give
// them as apply.
func (a API) VCSDiff(span Span) (result Diff, err error) {
	err = a.call.Invoke("vcs.diff", &result, span)
	return result, err
}

// VCSInterdiff calls smith.vcs.interdiff. Returns how what the second operations did differs from
// what the first did, apart from where each began.
func (a API) VCSInterdiff(first []string, second []string) (result Diff, err error) {
	err = a.call.Invoke("vcs.interdiff", &result, first, second)
	return result, err
}

// VCSEvolog calls smith.vcs.evolog. Lists the changes to a file or folder, newest first, those made
// outside smith included. The default limit is 20.
func (a API) VCSEvolog(path string, limit int) (result []Revision, err error) {
	err = a.call.Invoke("vcs.evolog", &result, path, optional(limit))
	return result, err
}

// VCSFile calls smith.vcs.file. Returns a file's bytes as they were when an operation ended, or
// just before it.
func (a API) VCSFile(operation string, path string, before bool) (result []byte, err error) {
	err = a.call.Invoke("vcs.file", &result, operation, path, optional(before))
	return result, err
}

// VCSUncovered calls smith.vcs.uncovered. Returns something at or under a path that undo could not
// bring back if a command destroyed it, or nil. Under the monitor there is none. Ignored files and
// a repository's history count only with all.
func (a API) VCSUncovered(path string, all bool) (result *string, err error) {
	err = a.call.Invoke("vcs.uncovered", &result, path, optional(all))
	return result, err
}

// VCSRestore calls smith.vcs.restore. Takes the files along a span, and keeps other edits: they are
// merged, or the file is left. It is an operation itself.
func (a API) VCSRestore(request RestoreRequest) (result Restored, err error) {
	err = a.call.Invoke("vcs.restore", &result, request)
	return result, err
}

// VCSRepoStatus calls smith.vcs.repo.status. Returns the state of the user's repository. Like all
// of smith.vcs.repo, it runs their git or jj in the sandbox, and writes nothing.
func (a API) VCSRepoStatus() (result Status, err error) {
	err = a.call.Invoke("vcs.repo.status", &result)
	return result, err
}

// VCSRepoLog calls smith.vcs.repo.log. Lists the commits that lead to a revision, newest first.
func (a API) VCSRepoLog(query RepoQuery) (result []Commit, err error) {
	err = a.call.Invoke("vcs.repo.log", &result, optional(query))
	return result, err
}

// VCSRepoDiff calls smith.vcs.repo.diff. Returns what a revision changed, or with none, what is not
// yet committed.
func (a API) VCSRepoDiff(query RepoQuery) (result []VcsFilePatch, err error) {
	err = a.call.Invoke("vcs.repo.diff", &result, optional(query))
	return result, err
}

// VCSRepoBlame calls smith.vcs.repo.blame. Returns each line of the file at path, with the commit
// that last changed it.
func (a API) VCSRepoBlame(query RepoQuery) (result []BlameLine, err error) {
	err = a.call.Invoke("vcs.repo.blame", &result, query)
	return result, err
}

// TreesCreate calls smith.trees.create. Makes a separate tree: a copy of the project as it is now,
// or as it would be after reverting and applying operations. If there is one of that name, it
// returns that as it is.
func (a API) TreesCreate(request WorktreeRequest) (result Worktree, err error) {
	err = a.call.Invoke("trees.create", &result, request)
	return result, err
}

// TreesList calls smith.trees.list. Lists the project's separate trees, oldest first. If quick, it
// reads none of their files, and unmerged is empty.
func (a API) TreesList(quick bool) (result []WorktreeStatus, err error) {
	err = a.call.Invoke("trees.list", &result, optional(quick))
	return result, err
}

// TreesDiff calls smith.trees.diff. Returns what has changed in a tree since it was made.
func (a API) TreesDiff(name string) (result Diff, err error) {
	err = a.call.Invoke("trees.diff", &result, name)
	return result, err
}

// TreesExec calls smith.trees.exec. Is smith.exec in a tree, whose sandbox cannot write to the
// project. What the command leaves running ends with it. command is string or []string.
func (a API) TreesExec(name string, command any, options ExecOptions) (result ExecResult, err error) {
	err = a.call.Invoke("trees.exec", &result, name, command, optional(options))
	return result, err
}

// TreesMerge calls smith.trees.merge. Brings a tree's changes into the project by a three-way
// merge, as one operation. If anything conflicts, nothing changes. With command, the line that the
// user typed, the merge is recorded before it begins, and /undo takes it back as it does a prompt.
func (a API) TreesMerge(name string, command string) (result WorktreeMerge, err error) {
	err = a.call.Invoke("trees.merge", &result, name, optional(command))
	return result, err
}

// TreesRemove calls smith.trees.remove. Removes a tree that is not in use. One with unmerged work
// stays, unless force is set.
func (a API) TreesRemove(name string, force bool) (result WorktreeRemoval, err error) {
	err = a.call.Invoke("trees.remove", &result, name, optional(force))
	return result, err
}

// UISelect calls ctx.ui.select. Offers a list that can be filtered, and returns the chosen value.
// Like every dialog, it returns nil if the user cancels, and at once if there is no UI.
func (a API) UISelect(dialog SelectDialog, options []Choice) (result *string, err error) {
	err = a.call.Invoke("ctx.ui.select", &result, dialog, optional(options))
	return result, err
}

// UIPermission calls ctx.ui.permission. Asks for a decision, and returns the chosen value. Keys
// that were already being typed do not answer it. Ctrl+A takes the first option, so put the
// narrowest approval first.
func (a API) UIPermission(dialog SelectDialog, options []Choice) (result *string, err error) {
	err = a.call.Invoke("ctx.ui.permission", &result, dialog, optional(options))
	return result, err
}

// UIConfirm calls ctx.ui.confirm. Asks a question, and returns true for yes and false for no.
func (a API) UIConfirm(question Question, message string) (result *bool, err error) {
	err = a.call.Invoke("ctx.ui.confirm", &result, question, optional(message))
	return result, err
}

// UIInput calls ctx.ui.input. Asks for one line.
func (a API) UIInput(dialog TextDialog, placeholder string) (result *string, err error) {
	err = a.call.Invoke("ctx.ui.input", &result, dialog, optional(placeholder))
	return result, err
}

// UIEditor calls ctx.ui.editor. Asks the user to write or edit several lines.
func (a API) UIEditor(dialog TextDialog, text string) (result *string, err error) {
	err = a.call.Invoke("ctx.ui.editor", &result, dialog, optional(text))
	return result, err
}

// UICustom calls ctx.ui.custom. Shows a component in the editor's place or as an overlay, until it
// has a result or the user presses Esc.
func (a API) UICustom(dialog CustomDialog, result any) error {
	return a.call.Invoke("ctx.ui.custom", result, dialog)
}

// UIGetEditorText calls ctx.ui.get_editor_text. Returns the editor's text, or nil if there is no
// UI.
func (a API) UIGetEditorText() (result *string, err error) {
	err = a.call.Invoke("ctx.ui.get_editor_text", &result)
	return result, err
}

// UIGetTheme calls ctx.ui.get_theme. Returns the theme's name, or nil if there is no UI.
func (a API) UIGetTheme() (result *string, err error) {
	err = a.call.Invoke("ctx.ui.get_theme", &result)
	return result, err
}

// UINotify calls ctx.ui.notify. Shows a message in the transcript. No model sees it. level is
// "info" or "warning" or "error".
func (a API) UINotify(text string, level string) error {
	return a.call.Invoke("ctx.ui.notify", nil, text, optional(level))
}

// UISetStatus calls ctx.ui.set_status. Shows a short status in the footer, under a key; nil removes
// it. component is string or map[string]any.
func (a API) UISetStatus(key string, component any) error {
	return a.call.Invoke("ctx.ui.set_status", nil, key, optional(component))
}

// UISetWidget calls ctx.ui.set_widget. Shows a component beside the editor, under a key; nil
// removes it. component is string or map[string]any.
func (a API) UISetWidget(key string, component any, options WidgetOptions) error {
	return a.call.Invoke("ctx.ui.set_widget", nil, key, optional(component), optional(options))
}

// UISetHeader calls ctx.ui.set_header. Replaces the header; nil restores it. component is string or
// map[string]any.
func (a API) UISetHeader(component any) error {
	return a.call.Invoke("ctx.ui.set_header", nil, optional(component))
}

// UISetFooter calls ctx.ui.set_footer. Replaces the footer; nil restores it. component is string or
// map[string]any.
func (a API) UISetFooter(component any) error {
	return a.call.Invoke("ctx.ui.set_footer", nil, optional(component))
}

// UISetWorkingMessage calls ctx.ui.set_working_message. Replaces the word that shows while the
// agent works; nil restores it.
func (a API) UISetWorkingMessage(text string) error {
	return a.call.Invoke("ctx.ui.set_working_message", nil, optional(text))
}

// UISetWorkingIndicator calls ctx.ui.set_working_indicator. Replaces the spinner with components
// that show for 100 ms each. No frames hide it; nil restores it. frames is (string or
// map[string]any)[].
func (a API) UISetWorkingIndicator(frames any) error {
	return a.call.Invoke("ctx.ui.set_working_indicator", nil, optional(frames))
}

// UISetTitle calls ctx.ui.set_title. Sets the window's title; nil restores it.
func (a API) UISetTitle(text string) error {
	return a.call.Invoke("ctx.ui.set_title", nil, optional(text))
}

// UISetTheme calls ctx.ui.set_theme. Switches to a theme, without saving the choice.
func (a API) UISetTheme(name string) error {
	return a.call.Invoke("ctx.ui.set_theme", nil, name)
}

// UISetEditorText calls ctx.ui.set_editor_text. Replaces the editor's text. The user's undo key
// brings the old text back.
func (a API) UISetEditorText(text string) error {
	return a.call.Invoke("ctx.ui.set_editor_text", nil, text)
}

// UIEditPrompt calls ctx.ui.edit_prompt. Puts an earlier prompt in the editor, with its images,
// before any draft.
func (a API) UIEditPrompt(entry session.EntryID) error {
	return a.call.Invoke("ctx.ui.edit_prompt", nil, entry)
}

// UIPasteToEditor calls ctx.ui.paste_to_editor. Inserts text in the editor, as a paste would.
func (a API) UIPasteToEditor(text string) error {
	return a.call.Invoke("ctx.ui.paste_to_editor", nil, text)
}

// UIRedraw calls ctx.ui.redraw. Renders the open custom component and the editor again, after a
// change that no key caused.
func (a API) UIRedraw() error {
	return a.call.Invoke("ctx.ui.redraw", nil)
}

// UIRun calls ctx.ui.run. Hands the terminal to a shell line, or a program with its arguments,
// until it ends. It runs outside the sandbox, and undo does not see it. A command that fails is a
// result; nil means that it could not run. Not for untrusted plugins. command is string or
// []string.
func (a API) UIRun(command any, options RunOptions) (result RunResult, err error) {
	err = a.call.Invoke("ctx.ui.run", &result, command, optional(options))
	return result, err
}

// UIGetScreen calls ctx.ui.get_screen. Returns the window's size and the theme's colours, or nil if
// there is no UI.
func (a API) UIGetScreen() (result *ScreenInfo, err error) {
	err = a.call.Invoke("ctx.ui.get_screen", &result)
	return result, err
}

// UIAlert calls ctx.ui.alert. Rings the bell or sends a desktop notification, as the setting notify
// says, unless the terminal has the focus.
func (a API) UIAlert(text string) error {
	return a.call.Invoke("ctx.ui.alert", nil, text)
}

// Log calls smith.log. Shows the user a line, as print does.
func (a API) Log(text string) error {
	return a.call.Invoke("log", nil, text)
}

// UISetLayout calls smith.ui.set_layout. Replaces the layout: a column of components and slots,
// with the transcript and then the editor among them. layout is map[string]any.
func (a API) UISetLayout(layout any) error {
	return a.call.Invoke("ui.set_layout", nil, layout)
}

// UISetEditor calls smith.ui.set_editor. Wraps or replaces the prompt editor: its keys, its look or
// both. Several plugins can; nil removes this one's.
func (a API) UISetEditor(editor *EditorSpec) error {
	return a.call.Invoke("ui.set_editor", nil, optional(editor))
}

// UISetToolRenderer calls smith.ui.set_tool_renderer. Restyles the card of any tool, without
// replacing the tool.
func (a API) UISetToolRenderer(renderer ToolRenderer) error {
	return a.call.Invoke("ui.set_tool_renderer", nil, renderer)
}

// UIAddAutocomplete calls smith.ui.add_autocomplete. Completes the words in the editor that begin
// with a trigger.
func (a API) UIAddAutocomplete(provider Autocomplete) error {
	return a.call.Invoke("ui.add_autocomplete", nil, provider)
}

// UIOnTerminalInput calls smith.ui.on_terminal_input. Sees each key, by name, before the editor
// does, and consumes it by returning true.
func (a API) UIOnTerminalInput(handler func(ctx context.Context, call plugin.Call, key string) (bool, error)) error {
	return a.call.Invoke("ui.on_terminal_input", nil, handler)
}

// Cwd calls ctx.cwd. Returns the working directory.
func (a API) Cwd() (result string, err error) {
	err = a.call.Invoke("ctx.cwd", &result)
	return result, err
}

// HasUI calls ctx.has_ui. Returns whether a user is there to answer dialogs.
func (a API) HasUI() (result bool, err error) {
	err = a.call.Invoke("ctx.has_ui", &result)
	return result, err
}

// Model calls ctx.model. Returns the session's model, or nil if it has none yet.
func (a API) Model() (result *llm.Model, err error) {
	err = a.call.Invoke("ctx.model", &result)
	return result, err
}

// Models calls ctx.models. Lists the models that can be used.
func (a API) Models() (result []llm.Model, err error) {
	err = a.call.Invoke("ctx.models", &result)
	return result, err
}

// SystemPrompt calls ctx.system_prompt. Returns the system prompt of the last request, or else of
// the next.
func (a API) SystemPrompt() (result string, err error) {
	err = a.call.Invoke("ctx.system_prompt", &result)
	return result, err
}

// ContextUsage calls ctx.context_usage. Returns how full the context is.
func (a API) ContextUsage() (result ContextUsage, err error) {
	err = a.call.Invoke("ctx.context_usage", &result)
	return result, err
}

// Session calls ctx.session. Describes the session.
func (a API) Session() (result SessionInfo, err error) {
	err = a.call.Invoke("ctx.session", &result)
	return result, err
}

// IsIdle calls ctx.is_idle. Returns whether the agent has nothing running.
func (a API) IsIdle() (result bool, err error) {
	err = a.call.Invoke("ctx.is_idle", &result)
	return result, err
}

// Work calls ctx.work. Lists the unfinished work, including any that a crash interrupted.
func (a API) Work() (result []session.Work, err error) {
	err = a.call.Invoke("ctx.work", &result)
	return result, err
}

// Abandon calls ctx.abandon. Ends the work that a crash interrupted, if there is any. Each of its
// calls gets a result.
func (a API) Abandon() error {
	return a.call.Invoke("ctx.abandon", nil)
}

// HasPendingMessages calls ctx.has_pending_messages. Returns whether prompts wait in the queue.
func (a API) HasPendingMessages() (result bool, err error) {
	err = a.call.Invoke("ctx.has_pending_messages", &result)
	return result, err
}

// Branch calls ctx.branch. Returns a page of history, oldest first. For the page before it, ask
// again from its first entry's parent.
func (a API) Branch(page session.Page) (result []*session.Entry, err error) {
	err = a.call.Invoke("ctx.branch", &result, optional(page))
	return result, err
}

// Tree calls ctx.tree. Outlines every entry of every branch. It reads the whole session file.
func (a API) Tree() (result []session.Node, err error) {
	err = a.call.Invoke("ctx.tree", &result)
	return result, err
}

// TreeRows calls ctx.tree_rows. Lays out ctx.tree depth first, for drawing. With a list of ids, it
// shows only those entries.
func (a API) TreeRows(only []session.EntryID) (result []TreeRow, err error) {
	err = a.call.Invoke("ctx.tree_rows", &result, optional(only))
	return result, err
}

// Export calls ctx.export. Returns the session in one of smith's own formats. format is "md" or
// "html" or "jsonl" or "json".
func (a API) Export(format string) (result string, err error) {
	err = a.call.Invoke("ctx.export", &result, format)
	return result, err
}

// Outline calls ctx.outline. Outlines the entries of the context, or those that are to be
// summarised.
func (a API) Outline() (result []EntryOutline, err error) {
	err = a.call.Invoke("ctx.outline", &result)
	return result, err
}

// Entries calls ctx.entries. Returns the entries that ctx.outline lists, by position from 1. A
// negative position counts from the end.
func (a API) Entries(first int, last int) (result []*session.Entry, err error) {
	err = a.call.Invoke("ctx.entries", &result, optional(first), optional(last))
	return result, err
}

// Messages calls ctx.messages. In the events before a request, returns its messages, by position as
// for ctx.entries.
func (a API) Messages(first int, last int) (result []*llm.Message, err error) {
	err = a.call.Invoke("ctx.messages", &result, optional(first), optional(last))
	return result, err
}

// ToolCallID calls ctx.tool_call_id. In a tool, returns the model's id for the call.
func (a API) ToolCallID() (result *string, err error) {
	err = a.call.Invoke("ctx.tool_call_id", &result)
	return result, err
}

// Progress calls ctx.progress. Shows the progress of a tool or a command, replacing what it showed
// before.
func (a API) Progress(text string, details json.RawMessage) error {
	return a.call.Invoke("ctx.progress", nil, text, optional(details))
}

// Aborted calls ctx.aborted. Returns whether the work has been aborted. A function that waits
// raises an error then.
func (a API) Aborted() (result bool, err error) {
	err = a.call.Invoke("ctx.aborted", &result)
	return result, err
}

// Abort calls ctx.abort. Aborts all running work. A command waits until that has ended, and then
// continues; a tool or a handler is aborted with the rest.
func (a API) Abort() error {
	return a.call.Invoke("ctx.abort", nil)
}

// Fail calls ctx.fail. Has a command end as a failure, but keeps its changes to state, which
// returning an error would not.
func (a API) Fail(message string) error {
	return a.call.Invoke("ctx.fail", nil, message)
}

// Shutdown calls ctx.shutdown. Asks the frontend to exit.
func (a API) Shutdown() error {
	return a.call.Invoke("ctx.shutdown", nil)
}

// Compact calls ctx.compact. Compacts the context. In a command, waits until that is done.
func (a API) Compact(instructions string) error {
	return a.call.Invoke("ctx.compact", nil, optional(instructions))
}

// PromptSections calls ctx.prompt_sections. Returns the sections of the next system prompt, in
// order.
func (a API) PromptSections() (result []PromptSection, err error) {
	err = a.call.Invoke("ctx.prompt_sections", &result)
	return result, err
}

// Spending calls ctx.spending. Returns what the session has used, and then each sub-agent, followed
// by its own. It reads their whole files.
func (a API) Spending() (result []session.Spending, err error) {
	err = a.call.Invoke("ctx.spending", &result)
	return result, err
}

// Sessions calls ctx.sessions. Lists the working directory's sessions, the latest first.
func (a API) Sessions(limit int) (result []session.Info, err error) {
	err = a.call.Invoke("ctx.sessions", &result, optional(limit))
	return result, err
}

// WaitForIdle calls ctx.wait_for_idle. In a command, waits until the agent has nothing running.
func (a API) WaitForIdle() error {
	return a.call.Invoke("ctx.wait_for_idle", nil)
}

// NewSession calls ctx.new_session. In a command, begins a new session, with the same model.
// Returns a ctx for that session, which the frontend switches to when the command ends; the old ctx
// is stale.
func (a API) NewSession(options SwitchOptions) (result plugin.Call, err error) {
	err = a.call.Invoke("ctx.new_session", &result, optional(options))
	return result, err
}

// Fork calls ctx.fork. In a command, forks the session at an entry: by default the leaf, and root
// for before the first. Returns a ctx for that session, which the frontend switches to when the
// command ends; the old ctx is stale.
func (a API) Fork(entry session.EntryID, options SwitchOptions) (result plugin.Call, err error) {
	err = a.call.Invoke("ctx.fork", &result, optional(entry), optional(options))
	return result, err
}

// SwitchSession calls ctx.switch_session. In a command, opens a session by its id or path. Returns
// a ctx for that session, which the frontend switches to when the command ends; the old ctx is
// stale.
func (a API) SwitchSession(session string, options SwitchOptions) (result plugin.Call, err error) {
	err = a.call.Invoke("ctx.switch_session", &result, session, optional(options))
	return result, err
}

// Navigate calls ctx.navigate. In a command, makes an entry the leaf. The ctx stays valid.
func (a API) Navigate(entry session.EntryID, options NavigateOptions) error {
	return a.call.Invoke("ctx.navigate", nil, entry, optional(options))
}

// Reload calls ctx.reload. In a command, or in a tool whose plugin has control, loads the settings
// and plugins again, and returns the warnings. The running command or round ends under the old
// plugins.
func (a API) Reload() (result []string, err error) {
	err = a.call.Invoke("ctx.reload", &result)
	return result, err
}

// LoadPlugin calls ctx.load_plugin. In a command or a tool, asks the user to approve a plugin, and
// then loads it as it was read, from the next round until the session closes. Returns its name.
func (a API) LoadPlugin(path string) (result string, err error) {
	err = a.call.Invoke("ctx.load_plugin", &result, path)
	return result, err
}
