// Code generated from the API table by `make generate`. DO NOT EDIT.

//go:build wasip1

package guest

// On calls smith.on. Handles an event. Returns an id for smith.off. handler is fun(event: any, ctx:
// smith.Context): any.
func (c *Call) On(event string, handler Function) (int64, error) {
	return invoke[int64](c, "on", event, handler)
}

// Off calls smith.off. Removes a handler or a listener, from the next event.
func (c *Call) Off(id int64) error {
	_, err := invoke[any](c, "off", id)
	return err
}

// EventsOn calls smith.events.on. Listens on a channel of the bus that plugins share. Returns an id
// for smith.off. listener is fun(data: any, ctx: smith.Context).
func (c *Call) EventsOn(channel string, listener Function) (int64, error) {
	return invoke[int64](c, "events.on", channel, listener)
}

// EventsOff calls smith.events.off. Removes this plugin's listeners on a channel.
func (c *Call) EventsOff(channel string) error {
	_, err := invoke[any](c, "events.off", channel)
	return err
}

// EventsEmit calls smith.events.emit. Calls a channel's listeners in turn. One that fails is
// reported, and the rest still run.
func (c *Call) EventsEmit(channel string, data any) error {
	_, err := invoke[any](c, "events.emit", channel, optional(data))
	return err
}

// RegisterTool calls smith.register_tool. Adds a tool that the model can call.
func (c *Call) RegisterTool(tool ToolSpec) error {
	_, err := invoke[any](c, "register_tool", tool)
	return err
}

// RegisterPolicy calls smith.register_policy. Adds a security policy, which checks every tool call.
// If one of its functions fails, the call is blocked.
func (c *Call) RegisterPolicy(policy PolicySpec) error {
	_, err := invoke[any](c, "register_policy", policy)
	return err
}

// GetAllTools calls smith.get_all_tools. Describes every tool that may be used, active or not.
func (c *Call) GetAllTools() ([]ToolInfo, error) {
	return invoke[[]ToolInfo](c, "get_all_tools")
}

// GetToolGuidance calls smith.get_tool_guidance. Lists what the active tools add to the system
// prompt.
func (c *Call) GetToolGuidance() ([]ToolGuidance, error) {
	return invoke[[]ToolGuidance](c, "get_tool_guidance")
}

// GetActiveTools calls smith.get_active_tools. Names the tools that the model is offered.
func (c *Call) GetActiveTools() ([]string, error) {
	return invoke[[]string](c, "get_active_tools")
}

// SetActiveTools calls smith.set_active_tools. Chooses the tools that the model is offered, from
// the next round. The session remembers them.
func (c *Call) SetActiveTools(names []string) error {
	_, err := invoke[any](c, "set_active_tools", names)
	return err
}

// CallTool calls smith.call_tool. Calls a tool, active or not, through the policies and handlers.
// It is limited to this plugin's capabilities. Arguments given as JSON text are passed on exactly.
// In a tool that replaces another, its own name calls that one. Needs tools. args is table|string.
func (c *Call) CallTool(name string, args any) (Result, error) {
	return invoke[Result](c, "call_tool", name, optional(args))
}

// RegisterToolSource calls smith.register_tool_source. Adds a source of tools that are not known
// yet, such as a server's.
func (c *Call) RegisterToolSource(source ToolSourceSpec) error {
	_, err := invoke[any](c, "register_tool_source", source)
	return err
}

// UnregisterTool calls smith.unregister_tool. Removes one of this plugin's tools.
func (c *Call) UnregisterTool(name string) error {
	_, err := invoke[any](c, "unregister_tool", name)
	return err
}

// RefreshTools calls smith.refresh_tools. Waits until every source has registered its tools. It
// fails with the message of those that could not.
func (c *Call) RefreshTools() error {
	_, err := invoke[any](c, "refresh_tools")
	return err
}

// LoadTools calls smith.load_tools. Offers the model tools that load on demand, from the next round
// and for the rest of the branch.
func (c *Call) LoadTools(names []string) error {
	_, err := invoke[any](c, "load_tools", names)
	return err
}

// RegisterCommand calls smith.register_command. Adds a slash command, which works in every mode.
func (c *Call) RegisterCommand(command CommandSpec) error {
	_, err := invoke[any](c, "register_command", command)
	return err
}

// RegisterShortcut calls smith.register_shortcut. Binds a key in the terminal UI.
func (c *Call) RegisterShortcut(shortcut ShortcutSpec) error {
	_, err := invoke[any](c, "register_shortcut", shortcut)
	return err
}

// RegisterMessageRenderer calls smith.register_message_renderer. Chooses how the notes and custom
// entries of one type are shown. render is fun(entry: smith.Entry, options: smith.RenderOptions,
// ctx: smith.Context): string|table|nil.
func (c *Call) RegisterMessageRenderer(typeArg string, render Function) error {
	_, err := invoke[any](c, "register_message_renderer", typeArg, render)
	return err
}

// GetCommands calls smith.get_commands. Describes the slash commands that plugins have registered.
func (c *Call) GetCommands() ([]CommandInfo, error) {
	return invoke[[]CommandInfo](c, "get_commands")
}

// GetPlugins calls smith.get_plugins. Describes the plugins, in load order.
func (c *Call) GetPlugins() ([]PluginInfo, error) {
	return invoke[[]PluginInfo](c, "get_plugins")
}

// RegisterPromptSection calls smith.register_prompt_section. Adds a part to the system prompt.
func (c *Call) RegisterPromptSection(section SectionSpec) error {
	_, err := invoke[any](c, "register_prompt_section", section)
	return err
}

// GetSystem calls smith.get_system. Describes the machine and the repository. It runs no program,
// and is quick in a project of any size.
func (c *Call) GetSystem() (SystemInfo, error) {
	return invoke[SystemInfo](c, "get_system")
}

// GetResources calls smith.get_resources. Returns the places for skills, templates and themes that
// options and resources_discover handlers add.
func (c *Call) GetResources() (Resources, error) {
	return invoke[Resources](c, "get_resources")
}

// RegisterFlag calls smith.register_flag. Adds a long flag to the smith command.
func (c *Call) RegisterFlag(flag FlagSpec) error {
	_, err := invoke[any](c, "register_flag", flag)
	return err
}

// GetFlag calls smith.get_flag. Returns the value of a plugin's flag, or of system-prompt,
// append-system-prompt, no-context-files, no-skills or no-prompt-templates.
func (c *Call) GetFlag(name string) (any, error) {
	return invoke[any](c, "get_flag", name)
}

// SettingsGet calls smith.settings.get. Returns a setting by its dotted name: its value, else its
// default, else nil. A plugin's own settings are under plugins.NAME; any other needs the capability
// fs.read.
func (c *Call) SettingsGet(name string) (any, error) {
	return invoke[any](c, "settings.get", name)
}

// SettingsAll calls smith.settings.all. Returns a setting's value in each source that has one,
// weakest first.
func (c *Call) SettingsAll(name string) ([]any, error) {
	return invoke[[]any](c, "settings.all", name)
}

// RegisterProvider calls smith.register_provider. Adds a provider of models.
func (c *Call) RegisterProvider(provider ProviderSpec) error {
	_, err := invoke[any](c, "register_provider", provider)
	return err
}

// UnregisterProvider calls smith.unregister_provider. Removes a provider that this plugin added.
func (c *Call) UnregisterProvider(name string) error {
	_, err := invoke[any](c, "unregister_provider", name)
	return err
}

// Emit calls ctx.emit. In a provider's stream function, shows the next piece of the reply's text.
// typeArg is "text"|"thinking".
func (c *Call) Emit(text string, typeArg string) error {
	_, err := invoke[any](c, "ctx.emit", c.Ctx, text, optional(typeArg))
	return err
}

// InterfacesPublish calls smith.interfaces.publish. Publishes a named, versioned interface.
func (c *Call) InterfacesPublish(interfaceArg Interface) error {
	_, err := invoke[any](c, "interfaces.publish", interfaceArg)
	return err
}

// InterfacesImplement calls smith.interfaces.implement. Implements an interface, whichever plugin
// loads first.
func (c *Call) InterfacesImplement(implementation ImplementationSpec) error {
	_, err := invoke[any](c, "interfaces.implement", implementation)
	return err
}

// InterfacesList calls smith.interfaces.list. Lists the implementations that match an interface.
func (c *Call) InterfacesList(interfaceArg string) ([]ImplementationInfo, error) {
	return invoke[[]ImplementationInfo](c, "interfaces.list", interfaceArg)
}

// InterfacesCall calls smith.interfaces.call. Calls a method, and checks its argument and result.
// It is limited to this plugin's capabilities.
func (c *Call) InterfacesCall(interfaceArg string, implementation string, method string, params any) (any, error) {
	return invoke[any](c, "interfaces.call", interfaceArg, implementation, method, optional(params))
}

// SendUserMessage calls smith.send_user_message. Submits a prompt, and returns without waiting for
// the answer. It is never treated as a command. content is string|smith.Block[].
func (c *Call) SendUserMessage(content []Block, options SendOptions) error {
	_, err := invoke[any](c, "send_user_message", content, optional(options))
	return err
}

// SendMessage calls smith.send_message. Adds a note to history for the model to see. It does not
// start a round.
func (c *Call) SendMessage(note Note) error {
	_, err := invoke[any](c, "send_message", note)
	return err
}

// AppendEntry calls smith.append_entry. Adds data to history that no model sees.
func (c *Call) AppendEntry(typeArg string, data any) error {
	_, err := invoke[any](c, "append_entry", typeArg, optional(data))
	return err
}

// SetSessionName calls smith.set_session_name. Names the session.
func (c *Call) SetSessionName(name string) error {
	_, err := invoke[any](c, "set_session_name", name)
	return err
}

// SetModel calls smith.set_model. Changes the session's model, from the next round.
func (c *Call) SetModel(pattern string) error {
	_, err := invoke[any](c, "set_model", pattern)
	return err
}

// SetThinkingLevel calls smith.set_thinking_level. Changes how hard the model reasons, from the
// next round.
func (c *Call) SetThinkingLevel(level string) error {
	_, err := invoke[any](c, "set_thinking_level", level)
	return err
}

// GetThinkingLevel calls smith.get_thinking_level. Returns the thinking level, which is empty if
// the provider chooses.
func (c *Call) GetThinkingLevel() (string, error) {
	return invoke[string](c, "get_thinking_level")
}

// GetThinkingLevels calls smith.get_thinking_levels. Lists the thinking levels, from least to most.
func (c *Call) GetThinkingLevels() ([]string, error) {
	return invoke[[]string](c, "get_thinking_levels")
}

// GetSessionName calls smith.get_session_name. Returns the session's name, which may be empty.
func (c *Call) GetSessionName() (string, error) {
	return invoke[string](c, "get_session_name")
}

// SetCheck calls smith.set_check. Sets the command that must pass before a run is done, as /until
// does. off removes it. Needs exec.
func (c *Call) SetCheck(command string) error {
	_, err := invoke[any](c, "set_check", command)
	return err
}

// SetLabel calls smith.set_label. Labels an entry; nil removes its label.
func (c *Call) SetLabel(entry string, label string) error {
	_, err := invoke[any](c, "set_label", entry, optional(label))
	return err
}

// ModelComplete calls smith.model.complete. Asks a model, outside the conversation and with
// retries. The cost is the session's. A provider's failure begins with its kind, such as overflow:
// . Needs model.
func (c *Call) ModelComplete(request ModelRequest) (ModelReply, error) {
	return invoke[ModelReply](c, "model.complete", request)
}

// ModelFollowUp calls smith.model.follow_up. Is model.complete with the conversation's last request
// before the prompt, read from the provider's cache. History does not change, and no call is run.
// It fails at no cost if that request is not cached, or ends before the entry through. Needs model.
func (c *Call) ModelFollowUp(prompt string, through string) (ModelReply, error) {
	return invoke[ModelReply](c, "model.follow_up", prompt, optional(through))
}

// AgentRun calls smith.agent.run. Runs a prompt in a child session, and waits for the answer. Its
// progress, dialogs, cost and changes count as the caller's. It has tools only if this plugin has
// the capability tools, and they are limited to this plugin's capabilities. Needs model.
func (c *Call) AgentRun(task Delegation) (Delegated, error) {
	return invoke[Delegated](c, "agent.run", task)
}

// AgentRunAll calls smith.agent.run_all. Is agent.run for several tasks side by side. It returns
// their ends in the order of the tasks. Needs model.
func (c *Call) AgentRunAll(group TaskGroup) ([]Delegated, error) {
	return invoke[[]Delegated](c, "agent.run_all", group)
}

// FindModel calls ctx.find_model. Returns the model that a pattern names, as for --model.
func (c *Call) FindModel(pattern string) (Model, error) {
	return invoke[Model](c, "ctx.find_model", c.Ctx, pattern)
}

// ResumeWith calls ctx.resume_with. In a command, records that if a crash cuts it off, resuming the
// session runs it again with these arguments. A later prompt cancels that.
func (c *Call) ResumeWith(args string) error {
	_, err := invoke[any](c, "ctx.resume_with", c.Ctx, args)
	return err
}

// AgentDepth calls smith.agent.depth. Returns 0 in the user's session, 1 in its children, and so
// on.
func (c *Call) AgentDepth() (int64, error) {
	return invoke[int64](c, "agent.depth")
}

// AgentName calls smith.agent.name. Returns the name that a child was given, such as its profile's.
// It may be empty.
func (c *Call) AgentName() (string, error) {
	return invoke[string](c, "agent.name")
}

// JobsStart calls smith.jobs.start. Starts background work, and returns its id. It has this call's
// capabilities, survives an abort and a reload, and ends with the session's process.
func (c *Call) JobsStart(job JobSpec) (string, error) {
	return invoke[string](c, "jobs.start", job)
}

// JobsList calls smith.jobs.list. Lists the jobs that run, and the latest that have ended.
func (c *Call) JobsList() ([]Job, error) {
	return invoke[[]Job](c, "jobs.list")
}

// JobsWait calls smith.jobs.wait. Returns a job once it has ended, the time is up or, if no text is
// given, it waits for input.
func (c *Call) JobsWait(id string, wait JobWait) (Job, error) {
	return invoke[Job](c, "jobs.wait", id, wait)
}

// JobsInput calls smith.jobs.input. Types into a job's terminal, and then is jobs.wait. A line
// break is Enter. It is an effect of this call, and undo counts what the job changes from now on as
// this call's. Needs exec.
func (c *Call) JobsInput(id string, keys string, wait JobWait) (Job, error) {
	return invoke[Job](c, "jobs.input", id, keys, wait)
}

// JobsMoveToBackground calls smith.jobs.move_to_background. Has the commands that run with as_job
// become jobs, and returns how many there are.
func (c *Call) JobsMoveToBackground() (int64, error) {
	return invoke[int64](c, "jobs.move_to_background")
}

// JobsStop calls smith.jobs.stop. Stops a job, and returns it.
func (c *Call) JobsStop(id string) (Job, error) {
	return invoke[Job](c, "jobs.stop", id)
}

// RunScript calls smith.run_script. Runs Lua in a confined process of its own, within the limits of
// a user's plugin and with no capability. Returns the chunk's value.
func (c *Call) RunScript(script Script) (any, error) {
	return invoke[any](c, "run_script", script)
}

// StateDeclare calls smith.state.declare. Gives a key of state its scope, fork policy and version.
// A key works without this.
func (c *Call) StateDeclare(key StateSpec) error {
	_, err := invoke[any](c, "state.declare", key)
	return err
}

// StateGet calls smith.state.get. Returns a value of this plugin's state, or nil. scope is
// "session"|"branch"|"work".
func (c *Call) StateGet(name string, scope string) (any, error) {
	return invoke[any](c, "state.get", name, optional(scope))
}

// StateSet calls smith.state.set. Sets a value; nil deletes it. It is committed with the result of
// the work, and rolled back if the handler fails. scope is "session"|"branch"|"work".
func (c *Call) StateSet(name string, value any, scope string) error {
	_, err := invoke[any](c, "state.set", name, optional(value), optional(scope))
	return err
}

// StorageGet calls smith.storage.get. Returns a value that this plugin has stored, in any session,
// or nil.
func (c *Call) StorageGet(key string) (any, error) {
	return invoke[any](c, "storage.get", key)
}

// StorageKeys calls smith.storage.keys. Lists this plugin's keys, in order.
func (c *Call) StorageKeys() ([]string, error) {
	return invoke[[]string](c, "storage.keys")
}

// StorageSet calls smith.storage.set. Stores a value, which is on disk when this returns; nil
// deletes it. It is never rolled back.
func (c *Call) StorageSet(key string, value any) error {
	_, err := invoke[any](c, "storage.set", key, optional(value))
	return err
}

// StorageUpdate calls smith.storage.update. Stores and returns what a function makes of a value. If
// another call or another smith changes the value meanwhile, the function is called again. change
// is fun(value: any, ctx: smith.Context): any.
func (c *Call) StorageUpdate(key string, change Function) (any, error) {
	return invoke[any](c, "storage.update", key, change)
}

// FSReadOwn calls smith.fs.read_own. Returns a file of this plugin's folder, by its path there.
// Hidden files are refused.
func (c *Call) FSReadOwn(path string) ([]byte, error) {
	return invoke[[]byte](c, "fs.read_own", path)
}

// TimeNow calls smith.time.now. Returns the time, in milliseconds since 1970.
func (c *Call) TimeNow() (int64, error) {
	return invoke[int64](c, "time.now")
}

// TimeFormat calls smith.time.format. Formats a time in the local zone, as RFC 3339.
func (c *Call) TimeFormat(milliseconds int64) (string, error) {
	return invoke[string](c, "time.format", milliseconds)
}

// TimeSleep calls smith.time.sleep. Waits, without blocking the plugin's other calls.
func (c *Call) TimeSleep(milliseconds float64) error {
	_, err := invoke[any](c, "time.sleep", milliseconds)
	return err
}

// TimeAfter calls smith.time.after. Calls a function once, later. Returns the timer's id. Timers
// end at a reload, and when the session closes. callback is fun(ctx: smith.Context).
func (c *Call) TimeAfter(milliseconds float64, callback Function) (int64, error) {
	return invoke[int64](c, "time.after", milliseconds, callback)
}

// TimeEvery calls smith.time.every. Calls a function repeatedly, until it fails or is cancelled.
// Returns the timer's id. callback is fun(ctx: smith.Context).
func (c *Call) TimeEvery(milliseconds float64, callback Function) (int64, error) {
	return invoke[int64](c, "time.every", milliseconds, callback)
}

// TimeCancel calls smith.time.cancel. Cancels a timer.
func (c *Call) TimeCancel(timer int64) error {
	_, err := invoke[any](c, "time.cancel", timer)
	return err
}

// JsonEncode calls smith.json.encode. Writes a value as JSON, with sorted keys.
func (c *Call) JsonEncode(value any, options JSONOptions) ([]byte, error) {
	return invoke[[]byte](c, "json.encode", optional(value), optional(options))
}

// JsonDecode calls smith.json.decode. Parses JSON. A null becomes nil.
func (c *Call) JsonDecode(text []byte) (any, error) {
	return invoke[any](c, "json.decode", text)
}

// Base64Encode calls smith.base64.encode. Writes bytes as base64.
func (c *Call) Base64Encode(bytes []byte) (string, error) {
	return invoke[string](c, "base64.encode", bytes)
}

// Base64Decode calls smith.base64.decode. Reads base64.
func (c *Call) Base64Decode(text string) ([]byte, error) {
	return invoke[[]byte](c, "base64.decode", text)
}

// Diff calls smith.diff. Compares two texts line by line.
func (c *Call) Diff(before string, after string, options DiffOptions) (*TextDiff, error) {
	return invoke[*TextDiff](c, "diff", before, after, optional(options))
}

// Fuzzy calls smith.fuzzy. Returns the items that contain the query's characters in order, best
// first. An empty query gives all, in their order.
func (c *Call) Fuzzy(query string, items []string, limit int64) ([]FuzzyMatch, error) {
	return invoke[[]FuzzyMatch](c, "fuzzy", query, items, optional(limit))
}

// ShellParse calls smith.shell.parse. Lists every command that a line would run, including those in
// pipes, substitutions and sh -c.
func (c *Call) ShellParse(line string) ([]Part, error) {
	return invoke[[]Part](c, "shell.parse", line)
}

// FSRead calls smith.fs.read. Returns a file's bytes. Like all of smith.fs, it takes paths from the
// working directory, follows symlinks, and obeys the sandbox's policy. Needs fs.read.
func (c *Call) FSRead(path string) ([]byte, error) {
	return invoke[[]byte](c, "fs.read", path)
}

// FSReadPage calls smith.fs.read_page. Returns some lines of a text file of any size, or an image
// scaled for a model. Binary files are refused. Needs fs.read.
func (c *Call) FSReadPage(path string, rangeArg PageRange) (*FilePage, error) {
	return invoke[*FilePage](c, "fs.read_page", path, optional(rangeArg))
}

// FSStat calls smith.fs.stat. Describes a file or directory, and fails if there is none. Needs
// fs.read.
func (c *Call) FSStat(path string) (FileInfo, error) {
	return invoke[FileInfo](c, "fs.stat", path)
}

// FSResolve calls smith.fs.resolve. Returns the absolute path, free of symlinks, that a path leads
// to. It need not exist. Needs fs.read.
func (c *Call) FSResolve(path string) (string, error) {
	return invoke[string](c, "fs.resolve", path)
}

// FSGlob calls smith.fs.glob. Lists the paths that match a shell pattern with *, ? or [], starting
// in dir. Unlike smith.search, it does not use ignore files. Needs fs.read.
func (c *Call) FSGlob(pattern string, dir string) ([]string, error) {
	return invoke[[]string](c, "fs.glob", pattern, optional(dir))
}

// FSFindUp calls smith.fs.find_up. Returns the first of the named files in each directory from top
// (default /) down to dir, outermost first. Needs fs.read.
func (c *Call) FSFindUp(names []string, dir string, top string) ([]string, error) {
	return invoke[[]string](c, "fs.find_up", names, dir, optional(top))
}

// FSPlaces calls smith.fs.places. Returns the directories that smith works with.
func (c *Call) FSPlaces() (Places, error) {
	return invoke[Places](c, "fs.places")
}

// FSWrite calls smith.fs.write. Creates or replaces a file, with any missing directories. The write
// is recorded, atomic and durable, and keeps the file's mode and owner. Needs fs.write.
func (c *Call) FSWrite(path string, content []byte, options WriteOptions) (*FileChange, error) {
	return invoke[*FileChange](c, "fs.write", path, content, optional(options))
}

// FSEdit calls smith.fs.edit. Makes all of the replacements in a text file, or none. Each old text
// must be in one place of the original, unless it is for all; line endings, and if there is no
// exact match also trailing blanks and typographic characters, need not match. It needs fs.read
// too. Needs fs.write.
func (c *Call) FSEdit(path string, edits []FileEdit, options ChangeOptions) (*FileChange, error) {
	return invoke[*FileChange](c, "fs.edit", path, edits, optional(options))
}

// FSRemove calls smith.fs.remove. Removes a file; given a symlink, the file that it leads to. Needs
// fs.write.
func (c *Call) FSRemove(path string, options ChangeOptions) (*FileChange, error) {
	return invoke[*FileChange](c, "fs.remove", path, optional(options))
}

// FSPatch calls smith.fs.patch. Applies a patch in the format of apply_patch to all of its files,
// or to none. It needs fs.read too. Needs fs.write.
func (c *Call) FSPatch(patch string, options PatchOptions) ([]FileChange, error) {
	return invoke[[]FileChange](c, "fs.patch", patch, optional(options))
}

// PatchParse calls smith.patch.parse. Reads a patch in the format of apply_patch.
func (c *Call) PatchParse(patch string) ([]FilePatch, error) {
	return invoke[[]FilePatch](c, "patch.parse", patch)
}

// SearchGrep calls smith.search.grep. Finds the lines that match a regular expression, in a file or
// a tree. It skips ignored and binary files, .git, symlinks, and what the policy hides. Needs
// fs.read.
func (c *Call) SearchGrep(pattern string, options GrepOptions) (FoundLines, error) {
	return invoke[FoundLines](c, "search.grep", pattern, optional(options))
}

// SearchFind calls smith.search.find. Lists the files and directories in a tree, without ignored
// ones and .git. Needs fs.read.
func (c *Call) SearchFind(options SearchOptions) (FoundPaths, error) {
	return invoke[FoundPaths](c, "search.find", optional(options))
}

// SearchSimilar calls smith.search.similar. Suggests paths that are like one that does not exist.
// For a path that exists, it finds nothing. Needs fs.read.
func (c *Call) SearchSimilar(path string, options SimilarOptions) (SimilarPaths, error) {
	return invoke[SimilarPaths](c, "search.similar", path, optional(options))
}

// ResourcesFind calls smith.resources.find. Lists the Markdown files of a kind, such as skills,
// with their front matter: those in the query's paths, in the setting of that name, in the folder
// of that name in a trusted project's .smith/ and .pi/, and in the user's. Needs fs.read.
func (c *Call) ResourcesFind(kind string, query ResourceQuery) (FoundResources, error) {
	return invoke[FoundResources](c, "resources.find", kind, optional(query))
}

// ResourcesRead calls smith.resources.read. Returns a Markdown file's front matter and body. A
// field that is not strict YAML is taken as text. Needs fs.read.
func (c *Call) ResourcesRead(path string) (Resource, error) {
	return invoke[Resource](c, "resources.read", path)
}

// ResourcesInstructions calls smith.resources.instructions. Lists the files of instructions for the
// system prompt, such as AGENTS.md, with their imports. Given a path, lists the further ones that
// apply to it. Needs fs.read.
func (c *Call) ResourcesInstructions(path string) (FoundInstructions, error) {
	return invoke[FoundInstructions](c, "resources.instructions", optional(path))
}

// ResourcesPermissions calls smith.resources.permissions. Lists the permission rules in effect from
// Claude Code's and Codex's files. Needs fs.read.
func (c *Call) ResourcesPermissions() ([]PermissionRule, error) {
	return invoke[[]PermissionRule](c, "resources.permissions")
}

// ResourcesHooks calls smith.resources.hooks. Lists the trusted hooks in those files: all, an
// event's, or those whose matcher also fits a name. Needs fs.read.
func (c *Call) ResourcesHooks(event string, names []string) ([]ShellHook, error) {
	return invoke[[]ShellHook](c, "resources.hooks", optional(event), optional(names))
}

// FSMatch calls smith.fs.match. Returns whether a path fits a pattern with *, **, ?, [] or {}. It
// reads no file.
func (c *Call) FSMatch(pattern string, path string) (bool, error) {
	return invoke[bool](c, "fs.match", pattern, path)
}

// Exec calls smith.exec. Runs a shell line, or a program with its arguments, in the sandbox. A
// command that fails is a result; nil means that it could not run. The capability exec:PROGRAM
// allows only that program, given as a list. Needs exec. command is string|string[].
func (c *Call) Exec(command any, options ExecOptions) (ExecResult, error) {
	return invoke[ExecResult](c, "exec", command, optional(options))
}

// HTTP calls smith.http. Makes an HTTP request. The capability http:HOST allows that host; with
// http the user is asked for each host, unless the network is allowed. Needs http.
func (c *Call) HTTP(request HTTPRequest) (HTTPResponse, error) {
	return invoke[HTTPResponse](c, "http", request)
}

// Env calls smith.env. Returns an environment variable, or nil. One that looks secret needs the
// capability env:NAME. Needs env.
func (c *Call) Env(name string) (*string, error) {
	return invoke[*string](c, "env", name)
}

// PolicyCheck calls smith.policy.check. Resolves a path, and says whether the access is allowed,
// would be asked or is denied. access is 'read'|'write'.
func (c *Call) PolicyCheck(access string, path string) (Decision, error) {
	return invoke[Decision](c, "policy.check", access, path)
}

// PolicyRequest calls smith.policy.request. Asks the user for rules such as net, port:5432,
// write:PATH or run:COMMAND, unless they are granted. The message of a refusal is meant for the
// model.
func (c *Call) PolicyRequest(rules []string, why string) error {
	_, err := invoke[any](c, "policy.request", rules, why)
	return err
}

// PolicyRequestUnsandboxed calls smith.policy.request_unsandboxed. Asks now for a shell line that
// this call, or a job that it starts, will run with the option unsandboxed of smith.exec. The
// answer serves one run. Needs exec.
func (c *Call) PolicyRequestUnsandboxed(command string) error {
	_, err := invoke[any](c, "policy.request_unsandboxed", command)
	return err
}

// PolicyState calls smith.policy.state. Returns the policy's current state.
func (c *Call) PolicyState() (PolicyState, error) {
	return invoke[PolicyState](c, "policy.state")
}

// PolicySetReadOnly calls smith.policy.set_read_only. Turns read-only mode on or off, for file
// tools, commands and plugins alike. Turning it on ends the processes of earlier commands. Turning
// it off needs the capability fs.write.
func (c *Call) PolicySetReadOnly(on bool) error {
	_, err := invoke[any](c, "policy.set_read_only", on)
	return err
}

// VCSOperations calls smith.vcs.operations. Lists the project's undo log, oldest first. A tool
// result's entry has the ids of its own in operations. Needs fs.read.
func (c *Call) VCSOperations(filter OperationFilter) ([]OperationSummary, error) {
	return invoke[[]OperationSummary](c, "vcs.operations", optional(filter))
}

// VCSDiff calls smith.vcs.diff. Returns the net change along a span. For what operations did, give
// them as apply. Needs fs.read.
func (c *Call) VCSDiff(span Span) (Diff, error) {
	return invoke[Diff](c, "vcs.diff", span)
}

// VCSInterdiff calls smith.vcs.interdiff. Returns how what the second operations did differs from
// what the first did, apart from where each began. Needs fs.read.
func (c *Call) VCSInterdiff(first []string, second []string) (Diff, error) {
	return invoke[Diff](c, "vcs.interdiff", first, second)
}

// VCSEvolog calls smith.vcs.evolog. Lists the changes to a file or folder, newest first, those made
// outside smith included. The default limit is 20. Needs fs.read.
func (c *Call) VCSEvolog(path string, limit int64) ([]Revision, error) {
	return invoke[[]Revision](c, "vcs.evolog", path, optional(limit))
}

// VCSFile calls smith.vcs.file. Returns a file's bytes as they were when an operation ended, or
// just before it. Needs fs.read.
func (c *Call) VCSFile(operation string, path string, before bool) ([]byte, error) {
	return invoke[[]byte](c, "vcs.file", operation, path, optional(before))
}

// VCSUncovered calls smith.vcs.uncovered. Returns something at or under a path that undo could not
// bring back if a command destroyed it, or nil. Under the monitor there is none. Ignored files and
// a repository's history count only with all. Needs fs.read.
func (c *Call) VCSUncovered(path string, all bool) (*string, error) {
	return invoke[*string](c, "vcs.uncovered", path, optional(all))
}

// VCSRestore calls smith.vcs.restore. Takes the files along a span, and keeps other edits: they are
// merged, or the file is left. It is an operation itself. Needs fs.write.
func (c *Call) VCSRestore(request RestoreRequest) (Restored, error) {
	return invoke[Restored](c, "vcs.restore", request)
}

// VCSRepoStatus calls smith.vcs.repo.status. Returns the state of the user's repository. Like all
// of smith.vcs.repo, it runs their git or jj in the sandbox, and writes nothing. Needs exec.
func (c *Call) VCSRepoStatus() (Status, error) {
	return invoke[Status](c, "vcs.repo.status")
}

// VCSRepoLog calls smith.vcs.repo.log. Lists the commits that lead to a revision, newest first.
// Needs exec.
func (c *Call) VCSRepoLog(query RepoQuery) ([]Commit, error) {
	return invoke[[]Commit](c, "vcs.repo.log", optional(query))
}

// VCSRepoDiff calls smith.vcs.repo.diff. Returns what a revision changed, or with none, what is not
// yet committed. Needs exec.
func (c *Call) VCSRepoDiff(query RepoQuery) ([]VcsFilePatch, error) {
	return invoke[[]VcsFilePatch](c, "vcs.repo.diff", optional(query))
}

// VCSRepoBlame calls smith.vcs.repo.blame. Returns each line of the file at path, with the commit
// that last changed it. Needs exec.
func (c *Call) VCSRepoBlame(query RepoQuery) ([]BlameLine, error) {
	return invoke[[]BlameLine](c, "vcs.repo.blame", query)
}

// TreesCreate calls smith.trees.create. Makes a separate tree: a copy of the project as it is now,
// or as it would be after reverting and applying operations. If there is one of that name, it
// returns that as it is. Needs fs.write.
func (c *Call) TreesCreate(request WorktreeRequest) (Worktree, error) {
	return invoke[Worktree](c, "trees.create", request)
}

// TreesList calls smith.trees.list. Lists the project's separate trees, oldest first. If quick, it
// reads none of their files, and unmerged is empty. Needs fs.read.
func (c *Call) TreesList(quick bool) ([]WorktreeStatus, error) {
	return invoke[[]WorktreeStatus](c, "trees.list", optional(quick))
}

// TreesDiff calls smith.trees.diff. Returns what has changed in a tree since it was made. Needs
// fs.read.
func (c *Call) TreesDiff(name string) (Diff, error) {
	return invoke[Diff](c, "trees.diff", name)
}

// TreesExec calls smith.trees.exec. Is smith.exec in a tree, whose sandbox cannot write to the
// project. What the command leaves running ends with it. Needs exec. command is string|string[].
func (c *Call) TreesExec(name string, command any, options ExecOptions) (ExecResult, error) {
	return invoke[ExecResult](c, "trees.exec", name, command, optional(options))
}

// TreesMerge calls smith.trees.merge. Brings a tree's changes into the project by a three-way
// merge, as one operation. If anything conflicts, nothing changes. With command, the line that the
// user typed, the merge is recorded before it begins, and /undo takes it back as it does a prompt.
// Needs fs.write.
func (c *Call) TreesMerge(name string, command string) (WorktreeMerge, error) {
	return invoke[WorktreeMerge](c, "trees.merge", name, optional(command))
}

// TreesRemove calls smith.trees.remove. Removes a tree that is not in use. One with unmerged work
// stays, unless force is set. Needs fs.write.
func (c *Call) TreesRemove(name string, force bool) (WorktreeRemoval, error) {
	return invoke[WorktreeRemoval](c, "trees.remove", name, optional(force))
}

// UISelect calls smith.ui.select. Offers a list that can be filtered, and returns the chosen value.
// Like every dialog, it returns nil if the user cancels, and at once if there is no UI.
func (c *Call) UISelect(dialog SelectDialog, options []Choice) (*string, error) {
	return invoke[*string](c, "ui.select", dialog, optional(options))
}

// UIPermission calls smith.ui.permission. Asks for a decision, and returns the chosen value. Keys
// that were already being typed do not answer it. Ctrl+A takes the first option, so put the
// narrowest approval first.
func (c *Call) UIPermission(dialog SelectDialog, options []Choice) (*string, error) {
	return invoke[*string](c, "ui.permission", dialog, optional(options))
}

// UIConfirm calls smith.ui.confirm. Asks a question, and returns true for yes and false for no.
func (c *Call) UIConfirm(question Question, message string) (*bool, error) {
	return invoke[*bool](c, "ui.confirm", question, optional(message))
}

// UIInput calls smith.ui.input. Asks for one line.
func (c *Call) UIInput(dialog TextDialog, placeholder string) (*string, error) {
	return invoke[*string](c, "ui.input", dialog, optional(placeholder))
}

// UIEditor calls smith.ui.editor. Asks the user to write or edit several lines.
func (c *Call) UIEditor(dialog TextDialog, text string) (*string, error) {
	return invoke[*string](c, "ui.editor", dialog, optional(text))
}

// UICustom calls smith.ui.custom. Shows a component in the editor's place or as an overlay, until
// it has a result or the user presses Esc.
func (c *Call) UICustom(dialog CustomDialog) (any, error) {
	return invoke[any](c, "ui.custom", dialog)
}

// UIGetEditorText calls smith.ui.get_editor_text. Returns the editor's text, or nil if there is no
// UI.
func (c *Call) UIGetEditorText() (*string, error) {
	return invoke[*string](c, "ui.get_editor_text")
}

// UIGetTheme calls smith.ui.get_theme. Returns the theme's name, or nil if there is no UI.
func (c *Call) UIGetTheme() (*string, error) {
	return invoke[*string](c, "ui.get_theme")
}

// UINotify calls smith.ui.notify. Shows a message in the transcript. No model sees it. level is
// "info"|"warning"|"error".
func (c *Call) UINotify(text string, level string) error {
	_, err := invoke[any](c, "ui.notify", text, optional(level))
	return err
}

// UISetStatus calls smith.ui.set_status. Shows a short status in the footer, under a key; nil
// removes it. component is string|table.
func (c *Call) UISetStatus(key string, component any) error {
	_, err := invoke[any](c, "ui.set_status", key, optional(component))
	return err
}

// UISetWidget calls smith.ui.set_widget. Shows a component beside the editor, under a key; nil
// removes it. component is string|table.
func (c *Call) UISetWidget(key string, component any, options WidgetOptions) error {
	_, err := invoke[any](c, "ui.set_widget", key, optional(component), optional(options))
	return err
}

// UISetHeader calls smith.ui.set_header. Replaces the header; nil restores it. component is
// string|table.
func (c *Call) UISetHeader(component any) error {
	_, err := invoke[any](c, "ui.set_header", optional(component))
	return err
}

// UISetFooter calls smith.ui.set_footer. Replaces the footer; nil restores it. component is
// string|table.
func (c *Call) UISetFooter(component any) error {
	_, err := invoke[any](c, "ui.set_footer", optional(component))
	return err
}

// UISetWorkingMessage calls smith.ui.set_working_message. Replaces the word that shows while the
// agent works; nil restores it.
func (c *Call) UISetWorkingMessage(text string) error {
	_, err := invoke[any](c, "ui.set_working_message", optional(text))
	return err
}

// UISetWorkingIndicator calls smith.ui.set_working_indicator. Replaces the spinner with components
// that show for 100 ms each. No frames hide it; nil restores it. frames is (string|table)[].
func (c *Call) UISetWorkingIndicator(frames any) error {
	_, err := invoke[any](c, "ui.set_working_indicator", optional(frames))
	return err
}

// UISetTitle calls smith.ui.set_title. Sets the window's title; nil restores it.
func (c *Call) UISetTitle(text string) error {
	_, err := invoke[any](c, "ui.set_title", optional(text))
	return err
}

// UISetTheme calls smith.ui.set_theme. Switches to a theme, without saving the choice.
func (c *Call) UISetTheme(name string) error {
	_, err := invoke[any](c, "ui.set_theme", name)
	return err
}

// UISetEditorText calls smith.ui.set_editor_text. Replaces the editor's text. The user's undo key
// brings the old text back.
func (c *Call) UISetEditorText(text string) error {
	_, err := invoke[any](c, "ui.set_editor_text", text)
	return err
}

// UIEditPrompt calls smith.ui.edit_prompt. Puts an earlier prompt in the editor, with its images,
// before any draft.
func (c *Call) UIEditPrompt(entry string) error {
	_, err := invoke[any](c, "ui.edit_prompt", entry)
	return err
}

// UIPasteToEditor calls smith.ui.paste_to_editor. Inserts text in the editor, as a paste would.
func (c *Call) UIPasteToEditor(text string) error {
	_, err := invoke[any](c, "ui.paste_to_editor", text)
	return err
}

// UIRedraw calls smith.ui.redraw. Renders the open custom component and the editor again, after a
// change that no key caused.
func (c *Call) UIRedraw() error {
	_, err := invoke[any](c, "ui.redraw")
	return err
}

// UIRun calls smith.ui.run. Hands the terminal to a shell line, or a program with its arguments,
// until it ends. It runs outside the sandbox, and undo does not see it. A command that fails is a
// result; nil means that it could not run. Not for untrusted plugins. Needs terminal. command is
// string|string[].
func (c *Call) UIRun(command any, options RunOptions) (RunResult, error) {
	return invoke[RunResult](c, "ui.run", command, optional(options))
}

// UIGetScreen calls smith.ui.get_screen. Returns the window's size and the theme's colours, or nil
// if there is no UI.
func (c *Call) UIGetScreen() (*ScreenInfo, error) {
	return invoke[*ScreenInfo](c, "ui.get_screen")
}

// UIAlert calls smith.ui.alert. Rings the bell or sends a desktop notification, as the setting
// notify says, unless the terminal has the focus.
func (c *Call) UIAlert(text string) error {
	_, err := invoke[any](c, "ui.alert", text)
	return err
}

// Log calls smith.log. Shows the user a line, as print does.
func (c *Call) Log(text string) error {
	_, err := invoke[any](c, "log", text)
	return err
}

// UISetLayout calls smith.ui.set_layout. Replaces the layout: a column of components and slots,
// with the transcript and then the editor among them. layout is table.
func (c *Call) UISetLayout(layout any) error {
	_, err := invoke[any](c, "ui.set_layout", layout)
	return err
}

// UISetEditor calls smith.ui.set_editor. Wraps or replaces the prompt editor: its keys, its look or
// both. Several plugins can; nil removes this one's.
func (c *Call) UISetEditor(editor *EditorSpec) error {
	_, err := invoke[any](c, "ui.set_editor", optional(editor))
	return err
}

// UISetToolRenderer calls smith.ui.set_tool_renderer. Restyles the card of any tool, without
// replacing the tool.
func (c *Call) UISetToolRenderer(renderer ToolRenderer) error {
	_, err := invoke[any](c, "ui.set_tool_renderer", renderer)
	return err
}

// UIAddAutocomplete calls smith.ui.add_autocomplete. Completes the words in the editor that begin
// with a trigger.
func (c *Call) UIAddAutocomplete(provider Autocomplete) error {
	_, err := invoke[any](c, "ui.add_autocomplete", provider)
	return err
}

// UIOnTerminalInput calls smith.ui.on_terminal_input. Sees each key, by name, before the editor
// does, and consumes it by returning true. handler is fun(key: string, ctx: smith.Context):
// boolean?.
func (c *Call) UIOnTerminalInput(handler Function) error {
	_, err := invoke[any](c, "ui.on_terminal_input", handler)
	return err
}

// Cwd calls ctx.cwd. Returns the working directory.
func (c *Call) Cwd() (string, error) {
	return invoke[string](c, "ctx.cwd", c.Ctx)
}

// HasUI calls ctx.has_ui. Returns whether a user is there to answer dialogs.
func (c *Call) HasUI() (bool, error) {
	return invoke[bool](c, "ctx.has_ui", c.Ctx)
}

// Model calls ctx.model. Returns the session's model, or nil if it has none yet.
func (c *Call) Model() (*Model, error) {
	return invoke[*Model](c, "ctx.model", c.Ctx)
}

// Models calls ctx.models. Lists the models that can be used.
func (c *Call) Models() ([]Model, error) {
	return invoke[[]Model](c, "ctx.models", c.Ctx)
}

// SystemPrompt calls ctx.system_prompt. Returns the system prompt of the last request, or else of
// the next.
func (c *Call) SystemPrompt() (string, error) {
	return invoke[string](c, "ctx.system_prompt", c.Ctx)
}

// ContextUsage calls ctx.context_usage. Returns how full the context is.
func (c *Call) ContextUsage() (ContextUsage, error) {
	return invoke[ContextUsage](c, "ctx.context_usage", c.Ctx)
}

// Session calls ctx.session. Describes the session.
func (c *Call) Session() (SessionInfo, error) {
	return invoke[SessionInfo](c, "ctx.session", c.Ctx)
}

// IsIdle calls ctx.is_idle. Returns whether the agent has nothing running.
func (c *Call) IsIdle() (bool, error) {
	return invoke[bool](c, "ctx.is_idle", c.Ctx)
}

// Work calls ctx.work. Lists the unfinished work, including any that a crash interrupted.
func (c *Call) Work() ([]Work, error) {
	return invoke[[]Work](c, "ctx.work", c.Ctx)
}

// Abandon calls ctx.abandon. Ends the work that a crash interrupted, if there is any. Each of its
// calls gets a result.
func (c *Call) Abandon() error {
	_, err := invoke[any](c, "ctx.abandon", c.Ctx)
	return err
}

// HasPendingMessages calls ctx.has_pending_messages. Returns whether prompts wait in the queue.
func (c *Call) HasPendingMessages() (bool, error) {
	return invoke[bool](c, "ctx.has_pending_messages", c.Ctx)
}

// Branch calls ctx.branch. Returns a page of history, oldest first. For the page before it, ask
// again from its first entry's parent.
func (c *Call) Branch(page Page) ([]Entry, error) {
	return invoke[[]Entry](c, "ctx.branch", c.Ctx, optional(page))
}

// Tree calls ctx.tree. Outlines every entry of every branch. It reads the whole session file.
func (c *Call) Tree() ([]Node, error) {
	return invoke[[]Node](c, "ctx.tree", c.Ctx)
}

// TreeRows calls ctx.tree_rows. Lays out ctx.tree depth first, for drawing. With a list of ids, it
// shows only those entries.
func (c *Call) TreeRows(only []string) ([]TreeRow, error) {
	return invoke[[]TreeRow](c, "ctx.tree_rows", c.Ctx, optional(only))
}

// Export calls ctx.export. Returns the session in one of smith's own formats. format is
// "md"|"html"|"jsonl"|"json".
func (c *Call) Export(format string) (string, error) {
	return invoke[string](c, "ctx.export", c.Ctx, format)
}

// Outline calls ctx.outline. Outlines the entries of the context, or those that are to be
// summarised.
func (c *Call) Outline() ([]EntryOutline, error) {
	return invoke[[]EntryOutline](c, "ctx.outline", c.Ctx)
}

// Entries calls ctx.entries. Returns the entries that ctx.outline lists, by position from 1. A
// negative position counts from the end.
func (c *Call) Entries(first int64, last int64) ([]Entry, error) {
	return invoke[[]Entry](c, "ctx.entries", c.Ctx, optional(first), optional(last))
}

// Messages calls ctx.messages. In the events before a request, returns its messages, by position as
// for ctx.entries.
func (c *Call) Messages(first int64, last int64) ([]Message, error) {
	return invoke[[]Message](c, "ctx.messages", c.Ctx, optional(first), optional(last))
}

// ToolCallID calls ctx.tool_call_id. In a tool, returns the model's id for the call.
func (c *Call) ToolCallID() (*string, error) {
	return invoke[*string](c, "ctx.tool_call_id", c.Ctx)
}

// Progress calls ctx.progress. Shows the progress of a tool or a command, replacing what it showed
// before.
func (c *Call) Progress(text string, details any) error {
	_, err := invoke[any](c, "ctx.progress", c.Ctx, text, optional(details))
	return err
}

// Aborted calls ctx.aborted. Returns whether the work has been aborted. A function that waits
// raises an error then.
func (c *Call) Aborted() (bool, error) {
	return invoke[bool](c, "ctx.aborted", c.Ctx)
}

// Abort calls ctx.abort. Aborts all running work. A command waits until that has ended, and then
// continues; a tool or a handler is aborted with the rest.
func (c *Call) Abort() error {
	_, err := invoke[any](c, "ctx.abort", c.Ctx)
	return err
}

// Fail calls ctx.fail. Has a command end as a failure, but keeps its changes to state, which
// returning an error would not.
func (c *Call) Fail(message string) error {
	_, err := invoke[any](c, "ctx.fail", c.Ctx, message)
	return err
}

// Shutdown calls ctx.shutdown. Asks the frontend to exit.
func (c *Call) Shutdown() error {
	_, err := invoke[any](c, "ctx.shutdown", c.Ctx)
	return err
}

// Compact calls ctx.compact. Compacts the context. In a command, waits until that is done.
func (c *Call) Compact(instructions string) error {
	_, err := invoke[any](c, "ctx.compact", c.Ctx, optional(instructions))
	return err
}

// PromptSections calls ctx.prompt_sections. Returns the sections of the next system prompt, in
// order.
func (c *Call) PromptSections() ([]PromptSection, error) {
	return invoke[[]PromptSection](c, "ctx.prompt_sections", c.Ctx)
}

// Spending calls ctx.spending. Returns what the session has used, and then each sub-agent, followed
// by its own. It reads their whole files.
func (c *Call) Spending() ([]Spending, error) {
	return invoke[[]Spending](c, "ctx.spending", c.Ctx)
}

// Sessions calls ctx.sessions. Lists the working directory's sessions, the latest first.
func (c *Call) Sessions(limit int64) ([]Info, error) {
	return invoke[[]Info](c, "ctx.sessions", c.Ctx, optional(limit))
}

// WaitForIdle calls ctx.wait_for_idle. In a command, waits until the agent has nothing running.
func (c *Call) WaitForIdle() error {
	_, err := invoke[any](c, "ctx.wait_for_idle", c.Ctx)
	return err
}

// NewSession calls ctx.new_session. In a command, begins a new session, with the same model.
// Returns a ctx for that session, which the frontend switches to when the command ends; the old ctx
// is stale.
func (c *Call) NewSession(options SwitchOptions) (Context, error) {
	return invoke[Context](c, "ctx.new_session", c.Ctx, optional(options))
}

// Fork calls ctx.fork. In a command, forks the session at an entry: by default the leaf, and root
// for before the first. Returns a ctx for that session, which the frontend switches to when the
// command ends; the old ctx is stale.
func (c *Call) Fork(entry string, options SwitchOptions) (Context, error) {
	return invoke[Context](c, "ctx.fork", c.Ctx, optional(entry), optional(options))
}

// SwitchSession calls ctx.switch_session. In a command, opens a session by its id or path. Returns
// a ctx for that session, which the frontend switches to when the command ends; the old ctx is
// stale.
func (c *Call) SwitchSession(session string, options SwitchOptions) (Context, error) {
	return invoke[Context](c, "ctx.switch_session", c.Ctx, session, optional(options))
}

// Navigate calls ctx.navigate. In a command, makes an entry the leaf. The ctx stays valid.
func (c *Call) Navigate(entry string, options NavigateOptions) error {
	_, err := invoke[any](c, "ctx.navigate", c.Ctx, entry, optional(options))
	return err
}

// Reload calls ctx.reload. In a command, or in a tool whose plugin has control, loads the settings
// and plugins again, and returns the warnings. The running command or round ends under the old
// plugins.
func (c *Call) Reload() ([]string, error) {
	return invoke[[]string](c, "ctx.reload", c.Ctx)
}

// LoadPlugin calls ctx.load_plugin. In a command or a tool, asks the user to approve a plugin, and
// then loads it as it was read, from the next round until the session closes. Returns its name.
// Needs fs.read.
func (c *Call) LoadPlugin(path string) (string, error) {
	return invoke[string](c, "ctx.load_plugin", c.Ctx, path)
}

// OnInput handles input. A prompt is about to be accepted. Each handler sees the changes of earlier
// ones.
func OnInput(handler func(c *Call, event InputEvent) (*InputAnswer, error)) {
	Register("on", "input", Typed(handler))
}

// OnUserBash handles user_bash. The user has typed a command after !. The first answer with an
// output ends the event.
func OnUserBash(handler func(c *Call, event UserBashEvent) (*UserBashAnswer, error)) {
	Register("on", "user_bash", Typed(handler))
}

// OnShouldStopAfterTurn handles should_stop_after_turn. A round with tool calls has ended, and
// another is due. One answer to stop is enough.
func OnShouldStopAfterTurn(handler func(c *Call, event RoundEvent) (*StopAnswer, error)) {
	Register("on", "should_stop_after_turn", Typed(handler))
}

// OnPrepareNextTurn handles prepare_next_turn. A request is about to be made. Each field comes from
// the last handler that sets it.
func OnPrepareNextTurn(handler func(c *Call, event RoundEvent) (*RoundAnswer, error)) {
	Register("on", "prepare_next_turn", Typed(handler))
}

// OnBeforeAgentStart handles before_agent_start. A prompt is about to reach the model. Each handler
// sees the changes of earlier ones.
func OnBeforeAgentStart(handler func(c *Call, event PromptEvent) (*PromptAnswer, error)) {
	Register("on", "before_agent_start", Typed(handler))
}

// OnContext handles context. A request's messages are about to be sent. Each handler sees the
// patches of those before.
func OnContext(handler func(c *Call, event ContextEvent) (*ContextAnswer, error)) {
	Register("on", "context", Typed(handler))
}

// OnConvertToLlm handles convert_to_llm. After context, the chance to reword or drop the messages
// that represent notes and summaries.
func OnConvertToLlm(handler func(c *Call, event ContextEvent) (*ContextAnswer, error)) {
	Register("on", "convert_to_llm", Typed(handler))
}

// OnBeforeProviderHeaders handles before_provider_headers. A request's headers are about to be set.
// Each handler sees the changes of earlier ones.
func OnBeforeProviderHeaders(handler func(c *Call, event HeadersEvent) (*HeadersAnswer, error)) {
	Register("on", "before_provider_headers", Typed(handler))
}

// OnBeforeProviderRequest handles before_provider_request. A request has been encoded. Each handler
// sees the changes of earlier ones.
func OnBeforeProviderRequest(handler func(c *Call, event PayloadEvent) (*PayloadAnswer, error)) {
	Register("on", "before_provider_request", Typed(handler))
}

// OnToolCall handles tool_call. A tool is about to run. The first block ends the event, and a
// handler that fails blocks the call.
func OnToolCall(handler func(c *Call, event ToolCallEvent) (*ToolCallAnswer, error)) {
	Register("on", "tool_call", Typed(handler))
}

// OnToolResult handles tool_result. A tool has run. Each handler sees the changes of earlier ones.
func OnToolResult(handler func(c *Call, event ToolResultEvent) (*ToolResultAnswer, error)) {
	Register("on", "tool_result", Typed(handler))
}

// OnAgentBeforeSettle handles agent_before_settle. A run is about to end, and not by an abort. One
// answer to continue, or to fail it, is enough.
func OnAgentBeforeSettle(handler func(c *Call, event SettleEvent) (*SettleAnswer, error)) {
	Register("on", "agent_before_settle", Typed(handler))
}

// OnSessionBeforeCompact handles session_before_compact. The context is about to be compacted. The
// first answer wins, and built-in plugins are asked last.
func OnSessionBeforeCompact(handler func(c *Call, event CompactEvent) (*SummaryAnswer, error)) {
	Register("on", "session_before_compact", Typed(handler))
}

// OnSessionBeforeTree handles session_before_tree. The leaf is about to move. The event is sent
// again if a summary is wanted. The first answer wins, and built-in plugins are asked last.
func OnSessionBeforeTree(handler func(c *Call, event TreeEvent) (*SummaryAnswer, error)) {
	Register("on", "session_before_tree", Typed(handler))
}

// OnSessionBeforeFork handles session_before_fork. The session is about to be forked. One answer to
// cancel is enough.
func OnSessionBeforeFork(handler func(c *Call, event ForkEvent) (*CancelAnswer, error)) {
	Register("on", "session_before_fork", Typed(handler))
}

// OnSessionBeforeSwitch handles session_before_switch. A command is about to replace the session.
// One answer to cancel is enough.
func OnSessionBeforeSwitch(handler func(c *Call, event SwitchEvent) (*CancelAnswer, error)) {
	Register("on", "session_before_switch", Typed(handler))
}

// OnResourcesDiscover handles resources_discover. smith is about to look for skills, templates or
// themes. All the answers are used.
func OnResourcesDiscover(handler func(c *Call, event any) (*Resources, error)) {
	Register("on", "resources_discover", Typed(handler))
}

// OnSessionStart handles session_start. The session is first used under these plugins. Its work
// waits for the handlers.
func OnSessionStart(handler func(c *Call, event SessionEvent) error) {
	Register("on", "session_start", observer(handler))
}

// OnSessionShutdown handles session_shutdown. The session is closing, or the plugins are being
// reloaded.
func OnSessionShutdown(handler func(c *Call, event SessionEvent) error) {
	Register("on", "session_shutdown", observer(handler))
}

// OnSessionCompact handles session_compact. The context has been compacted.
func OnSessionCompact(handler func(c *Call, event EntryEvent) error) {
	Register("on", "session_compact", observer(handler))
}

// OnSessionCompactFailed handles session_compact_failed. A compaction has failed, or has been
// aborted.
func OnSessionCompactFailed(handler func(c *Call, event CompactFailedEvent) error) {
	Register("on", "session_compact_failed", observer(handler))
}

// OnSessionInfoChanged handles session_info_changed. The session has been named.
func OnSessionInfoChanged(handler func(c *Call, event NameEvent) error) {
	Register("on", "session_info_changed", observer(handler))
}

// OnSessionTree handles session_tree. The leaf has moved.
func OnSessionTree(handler func(c *Call, event MoveEvent) error) {
	Register("on", "session_tree", observer(handler))
}

// OnAgentStart handles agent_start. The agent has begun to work.
func OnAgentStart(handler func(c *Call, event any) error) {
	Register("on", "agent_start", observer(handler))
}

// OnAgentEnd handles agent_end. The agent has stopped. A plugin may still continue the run.
func OnAgentEnd(handler func(c *Call, event OutcomeEvent) error) {
	Register("on", "agent_end", observer(handler))
}

// OnAgentSettled handles agent_settled. The run is over, and no prompt is waiting.
func OnAgentSettled(handler func(c *Call, event OutcomeEvent) error) {
	Register("on", "agent_settled", observer(handler))
}

// OnTurnStart handles turn_start. A round has begun. Its request waits for the handlers.
func OnTurnStart(handler func(c *Call, event TurnEvent) error) {
	Register("on", "turn_start", observer(handler))
}

// OnTurnEnd handles turn_end. A round has ended.
func OnTurnEnd(handler func(c *Call, event TurnEvent) error) {
	Register("on", "turn_end", observer(handler))
}

// OnMessageStart handles message_start. A message has begun.
func OnMessageStart(handler func(c *Call, event RoleEvent) error) {
	Register("on", "message_start", observer(handler))
}

// OnMessageUpdate handles message_update. A reply has grown.
func OnMessageUpdate(handler func(c *Call, event DeltaEvent) error) {
	Register("on", "message_update", observer(handler))
}

// OnMessageEnd handles message_end. A message has been added to history.
func OnMessageEnd(handler func(c *Call, event EntryEvent) error) {
	Register("on", "message_end", observer(handler))
}

// OnToolExecutionStart handles tool_execution_start. A tool call has started. Its arguments have
// not been checked yet.
func OnToolExecutionStart(handler func(c *Call, event ToolCallEvent) error) {
	Register("on", "tool_execution_start", observer(handler))
}

// OnToolExecutionUpdate handles tool_execution_update. A call has reported progress.
func OnToolExecutionUpdate(handler func(c *Call, event ProgressEvent) error) {
	Register("on", "tool_execution_update", observer(handler))
}

// OnToolExecutionEnd handles tool_execution_end. A call has ended.
func OnToolExecutionEnd(handler func(c *Call, event ToolResultEvent) error) {
	Register("on", "tool_execution_end", observer(handler))
}

// OnAfterProviderResponse handles after_provider_response. A response has begun. The reply waits
// for the handlers.
func OnAfterProviderResponse(handler func(c *Call, event ResponseEvent) error) {
	Register("on", "after_provider_response", observer(handler))
}

// OnProviderStreamEvent handles provider_stream_event. A provider has sent an event. The reply
// waits for the handlers.
func OnProviderStreamEvent(handler func(c *Call, event StreamEvent) error) {
	Register("on", "provider_stream_event", observer(handler))
}

// OnUIPromptStart handles ui_prompt_start. A dialog has opened, and waits for the user.
func OnUIPromptStart(handler func(c *Call, event DialogEvent) error) {
	Register("on", "ui_prompt_start", observer(handler))
}

// OnUIPromptEnd handles ui_prompt_end. A dialog has closed.
func OnUIPromptEnd(handler func(c *Call, event DialogEvent) error) {
	Register("on", "ui_prompt_end", observer(handler))
}

// OnModelSelect handles model_select. The session's model has changed.
func OnModelSelect(handler func(c *Call, event ChoiceEvent) error) {
	Register("on", "model_select", observer(handler))
}

// OnThinkingLevelSelect handles thinking_level_select. The session's thinking level has changed.
func OnThinkingLevelSelect(handler func(c *Call, event ChoiceEvent) error) {
	Register("on", "thinking_level_select", observer(handler))
}

// OnPluginLoad handles plugin_load. A plugin has loaded.
func OnPluginLoad(handler func(c *Call, event LifeEvent) error) {
	Register("on", "plugin_load", observer(handler))
}

// OnPluginUnload handles plugin_unload. A plugin is being unloaded.
func OnPluginUnload(handler func(c *Call, event LifeEvent) error) {
	Register("on", "plugin_unload", observer(handler))
}

// OnPluginError handles plugin_error. A plugin has failed.
func OnPluginError(handler func(c *Call, event LifeEvent) error) {
	Register("on", "plugin_error", observer(handler))
}

// Autocomplete is smith.Autocomplete in the reference.
type Autocomplete struct {
	// How the words begin, such as "#".
	Trigger string `json:"trigger"`
	// Gets the word without its trigger. The chosen value replaces the whole word. It is fun(rest:
	// string, ctx: smith.Context): (string|smith.Choice)[]?.
	Complete Function `json:"complete"`
}

// BlameLine is smith.BlameLine in the reference.
type BlameLine struct {
	// From 1.
	Line   int64  `json:"line"`
	Commit string `json:"commit"`
	Author string `json:"author"`
	// In Unix milliseconds.
	Time int64  `json:"time"`
	Text string `json:"text"`
}

// Block is smith.Block in the reference.
type Block struct {
	Type       string `json:"type"`
	Text       string `json:"text,omitzero"`
	ID         string `json:"id,omitzero"`
	Name       string `json:"name,omitzero"`
	Signature  string `json:"signature,omitzero"`
	Redacted   bool   `json:"redacted,omitzero"`
	Data       []byte `json:"data,omitzero"`
	MIMEType   string `json:"mime_type,omitzero"`
	Commentary bool   `json:"commentary,omitzero"`
}

// CancelAnswer is smith.CancelAnswer in the reference.
type CancelAnswer struct {
	// Refuse it.
	Cancel bool `json:"cancel,omitzero"`
	// Why, for the user.
	Reason string `json:"reason,omitzero"`
}

// Change is smith.Change in the reference.
type Change struct {
	AddedLines   []string    `json:"added_lines,omitzero"`
	RemovedLines []string    `json:"removed_lines,omitzero"`
	AddedTools   []ToolTable `json:"added_tools,omitzero"`
	RemovedTools []string    `json:"removed_tools,omitzero"`
}

// ChangeOptions is smith.ChangeOptions in the reference.
type ChangeOptions struct {
	// If the file exists, it must have this hash. With "" it must not exist.
	Expect *string `json:"expect,omitzero"`
	// Returns the message for a problem. It is fun(problem: smith.FileProblem, ctx: smith.Context):
	// string.
	Explain Function `json:"explain,omitzero"`
}

// Check is smith.Check in the reference.
type Check struct {
	Command string `json:"command"`
	// It is "passed"|"failed"|"unknown".
	Verdict string `json:"verdict"`
	// Absent if undo is off.
	Changed *int64 `json:"files_changed_since,omitzero"`
}

// Choice is smith.Choice in the reference.
type Choice struct {
	Value string `json:"value"`
	// What is shown; the default is the value.
	Label       string `json:"label,omitzero"`
	Description string `json:"description,omitzero"`
	// The letter that selects it in a permission dialog.
	Key string `json:"key,omitzero"`
	// A component to show while it is selected. It is string|table.
	Preview any `json:"preview,omitzero"`
}

// ChoiceEvent is smith.ChoiceEvent in the reference.
type ChoiceEvent struct {
	// The model now, as provider/id.
	Model string `json:"model"`
	// The thinking level now.
	Thinking string `json:"thinking"`
	// What the changed one was before.
	Previous string `json:"previous"`
}

// CommandInfo is smith.CommandInfo in the reference.
type CommandInfo struct {
	Name         string `json:"name"`
	Description  string `json:"description,omitzero"`
	ArgumentHint string `json:"argument_hint,omitzero"`
	// Set if the command stands for a prompt.
	Expands bool `json:"expands,omitzero"`
	// Set if it has a picker.
	Picks bool `json:"picks,omitzero"`
	// Set if it gives way to another of its name.
	Fallback bool `json:"fallback,omitzero"`
	// The plugin's name.
	Plugin string `json:"plugin"`
	// The plugin's path, or built-in.
	Source string `json:"source"`
}

// CommandSpec is smith.CommandSpec in the reference.
type CommandSpec struct {
	// Without the slash: a letter and then letters, digits, _, - and :.
	Name string `json:"name"`
	// One line for lists of commands.
	Description string `json:"description,omitzero"`
	// What may follow the name, such as [NAME].
	ArgumentHint string `json:"argument_hint,omitzero"`
	// Returns the output, or nil and a message to fail. It is fun(args: string, ctx: smith.Context):
	// (string|false)?, string?.
	Handler Function `json:"handler,omitzero"`
	// In place of a handler: returns the prompt that the command expands to. It is fun(args: string,
	// ctx: smith.Context): string?, string?.
	Expand Function `json:"expand,omitzero"`
	// Suggests arguments for what has been typed. It is fun(prefix: string, ctx: smith.Context):
	// (string|smith.Completion)[]?.
	Complete Function `json:"complete,omitzero"`
	// In the terminal UI, asks for the arguments when none are typed. Returns them, or nil to cancel.
	// It is fun(ctx: smith.Context): string?, string?.
	Pick Function `json:"pick,omitzero"`
	// Any other command or template with its name takes precedence.
	Fallback bool `json:"fallback,omitzero"`
}

// Commit is smith.Commit in the reference.
type Commit struct {
	ID string `json:"id"`
	// jj's change id.
	Change string `json:"change,omitzero"`
	Author string `json:"author"`
	// In Unix milliseconds.
	Time    int64  `json:"time"`
	Subject string `json:"subject"`
}

// CompactEvent is smith.CompactEvent in the reference.
type CompactEvent struct {
	// Why the context is being compacted. It is "threshold"|"overflow"|"manual".
	Reason string `json:"reason"`
	// What the user wants of the summary; may be empty.
	Instructions string `json:"instructions"`
	// The size of the context.
	ContextTokens int64 `json:"context_tokens"`
}

// CompactFailedEvent is smith.CompactFailedEvent in the reference.
type CompactFailedEvent struct {
	// What went wrong.
	Error string `json:"error,omitzero"`
	// It was aborted or cancelled.
	Aborted bool `json:"aborted"`
}

// ContextAnswer is smith.ContextAnswer in the reference.
type ContextAnswer struct {
	// Changes, each made to the result of the one before.
	Patch []PluginChange `json:"patch,omitzero"`
}

// ContextEvent is smith.ContextEvent in the reference.
type ContextEvent struct {
	// How many messages there are.
	Count int64 `json:"count"`
	// In convert_to_llm, the messages that represent notes and summaries.
	Notes []Origin `json:"notes,omitzero"`
}

// ContextUsage is smith.ContextUsage in the reference.
type ContextUsage struct {
	// Measured or estimated.
	Tokens int64 `json:"tokens"`
	// The most that the model takes.
	ContextWindow int64   `json:"context_window"`
	Percent       float64 `json:"percent"`
}

// CustomDialog is smith.CustomDialog in the reference.
type CustomDialog struct {
	Title string `json:"title,omitzero"`
	// Called at first, and after each key, resize and redraw. It is fun(width: integer, ctx:
	// smith.Context): string|table.
	Render Function `json:"render"`
	// Gets a key's name, such as "a", "up" or "ctrl+x". Any value but nil closes the component, and is
	// its result. It is fun(key: string, ctx: smith.Context): any.
	OnKey Function `json:"on_key"`
	// Gets the new content of the input of that name, or with no input, pasted text. It returns as
	// on_key does. It is fun(text: string, input: string?, ctx: smith.Context): any.
	OnText Function `json:"on_text,omitzero"`
	// Floats it over the screen. An empty table puts it in the centre.
	Overlay *Overlay `json:"overlay,omitzero"`
}

// Decision is smith.Decision in the reference.
type Decision struct {
	Verdict string `json:"verdict"`
	Path    string `json:"path"`
	Reason  string `json:"reason,omitzero"`
	Rule    string `json:"rule,omitzero"`
}

// Delegated is smith.Delegated in the reference.
type Delegated struct {
	// The child's id.
	Session string `json:"session"`
	// How its prompt ended, with the answer as text.
	Outcome Outcome `json:"outcome"`
	// What it used.
	Usage Usage `json:"usage"`
	// The time from its start to its end.
	Millis int64 `json:"millis"`
	// What its last run tested, built or linted.
	Checks []Check `json:"checks,omitzero"`
}

// Delegation is smith.Delegation in the reference.
type Delegation struct {
	// The task.
	Prompt string `json:"prompt"`
	// Distinguishes the children of one call, if their prompts and order do not.
	Key string `json:"key,omitzero"`
	// What the user sees the child called.
	Name string `json:"name,omitzero"`
	// What the user sees in place of name, which the child's plugins still get.
	Label string `json:"label,omitzero"`
	// Added to its system prompt.
	Instructions string `json:"instructions,omitzero"`
	// Its model. The default is the parent's.
	Model string `json:"model,omitzero"`
	// Its thinking level. The default is the parent's.
	Thinking string `json:"thinking,omitzero"`
	// The name of a separate tree for it to work in. Its changes then do not count as the caller's.
	Worktree string `json:"worktree,omitzero"`
	// Those of the parent's tools that it gets. The default is all.
	Tools []string `json:"tools,omitzero"`
	// A command that must pass before it is done, as with --until. It needs the capability exec.
	Check string `json:"check,omitzero"`
	// An entry. The child begins with a copy of the conversation up to there, and not with an empty
	// context.
	From string `json:"from,omitzero"`
	// In place of key: names the child within the whole session, so that a command finds it again after
	// a crash. If an effect's outcome is unknown there, its model is told, and continues.
	ID string `json:"id,omitzero"`
	// While it runs, requests overlap under --max-cost as far as their likely cost allows, and not
	// their worst.
	Eager bool `json:"eager,omitzero"`
}

// Delta is smith.Delta in the reference.
type Delta struct {
	Block int64  `json:"block"`
	Type  string `json:"type"`
	Text  string `json:"text"`
	ID    string `json:"id,omitzero"`
	Name  string `json:"name,omitzero"`
}

// DeltaEvent is smith.DeltaEvent in the reference.
type DeltaEvent struct {
	// The piece. Pieces may be merged, or dropped for a slow handler.
	Delta Delta `json:"delta"`
}

// Denial is smith.Denial in the reference.
type Denial struct {
	// What was denied, as a sentence without its full stop.
	Reason string `json:"reason"`
	// The rule that would allow it, if any can. It is string.
	Rule string `json:"rule,omitzero"`
}

// DialogEvent is smith.DialogEvent in the reference.
type DialogEvent struct {
	// Such as select, confirm, input, editor, permission or custom.
	Kind string `json:"kind"`
	// Its title.
	Title string `json:"title"`
}

// Diff is smith.Diff in the reference.
type Diff struct {
	Files []FileDiff `json:"files"`
	// Operations whose changes are not all known, and why.
	Caveats []string `json:"caveats"`
}

// DiffOptions is smith.DiffOptions in the reference.
type DiffOptions struct {
	// The file's name, for the patch.
	Name string `json:"name,omitzero"`
	// Unchanged lines around each change; by default 3.
	Context *int64 `json:"context,omitzero"`
}

// EditorSpec is smith.EditorSpec in the reference.
type EditorSpec struct {
	// Takes a key by returning a table, which may be empty. With nil the key goes to the plugin that
	// loaded before, and at last to smith. It is fun(editor: smith.EditorQuery, ctx: smith.Context):
	// smith.EditorChange?.
	OnKey Function `json:"on_key,omitzero"`
	// Called after each key, change, resize and redraw. It is fun(editor: smith.EditorQuery, ctx:
	// smith.Context): smith.EditorLook?.
	Render Function `json:"render,omitzero"`
}

// Effect is smith.Effect in the reference.
type Effect struct {
	Kind      string `json:"kind"`
	Target    string `json:"target,omitzero"`
	Before    string `json:"before,omitzero"`
	After     string `json:"after,omitzero"`
	Operation string `json:"operation,omitzero"`
	Evidence  string `json:"evidence,omitzero"`
	Decided   bool   `json:"decided,omitzero"`
	Receipt   string `json:"receipt,omitzero"`
	Rollback  bool   `json:"rollback,omitzero"`
}

// Entry is smith.Entry in the reference.
type Entry struct {
	ID           string   `json:"id"`
	Parent       string   `json:"parent,omitzero"`
	Time         int64    `json:"time"`
	Kind         string   `json:"kind,omitzero"`
	Message      *Message `json:"message,omitzero"`
	Type         string   `json:"type,omitzero"`
	Data         any      `json:"data,omitzero"`
	Hidden       bool     `json:"hidden,omitzero"`
	Target       string   `json:"target,omitzero"`
	FirstKept    string   `json:"first_kept,omitzero"`
	Kept         []string `json:"kept,omitzero"`
	Evidence     string   `json:"evidence,omitzero"`
	Millis       int64    `json:"millis,omitzero"`
	Operations   []string `json:"operations,omitzero"`
	Pinned       bool     `json:"pinned,omitzero"`
	TokensBefore int64    `json:"tokens_before,omitzero"`
	Change       *Change  `json:"change,omitzero"`
}

// EntryEvent is smith.EntryEvent in the reference.
type EntryEvent struct {
	// The entry, with its message.
	Entry *Entry `json:"entry"`
}

// EntryFilter is smith.EntryFilter in the reference.
type EntryFilter struct {
	// Also hidden entries, custom entries and edits.
	Hidden bool `json:"hidden,omitzero"`
	// No tool results, nor the replies that asked for them.
	NoTools bool `json:"no_tools,omitzero"`
	// Only prompts.
	Prompts bool `json:"prompts,omitzero"`
	// Only entries with a label.
	Labelled bool `json:"labelled,omitzero"`
	// Only entries of the current branch.
	Branch bool `json:"branch,omitzero"`
}

// EntryOutline is smith.EntryOutline in the reference.
type EntryOutline struct {
	ID string `json:"id"`
	// Absent for a prompt, a reply or a tool result.
	Kind   string `json:"kind,omitzero"`
	Role   string `json:"role,omitzero"`
	Type   string `json:"type,omitzero"`
	Pinned bool   `json:"pinned,omitzero"`
	// An estimate.
	Tokens int64 `json:"tokens"`
}

// ExecOptions is smith.ExecOptions in the reference.
type ExecOptions struct {
	// The directory to run in.
	Cwd string `json:"cwd,omitzero"`
	// Variables to add.
	Env map[string]string `json:"env,omitzero"`
	// All of the input.
	Stdin []byte `json:"stdin,omitzero"`
	// Seconds until the command is ended.
	Timeout float64 `json:"timeout,omitzero"`
	// Gets the output as it comes. It is fun(data: string, stream: 'stdout'|'stderr').
	OnOutput Function `json:"on_output,omitzero"`
	// Merges both streams into stdout as valid text, keeps only the end of that, saves a longer output
	// in a file, and shows it live.
	ForModel bool `json:"for_model,omitzero"`
	// For a job: it has no timeout unless one is given, shows more of its output as progress, and
	// without the monitor undo follows only its start.
	Lasting bool `json:"lasting,omitzero"`
	// Runs it on a terminal. stdout is the lines that a person would have seen, and on_output gets the
	// raw bytes.
	TTY bool `json:"tty,omitzero"`
	// Lets it become a job: when it is moved to the background, or waits for input on its terminal.
	// This is then called at its end, and returns the job's note. It is fun(id: string, result:
	// smith.ExecResult, ctx: smith.Context): string?.
	AsJob Function `json:"as_job,omitzero"`
	// Masks the secrets in stdout and stderr, for output that a model will get outside a tool's result.
	Masked bool `json:"masked,omitzero"`
	// Runs it outside the sandbox, if the user approves this very command. Not for untrusted plugins.
	Unsandboxed bool `json:"unsandboxed,omitzero"`
}

// ExecResult is smith.ExecResult in the reference.
type ExecResult struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int64  `json:"exit_code"`
	// The signal that ended it, such as SIGSEGV.
	Signal string `json:"signal,omitzero"`
	// The timeout in seconds, if that ended it.
	TimedOut float64 `json:"timed_out,omitzero"`
	// With for_model, an abort ended it. Otherwise, and in a job, an abort is an error.
	Aborted bool `json:"aborted,omitzero"`
	// Only the end of the output is here.
	Truncated bool `json:"truncated,omitzero"`
	// The size of the whole of stdout.
	Bytes int64 `json:"bytes"`
	// Its lines.
	Lines int64 `json:"lines"`
	// With for_model, the file that holds a truncated output.
	SavedPath string `json:"saved_path,omitzero"`
	// How much of the output's start that file holds.
	SavedBytes int64 `json:"saved_bytes,omitzero"`
	// What the sandbox seems to have kept it from doing.
	Denials []Denial `json:"denials"`
	// The job that it has become. It has not ended, and only stdout is set.
	Job *Job `json:"job,omitzero"`
}

// FileChange is smith.FileChange in the reference.
type FileChange struct {
	// The file's resolved path.
	Path string `json:"path"`
	// The file's hash now.
	Hash string `json:"hash,omitzero"`
	// Its hash before, if it existed. The two are equal if nothing changed.
	PreviousHash string `json:"previous_hash,omitzero"`
	// How many hard links still lead to the old content.
	OtherLinks int64 `json:"other_links,omitzero"`
	// For an edit, and a keep_format write of a file that the plugin may read.
	Diff *TextDiff `json:"diff,omitzero"`
}

// FileDiff is smith.FileDiff in the reference.
type FileDiff struct {
	// From the working directory. A folder's ends in a slash.
	Path string `json:"path"`
	// It is "added"|"deleted"|"modified".
	Status string `json:"status"`
	// How many lines are new.
	Added int64 `json:"added"`
	// How many lines are gone.
	Removed int64 `json:"removed"`
	// A unified diff.
	Patch string `json:"patch,omitzero"`
	// What a patch cannot show, or why there is none.
	Note string `json:"note,omitzero"`
}

// FileEdit is smith.FileEdit in the reference.
type FileEdit struct {
	Old string `json:"old"`
	New string `json:"new"`
	// Replace the old text wherever it is.
	All bool `json:"all,omitzero"`
}

// FileImage is smith.FileImage in the reference.
type FileImage struct {
	Data     []byte `json:"data"`
	MIMEType string `json:"mime_type"`
	Width    int64  `json:"width"`
	Height   int64  `json:"height"`
	// The width before it was scaled down.
	SourceWidth int64 `json:"source_width"`
	// The height before it was scaled down.
	SourceHeight int64 `json:"source_height"`
}

// FileInfo is smith.FileInfo in the reference.
type FileInfo struct {
	// It is "file"|"directory"|"other".
	Type string `json:"type"`
	// In bytes.
	Size int64 `json:"size"`
	// The permission bits.
	Mode int64 `json:"mode"`
	// In Unix milliseconds.
	Modified int64 `json:"modified"`
}

// FilePage is smith.FilePage in the reference.
type FilePage struct {
	// The file's resolved path.
	Path string `json:"path"`
	// The file's size in bytes.
	Size int64 `json:"size"`
	// The hash of the whole file, unless it is too large to edit.
	Hash string `json:"hash,omitzero"`
	// The lines, as valid UTF-8 with LF endings and no byte order mark.
	Text string `json:"text"`
	// How many lines the text has.
	Lines int64 `json:"lines"`
	// How many the file has, if its end was reached and it has any.
	TotalLines int64 `json:"total_lines,omitzero"`
	// Other lines follow.
	More bool `json:"more,omitzero"`
	// The text is only the beginning of one long line.
	Cut bool `json:"cut,omitzero"`
	// Bytes that are not UTF-8 appear as U+FFFD.
	Lossy bool `json:"lossy,omitzero"`
	// The picture, if the file is one.
	Image *FileImage `json:"image,omitzero"`
}

// FilePatch is smith.FilePatch in the reference.
type FilePatch struct {
	// It is "add"|"update"|"delete".
	Action string `json:"action"`
	Path   string `json:"path"`
	// The new path of an updated file.
	MoveTo string `json:"move_to,omitzero"`
	// The text of an added file.
	Content string `json:"content"`
	// The changes to an updated file.
	Hunks []PatchHunk `json:"hunks,omitzero"`
}

// FileStatus is smith.FileStatus in the reference.
type FileStatus struct {
	// From the repository's root.
	Path string `json:"path"`
	// It is "added"|"deleted"|"modified"|"renamed"|"untracked"|"conflicted".
	Status string `json:"status"`
	// Git's index has some of the change.
	Staged bool `json:"staged,omitzero"`
}

// FlagSpec is smith.FlagSpec in the reference.
type FlagSpec struct {
	// Without the dashes.
	Name string `json:"name"`
	// The default is boolean, unless the default value is a string. It is "boolean"|"string".
	Type string `json:"type,omitzero"`
	// Its value when it is not given. It is boolean|string.
	Default any `json:"default,omitzero"`
	// One line for the help.
	Description string `json:"description,omitzero"`
}

// ForkEvent is smith.ForkEvent in the reference.
type ForkEvent struct {
	// The fork's last entry.
	Entry string `json:"entry,omitzero"`
}

// FoundInstructions is smith.FoundInstructions in the reference.
type FoundInstructions struct {
	// Weakest first. A file's imports follow it.
	Found []InstructionFile `json:"found"`
	// What was skipped and why, a line each.
	Problems []string `json:"problems"`
}

// FoundLine is smith.FoundLine in the reference.
type FoundLine struct {
	// Relative to the working directory if it is under it.
	Path string `json:"path"`
	Line int64  `json:"line"`
	// The line; of a long one, the part around the match.
	Text string `json:"text"`
	// The lines before, unless an earlier match has them.
	Before []string `json:"before,omitzero"`
	// The lines after, up to the next match.
	After []string `json:"after,omitzero"`
}

// FoundLines is smith.FoundLines in the reference.
type FoundLines struct {
	Matches []FoundLine `json:"matches"`
	// There are results beyond the limit.
	More bool `json:"more"`
	// How many files and directories were protected or unreadable.
	Skipped int64 `json:"skipped"`
	// What was skipped, and why. It is incomplete if there are more results.
	Omitted Omissions `json:"omitted"`
}

// FoundPaths is smith.FoundPaths in the reference.
type FoundPaths struct {
	// Relative to the working directory if they are under it. A directory's ends in a slash.
	Paths []string `json:"paths"`
	// There are results beyond the limit.
	More bool `json:"more"`
	// How many files and directories were protected or unreadable.
	Skipped int64 `json:"skipped"`
	// What was skipped, and why. It is incomplete if there are more results.
	Omitted Omissions `json:"omitted"`
}

// FoundResources is smith.FoundResources in the reference.
type FoundResources struct {
	// Sorted by name. Of two with one name, only the stronger.
	Found []Resource `json:"found"`
	// What was skipped and why, a line each.
	Problems []string `json:"problems"`
}

// FuzzyMatch is smith.FuzzyMatch in the reference.
type FuzzyMatch struct {
	// The item's position, from 1.
	Index int64  `json:"index"`
	Text  string `json:"text"`
	// Higher is better.
	Score int64 `json:"score"`
	// The bytes at which the query's characters were found, from 1.
	Positions []int64 `json:"positions"`
}

// Grant is smith.Grant in the reference.
type Grant struct {
	Rule string `json:"rule"`
	Span string `json:"span"`
}

// GrepOptions is smith.GrepOptions in the reference.
type GrepOptions struct {
	// Where to start; by default the working directory.
	Path string `json:"path,omitzero"`
	// Selects by name or, with a slash, by the end of the path. A leading ! selects the others.
	Glob string `json:"glob,omitzero"`
	// How many levels to visit; by default all.
	MaxDepth int64 `json:"max_depth,omitzero"`
	// The most results; by default 1000.
	Limit int64 `json:"limit,omitzero"`
	// Do not use ignore files.
	Ignored bool `json:"ignored,omitzero"`
	// Give paths relative to the start, not to the working directory.
	Relative bool `json:"relative,omitzero"`
	// The pattern is plain text.
	Literal    bool `json:"literal,omitzero"`
	IgnoreCase bool `json:"ignore_case,omitzero"`
	// How many lines to give on each side of a match.
	Context int64 `json:"context,omitzero"`
}

// HTTPRequest is smith.HTTPRequest in the reference.
type HTTPRequest struct {
	URL string `json:"url"`
	// GET by default.
	Method  string            `json:"method,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Body    []byte            `json:"body,omitzero"`
	// Seconds for the whole exchange.
	Timeout float64 `json:"timeout,omitzero"`
	// Converts the response's body to UTF-8, from the encoding that it declares.
	Text bool `json:"text,omitzero"`
	// Gets the body of a success as it comes, and of any size. The response then has none. It is
	// fun(data: string, ctx: smith.Context).
	OnData Function `json:"on_data,omitzero"`
}

// HTTPResponse is smith.HTTPResponse in the reference.
type HTTPResponse struct {
	// The address that answered, after any redirects.
	URL    string `json:"url"`
	Status int64  `json:"status"`
	// By lower-case name.
	Headers map[string]string `json:"headers"`
	Body    []byte            `json:"body"`
}

// Head is smith.Head in the reference.
type Head struct {
	// It is "git"|"jj".
	Tool string `json:"tool"`
	// Git's branch, if that can be told.
	Branch string `json:"branch,omitzero"`
	// Git is on no branch.
	Detached bool `json:"detached,omitzero"`
	// What git is in the middle of. It is "rebase"|"merge"|"cherry-pick"|"revert"|"bisect".
	InProgress string `json:"in_progress,omitzero"`
}

// HeadersAnswer is smith.HeadersAnswer in the reference.
type HeadersAnswer struct {
	// The values to set; an empty one removes its header. It needs the capability control.
	Headers map[string]string `json:"headers,omitzero"`
}

// HeadersEvent is smith.HeadersEvent in the reference.
type HeadersEvent struct {
	// The request's model, as provider/id.
	Model string `json:"model"`
	// What earlier handlers have set, by lower-case name.
	Headers map[string]string `json:"headers"`
}

// ImplementationInfo is smith.ImplementationInfo in the reference.
type ImplementationInfo struct {
	Name string `json:"name"`
	// The plugin's name.
	Plugin string `json:"plugin"`
	// The plugin's path, or built-in.
	Source string `json:"source"`
}

// ImplementationSpec is smith.ImplementationSpec in the reference.
type ImplementationSpec struct {
	// The interface's name.
	Interface string `json:"interface"`
	// The interface's version.
	Version int64 `json:"version"`
	// What callers choose it by. Another implementation's name replaces that one.
	Name string `json:"name"`
	// A function for each method. It is table<string, fun(params: any, ctx: smith.Context): any>.
	Methods map[string]Function `json:"methods"`
}

// Info is smith.Info in the reference.
type Info struct {
	ID         string  `json:"id"`
	Path       string  `json:"path,omitzero"`
	Dir        string  `json:"dir"`
	ForkOf     string  `json:"fork_of,omitzero"`
	Name       string  `json:"name,omitzero"`
	Title      string  `json:"title,omitzero"`
	Created    int64   `json:"created"`
	Modified   int64   `json:"modified"`
	Entries    int64   `json:"entries"`
	Cost       float64 `json:"cost,omitzero"`
	Unfinished bool    `json:"unfinished,omitzero"`
	Damage     string  `json:"damage,omitzero"`
}

// InputAnswer is smith.InputAnswer in the reference.
type InputAnswer struct {
	// With handled, the prompt goes no further. Giving text or images implies transform. It is
	// "continue"|"transform"|"handled".
	Action string `json:"action,omitzero"`
	// The new text.
	Text *string `json:"text,omitzero"`
	// The new images.
	Images []Block `json:"images,omitzero"`
}

// InputEvent is smith.InputEvent in the reference.
type InputEvent struct {
	// The prompt, with the changes of earlier handlers.
	Text string `json:"text"`
	// Its images.
	Images []Block `json:"images,omitzero"`
	// Who sent it. It is "user"|"plugin".
	Source string `json:"source"`
	// How its sender wants it to reach an agent that is busy. It is "steer"|"follow_up".
	DeliverAs string `json:"deliver_as,omitzero"`
}

// InstructionFile is smith.InstructionFile in the reference.
type InstructionFile struct {
	// Absolute.
	Path string `json:"path"`
	// The files that it is for, such as: under /project/docs/.
	Scope string `json:"scope,omitzero"`
	// Another file names it with @.
	Imported bool `json:"imported,omitzero"`
	// It is in the project, and a symbolic link leads from it to another file.
	Linked bool `json:"linked,omitzero"`
}

// Interface is smith.Interface in the reference.
type Interface struct {
	// The name that implementations give.
	Name string `json:"name"`
	// Only implementations of this version are used.
	Version int64 `json:"version"`
	// What it is for.
	Description string `json:"description,omitzero"`
	// The methods by name.
	Methods map[string]Method `json:"methods"`
}

// JSONOptions is smith.JSONOptions in the reference.
type JSONOptions struct {
	// Write it on several lines, for people.
	Indent bool `json:"indent,omitzero"`
}

// Job is smith.Job in the reference.
type Job struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// How it ended. Absent while it runs.
	Result string `json:"result,omitzero"`
	// Its latest progress, or the text of its terminal.
	Output string `json:"output"`
	// Its end would start a run if the model were idle, as in the TUI.
	Wakes bool `json:"wakes,omitzero"`
	// Its command has a terminal, which the fields below describe.
	TTY bool `json:"tty,omitzero"`
	// The program appears to wait for input.
	Waiting bool `json:"waiting,omitzero"`
	// The lines from the first that has changed since the last input.
	Recent string `json:"recent,omitzero"`
	// The keys of a line that has not been entered yet.
	Typed string `json:"typed,omitzero"`
}

// JobSpec is smith.JobSpec in the reference.
type JobSpec struct {
	// What lists show, such as its command.
	Title string `json:"title"`
	// Does the work. What it returns is a note to the model, and ctx.progress sets the job's output. It
	// is fun(id: string, ctx: smith.Context): string?, string?.
	Run Function `json:"run"`
}

// JobWait is smith.JobWait in the reference.
type JobWait struct {
	Milliseconds float64 `json:"milliseconds"`
	// Wait only until its output contains this. On a terminal, only the recent lines count.
	Text string `json:"text,omitzero"`
	// Keep waiting while it waits for input.
	ToEnd bool `json:"to_end,omitzero"`
	// Wait only until a command of the job has been launched.
	Launched bool `json:"launched,omitzero"`
}

// LifeEvent is smith.LifeEvent in the reference.
type LifeEvent struct {
	// Its name.
	Plugin string `json:"plugin"`
	// Where it comes from.
	Source string `json:"source"`
	// What went wrong.
	Error string `json:"error,omitzero"`
}

// MergedPath is smith.MergedPath in the reference.
type MergedPath struct {
	// From the working directory.
	Path string `json:"path"`
	// It is "added"|"deleted"|"modified".
	Status string `json:"status,omitzero"`
	// Why it was not merged, with the lines that conflict.
	Reason string `json:"reason,omitzero"`
}

// Message is smith.Message in the reference.
type Message struct {
	Role     string   `json:"role"`
	Content  []Block  `json:"content"`
	Wire     string   `json:"wire,omitzero"`
	Provider string   `json:"provider,omitzero"`
	Model    string   `json:"model,omitzero"`
	Usage    *Usage   `json:"usage,omitzero"`
	Stop     string   `json:"stop,omitzero"`
	Error    string   `json:"error,omitzero"`
	Sources  []Source `json:"sources,omitzero"`
	CallID   string   `json:"call_id,omitzero"`
	ToolName string   `json:"tool_name,omitzero"`
	IsError  bool     `json:"is_error,omitzero"`
	Details  any      `json:"details,omitzero"`
}

// Method is smith.Method in the reference.
type Method struct {
	// The JSON Schema of its argument.
	Params any `json:"params,omitzero"`
	// The JSON Schema of its result.
	Result any `json:"result,omitzero"`
}

// Model is smith.Model in the reference.
type Model struct {
	Provider      string `json:"provider"`
	ID            string `json:"id"`
	Name          string `json:"name,omitzero"`
	Wire          string `json:"wire,omitzero"`
	ContextWindow int64  `json:"context_window"`
	MaxTokens     int64  `json:"max_tokens"`
	Reasoning     bool   `json:"reasoning"`
	Images        bool   `json:"images"`
	Price         Price  `json:"price"`
	Thinking      string `json:"thinking,omitzero"`
	Provisional   bool   `json:"provisional,omitzero"`
	WebSearch     bool   `json:"web_search,omitzero"`
}

// ModelReply is smith.ModelReply in the reference.
type ModelReply struct {
	Text string `json:"text"`
	// It is length if the reply was cut off.
	Stop  string `json:"stop"`
	Usage *Usage `json:"usage,omitzero"`
	// The whole reply.
	Message *Message `json:"message"`
}

// ModelRequest is smith.ModelRequest in the reference.
type ModelRequest struct {
	// A last message from the user.
	Prompt string `json:"prompt,omitzero"`
	// The messages before it.
	Messages []Message `json:"messages,omitzero"`
	// The system prompt.
	System string `json:"system,omitzero"`
	// A pattern. The default is the session's model.
	Model     string `json:"model,omitzero"`
	Thinking  string `json:"thinking,omitzero"`
	MaxTokens int64  `json:"max_tokens,omitzero"`
	// Has the provider search the web. It needs the capability http, and the rule net:web-search. The
	// reply's message lists its sources.
	WebSearch bool `json:"web_search,omitzero"`
}

// ModelSpec is smith.ModelSpec in the reference.
type ModelSpec struct {
	ID            string `json:"id"`
	Name          string `json:"name,omitzero"`
	ContextWindow int64  `json:"context_window,omitzero"`
	MaxTokens     int64  `json:"max_tokens,omitzero"`
	Reasoning     bool   `json:"reasoning,omitzero"`
	Images        bool   `json:"images,omitzero"`
	// US dollars per million tokens.
	Price Price `json:"price,omitzero"`
}

// MoveEvent is smith.MoveEvent in the reference.
type MoveEvent struct {
	// The new leaf.
	Leaf string `json:"leaf,omitzero"`
}

// NameEvent is smith.NameEvent in the reference.
type NameEvent struct {
	// The new name.
	Name string `json:"name"`
}

// NavigateOptions is smith.NavigateOptions in the reference.
type NavigateOptions struct {
	// Add a summary of it at the new leaf.
	Summarize bool `json:"summarize,omitzero"`
	// What the summary should focus on.
	Instructions string `json:"instructions,omitzero"`
}

// Node is smith.Node in the reference.
type Node struct {
	ID      string `json:"id"`
	Parent  string `json:"parent,omitzero"`
	Time    int64  `json:"time"`
	Kind    string `json:"kind,omitzero"`
	Role    string `json:"role,omitzero"`
	Hidden  bool   `json:"hidden,omitzero"`
	Label   string `json:"label,omitzero"`
	Preview string `json:"preview,omitzero"`
}

// Note is smith.Note in the reference.
type Note struct {
	// What the model is told. It is string|smith.Block[].
	Content []Block `json:"content"`
	// Chooses the renderer. The default is the plugin's name.
	Type string `json:"type,omitzero"`
	// Data for the renderer. No model sees it.
	Data any `json:"data,omitzero"`
	// Keep it out of the transcript that people read.
	Hidden bool `json:"hidden,omitzero"`
	// Keep it in the context through compaction.
	Pinned bool `json:"pinned,omitzero"`
	// Operations in the undo log that it describes, which are then undone with its prompt.
	Operations []string `json:"operations,omitzero"`
}

// OAuth is smith.OAuth in the reference.
type OAuth struct {
	// The page where the user signs in. Without it, the user is asked for a key. It needs the
	// capability http:HOST.
	AuthorizeURL string `json:"authorize_url,omitzero"`
	// Where tokens are fetched and renewed. It needs the capability http:HOST.
	TokenURL string   `json:"token_url,omitzero"`
	ClientID string   `json:"client_id,omitzero"`
	Scopes   []string `json:"scopes,omitzero"`
	// Where the browser comes back to, on localhost or 127.0.0.1. The default has any free port.
	RedirectURL string `json:"redirect_url,omitzero"`
}

// Omissions is smith.Omissions in the reference.
type Omissions struct {
	// Links to directories, and for grep to files too.
	Symlinks Omitted `json:"symlinks"`
	// What ignore files name. A directory counts as one.
	Ignored Omitted `json:"ignored"`
	Binary  Omitted `json:"binary"`
	// What the policy hides.
	Denied     Omitted `json:"denied"`
	Unreadable Omitted `json:"unreadable"`
}

// Omitted is smith.Omitted in the reference.
type Omitted struct {
	Count int64 `json:"count"`
	// The first few: directories before files, and the outermost first.
	Paths []string `json:"paths"`
}

// OperationFilter is smith.OperationFilter in the reference.
type OperationFilter struct {
	// Only these.
	IDs []string `json:"ids,omitzero"`
	// Only restores with this key.
	Key string `json:"key,omitzero"`
	// Only the newest so many.
	Limit int64 `json:"limit,omitzero"`
}

// OperationSummary is smith.OperationSummary in the reference.
type OperationSummary struct {
	ID string `json:"id"`
	// It is "write"|"exec"|"restore".
	Kind string `json:"kind"`
	// The path, the start of the command, or what a restore was for.
	Target string `json:"target"`
	// When it began, in Unix milliseconds.
	Time int64 `json:"time"`
	// The key that a restore was given.
	Key string `json:"key,omitzero"`
	// Why its changes may not all be known.
	Caveat string `json:"caveat,omitzero"`
	// The id that stands for all of its job.
	Job string `json:"job,omitzero"`
	// What it changed, from the working directory.
	Paths []string `json:"paths"`
}

// Origin is smith.Origin in the reference.
type Origin struct {
	// The message's position, from 1.
	At int64 `json:"at"`
	// The entry.
	ID string `json:"id"`
	// The entry's kind.
	Kind string `json:"kind"`
	// A note's type.
	Type string `json:"type,omitzero"`
	// A note's data.
	Data any `json:"data,omitzero"`
}

// Outcome is smith.Outcome in the reference.
type Outcome struct {
	Result string `json:"result"`
	Error  string `json:"error,omitzero"`
	Answer string `json:"answer,omitzero"`
	Text   string `json:"text,omitzero"`
	Limit  string `json:"limit,omitzero"`
	Check  *Check `json:"check,omitzero"`
}

// OutcomeEvent is smith.OutcomeEvent in the reference.
type OutcomeEvent struct {
	// How its last prompt ended.
	Outcome Outcome `json:"outcome"`
}

// Overlay is smith.Overlay in the reference.
type Overlay struct {
	// center (the default), top, bottom, left, right, top_left, top_right, bottom_left or bottom_right.
	Anchor string `json:"anchor,omitzero"`
	// Columns, or up to 1 a share of the window. The default is 0.6.
	Width float64 `json:"width,omitzero"`
}

// Page is smith.Page in the reference.
type Page struct {
	From  string `json:"from,omitzero"`
	Limit int64  `json:"limit,omitzero"`
}

// PageRange is smith.PageRange in the reference.
type PageRange struct {
	// The first line, from 1.
	Offset int64 `json:"offset,omitzero"`
	// The most lines; by default 2000.
	Limit int64 `json:"limit,omitzero"`
	// The most bytes; by default 51200.
	MaxBytes int64 `json:"max_bytes,omitzero"`
}

// Part is smith.Part in the reference.
type Part struct {
	// The command as written, without redirections and needless quotes.
	Text string `json:"text"`
	// The program's base name and its arguments, unquoted, without git's own options. Empty for a bare
	// redirection or assignment.
	Words []string `json:"words"`
	// The position of the first word that is known only when the line runs.
	Dynamic int64 `json:"dynamic,omitzero"`
	// The files that it redirects from.
	Reads []string `json:"reads"`
	// The files that it redirects into.
	Writes []string `json:"writes"`
	// Those of them that it does not append to.
	Empties []string `json:"empties"`
	// Where the line's cd commands have led by then, as far as that is known; at first .
	Dir string `json:"dir"`
}

// PatchHunk is smith.PatchHunk in the reference.
type PatchHunk struct {
	// Lines that come before it in the file.
	Anchors []string `json:"anchors,omitzero"`
	// Each begins with a space, - or +.
	Lines []string `json:"lines"`
	// It ends where the file does.
	AtEnd bool `json:"at_end,omitzero"`
}

// PatchOptions is smith.PatchOptions in the reference.
type PatchOptions struct {
	// The hashes that the caller knows files by, under their resolved paths. A file is replaced whole
	// only if it has its hash here, and is not deleted if it has another.
	Known map[string]string `json:"known,omitzero"`
}

// PayloadAnswer is smith.PayloadAnswer in the reference.
type PayloadAnswer struct {
	// The body to send. It needs the capability control.
	Payload map[string]any `json:"payload,omitzero"`
}

// PayloadEvent is smith.PayloadEvent in the reference.
type PayloadEvent struct {
	// The body, in the provider's format. A field is parsed when it is first read.
	Payload map[string]any `json:"payload"`
}

// PermissionRule is smith.PermissionRule in the reference.
type PermissionRule struct {
	// allow, ask or deny.
	List string `json:"list"`
	// As it was written.
	Text string `json:"text"`
	// Its file.
	Source string `json:"source"`
	// smith's name for the tool, in which * is any text.
	Tool string `json:"tool"`
	// What the whole command, host or profile must be; * is any text.
	Pattern string `json:"pattern,omitzero"`
	// Absolute patterns for fs.match, of which the path must fit one.
	Paths []string `json:"paths,omitzero"`
}

// Places is smith.Places in the reference.
type Places struct {
	// The working directory.
	Cwd string `json:"cwd"`
	// The project that holds it.
	Project string `json:"project"`
	// The user's configuration of smith.
	Config string `json:"config"`
	// This plugin's folder, if it has one.
	Plugin string `json:"plugin,omitzero"`
}

// PluginChange is smith.PluginChange in the reference.
type PluginChange struct {
	// The position of the first message, from 1. One past the last appends.
	At int64 `json:"at"`
	// How many messages to remove there.
	Delete int64 `json:"delete,omitzero"`
	// The messages to put there.
	Insert []Message `json:"insert,omitzero"`
}

// PluginInfo is smith.PluginInfo in the reference.
type PluginInfo struct {
	Name string `json:"name"`
	// Its path, or built-in.
	Source string `json:"source"`
	// 0 is built in, 1 is the user's, and 2 is a stranger's WASM.
	Tier int64 `json:"tier"`
	// Its capabilities. A built-in plugin has them all.
	Grants []string `json:"grants"`
	// False if it failed to load.
	Loaded bool `json:"loaded"`
	// Its last failure.
	Error string `json:"error,omitzero"`
	// The names of its tools, commands, events and so on, by kind.
	Registered map[string][]string `json:"registered"`
}

// PolicySpec is smith.PolicySpec in the reference.
type PolicySpec struct {
	// The policy's name, as /plugins shows it.
	Name string `json:"name"`
	// Checks a call before the tool_call handlers, and again if they change it. It is fun(call:
	// smith.ToolCallEvent, ctx: smith.Context): smith.Verdict?.
	Validate Function `json:"validate,omitzero"`
	// Checks the final call. This is the place to ask the user. It is fun(call: smith.ToolCallEvent,
	// ctx: smith.Context): smith.Verdict?.
	Permission Function `json:"permission,omitzero"`
	// Sees the result before the tool_result handlers and the model. It is fun(result:
	// smith.ToolResultEvent, ctx: smith.Context): smith.ToolResultAnswer?.
	Inspect Function `json:"inspect,omitzero"`
}

// PolicyState is smith.PolicyState in the reference.
type PolicyState struct {
	// The project's top directory.
	Root string `json:"root"`
	// False under --no-sandbox.
	Sandbox  bool `json:"sandbox"`
	ReadOnly bool `json:"read_only"`
	// The rules allowed for the session or the project.
	Grants []Grant `json:"grants"`
	// Where those for the project are kept.
	GrantsFile string `json:"grants_file"`
}

// Price is smith.Price in the reference.
type Price struct {
	Input      float64     `json:"input"`
	Output     float64     `json:"output"`
	CacheRead  float64     `json:"cache_read"`
	CacheWrite float64     `json:"cache_write"`
	Tiers      []PriceTier `json:"tiers,omitzero"`
}

// PriceTier is smith.PriceTier in the reference.
type PriceTier struct {
	Above      int64   `json:"above"`
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// ProgressEvent is smith.ProgressEvent in the reference.
type ProgressEvent struct {
	// The tool.
	ToolName string `json:"tool_name"`
	// The model's id for the call.
	ToolCallID string `json:"tool_call_id"`
	// The output so far.
	Text string `json:"text"`
	// The tool's data.
	Details any `json:"details,omitzero"`
}

// PromptAnswer is smith.PromptAnswer in the reference.
type PromptAnswer struct {
	// The system prompt until the next prompt. A change costs the provider's cache.
	SystemPrompt string `json:"system_prompt,omitzero"`
	// A message to add to history after the prompt.
	Message *Note `json:"message,omitzero"`
}

// PromptEvent is smith.PromptEvent in the reference.
type PromptEvent struct {
	// Its text.
	Prompt string `json:"prompt"`
	// The system prompt, with the changes of earlier handlers.
	SystemPrompt string `json:"system_prompt"`
}

// PromptSection is smith.PromptSection in the reference.
type PromptSection struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// ProviderSpec is smith.ProviderSpec in the reference.
type ProviderSpec struct {
	// What comes before the slash in its models' names.
	Name string `json:"name"`
	// It is (string|smith.ModelSpec)[].
	Models []ModelSpec `json:"models"`
	// Answers one request. It may call ctx.emit as the reply grows; if it then returns nothing, the
	// pieces are the reply. It is fun(request: smith.ProviderRequest, ctx: smith.Context):
	// (string|smith.ProviderReply|nil), string?.
	Stream Function `json:"stream,omitzero"`
	// The format that base_url speaks. The default is the first. It is
	// "openai-completions"|"openai-responses"|"anthropic-messages"|"google-generative-ai".
	Wire string `json:"wire,omitzero"`
	// In place of stream, the server that smith sends the requests to. It needs the capability
	// http:HOST.
	BaseURL string `json:"base_url,omitzero"`
	// The server's key. None of the user's own is sent.
	APIKey string `json:"api_key,omitzero"`
	// Further headers for the server.
	Headers map[string]string `json:"headers,omitzero"`
	// Lists the provider in /login and smith auth login. An empty table asks for a key.
	Login *OAuth `json:"login,omitzero"`
}

// Question is smith.Question in the reference.
type Question struct {
	Title   string `json:"title"`
	Message string `json:"message,omitzero"`
	// A component to show under the title. It is string|table.
	Body any `json:"body,omitzero"`
	// Milliseconds until the dialog closes with no answer.
	Timeout int64 `json:"timeout,omitzero"`
}

// RepoQuery is smith.RepoQuery in the reference.
type RepoQuery struct {
	// A git revision, or in a jj repository a revset.
	Revision string `json:"revision,omitzero"`
	// Only this file or folder.
	Path string `json:"path,omitzero"`
	// The most commits in a log; by default 20.
	Limit int64 `json:"limit,omitzero"`
}

// RequestUsage is smith.RequestUsage in the reference.
type RequestUsage struct {
	// When it was sent, in milliseconds since 1970.
	Time int64 `json:"time"`
	// As provider/id.
	Model string `json:"model"`
	Usage Usage  `json:"usage"`
	// What else than new messages set it apart.
	Changed []string `json:"changed,omitzero"`
}

// Resource is smith.Resource in the reference.
type Resource struct {
	// The file's name without .md or, for a marker file, its name field or else its folder's name.
	Name string `json:"name"`
	// Absolute.
	Path string `json:"path"`
	// The front matter, by names in lower case.
	Fields map[string]any `json:"fields"`
	// The text after it. In a list, only the first line.
	Body string `json:"body"`
	// In a list, claude or codex if it is in a folder of that agent's.
	Format string `json:"format,omitzero"`
}

// ResourceQuery is smith.ResourceQuery in the reference.
type ResourceQuery struct {
	// Files and folders that come before all others.
	Paths []string `json:"paths,omitzero"`
	// Look in these paths alone.
	Only bool `json:"only,omitzero"`
	// A name such as SKILL.md. A folder at any depth that has this file counts too.
	Marker string `json:"marker,omitzero"`
}

// Resources is smith.Resources in the reference.
type Resources struct {
	// Where skills are.
	SkillPaths []string `json:"skill_paths,omitzero"`
	// Where prompt templates are.
	PromptPaths []string `json:"prompt_paths,omitzero"`
	// Where themes are.
	ThemePaths []string `json:"theme_paths,omitzero"`
}

// ResponseEvent is smith.ResponseEvent in the reference.
type ResponseEvent struct {
	// The HTTP status.
	Status int64 `json:"status"`
	// The headers, by lower-case name, without cookies.
	Headers map[string]string `json:"headers"`
}

// RestoreRequest is smith.RestoreRequest in the reference.
type RestoreRequest struct {
	// The operations to take back.
	Revert []string `json:"revert,omitzero"`
	// The operations to do again, after that.
	Apply []string `json:"apply,omitzero"`
	// Only this file or folder.
	Path string `json:"path,omitzero"`
	// Overwrite what conflicts or may be the user's. It is saved first.
	Force bool `json:"force,omitzero"`
	// What the restore is for.
	Title string `json:"title,omitzero"`
	// A name to find it by. It passes over what others of that name restored.
	Key string `json:"key,omitzero"`
}

// Restored is smith.Restored in the reference.
type Restored struct {
	// The restore's own id, if it changed anything.
	Operation string         `json:"operation,omitzero"`
	Files     []RestoredPath `json:"files"`
	// Folders that changed, and that stay since they can be made again.
	Rebuildable []string `json:"rebuildable"`
	// Operations whose changes are not all known, and why.
	Caveats []string `json:"caveats"`
}

// RestoredPath is smith.RestoredPath in the reference.
type RestoredPath struct {
	// From the working directory. A folder's ends in a slash.
	Path string `json:"path"`
	// The last two leave the path as it is; force overcomes a conflict. It is
	// "restored"|"merged"|"removed"|"conflict"|"left".
	Action string `json:"action"`
	// Why it was left.
	Reason string `json:"reason,omitzero"`
	// It changed while a command ran, which may not have been the cause.
	Presumed bool `json:"presumed,omitzero"`
}

// Result is smith.Result in the reference.
type Result struct {
	// What the model is told: text and images. It is string|smith.Block[].
	Content []Block `json:"content,omitzero"`
	// Data for renderers and plugins. No model sees it.
	Details any `json:"details,omitzero"`
	// The call failed.
	IsError bool `json:"is_error,omitzero"`
	// End the run after this batch, if every call in it says so.
	Terminate bool `json:"terminate,omitzero"`
	// Messages to add to history after the result.
	Notes []Note `json:"notes,omitzero"`
}

// Revision is smith.Revision in the reference.
type Revision struct {
	// From the working directory. A folder's ends in a slash.
	Path string `json:"path"`
	// It is "added"|"deleted"|"modified".
	Status string `json:"status"`
	// How many lines are new.
	Added int64 `json:"added"`
	// How many lines are gone.
	Removed int64 `json:"removed"`
	// A unified diff.
	Patch string `json:"patch,omitzero"`
	// What a patch cannot show, or why there is none.
	Note string `json:"note,omitzero"`
	// When it was noticed, in Unix milliseconds.
	Time int64 `json:"time"`
	// Those that made it. There are none if it was made outside smith.
	Operations []string `json:"operations"`
}

// RoleEvent is smith.RoleEvent in the reference.
type RoleEvent struct {
	// Who it is from.
	Role string `json:"role"`
}

// RoundAnswer is smith.RoundAnswer in the reference.
type RoundAnswer struct {
	// Compact the context first; the handlers are then asked again.
	Compact bool `json:"compact,omitzero"`
	// The model for this request alone.
	Model string `json:"model,omitzero"`
	// The thinking level for this request alone.
	Thinking string `json:"thinking,omitzero"`
}

// RoundEvent is smith.RoundEvent in the reference.
type RoundEvent struct {
	// How many rounds the run has finished.
	Round int64 `json:"round"`
	// The size of the context.
	ContextTokens int64 `json:"context_tokens"`
	// The most that the model takes.
	ContextWindow int64 `json:"context_window"`
	// False when a compaction has just been tried.
	MayCompact bool `json:"may_compact"`
}

// RunOptions is smith.RunOptions in the reference.
type RunOptions struct {
	// Its input, in place of the keyboard. A program such as fzf still reads keys from /dev/tty.
	Stdin []byte `json:"stdin,omitzero"`
	// Returns its standard output, in place of showing it.
	Capture bool `json:"capture,omitzero"`
}

// RunResult is smith.RunResult in the reference.
type RunResult struct {
	ExitCode int64 `json:"exit_code"`
	// Empty without capture.
	Stdout string `json:"stdout"`
}

// ScreenInfo is smith.ScreenInfo in the reference.
type ScreenInfo struct {
	Width  int64 `json:"width"`
	Height int64 `json:"height"`
	// The theme's name.
	Theme string `json:"theme"`
	// Each role's colour as #rrggbb. A role that has the terminal's own colour is absent.
	Colors map[string]string `json:"colors"`
}

// Script is smith.Script in the reference.
type Script struct {
	// A chunk. It gets the input as ..., and of the global smith only the functions that compute, such
	// as smith.json.
	Source string `json:"source"`
	Input  any    `json:"input,omitzero"`
	// Gets what it prints. It is fun(line: string, ctx: smith.Context).
	Print Function `json:"print,omitzero"`
	// Handles its calls of smith.call_tool. It is fun(name: string, args: any, ctx: smith.Context):
	// any, string?.
	CallTool Function `json:"call_tool,omitzero"`
}

// SearchOptions is smith.SearchOptions in the reference.
type SearchOptions struct {
	// Where to start; by default the working directory.
	Path string `json:"path,omitzero"`
	// Selects by name or, with a slash, by the end of the path. A leading ! selects the others.
	Glob string `json:"glob,omitzero"`
	// How many levels to visit; by default all.
	MaxDepth int64 `json:"max_depth,omitzero"`
	// The most results; by default 1000.
	Limit int64 `json:"limit,omitzero"`
	// Do not use ignore files.
	Ignored bool `json:"ignored,omitzero"`
	// Give paths relative to the start, not to the working directory.
	Relative bool `json:"relative,omitzero"`
}

// SectionSpec is smith.SectionSpec in the reference.
type SectionSpec struct {
	// Another section's name replaces that section.
	Name string `json:"name"`
	// Lower comes first. The default is 50; smith's own instructions are at 0.
	Order *float64 `json:"order,omitzero"`
	// Its text, if that is fixed.
	Text string `json:"text,omitzero"`
	// Builds its text: once, and again when the tools change. Lines that change reach the model as a
	// later message, so keep out what varies all the time. It is fun(ctx: smith.Context): string?.
	Build Function `json:"build,omitzero"`
	// Its text is also built again for each prompt, and when the date, the policy or has_ui changes.
	Dynamic bool `json:"dynamic,omitzero"`
}

// SelectDialog is smith.SelectDialog in the reference.
type SelectDialog struct {
	Title   string `json:"title"`
	Message string `json:"message,omitzero"`
	// A component to show under the title. It is string|table.
	Body any `json:"body,omitzero"`
	// Milliseconds until the dialog closes with no answer.
	Timeout int64 `json:"timeout,omitzero"`
	// It is (string|smith.Choice)[].
	Options []Choice `json:"options,omitzero"`
	// In place of options: lists the history tree, with each entry's id as its value.
	Entries *EntryFilter `json:"entries,omitzero"`
	// The value in use, which gets a tick.
	Current string `json:"current,omitzero"`
	// The value to select. The default is current, or the end of the current branch.
	Selected string `json:"selected,omitzero"`
	// Makes an option's preview when it is first selected. It is fun(value: string, ctx:
	// smith.Context): string|table|nil.
	Preview Function `json:"preview,omitzero"`
	// More keys that work while the list is open in the terminal UI.
	Keys []SelectKey `json:"keys,omitzero"`
}

// SelectKey is smith.SelectKey in the reference.
type SelectKey struct {
	// Such as ctrl+d, or the name of an action in keybindings.json.
	Key string `json:"key"`
	// A word or two to show beside the key, under the list.
	Hint string `json:"hint,omitzero"`
	// May open other dialogs. Returns how the list changes, if it does. It is fun(selection:
	// smith.Selection, ctx: smith.Context): smith.SelectChange?, string?.
	Handler Function `json:"handler"`
}

// SendOptions is smith.SendOptions in the reference.
type SendOptions struct {
	// After the running tool calls, or (the default) when the agent would stop. It is
	// "steer"|"follow_up".
	DeliverAs string `json:"deliver_as,omitzero"`
}

// SessionEvent is smith.SessionEvent in the reference.
type SessionEvent struct {
	// What caused it. It is "open"|"reload"|"close".
	Reason string `json:"reason"`
}

// SessionInfo is smith.SessionInfo in the reference.
type SessionInfo struct {
	ID         string  `json:"id"`
	Path       string  `json:"path,omitzero"`
	Dir        string  `json:"dir"`
	ForkOf     string  `json:"fork_of,omitzero"`
	Name       string  `json:"name,omitzero"`
	Title      string  `json:"title,omitzero"`
	Created    int64   `json:"created"`
	Modified   int64   `json:"modified"`
	Entries    int64   `json:"entries"`
	Cost       float64 `json:"cost,omitzero"`
	Unfinished bool    `json:"unfinished,omitzero"`
	Damage     string  `json:"damage,omitzero"`
	// The entry that the next one will follow.
	Leaf     string   `json:"leaf,omitzero"`
	Settings Settings `json:"settings"`
	// All that the session has used.
	Usage Usage `json:"usage"`
}

// Settings is smith.Settings in the reference.
type Settings struct {
	Model          string    `json:"model,omitzero"`
	Thinking       string    `json:"thinking,omitzero"`
	SteeringMode   string    `json:"steering_mode,omitzero"`
	FollowUpMode   string    `json:"follow_up_mode,omitzero"`
	Tools          *[]string `json:"tools,omitzero"`
	BaseURL        string    `json:"base_url,omitzero"`
	AutoCompaction string    `json:"auto_compaction,omitzero"`
	AutoRetry      string    `json:"auto_retry,omitzero"`
	Check          string    `json:"check,omitzero"`
}

// SettleAnswer is smith.SettleAnswer in the reference.
type SettleAnswer struct {
	// Ask the model again, within the run's limits.
	Continue bool `json:"continue,omitzero"`
	// Messages to add to history, such as why the run continues.
	Notes []Note `json:"notes,omitzero"`
	// Fail the run with this message. It overrides continue.
	Error string `json:"error,omitzero"`
	// The verdict of the event's check, from the handler that ran it.
	Check *Check `json:"check,omitzero"`
}

// SettleEvent is smith.SettleEvent in the reference.
type SettleEvent struct {
	// How it would end, with the answer as text.
	Outcome Outcome `json:"outcome"`
	// An earlier handler has asked to continue it.
	Continue bool `json:"continue"`
	// How often plugins have continued it so far.
	Continuations int64 `json:"continuations"`
	// The command that must pass before it is done, if there is one.
	Check string `json:"check,omitzero"`
	// That command's last result in this run.
	LastCheck *Check `json:"last_check,omitzero"`
}

// ShellHook is smith.ShellHook in the reference.
type ShellHook struct {
	// Such as PreToolUse.
	Event string `json:"event"`
	// claude or codex.
	Format string `json:"format"`
	// Its file.
	Source string `json:"source"`
	// A shell line.
	Command string `json:"command"`
	// A program and its arguments, to run in place of that.
	Argv []string `json:"argv,omitzero"`
	// Where to run it.
	Cwd string `json:"cwd"`
	// The variables to add.
	Env map[string]string `json:"env"`
	// In seconds.
	Timeout float64 `json:"timeout"`
	// Its answer is ignored.
	Async bool `json:"async,omitzero"`
	// It runs only for calls that fit this.
	Only *PermissionRule `json:"only,omitzero"`
}

// ShortcutSpec is smith.ShortcutSpec in the reference.
type ShortcutSpec struct {
	// Such as ctrl+shift+p.
	Key string `json:"key"`
	// One line for the list of keys.
	Description string `json:"description,omitzero"`
	// Runs when the key is pressed. It is fun(ctx: smith.Context).
	Handler Function `json:"handler"`
}

// SimilarOptions is smith.SimilarOptions in the reference.
type SimilarOptions struct {
	// Do not search the project.
	SpellingOnly bool `json:"spelling_only,omitzero"`
}

// SimilarPaths is smith.SimilarPaths in the reference.
type SimilarPaths struct {
	// The likeliest first, relative to the working directory if they are under it.
	Paths []string `json:"paths"`
	// They differ from it only in letter case, Unicode normal form, or the kind of space, quote or
	// dash.
	Respelled bool `json:"respelled"`
}

// Source is smith.Source in the reference.
type Source struct {
	URL   string `json:"url"`
	Title string `json:"title,omitzero"`
}

// Span is smith.Span in the reference.
type Span struct {
	// The operations to take back.
	Revert []string `json:"revert,omitzero"`
	// The operations to do again, after that.
	Apply []string `json:"apply,omitzero"`
	// Only this file or folder.
	Path string `json:"path,omitzero"`
}

// Spending is smith.Spending in the reference.
type Spending struct {
	ID string `json:"id"`
	// What a sub-agent is called.
	Name  string `json:"name,omitzero"`
	Depth int64  `json:"depth"`
	// All of it: the requests, summaries, plugins' model calls and finished sub-agents.
	Usage Usage `json:"usage"`
	// The conversation's requests for which the provider gave counts, oldest first.
	Requests []RequestUsage `json:"requests"`
}

// StateSpec is smith.StateSpec in the reference.
type StateSpec struct {
	Name string `json:"name"`
	// The latest value wins (the default); it rewinds with history; or it ends with the prompt or
	// command. It is "session"|"branch"|"work".
	Scope string `json:"scope,omitzero"`
	// A fork gets the value at its entry (the default), the value now, or nothing. It is
	// "as-of"|"current"|"fresh".
	Fork string `json:"fork,omitzero"`
	// The version of the value's shape.
	Version int64 `json:"version,omitzero"`
	// Converts a value from an older version, when it is first read. It is fun(value: any, version:
	// integer, ctx: smith.Context): any.
	Migrate Function `json:"migrate,omitzero"`
}

// Status is smith.Status in the reference.
type Status struct {
	// The program that answered. It is "git"|"jj".
	Tool string `json:"tool"`
	// Git's branch, or jj's change id.
	Branch string       `json:"branch"`
	Files  []FileStatus `json:"files"`
}

// StopAnswer is smith.StopAnswer in the reference.
type StopAnswer struct {
	// End the run here, as done.
	Stop bool `json:"stop,omitzero"`
}

// StreamEvent is smith.StreamEvent in the reference.
type StreamEvent struct {
	// Its name in the stream, if the wire has names.
	Name string `json:"name,omitzero"`
	// Its JSON, in the provider's format.
	Data any `json:"data"`
}

// Substitute is smith.Substitute in the reference.
type Substitute struct {
	// This plugin's tools that it replaces. While all of them are active, it can be called too.
	Tools []string `json:"tools"`
	// Globs for the ids, in lower case and after any slash, of the models that are offered it instead.
	Models []string `json:"models"`
	// Lists the calls of those tools that a call is equivalent to. Policies and handlers see each, and
	// one refusal refuses the whole call. It is fun(args: table, ctx: smith.Context):
	// smith.EquivalentCall[]?, string?.
	Calls Function `json:"calls"`
}

// SummaryAnswer is smith.SummaryAnswer in the reference.
type SummaryAnswer struct {
	// Refuse it.
	Cancel bool `json:"cancel,omitzero"`
	// Why, for the user.
	Reason string `json:"reason,omitzero"`
	// The text that stands for the entries.
	Summary string `json:"summary,omitzero"`
	// In a compaction, the first entry of the tail that stays.
	FirstKept string `json:"first_kept,omitzero"`
	// Data to keep with the summary.
	Data any `json:"data,omitzero"`
}

// SwitchEvent is smith.SwitchEvent in the reference.
type SwitchEvent struct {
	// Whether the other session is a new one. It is "new"|"resume".
	Reason string `json:"reason"`
	// The id or path of the session to resume.
	Target string `json:"target,omitzero"`
}

// SwitchOptions is smith.SwitchOptions in the reference.
type SwitchOptions struct {
	// A draft to put in the editor.
	EditorText string `json:"editor_text,omitzero"`
}

// SystemInfo is smith.SystemInfo in the reference.
type SystemInfo struct {
	// linux or darwin.
	OS string `json:"os"`
	// Such as amd64 or arm64.
	Arch string `json:"arch"`
	// Absent outside a repository.
	Repository *Head `json:"repository,omitzero"`
}

// Tally is smith.Tally in the reference.
type Tally struct {
	Usage      Usage    `json:"usage"`
	Operations []string `json:"operations,omitzero"`
}

// TaskGroup is smith.TaskGroup in the reference.
type TaskGroup struct {
	Tasks []Delegation `json:"tasks"`
	// Called as each child ends. If it returns true, the rest are aborted. It is fun(index: integer,
	// child: smith.Delegated, ctx: smith.Context): boolean?.
	OnEnd Function `json:"on_end,omitzero"`
}

// TextDialog is smith.TextDialog in the reference.
type TextDialog struct {
	Title   string `json:"title"`
	Message string `json:"message,omitzero"`
	// A component to show under the title. It is string|table.
	Body any `json:"body,omitzero"`
	// Milliseconds until the dialog closes with no answer.
	Timeout int64 `json:"timeout,omitzero"`
	// For input: shown while it is empty.
	Placeholder string `json:"placeholder,omitzero"`
	// Its initial content.
	Text string `json:"text,omitzero"`
}

// TextDiff is smith.TextDiff in the reference.
type TextDiff struct {
	// A unified diff.
	Patch string `json:"patch"`
	// The same lines, each with its sign and its number.
	Numbered string `json:"numbered"`
	// In the new text, from 1.
	FirstChangedLine int64 `json:"first_changed_line,omitzero"`
	// How many lines are new.
	Added int64 `json:"added"`
	// How many lines are gone.
	Removed int64 `json:"removed"`
}

// ToolCallAnswer is smith.ToolCallAnswer in the reference.
type ToolCallAnswer struct {
	// Refuse the call.
	Block bool `json:"block,omitzero"`
	// Run the call only if the user agrees. With nobody to ask, it is refused.
	Ask bool `json:"ask,omitzero"`
	// Why, for the model and the user.
	Reason string `json:"reason,omitzero"`
	// The arguments to use instead. They are checked again. It needs the capability control.
	Input map[string]any `json:"input,omitzero"`
	// Messages for the model that follow the call's result, even if the call is blocked.
	Notes []Note `json:"notes,omitzero"`
}

// ToolCallEvent is smith.ToolCallEvent in the reference.
type ToolCallEvent struct {
	// The tool.
	ToolName string `json:"tool_name"`
	// The model's id for the call; empty for a call from a plugin or the user.
	ToolCallID string `json:"tool_call_id"`
	// The arguments. It is
	// smith.BashInput|smith.ReadInput|smith.WriteInput|smith.EditInput|smith.ApplyPatchInput|smith.GrepInput|smith.FindInput|smith.LsInput|table<string,
	// any>.
	Input map[string]any `json:"input"`
	// The tool says that it changes nothing.
	ReadOnly bool `json:"read_only,omitzero"`
}

// ToolGuidance is smith.ToolGuidance in the reference.
type ToolGuidance struct {
	// The tool's name.
	Name string `json:"name"`
	// Its line in the list of tools.
	PromptSnippet string `json:"prompt_snippet,omitzero"`
	// Its rules for the model.
	PromptGuidelines []string `json:"prompt_guidelines,omitzero"`
}

// ToolInfo is smith.ToolInfo in the reference.
type ToolInfo struct {
	Name             string         `json:"name"`
	Label            string         `json:"label,omitzero"`
	Description      string         `json:"description"`
	Parameters       map[string]any `json:"parameters"`
	PromptSnippet    string         `json:"prompt_snippet,omitzero"`
	PromptGuidelines []string       `json:"prompt_guidelines,omitzero"`
	ReadOnly         bool           `json:"read_only"`
	// The model is offered it.
	Active bool `json:"active"`
	// It is "direct"|"deferred"|"codemode".
	Exposure string `json:"exposure"`
	// The prefix of the source that it comes from.
	ToolSource    string `json:"tool_source,omitzero"`
	RendersCall   bool   `json:"renders_call"`
	RendersResult bool   `json:"renders_result"`
	// The plugin's name.
	Plugin string `json:"plugin"`
	// The plugin's path, or built-in.
	Source string `json:"source"`
}

// ToolRenderer is smith.ToolRenderer in the reference.
type ToolRenderer struct {
	// The tool's name, or * for every tool.
	Name string `json:"name"`
	// As a tool's own. With nil, the call is shown as it would have been. It is fun(args: table, ctx:
	// smith.Context): string|table|nil.
	RenderCall Function `json:"render_call,omitzero"`
	// Likewise, for the result. It is fun(result: smith.ShownResult, options: smith.RenderOptions, ctx:
	// smith.Context): string|table|nil.
	RenderResult Function `json:"render_result,omitzero"`
}

// ToolResultAnswer is smith.ToolResultAnswer in the reference.
type ToolResultAnswer struct {
	// What the model is told. It is string|smith.Block[].
	Content []Block `json:"content,omitzero"`
	// Data for renderers.
	Details any `json:"details,omitzero"`
	// Whether the call failed.
	IsError *bool `json:"is_error,omitzero"`
	// Whether to end the run after this batch.
	Terminate *bool `json:"terminate,omitzero"`
	// Messages to add to history, after the tool's own.
	Notes []Note `json:"notes,omitzero"`
}

// ToolResultEvent is smith.ToolResultEvent in the reference.
type ToolResultEvent struct {
	// The tool.
	ToolName string `json:"tool_name"`
	// The model's id for the call; empty for a call from a plugin or the user.
	ToolCallID string `json:"tool_call_id"`
	// The arguments. It is
	// smith.BashInput|smith.ReadInput|smith.WriteInput|smith.EditInput|smith.ApplyPatchInput|smith.GrepInput|smith.FindInput|smith.LsInput|table<string,
	// any>.
	Input map[string]any `json:"input"`
	// The tool says that it changes nothing.
	ReadOnly bool `json:"read_only,omitzero"`
	// The result, with the changes of earlier handlers.
	Content []Block `json:"content"`
	// The tool's data. It is
	// smith.BashDetails|smith.ReadDetails|smith.ChangeDetails|smith.SearchDetails|table<string, any>.
	Details any `json:"details,omitzero"`
	// The call failed.
	IsError bool `json:"is_error"`
}

// ToolSourceSpec is smith.ToolSourceSpec in the reference.
type ToolSourceSpec struct {
	// What the names of its tools begin with.
	Prefix string `json:"prefix"`
	// A few words that tell the model what it can find there. Absent if nothing loads on demand.
	Summary string `json:"summary,omitzero"`
	// Registers the tools that there are now. It runs before each request, and may take time only if
	// wait is set, which says that they are needed. It is fun(wait: boolean, ctx: smith.Context): nil,
	// string?.
	Refresh Function `json:"refresh"`
}

// ToolSpec is smith.ToolSpec in the reference.
type ToolSpec struct {
	// Letters, digits, _ and -, at most 64, starting with a letter or _. A built-in tool's name
	// replaces that tool.
	Name string `json:"name"`
	// What people see in place of the name.
	Label string `json:"label,omitzero"`
	// What the model reads to decide when to call it.
	Description string `json:"description"`
	// The JSON Schema of its arguments, of type object.
	Parameters map[string]any `json:"parameters,omitzero"`
	// Another program's schema, in place of parameters. The model gets it as it is, and if smith cannot
	// compile it, arguments go unchecked.
	ParametersJSON string `json:"parameters_json,omitzero"`
	// A few words for the system prompt's list of tools.
	PromptSnippet string `json:"prompt_snippet,omitzero"`
	// Advice that is added to the system prompt while the tool is active.
	PromptGuidelines []string `json:"prompt_guidelines,omitzero"`
	// It changes nothing, so its calls may run in parallel with those of other such tools.
	ReadOnly bool `json:"read_only,omitzero"`
	// The model is not offered it until it is made active.
	Inactive bool `json:"inactive,omitzero"`
	// Unless it is direct (the default), the model is offered it only once a search has loaded it.
	// Codemode says that it is meant for scripts. It is "direct"|"deferred"|"codemode".
	Exposure string `json:"exposure,omitzero"`
	// It loads on demand only for a model that has this. It is "web_search".
	Needs string `json:"needs,omitzero"`
	// It loads tools on demand. It is offered only while there are any, and smith lists them after its
	// description.
	FindsTools bool `json:"finds_tools,omitzero"`
	// A sequential call runs alone, after the earlier calls of its reply; that is the default unless
	// the tool is read_only. Adjacent calls of a parallel tool run at the same time. It is
	// "parallel"|"sequential".
	ExecutionMode string `json:"execution_mode,omitzero"`
	// Not needed, and ignored: calls that may change something run in order.
	Claims string `json:"claims,omitzero"`
	// A Lark grammar for its only argument, the string input. A model on OpenAI's Responses then writes
	// that as raw text.
	Grammar string `json:"grammar,omitzero"`
	// Offers this tool to some models in place of other tools. Register it as inactive.
	Substitute *Substitute `json:"substitute,omitzero"`
	// Fixes the arguments before they are checked. It is fun(args: table, ctx: smith.Context): table?.
	PrepareArguments Function `json:"prepare_arguments,omitzero"`
	// Runs the call. Returning nil and a message is an error for the model. It is fun(args: table, ctx:
	// smith.Context): (string|smith.Result|nil), string?.
	Execute Function `json:"execute"`
	// Looks up the outcome of a call that a crash interrupted. It is fun(work: smith.Work, ctx:
	// smith.Context): smith.Finding?.
	Reconcile Function `json:"reconcile,omitzero"`
	// Makes the component that shows a call. The arguments have not been checked. It is fun(args:
	// table, ctx: smith.Context): string|table|nil.
	RenderCall Function `json:"render_call,omitzero"`
	// Makes the component that shows a result. It is fun(result: smith.ShownResult, options:
	// smith.RenderOptions, ctx: smith.Context): string|table|nil.
	RenderResult Function `json:"render_result,omitzero"`
}

// ToolTable is smith.Tool in the reference.
type ToolTable struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Parameters  any    `json:"parameters"`
	Grammar     string `json:"grammar,omitzero"`
}

// TreeEvent is smith.TreeEvent in the reference.
type TreeEvent struct {
	// The leaf now.
	From string `json:"from,omitzero"`
	// The leaf after the move. Absent when summarize is true.
	To string `json:"to,omitzero"`
	// The move is allowed, and a summary of ctx.entries() is wanted.
	Summarize bool `json:"summarize"`
	// What the user wants of the summary; may be empty.
	Instructions string `json:"instructions"`
}

// TreeRow is smith.TreeRow in the reference.
type TreeRow struct {
	ID      string `json:"id"`
	Parent  string `json:"parent,omitzero"`
	Time    int64  `json:"time"`
	Kind    string `json:"kind,omitzero"`
	Role    string `json:"role,omitzero"`
	Hidden  bool   `json:"hidden,omitzero"`
	Label   string `json:"label,omitzero"`
	Preview string `json:"preview,omitzero"`
	// The lines of the tree, to draw before the entry.
	Indent string `json:"indent"`
	// Set on the entries of the current branch.
	Active bool `json:"active,omitzero"`
}

// TurnEvent is smith.TurnEvent in the reference.
type TurnEvent struct {
	// The round's number in its run, from 1.
	Round int64 `json:"round"`
	// At the end, the reply.
	Message *Message `json:"message,omitzero"`
	// At the end, the results of its calls.
	ToolResults []Message `json:"tool_results,omitzero"`
}

// Usage is smith.Usage in the reference.
type Usage struct {
	Input          int64   `json:"input"`
	Output         int64   `json:"output"`
	CacheRead      int64   `json:"cache_read"`
	CacheWrite     int64   `json:"cache_write"`
	Cost           float64 `json:"cost"`
	CacheWriteLong int64   `json:"cache_write_long,omitzero"`
}

// UserBashAnswer is smith.UserBashAnswer in the reference.
type UserBashAnswer struct {
	// Run this instead. It needs the capability control.
	Command string `json:"command,omitzero"`
	// Run nothing; this is the output.
	Output *string `json:"output,omitzero"`
	// With output, that the command failed.
	IsError bool `json:"is_error,omitzero"`
}

// UserBashEvent is smith.UserBashEvent in the reference.
type UserBashEvent struct {
	// The command line.
	Command string `json:"command"`
	// The model will not see it.
	ExcludeFromContext bool `json:"exclude_from_context,omitzero"`
}

// VcsFilePatch is smith.VcsFilePatch in the reference.
type VcsFilePatch struct {
	// From the repository's root.
	Path string `json:"path"`
	// It is "added"|"deleted"|"modified"|"renamed".
	Status string `json:"status"`
	// How many lines are new.
	Added int64 `json:"added"`
	// How many lines are gone.
	Removed int64 `json:"removed"`
	// A unified diff.
	Patch string `json:"patch"`
}

// WidgetOptions is smith.WidgetOptions in the reference.
type WidgetOptions struct {
	// The default is above. side floats over the top right of a wide full screen, and is otherwise
	// above. header goes under the header, so set it at session_start. It is
	// "above_editor"|"below_editor"|"side"|"header".
	Placement string `json:"placement,omitzero"`
}

// Work is smith.Work in the reference.
type Work struct {
	ID       string   `json:"id"`
	Kind     string   `json:"kind"`
	Owner    string   `json:"owner,omitzero"`
	Status   string   `json:"status"`
	Name     string   `json:"name,omitzero"`
	Args     string   `json:"args,omitzero"`
	CallID   string   `json:"call_id,omitzero"`
	Key      string   `json:"key,omitzero"`
	Delivery string   `json:"delivery,omitzero"`
	Message  *Message `json:"message,omitzero"`
	Effects  []Effect `json:"effects,omitzero"`
	Outcome  *Outcome `json:"outcome,omitzero"`
	Since    int64    `json:"since"`
	Tally    *Tally   `json:"tally,omitzero"`
	Source   string   `json:"source,omitzero"`
}

// Worktree is smith.Worktree in the reference.
type Worktree struct {
	Name string `json:"name"`
	// Its top folder.
	Root string `json:"root"`
	// The folder that it is a copy of, and merges into.
	Source string `json:"source"`
	// It has none if it is scratch, or the project has no git commit.
	Branch string `json:"branch,omitzero"`
	// It cannot be merged.
	Scratch bool `json:"scratch,omitzero"`
	// In Unix milliseconds.
	Created int64 `json:"created"`
	// What of an earlier step could not be brought back.
	Caveats []string `json:"caveats,omitzero"`
}

// WorktreeMerge is smith.WorktreeMerge in the reference.
type WorktreeMerge struct {
	// Its id in the undo log, if it changed anything.
	Operation string `json:"operation,omitzero"`
	// What it changed.
	Files []MergedPath `json:"files"`
	// What kept it from changing anything.
	Conflicts []MergedPath `json:"conflicts"`
	// What could not be written after all, as on a full disk.
	Failed []MergedPath `json:"failed"`
	// The operations of the tree's earlier merges that are not undone.
	Earlier []string `json:"earlier"`
	// Those of them that a crash cut off, and that this one finishes.
	CutOff []string `json:"cut_off"`
}

// WorktreeRemoval is smith.WorktreeRemoval in the reference.
type WorktreeRemoval struct {
	Removed bool `json:"removed"`
	// The work that kept it.
	Unmerged []string `json:"unmerged"`
	// Its branch, which stays if it has commits of its own.
	KeptBranch string `json:"kept_branch,omitzero"`
}

// WorktreeRequest is smith.WorktreeRequest in the reference.
type WorktreeRequest struct {
	// Letters, digits, dots, dashes and underscores.
	Name string `json:"name"`
	// Operations that the tree is to be without, for an earlier step.
	Revert []string `json:"revert,omitzero"`
	// Operations that it is to have again, after that.
	Apply []string `json:"apply,omitzero"`
	// Files that stay as they are now all the same, from the working directory.
	Keep []string `json:"keep,omitzero"`
	// Its diff and its merge include that way to the earlier step.
	Rewind bool `json:"rewind,omitzero"`
	// It is only to run commands in, and gets no branch.
	Scratch bool `json:"scratch,omitzero"`
}

// WorktreeStatus is smith.WorktreeStatus in the reference.
type WorktreeStatus struct {
	Name string `json:"name"`
	// Its top folder.
	Root string `json:"root"`
	// The folder that it is a copy of, and merges into.
	Source string `json:"source"`
	// It has none if it is scratch, or the project has no git commit.
	Branch string `json:"branch,omitzero"`
	// It cannot be merged.
	Scratch bool `json:"scratch,omitzero"`
	// In Unix milliseconds.
	Created int64 `json:"created"`
	// What of an earlier step could not be brought back.
	Caveats []string `json:"caveats,omitzero"`
	// The paths that a merge would change, or that conflict.
	Unmerged []string `json:"unmerged"`
	// A session or a command is running in it.
	InUse bool `json:"in_use,omitzero"`
	// Why its work is not known.
	Problem string `json:"problem,omitzero"`
}

// WriteOptions is smith.WriteOptions in the reference.
type WriteOptions struct {
	// If the file exists, it must have this hash. With "" it must not exist.
	Expect *string `json:"expect,omitzero"`
	// Returns the message for a problem. It is fun(problem: smith.FileProblem, ctx: smith.Context):
	// string.
	Explain Function `json:"explain,omitzero"`
	// The content is text: save it with the encoding, byte order mark and line endings that the file
	// has, and refuse a binary file.
	KeepFormat bool `json:"keep_format,omitzero"`
}
