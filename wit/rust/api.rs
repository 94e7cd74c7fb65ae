// Generated from the API table by `make generate`; do not edit.

use super::*;
use std::collections::BTreeMap;

impl Call<'_> {
    /// Calls smith.on. Handles an event. Returns an id for smith.off. handler is fun(event: any, ctx:
    /// smith.Context): any.
    pub fn on(&self, event: &str, handler: Function) -> Result<i64> {
        self.invoke("on", &[&event, &handler])
    }

    /// Calls smith.off. Removes a handler or a listener, from the next event.
    pub fn off(&self, id: i64) -> Result<()> {
        self.invoke("off", &[&id])
    }

    /// Calls smith.events.on. Listens on a channel of the bus that plugins share. Returns an id for
    /// smith.off. listener is fun(data: any, ctx: smith.Context).
    pub fn events_on(&self, channel: &str, listener: Function) -> Result<i64> {
        self.invoke("events.on", &[&channel, &listener])
    }

    /// Calls smith.events.off. Removes this plugin's listeners on a channel.
    pub fn events_off(&self, channel: &str) -> Result<()> {
        self.invoke("events.off", &[&channel])
    }

    /// Calls smith.events.emit. Calls a channel's listeners in turn. One that fails is reported, and the
    /// rest still run.
    pub fn events_emit(&self, channel: &str, data: Value) -> Result<()> {
        self.invoke("events.emit", &[&channel, &data])
    }

    /// Calls smith.register_tool. Adds a tool that the model can call.
    pub fn register_tool(&self, tool: ToolSpec) -> Result<()> {
        self.invoke("register_tool", &[&tool])
    }

    /// Calls smith.register_policy. Adds a security policy, which checks every tool call. If one of its
    /// functions fails, the call is blocked.
    pub fn register_policy(&self, policy: PolicySpec) -> Result<()> {
        self.invoke("register_policy", &[&policy])
    }

    /// Calls smith.get_all_tools. Describes every tool that may be used, active or not.
    pub fn get_all_tools(&self) -> Result<Vec<ToolInfo>> {
        self.invoke("get_all_tools", &[])
    }

    /// Calls smith.get_tool_guidance. Lists what the active tools add to the system prompt.
    pub fn get_tool_guidance(&self) -> Result<Vec<ToolGuidance>> {
        self.invoke("get_tool_guidance", &[])
    }

    /// Calls smith.get_active_tools. Names the tools that the model is offered.
    pub fn get_active_tools(&self) -> Result<Vec<String>> {
        self.invoke("get_active_tools", &[])
    }

    /// Calls smith.set_active_tools. Chooses the tools that the model is offered, from the next round.
    /// The session remembers them.
    pub fn set_active_tools(&self, names: Vec<String>) -> Result<()> {
        self.invoke("set_active_tools", &[&names])
    }

    /// Calls smith.call_tool. Calls a tool, active or not, through the policies and handlers. It is
    /// limited to this plugin's capabilities. Arguments given as JSON text are passed on exactly. In a
    /// tool that replaces another, its own name calls that one. Needs tools. args is table|string.
    pub fn call_tool(&self, name: &str, args: Value) -> Result<ResultTable> {
        self.invoke("call_tool", &[&name, &args])
    }

    /// Calls smith.register_tool_source. Adds a source of tools that are not known yet, such as a
    /// server's.
    pub fn register_tool_source(&self, source: ToolSourceSpec) -> Result<()> {
        self.invoke("register_tool_source", &[&source])
    }

    /// Calls smith.unregister_tool. Removes one of this plugin's tools.
    pub fn unregister_tool(&self, name: &str) -> Result<()> {
        self.invoke("unregister_tool", &[&name])
    }

    /// Calls smith.refresh_tools. Waits until every source has registered its tools. It fails with the
    /// message of those that could not.
    pub fn refresh_tools(&self) -> Result<()> {
        self.invoke("refresh_tools", &[])
    }

    /// Calls smith.load_tools. Offers the model tools that load on demand, from the next round and for
    /// the rest of the branch.
    pub fn load_tools(&self, names: Vec<String>) -> Result<()> {
        self.invoke("load_tools", &[&names])
    }

    /// Calls smith.register_command. Adds a slash command, which works in every mode.
    pub fn register_command(&self, command: CommandSpec) -> Result<()> {
        self.invoke("register_command", &[&command])
    }

    /// Calls smith.register_shortcut. Binds a key in the terminal UI.
    pub fn register_shortcut(&self, shortcut: ShortcutSpec) -> Result<()> {
        self.invoke("register_shortcut", &[&shortcut])
    }

    /// Calls smith.register_message_renderer. Chooses how the notes and custom entries of one type are
    /// shown. render is fun(entry: smith.Entry, options: smith.RenderOptions, ctx: smith.Context):
    /// string|table|nil.
    pub fn register_message_renderer(&self, type_: &str, render: Function) -> Result<()> {
        self.invoke("register_message_renderer", &[&type_, &render])
    }

    /// Calls smith.get_commands. Describes the slash commands that plugins have registered.
    pub fn get_commands(&self) -> Result<Vec<CommandInfo>> {
        self.invoke("get_commands", &[])
    }

    /// Calls smith.get_plugins. Describes the plugins, in load order.
    pub fn get_plugins(&self) -> Result<Vec<PluginInfo>> {
        self.invoke("get_plugins", &[])
    }

    /// Calls smith.register_prompt_section. Adds a part to the system prompt.
    pub fn register_prompt_section(&self, section: SectionSpec) -> Result<()> {
        self.invoke("register_prompt_section", &[&section])
    }

    /// Calls smith.get_system. Describes the machine and the repository. It runs no program, and is
    /// quick in a project of any size.
    pub fn get_system(&self) -> Result<SystemInfo> {
        self.invoke("get_system", &[])
    }

    /// Calls smith.get_resources. Returns the places for skills, templates and themes that options and
    /// resources_discover handlers add.
    pub fn get_resources(&self) -> Result<Resources> {
        self.invoke("get_resources", &[])
    }

    /// Calls smith.register_flag. Adds a long flag to the smith command.
    pub fn register_flag(&self, flag: FlagSpec) -> Result<()> {
        self.invoke("register_flag", &[&flag])
    }

    /// Calls smith.get_flag. Returns the value of a plugin's flag, or of system-prompt,
    /// append-system-prompt, no-context-files, no-skills or no-prompt-templates.
    pub fn get_flag(&self, name: &str) -> Result<Value> {
        self.invoke("get_flag", &[&name])
    }

    /// Calls smith.settings.get. Returns a setting by its dotted name: its value, else its default, else
    /// nil. A plugin's own settings are under plugins.NAME; any other needs the capability fs.read.
    pub fn settings_get(&self, name: &str) -> Result<Value> {
        self.invoke("settings.get", &[&name])
    }

    /// Calls smith.settings.all. Returns a setting's value in each source that has one, weakest first.
    pub fn settings_all(&self, name: &str) -> Result<Vec<Value>> {
        self.invoke("settings.all", &[&name])
    }

    /// Calls smith.register_provider. Adds a provider of models.
    pub fn register_provider(&self, provider: ProviderSpec) -> Result<()> {
        self.invoke("register_provider", &[&provider])
    }

    /// Calls smith.unregister_provider. Removes a provider that this plugin added.
    pub fn unregister_provider(&self, name: &str) -> Result<()> {
        self.invoke("unregister_provider", &[&name])
    }

    /// Calls ctx.emit. In a provider's stream function, shows the next piece of the reply's text. type
    /// is "text"|"thinking".
    pub fn emit(&self, text: &str, type_: Option<&str>) -> Result<()> {
        self.invoke("ctx.emit", &[&self.ctx, &text, &type_])
    }

    /// Calls smith.interfaces.publish. Publishes a named, versioned interface.
    pub fn interfaces_publish(&self, interface: Interface) -> Result<()> {
        self.invoke("interfaces.publish", &[&interface])
    }

    /// Calls smith.interfaces.implement. Implements an interface, whichever plugin loads first.
    pub fn interfaces_implement(&self, implementation: ImplementationSpec) -> Result<()> {
        self.invoke("interfaces.implement", &[&implementation])
    }

    /// Calls smith.interfaces.list. Lists the implementations that match an interface.
    pub fn interfaces_list(&self, interface: &str) -> Result<Vec<ImplementationInfo>> {
        self.invoke("interfaces.list", &[&interface])
    }

    /// Calls smith.interfaces.call. Calls a method, and checks its argument and result. It is limited to
    /// this plugin's capabilities.
    pub fn interfaces_call(&self, interface: &str, implementation: &str, method: &str, params: Value) -> Result<Value> {
        self.invoke("interfaces.call", &[&interface, &implementation, &method, &params])
    }

    /// Calls smith.send_user_message. Submits a prompt, and returns without waiting for the answer. It
    /// is never treated as a command. content is string|smith.Block[].
    pub fn send_user_message(&self, content: Vec<Block>, options: Option<SendOptions>) -> Result<()> {
        self.invoke("send_user_message", &[&content, &options])
    }

    /// Calls smith.send_message. Adds a note to history for the model to see. It does not start a round.
    pub fn send_message(&self, note: Note) -> Result<()> {
        self.invoke("send_message", &[&note])
    }

    /// Calls smith.append_entry. Adds data to history that no model sees.
    pub fn append_entry(&self, type_: &str, data: Value) -> Result<()> {
        self.invoke("append_entry", &[&type_, &data])
    }

    /// Calls smith.set_session_name. Names the session.
    pub fn set_session_name(&self, name: &str) -> Result<()> {
        self.invoke("set_session_name", &[&name])
    }

    /// Calls smith.set_model. Changes the session's model, from the next round.
    pub fn set_model(&self, pattern: &str) -> Result<()> {
        self.invoke("set_model", &[&pattern])
    }

    /// Calls smith.set_thinking_level. Changes how hard the model reasons, from the next round.
    pub fn set_thinking_level(&self, level: &str) -> Result<()> {
        self.invoke("set_thinking_level", &[&level])
    }

    /// Calls smith.get_thinking_level. Returns the thinking level, which is empty if the provider
    /// chooses.
    pub fn get_thinking_level(&self) -> Result<String> {
        self.invoke("get_thinking_level", &[])
    }

    /// Calls smith.get_thinking_levels. Lists the thinking levels, from least to most.
    pub fn get_thinking_levels(&self) -> Result<Vec<String>> {
        self.invoke("get_thinking_levels", &[])
    }

    /// Calls smith.get_session_name. Returns the session's name, which may be empty.
    pub fn get_session_name(&self) -> Result<String> {
        self.invoke("get_session_name", &[])
    }

    /// Calls smith.set_check. Sets the command that must pass before a run is done, as /until does. off
    /// removes it. Needs exec.
    pub fn set_check(&self, command: &str) -> Result<()> {
        self.invoke("set_check", &[&command])
    }

    /// Calls smith.set_label. Labels an entry; nil removes its label.
    pub fn set_label(&self, entry: &str, label: Option<&str>) -> Result<()> {
        self.invoke("set_label", &[&entry, &label])
    }

    /// Calls smith.model.complete. Asks a model, outside the conversation and with retries. The cost is
    /// the session's. A provider's failure begins with its kind, such as overflow: . Needs model.
    pub fn model_complete(&self, request: ModelRequest) -> Result<ModelReply> {
        self.invoke("model.complete", &[&request])
    }

    /// Calls smith.model.follow_up. Is model.complete with the conversation's last request before the
    /// prompt, read from the provider's cache. History does not change, and no call is run. It fails at
    /// no cost if that request is not cached, or ends before the entry through. Needs model.
    pub fn model_follow_up(&self, prompt: &str, through: Option<&str>) -> Result<ModelReply> {
        self.invoke("model.follow_up", &[&prompt, &through])
    }

    /// Calls smith.agent.run. Runs a prompt in a child session, and waits for the answer. Its progress,
    /// dialogs, cost and changes count as the caller's. It has tools only if this plugin has the
    /// capability tools, and they are limited to this plugin's capabilities. Needs model.
    pub fn agent_run(&self, task: Delegation) -> Result<Delegated> {
        self.invoke("agent.run", &[&task])
    }

    /// Calls smith.agent.run_all. Is agent.run for several tasks side by side. It returns their ends in
    /// the order of the tasks. Needs model.
    pub fn agent_run_all(&self, group: TaskGroup) -> Result<Vec<Delegated>> {
        self.invoke("agent.run_all", &[&group])
    }

    /// Calls ctx.find_model. Returns the model that a pattern names, as for --model.
    pub fn find_model(&self, pattern: &str) -> Result<Model> {
        self.invoke("ctx.find_model", &[&self.ctx, &pattern])
    }

    /// Calls ctx.resume_with. In a command, records that if a crash cuts it off, resuming the session
    /// runs it again with these arguments. A later prompt cancels that.
    pub fn resume_with(&self, args: &str) -> Result<()> {
        self.invoke("ctx.resume_with", &[&self.ctx, &args])
    }

    /// Calls smith.agent.depth. Returns 0 in the user's session, 1 in its children, and so on.
    pub fn agent_depth(&self) -> Result<i64> {
        self.invoke("agent.depth", &[])
    }

    /// Calls smith.agent.name. Returns the name that a child was given, such as its profile's. It may be
    /// empty.
    pub fn agent_name(&self) -> Result<String> {
        self.invoke("agent.name", &[])
    }

    /// Calls smith.jobs.start. Starts background work, and returns its id. It has this call's
    /// capabilities, survives an abort and a reload, and ends with the session's process.
    pub fn jobs_start(&self, job: JobSpec) -> Result<String> {
        self.invoke("jobs.start", &[&job])
    }

    /// Calls smith.jobs.list. Lists the jobs that run, and the latest that have ended.
    pub fn jobs_list(&self) -> Result<Vec<Job>> {
        self.invoke("jobs.list", &[])
    }

    /// Calls smith.jobs.wait. Returns a job once it has ended, the time is up or, if no text is given,
    /// it waits for input.
    pub fn jobs_wait(&self, id: &str, wait: JobWait) -> Result<Job> {
        self.invoke("jobs.wait", &[&id, &wait])
    }

    /// Calls smith.jobs.input. Types into a job's terminal, and then is jobs.wait. A line break is
    /// Enter. It is an effect of this call, and undo counts what the job changes from now on as this
    /// call's. Needs exec.
    pub fn jobs_input(&self, id: &str, keys: &str, wait: JobWait) -> Result<Job> {
        self.invoke("jobs.input", &[&id, &keys, &wait])
    }

    /// Calls smith.jobs.move_to_background. Has the commands that run with as_job become jobs, and
    /// returns how many there are.
    pub fn jobs_move_to_background(&self) -> Result<i64> {
        self.invoke("jobs.move_to_background", &[])
    }

    /// Calls smith.jobs.stop. Stops a job, and returns it.
    pub fn jobs_stop(&self, id: &str) -> Result<Job> {
        self.invoke("jobs.stop", &[&id])
    }

    /// Calls smith.run_script. Runs Lua in a confined process of its own, within the limits of a user's
    /// plugin and with no capability. Returns the chunk's value.
    pub fn run_script(&self, script: Script) -> Result<Value> {
        self.invoke("run_script", &[&script])
    }

    /// Calls smith.state.declare. Gives a key of state its scope, fork policy and version. A key works
    /// without this.
    pub fn state_declare(&self, key: StateSpec) -> Result<()> {
        self.invoke("state.declare", &[&key])
    }

    /// Calls smith.state.get. Returns a value of this plugin's state, or nil. scope is
    /// "session"|"branch"|"work".
    pub fn state_get(&self, name: &str, scope: Option<&str>) -> Result<Value> {
        self.invoke("state.get", &[&name, &scope])
    }

    /// Calls smith.state.set. Sets a value; nil deletes it. It is committed with the result of the work,
    /// and rolled back if the handler fails. scope is "session"|"branch"|"work".
    pub fn state_set(&self, name: &str, value: Value, scope: Option<&str>) -> Result<()> {
        self.invoke("state.set", &[&name, &value, &scope])
    }

    /// Calls smith.storage.get. Returns a value that this plugin has stored, in any session, or nil.
    pub fn storage_get(&self, key: &str) -> Result<Value> {
        self.invoke("storage.get", &[&key])
    }

    /// Calls smith.storage.keys. Lists this plugin's keys, in order.
    pub fn storage_keys(&self) -> Result<Vec<String>> {
        self.invoke("storage.keys", &[])
    }

    /// Calls smith.storage.set. Stores a value, which is on disk when this returns; nil deletes it. It
    /// is never rolled back.
    pub fn storage_set(&self, key: &str, value: Value) -> Result<()> {
        self.invoke("storage.set", &[&key, &value])
    }

    /// Calls smith.storage.update. Stores and returns what a function makes of a value. If another call
    /// or another smith changes the value meanwhile, the function is called again. change is fun(value:
    /// any, ctx: smith.Context): any.
    pub fn storage_update(&self, key: &str, change: Function) -> Result<Value> {
        self.invoke("storage.update", &[&key, &change])
    }

    /// Calls smith.fs.read_own. Returns a file of this plugin's folder, by its path there. Hidden files
    /// are refused.
    pub fn fs_read_own(&self, path: &str) -> Result<Vec<u8>> {
        self.invoke("fs.read_own", &[&path])
    }

    /// Calls smith.time.now. Returns the time, in milliseconds since 1970.
    pub fn time_now(&self) -> Result<i64> {
        self.invoke("time.now", &[])
    }

    /// Calls smith.time.format. Formats a time in the local zone, as RFC 3339.
    pub fn time_format(&self, milliseconds: i64) -> Result<String> {
        self.invoke("time.format", &[&milliseconds])
    }

    /// Calls smith.time.sleep. Waits, without blocking the plugin's other calls.
    pub fn time_sleep(&self, milliseconds: f64) -> Result<()> {
        self.invoke("time.sleep", &[&milliseconds])
    }

    /// Calls smith.time.after. Calls a function once, later. Returns the timer's id. Timers end at a
    /// reload, and when the session closes. callback is fun(ctx: smith.Context).
    pub fn time_after(&self, milliseconds: f64, callback: Function) -> Result<i64> {
        self.invoke("time.after", &[&milliseconds, &callback])
    }

    /// Calls smith.time.every. Calls a function repeatedly, until it fails or is cancelled. Returns the
    /// timer's id. callback is fun(ctx: smith.Context).
    pub fn time_every(&self, milliseconds: f64, callback: Function) -> Result<i64> {
        self.invoke("time.every", &[&milliseconds, &callback])
    }

    /// Calls smith.time.cancel. Cancels a timer.
    pub fn time_cancel(&self, timer: i64) -> Result<()> {
        self.invoke("time.cancel", &[&timer])
    }

    /// Calls smith.json.encode. Writes a value as JSON, with sorted keys.
    pub fn json_encode(&self, value: Value, options: Option<JSONOptions>) -> Result<Vec<u8>> {
        self.invoke("json.encode", &[&value, &options])
    }

    /// Calls smith.json.decode. Parses JSON. A null becomes nil.
    pub fn json_decode(&self, text: &[u8]) -> Result<Value> {
        self.invoke("json.decode", &[&text])
    }

    /// Calls smith.base64.encode. Writes bytes as base64.
    pub fn base64_encode(&self, bytes: &[u8]) -> Result<String> {
        self.invoke("base64.encode", &[&bytes])
    }

    /// Calls smith.base64.decode. Reads base64.
    pub fn base64_decode(&self, text: &str) -> Result<Vec<u8>> {
        self.invoke("base64.decode", &[&text])
    }

    /// Calls smith.diff. Compares two texts line by line.
    pub fn diff(&self, before: &str, after: &str, options: Option<DiffOptions>) -> Result<Option<TextDiff>> {
        self.invoke("diff", &[&before, &after, &options])
    }

    /// Calls smith.fuzzy. Returns the items that contain the query's characters in order, best first. An
    /// empty query gives all, in their order.
    pub fn fuzzy(&self, query: &str, items: Vec<String>, limit: Option<i64>) -> Result<Vec<FuzzyMatch>> {
        self.invoke("fuzzy", &[&query, &items, &limit])
    }

    /// Calls smith.shell.parse. Lists every command that a line would run, including those in pipes,
    /// substitutions and sh -c.
    pub fn shell_parse(&self, line: &str) -> Result<Vec<Part>> {
        self.invoke("shell.parse", &[&line])
    }

    /// Calls smith.fs.read. Returns a file's bytes. Like all of smith.fs, it takes paths from the
    /// working directory, follows symlinks, and obeys the sandbox's policy. Needs fs.read.
    pub fn fs_read(&self, path: &str) -> Result<Vec<u8>> {
        self.invoke("fs.read", &[&path])
    }

    /// Calls smith.fs.read_page. Returns some lines of a text file of any size, or an image scaled for a
    /// model. Binary files are refused. Needs fs.read.
    pub fn fs_read_page(&self, path: &str, range: Option<PageRange>) -> Result<Option<FilePage>> {
        self.invoke("fs.read_page", &[&path, &range])
    }

    /// Calls smith.fs.stat. Describes a file or directory, and fails if there is none. Needs fs.read.
    pub fn fs_stat(&self, path: &str) -> Result<FileInfo> {
        self.invoke("fs.stat", &[&path])
    }

    /// Calls smith.fs.resolve. Returns the absolute path, free of symlinks, that a path leads to. It
    /// need not exist. Needs fs.read.
    pub fn fs_resolve(&self, path: &str) -> Result<String> {
        self.invoke("fs.resolve", &[&path])
    }

    /// Calls smith.fs.glob. Lists the paths that match a shell pattern with *, ? or [], starting in dir.
    /// Unlike smith.search, it does not use ignore files. Needs fs.read.
    pub fn fs_glob(&self, pattern: &str, dir: Option<&str>) -> Result<Vec<String>> {
        self.invoke("fs.glob", &[&pattern, &dir])
    }

    /// Calls smith.fs.find_up. Returns the first of the named files in each directory from top (default
    /// /) down to dir, outermost first. Needs fs.read.
    pub fn fs_find_up(&self, names: Vec<String>, dir: &str, top: Option<&str>) -> Result<Vec<String>> {
        self.invoke("fs.find_up", &[&names, &dir, &top])
    }

    /// Calls smith.fs.places. Returns the directories that smith works with.
    pub fn fs_places(&self) -> Result<Places> {
        self.invoke("fs.places", &[])
    }

    /// Calls smith.fs.write. Creates or replaces a file, with any missing directories. The write is
    /// recorded, atomic and durable, and keeps the file's mode and owner. Needs fs.write.
    pub fn fs_write(&self, path: &str, content: &[u8], options: Option<WriteOptions>) -> Result<Option<FileChange>> {
        self.invoke("fs.write", &[&path, &content, &options])
    }

    /// Calls smith.fs.edit. Makes all of the replacements in a text file, or none. Each old text must be
    /// in one place of the original, unless it is for all; line endings, and if there is no exact match
    /// also trailing blanks and typographic characters, need not match. It needs fs.read too. Needs
    /// fs.write.
    pub fn fs_edit(&self, path: &str, edits: Vec<FileEdit>, options: Option<ChangeOptions>) -> Result<Option<FileChange>> {
        self.invoke("fs.edit", &[&path, &edits, &options])
    }

    /// Calls smith.fs.remove. Removes a file; given a symlink, the file that it leads to. Needs
    /// fs.write.
    pub fn fs_remove(&self, path: &str, options: Option<ChangeOptions>) -> Result<Option<FileChange>> {
        self.invoke("fs.remove", &[&path, &options])
    }

    /// Calls smith.fs.patch. Applies a patch in the format of apply_patch to all of its files, or to
    /// none. It needs fs.read too. Needs fs.write.
    pub fn fs_patch(&self, patch: &str, options: Option<PatchOptions>) -> Result<Vec<FileChange>> {
        self.invoke("fs.patch", &[&patch, &options])
    }

    /// Calls smith.patch.parse. Reads a patch in the format of apply_patch.
    pub fn patch_parse(&self, patch: &str) -> Result<Vec<FilePatch>> {
        self.invoke("patch.parse", &[&patch])
    }

    /// Calls smith.search.grep. Finds the lines that match a regular expression, in a file or a tree. It
    /// skips ignored and binary files, .git, symlinks, and what the policy hides. Needs fs.read.
    pub fn search_grep(&self, pattern: &str, options: Option<GrepOptions>) -> Result<FoundLines> {
        self.invoke("search.grep", &[&pattern, &options])
    }

    /// Calls smith.search.find. Lists the files and directories in a tree, without ignored ones and
    /// .git. Needs fs.read.
    pub fn search_find(&self, options: Option<SearchOptions>) -> Result<FoundPaths> {
        self.invoke("search.find", &[&options])
    }

    /// Calls smith.search.similar. Suggests paths that are like one that does not exist. For a path that
    /// exists, it finds nothing. Needs fs.read.
    pub fn search_similar(&self, path: &str, options: Option<SimilarOptions>) -> Result<SimilarPaths> {
        self.invoke("search.similar", &[&path, &options])
    }

    /// Calls smith.resources.find. Lists the Markdown files of a kind, such as skills, with their front
    /// matter: those in the query's paths, in the setting of that name, in the folder of that name in a
    /// trusted project's .smith/ and .pi/, and in the user's. Needs fs.read.
    pub fn resources_find(&self, kind: &str, query: Option<ResourceQuery>) -> Result<FoundResources> {
        self.invoke("resources.find", &[&kind, &query])
    }

    /// Calls smith.resources.read. Returns a Markdown file's front matter and body. A field that is not
    /// strict YAML is taken as text. Needs fs.read.
    pub fn resources_read(&self, path: &str) -> Result<Resource> {
        self.invoke("resources.read", &[&path])
    }

    /// Calls smith.resources.instructions. Lists the files of instructions for the system prompt, such
    /// as AGENTS.md, with their imports. Given a path, lists the further ones that apply to it. Needs
    /// fs.read.
    pub fn resources_instructions(&self, path: Option<&str>) -> Result<FoundInstructions> {
        self.invoke("resources.instructions", &[&path])
    }

    /// Calls smith.resources.permissions. Lists the permission rules in effect from Claude Code's and
    /// Codex's files. Needs fs.read.
    pub fn resources_permissions(&self) -> Result<Vec<PermissionRule>> {
        self.invoke("resources.permissions", &[])
    }

    /// Calls smith.resources.hooks. Lists the trusted hooks in those files: all, an event's, or those
    /// whose matcher also fits a name. Needs fs.read.
    pub fn resources_hooks(&self, event: Option<&str>, names: Option<Vec<String>>) -> Result<Vec<ShellHook>> {
        self.invoke("resources.hooks", &[&event, &names])
    }

    /// Calls smith.fs.match. Returns whether a path fits a pattern with *, **, ?, [] or {}. It reads no
    /// file.
    pub fn fs_match(&self, pattern: &str, path: &str) -> Result<bool> {
        self.invoke("fs.match", &[&pattern, &path])
    }

    /// Calls smith.exec. Runs a shell line, or a program with its arguments, in the sandbox. A command
    /// that fails is a result; nil means that it could not run. The capability exec:PROGRAM allows only
    /// that program, given as a list. Needs exec. command is string|string[].
    pub fn exec(&self, command: Value, options: Option<ExecOptions>) -> Result<ExecResult> {
        self.invoke("exec", &[&command, &options])
    }

    /// Calls smith.http. Makes an HTTP request. The capability http:HOST allows that host; with http the
    /// user is asked for each host, unless the network is allowed. Needs http.
    pub fn http(&self, request: HTTPRequest) -> Result<HTTPResponse> {
        self.invoke("http", &[&request])
    }

    /// Calls smith.env. Returns an environment variable, or nil. One that looks secret needs the
    /// capability env:NAME. Needs env.
    pub fn env(&self, name: &str) -> Result<Option<String>> {
        self.invoke("env", &[&name])
    }

    /// Calls smith.policy.check. Resolves a path, and says whether the access is allowed, would be asked
    /// or is denied. access is 'read'|'write'.
    pub fn policy_check(&self, access: &str, path: &str) -> Result<Decision> {
        self.invoke("policy.check", &[&access, &path])
    }

    /// Calls smith.policy.request. Asks the user for rules such as net, port:5432, write:PATH or
    /// run:COMMAND, unless they are granted. The message of a refusal is meant for the model.
    pub fn policy_request(&self, rules: Vec<String>, why: &str) -> Result<()> {
        self.invoke("policy.request", &[&rules, &why])
    }

    /// Calls smith.policy.request_unsandboxed. Asks now for a shell line that this call, or a job that
    /// it starts, will run with the option unsandboxed of smith.exec. The answer serves one run. Needs
    /// exec.
    pub fn policy_request_unsandboxed(&self, command: &str) -> Result<()> {
        self.invoke("policy.request_unsandboxed", &[&command])
    }

    /// Calls smith.policy.state. Returns the policy's current state.
    pub fn policy_state(&self) -> Result<PolicyState> {
        self.invoke("policy.state", &[])
    }

    /// Calls smith.policy.set_read_only. Turns read-only mode on or off, for file tools, commands and
    /// plugins alike. Turning it on ends the processes of earlier commands. Turning it off needs the
    /// capability fs.write.
    pub fn policy_set_read_only(&self, on: bool) -> Result<()> {
        self.invoke("policy.set_read_only", &[&on])
    }

    /// Calls smith.vcs.operations. Lists the project's undo log, oldest first. A tool result's entry has
    /// the ids of its own in operations. Needs fs.read.
    pub fn vcs_operations(&self, filter: Option<OperationFilter>) -> Result<Vec<OperationSummary>> {
        self.invoke("vcs.operations", &[&filter])
    }

    /// Calls smith.vcs.diff. Returns the net change along a span. For what operations did, give them as
    /// apply. Needs fs.read.
    pub fn vcs_diff(&self, span: Span) -> Result<Diff> {
        self.invoke("vcs.diff", &[&span])
    }

    /// Calls smith.vcs.interdiff. Returns how what the second operations did differs from what the first
    /// did, apart from where each began. Needs fs.read.
    pub fn vcs_interdiff(&self, first: Vec<String>, second: Vec<String>) -> Result<Diff> {
        self.invoke("vcs.interdiff", &[&first, &second])
    }

    /// Calls smith.vcs.evolog. Lists the changes to a file or folder, newest first, those made outside
    /// smith included. The default limit is 20. Needs fs.read.
    pub fn vcs_evolog(&self, path: &str, limit: Option<i64>) -> Result<Vec<Revision>> {
        self.invoke("vcs.evolog", &[&path, &limit])
    }

    /// Calls smith.vcs.file. Returns a file's bytes as they were when an operation ended, or just before
    /// it. Needs fs.read.
    pub fn vcs_file(&self, operation: &str, path: &str, before: Option<bool>) -> Result<Vec<u8>> {
        self.invoke("vcs.file", &[&operation, &path, &before])
    }

    /// Calls smith.vcs.uncovered. Returns something at or under a path that undo could not bring back if
    /// a command destroyed it, or nil. Under the monitor there is none. Ignored files and a repository's
    /// history count only with all. Needs fs.read.
    pub fn vcs_uncovered(&self, path: &str, all: Option<bool>) -> Result<Option<String>> {
        self.invoke("vcs.uncovered", &[&path, &all])
    }

    /// Calls smith.vcs.restore. Takes the files along a span, and keeps other edits: they are merged, or
    /// the file is left. It is an operation itself. Needs fs.write.
    pub fn vcs_restore(&self, request: RestoreRequest) -> Result<Restored> {
        self.invoke("vcs.restore", &[&request])
    }

    /// Calls smith.vcs.repo.status. Returns the state of the user's repository. Like all of
    /// smith.vcs.repo, it runs their git or jj in the sandbox, and writes nothing. Needs exec.
    pub fn vcs_repo_status(&self) -> Result<Status> {
        self.invoke("vcs.repo.status", &[])
    }

    /// Calls smith.vcs.repo.log. Lists the commits that lead to a revision, newest first. Needs exec.
    pub fn vcs_repo_log(&self, query: Option<RepoQuery>) -> Result<Vec<Commit>> {
        self.invoke("vcs.repo.log", &[&query])
    }

    /// Calls smith.vcs.repo.diff. Returns what a revision changed, or with none, what is not yet
    /// committed. Needs exec.
    pub fn vcs_repo_diff(&self, query: Option<RepoQuery>) -> Result<Vec<VcsFilePatch>> {
        self.invoke("vcs.repo.diff", &[&query])
    }

    /// Calls smith.vcs.repo.blame. Returns each line of the file at path, with the commit that last
    /// changed it. Needs exec.
    pub fn vcs_repo_blame(&self, query: RepoQuery) -> Result<Vec<BlameLine>> {
        self.invoke("vcs.repo.blame", &[&query])
    }

    /// Calls smith.trees.create. Makes a separate tree: a copy of the project as it is now, or as it
    /// would be after reverting and applying operations. If there is one of that name, it returns that
    /// as it is. Needs fs.write.
    pub fn trees_create(&self, request: WorktreeRequest) -> Result<Worktree> {
        self.invoke("trees.create", &[&request])
    }

    /// Calls smith.trees.list. Lists the project's separate trees, oldest first. If quick, it reads none
    /// of their files, and unmerged is empty. Needs fs.read.
    pub fn trees_list(&self, quick: Option<bool>) -> Result<Vec<WorktreeStatus>> {
        self.invoke("trees.list", &[&quick])
    }

    /// Calls smith.trees.diff. Returns what has changed in a tree since it was made. Needs fs.read.
    pub fn trees_diff(&self, name: &str) -> Result<Diff> {
        self.invoke("trees.diff", &[&name])
    }

    /// Calls smith.trees.exec. Is smith.exec in a tree, whose sandbox cannot write to the project. What
    /// the command leaves running ends with it. Needs exec. command is string|string[].
    pub fn trees_exec(&self, name: &str, command: Value, options: Option<ExecOptions>) -> Result<ExecResult> {
        self.invoke("trees.exec", &[&name, &command, &options])
    }

    /// Calls smith.trees.merge. Brings a tree's changes into the project by a three-way merge, as one
    /// operation. If anything conflicts, nothing changes. With command, the line that the user typed,
    /// the merge is recorded before it begins, and /undo takes it back as it does a prompt. Needs
    /// fs.write.
    pub fn trees_merge(&self, name: &str, command: Option<&str>) -> Result<WorktreeMerge> {
        self.invoke("trees.merge", &[&name, &command])
    }

    /// Calls smith.trees.remove. Removes a tree that is not in use. One with unmerged work stays, unless
    /// force is set. Needs fs.write.
    pub fn trees_remove(&self, name: &str, force: Option<bool>) -> Result<WorktreeRemoval> {
        self.invoke("trees.remove", &[&name, &force])
    }

    /// Calls smith.ui.select. Offers a list that can be filtered, and returns the chosen value. Like
    /// every dialog, it returns nil if the user cancels, and at once if there is no UI.
    pub fn ui_select(&self, dialog: SelectDialog, options: Option<Vec<Choice>>) -> Result<Option<String>> {
        self.invoke("ui.select", &[&dialog, &options])
    }

    /// Calls smith.ui.permission. Asks for a decision, and returns the chosen value. Keys that were
    /// already being typed do not answer it. Ctrl+A takes the first option, so put the narrowest
    /// approval first.
    pub fn ui_permission(&self, dialog: SelectDialog, options: Option<Vec<Choice>>) -> Result<Option<String>> {
        self.invoke("ui.permission", &[&dialog, &options])
    }

    /// Calls smith.ui.confirm. Asks a question, and returns true for yes and false for no.
    pub fn ui_confirm(&self, question: Question, message: Option<&str>) -> Result<Option<bool>> {
        self.invoke("ui.confirm", &[&question, &message])
    }

    /// Calls smith.ui.input. Asks for one line.
    pub fn ui_input(&self, dialog: TextDialog, placeholder: Option<&str>) -> Result<Option<String>> {
        self.invoke("ui.input", &[&dialog, &placeholder])
    }

    /// Calls smith.ui.editor. Asks the user to write or edit several lines.
    pub fn ui_editor(&self, dialog: TextDialog, text: Option<&str>) -> Result<Option<String>> {
        self.invoke("ui.editor", &[&dialog, &text])
    }

    /// Calls smith.ui.custom. Shows a component in the editor's place or as an overlay, until it has a
    /// result or the user presses Esc.
    pub fn ui_custom(&self, dialog: CustomDialog) -> Result<Value> {
        self.invoke("ui.custom", &[&dialog])
    }

    /// Calls smith.ui.get_editor_text. Returns the editor's text, or nil if there is no UI.
    pub fn ui_get_editor_text(&self) -> Result<Option<String>> {
        self.invoke("ui.get_editor_text", &[])
    }

    /// Calls smith.ui.get_theme. Returns the theme's name, or nil if there is no UI.
    pub fn ui_get_theme(&self) -> Result<Option<String>> {
        self.invoke("ui.get_theme", &[])
    }

    /// Calls smith.ui.notify. Shows a message in the transcript. No model sees it. level is
    /// "info"|"warning"|"error".
    pub fn ui_notify(&self, text: &str, level: Option<&str>) -> Result<()> {
        self.invoke("ui.notify", &[&text, &level])
    }

    /// Calls smith.ui.set_status. Shows a short status in the footer, under a key; nil removes it.
    /// component is string|table.
    pub fn ui_set_status(&self, key: &str, component: Value) -> Result<()> {
        self.invoke("ui.set_status", &[&key, &component])
    }

    /// Calls smith.ui.set_widget. Shows a component beside the editor, under a key; nil removes it.
    /// component is string|table.
    pub fn ui_set_widget(&self, key: &str, component: Value, options: Option<WidgetOptions>) -> Result<()> {
        self.invoke("ui.set_widget", &[&key, &component, &options])
    }

    /// Calls smith.ui.set_header. Replaces the header; nil restores it. component is string|table.
    pub fn ui_set_header(&self, component: Value) -> Result<()> {
        self.invoke("ui.set_header", &[&component])
    }

    /// Calls smith.ui.set_footer. Replaces the footer; nil restores it. component is string|table.
    pub fn ui_set_footer(&self, component: Value) -> Result<()> {
        self.invoke("ui.set_footer", &[&component])
    }

    /// Calls smith.ui.set_working_message. Replaces the word that shows while the agent works; nil
    /// restores it.
    pub fn ui_set_working_message(&self, text: Option<&str>) -> Result<()> {
        self.invoke("ui.set_working_message", &[&text])
    }

    /// Calls smith.ui.set_working_indicator. Replaces the spinner with components that show for 100 ms
    /// each. No frames hide it; nil restores it. frames is (string|table)[].
    pub fn ui_set_working_indicator(&self, frames: Value) -> Result<()> {
        self.invoke("ui.set_working_indicator", &[&frames])
    }

    /// Calls smith.ui.set_title. Sets the window's title; nil restores it.
    pub fn ui_set_title(&self, text: Option<&str>) -> Result<()> {
        self.invoke("ui.set_title", &[&text])
    }

    /// Calls smith.ui.set_theme. Switches to a theme, without saving the choice.
    pub fn ui_set_theme(&self, name: &str) -> Result<()> {
        self.invoke("ui.set_theme", &[&name])
    }

    /// Calls smith.ui.set_editor_text. Replaces the editor's text. The user's undo key brings the old
    /// text back.
    pub fn ui_set_editor_text(&self, text: &str) -> Result<()> {
        self.invoke("ui.set_editor_text", &[&text])
    }

    /// Calls smith.ui.edit_prompt. Puts an earlier prompt in the editor, with its images, before any
    /// draft.
    pub fn ui_edit_prompt(&self, entry: &str) -> Result<()> {
        self.invoke("ui.edit_prompt", &[&entry])
    }

    /// Calls smith.ui.paste_to_editor. Inserts text in the editor, as a paste would.
    pub fn ui_paste_to_editor(&self, text: &str) -> Result<()> {
        self.invoke("ui.paste_to_editor", &[&text])
    }

    /// Calls smith.ui.redraw. Renders the open custom component and the editor again, after a change
    /// that no key caused.
    pub fn ui_redraw(&self) -> Result<()> {
        self.invoke("ui.redraw", &[])
    }

    /// Calls smith.ui.run. Hands the terminal to a shell line, or a program with its arguments, until it
    /// ends. It runs outside the sandbox, and undo does not see it. A command that fails is a result;
    /// nil means that it could not run. Not for untrusted plugins. Needs terminal. command is
    /// string|string[].
    pub fn ui_run(&self, command: Value, options: Option<RunOptions>) -> Result<RunResult> {
        self.invoke("ui.run", &[&command, &options])
    }

    /// Calls smith.ui.get_screen. Returns the window's size and the theme's colours, or nil if there is
    /// no UI.
    pub fn ui_get_screen(&self) -> Result<Option<ScreenInfo>> {
        self.invoke("ui.get_screen", &[])
    }

    /// Calls smith.ui.alert. Rings the bell or sends a desktop notification, as the setting notify says,
    /// unless the terminal has the focus.
    pub fn ui_alert(&self, text: &str) -> Result<()> {
        self.invoke("ui.alert", &[&text])
    }

    /// Calls smith.log. Shows the user a line, as print does.
    pub fn log(&self, text: &str) -> Result<()> {
        self.invoke("log", &[&text])
    }

    /// Calls smith.ui.set_layout. Replaces the layout: a column of components and slots, with the
    /// transcript and then the editor among them. layout is table.
    pub fn ui_set_layout(&self, layout: Value) -> Result<()> {
        self.invoke("ui.set_layout", &[&layout])
    }

    /// Calls smith.ui.set_editor. Wraps or replaces the prompt editor: its keys, its look or both.
    /// Several plugins can; nil removes this one's.
    pub fn ui_set_editor(&self, editor: Option<EditorSpec>) -> Result<()> {
        self.invoke("ui.set_editor", &[&editor])
    }

    /// Calls smith.ui.set_tool_renderer. Restyles the card of any tool, without replacing the tool.
    pub fn ui_set_tool_renderer(&self, renderer: ToolRenderer) -> Result<()> {
        self.invoke("ui.set_tool_renderer", &[&renderer])
    }

    /// Calls smith.ui.add_autocomplete. Completes the words in the editor that begin with a trigger.
    pub fn ui_add_autocomplete(&self, provider: Autocomplete) -> Result<()> {
        self.invoke("ui.add_autocomplete", &[&provider])
    }

    /// Calls smith.ui.on_terminal_input. Sees each key, by name, before the editor does, and consumes it
    /// by returning true. handler is fun(key: string, ctx: smith.Context): boolean?.
    pub fn ui_on_terminal_input(&self, handler: Function) -> Result<()> {
        self.invoke("ui.on_terminal_input", &[&handler])
    }

    /// Calls ctx.cwd. Returns the working directory.
    pub fn cwd(&self) -> Result<String> {
        self.invoke("ctx.cwd", &[&self.ctx])
    }

    /// Calls ctx.has_ui. Returns whether a user is there to answer dialogs.
    pub fn has_ui(&self) -> Result<bool> {
        self.invoke("ctx.has_ui", &[&self.ctx])
    }

    /// Calls ctx.model. Returns the session's model, or nil if it has none yet.
    pub fn model(&self) -> Result<Option<Model>> {
        self.invoke("ctx.model", &[&self.ctx])
    }

    /// Calls ctx.models. Lists the models that can be used.
    pub fn models(&self) -> Result<Vec<Model>> {
        self.invoke("ctx.models", &[&self.ctx])
    }

    /// Calls ctx.system_prompt. Returns the system prompt of the last request, or else of the next.
    pub fn system_prompt(&self) -> Result<String> {
        self.invoke("ctx.system_prompt", &[&self.ctx])
    }

    /// Calls ctx.context_usage. Returns how full the context is.
    pub fn context_usage(&self) -> Result<ContextUsage> {
        self.invoke("ctx.context_usage", &[&self.ctx])
    }

    /// Calls ctx.session. Describes the session.
    pub fn session(&self) -> Result<SessionInfo> {
        self.invoke("ctx.session", &[&self.ctx])
    }

    /// Calls ctx.is_idle. Returns whether the agent has nothing running.
    pub fn is_idle(&self) -> Result<bool> {
        self.invoke("ctx.is_idle", &[&self.ctx])
    }

    /// Calls ctx.work. Lists the unfinished work, including any that a crash interrupted.
    pub fn work(&self) -> Result<Vec<Work>> {
        self.invoke("ctx.work", &[&self.ctx])
    }

    /// Calls ctx.abandon. Ends the work that a crash interrupted, if there is any. Each of its calls
    /// gets a result.
    pub fn abandon(&self) -> Result<()> {
        self.invoke("ctx.abandon", &[&self.ctx])
    }

    /// Calls ctx.has_pending_messages. Returns whether prompts wait in the queue.
    pub fn has_pending_messages(&self) -> Result<bool> {
        self.invoke("ctx.has_pending_messages", &[&self.ctx])
    }

    /// Calls ctx.branch. Returns a page of history, oldest first. For the page before it, ask again from
    /// its first entry's parent.
    pub fn branch(&self, page: Option<Page>) -> Result<Vec<Entry>> {
        self.invoke("ctx.branch", &[&self.ctx, &page])
    }

    /// Calls ctx.tree. Outlines every entry of every branch. It reads the whole session file.
    pub fn tree(&self) -> Result<Vec<Node>> {
        self.invoke("ctx.tree", &[&self.ctx])
    }

    /// Calls ctx.tree_rows. Lays out ctx.tree depth first, for drawing. With a list of ids, it shows
    /// only those entries.
    pub fn tree_rows(&self, only: Option<Vec<String>>) -> Result<Vec<TreeRow>> {
        self.invoke("ctx.tree_rows", &[&self.ctx, &only])
    }

    /// Calls ctx.export. Returns the session in one of smith's own formats. format is
    /// "md"|"html"|"jsonl"|"json".
    pub fn export(&self, format: &str) -> Result<String> {
        self.invoke("ctx.export", &[&self.ctx, &format])
    }

    /// Calls ctx.outline. Outlines the entries of the context, or those that are to be summarised.
    pub fn outline(&self) -> Result<Vec<EntryOutline>> {
        self.invoke("ctx.outline", &[&self.ctx])
    }

    /// Calls ctx.entries. Returns the entries that ctx.outline lists, by position from 1. A negative
    /// position counts from the end.
    pub fn entries(&self, first: Option<i64>, last: Option<i64>) -> Result<Vec<Entry>> {
        self.invoke("ctx.entries", &[&self.ctx, &first, &last])
    }

    /// Calls ctx.messages. In the events before a request, returns its messages, by position as for
    /// ctx.entries.
    pub fn messages(&self, first: Option<i64>, last: Option<i64>) -> Result<Vec<Message>> {
        self.invoke("ctx.messages", &[&self.ctx, &first, &last])
    }

    /// Calls ctx.tool_call_id. In a tool, returns the model's id for the call.
    pub fn tool_call_id(&self) -> Result<Option<String>> {
        self.invoke("ctx.tool_call_id", &[&self.ctx])
    }

    /// Calls ctx.progress. Shows the progress of a tool or a command, replacing what it showed before.
    pub fn progress(&self, text: &str, details: Value) -> Result<()> {
        self.invoke("ctx.progress", &[&self.ctx, &text, &details])
    }

    /// Calls ctx.aborted. Returns whether the work has been aborted. A function that waits raises an
    /// error then.
    pub fn aborted(&self) -> Result<bool> {
        self.invoke("ctx.aborted", &[&self.ctx])
    }

    /// Calls ctx.abort. Aborts all running work. A command waits until that has ended, and then
    /// continues; a tool or a handler is aborted with the rest.
    pub fn abort(&self) -> Result<()> {
        self.invoke("ctx.abort", &[&self.ctx])
    }

    /// Calls ctx.fail. Has a command end as a failure, but keeps its changes to state, which returning
    /// an error would not.
    pub fn fail(&self, message: &str) -> Result<()> {
        self.invoke("ctx.fail", &[&self.ctx, &message])
    }

    /// Calls ctx.shutdown. Asks the frontend to exit.
    pub fn shutdown(&self) -> Result<()> {
        self.invoke("ctx.shutdown", &[&self.ctx])
    }

    /// Calls ctx.compact. Compacts the context. In a command, waits until that is done.
    pub fn compact(&self, instructions: Option<&str>) -> Result<()> {
        self.invoke("ctx.compact", &[&self.ctx, &instructions])
    }

    /// Calls ctx.prompt_sections. Returns the sections of the next system prompt, in order.
    pub fn prompt_sections(&self) -> Result<Vec<PromptSection>> {
        self.invoke("ctx.prompt_sections", &[&self.ctx])
    }

    /// Calls ctx.spending. Returns what the session has used, and then each sub-agent, followed by its
    /// own. It reads their whole files.
    pub fn spending(&self) -> Result<Vec<Spending>> {
        self.invoke("ctx.spending", &[&self.ctx])
    }

    /// Calls ctx.sessions. Lists the working directory's sessions, the latest first.
    pub fn sessions(&self, limit: Option<i64>) -> Result<Vec<Info>> {
        self.invoke("ctx.sessions", &[&self.ctx, &limit])
    }

    /// Calls ctx.wait_for_idle. In a command, waits until the agent has nothing running.
    pub fn wait_for_idle(&self) -> Result<()> {
        self.invoke("ctx.wait_for_idle", &[&self.ctx])
    }

    /// Calls ctx.new_session. In a command, begins a new session, with the same model. Returns a ctx for
    /// that session, which the frontend switches to when the command ends; the old ctx is stale.
    pub fn new_session(&self, options: Option<SwitchOptions>) -> Result<Context> {
        self.invoke("ctx.new_session", &[&self.ctx, &options])
    }

    /// Calls ctx.fork. In a command, forks the session at an entry: by default the leaf, and root for
    /// before the first. Returns a ctx for that session, which the frontend switches to when the command
    /// ends; the old ctx is stale.
    pub fn fork(&self, entry: Option<&str>, options: Option<SwitchOptions>) -> Result<Context> {
        self.invoke("ctx.fork", &[&self.ctx, &entry, &options])
    }

    /// Calls ctx.switch_session. In a command, opens a session by its id or path. Returns a ctx for that
    /// session, which the frontend switches to when the command ends; the old ctx is stale.
    pub fn switch_session(&self, session: &str, options: Option<SwitchOptions>) -> Result<Context> {
        self.invoke("ctx.switch_session", &[&self.ctx, &session, &options])
    }

    /// Calls ctx.navigate. In a command, makes an entry the leaf. The ctx stays valid.
    pub fn navigate(&self, entry: &str, options: Option<NavigateOptions>) -> Result<()> {
        self.invoke("ctx.navigate", &[&self.ctx, &entry, &options])
    }

    /// Calls ctx.reload. In a command, or in a tool whose plugin has control, loads the settings and
    /// plugins again, and returns the warnings. The running command or round ends under the old plugins.
    pub fn reload(&self) -> Result<Vec<String>> {
        self.invoke("ctx.reload", &[&self.ctx])
    }

    /// Calls ctx.load_plugin. In a command or a tool, asks the user to approve a plugin, and then loads
    /// it as it was read, from the next round until the session closes. Returns its name. Needs fs.read.
    pub fn load_plugin(&self, path: &str) -> Result<String> {
        self.invoke("ctx.load_plugin", &[&self.ctx, &path])
    }

    /// A prompt is about to be accepted. Each handler sees the changes of earlier ones.
    pub fn on_input(&self, handler: impl Fn(&Call, InputEvent) -> Result<Option<InputAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"input", &Function::new(handler)])
    }

    /// The user has typed a command after !. The first answer with an output ends the event.
    pub fn on_user_bash(&self, handler: impl Fn(&Call, UserBashEvent) -> Result<Option<UserBashAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"user_bash", &Function::new(handler)])
    }

    /// A round with tool calls has ended, and another is due. One answer to stop is enough.
    pub fn on_should_stop_after_turn(&self, handler: impl Fn(&Call, RoundEvent) -> Result<Option<StopAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"should_stop_after_turn", &Function::new(handler)])
    }

    /// A request is about to be made. Each field comes from the last handler that sets it.
    pub fn on_prepare_next_turn(&self, handler: impl Fn(&Call, RoundEvent) -> Result<Option<RoundAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"prepare_next_turn", &Function::new(handler)])
    }

    /// A prompt is about to reach the model. Each handler sees the changes of earlier ones.
    pub fn on_before_agent_start(&self, handler: impl Fn(&Call, PromptEvent) -> Result<Option<PromptAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"before_agent_start", &Function::new(handler)])
    }

    /// A request's messages are about to be sent. Each handler sees the patches of those before.
    pub fn on_context(&self, handler: impl Fn(&Call, ContextEvent) -> Result<Option<ContextAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"context", &Function::new(handler)])
    }

    /// After context, the chance to reword or drop the messages that represent notes and summaries.
    pub fn on_convert_to_llm(&self, handler: impl Fn(&Call, ContextEvent) -> Result<Option<ContextAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"convert_to_llm", &Function::new(handler)])
    }

    /// A request's headers are about to be set. Each handler sees the changes of earlier ones.
    pub fn on_before_provider_headers(&self, handler: impl Fn(&Call, HeadersEvent) -> Result<Option<HeadersAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"before_provider_headers", &Function::new(handler)])
    }

    /// A request has been encoded. Each handler sees the changes of earlier ones.
    pub fn on_before_provider_request(&self, handler: impl Fn(&Call, PayloadEvent) -> Result<Option<PayloadAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"before_provider_request", &Function::new(handler)])
    }

    /// A tool is about to run. The first block ends the event, and a handler that fails blocks the call.
    pub fn on_tool_call(&self, handler: impl Fn(&Call, ToolCallEvent) -> Result<Option<ToolCallAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"tool_call", &Function::new(handler)])
    }

    /// A tool has run. Each handler sees the changes of earlier ones.
    pub fn on_tool_result(&self, handler: impl Fn(&Call, ToolResultEvent) -> Result<Option<ToolResultAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"tool_result", &Function::new(handler)])
    }

    /// A run is about to end, and not by an abort. One answer to continue, or to fail it, is enough.
    pub fn on_agent_before_settle(&self, handler: impl Fn(&Call, SettleEvent) -> Result<Option<SettleAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"agent_before_settle", &Function::new(handler)])
    }

    /// The context is about to be compacted. The first answer wins, and built-in plugins are asked last.
    pub fn on_session_before_compact(&self, handler: impl Fn(&Call, CompactEvent) -> Result<Option<SummaryAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_before_compact", &Function::new(handler)])
    }

    /// The leaf is about to move. The event is sent again if a summary is wanted. The first answer wins,
    /// and built-in plugins are asked last.
    pub fn on_session_before_tree(&self, handler: impl Fn(&Call, TreeEvent) -> Result<Option<SummaryAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_before_tree", &Function::new(handler)])
    }

    /// The session is about to be forked. One answer to cancel is enough.
    pub fn on_session_before_fork(&self, handler: impl Fn(&Call, ForkEvent) -> Result<Option<CancelAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_before_fork", &Function::new(handler)])
    }

    /// A command is about to replace the session. One answer to cancel is enough.
    pub fn on_session_before_switch(&self, handler: impl Fn(&Call, SwitchEvent) -> Result<Option<CancelAnswer>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_before_switch", &Function::new(handler)])
    }

    /// smith is about to look for skills, templates or themes. All the answers are used.
    pub fn on_resources_discover(&self, handler: impl Fn(&Call, Value) -> Result<Option<Resources>> + 'static) -> Result<Value> {
        self.invoke("on", &[&"resources_discover", &Function::new(handler)])
    }

    /// The session is first used under these plugins. Its work waits for the handlers.
    pub fn on_session_start(&self, handler: impl Fn(&Call, SessionEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_start", &Function::new(handler)])
    }

    /// The session is closing, or the plugins are being reloaded.
    pub fn on_session_shutdown(&self, handler: impl Fn(&Call, SessionEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_shutdown", &Function::new(handler)])
    }

    /// The context has been compacted.
    pub fn on_session_compact(&self, handler: impl Fn(&Call, EntryEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_compact", &Function::new(handler)])
    }

    /// A compaction has failed, or has been aborted.
    pub fn on_session_compact_failed(&self, handler: impl Fn(&Call, CompactFailedEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_compact_failed", &Function::new(handler)])
    }

    /// The session has been named.
    pub fn on_session_info_changed(&self, handler: impl Fn(&Call, NameEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_info_changed", &Function::new(handler)])
    }

    /// The leaf has moved.
    pub fn on_session_tree(&self, handler: impl Fn(&Call, MoveEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"session_tree", &Function::new(handler)])
    }

    /// The agent has begun to work.
    pub fn on_agent_start(&self, handler: impl Fn(&Call, Value) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"agent_start", &Function::new(handler)])
    }

    /// The agent has stopped. A plugin may still continue the run.
    pub fn on_agent_end(&self, handler: impl Fn(&Call, OutcomeEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"agent_end", &Function::new(handler)])
    }

    /// The run is over, and no prompt is waiting.
    pub fn on_agent_settled(&self, handler: impl Fn(&Call, OutcomeEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"agent_settled", &Function::new(handler)])
    }

    /// A round has begun. Its request waits for the handlers.
    pub fn on_turn_start(&self, handler: impl Fn(&Call, TurnEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"turn_start", &Function::new(handler)])
    }

    /// A round has ended.
    pub fn on_turn_end(&self, handler: impl Fn(&Call, TurnEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"turn_end", &Function::new(handler)])
    }

    /// A message has begun.
    pub fn on_message_start(&self, handler: impl Fn(&Call, RoleEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"message_start", &Function::new(handler)])
    }

    /// A reply has grown.
    pub fn on_message_update(&self, handler: impl Fn(&Call, DeltaEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"message_update", &Function::new(handler)])
    }

    /// A message has been added to history.
    pub fn on_message_end(&self, handler: impl Fn(&Call, EntryEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"message_end", &Function::new(handler)])
    }

    /// A tool call has started. Its arguments have not been checked yet.
    pub fn on_tool_execution_start(&self, handler: impl Fn(&Call, ToolCallEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"tool_execution_start", &Function::new(handler)])
    }

    /// A call has reported progress.
    pub fn on_tool_execution_update(&self, handler: impl Fn(&Call, ProgressEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"tool_execution_update", &Function::new(handler)])
    }

    /// A call has ended.
    pub fn on_tool_execution_end(&self, handler: impl Fn(&Call, ToolResultEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"tool_execution_end", &Function::new(handler)])
    }

    /// A response has begun. The reply waits for the handlers.
    pub fn on_after_provider_response(&self, handler: impl Fn(&Call, ResponseEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"after_provider_response", &Function::new(handler)])
    }

    /// A provider has sent an event. The reply waits for the handlers.
    pub fn on_provider_stream_event(&self, handler: impl Fn(&Call, StreamEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"provider_stream_event", &Function::new(handler)])
    }

    /// A dialog has opened, and waits for the user.
    pub fn on_ui_prompt_start(&self, handler: impl Fn(&Call, DialogEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"ui_prompt_start", &Function::new(handler)])
    }

    /// A dialog has closed.
    pub fn on_ui_prompt_end(&self, handler: impl Fn(&Call, DialogEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"ui_prompt_end", &Function::new(handler)])
    }

    /// The session's model has changed.
    pub fn on_model_select(&self, handler: impl Fn(&Call, ChoiceEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"model_select", &Function::new(handler)])
    }

    /// The session's thinking level has changed.
    pub fn on_thinking_level_select(&self, handler: impl Fn(&Call, ChoiceEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"thinking_level_select", &Function::new(handler)])
    }

    /// A plugin has loaded.
    pub fn on_plugin_load(&self, handler: impl Fn(&Call, LifeEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"plugin_load", &Function::new(handler)])
    }

    /// A plugin is being unloaded.
    pub fn on_plugin_unload(&self, handler: impl Fn(&Call, LifeEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"plugin_unload", &Function::new(handler)])
    }

    /// A plugin has failed.
    pub fn on_plugin_error(&self, handler: impl Fn(&Call, LifeEvent) -> Result<()> + 'static) -> Result<Value> {
        self.invoke("on", &[&"plugin_error", &Function::new(handler)])
    }
}

table! {
    /// smith.Autocomplete in the reference.
    Autocomplete {
        /// How the words begin, such as "#".
        trigger "trigger": String,
        /// Gets the word without its trigger. The chosen value replaces the whole word. It is fun(rest:
        /// string, ctx: smith.Context): (string|smith.Choice)[]?.
        complete "complete": Function,
    }
}

table! {
    /// smith.BlameLine in the reference.
    BlameLine {
        /// From 1.
        line "line": i64,
        commit "commit": String,
        author "author": String,
        /// In Unix milliseconds.
        time "time": i64,
        text "text": String,
    }
}

table! {
    /// smith.Block in the reference.
    Block {
        type_ "type": String,
        text "text": Option<String>,
        id "id": Option<String>,
        name "name": Option<String>,
        signature "signature": Option<String>,
        redacted "redacted": Option<bool>,
        data "data": Option<Vec<u8>>,
        mime_type "mime_type": Option<String>,
        commentary "commentary": Option<bool>,
    }
}

table! {
    /// smith.CancelAnswer in the reference.
    CancelAnswer {
        /// Refuse it.
        cancel "cancel": Option<bool>,
        /// Why, for the user.
        reason "reason": Option<String>,
    }
}

table! {
    /// smith.Change in the reference.
    Change {
        added_lines "added_lines": Option<Vec<String>>,
        removed_lines "removed_lines": Option<Vec<String>>,
        added_tools "added_tools": Option<Vec<Tool>>,
        removed_tools "removed_tools": Option<Vec<String>>,
    }
}

table! {
    /// smith.ChangeOptions in the reference.
    ChangeOptions {
        /// If the file exists, it must have this hash. With "" it must not exist.
        expect "expect": Option<String>,
        /// Returns the message for a problem. It is fun(problem: smith.FileProblem, ctx: smith.Context):
        /// string.
        explain "explain": Option<Function>,
    }
}

table! {
    /// smith.Check in the reference.
    Check {
        command "command": String,
        /// It is "passed"|"failed"|"unknown".
        verdict "verdict": String,
        /// Absent if undo is off.
        files_changed_since "files_changed_since": Option<i64>,
    }
}

table! {
    /// smith.Choice in the reference.
    Choice {
        value "value": String,
        /// What is shown; the default is the value.
        label "label": Option<String>,
        description "description": Option<String>,
        /// The letter that selects it in a permission dialog.
        key "key": Option<String>,
        /// A component to show while it is selected. It is string|table.
        preview "preview": Value,
    }
}

table! {
    /// smith.ChoiceEvent in the reference.
    ChoiceEvent {
        /// The model now, as provider/id.
        model "model": String,
        /// The thinking level now.
        thinking "thinking": String,
        /// What the changed one was before.
        previous "previous": String,
    }
}

table! {
    /// smith.CommandInfo in the reference.
    CommandInfo {
        name "name": String,
        description "description": Option<String>,
        argument_hint "argument_hint": Option<String>,
        /// Set if the command stands for a prompt.
        expands "expands": Option<bool>,
        /// Set if it has a picker.
        picks "picks": Option<bool>,
        /// Set if it gives way to another of its name.
        fallback "fallback": Option<bool>,
        /// The plugin's name.
        plugin "plugin": String,
        /// The plugin's path, or built-in.
        source "source": String,
    }
}

table! {
    /// smith.CommandSpec in the reference.
    CommandSpec {
        /// Without the slash: a letter and then letters, digits, _, - and :.
        name "name": String,
        /// One line for lists of commands.
        description "description": Option<String>,
        /// What may follow the name, such as [NAME].
        argument_hint "argument_hint": Option<String>,
        /// Returns the output, or nil and a message to fail. It is fun(args: string, ctx: smith.Context):
        /// (string|false)?, string?.
        handler "handler": Option<Function>,
        /// In place of a handler: returns the prompt that the command expands to. It is fun(args: string,
        /// ctx: smith.Context): string?, string?.
        expand "expand": Option<Function>,
        /// Suggests arguments for what has been typed. It is fun(prefix: string, ctx: smith.Context):
        /// (string|smith.Completion)[]?.
        complete "complete": Option<Function>,
        /// In the terminal UI, asks for the arguments when none are typed. Returns them, or nil to cancel.
        /// It is fun(ctx: smith.Context): string?, string?.
        pick "pick": Option<Function>,
        /// Any other command or template with its name takes precedence.
        fallback "fallback": Option<bool>,
    }
}

table! {
    /// smith.Commit in the reference.
    Commit {
        id "id": String,
        /// jj's change id.
        change "change": Option<String>,
        author "author": String,
        /// In Unix milliseconds.
        time "time": i64,
        subject "subject": String,
    }
}

table! {
    /// smith.CompactEvent in the reference.
    CompactEvent {
        /// Why the context is being compacted. It is "threshold"|"overflow"|"manual".
        reason "reason": String,
        /// What the user wants of the summary; may be empty.
        instructions "instructions": String,
        /// The size of the context.
        context_tokens "context_tokens": i64,
    }
}

table! {
    /// smith.CompactFailedEvent in the reference.
    CompactFailedEvent {
        /// What went wrong.
        error "error": Option<String>,
        /// It was aborted or cancelled.
        aborted "aborted": bool,
    }
}

table! {
    /// smith.ContextAnswer in the reference.
    ContextAnswer {
        /// Changes, each made to the result of the one before.
        patch "patch": Option<Vec<PluginChange>>,
    }
}

table! {
    /// smith.ContextEvent in the reference.
    ContextEvent {
        /// How many messages there are.
        count "count": i64,
        /// In convert_to_llm, the messages that represent notes and summaries.
        notes "notes": Option<Vec<Origin>>,
    }
}

table! {
    /// smith.ContextUsage in the reference.
    ContextUsage {
        /// Measured or estimated.
        tokens "tokens": i64,
        /// The most that the model takes.
        context_window "context_window": i64,
        percent "percent": f64,
    }
}

table! {
    /// smith.CustomDialog in the reference.
    CustomDialog {
        title "title": Option<String>,
        /// Called at first, and after each key, resize and redraw. It is fun(width: integer, ctx:
        /// smith.Context): string|table.
        render "render": Function,
        /// Gets a key's name, such as "a", "up" or "ctrl+x". Any value but nil closes the component, and is
        /// its result. It is fun(key: string, ctx: smith.Context): any.
        on_key "on_key": Function,
        /// Gets the new content of the input of that name, or with no input, pasted text. It returns as
        /// on_key does. It is fun(text: string, input: string?, ctx: smith.Context): any.
        on_text "on_text": Option<Function>,
        /// Floats it over the screen. An empty table puts it in the centre.
        overlay "overlay": Option<Overlay>,
    }
}

table! {
    /// smith.Decision in the reference.
    Decision {
        verdict "verdict": String,
        path "path": String,
        reason "reason": Option<String>,
        rule "rule": Option<String>,
    }
}

table! {
    /// smith.Delegated in the reference.
    Delegated {
        /// The child's id.
        session "session": String,
        /// How its prompt ended, with the answer as text.
        outcome "outcome": Outcome,
        /// What it used.
        usage "usage": Usage,
        /// The time from its start to its end.
        millis "millis": i64,
        /// What its last run tested, built or linted.
        checks "checks": Option<Vec<Check>>,
    }
}

table! {
    /// smith.Delegation in the reference.
    Delegation {
        /// The task.
        prompt "prompt": String,
        /// Distinguishes the children of one call, if their prompts and order do not.
        key "key": Option<String>,
        /// What the user sees the child called.
        name "name": Option<String>,
        /// What the user sees in place of name, which the child's plugins still get.
        label "label": Option<String>,
        /// Added to its system prompt.
        instructions "instructions": Option<String>,
        /// Its model. The default is the parent's.
        model "model": Option<String>,
        /// Its thinking level. The default is the parent's.
        thinking "thinking": Option<String>,
        /// The name of a separate tree for it to work in. Its changes then do not count as the caller's.
        worktree "worktree": Option<String>,
        /// Those of the parent's tools that it gets. The default is all.
        tools "tools": Option<Vec<String>>,
        /// A command that must pass before it is done, as with --until. It needs the capability exec.
        check "check": Option<String>,
        /// An entry. The child begins with a copy of the conversation up to there, and not with an empty
        /// context.
        from "from": Option<String>,
        /// In place of key: names the child within the whole session, so that a command finds it again after
        /// a crash. If an effect's outcome is unknown there, its model is told, and continues.
        id "id": Option<String>,
        /// While it runs, requests overlap under --max-cost as far as their likely cost allows, and not
        /// their worst.
        eager "eager": Option<bool>,
    }
}

table! {
    /// smith.Delta in the reference.
    Delta {
        block "block": i64,
        type_ "type": String,
        text "text": String,
        id "id": Option<String>,
        name "name": Option<String>,
    }
}

table! {
    /// smith.DeltaEvent in the reference.
    DeltaEvent {
        /// The piece. Pieces may be merged, or dropped for a slow handler.
        delta "delta": Delta,
    }
}

table! {
    /// smith.Denial in the reference.
    Denial {
        /// What was denied, as a sentence without its full stop.
        reason "reason": String,
        /// The rule that would allow it, if any can. It is string.
        rule "rule": Option<String>,
    }
}

table! {
    /// smith.DialogEvent in the reference.
    DialogEvent {
        /// Such as select, confirm, input, editor, permission or custom.
        kind "kind": String,
        /// Its title.
        title "title": String,
    }
}

table! {
    /// smith.Diff in the reference.
    Diff {
        files "files": Vec<FileDiff>,
        /// Operations whose changes are not all known, and why.
        caveats "caveats": Vec<String>,
    }
}

table! {
    /// smith.DiffOptions in the reference.
    DiffOptions {
        /// The file's name, for the patch.
        name "name": Option<String>,
        /// Unchanged lines around each change; by default 3.
        context "context": Option<i64>,
    }
}

table! {
    /// smith.EditorSpec in the reference.
    EditorSpec {
        /// Takes a key by returning a table, which may be empty. With nil the key goes to the plugin that
        /// loaded before, and at last to smith. It is fun(editor: smith.EditorQuery, ctx: smith.Context):
        /// smith.EditorChange?.
        on_key "on_key": Option<Function>,
        /// Called after each key, change, resize and redraw. It is fun(editor: smith.EditorQuery, ctx:
        /// smith.Context): smith.EditorLook?.
        render "render": Option<Function>,
    }
}

table! {
    /// smith.Effect in the reference.
    Effect {
        kind "kind": String,
        target "target": Option<String>,
        before "before": Option<String>,
        after "after": Option<String>,
        operation "operation": Option<String>,
        evidence "evidence": Option<String>,
        decided "decided": Option<bool>,
        receipt "receipt": Option<String>,
        rollback "rollback": Option<bool>,
    }
}

table! {
    /// smith.Entry in the reference.
    Entry {
        id "id": String,
        parent "parent": Option<String>,
        time "time": i64,
        kind "kind": Option<String>,
        message "message": Option<Message>,
        type_ "type": Option<String>,
        data "data": Value,
        hidden "hidden": Option<bool>,
        target "target": Option<String>,
        first_kept "first_kept": Option<String>,
        kept "kept": Option<Vec<String>>,
        evidence "evidence": Option<String>,
        millis "millis": Option<i64>,
        operations "operations": Option<Vec<String>>,
        pinned "pinned": Option<bool>,
        tokens_before "tokens_before": Option<i64>,
        change "change": Option<Change>,
    }
}

table! {
    /// smith.EntryEvent in the reference.
    EntryEvent {
        /// The entry, with its message.
        entry "entry": Option<Entry>,
    }
}

table! {
    /// smith.EntryFilter in the reference.
    EntryFilter {
        /// Also hidden entries, custom entries and edits.
        hidden "hidden": Option<bool>,
        /// No tool results, nor the replies that asked for them.
        no_tools "no_tools": Option<bool>,
        /// Only prompts.
        prompts "prompts": Option<bool>,
        /// Only entries with a label.
        labelled "labelled": Option<bool>,
        /// Only entries of the current branch.
        branch "branch": Option<bool>,
    }
}

table! {
    /// smith.EntryOutline in the reference.
    EntryOutline {
        id "id": String,
        /// Absent for a prompt, a reply or a tool result.
        kind "kind": Option<String>,
        role "role": Option<String>,
        type_ "type": Option<String>,
        pinned "pinned": Option<bool>,
        /// An estimate.
        tokens "tokens": i64,
    }
}

table! {
    /// smith.ExecOptions in the reference.
    ExecOptions {
        /// The directory to run in.
        cwd "cwd": Option<String>,
        /// Variables to add.
        env "env": Option<BTreeMap<String, String>>,
        /// All of the input.
        stdin "stdin": Option<Vec<u8>>,
        /// Seconds until the command is ended.
        timeout "timeout": Option<f64>,
        /// Gets the output as it comes. It is fun(data: string, stream: 'stdout'|'stderr').
        on_output "on_output": Option<Function>,
        /// Merges both streams into stdout as valid text, keeps only the end of that, saves a longer output
        /// in a file, and shows it live.
        for_model "for_model": Option<bool>,
        /// For a job: it has no timeout unless one is given, shows more of its output as progress, and
        /// without the monitor undo follows only its start.
        lasting "lasting": Option<bool>,
        /// Runs it on a terminal. stdout is the lines that a person would have seen, and on_output gets the
        /// raw bytes.
        tty "tty": Option<bool>,
        /// Lets it become a job: when it is moved to the background, or waits for input on its terminal.
        /// This is then called at its end, and returns the job's note. It is fun(id: string, result:
        /// smith.ExecResult, ctx: smith.Context): string?.
        as_job "as_job": Option<Function>,
        /// Masks the secrets in stdout and stderr, for output that a model will get outside a tool's result.
        masked "masked": Option<bool>,
        /// Runs it outside the sandbox, if the user approves this very command. Not for untrusted plugins.
        unsandboxed "unsandboxed": Option<bool>,
    }
}

table! {
    /// smith.ExecResult in the reference.
    ExecResult {
        stdout "stdout": String,
        stderr "stderr": String,
        exit_code "exit_code": i64,
        /// The signal that ended it, such as SIGSEGV.
        signal "signal": Option<String>,
        /// The timeout in seconds, if that ended it.
        timed_out "timed_out": Option<f64>,
        /// With for_model, an abort ended it. Otherwise, and in a job, an abort is an error.
        aborted "aborted": Option<bool>,
        /// Only the end of the output is here.
        truncated "truncated": Option<bool>,
        /// The size of the whole of stdout.
        bytes "bytes": i64,
        /// Its lines.
        lines "lines": i64,
        /// With for_model, the file that holds a truncated output.
        saved_path "saved_path": Option<String>,
        /// How much of the output's start that file holds.
        saved_bytes "saved_bytes": Option<i64>,
        /// What the sandbox seems to have kept it from doing.
        denials "denials": Vec<Denial>,
        /// The job that it has become. It has not ended, and only stdout is set.
        job "job": Option<Job>,
    }
}

table! {
    /// smith.FileChange in the reference.
    FileChange {
        /// The file's resolved path.
        path "path": String,
        /// The file's hash now.
        hash "hash": Option<String>,
        /// Its hash before, if it existed. The two are equal if nothing changed.
        previous_hash "previous_hash": Option<String>,
        /// How many hard links still lead to the old content.
        other_links "other_links": Option<i64>,
        /// For an edit, and a keep_format write of a file that the plugin may read.
        diff "diff": Option<TextDiff>,
    }
}

table! {
    /// smith.FileDiff in the reference.
    FileDiff {
        /// From the working directory. A folder's ends in a slash.
        path "path": String,
        /// It is "added"|"deleted"|"modified".
        status "status": String,
        /// How many lines are new.
        added "added": i64,
        /// How many lines are gone.
        removed "removed": i64,
        /// A unified diff.
        patch "patch": Option<String>,
        /// What a patch cannot show, or why there is none.
        note "note": Option<String>,
    }
}

table! {
    /// smith.FileEdit in the reference.
    FileEdit {
        old "old": String,
        new "new": String,
        /// Replace the old text wherever it is.
        all "all": Option<bool>,
    }
}

table! {
    /// smith.FileImage in the reference.
    FileImage {
        data "data": Vec<u8>,
        mime_type "mime_type": String,
        width "width": i64,
        height "height": i64,
        /// The width before it was scaled down.
        source_width "source_width": i64,
        /// The height before it was scaled down.
        source_height "source_height": i64,
    }
}

table! {
    /// smith.FileInfo in the reference.
    FileInfo {
        /// It is "file"|"directory"|"other".
        type_ "type": String,
        /// In bytes.
        size "size": i64,
        /// The permission bits.
        mode "mode": i64,
        /// In Unix milliseconds.
        modified "modified": i64,
    }
}

table! {
    /// smith.FilePage in the reference.
    FilePage {
        /// The file's resolved path.
        path "path": String,
        /// The file's size in bytes.
        size "size": i64,
        /// The hash of the whole file, unless it is too large to edit.
        hash "hash": Option<String>,
        /// The lines, as valid UTF-8 with LF endings and no byte order mark.
        text "text": String,
        /// How many lines the text has.
        lines "lines": i64,
        /// How many the file has, if its end was reached and it has any.
        total_lines "total_lines": Option<i64>,
        /// Other lines follow.
        more "more": Option<bool>,
        /// The text is only the beginning of one long line.
        cut "cut": Option<bool>,
        /// Bytes that are not UTF-8 appear as U+FFFD.
        lossy "lossy": Option<bool>,
        /// The picture, if the file is one.
        image "image": Option<FileImage>,
    }
}

table! {
    /// smith.FilePatch in the reference.
    FilePatch {
        /// It is "add"|"update"|"delete".
        action "action": String,
        path "path": String,
        /// The new path of an updated file.
        move_to "move_to": Option<String>,
        /// The text of an added file.
        content "content": String,
        /// The changes to an updated file.
        hunks "hunks": Option<Vec<PatchHunk>>,
    }
}

table! {
    /// smith.FileStatus in the reference.
    FileStatus {
        /// From the repository's root.
        path "path": String,
        /// It is "added"|"deleted"|"modified"|"renamed"|"untracked"|"conflicted".
        status "status": String,
        /// Git's index has some of the change.
        staged "staged": Option<bool>,
    }
}

table! {
    /// smith.FlagSpec in the reference.
    FlagSpec {
        /// Without the dashes.
        name "name": String,
        /// The default is boolean, unless the default value is a string. It is "boolean"|"string".
        type_ "type": Option<String>,
        /// Its value when it is not given. It is boolean|string.
        default "default": Value,
        /// One line for the help.
        description "description": Option<String>,
    }
}

table! {
    /// smith.ForkEvent in the reference.
    ForkEvent {
        /// The fork's last entry.
        entry "entry": Option<String>,
    }
}

table! {
    /// smith.FoundInstructions in the reference.
    FoundInstructions {
        /// Weakest first. A file's imports follow it.
        found "found": Vec<InstructionFile>,
        /// What was skipped and why, a line each.
        problems "problems": Vec<String>,
    }
}

table! {
    /// smith.FoundLine in the reference.
    FoundLine {
        /// Relative to the working directory if it is under it.
        path "path": String,
        line "line": i64,
        /// The line; of a long one, the part around the match.
        text "text": String,
        /// The lines before, unless an earlier match has them.
        before "before": Option<Vec<String>>,
        /// The lines after, up to the next match.
        after "after": Option<Vec<String>>,
    }
}

table! {
    /// smith.FoundLines in the reference.
    FoundLines {
        matches "matches": Vec<FoundLine>,
        /// There are results beyond the limit.
        more "more": bool,
        /// How many files and directories were protected or unreadable.
        skipped "skipped": i64,
        /// What was skipped, and why. It is incomplete if there are more results.
        omitted "omitted": Omissions,
    }
}

table! {
    /// smith.FoundPaths in the reference.
    FoundPaths {
        /// Relative to the working directory if they are under it. A directory's ends in a slash.
        paths "paths": Vec<String>,
        /// There are results beyond the limit.
        more "more": bool,
        /// How many files and directories were protected or unreadable.
        skipped "skipped": i64,
        /// What was skipped, and why. It is incomplete if there are more results.
        omitted "omitted": Omissions,
    }
}

table! {
    /// smith.FoundResources in the reference.
    FoundResources {
        /// Sorted by name. Of two with one name, only the stronger.
        found "found": Vec<Resource>,
        /// What was skipped and why, a line each.
        problems "problems": Vec<String>,
    }
}

table! {
    /// smith.FuzzyMatch in the reference.
    FuzzyMatch {
        /// The item's position, from 1.
        index "index": i64,
        text "text": String,
        /// Higher is better.
        score "score": i64,
        /// The bytes at which the query's characters were found, from 1.
        positions "positions": Vec<i64>,
    }
}

table! {
    /// smith.Grant in the reference.
    Grant {
        rule "rule": String,
        span "span": String,
    }
}

table! {
    /// smith.GrepOptions in the reference.
    GrepOptions {
        /// Where to start; by default the working directory.
        path "path": Option<String>,
        /// Selects by name or, with a slash, by the end of the path. A leading ! selects the others.
        glob "glob": Option<String>,
        /// How many levels to visit; by default all.
        max_depth "max_depth": Option<i64>,
        /// The most results; by default 1000.
        limit "limit": Option<i64>,
        /// Do not use ignore files.
        ignored "ignored": Option<bool>,
        /// Give paths relative to the start, not to the working directory.
        relative "relative": Option<bool>,
        /// The pattern is plain text.
        literal "literal": Option<bool>,
        ignore_case "ignore_case": Option<bool>,
        /// How many lines to give on each side of a match.
        context "context": Option<i64>,
    }
}

table! {
    /// smith.HTTPRequest in the reference.
    HTTPRequest {
        url "url": String,
        /// GET by default.
        method "method": Option<String>,
        headers "headers": Option<BTreeMap<String, String>>,
        body "body": Option<Vec<u8>>,
        /// Seconds for the whole exchange.
        timeout "timeout": Option<f64>,
        /// Converts the response's body to UTF-8, from the encoding that it declares.
        text "text": Option<bool>,
        /// Gets the body of a success as it comes, and of any size. The response then has none. It is
        /// fun(data: string, ctx: smith.Context).
        on_data "on_data": Option<Function>,
    }
}

table! {
    /// smith.HTTPResponse in the reference.
    HTTPResponse {
        /// The address that answered, after any redirects.
        url "url": String,
        status "status": i64,
        /// By lower-case name.
        headers "headers": BTreeMap<String, String>,
        body "body": Vec<u8>,
    }
}

table! {
    /// smith.Head in the reference.
    Head {
        /// It is "git"|"jj".
        tool "tool": String,
        /// Git's branch, if that can be told.
        branch "branch": Option<String>,
        /// Git is on no branch.
        detached "detached": Option<bool>,
        /// What git is in the middle of. It is "rebase"|"merge"|"cherry-pick"|"revert"|"bisect".
        in_progress "in_progress": Option<String>,
    }
}

table! {
    /// smith.HeadersAnswer in the reference.
    HeadersAnswer {
        /// The values to set; an empty one removes its header. It needs the capability control.
        headers "headers": Option<BTreeMap<String, String>>,
    }
}

table! {
    /// smith.HeadersEvent in the reference.
    HeadersEvent {
        /// The request's model, as provider/id.
        model "model": String,
        /// What earlier handlers have set, by lower-case name.
        headers "headers": BTreeMap<String, String>,
    }
}

table! {
    /// smith.ImplementationInfo in the reference.
    ImplementationInfo {
        name "name": String,
        /// The plugin's name.
        plugin "plugin": String,
        /// The plugin's path, or built-in.
        source "source": String,
    }
}

table! {
    /// smith.ImplementationSpec in the reference.
    ImplementationSpec {
        /// The interface's name.
        interface "interface": String,
        /// The interface's version.
        version "version": i64,
        /// What callers choose it by. Another implementation's name replaces that one.
        name "name": String,
        /// A function for each method. It is table<string, fun(params: any, ctx: smith.Context): any>.
        methods "methods": BTreeMap<String, Function>,
    }
}

table! {
    /// smith.Info in the reference.
    Info {
        id "id": String,
        path "path": Option<String>,
        dir "dir": String,
        fork_of "fork_of": Option<String>,
        name "name": Option<String>,
        title "title": Option<String>,
        created "created": i64,
        modified "modified": i64,
        entries "entries": i64,
        cost "cost": Option<f64>,
        unfinished "unfinished": Option<bool>,
        damage "damage": Option<String>,
    }
}

table! {
    /// smith.InputAnswer in the reference.
    InputAnswer {
        /// With handled, the prompt goes no further. Giving text or images implies transform. It is
        /// "continue"|"transform"|"handled".
        action "action": Option<String>,
        /// The new text.
        text "text": Option<String>,
        /// The new images.
        images "images": Option<Vec<Block>>,
    }
}

table! {
    /// smith.InputEvent in the reference.
    InputEvent {
        /// The prompt, with the changes of earlier handlers.
        text "text": String,
        /// Its images.
        images "images": Option<Vec<Block>>,
        /// Who sent it. It is "user"|"plugin".
        source "source": String,
        /// How its sender wants it to reach an agent that is busy. It is "steer"|"follow_up".
        deliver_as "deliver_as": Option<String>,
    }
}

table! {
    /// smith.InstructionFile in the reference.
    InstructionFile {
        /// Absolute.
        path "path": String,
        /// The files that it is for, such as: under /project/docs/.
        scope "scope": Option<String>,
        /// Another file names it with @.
        imported "imported": Option<bool>,
        /// It is in the project, and a symbolic link leads from it to another file.
        linked "linked": Option<bool>,
    }
}

table! {
    /// smith.Interface in the reference.
    Interface {
        /// The name that implementations give.
        name "name": String,
        /// Only implementations of this version are used.
        version "version": i64,
        /// What it is for.
        description "description": Option<String>,
        /// The methods by name.
        methods "methods": BTreeMap<String, Method>,
    }
}

table! {
    /// smith.JSONOptions in the reference.
    JSONOptions {
        /// Write it on several lines, for people.
        indent "indent": Option<bool>,
    }
}

table! {
    /// smith.Job in the reference.
    Job {
        id "id": String,
        title "title": String,
        /// How it ended. Absent while it runs.
        result "result": Option<String>,
        /// Its latest progress, or the text of its terminal.
        output "output": String,
        /// Its end would start a run if the model were idle, as in the TUI.
        wakes "wakes": Option<bool>,
        /// Its command has a terminal, which the fields below describe.
        tty "tty": Option<bool>,
        /// The program appears to wait for input.
        waiting "waiting": Option<bool>,
        /// The lines from the first that has changed since the last input.
        recent "recent": Option<String>,
        /// The keys of a line that has not been entered yet.
        typed "typed": Option<String>,
    }
}

table! {
    /// smith.JobSpec in the reference.
    JobSpec {
        /// What lists show, such as its command.
        title "title": String,
        /// Does the work. What it returns is a note to the model, and ctx.progress sets the job's output. It
        /// is fun(id: string, ctx: smith.Context): string?, string?.
        run "run": Function,
    }
}

table! {
    /// smith.JobWait in the reference.
    JobWait {
        milliseconds "milliseconds": f64,
        /// Wait only until its output contains this. On a terminal, only the recent lines count.
        text "text": Option<String>,
        /// Keep waiting while it waits for input.
        to_end "to_end": Option<bool>,
        /// Wait only until a command of the job has been launched.
        launched "launched": Option<bool>,
    }
}

table! {
    /// smith.LifeEvent in the reference.
    LifeEvent {
        /// Its name.
        plugin "plugin": String,
        /// Where it comes from.
        source "source": String,
        /// What went wrong.
        error "error": Option<String>,
    }
}

table! {
    /// smith.MergedPath in the reference.
    MergedPath {
        /// From the working directory.
        path "path": String,
        /// It is "added"|"deleted"|"modified".
        status "status": Option<String>,
        /// Why it was not merged, with the lines that conflict.
        reason "reason": Option<String>,
    }
}

table! {
    /// smith.Message in the reference.
    Message {
        role "role": String,
        content "content": Vec<Block>,
        wire "wire": Option<String>,
        provider "provider": Option<String>,
        model "model": Option<String>,
        usage "usage": Option<Usage>,
        stop "stop": Option<String>,
        error "error": Option<String>,
        sources "sources": Option<Vec<Source>>,
        call_id "call_id": Option<String>,
        tool_name "tool_name": Option<String>,
        is_error "is_error": Option<bool>,
        details "details": Value,
    }
}

table! {
    /// smith.Method in the reference.
    Method {
        /// The JSON Schema of its argument.
        params "params": Value,
        /// The JSON Schema of its result.
        result "result": Value,
    }
}

table! {
    /// smith.Model in the reference.
    Model {
        provider "provider": String,
        id "id": String,
        name "name": Option<String>,
        wire "wire": Option<String>,
        context_window "context_window": i64,
        max_tokens "max_tokens": i64,
        reasoning "reasoning": bool,
        images "images": bool,
        price "price": Price,
        thinking "thinking": Option<String>,
        provisional "provisional": Option<bool>,
        web_search "web_search": Option<bool>,
    }
}

table! {
    /// smith.ModelReply in the reference.
    ModelReply {
        text "text": String,
        /// It is length if the reply was cut off.
        stop "stop": String,
        usage "usage": Option<Usage>,
        /// The whole reply.
        message "message": Option<Message>,
    }
}

table! {
    /// smith.ModelRequest in the reference.
    ModelRequest {
        /// A last message from the user.
        prompt "prompt": Option<String>,
        /// The messages before it.
        messages "messages": Option<Vec<Message>>,
        /// The system prompt.
        system "system": Option<String>,
        /// A pattern. The default is the session's model.
        model "model": Option<String>,
        thinking "thinking": Option<String>,
        max_tokens "max_tokens": Option<i64>,
        /// Has the provider search the web. It needs the capability http, and the rule net:web-search. The
        /// reply's message lists its sources.
        web_search "web_search": Option<bool>,
    }
}

table! {
    /// smith.ModelSpec in the reference.
    ModelSpec {
        id "id": String,
        name "name": Option<String>,
        context_window "context_window": Option<i64>,
        max_tokens "max_tokens": Option<i64>,
        reasoning "reasoning": Option<bool>,
        images "images": Option<bool>,
        /// US dollars per million tokens.
        price "price": Option<Price>,
    }
}

table! {
    /// smith.MoveEvent in the reference.
    MoveEvent {
        /// The new leaf.
        leaf "leaf": Option<String>,
    }
}

table! {
    /// smith.NameEvent in the reference.
    NameEvent {
        /// The new name.
        name "name": String,
    }
}

table! {
    /// smith.NavigateOptions in the reference.
    NavigateOptions {
        /// Add a summary of it at the new leaf.
        summarize "summarize": Option<bool>,
        /// What the summary should focus on.
        instructions "instructions": Option<String>,
    }
}

table! {
    /// smith.Node in the reference.
    Node {
        id "id": String,
        parent "parent": Option<String>,
        time "time": i64,
        kind "kind": Option<String>,
        role "role": Option<String>,
        hidden "hidden": Option<bool>,
        label "label": Option<String>,
        preview "preview": Option<String>,
    }
}

table! {
    /// smith.Note in the reference.
    Note {
        /// What the model is told. It is string|smith.Block[].
        content "content": Vec<Block>,
        /// Chooses the renderer. The default is the plugin's name.
        type_ "type": Option<String>,
        /// Data for the renderer. No model sees it.
        data "data": Value,
        /// Keep it out of the transcript that people read.
        hidden "hidden": Option<bool>,
        /// Keep it in the context through compaction.
        pinned "pinned": Option<bool>,
        /// Operations in the undo log that it describes, which are then undone with its prompt.
        operations "operations": Option<Vec<String>>,
    }
}

table! {
    /// smith.OAuth in the reference.
    OAuth {
        /// The page where the user signs in. Without it, the user is asked for a key. It needs the
        /// capability http:HOST.
        authorize_url "authorize_url": Option<String>,
        /// Where tokens are fetched and renewed. It needs the capability http:HOST.
        token_url "token_url": Option<String>,
        client_id "client_id": Option<String>,
        scopes "scopes": Option<Vec<String>>,
        /// Where the browser comes back to, on localhost or 127.0.0.1. The default has any free port.
        redirect_url "redirect_url": Option<String>,
    }
}

table! {
    /// smith.Omissions in the reference.
    Omissions {
        /// Links to directories, and for grep to files too.
        symlinks "symlinks": Omitted,
        /// What ignore files name. A directory counts as one.
        ignored "ignored": Omitted,
        binary "binary": Omitted,
        /// What the policy hides.
        denied "denied": Omitted,
        unreadable "unreadable": Omitted,
    }
}

table! {
    /// smith.Omitted in the reference.
    Omitted {
        count "count": i64,
        /// The first few: directories before files, and the outermost first.
        paths "paths": Vec<String>,
    }
}

table! {
    /// smith.OperationFilter in the reference.
    OperationFilter {
        /// Only these.
        ids "ids": Option<Vec<String>>,
        /// Only restores with this key.
        key "key": Option<String>,
        /// Only the newest so many.
        limit "limit": Option<i64>,
    }
}

table! {
    /// smith.OperationSummary in the reference.
    OperationSummary {
        id "id": String,
        /// It is "write"|"exec"|"restore".
        kind "kind": String,
        /// The path, the start of the command, or what a restore was for.
        target "target": String,
        /// When it began, in Unix milliseconds.
        time "time": i64,
        /// The key that a restore was given.
        key "key": Option<String>,
        /// Why its changes may not all be known.
        caveat "caveat": Option<String>,
        /// The id that stands for all of its job.
        job "job": Option<String>,
        /// What it changed, from the working directory.
        paths "paths": Vec<String>,
    }
}

table! {
    /// smith.Origin in the reference.
    Origin {
        /// The message's position, from 1.
        at "at": i64,
        /// The entry.
        id "id": String,
        /// The entry's kind.
        kind "kind": String,
        /// A note's type.
        type_ "type": Option<String>,
        /// A note's data.
        data "data": Value,
    }
}

table! {
    /// smith.Outcome in the reference.
    Outcome {
        result "result": String,
        error "error": Option<String>,
        answer "answer": Option<String>,
        text "text": Option<String>,
        limit "limit": Option<String>,
        check "check": Option<Check>,
    }
}

table! {
    /// smith.OutcomeEvent in the reference.
    OutcomeEvent {
        /// How its last prompt ended.
        outcome "outcome": Outcome,
    }
}

table! {
    /// smith.Overlay in the reference.
    Overlay {
        /// center (the default), top, bottom, left, right, top_left, top_right, bottom_left or bottom_right.
        anchor "anchor": Option<String>,
        /// Columns, or up to 1 a share of the window. The default is 0.6.
        width "width": Option<f64>,
    }
}

table! {
    /// smith.Page in the reference.
    Page {
        from "from": Option<String>,
        limit "limit": Option<i64>,
    }
}

table! {
    /// smith.PageRange in the reference.
    PageRange {
        /// The first line, from 1.
        offset "offset": Option<i64>,
        /// The most lines; by default 2000.
        limit "limit": Option<i64>,
        /// The most bytes; by default 51200.
        max_bytes "max_bytes": Option<i64>,
    }
}

table! {
    /// smith.Part in the reference.
    Part {
        /// The command as written, without redirections and needless quotes.
        text "text": String,
        /// The program's base name and its arguments, unquoted, without git's own options. Empty for a bare
        /// redirection or assignment.
        words "words": Vec<String>,
        /// The position of the first word that is known only when the line runs.
        dynamic "dynamic": Option<i64>,
        /// The files that it redirects from.
        reads "reads": Vec<String>,
        /// The files that it redirects into.
        writes "writes": Vec<String>,
        /// Those of them that it does not append to.
        empties "empties": Vec<String>,
        /// Where the line's cd commands have led by then, as far as that is known; at first .
        dir "dir": String,
    }
}

table! {
    /// smith.PatchHunk in the reference.
    PatchHunk {
        /// Lines that come before it in the file.
        anchors "anchors": Option<Vec<String>>,
        /// Each begins with a space, - or +.
        lines "lines": Vec<String>,
        /// It ends where the file does.
        at_end "at_end": Option<bool>,
    }
}

table! {
    /// smith.PatchOptions in the reference.
    PatchOptions {
        /// The hashes that the caller knows files by, under their resolved paths. A file is replaced whole
        /// only if it has its hash here, and is not deleted if it has another.
        known "known": Option<BTreeMap<String, String>>,
    }
}

table! {
    /// smith.PayloadAnswer in the reference.
    PayloadAnswer {
        /// The body to send. It needs the capability control.
        payload "payload": Option<BTreeMap<String, Value>>,
    }
}

table! {
    /// smith.PayloadEvent in the reference.
    PayloadEvent {
        /// The body, in the provider's format. A field is parsed when it is first read.
        payload "payload": BTreeMap<String, Value>,
    }
}

table! {
    /// smith.PermissionRule in the reference.
    PermissionRule {
        /// allow, ask or deny.
        list "list": String,
        /// As it was written.
        text "text": String,
        /// Its file.
        source "source": String,
        /// smith's name for the tool, in which * is any text.
        tool "tool": String,
        /// What the whole command, host or profile must be; * is any text.
        pattern "pattern": Option<String>,
        /// Absolute patterns for fs.match, of which the path must fit one.
        paths "paths": Option<Vec<String>>,
    }
}

table! {
    /// smith.Places in the reference.
    Places {
        /// The working directory.
        cwd "cwd": String,
        /// The project that holds it.
        project "project": String,
        /// The user's configuration of smith.
        config "config": String,
        /// This plugin's folder, if it has one.
        plugin "plugin": Option<String>,
    }
}

table! {
    /// smith.PluginChange in the reference.
    PluginChange {
        /// The position of the first message, from 1. One past the last appends.
        at "at": i64,
        /// How many messages to remove there.
        delete "delete": Option<i64>,
        /// The messages to put there.
        insert "insert": Option<Vec<Message>>,
    }
}

table! {
    /// smith.PluginInfo in the reference.
    PluginInfo {
        name "name": String,
        /// Its path, or built-in.
        source "source": String,
        /// 0 is built in, 1 is the user's, and 2 is a stranger's WASM.
        tier "tier": i64,
        /// Its capabilities. A built-in plugin has them all.
        grants "grants": Vec<String>,
        /// False if it failed to load.
        loaded "loaded": bool,
        /// Its last failure.
        error "error": Option<String>,
        /// The names of its tools, commands, events and so on, by kind.
        registered "registered": BTreeMap<String, Vec<String>>,
    }
}

table! {
    /// smith.PolicySpec in the reference.
    PolicySpec {
        /// The policy's name, as /plugins shows it.
        name "name": String,
        /// Checks a call before the tool_call handlers, and again if they change it. It is fun(call:
        /// smith.ToolCallEvent, ctx: smith.Context): smith.Verdict?.
        validate "validate": Option<Function>,
        /// Checks the final call. This is the place to ask the user. It is fun(call: smith.ToolCallEvent,
        /// ctx: smith.Context): smith.Verdict?.
        permission "permission": Option<Function>,
        /// Sees the result before the tool_result handlers and the model. It is fun(result:
        /// smith.ToolResultEvent, ctx: smith.Context): smith.ToolResultAnswer?.
        inspect "inspect": Option<Function>,
    }
}

table! {
    /// smith.PolicyState in the reference.
    PolicyState {
        /// The project's top directory.
        root "root": String,
        /// False under --no-sandbox.
        sandbox "sandbox": bool,
        read_only "read_only": bool,
        /// The rules allowed for the session or the project.
        grants "grants": Vec<Grant>,
        /// Where those for the project are kept.
        grants_file "grants_file": String,
    }
}

table! {
    /// smith.Price in the reference.
    Price {
        input "input": f64,
        output "output": f64,
        cache_read "cache_read": f64,
        cache_write "cache_write": f64,
        tiers "tiers": Option<Vec<PriceTier>>,
    }
}

table! {
    /// smith.PriceTier in the reference.
    PriceTier {
        above "above": i64,
        input "input": f64,
        output "output": f64,
        cache_read "cache_read": f64,
        cache_write "cache_write": f64,
    }
}

table! {
    /// smith.ProgressEvent in the reference.
    ProgressEvent {
        /// The tool.
        tool_name "tool_name": String,
        /// The model's id for the call.
        tool_call_id "tool_call_id": String,
        /// The output so far.
        text "text": String,
        /// The tool's data.
        details "details": Value,
    }
}

table! {
    /// smith.PromptAnswer in the reference.
    PromptAnswer {
        /// The system prompt until the next prompt. A change costs the provider's cache.
        system_prompt "system_prompt": Option<String>,
        /// A message to add to history after the prompt.
        message "message": Option<Note>,
    }
}

table! {
    /// smith.PromptEvent in the reference.
    PromptEvent {
        /// Its text.
        prompt "prompt": String,
        /// The system prompt, with the changes of earlier handlers.
        system_prompt "system_prompt": String,
    }
}

table! {
    /// smith.PromptSection in the reference.
    PromptSection {
        name "name": String,
        text "text": String,
    }
}

table! {
    /// smith.ProviderSpec in the reference.
    ProviderSpec {
        /// What comes before the slash in its models' names.
        name "name": String,
        /// It is (string|smith.ModelSpec)[].
        models "models": Vec<ModelSpec>,
        /// Answers one request. It may call ctx.emit as the reply grows; if it then returns nothing, the
        /// pieces are the reply. It is fun(request: smith.ProviderRequest, ctx: smith.Context):
        /// (string|smith.ProviderReply|nil), string?.
        stream "stream": Option<Function>,
        /// The format that base_url speaks. The default is the first. It is
        /// "openai-completions"|"openai-responses"|"anthropic-messages"|"google-generative-ai".
        wire "wire": Option<String>,
        /// In place of stream, the server that smith sends the requests to. It needs the capability
        /// http:HOST.
        base_url "base_url": Option<String>,
        /// The server's key. None of the user's own is sent.
        api_key "api_key": Option<String>,
        /// Further headers for the server.
        headers "headers": Option<BTreeMap<String, String>>,
        /// Lists the provider in /login and smith auth login. An empty table asks for a key.
        login "login": Option<OAuth>,
    }
}

table! {
    /// smith.Question in the reference.
    Question {
        title "title": String,
        message "message": Option<String>,
        /// A component to show under the title. It is string|table.
        body "body": Value,
        /// Milliseconds until the dialog closes with no answer.
        timeout "timeout": Option<i64>,
    }
}

table! {
    /// smith.RepoQuery in the reference.
    RepoQuery {
        /// A git revision, or in a jj repository a revset.
        revision "revision": Option<String>,
        /// Only this file or folder.
        path "path": Option<String>,
        /// The most commits in a log; by default 20.
        limit "limit": Option<i64>,
    }
}

table! {
    /// smith.RequestUsage in the reference.
    RequestUsage {
        /// When it was sent, in milliseconds since 1970.
        time "time": i64,
        /// As provider/id.
        model "model": String,
        usage "usage": Usage,
        /// What else than new messages set it apart.
        changed "changed": Option<Vec<String>>,
    }
}

table! {
    /// smith.Resource in the reference.
    Resource {
        /// The file's name without .md or, for a marker file, its name field or else its folder's name.
        name "name": String,
        /// Absolute.
        path "path": String,
        /// The front matter, by names in lower case.
        fields "fields": BTreeMap<String, Value>,
        /// The text after it. In a list, only the first line.
        body "body": String,
        /// In a list, claude or codex if it is in a folder of that agent's.
        format "format": Option<String>,
    }
}

table! {
    /// smith.ResourceQuery in the reference.
    ResourceQuery {
        /// Files and folders that come before all others.
        paths "paths": Option<Vec<String>>,
        /// Look in these paths alone.
        only "only": Option<bool>,
        /// A name such as SKILL.md. A folder at any depth that has this file counts too.
        marker "marker": Option<String>,
    }
}

table! {
    /// smith.Resources in the reference.
    Resources {
        /// Where skills are.
        skill_paths "skill_paths": Option<Vec<String>>,
        /// Where prompt templates are.
        prompt_paths "prompt_paths": Option<Vec<String>>,
        /// Where themes are.
        theme_paths "theme_paths": Option<Vec<String>>,
    }
}

table! {
    /// smith.ResponseEvent in the reference.
    ResponseEvent {
        /// The HTTP status.
        status "status": i64,
        /// The headers, by lower-case name, without cookies.
        headers "headers": BTreeMap<String, String>,
    }
}

table! {
    /// smith.RestoreRequest in the reference.
    RestoreRequest {
        /// The operations to take back.
        revert "revert": Option<Vec<String>>,
        /// The operations to do again, after that.
        apply "apply": Option<Vec<String>>,
        /// Only this file or folder.
        path "path": Option<String>,
        /// Overwrite what conflicts or may be the user's. It is saved first.
        force "force": Option<bool>,
        /// What the restore is for.
        title "title": Option<String>,
        /// A name to find it by. It passes over what others of that name restored.
        key "key": Option<String>,
    }
}

table! {
    /// smith.Restored in the reference.
    Restored {
        /// The restore's own id, if it changed anything.
        operation "operation": Option<String>,
        files "files": Vec<RestoredPath>,
        /// Folders that changed, and that stay since they can be made again.
        rebuildable "rebuildable": Vec<String>,
        /// Operations whose changes are not all known, and why.
        caveats "caveats": Vec<String>,
    }
}

table! {
    /// smith.RestoredPath in the reference.
    RestoredPath {
        /// From the working directory. A folder's ends in a slash.
        path "path": String,
        /// The last two leave the path as it is; force overcomes a conflict. It is
        /// "restored"|"merged"|"removed"|"conflict"|"left".
        action "action": String,
        /// Why it was left.
        reason "reason": Option<String>,
        /// It changed while a command ran, which may not have been the cause.
        presumed "presumed": Option<bool>,
    }
}

table! {
    /// smith.Result in the reference.
    ResultTable {
        /// What the model is told: text and images. It is string|smith.Block[].
        content "content": Option<Vec<Block>>,
        /// Data for renderers and plugins. No model sees it.
        details "details": Value,
        /// The call failed.
        is_error "is_error": Option<bool>,
        /// End the run after this batch, if every call in it says so.
        terminate "terminate": Option<bool>,
        /// Messages to add to history after the result.
        notes "notes": Option<Vec<Note>>,
    }
}

table! {
    /// smith.Revision in the reference.
    Revision {
        /// From the working directory. A folder's ends in a slash.
        path "path": String,
        /// It is "added"|"deleted"|"modified".
        status "status": String,
        /// How many lines are new.
        added "added": i64,
        /// How many lines are gone.
        removed "removed": i64,
        /// A unified diff.
        patch "patch": Option<String>,
        /// What a patch cannot show, or why there is none.
        note "note": Option<String>,
        /// When it was noticed, in Unix milliseconds.
        time "time": i64,
        /// Those that made it. There are none if it was made outside smith.
        operations "operations": Vec<String>,
    }
}

table! {
    /// smith.RoleEvent in the reference.
    RoleEvent {
        /// Who it is from.
        role "role": String,
    }
}

table! {
    /// smith.RoundAnswer in the reference.
    RoundAnswer {
        /// Compact the context first; the handlers are then asked again.
        compact "compact": Option<bool>,
        /// The model for this request alone.
        model "model": Option<String>,
        /// The thinking level for this request alone.
        thinking "thinking": Option<String>,
    }
}

table! {
    /// smith.RoundEvent in the reference.
    RoundEvent {
        /// How many rounds the run has finished.
        round "round": i64,
        /// The size of the context.
        context_tokens "context_tokens": i64,
        /// The most that the model takes.
        context_window "context_window": i64,
        /// False when a compaction has just been tried.
        may_compact "may_compact": bool,
    }
}

table! {
    /// smith.RunOptions in the reference.
    RunOptions {
        /// Its input, in place of the keyboard. A program such as fzf still reads keys from /dev/tty.
        stdin "stdin": Option<Vec<u8>>,
        /// Returns its standard output, in place of showing it.
        capture "capture": Option<bool>,
    }
}

table! {
    /// smith.RunResult in the reference.
    RunResult {
        exit_code "exit_code": i64,
        /// Empty without capture.
        stdout "stdout": String,
    }
}

table! {
    /// smith.ScreenInfo in the reference.
    ScreenInfo {
        width "width": i64,
        height "height": i64,
        /// The theme's name.
        theme "theme": String,
        /// Each role's colour as #rrggbb. A role that has the terminal's own colour is absent.
        colors "colors": BTreeMap<String, String>,
    }
}

table! {
    /// smith.Script in the reference.
    Script {
        /// A chunk. It gets the input as ..., and of the global smith only the functions that compute, such
        /// as smith.json.
        source "source": String,
        input "input": Value,
        /// Gets what it prints. It is fun(line: string, ctx: smith.Context).
        print "print": Option<Function>,
        /// Handles its calls of smith.call_tool. It is fun(name: string, args: any, ctx: smith.Context):
        /// any, string?.
        call_tool "call_tool": Option<Function>,
    }
}

table! {
    /// smith.SearchOptions in the reference.
    SearchOptions {
        /// Where to start; by default the working directory.
        path "path": Option<String>,
        /// Selects by name or, with a slash, by the end of the path. A leading ! selects the others.
        glob "glob": Option<String>,
        /// How many levels to visit; by default all.
        max_depth "max_depth": Option<i64>,
        /// The most results; by default 1000.
        limit "limit": Option<i64>,
        /// Do not use ignore files.
        ignored "ignored": Option<bool>,
        /// Give paths relative to the start, not to the working directory.
        relative "relative": Option<bool>,
    }
}

table! {
    /// smith.SectionSpec in the reference.
    SectionSpec {
        /// Another section's name replaces that section.
        name "name": String,
        /// Lower comes first. The default is 50; smith's own instructions are at 0.
        order "order": Option<f64>,
        /// Its text, if that is fixed.
        text "text": Option<String>,
        /// Builds its text: once, and again when the tools change. Lines that change reach the model as a
        /// later message, so keep out what varies all the time. It is fun(ctx: smith.Context): string?.
        build "build": Option<Function>,
        /// Its text is also built again for each prompt, and when the date, the policy or has_ui changes.
        dynamic "dynamic": Option<bool>,
    }
}

table! {
    /// smith.SelectDialog in the reference.
    SelectDialog {
        title "title": String,
        message "message": Option<String>,
        /// A component to show under the title. It is string|table.
        body "body": Value,
        /// Milliseconds until the dialog closes with no answer.
        timeout "timeout": Option<i64>,
        /// It is (string|smith.Choice)[].
        options "options": Option<Vec<Choice>>,
        /// In place of options: lists the history tree, with each entry's id as its value.
        entries "entries": Option<EntryFilter>,
        /// The value in use, which gets a tick.
        current "current": Option<String>,
        /// The value to select. The default is current, or the end of the current branch.
        selected "selected": Option<String>,
        /// Makes an option's preview when it is first selected. It is fun(value: string, ctx:
        /// smith.Context): string|table|nil.
        preview "preview": Option<Function>,
        /// More keys that work while the list is open in the terminal UI.
        keys "keys": Option<Vec<SelectKey>>,
    }
}

table! {
    /// smith.SelectKey in the reference.
    SelectKey {
        /// Such as ctrl+d, or the name of an action in keybindings.json.
        key "key": String,
        /// A word or two to show beside the key, under the list.
        hint "hint": Option<String>,
        /// May open other dialogs. Returns how the list changes, if it does. It is fun(selection:
        /// smith.Selection, ctx: smith.Context): smith.SelectChange?, string?.
        handler "handler": Function,
    }
}

table! {
    /// smith.SendOptions in the reference.
    SendOptions {
        /// After the running tool calls, or (the default) when the agent would stop. It is
        /// "steer"|"follow_up".
        deliver_as "deliver_as": Option<String>,
    }
}

table! {
    /// smith.SessionEvent in the reference.
    SessionEvent {
        /// What caused it. It is "open"|"reload"|"close".
        reason "reason": String,
    }
}

table! {
    /// smith.SessionInfo in the reference.
    SessionInfo {
        id "id": String,
        path "path": Option<String>,
        dir "dir": String,
        fork_of "fork_of": Option<String>,
        name "name": Option<String>,
        title "title": Option<String>,
        created "created": i64,
        modified "modified": i64,
        entries "entries": i64,
        cost "cost": Option<f64>,
        unfinished "unfinished": Option<bool>,
        damage "damage": Option<String>,
        /// The entry that the next one will follow.
        leaf "leaf": Option<String>,
        settings "settings": Settings,
        /// All that the session has used.
        usage "usage": Usage,
    }
}

table! {
    /// smith.Settings in the reference.
    Settings {
        model "model": Option<String>,
        thinking "thinking": Option<String>,
        steering_mode "steering_mode": Option<String>,
        follow_up_mode "follow_up_mode": Option<String>,
        tools "tools": Option<Vec<String>>,
        base_url "base_url": Option<String>,
        auto_compaction "auto_compaction": Option<String>,
        auto_retry "auto_retry": Option<String>,
        check "check": Option<String>,
    }
}

table! {
    /// smith.SettleAnswer in the reference.
    SettleAnswer {
        /// Ask the model again, within the run's limits.
        continue_ "continue": Option<bool>,
        /// Messages to add to history, such as why the run continues.
        notes "notes": Option<Vec<Note>>,
        /// Fail the run with this message. It overrides continue.
        error "error": Option<String>,
        /// The verdict of the event's check, from the handler that ran it.
        check "check": Option<Check>,
    }
}

table! {
    /// smith.SettleEvent in the reference.
    SettleEvent {
        /// How it would end, with the answer as text.
        outcome "outcome": Outcome,
        /// An earlier handler has asked to continue it.
        continue_ "continue": bool,
        /// How often plugins have continued it so far.
        continuations "continuations": i64,
        /// The command that must pass before it is done, if there is one.
        check "check": Option<String>,
        /// That command's last result in this run.
        last_check "last_check": Option<Check>,
    }
}

table! {
    /// smith.ShellHook in the reference.
    ShellHook {
        /// Such as PreToolUse.
        event "event": String,
        /// claude or codex.
        format "format": String,
        /// Its file.
        source "source": String,
        /// A shell line.
        command "command": String,
        /// A program and its arguments, to run in place of that.
        argv "argv": Option<Vec<String>>,
        /// Where to run it.
        cwd "cwd": String,
        /// The variables to add.
        env "env": BTreeMap<String, String>,
        /// In seconds.
        timeout "timeout": f64,
        /// Its answer is ignored.
        async_ "async": Option<bool>,
        /// It runs only for calls that fit this.
        only "only": Option<PermissionRule>,
    }
}

table! {
    /// smith.ShortcutSpec in the reference.
    ShortcutSpec {
        /// Such as ctrl+shift+p.
        key "key": String,
        /// One line for the list of keys.
        description "description": Option<String>,
        /// Runs when the key is pressed. It is fun(ctx: smith.Context).
        handler "handler": Function,
    }
}

table! {
    /// smith.SimilarOptions in the reference.
    SimilarOptions {
        /// Do not search the project.
        spelling_only "spelling_only": Option<bool>,
    }
}

table! {
    /// smith.SimilarPaths in the reference.
    SimilarPaths {
        /// The likeliest first, relative to the working directory if they are under it.
        paths "paths": Vec<String>,
        /// They differ from it only in letter case, Unicode normal form, or the kind of space, quote or
        /// dash.
        respelled "respelled": bool,
    }
}

table! {
    /// smith.Source in the reference.
    Source {
        url "url": String,
        title "title": Option<String>,
    }
}

table! {
    /// smith.Span in the reference.
    Span {
        /// The operations to take back.
        revert "revert": Option<Vec<String>>,
        /// The operations to do again, after that.
        apply "apply": Option<Vec<String>>,
        /// Only this file or folder.
        path "path": Option<String>,
    }
}

table! {
    /// smith.Spending in the reference.
    Spending {
        id "id": String,
        /// What a sub-agent is called.
        name "name": Option<String>,
        depth "depth": i64,
        /// All of it: the requests, summaries, plugins' model calls and finished sub-agents.
        usage "usage": Usage,
        /// The conversation's requests for which the provider gave counts, oldest first.
        requests "requests": Vec<RequestUsage>,
    }
}

table! {
    /// smith.StateSpec in the reference.
    StateSpec {
        name "name": String,
        /// The latest value wins (the default); it rewinds with history; or it ends with the prompt or
        /// command. It is "session"|"branch"|"work".
        scope "scope": Option<String>,
        /// A fork gets the value at its entry (the default), the value now, or nothing. It is
        /// "as-of"|"current"|"fresh".
        fork "fork": Option<String>,
        /// The version of the value's shape.
        version "version": Option<i64>,
        /// Converts a value from an older version, when it is first read. It is fun(value: any, version:
        /// integer, ctx: smith.Context): any.
        migrate "migrate": Option<Function>,
    }
}

table! {
    /// smith.Status in the reference.
    Status {
        /// The program that answered. It is "git"|"jj".
        tool "tool": String,
        /// Git's branch, or jj's change id.
        branch "branch": String,
        files "files": Vec<FileStatus>,
    }
}

table! {
    /// smith.StopAnswer in the reference.
    StopAnswer {
        /// End the run here, as done.
        stop "stop": Option<bool>,
    }
}

table! {
    /// smith.StreamEvent in the reference.
    StreamEvent {
        /// Its name in the stream, if the wire has names.
        name "name": Option<String>,
        /// Its JSON, in the provider's format.
        data "data": Value,
    }
}

table! {
    /// smith.Substitute in the reference.
    Substitute {
        /// This plugin's tools that it replaces. While all of them are active, it can be called too.
        tools "tools": Vec<String>,
        /// Globs for the ids, in lower case and after any slash, of the models that are offered it instead.
        models "models": Vec<String>,
        /// Lists the calls of those tools that a call is equivalent to. Policies and handlers see each, and
        /// one refusal refuses the whole call. It is fun(args: table, ctx: smith.Context):
        /// smith.EquivalentCall[]?, string?.
        calls "calls": Function,
    }
}

table! {
    /// smith.SummaryAnswer in the reference.
    SummaryAnswer {
        /// Refuse it.
        cancel "cancel": Option<bool>,
        /// Why, for the user.
        reason "reason": Option<String>,
        /// The text that stands for the entries.
        summary "summary": Option<String>,
        /// In a compaction, the first entry of the tail that stays.
        first_kept "first_kept": Option<String>,
        /// Data to keep with the summary.
        data "data": Value,
    }
}

table! {
    /// smith.SwitchEvent in the reference.
    SwitchEvent {
        /// Whether the other session is a new one. It is "new"|"resume".
        reason "reason": String,
        /// The id or path of the session to resume.
        target "target": Option<String>,
    }
}

table! {
    /// smith.SwitchOptions in the reference.
    SwitchOptions {
        /// A draft to put in the editor.
        editor_text "editor_text": Option<String>,
    }
}

table! {
    /// smith.SystemInfo in the reference.
    SystemInfo {
        /// linux or darwin.
        os "os": String,
        /// Such as amd64 or arm64.
        arch "arch": String,
        /// Absent outside a repository.
        repository "repository": Option<Head>,
    }
}

table! {
    /// smith.Tally in the reference.
    Tally {
        usage "usage": Usage,
        operations "operations": Option<Vec<String>>,
    }
}

table! {
    /// smith.TaskGroup in the reference.
    TaskGroup {
        tasks "tasks": Vec<Delegation>,
        /// Called as each child ends. If it returns true, the rest are aborted. It is fun(index: integer,
        /// child: smith.Delegated, ctx: smith.Context): boolean?.
        on_end "on_end": Option<Function>,
    }
}

table! {
    /// smith.TextDialog in the reference.
    TextDialog {
        title "title": String,
        message "message": Option<String>,
        /// A component to show under the title. It is string|table.
        body "body": Value,
        /// Milliseconds until the dialog closes with no answer.
        timeout "timeout": Option<i64>,
        /// For input: shown while it is empty.
        placeholder "placeholder": Option<String>,
        /// Its initial content.
        text "text": Option<String>,
    }
}

table! {
    /// smith.TextDiff in the reference.
    TextDiff {
        /// A unified diff.
        patch "patch": String,
        /// The same lines, each with its sign and its number.
        numbered "numbered": String,
        /// In the new text, from 1.
        first_changed_line "first_changed_line": Option<i64>,
        /// How many lines are new.
        added "added": i64,
        /// How many lines are gone.
        removed "removed": i64,
    }
}

table! {
    /// smith.Tool in the reference.
    Tool {
        name "name": String,
        description "description": String,
        parameters "parameters": Value,
        grammar "grammar": Option<String>,
    }
}

table! {
    /// smith.ToolCallAnswer in the reference.
    ToolCallAnswer {
        /// Refuse the call.
        block "block": Option<bool>,
        /// Run the call only if the user agrees. With nobody to ask, it is refused.
        ask "ask": Option<bool>,
        /// Why, for the model and the user.
        reason "reason": Option<String>,
        /// The arguments to use instead. They are checked again. It needs the capability control.
        input "input": Option<BTreeMap<String, Value>>,
        /// Messages for the model that follow the call's result, even if the call is blocked.
        notes "notes": Option<Vec<Note>>,
    }
}

table! {
    /// smith.ToolCallEvent in the reference.
    ToolCallEvent {
        /// The tool.
        tool_name "tool_name": String,
        /// The model's id for the call; empty for a call from a plugin or the user.
        tool_call_id "tool_call_id": String,
        /// The arguments. It is
        /// smith.BashInput|smith.ReadInput|smith.WriteInput|smith.EditInput|smith.ApplyPatchInput|smith.GrepInput|smith.FindInput|smith.LsInput|table<string,
        /// any>.
        input "input": BTreeMap<String, Value>,
        /// The tool says that it changes nothing.
        read_only "read_only": Option<bool>,
    }
}

table! {
    /// smith.ToolGuidance in the reference.
    ToolGuidance {
        /// The tool's name.
        name "name": String,
        /// Its line in the list of tools.
        prompt_snippet "prompt_snippet": Option<String>,
        /// Its rules for the model.
        prompt_guidelines "prompt_guidelines": Option<Vec<String>>,
    }
}

table! {
    /// smith.ToolInfo in the reference.
    ToolInfo {
        name "name": String,
        label "label": Option<String>,
        description "description": String,
        parameters "parameters": BTreeMap<String, Value>,
        prompt_snippet "prompt_snippet": Option<String>,
        prompt_guidelines "prompt_guidelines": Option<Vec<String>>,
        read_only "read_only": bool,
        /// The model is offered it.
        active "active": bool,
        /// It is "direct"|"deferred"|"codemode".
        exposure "exposure": String,
        /// The prefix of the source that it comes from.
        tool_source "tool_source": Option<String>,
        renders_call "renders_call": bool,
        renders_result "renders_result": bool,
        /// The plugin's name.
        plugin "plugin": String,
        /// The plugin's path, or built-in.
        source "source": String,
    }
}

table! {
    /// smith.ToolRenderer in the reference.
    ToolRenderer {
        /// The tool's name, or * for every tool.
        name "name": String,
        /// As a tool's own. With nil, the call is shown as it would have been. It is fun(args: table, ctx:
        /// smith.Context): string|table|nil.
        render_call "render_call": Option<Function>,
        /// Likewise, for the result. It is fun(result: smith.ShownResult, options: smith.RenderOptions, ctx:
        /// smith.Context): string|table|nil.
        render_result "render_result": Option<Function>,
    }
}

table! {
    /// smith.ToolResultAnswer in the reference.
    ToolResultAnswer {
        /// What the model is told. It is string|smith.Block[].
        content "content": Option<Vec<Block>>,
        /// Data for renderers.
        details "details": Value,
        /// Whether the call failed.
        is_error "is_error": Option<bool>,
        /// Whether to end the run after this batch.
        terminate "terminate": Option<bool>,
        /// Messages to add to history, after the tool's own.
        notes "notes": Option<Vec<Note>>,
    }
}

table! {
    /// smith.ToolResultEvent in the reference.
    ToolResultEvent {
        /// The tool.
        tool_name "tool_name": String,
        /// The model's id for the call; empty for a call from a plugin or the user.
        tool_call_id "tool_call_id": String,
        /// The arguments. It is
        /// smith.BashInput|smith.ReadInput|smith.WriteInput|smith.EditInput|smith.ApplyPatchInput|smith.GrepInput|smith.FindInput|smith.LsInput|table<string,
        /// any>.
        input "input": BTreeMap<String, Value>,
        /// The tool says that it changes nothing.
        read_only "read_only": Option<bool>,
        /// The result, with the changes of earlier handlers.
        content "content": Vec<Block>,
        /// The tool's data. It is
        /// smith.BashDetails|smith.ReadDetails|smith.ChangeDetails|smith.SearchDetails|table<string, any>.
        details "details": Value,
        /// The call failed.
        is_error "is_error": bool,
    }
}

table! {
    /// smith.ToolSourceSpec in the reference.
    ToolSourceSpec {
        /// What the names of its tools begin with.
        prefix "prefix": String,
        /// A few words that tell the model what it can find there. Absent if nothing loads on demand.
        summary "summary": Option<String>,
        /// Registers the tools that there are now. It runs before each request, and may take time only if
        /// wait is set, which says that they are needed. It is fun(wait: boolean, ctx: smith.Context): nil,
        /// string?.
        refresh "refresh": Function,
    }
}

table! {
    /// smith.ToolSpec in the reference.
    ToolSpec {
        /// Letters, digits, _ and -, at most 64, starting with a letter or _. A built-in tool's name
        /// replaces that tool.
        name "name": String,
        /// What people see in place of the name.
        label "label": Option<String>,
        /// What the model reads to decide when to call it.
        description "description": String,
        /// The JSON Schema of its arguments, of type object.
        parameters "parameters": Option<BTreeMap<String, Value>>,
        /// Another program's schema, in place of parameters. The model gets it as it is, and if smith cannot
        /// compile it, arguments go unchecked.
        parameters_json "parameters_json": Option<String>,
        /// A few words for the system prompt's list of tools.
        prompt_snippet "prompt_snippet": Option<String>,
        /// Advice that is added to the system prompt while the tool is active.
        prompt_guidelines "prompt_guidelines": Option<Vec<String>>,
        /// It changes nothing, so its calls may run in parallel with those of other such tools.
        read_only "read_only": Option<bool>,
        /// The model is not offered it until it is made active.
        inactive "inactive": Option<bool>,
        /// Unless it is direct (the default), the model is offered it only once a search has loaded it.
        /// Codemode says that it is meant for scripts. It is "direct"|"deferred"|"codemode".
        exposure "exposure": Option<String>,
        /// It loads on demand only for a model that has this. It is "web_search".
        needs "needs": Option<String>,
        /// It loads tools on demand. It is offered only while there are any, and smith lists them after its
        /// description.
        finds_tools "finds_tools": Option<bool>,
        /// A sequential call runs alone, after the earlier calls of its reply; that is the default unless
        /// the tool is read_only. Adjacent calls of a parallel tool run at the same time. It is
        /// "parallel"|"sequential".
        execution_mode "execution_mode": Option<String>,
        /// Not needed, and ignored: calls that may change something run in order.
        claims "claims": Option<String>,
        /// A Lark grammar for its only argument, the string input. A model on OpenAI's Responses then writes
        /// that as raw text.
        grammar "grammar": Option<String>,
        /// Offers this tool to some models in place of other tools. Register it as inactive.
        substitute "substitute": Option<Substitute>,
        /// Fixes the arguments before they are checked. It is fun(args: table, ctx: smith.Context): table?.
        prepare_arguments "prepare_arguments": Option<Function>,
        /// Runs the call. Returning nil and a message is an error for the model. It is fun(args: table, ctx:
        /// smith.Context): (string|smith.Result|nil), string?.
        execute "execute": Function,
        /// Looks up the outcome of a call that a crash interrupted. It is fun(work: smith.Work, ctx:
        /// smith.Context): smith.Finding?.
        reconcile "reconcile": Option<Function>,
        /// Makes the component that shows a call. The arguments have not been checked. It is fun(args:
        /// table, ctx: smith.Context): string|table|nil.
        render_call "render_call": Option<Function>,
        /// Makes the component that shows a result. It is fun(result: smith.ShownResult, options:
        /// smith.RenderOptions, ctx: smith.Context): string|table|nil.
        render_result "render_result": Option<Function>,
    }
}

table! {
    /// smith.TreeEvent in the reference.
    TreeEvent {
        /// The leaf now.
        from "from": Option<String>,
        /// The leaf after the move. Absent when summarize is true.
        to "to": Option<String>,
        /// The move is allowed, and a summary of ctx.entries() is wanted.
        summarize "summarize": bool,
        /// What the user wants of the summary; may be empty.
        instructions "instructions": String,
    }
}

table! {
    /// smith.TreeRow in the reference.
    TreeRow {
        id "id": String,
        parent "parent": Option<String>,
        time "time": i64,
        kind "kind": Option<String>,
        role "role": Option<String>,
        hidden "hidden": Option<bool>,
        label "label": Option<String>,
        preview "preview": Option<String>,
        /// The lines of the tree, to draw before the entry.
        indent "indent": String,
        /// Set on the entries of the current branch.
        active "active": Option<bool>,
    }
}

table! {
    /// smith.TurnEvent in the reference.
    TurnEvent {
        /// The round's number in its run, from 1.
        round "round": i64,
        /// At the end, the reply.
        message "message": Option<Message>,
        /// At the end, the results of its calls.
        tool_results "tool_results": Option<Vec<Message>>,
    }
}

table! {
    /// smith.Usage in the reference.
    Usage {
        input "input": i64,
        output "output": i64,
        cache_read "cache_read": i64,
        cache_write "cache_write": i64,
        cost "cost": f64,
        cache_write_long "cache_write_long": Option<i64>,
    }
}

table! {
    /// smith.UserBashAnswer in the reference.
    UserBashAnswer {
        /// Run this instead. It needs the capability control.
        command "command": Option<String>,
        /// Run nothing; this is the output.
        output "output": Option<String>,
        /// With output, that the command failed.
        is_error "is_error": Option<bool>,
    }
}

table! {
    /// smith.UserBashEvent in the reference.
    UserBashEvent {
        /// The command line.
        command "command": String,
        /// The model will not see it.
        exclude_from_context "exclude_from_context": Option<bool>,
    }
}

table! {
    /// smith.VcsFilePatch in the reference.
    VcsFilePatch {
        /// From the repository's root.
        path "path": String,
        /// It is "added"|"deleted"|"modified"|"renamed".
        status "status": String,
        /// How many lines are new.
        added "added": i64,
        /// How many lines are gone.
        removed "removed": i64,
        /// A unified diff.
        patch "patch": String,
    }
}

table! {
    /// smith.WidgetOptions in the reference.
    WidgetOptions {
        /// The default is above. side floats over the top right of a wide full screen, and is otherwise
        /// above. header goes under the header, so set it at session_start. It is
        /// "above_editor"|"below_editor"|"side"|"header".
        placement "placement": Option<String>,
    }
}

table! {
    /// smith.Work in the reference.
    Work {
        id "id": String,
        kind "kind": String,
        owner "owner": Option<String>,
        status "status": String,
        name "name": Option<String>,
        args "args": Option<String>,
        call_id "call_id": Option<String>,
        key "key": Option<String>,
        delivery "delivery": Option<String>,
        message "message": Option<Message>,
        effects "effects": Option<Vec<Effect>>,
        outcome "outcome": Option<Outcome>,
        since "since": i64,
        tally "tally": Option<Tally>,
        source "source": Option<String>,
    }
}

table! {
    /// smith.Worktree in the reference.
    Worktree {
        name "name": String,
        /// Its top folder.
        root "root": String,
        /// The folder that it is a copy of, and merges into.
        source "source": String,
        /// It has none if it is scratch, or the project has no git commit.
        branch "branch": Option<String>,
        /// It cannot be merged.
        scratch "scratch": Option<bool>,
        /// In Unix milliseconds.
        created "created": i64,
        /// What of an earlier step could not be brought back.
        caveats "caveats": Option<Vec<String>>,
    }
}

table! {
    /// smith.WorktreeMerge in the reference.
    WorktreeMerge {
        /// Its id in the undo log, if it changed anything.
        operation "operation": Option<String>,
        /// What it changed.
        files "files": Vec<MergedPath>,
        /// What kept it from changing anything.
        conflicts "conflicts": Vec<MergedPath>,
        /// What could not be written after all, as on a full disk.
        failed "failed": Vec<MergedPath>,
        /// The operations of the tree's earlier merges that are not undone.
        earlier "earlier": Vec<String>,
        /// Those of them that a crash cut off, and that this one finishes.
        cut_off "cut_off": Vec<String>,
    }
}

table! {
    /// smith.WorktreeRemoval in the reference.
    WorktreeRemoval {
        removed "removed": bool,
        /// The work that kept it.
        unmerged "unmerged": Vec<String>,
        /// Its branch, which stays if it has commits of its own.
        kept_branch "kept_branch": Option<String>,
    }
}

table! {
    /// smith.WorktreeRequest in the reference.
    WorktreeRequest {
        /// Letters, digits, dots, dashes and underscores.
        name "name": String,
        /// Operations that the tree is to be without, for an earlier step.
        revert "revert": Option<Vec<String>>,
        /// Operations that it is to have again, after that.
        apply "apply": Option<Vec<String>>,
        /// Files that stay as they are now all the same, from the working directory.
        keep "keep": Option<Vec<String>>,
        /// Its diff and its merge include that way to the earlier step.
        rewind "rewind": Option<bool>,
        /// It is only to run commands in, and gets no branch.
        scratch "scratch": Option<bool>,
    }
}

table! {
    /// smith.WorktreeStatus in the reference.
    WorktreeStatus {
        name "name": String,
        /// Its top folder.
        root "root": String,
        /// The folder that it is a copy of, and merges into.
        source "source": String,
        /// It has none if it is scratch, or the project has no git commit.
        branch "branch": Option<String>,
        /// It cannot be merged.
        scratch "scratch": Option<bool>,
        /// In Unix milliseconds.
        created "created": i64,
        /// What of an earlier step could not be brought back.
        caveats "caveats": Option<Vec<String>>,
        /// The paths that a merge would change, or that conflict.
        unmerged "unmerged": Vec<String>,
        /// A session or a command is running in it.
        in_use "in_use": Option<bool>,
        /// Why its work is not known.
        problem "problem": Option<String>,
    }
}

table! {
    /// smith.WriteOptions in the reference.
    WriteOptions {
        /// If the file exists, it must have this hash. With "" it must not exist.
        expect "expect": Option<String>,
        /// Returns the message for a problem. It is fun(problem: smith.FileProblem, ctx: smith.Context):
        /// string.
        explain "explain": Option<Function>,
        /// The content is text: save it with the encoding, byte order mark and line endings that the file
        /// has, and refuse a binary file.
        keep_format "keep_format": Option<bool>,
    }
}
