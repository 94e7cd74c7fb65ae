---@meta smith
-- Generated from the API table by `make generate`; do not edit.

---@class smith.ApplyPatchInput
---@field input string # The patch.

---@class smith.Autocomplete
---@field trigger string # How the words begin, such as "#".
---@field complete (fun(rest: string, ctx: smith.Context): ((string|smith.Choice)[]?)) # Gets the word without its trigger. The chosen value replaces the whole word.

---@class smith.BashDetails
---@field exit_code? integer
---@field signal? string # The signal that ended it.
---@field timed_out? boolean
---@field truncated? boolean # The content holds only part of the output.
---@field full_output_path? string # The file that then holds all of it.
---@field output_bytes? integer # Otherwise, how much of the content is the command's own.
---@field job? string # The id of the job, if it is still running.

---@class smith.BashInput
---@field command string
---@field timeout? number # Seconds.
---@field allow? string[] # The limits of the sandbox that the user is asked to lift.
---@field background? boolean # It runs as a job.
---@field tty? boolean # It runs on a terminal.

---@class smith.BlameLine
---@field line integer # From 1.
---@field commit string
---@field author string
---@field time integer # In Unix milliseconds.
---@field text string

---@class smith.Block
---@field type string
---@field text? string
---@field id? string
---@field name? string
---@field signature? string
---@field redacted? boolean
---@field data? string
---@field mime_type? string
---@field commentary? boolean

---@class smith.CancelAnswer
---@field cancel? boolean # Refuse it.
---@field reason? string # Why, for the user.

---@class smith.Change
---@field added_lines? string[]
---@field removed_lines? string[]
---@field added_tools? smith.Tool[]
---@field removed_tools? string[]

---@class smith.ChangeDetails
---@field firstChangedLine? integer
---@field diff? string # The change, with line numbers. Absent if it is very large.
---@field patch? string # The same as a unified diff.

---@class smith.ChangeOptions
---@field expect? string # If the file exists, it must have this hash. With "" it must not exist.
---@field explain? (fun(problem: smith.FileProblem, ctx: smith.Context): string) # Returns the message for a problem.

---@class smith.Check
---@field command string
---@field verdict "passed"|"failed"|"unknown"
---@field files_changed_since? integer # Absent if undo is off.

---@class smith.Choice
---@field value string
---@field label? string # What is shown; the default is the value.
---@field description? string
---@field key? string # The letter that selects it in a permission dialog.
---@field preview? string|table # A component to show while it is selected.

---@class smith.ChoiceEvent
---@field model string # The model now, as provider/id.
---@field thinking string # The thinking level now.
---@field previous string # What the changed one was before.

---@class smith.CommandInfo
---@field name string
---@field description? string
---@field argument_hint? string
---@field expands? boolean # Set if the command stands for a prompt.
---@field picks? boolean # Set if it has a picker.
---@field fallback? boolean # Set if it gives way to another of its name.
---@field plugin string # The plugin's name.
---@field source string # The plugin's path, or built-in.

---@class smith.CommandSpec
---@field name string # Without the slash: a letter and then letters, digits, _, - and :.
---@field description? string # One line for lists of commands.
---@field argument_hint? string # What may follow the name, such as [NAME].
---@field handler? (fun(args: string, ctx: smith.Context): ((string|false)?, string?)) # Returns the output, or nil and a message to fail.
---@field expand? (fun(args: string, ctx: smith.Context): string?, string?) # In place of a handler: returns the prompt that the command expands to.
---@field complete? (fun(prefix: string, ctx: smith.Context): ((string|smith.Completion)[]?)) # Suggests arguments for what has been typed.
---@field pick? (fun(ctx: smith.Context): string?, string?) # In the terminal UI, asks for the arguments when none are typed. Returns them, or nil to cancel.
---@field fallback? boolean # Any other command or template with its name takes precedence.

---@class smith.Commit
---@field id string
---@field change? string # jj's change id.
---@field author string
---@field time integer # In Unix milliseconds.
---@field subject string

---@class smith.CompactEvent
---@field reason "threshold"|"overflow"|"manual" # Why the context is being compacted.
---@field instructions string # What the user wants of the summary; may be empty.
---@field context_tokens integer # The size of the context.

---@class smith.CompactFailedEvent
---@field error? string # What went wrong.
---@field aborted boolean # It was aborted or cancelled.

---@class smith.Completion
---@field value string # The text that replaces the argument.
---@field label? string # What the list shows in place of the value.
---@field description? string # A few words beside it.

---@class smith.ContextAnswer
---@field patch? smith.PluginChange[] # Changes, each made to the result of the one before.

---@class smith.ContextEvent
---@field count integer # How many messages there are.
---@field notes? smith.Origin[] # In convert_to_llm, the messages that represent notes and summaries.

---@class smith.ContextUsage
---@field tokens integer # Measured or estimated.
---@field context_window integer # The most that the model takes.
---@field percent number

---@class smith.CustomDialog
---@field title? string
---@field render (fun(width: integer, ctx: smith.Context): string|table) # Called at first, and after each key, resize and redraw.
---@field on_key (fun(key: string, ctx: smith.Context): any) # Gets a key's name, such as "a", "up" or "ctrl+x". Any value but nil closes the component, and is its result.
---@field on_text? (fun(text: string, input: string?, ctx: smith.Context): any) # Gets the new content of the input of that name, or with no input, pasted text. It returns as on_key does.
---@field overlay? smith.Overlay # Floats it over the screen. An empty table puts it in the centre.

---@class smith.Decision
---@field verdict string
---@field path string
---@field reason? string
---@field rule? string

---@class smith.Delegated
---@field session string # The child's id.
---@field outcome smith.Outcome # How its prompt ended, with the answer as text.
---@field usage smith.Usage # What it used.
---@field millis integer # The time from its start to its end.
---@field checks? smith.Check[] # What its last run tested, built or linted.

---@class smith.Delegation
---@field prompt string # The task.
---@field key? string # Distinguishes the children of one call, if their prompts and order do not.
---@field name? string # What the user sees the child called.
---@field label? string # What the user sees in place of name, which the child's plugins still get.
---@field instructions? string # Added to its system prompt.
---@field model? string # Its model. The default is the parent's.
---@field thinking? string # Its thinking level. The default is the parent's.
---@field worktree? string # The name of a separate tree for it to work in. Its changes then do not count as the caller's.
---@field tools? string[] # Those of the parent's tools that it gets. The default is all.
---@field check? string # A command that must pass before it is done, as with --until. It needs the capability exec.
---@field from? string # An entry. The child begins with a copy of the conversation up to there, and not with an empty context.
---@field id? string # In place of key: names the child within the whole session, so that a command finds it again after a crash. If an effect's outcome is unknown there, its model is told, and continues.
---@field eager? boolean # While it runs, requests overlap under --max-cost as far as their likely cost allows, and not their worst.

---@class smith.Delta
---@field block integer
---@field type string
---@field text string
---@field id? string
---@field name? string

---@class smith.DeltaEvent
---@field delta smith.Delta # The piece. Pieces may be merged, or dropped for a slow handler.

---@class smith.Denial
---@field reason string # What was denied, as a sentence without its full stop.
---@field rule? string # The rule that would allow it, if any can.

---@class smith.DialogEvent
---@field kind string # Such as select, confirm, input, editor, permission or custom.
---@field title string # Its title.

---@class smith.Diff
---@field files smith.FileDiff[]
---@field caveats string[] # Operations whose changes are not all known, and why.

---@class smith.DiffOptions
---@field name? string # The file's name, for the patch.
---@field context? integer # Unchanged lines around each change; by default 3.

---@class smith.EditInput
---@field path string
---@field edits smith.Replacement[]
---@field replaceAll? boolean # Each edit replaces every occurrence.

---@class smith.EditorChange
---@field text? string # The new draft.
---@field cursor? integer # How many bytes come before the cursor.
---@field action? string # One of the editor's own actions to do next, such as "tui.editor.cursorUp".

---@class smith.EditorLook
---@field marks? smith.EditorMark[] # Styles for parts of the draft.
---@field label? string|table # A short component for the line under the draft.
---@field component? string|table # Replaces the whole editor. In it, the slot named editor is the draft.

---@class smith.EditorMark
---@field from integer # Its first byte, from 1, as string.find gives it.
---@field to integer # Its last byte.
---@field style string # As a component's style.

---@class smith.EditorQuery
---@field key? string # For on_key, the key's name, such as "escape" or "ctrl+r".
---@field typed? string # The text that the key types, if any, such as "A" for "shift+a".
---@field text string # The draft, with a marker for each image and large paste.
---@field cursor integer # How many bytes come before the cursor.
---@field width integer # The window's width.
---@field busy boolean # Set while there is work that Esc would stop.

---@class smith.EditorSpec
---@field on_key? (fun(editor: smith.EditorQuery, ctx: smith.Context): smith.EditorChange?) # Takes a key by returning a table, which may be empty. With nil the key goes to the plugin that loaded before, and at last to smith.
---@field render? (fun(editor: smith.EditorQuery, ctx: smith.Context): smith.EditorLook?) # Called after each key, change, resize and redraw.

---@class smith.Effect
---@field kind string
---@field target? string
---@field before? string
---@field after? string
---@field operation? string
---@field evidence? string
---@field decided? boolean
---@field receipt? string
---@field rollback? boolean

---@class smith.Entry
---@field id string
---@field parent? string
---@field time integer
---@field kind? string
---@field message? smith.Message
---@field type? string
---@field data? any
---@field hidden? boolean
---@field target? string
---@field first_kept? string
---@field kept? string[]
---@field evidence? string
---@field millis? integer
---@field operations? string[]
---@field pinned? boolean
---@field tokens_before? integer
---@field change? smith.Change

---@class smith.EntryEvent
---@field entry smith.Entry # The entry, with its message.

---@class smith.EntryFilter
---@field hidden? boolean # Also hidden entries, custom entries and edits.
---@field no_tools? boolean # No tool results, nor the replies that asked for them.
---@field prompts? boolean # Only prompts.
---@field labelled? boolean # Only entries with a label.
---@field branch? boolean # Only entries of the current branch.

---@class smith.EntryOutline
---@field id string
---@field kind? string # Absent for a prompt, a reply or a tool result.
---@field role? string
---@field type? string
---@field pinned? boolean
---@field tokens integer # An estimate.

---@class smith.EquivalentCall
---@field tool_name string
---@field input table<string, any>

---@class smith.ExecOptions
---@field cwd? string # The directory to run in.
---@field env? table<string, string> # Variables to add.
---@field stdin? string # All of the input.
---@field timeout? number # Seconds until the command is ended.
---@field on_output? (fun(data: string, stream: 'stdout'|'stderr')) # Gets the output as it comes.
---@field for_model? boolean # Merges both streams into stdout as valid text, keeps only the end of that, saves a longer output in a file, and shows it live.
---@field lasting? boolean # For a job: it has no timeout unless one is given, shows more of its output as progress, and without the monitor undo follows only its start.
---@field tty? boolean # Runs it on a terminal. stdout is the lines that a person would have seen, and on_output gets the raw bytes.
---@field as_job? (fun(id: string, result: smith.ExecResult, ctx: smith.Context): string?) # Lets it become a job: when it is moved to the background, or waits for input on its terminal. This is then called at its end, and returns the job's note.
---@field masked? boolean # Masks the secrets in stdout and stderr, for output that a model will get outside a tool's result.
---@field unsandboxed? boolean # Runs it outside the sandbox, if the user approves this very command. Not for untrusted plugins.

---@class smith.ExecResult
---@field stdout string
---@field stderr string
---@field exit_code integer
---@field signal? string # The signal that ended it, such as SIGSEGV.
---@field timed_out? number # The timeout in seconds, if that ended it.
---@field aborted? boolean # With for_model, an abort ended it. Otherwise, and in a job, an abort is an error.
---@field truncated? boolean # Only the end of the output is here.
---@field bytes integer # The size of the whole of stdout.
---@field lines integer # Its lines.
---@field saved_path? string # With for_model, the file that holds a truncated output.
---@field saved_bytes? integer # How much of the output's start that file holds.
---@field denials smith.Denial[] # What the sandbox seems to have kept it from doing.
---@field job? smith.Job # The job that it has become. It has not ended, and only stdout is set.

---@class smith.FileChange
---@field path string # The file's resolved path.
---@field hash? string # The file's hash now.
---@field previous_hash? string # Its hash before, if it existed. The two are equal if nothing changed.
---@field other_links? integer # How many hard links still lead to the old content.
---@field diff? smith.TextDiff # For an edit, and a keep_format write of a file that the plugin may read.

---@class smith.FileDiff
---@field path string # From the working directory. A folder's ends in a slash.
---@field status "added"|"deleted"|"modified"
---@field added integer # How many lines are new.
---@field removed integer # How many lines are gone.
---@field patch? string # A unified diff.
---@field note? string # What a patch cannot show, or why there is none.

---@class smith.FileEdit
---@field old string
---@field new string
---@field all? boolean # Replace the old text wherever it is.

---@class smith.FileImage
---@field data string
---@field mime_type string
---@field width integer
---@field height integer
---@field source_width integer # The width before it was scaled down.
---@field source_height integer # The height before it was scaled down.

---@class smith.FileInfo
---@field type "file"|"directory"|"other"
---@field size integer # In bytes.
---@field mode integer # The permission bits.
---@field modified integer # In Unix milliseconds.

---@class smith.FilePage
---@field path string # The file's resolved path.
---@field size integer # The file's size in bytes.
---@field hash? string # The hash of the whole file, unless it is too large to edit.
---@field text string # The lines, as valid UTF-8 with LF endings and no byte order mark.
---@field lines integer # How many lines the text has.
---@field total_lines? integer # How many the file has, if its end was reached and it has any.
---@field more? boolean # Other lines follow.
---@field cut? boolean # The text is only the beginning of one long line.
---@field lossy? boolean # Bytes that are not UTF-8 appear as U+FFFD.
---@field image? smith.FileImage # The picture, if the file is one.

---@class smith.FilePatch
---@field action "add"|"update"|"delete"
---@field path string
---@field move_to? string # The new path of an updated file.
---@field content string # The text of an added file.
---@field hunks? smith.PatchHunk[] # The changes to an updated file.

---@class smith.FileProblem
---@field kind "unexpected"|"encoding"|"empty"|"missing"|"ambiguous"|"overlapping" # The file's hash is not the expected one, its encoding cannot take the text, or an edit's old text is at fault.
---@field index? integer # The edit, from 1.
---@field other? integer # The edit that it overlaps.
---@field lines? integer[] # The first few lines that have an ambiguous text.
---@field nearest? string[] # The lines that are most like a missing text.
---@field nearest_line? integer # The number of the first of them.

---@class smith.FileStatus
---@field path string # From the repository's root.
---@field status "added"|"deleted"|"modified"|"renamed"|"untracked"|"conflicted"
---@field staged? boolean # Git's index has some of the change.

---@class smith.FindInput
---@field pattern string
---@field path? string
---@field limit? integer
---@field maxDepth? integer

---@class smith.Finding
---@field evidence? "applied"|"not-applied" # Whether the effect happened. Absent if the tool cannot tell.
---@field receipt? string # The outside record that shows it.

---@class smith.FlagSpec
---@field name string # Without the dashes.
---@field type? "boolean"|"string" # The default is boolean, unless the default value is a string.
---@field default? boolean|string # Its value when it is not given.
---@field description? string # One line for the help.

---@class smith.ForkEvent
---@field entry? string # The fork's last entry.

---@class smith.FoundInstructions
---@field found smith.InstructionFile[] # Weakest first. A file's imports follow it.
---@field problems string[] # What was skipped and why, a line each.

---@class smith.FoundLine
---@field path string # Relative to the working directory if it is under it.
---@field line integer
---@field text string # The line; of a long one, the part around the match.
---@field before? string[] # The lines before, unless an earlier match has them.
---@field after? string[] # The lines after, up to the next match.

---@class smith.FoundLines
---@field matches smith.FoundLine[]
---@field more boolean # There are results beyond the limit.
---@field skipped integer # How many files and directories were protected or unreadable.
---@field omitted smith.Omissions # What was skipped, and why. It is incomplete if there are more results.

---@class smith.FoundPaths
---@field paths string[] # Relative to the working directory if they are under it. A directory's ends in a slash.
---@field more boolean # There are results beyond the limit.
---@field skipped integer # How many files and directories were protected or unreadable.
---@field omitted smith.Omissions # What was skipped, and why. It is incomplete if there are more results.

---@class smith.FoundResources
---@field found smith.Resource[] # Sorted by name. Of two with one name, only the stronger.
---@field problems string[] # What was skipped and why, a line each.

---@class smith.FuzzyMatch
---@field index integer # The item's position, from 1.
---@field text string
---@field score integer # Higher is better.
---@field positions integer[] # The bytes at which the query's characters were found, from 1.

---@class smith.Grant
---@field rule string
---@field span string

---@class smith.GrepInput
---@field pattern string
---@field path? string
---@field limit? integer
---@field maxDepth? integer
---@field glob? string
---@field ignoreCase? boolean
---@field literal? boolean
---@field context? integer # Lines around each match.

---@class smith.GrepOptions
---@field path? string # Where to start; by default the working directory.
---@field glob? string # Selects by name or, with a slash, by the end of the path. A leading ! selects the others.
---@field max_depth? integer # How many levels to visit; by default all.
---@field limit? integer # The most results; by default 1000.
---@field ignored? boolean # Do not use ignore files.
---@field relative? boolean # Give paths relative to the start, not to the working directory.
---@field literal? boolean # The pattern is plain text.
---@field ignore_case? boolean
---@field context? integer # How many lines to give on each side of a match.

---@class smith.HTTPRequest
---@field url string
---@field method? string # GET by default.
---@field headers? table<string, string>
---@field body? string
---@field timeout? number # Seconds for the whole exchange.
---@field text? boolean # Converts the response's body to UTF-8, from the encoding that it declares.
---@field on_data? (fun(data: string, ctx: smith.Context)) # Gets the body of a success as it comes, and of any size. The response then has none.

---@class smith.HTTPResponse
---@field url string # The address that answered, after any redirects.
---@field status integer
---@field headers table<string, string> # By lower-case name.
---@field body string

---@class smith.Head
---@field tool "git"|"jj"
---@field branch? string # Git's branch, if that can be told.
---@field detached? boolean # Git is on no branch.
---@field in_progress? "rebase"|"merge"|"cherry-pick"|"revert"|"bisect" # What git is in the middle of.

---@class smith.HeadersAnswer
---@field headers? table<string, string> # The values to set; an empty one removes its header. It needs the capability control.

---@class smith.HeadersEvent
---@field model string # The request's model, as provider/id.
---@field headers table<string, string> # What earlier handlers have set, by lower-case name.

---@class smith.ImplementationInfo
---@field name string
---@field plugin string # The plugin's name.
---@field source string # The plugin's path, or built-in.

---@class smith.ImplementationSpec
---@field interface string # The interface's name.
---@field version integer # The interface's version.
---@field name string # What callers choose it by. Another implementation's name replaces that one.
---@field methods table<string, fun(params: any, ctx: smith.Context): any> # A function for each method.

---@class smith.Info
---@field id string
---@field path? string
---@field dir string
---@field fork_of? string
---@field name? string
---@field title? string
---@field created integer
---@field modified integer
---@field entries integer
---@field cost? number
---@field unfinished? boolean
---@field damage? string

---@class smith.InputAnswer
---@field action? "continue"|"transform"|"handled" # With handled, the prompt goes no further. Giving text or images implies transform.
---@field text? string # The new text.
---@field images? smith.Block[] # The new images.

---@class smith.InputEvent
---@field text string # The prompt, with the changes of earlier handlers.
---@field images? smith.Block[] # Its images.
---@field source "user"|"plugin" # Who sent it.
---@field deliver_as? "steer"|"follow_up" # How its sender wants it to reach an agent that is busy.

---@class smith.InstructionFile
---@field path string # Absolute.
---@field scope? string # The files that it is for, such as: under /project/docs/.
---@field imported? boolean # Another file names it with @.
---@field linked? boolean # It is in the project, and a symbolic link leads from it to another file.

---@class smith.Interface
---@field name string # The name that implementations give.
---@field version integer # Only implementations of this version are used.
---@field description? string # What it is for.
---@field methods table<string, smith.Method> # The methods by name.

---@class smith.JSONOptions
---@field indent? boolean # Write it on several lines, for people.

---@class smith.Job
---@field id string
---@field title string
---@field result? string # How it ended. Absent while it runs.
---@field output string # Its latest progress, or the text of its terminal.
---@field wakes? boolean # Its end would start a run if the model were idle, as in the TUI.
---@field tty? boolean # Its command has a terminal, which the fields below describe.
---@field waiting? boolean # The program appears to wait for input.
---@field recent? string # The lines from the first that has changed since the last input.
---@field typed? string # The keys of a line that has not been entered yet.

---@class smith.JobSpec
---@field title string # What lists show, such as its command.
---@field run (fun(id: string, ctx: smith.Context): string?, string?) # Does the work. What it returns is a note to the model, and ctx.progress sets the job's output.

---@class smith.JobWait
---@field milliseconds number
---@field text? string # Wait only until its output contains this. On a terminal, only the recent lines count.
---@field to_end? boolean # Keep waiting while it waits for input.
---@field launched? boolean # Wait only until a command of the job has been launched.

---@class smith.LifeEvent
---@field plugin string # Its name.
---@field source string # Where it comes from.
---@field error? string # What went wrong.

---@class smith.LsInput
---@field path? string
---@field limit? integer
---@field recursive? boolean
---@field maxDepth? integer

---@class smith.MergedPath
---@field path string # From the working directory.
---@field status? "added"|"deleted"|"modified"
---@field reason? string # Why it was not merged, with the lines that conflict.

---@class smith.Message
---@field role string
---@field content smith.Block[]
---@field wire? string
---@field provider? string
---@field model? string
---@field usage? smith.Usage
---@field stop? string
---@field error? string
---@field sources? smith.Source[]
---@field call_id? string
---@field tool_name? string
---@field is_error? boolean
---@field details? any

---@class smith.Method
---@field params? any # The JSON Schema of its argument.
---@field result? any # The JSON Schema of its result.

---@class smith.Model
---@field provider string
---@field id string
---@field name? string
---@field wire? string
---@field context_window integer
---@field max_tokens integer
---@field reasoning boolean
---@field images boolean
---@field price smith.Price
---@field thinking? string
---@field provisional? boolean
---@field web_search? boolean

---@class smith.ModelReply
---@field text string
---@field stop string # It is length if the reply was cut off.
---@field usage? smith.Usage
---@field message smith.Message # The whole reply.

---@class smith.ModelRequest
---@field prompt? string # A last message from the user.
---@field messages? smith.Message[] # The messages before it.
---@field system? string # The system prompt.
---@field model? string # A pattern. The default is the session's model.
---@field thinking? string
---@field max_tokens? integer
---@field web_search? boolean # Has the provider search the web. It needs the capability http, and the rule net:web-search. The reply's message lists its sources.

---@class smith.ModelSpec
---@field id string
---@field name? string
---@field context_window? integer
---@field max_tokens? integer
---@field reasoning? boolean
---@field images? boolean
---@field price? smith.Price # US dollars per million tokens.

---@class smith.MoveEvent
---@field leaf? string # The new leaf.

---@class smith.NameEvent
---@field name string # The new name.

---@class smith.NavigateOptions
---@field summarize? boolean # Add a summary of it at the new leaf.
---@field instructions? string # What the summary should focus on.

---@class smith.Node
---@field id string
---@field parent? string
---@field time integer
---@field kind? string
---@field role? string
---@field hidden? boolean
---@field label? string
---@field preview? string

---@class smith.Note
---@field content string|smith.Block[] # What the model is told.
---@field type? string # Chooses the renderer. The default is the plugin's name.
---@field data? any # Data for the renderer. No model sees it.
---@field hidden? boolean # Keep it out of the transcript that people read.
---@field pinned? boolean # Keep it in the context through compaction.
---@field operations? string[] # Operations in the undo log that it describes, which are then undone with its prompt.

---@class smith.OAuth
---@field authorize_url? string # The page where the user signs in. Without it, the user is asked for a key. It needs the capability http:HOST.
---@field token_url? string # Where tokens are fetched and renewed. It needs the capability http:HOST.
---@field client_id? string
---@field scopes? string[]
---@field redirect_url? string # Where the browser comes back to, on localhost or 127.0.0.1. The default has any free port.

---@class smith.Omissions
---@field symlinks smith.Omitted # Links to directories, and for grep to files too.
---@field ignored smith.Omitted # What ignore files name. A directory counts as one.
---@field binary smith.Omitted
---@field denied smith.Omitted # What the policy hides.
---@field unreadable smith.Omitted

---@class smith.Omitted
---@field count integer
---@field paths string[] # The first few: directories before files, and the outermost first.

---@class smith.OperationFilter
---@field ids? string[] # Only these.
---@field key? string # Only restores with this key.
---@field limit? integer # Only the newest so many.

---@class smith.OperationSummary
---@field id string
---@field kind "write"|"exec"|"restore"
---@field target string # The path, the start of the command, or what a restore was for.
---@field time integer # When it began, in Unix milliseconds.
---@field key? string # The key that a restore was given.
---@field caveat? string # Why its changes may not all be known.
---@field job? string # The id that stands for all of its job.
---@field paths string[] # What it changed, from the working directory.

---@class smith.Origin
---@field at integer # The message's position, from 1.
---@field id string # The entry.
---@field kind string # The entry's kind.
---@field type? string # A note's type.
---@field data? any # A note's data.

---@class smith.Outcome
---@field result string
---@field error? string
---@field answer? string
---@field text? string
---@field limit? string
---@field check? smith.Check

---@class smith.OutcomeEvent
---@field outcome smith.Outcome # How its last prompt ended.

---@class smith.Overlay
---@field anchor? string # center (the default), top, bottom, left, right, top_left, top_right, bottom_left or bottom_right.
---@field width? number # Columns, or up to 1 a share of the window. The default is 0.6.

---@class smith.Page
---@field from? string
---@field limit? integer

---@class smith.PageRange
---@field offset? integer # The first line, from 1.
---@field limit? integer # The most lines; by default 2000.
---@field max_bytes? integer # The most bytes; by default 51200.

---@class smith.Part
---@field text string # The command as written, without redirections and needless quotes.
---@field words string[] # The program's base name and its arguments, unquoted, without git's own options. Empty for a bare redirection or assignment.
---@field dynamic? integer # The position of the first word that is known only when the line runs.
---@field reads string[] # The files that it redirects from.
---@field writes string[] # The files that it redirects into.
---@field empties string[] # Those of them that it does not append to.
---@field dir string # Where the line's cd commands have led by then, as far as that is known; at first .

---@class smith.PatchHunk
---@field anchors? string[] # Lines that come before it in the file.
---@field lines string[] # Each begins with a space, - or +.
---@field at_end? boolean # It ends where the file does.

---@class smith.PatchOptions
---@field known? table<string, string> # The hashes that the caller knows files by, under their resolved paths. A file is replaced whole only if it has its hash here, and is not deleted if it has another.

---@class smith.PayloadAnswer
---@field payload? table<string, any> # The body to send. It needs the capability control.

---@class smith.PayloadEvent
---@field payload table<string, any> # The body, in the provider's format. A field is parsed when it is first read.

---@class smith.PermissionRule
---@field list string # allow, ask or deny.
---@field text string # As it was written.
---@field source string # Its file.
---@field tool string # smith's name for the tool, in which * is any text.
---@field pattern? string # What the whole command, host or profile must be; * is any text.
---@field paths? string[] # Absolute patterns for fs.match, of which the path must fit one.

---@class smith.Places
---@field cwd string # The working directory.
---@field project string # The project that holds it.
---@field config string # The user's configuration of smith.
---@field plugin? string # This plugin's folder, if it has one.

---@class smith.PluginChange
---@field at integer # The position of the first message, from 1. One past the last appends.
---@field delete? integer # How many messages to remove there.
---@field insert? smith.Message[] # The messages to put there.

---@class smith.PluginInfo
---@field name string
---@field source string # Its path, or built-in.
---@field tier integer # 0 is built in, 1 is the user's, and 2 is a stranger's WASM.
---@field grants string[] # Its capabilities. A built-in plugin has them all.
---@field loaded boolean # False if it failed to load.
---@field error? string # Its last failure.
---@field registered table<string, string[]> # The names of its tools, commands, events and so on, by kind.

---@class smith.PolicySpec
---@field name string # The policy's name, as /plugins shows it.
---@field validate? (fun(call: smith.ToolCallEvent, ctx: smith.Context): smith.Verdict?) # Checks a call before the tool_call handlers, and again if they change it.
---@field permission? (fun(call: smith.ToolCallEvent, ctx: smith.Context): smith.Verdict?) # Checks the final call. This is the place to ask the user.
---@field inspect? (fun(result: smith.ToolResultEvent, ctx: smith.Context): smith.ToolResultAnswer?) # Sees the result before the tool_result handlers and the model.

---@class smith.PolicyState
---@field root string # The project's top directory.
---@field sandbox boolean # False under --no-sandbox.
---@field read_only boolean
---@field grants smith.Grant[] # The rules allowed for the session or the project.
---@field grants_file string # Where those for the project are kept.

---@class smith.Price
---@field input number
---@field output number
---@field cache_read number
---@field cache_write number
---@field tiers? smith.PriceTier[]

---@class smith.PriceTier
---@field above integer
---@field input number
---@field output number
---@field cache_read number
---@field cache_write number

---@class smith.ProgressEvent
---@field tool_name string # The tool.
---@field tool_call_id string # The model's id for the call.
---@field text string # The output so far.
---@field details? any # The tool's data.

---@class smith.PromptAnswer
---@field system_prompt? string # The system prompt until the next prompt. A change costs the provider's cache.
---@field message? string|smith.Block[]|smith.Note # A message to add to history after the prompt.

---@class smith.PromptEvent
---@field prompt string # Its text.
---@field system_prompt string # The system prompt, with the changes of earlier handlers.

---@class smith.PromptSection
---@field name string
---@field text string

---@class smith.ProviderReply
---@field content? string|smith.Block[] # A tool call is a block of type tool_call, with a name and its arguments as JSON in text. It needs the capability control.
---@field usage? smith.Usage
---@field stop? "length" # Set it if the reply was cut off.
---@field error? string # Why the request failed.
---@field fault? "rate limit"|"overloaded"|"connection"|"overflow"|"auth" # The kind of failure. The first three are retried, and overflow compacts.

---@class smith.ProviderRequest
---@field model smith.Model
---@field system string
---@field tools? smith.Tool[]
---@field messages smith.Message[]
---@field thinking? string
---@field max_tokens? integer
---@field cache_key? string
---@field long_cache? boolean
---@field web_search? boolean
---@field api_key? string # For a provider with a login, the user's key or current token.

---@class smith.ProviderSpec
---@field name string # What comes before the slash in its models' names.
---@field models (string|smith.ModelSpec)[]
---@field stream? (fun(request: smith.ProviderRequest, ctx: smith.Context): ((string|smith.ProviderReply|nil), string?)) # Answers one request. It may call ctx.emit as the reply grows; if it then returns nothing, the pieces are the reply.
---@field wire? "openai-completions"|"openai-responses"|"anthropic-messages"|"google-generative-ai" # The format that base_url speaks. The default is the first.
---@field base_url? string # In place of stream, the server that smith sends the requests to. It needs the capability http:HOST.
---@field api_key? string # The server's key. None of the user's own is sent.
---@field headers? table<string, string> # Further headers for the server.
---@field login? smith.OAuth # Lists the provider in /login and smith auth login. An empty table asks for a key.

---@class smith.Question
---@field title string
---@field message? string
---@field body? string|table # A component to show under the title.
---@field timeout? integer # Milliseconds until the dialog closes with no answer.

---@class smith.ReadDetails
---@field lines? integer # How many lines were read.

---@class smith.ReadInput
---@field path string
---@field offset? integer # The first line, from 1.
---@field limit? integer # The most lines.

---@class smith.RenderOptions
---@field args? table<string, any> # For a result, the call's arguments.

---@class smith.Replacement
---@field oldText string
---@field newText string
---@field replaceAll? boolean # It replaces every occurrence.

---@class smith.RepoQuery
---@field revision? string # A git revision, or in a jj repository a revset.
---@field path? string # Only this file or folder.
---@field limit? integer # The most commits in a log; by default 20.

---@class smith.RequestUsage
---@field time integer # When it was sent, in milliseconds since 1970.
---@field model string # As provider/id.
---@field usage smith.Usage
---@field changed? string[] # What else than new messages set it apart.

---@class smith.Resource
---@field name string # The file's name without .md or, for a marker file, its name field or else its folder's name.
---@field path string # Absolute.
---@field fields table<string, any> # The front matter, by names in lower case.
---@field body string # The text after it. In a list, only the first line.
---@field format? string # In a list, claude or codex if it is in a folder of that agent's.

---@class smith.ResourceQuery
---@field paths? string[] # Files and folders that come before all others.
---@field only? boolean # Look in these paths alone.
---@field marker? string # A name such as SKILL.md. A folder at any depth that has this file counts too.

---@class smith.Resources
---@field skill_paths? string[] # Where skills are.
---@field prompt_paths? string[] # Where prompt templates are.
---@field theme_paths? string[] # Where themes are.

---@class smith.ResponseEvent
---@field status integer # The HTTP status.
---@field headers table<string, string> # The headers, by lower-case name, without cookies.

---@class smith.RestoreRequest
---@field revert? string[] # The operations to take back.
---@field apply? string[] # The operations to do again, after that.
---@field path? string # Only this file or folder.
---@field force? boolean # Overwrite what conflicts or may be the user's. It is saved first.
---@field title? string # What the restore is for.
---@field key? string # A name to find it by. It passes over what others of that name restored.

---@class smith.Restored
---@field operation? string # The restore's own id, if it changed anything.
---@field files smith.RestoredPath[]
---@field rebuildable string[] # Folders that changed, and that stay since they can be made again.
---@field caveats string[] # Operations whose changes are not all known, and why.

---@class smith.RestoredPath
---@field path string # From the working directory. A folder's ends in a slash.
---@field action "restored"|"merged"|"removed"|"conflict"|"left" # The last two leave the path as it is; force overcomes a conflict.
---@field reason? string # Why it was left.
---@field presumed? boolean # It changed while a command ran, which may not have been the cause.

---@class smith.Result
---@field content? string|smith.Block[] # What the model is told: text and images.
---@field details? any # Data for renderers and plugins. No model sees it.
---@field is_error? boolean # The call failed.
---@field terminate? boolean # End the run after this batch, if every call in it says so.
---@field notes? string|smith.Block[]|(string|smith.Block[]|smith.Note)[] # Messages to add to history after the result.

---@class smith.Revision
---@field path string # From the working directory. A folder's ends in a slash.
---@field status "added"|"deleted"|"modified"
---@field added integer # How many lines are new.
---@field removed integer # How many lines are gone.
---@field patch? string # A unified diff.
---@field note? string # What a patch cannot show, or why there is none.
---@field time integer # When it was noticed, in Unix milliseconds.
---@field operations string[] # Those that made it. There are none if it was made outside smith.

---@class smith.RoleEvent
---@field role string # Who it is from.

---@class smith.RoundAnswer
---@field compact? boolean # Compact the context first; the handlers are then asked again.
---@field model? string # The model for this request alone.
---@field thinking? string # The thinking level for this request alone.

---@class smith.RoundEvent
---@field round integer # How many rounds the run has finished.
---@field context_tokens integer # The size of the context.
---@field context_window integer # The most that the model takes.
---@field may_compact boolean # False when a compaction has just been tried.

---@class smith.RunOptions
---@field stdin? string # Its input, in place of the keyboard. A program such as fzf still reads keys from /dev/tty.
---@field capture? boolean # Returns its standard output, in place of showing it.

---@class smith.RunResult
---@field exit_code integer
---@field stdout string # Empty without capture.

---@class smith.ScreenInfo
---@field width integer
---@field height integer
---@field theme string # The theme's name.
---@field colors table<string, string> # Each role's colour as #rrggbb. A role that has the terminal's own colour is absent.

---@class smith.Script
---@field source string # A chunk. It gets the input as ..., and of the global smith only the functions that compute, such as smith.json.
---@field input? any
---@field print? (fun(line: string, ctx: smith.Context)) # Gets what it prints.
---@field call_tool? (fun(name: string, args: any, ctx: smith.Context): any, string?) # Handles its calls of smith.call_tool.

---@class smith.SearchDetails
---@field count? integer # How many matches or paths it lists.
---@field more? boolean # There are more than that.

---@class smith.SearchOptions
---@field path? string # Where to start; by default the working directory.
---@field glob? string # Selects by name or, with a slash, by the end of the path. A leading ! selects the others.
---@field max_depth? integer # How many levels to visit; by default all.
---@field limit? integer # The most results; by default 1000.
---@field ignored? boolean # Do not use ignore files.
---@field relative? boolean # Give paths relative to the start, not to the working directory.

---@class smith.SectionSpec
---@field name string # Another section's name replaces that section.
---@field order? number # Lower comes first. The default is 50; smith's own instructions are at 0.
---@field text? string # Its text, if that is fixed.
---@field build? (fun(ctx: smith.Context): string?) # Builds its text: once, and again when the tools change. Lines that change reach the model as a later message, so keep out what varies all the time.
---@field dynamic? boolean # Its text is also built again for each prompt, and when the date, the policy or has_ui changes.

---@class smith.SelectChange
---@field title? string
---@field options? (string|smith.Choice)[]
---@field entries? smith.EntryFilter # In place of options: lists the history tree, with each entry's id as its value.
---@field current? string # The value in use, which gets a tick.
---@field selected? string # The value to select. The default is current, or the end of the current branch.

---@class smith.SelectDialog
---@field title string
---@field message? string
---@field body? string|table # A component to show under the title.
---@field timeout? integer # Milliseconds until the dialog closes with no answer.
---@field options? (string|smith.Choice)[]
---@field entries? smith.EntryFilter # In place of options: lists the history tree, with each entry's id as its value.
---@field current? string # The value in use, which gets a tick.
---@field selected? string # The value to select. The default is current, or the end of the current branch.
---@field preview? (fun(value: string, ctx: smith.Context): string|table|nil) # Makes an option's preview when it is first selected.
---@field keys? smith.SelectKey[] # More keys that work while the list is open in the terminal UI.

---@class smith.SelectKey
---@field key string # Such as ctrl+d, or the name of an action in keybindings.json.
---@field hint? string # A word or two to show beside the key, under the list.
---@field handler (fun(selection: smith.Selection, ctx: smith.Context): smith.SelectChange?, string?) # May open other dialogs. Returns how the list changes, if it does.

---@class smith.Selection
---@field value? string # Absent if nothing matches the filter.
---@field entry? smith.Node # The entry, in a list of entries.

---@class smith.SendOptions
---@field deliver_as? "steer"|"follow_up" # After the running tool calls, or (the default) when the agent would stop.

---@class smith.SessionEvent
---@field reason "open"|"reload"|"close" # What caused it.

---@class smith.SessionInfo
---@field id string
---@field path? string
---@field dir string
---@field fork_of? string
---@field name? string
---@field title? string
---@field created integer
---@field modified integer
---@field entries integer
---@field cost? number
---@field unfinished? boolean
---@field damage? string
---@field leaf? string # The entry that the next one will follow.
---@field settings smith.Settings
---@field usage smith.Usage # All that the session has used.

---@class smith.Settings
---@field model? string
---@field thinking? string
---@field steering_mode? string
---@field follow_up_mode? string
---@field tools? string[]
---@field base_url? string
---@field auto_compaction? string
---@field auto_retry? string
---@field check? string

---@class smith.SettleAnswer
---@field continue? boolean # Ask the model again, within the run's limits.
---@field notes? string|smith.Block[]|(string|smith.Block[]|smith.Note)[] # Messages to add to history, such as why the run continues.
---@field error? string # Fail the run with this message. It overrides continue.
---@field check? smith.Check # The verdict of the event's check, from the handler that ran it.

---@class smith.SettleEvent
---@field outcome smith.Outcome # How it would end, with the answer as text.
---@field continue boolean # An earlier handler has asked to continue it.
---@field continuations integer # How often plugins have continued it so far.
---@field check? string # The command that must pass before it is done, if there is one.
---@field last_check? smith.Check # That command's last result in this run.

---@class smith.ShellHook
---@field event string # Such as PreToolUse.
---@field format string # claude or codex.
---@field source string # Its file.
---@field command string # A shell line.
---@field argv? string[] # A program and its arguments, to run in place of that.
---@field cwd string # Where to run it.
---@field env table<string, string> # The variables to add.
---@field timeout number # In seconds.
---@field async? boolean # Its answer is ignored.
---@field only? smith.PermissionRule # It runs only for calls that fit this.

---@class smith.ShortcutSpec
---@field key string # Such as ctrl+shift+p.
---@field description? string # One line for the list of keys.
---@field handler (fun(ctx: smith.Context)) # Runs when the key is pressed.

---@class smith.ShownResult
---@field content string # Its text.
---@field details? any
---@field is_error boolean

---@class smith.SimilarOptions
---@field spelling_only? boolean # Do not search the project.

---@class smith.SimilarPaths
---@field paths string[] # The likeliest first, relative to the working directory if they are under it.
---@field respelled boolean # They differ from it only in letter case, Unicode normal form, or the kind of space, quote or dash.

---@class smith.Source
---@field url string
---@field title? string

---@class smith.Span
---@field revert? string[] # The operations to take back.
---@field apply? string[] # The operations to do again, after that.
---@field path? string # Only this file or folder.

---@class smith.Spending
---@field id string
---@field name? string # What a sub-agent is called.
---@field depth integer
---@field usage smith.Usage # All of it: the requests, summaries, plugins' model calls and finished sub-agents.
---@field requests smith.RequestUsage[] # The conversation's requests for which the provider gave counts, oldest first.

---@class smith.StateSpec
---@field name string
---@field scope? "session"|"branch"|"work" # The latest value wins (the default); it rewinds with history; or it ends with the prompt or command.
---@field fork? "as-of"|"current"|"fresh" # A fork gets the value at its entry (the default), the value now, or nothing.
---@field version? integer # The version of the value's shape.
---@field migrate? (fun(value: any, version: integer, ctx: smith.Context): any) # Converts a value from an older version, when it is first read.

---@class smith.Status
---@field tool "git"|"jj" # The program that answered.
---@field branch string # Git's branch, or jj's change id.
---@field files smith.FileStatus[]

---@class smith.StopAnswer
---@field stop? boolean # End the run here, as done.

---@class smith.StreamEvent
---@field name? string # Its name in the stream, if the wire has names.
---@field data any # Its JSON, in the provider's format.

---@class smith.Substitute
---@field tools string[] # This plugin's tools that it replaces. While all of them are active, it can be called too.
---@field models string[] # Globs for the ids, in lower case and after any slash, of the models that are offered it instead.
---@field calls (fun(args: table, ctx: smith.Context): smith.EquivalentCall[]?, string?) # Lists the calls of those tools that a call is equivalent to. Policies and handlers see each, and one refusal refuses the whole call.

---@class smith.SummaryAnswer
---@field cancel? boolean # Refuse it.
---@field reason? string # Why, for the user.
---@field summary? string # The text that stands for the entries.
---@field first_kept? string # In a compaction, the first entry of the tail that stays.
---@field data? any # Data to keep with the summary.

---@class smith.SwitchEvent
---@field reason "new"|"resume" # Whether the other session is a new one.
---@field target? string # The id or path of the session to resume.

---@class smith.SwitchOptions
---@field editor_text? string # A draft to put in the editor.

---@class smith.SystemInfo
---@field os string # linux or darwin.
---@field arch string # Such as amd64 or arm64.
---@field repository? smith.Head # Absent outside a repository.

---@class smith.Tally
---@field usage smith.Usage
---@field operations? string[]

---@class smith.TaskGroup
---@field tasks smith.Delegation[]
---@field on_end? (fun(index: integer, child: smith.Delegated, ctx: smith.Context): boolean?) # Called as each child ends. If it returns true, the rest are aborted.

---@class smith.TextDialog
---@field title string
---@field message? string
---@field body? string|table # A component to show under the title.
---@field timeout? integer # Milliseconds until the dialog closes with no answer.
---@field placeholder? string # For input: shown while it is empty.
---@field text? string # Its initial content.

---@class smith.TextDiff
---@field patch string # A unified diff.
---@field numbered string # The same lines, each with its sign and its number.
---@field first_changed_line? integer # In the new text, from 1.
---@field added integer # How many lines are new.
---@field removed integer # How many lines are gone.

---@class smith.Tool
---@field name string
---@field description string
---@field parameters any
---@field grammar? string

---@class smith.ToolCallAnswer
---@field block? boolean # Refuse the call.
---@field ask? boolean # Run the call only if the user agrees. With nobody to ask, it is refused.
---@field reason? string # Why, for the model and the user.
---@field input? table<string, any> # The arguments to use instead. They are checked again. It needs the capability control.
---@field notes? string|smith.Block[]|(string|smith.Block[]|smith.Note)[] # Messages for the model that follow the call's result, even if the call is blocked.

---@class smith.ToolCallEvent
---@field tool_name string # The tool.
---@field tool_call_id string # The model's id for the call; empty for a call from a plugin or the user.
---@field input smith.BashInput|smith.ReadInput|smith.WriteInput|smith.EditInput|smith.ApplyPatchInput|smith.GrepInput|smith.FindInput|smith.LsInput|table<string, any> # The arguments.
---@field read_only? boolean # The tool says that it changes nothing.

---@class smith.ToolGuidance
---@field name string # The tool's name.
---@field prompt_snippet? string # Its line in the list of tools.
---@field prompt_guidelines? string[] # Its rules for the model.

---@class smith.ToolInfo
---@field name string
---@field label? string
---@field description string
---@field parameters table<string, any>
---@field prompt_snippet? string
---@field prompt_guidelines? string[]
---@field read_only boolean
---@field active boolean # The model is offered it.
---@field exposure "direct"|"deferred"|"codemode"
---@field tool_source? string # The prefix of the source that it comes from.
---@field renders_call boolean
---@field renders_result boolean
---@field plugin string # The plugin's name.
---@field source string # The plugin's path, or built-in.

---@class smith.ToolRenderer
---@field name string # The tool's name, or * for every tool.
---@field render_call? (fun(args: table, ctx: smith.Context): string|table|nil) # As a tool's own. With nil, the call is shown as it would have been.
---@field render_result? (fun(result: smith.ShownResult, options: smith.RenderOptions, ctx: smith.Context): string|table|nil) # Likewise, for the result.

---@class smith.ToolResultAnswer
---@field content? string|smith.Block[] # What the model is told.
---@field details? any # Data for renderers.
---@field is_error? boolean # Whether the call failed.
---@field terminate? boolean # Whether to end the run after this batch.
---@field notes? string|smith.Block[]|(string|smith.Block[]|smith.Note)[] # Messages to add to history, after the tool's own.

---@class smith.ToolResultEvent
---@field tool_name string # The tool.
---@field tool_call_id string # The model's id for the call; empty for a call from a plugin or the user.
---@field input smith.BashInput|smith.ReadInput|smith.WriteInput|smith.EditInput|smith.ApplyPatchInput|smith.GrepInput|smith.FindInput|smith.LsInput|table<string, any> # The arguments.
---@field read_only? boolean # The tool says that it changes nothing.
---@field content smith.Block[] # The result, with the changes of earlier handlers.
---@field details? smith.BashDetails|smith.ReadDetails|smith.ChangeDetails|smith.SearchDetails|table<string, any> # The tool's data.
---@field is_error boolean # The call failed.

---@class smith.ToolSourceSpec
---@field prefix string # What the names of its tools begin with.
---@field summary? string # A few words that tell the model what it can find there. Absent if nothing loads on demand.
---@field refresh (fun(wait: boolean, ctx: smith.Context): nil, string?) # Registers the tools that there are now. It runs before each request, and may take time only if wait is set, which says that they are needed.

---@class smith.ToolSpec
---@field name string # Letters, digits, _ and -, at most 64, starting with a letter or _. A built-in tool's name replaces that tool.
---@field label? string # What people see in place of the name.
---@field description string # What the model reads to decide when to call it.
---@field parameters? table<string, any> # The JSON Schema of its arguments, of type object.
---@field parameters_json? string # Another program's schema, in place of parameters. The model gets it as it is, and if smith cannot compile it, arguments go unchecked.
---@field prompt_snippet? string # A few words for the system prompt's list of tools.
---@field prompt_guidelines? string[] # Advice that is added to the system prompt while the tool is active.
---@field read_only? boolean # It changes nothing, so its calls may run in parallel with those of other such tools.
---@field inactive? boolean # The model is not offered it until it is made active.
---@field exposure? "direct"|"deferred"|"codemode" # Unless it is direct (the default), the model is offered it only once a search has loaded it. Codemode says that it is meant for scripts.
---@field needs? "web_search" # It loads on demand only for a model that has this.
---@field finds_tools? boolean # It loads tools on demand. It is offered only while there are any, and smith lists them after its description.
---@field execution_mode? "parallel"|"sequential" # A sequential call runs alone, after the earlier calls of its reply; that is the default unless the tool is read_only. Adjacent calls of a parallel tool run at the same time.
---@field claims? string # Not needed, and ignored: calls that may change something run in order.
---@field grammar? string # A Lark grammar for its only argument, the string input. A model on OpenAI's Responses then writes that as raw text.
---@field substitute? smith.Substitute # Offers this tool to some models in place of other tools. Register it as inactive.
---@field prepare_arguments? (fun(args: table, ctx: smith.Context): table?) # Fixes the arguments before they are checked.
---@field execute (fun(args: table, ctx: smith.Context): ((string|smith.Result|nil), string?)) # Runs the call. Returning nil and a message is an error for the model.
---@field reconcile? (fun(work: smith.Work, ctx: smith.Context): smith.Finding?) # Looks up the outcome of a call that a crash interrupted.
---@field render_call? (fun(args: table, ctx: smith.Context): string|table|nil) # Makes the component that shows a call. The arguments have not been checked.
---@field render_result? (fun(result: smith.ShownResult, options: smith.RenderOptions, ctx: smith.Context): string|table|nil) # Makes the component that shows a result.

---@class smith.TreeEvent
---@field from? string # The leaf now.
---@field to? string # The leaf after the move. Absent when summarize is true.
---@field summarize boolean # The move is allowed, and a summary of ctx.entries() is wanted.
---@field instructions string # What the user wants of the summary; may be empty.

---@class smith.TreeRow
---@field id string
---@field parent? string
---@field time integer
---@field kind? string
---@field role? string
---@field hidden? boolean
---@field label? string
---@field preview? string
---@field indent string # The lines of the tree, to draw before the entry.
---@field active? boolean # Set on the entries of the current branch.

---@class smith.TurnEvent
---@field round integer # The round's number in its run, from 1.
---@field message? smith.Message # At the end, the reply.
---@field tool_results? smith.Message[] # At the end, the results of its calls.

---@class smith.Usage
---@field input integer
---@field output integer
---@field cache_read integer
---@field cache_write integer
---@field cost number
---@field cache_write_long? integer

---@class smith.UserBashAnswer
---@field command? string # Run this instead. It needs the capability control.
---@field output? string # Run nothing; this is the output.
---@field is_error? boolean # With output, that the command failed.

---@class smith.UserBashEvent
---@field command string # The command line.
---@field exclude_from_context? boolean # The model will not see it.

---@class smith.VcsFilePatch
---@field path string # From the repository's root.
---@field status "added"|"deleted"|"modified"|"renamed"
---@field added integer # How many lines are new.
---@field removed integer # How many lines are gone.
---@field patch string # A unified diff.

---@class smith.Verdict
---@field block? boolean # Refuse the call.
---@field ask? boolean # Run the call only if the user agrees. With nobody to ask, it is refused.
---@field reason? string # Why, for the model and the user.

---@class smith.WidgetOptions
---@field placement? "above_editor"|"below_editor"|"side"|"header" # The default is above. side floats over the top right of a wide full screen, and is otherwise above. header goes under the header, so set it at session_start.

---@class smith.Work
---@field id string
---@field kind string
---@field owner? string
---@field status string
---@field name? string
---@field args? string
---@field call_id? string
---@field key? string
---@field delivery? string
---@field message? smith.Message
---@field effects? smith.Effect[]
---@field outcome? smith.Outcome
---@field since integer
---@field tally? smith.Tally
---@field source? string

---@class smith.Worktree
---@field name string
---@field root string # Its top folder.
---@field source string # The folder that it is a copy of, and merges into.
---@field branch? string # It has none if it is scratch, or the project has no git commit.
---@field scratch? boolean # It cannot be merged.
---@field created integer # In Unix milliseconds.
---@field caveats? string[] # What of an earlier step could not be brought back.

---@class smith.WorktreeMerge
---@field operation? string # Its id in the undo log, if it changed anything.
---@field files smith.MergedPath[] # What it changed.
---@field conflicts smith.MergedPath[] # What kept it from changing anything.
---@field failed smith.MergedPath[] # What could not be written after all, as on a full disk.
---@field earlier string[] # The operations of the tree's earlier merges that are not undone.
---@field cut_off string[] # Those of them that a crash cut off, and that this one finishes.

---@class smith.WorktreeRemoval
---@field removed boolean
---@field unmerged string[] # The work that kept it.
---@field kept_branch? string # Its branch, which stays if it has commits of its own.

---@class smith.WorktreeRequest
---@field name string # Letters, digits, dots, dashes and underscores.
---@field revert? string[] # Operations that the tree is to be without, for an earlier step.
---@field apply? string[] # Operations that it is to have again, after that.
---@field keep? string[] # Files that stay as they are now all the same, from the working directory.
---@field rewind? boolean # Its diff and its merge include that way to the earlier step.
---@field scratch? boolean # It is only to run commands in, and gets no branch.

---@class smith.WorktreeStatus
---@field name string
---@field root string # Its top folder.
---@field source string # The folder that it is a copy of, and merges into.
---@field branch? string # It has none if it is scratch, or the project has no git commit.
---@field scratch? boolean # It cannot be merged.
---@field created integer # In Unix milliseconds.
---@field caveats? string[] # What of an earlier step could not be brought back.
---@field unmerged string[] # The paths that a merge would change, or that conflict.
---@field in_use? boolean # A session or a command is running in it.
---@field problem? string # Why its work is not known.

---@class smith.WriteInput
---@field path string
---@field content string

---@class smith.WriteOptions
---@field expect? string # If the file exists, it must have this hash. With "" it must not exist.
---@field explain? (fun(problem: smith.FileProblem, ctx: smith.Context): string) # Returns the message for a problem.
---@field keep_format? boolean # The content is text: save it with the encoding, byte order mark and line endings that the file has, and refuse a binary file.

---@class smith
local smith = {}

---@class smith.Context
local ctx = {}

smith.events = {}

smith.settings = {}

smith.interfaces = {}

smith.model = {}

smith.agent = {}

smith.jobs = {}

smith.state = {}

smith.storage = {}

smith.fs = {}

smith.time = {}

smith.json = {}

smith.base64 = {}

smith.shell = {}

smith.html = {}

smith.patch = {}

smith.search = {}

smith.resources = {}

smith.policy = {}

smith.vcs = {}

smith.vcs.repo = {}

smith.trees = {}

smith.ui = {}

ctx.ui = {}

---Handles an event. Returns an id for `smith.off`.
---@param event string
---@param handler (fun(event: any, ctx: smith.Context): any)
---@return integer
---@overload fun(event: "input", handler: (fun(event: smith.InputEvent, ctx: smith.Context): smith.InputAnswer?, string?)): integer
---@overload fun(event: "user_bash", handler: (fun(event: smith.UserBashEvent, ctx: smith.Context): smith.UserBashAnswer?, string?)): integer
---@overload fun(event: "should_stop_after_turn", handler: (fun(event: smith.RoundEvent, ctx: smith.Context): ((boolean|smith.StopAnswer)?, string?))): integer
---@overload fun(event: "prepare_next_turn", handler: (fun(event: smith.RoundEvent, ctx: smith.Context): smith.RoundAnswer?, string?)): integer
---@overload fun(event: "before_agent_start", handler: (fun(event: smith.PromptEvent, ctx: smith.Context): smith.PromptAnswer?, string?)): integer
---@overload fun(event: "context", handler: (fun(event: smith.ContextEvent, ctx: smith.Context): ((smith.PluginChange[]|smith.ContextAnswer)?, string?))): integer
---@overload fun(event: "convert_to_llm", handler: (fun(event: smith.ContextEvent, ctx: smith.Context): ((smith.PluginChange[]|smith.ContextAnswer)?, string?))): integer
---@overload fun(event: "before_provider_headers", handler: (fun(event: smith.HeadersEvent, ctx: smith.Context): smith.HeadersAnswer?, string?)): integer
---@overload fun(event: "before_provider_request", handler: (fun(event: smith.PayloadEvent, ctx: smith.Context): smith.PayloadAnswer?, string?)): integer
---@overload fun(event: "tool_call", handler: (fun(event: smith.ToolCallEvent, ctx: smith.Context): smith.ToolCallAnswer?, string?)): integer
---@overload fun(event: "tool_result", handler: (fun(event: smith.ToolResultEvent, ctx: smith.Context): smith.ToolResultAnswer?, string?)): integer
---@overload fun(event: "agent_before_settle", handler: (fun(event: smith.SettleEvent, ctx: smith.Context): smith.SettleAnswer?, string?)): integer
---@overload fun(event: "session_before_compact", handler: (fun(event: smith.CompactEvent, ctx: smith.Context): smith.SummaryAnswer?, string?)): integer
---@overload fun(event: "session_before_tree", handler: (fun(event: smith.TreeEvent, ctx: smith.Context): smith.SummaryAnswer?, string?)): integer
---@overload fun(event: "session_before_fork", handler: (fun(event: smith.ForkEvent, ctx: smith.Context): smith.CancelAnswer?, string?)): integer
---@overload fun(event: "session_before_switch", handler: (fun(event: smith.SwitchEvent, ctx: smith.Context): smith.CancelAnswer?, string?)): integer
---@overload fun(event: "resources_discover", handler: (fun(event: {}, ctx: smith.Context): smith.Resources?, string?)): integer
---@overload fun(event: "session_start", handler: (fun(event: smith.SessionEvent, ctx: smith.Context))): integer
---@overload fun(event: "session_shutdown", handler: (fun(event: smith.SessionEvent, ctx: smith.Context))): integer
---@overload fun(event: "session_compact", handler: (fun(event: smith.EntryEvent, ctx: smith.Context))): integer
---@overload fun(event: "session_compact_failed", handler: (fun(event: smith.CompactFailedEvent, ctx: smith.Context))): integer
---@overload fun(event: "session_info_changed", handler: (fun(event: smith.NameEvent, ctx: smith.Context))): integer
---@overload fun(event: "session_tree", handler: (fun(event: smith.MoveEvent, ctx: smith.Context))): integer
---@overload fun(event: "agent_start", handler: (fun(event: {}, ctx: smith.Context))): integer
---@overload fun(event: "agent_end", handler: (fun(event: smith.OutcomeEvent, ctx: smith.Context))): integer
---@overload fun(event: "agent_settled", handler: (fun(event: smith.OutcomeEvent, ctx: smith.Context))): integer
---@overload fun(event: "turn_start", handler: (fun(event: smith.TurnEvent, ctx: smith.Context))): integer
---@overload fun(event: "turn_end", handler: (fun(event: smith.TurnEvent, ctx: smith.Context))): integer
---@overload fun(event: "message_start", handler: (fun(event: smith.RoleEvent, ctx: smith.Context))): integer
---@overload fun(event: "message_update", handler: (fun(event: smith.DeltaEvent, ctx: smith.Context))): integer
---@overload fun(event: "message_end", handler: (fun(event: smith.EntryEvent, ctx: smith.Context))): integer
---@overload fun(event: "tool_execution_start", handler: (fun(event: smith.ToolCallEvent, ctx: smith.Context))): integer
---@overload fun(event: "tool_execution_update", handler: (fun(event: smith.ProgressEvent, ctx: smith.Context))): integer
---@overload fun(event: "tool_execution_end", handler: (fun(event: smith.ToolResultEvent, ctx: smith.Context))): integer
---@overload fun(event: "after_provider_response", handler: (fun(event: smith.ResponseEvent, ctx: smith.Context))): integer
---@overload fun(event: "provider_stream_event", handler: (fun(event: smith.StreamEvent, ctx: smith.Context))): integer
---@overload fun(event: "ui_prompt_start", handler: (fun(event: smith.DialogEvent, ctx: smith.Context))): integer
---@overload fun(event: "ui_prompt_end", handler: (fun(event: smith.DialogEvent, ctx: smith.Context))): integer
---@overload fun(event: "model_select", handler: (fun(event: smith.ChoiceEvent, ctx: smith.Context))): integer
---@overload fun(event: "thinking_level_select", handler: (fun(event: smith.ChoiceEvent, ctx: smith.Context))): integer
---@overload fun(event: "plugin_load", handler: (fun(event: smith.LifeEvent, ctx: smith.Context))): integer
---@overload fun(event: "plugin_unload", handler: (fun(event: smith.LifeEvent, ctx: smith.Context))): integer
---@overload fun(event: "plugin_error", handler: (fun(event: smith.LifeEvent, ctx: smith.Context))): integer
function smith.on(event, handler) end

---Removes a handler or a listener, from the next event.
---@param id integer
function smith.off(id) end

---Listens on a channel of the bus that plugins share. Returns an id for `smith.off`.
---@param channel string
---@param listener (fun(data: any, ctx: smith.Context))
---@return integer
function smith.events.on(channel, listener) end

---Removes this plugin's listeners on a channel.
---@param channel string
function smith.events.off(channel) end

---Calls a channel's listeners in turn. One that fails is reported, and the rest still run.
---@param channel string
---@param data? any
function smith.events.emit(channel, data) end

---Adds a tool that the model can call.
---@param tool smith.ToolSpec
function smith.register_tool(tool) end

---Adds a security policy, which checks every tool call. If one of its functions fails, the call is blocked.
---@param policy smith.PolicySpec
function smith.register_policy(policy) end

---Describes every tool that may be used, active or not.
---@return smith.ToolInfo[]
function smith.get_all_tools() end

---Lists what the active tools add to the system prompt.
---@return smith.ToolGuidance[]
function smith.get_tool_guidance() end

---Names the tools that the model is offered.
---@return string[]
function smith.get_active_tools() end

---Chooses the tools that the model is offered, from the next round. The session remembers them.
---@param names string[]
function smith.set_active_tools(names) end

---Calls a tool, active or not, through the policies and handlers. It is limited to this plugin's capabilities. Arguments given as JSON text are passed on exactly. In a tool that replaces another, its own name calls that one. Needs `tools`.
---@param name string
---@param args? table|string
---@return smith.Result
function smith.call_tool(name, args) end

---Adds a source of tools that are not known yet, such as a server's.
---@param source smith.ToolSourceSpec
function smith.register_tool_source(source) end

---Removes one of this plugin's tools.
---@param name string
function smith.unregister_tool(name) end

---Waits until every source has registered its tools. It fails with the message of those that could not.
---@return boolean? result
---@return string? message
function smith.refresh_tools() end

---Offers the model tools that load on demand, from the next round and for the rest of the branch.
---@param names string[]
function smith.load_tools(names) end

---Adds a slash command, which works in every mode.
---@param command smith.CommandSpec
function smith.register_command(command) end

---Binds a key in the terminal UI.
---@param shortcut smith.ShortcutSpec
function smith.register_shortcut(shortcut) end

---Chooses how the notes and custom entries of one type are shown.
---@param type string
---@param render (fun(entry: smith.Entry, options: smith.RenderOptions, ctx: smith.Context): string|table|nil)
function smith.register_message_renderer(type, render) end

---Describes the slash commands that plugins have registered.
---@return smith.CommandInfo[]
function smith.get_commands() end

---Describes the plugins, in load order.
---@return smith.PluginInfo[]
function smith.get_plugins() end

---Adds a part to the system prompt.
---@param section smith.SectionSpec
function smith.register_prompt_section(section) end

---Describes the machine and the repository. It runs no program, and is quick in a project of any size.
---@return smith.SystemInfo
function smith.get_system() end

---Returns the places for skills, templates and themes that options and resources_discover handlers add.
---@return smith.Resources
function smith.get_resources() end

---Adds a long flag to the smith command.
---@param flag smith.FlagSpec
function smith.register_flag(flag) end

---Returns the value of a plugin's flag, or of system-prompt, append-system-prompt, no-context-files, no-skills or no-prompt-templates.
---@param name string
---@return any
function smith.get_flag(name) end

---Returns a setting by its dotted name: its value, else its default, else nil. A plugin's own settings are under plugins.NAME; any other needs the capability `fs.read`.
---@param name string
---@return any
function smith.settings.get(name) end

---Returns a setting's value in each source that has one, weakest first.
---@param name string
---@return any[]
function smith.settings.all(name) end

---Adds a provider of models.
---@param provider smith.ProviderSpec
function smith.register_provider(provider) end

---Removes a provider that this plugin added.
---@param name string
function smith.unregister_provider(name) end

---In a provider's stream function, shows the next piece of the reply's text.
---@param text string
---@param type? "text"|"thinking"
function ctx.emit(text, type) end

---Publishes a named, versioned interface.
---@param interface smith.Interface
function smith.interfaces.publish(interface) end

---Implements an interface, whichever plugin loads first.
---@param implementation smith.ImplementationSpec
function smith.interfaces.implement(implementation) end

---Lists the implementations that match an interface.
---@param interface string
---@return smith.ImplementationInfo[]
function smith.interfaces.list(interface) end

---Calls a method, and checks its argument and result. It is limited to this plugin's capabilities.
---@param interface string
---@param implementation string
---@param method string
---@param params? any
---@return any? result
---@return string? message
function smith.interfaces.call(interface, implementation, method, params) end

---Submits a prompt, and returns without waiting for the answer. It is never treated as a command.
---@param content string|smith.Block[]
---@param options? smith.SendOptions
function smith.send_user_message(content, options) end

---Adds a note to history for the model to see. It does not start a round.
---@param note string|smith.Block[]|smith.Note
function smith.send_message(note) end

---Adds data to history that no model sees.
---@param type string
---@param data? any
function smith.append_entry(type, data) end

---Names the session.
---@param name string
---@return boolean? result
---@return string? message
function smith.set_session_name(name) end

---Changes the session's model, from the next round.
---@param pattern string
---@return boolean? result
---@return string? message
function smith.set_model(pattern) end

---Changes how hard the model reasons, from the next round.
---@param level string
---@return boolean? result
---@return string? message
function smith.set_thinking_level(level) end

---`smith.send_user_message`, for this context's session.
---@param content string|smith.Block[]
---@param options? smith.SendOptions
function ctx.send_user_message(content, options) end

---`smith.send_message`, for this context's session.
---@param note string|smith.Block[]|smith.Note
function ctx.send_message(note) end

---`smith.append_entry`, for this context's session.
---@param type string
---@param data? any
function ctx.append_entry(type, data) end

---`smith.set_session_name`, for this context's session.
---@param name string
---@return boolean? result
---@return string? message
function ctx.set_session_name(name) end

---`smith.set_model`, for this context's session.
---@param pattern string
---@return boolean? result
---@return string? message
function ctx.set_model(pattern) end

---`smith.set_thinking_level`, for this context's session.
---@param level string
---@return boolean? result
---@return string? message
function ctx.set_thinking_level(level) end

---Returns the thinking level, which is empty if the provider chooses.
---@return string
function smith.get_thinking_level() end

---Lists the thinking levels, from least to most.
---@return string[]
function smith.get_thinking_levels() end

---Returns the session's name, which may be empty.
---@return string
function smith.get_session_name() end

---Sets the command that must pass before a run is done, as /until does. `off` removes it. Needs `exec`.
---@param command string
---@return boolean? result
---@return string? message
function smith.set_check(command) end

---Labels an entry; nil removes its label.
---@param entry string
---@param label? string
---@return boolean? result
---@return string? message
function smith.set_label(entry, label) end

---Asks a model, outside the conversation and with retries. The cost is the session's. A provider's failure begins with its kind, such as `overflow: `. Needs `model`.
---@param request string|smith.ModelRequest
---@return smith.ModelReply? result
---@return string? message
function smith.model.complete(request) end

---Is `model.complete` with the conversation's last request before the prompt, read from the provider's cache. History does not change, and no call is run. It fails at no cost if that request is not cached, or ends before the entry `through`. Needs `model`.
---@param prompt string
---@param through? string
---@return smith.ModelReply? result
---@return string? message
function smith.model.follow_up(prompt, through) end

---Runs a prompt in a child session, and waits for the answer. Its progress, dialogs, cost and changes count as the caller's. It has tools only if this plugin has the capability `tools`, and they are limited to this plugin's capabilities. Needs `model`.
---@param task smith.Delegation
---@return smith.Delegated? result
---@return string? message
function smith.agent.run(task) end

---Is `agent.run` for several tasks side by side. It returns their ends in the order of the tasks. Needs `model`.
---@param group smith.TaskGroup
---@return smith.Delegated[]? result
---@return string? message
function smith.agent.run_all(group) end

---Returns the model that a pattern names, as for --model.
---@param pattern string
---@return smith.Model? result
---@return string? message
function ctx.find_model(pattern) end

---In a command, records that if a crash cuts it off, resuming the session runs it again with these arguments. A later prompt cancels that.
---@param args string
function ctx.resume_with(args) end

---Returns 0 in the user's session, 1 in its children, and so on.
---@return integer
function smith.agent.depth() end

---Returns the name that a child was given, such as its profile's. It may be empty.
---@return string
function smith.agent.name() end

---Starts background work, and returns its id. It has this call's capabilities, survives an abort and a reload, and ends with the session's process.
---@param job smith.JobSpec
---@return string? result
---@return string? message
function smith.jobs.start(job) end

---Lists the jobs that run, and the latest that have ended.
---@return smith.Job[]
function smith.jobs.list() end

---Returns a job once it has ended, the time is up or, if no text is given, it waits for input.
---@param id string
---@param wait number|smith.JobWait
---@return smith.Job? result
---@return string? message
function smith.jobs.wait(id, wait) end

---Types into a job's terminal, and then is `jobs.wait`. A line break is Enter. It is an effect of this call, and undo counts what the job changes from now on as this call's. Needs `exec`.
---@param id string
---@param keys string
---@param wait number|smith.JobWait
---@return smith.Job? result
---@return string? message
function smith.jobs.input(id, keys, wait) end

---Has the commands that run with `as_job` become jobs, and returns how many there are.
---@return integer
function smith.jobs.move_to_background() end

---Stops a job, and returns it.
---@param id string
---@return smith.Job? result
---@return string? message
function smith.jobs.stop(id) end

---Runs Lua in a confined process of its own, within the limits of a user's plugin and with no capability. Returns the chunk's value.
---@param script string|smith.Script
---@return any? result
---@return string? message
function smith.run_script(script) end

---Gives a key of state its scope, fork policy and version. A key works without this.
---@param key smith.StateSpec
function smith.state.declare(key) end

---Returns a value of this plugin's state, or nil.
---@param name string
---@param scope? "session"|"branch"|"work"
---@return any
function smith.state.get(name, scope) end

---Sets a value; nil deletes it. It is committed with the result of the work, and rolled back if the handler fails.
---@param name string
---@param value? any
---@param scope? "session"|"branch"|"work"
function smith.state.set(name, value, scope) end

---Returns a value that this plugin has stored, in any session, or nil.
---@param key string
---@return any
function smith.storage.get(key) end

---Lists this plugin's keys, in order.
---@return string[]
function smith.storage.keys() end

---Stores a value, which is on disk when this returns; nil deletes it. It is never rolled back.
---@param key string
---@param value? any
function smith.storage.set(key, value) end

---Stores and returns what a function makes of a value. If another call or another smith changes the value meanwhile, the function is called again.
---@param key string
---@param change (fun(value: any, ctx: smith.Context): any)
---@return any
function smith.storage.update(key, change) end

---Returns a file of this plugin's folder, by its path there. Hidden files are refused.
---@param path string
---@return string? result
---@return string? message
function smith.fs.read_own(path) end

---Returns the time, in milliseconds since 1970.
---@return integer
function smith.time.now() end

---Formats a time in the local zone, as RFC 3339.
---@param milliseconds integer
---@return string
function smith.time.format(milliseconds) end

---Waits, without blocking the plugin's other calls.
---@param milliseconds number
function smith.time.sleep(milliseconds) end

---Calls a function once, later. Returns the timer's id. Timers end at a reload, and when the session closes.
---@param milliseconds number
---@param callback (fun(ctx: smith.Context))
---@return integer
function smith.time.after(milliseconds, callback) end

---Calls a function repeatedly, until it fails or is cancelled. Returns the timer's id.
---@param milliseconds number
---@param callback (fun(ctx: smith.Context))
---@return integer
function smith.time.every(milliseconds, callback) end

---Cancels a timer.
---@param timer integer
function smith.time.cancel(timer) end

---Writes a value as JSON, with sorted keys.
---@param value? any
---@param options? smith.JSONOptions
---@return string
function smith.json.encode(value, options) end

---Parses JSON. A null becomes nil.
---@param text string
---@return any? result
---@return string? message
function smith.json.decode(text) end

---Writes bytes as base64.
---@param bytes string
---@return string
function smith.base64.encode(bytes) end

---Reads base64.
---@param text string
---@return string? result
---@return string? message
function smith.base64.decode(text) end

---Compares two texts line by line.
---@param before string
---@param after string
---@param options? smith.DiffOptions
---@return smith.TextDiff
function smith.diff(before, after, options) end

---Returns the items that contain the query's characters in order, best first. An empty query gives all, in their order.
---@param query string
---@param items string[]
---@param limit? integer
---@return smith.FuzzyMatch[]
function smith.fuzzy(query, items, limit) end

---Lists every command that a line would run, including those in pipes, substitutions and `sh -c`.
---@param line string
---@return smith.Part[]? result
---@return string? message
function smith.shell.parse(line) end

---Turns a page into Markdown, with its links resolved against url. A few bytes of HTML can take any time and memory, so this works only in a confined process: in a user's Lua plugin, or under smith.run_script.
---@param html string
---@param url? string
---@return string? result
---@return string? message
function smith.html.to_markdown(html, url) end

---Returns a file's bytes. Like all of smith.fs, it takes paths from the working directory, follows symlinks, and obeys the sandbox's policy. Needs `fs.read`.
---@param path string
---@return string? result
---@return string? message
function smith.fs.read(path) end

---Returns some lines of a text file of any size, or an image scaled for a model. Binary files are refused. Needs `fs.read`.
---@param path string
---@param range? smith.PageRange
---@return smith.FilePage? result
---@return string? message
function smith.fs.read_page(path, range) end

---Describes a file or directory, and fails if there is none. Needs `fs.read`.
---@param path string
---@return smith.FileInfo? result
---@return string? message
function smith.fs.stat(path) end

---Returns the absolute path, free of symlinks, that a path leads to. It need not exist. Needs `fs.read`.
---@param path string
---@return string? result
---@return string? message
function smith.fs.resolve(path) end

---Lists the paths that match a shell pattern with *, ? or [], starting in `dir`. Unlike smith.search, it does not use ignore files. Needs `fs.read`.
---@param pattern string
---@param dir? string
---@return string[]? result
---@return string? message
function smith.fs.glob(pattern, dir) end

---Returns the first of the named files in each directory from `top` (default /) down to `dir`, outermost first. Needs `fs.read`.
---@param names string[]
---@param dir string
---@param top? string
---@return string[]? result
---@return string? message
function smith.fs.find_up(names, dir, top) end

---Returns the directories that smith works with.
---@return smith.Places
function smith.fs.places() end

---Creates or replaces a file, with any missing directories. The write is recorded, atomic and durable, and keeps the file's mode and owner. Needs `fs.write`.
---@param path string
---@param content string
---@param options? smith.WriteOptions
---@return smith.FileChange? result
---@return string? message
function smith.fs.write(path, content, options) end

---Makes all of the replacements in a text file, or none. Each old text must be in one place of the original, unless it is for all; line endings, and if there is no exact match also trailing blanks and typographic characters, need not match. It needs fs.read too. Needs `fs.write`.
---@param path string
---@param edits smith.FileEdit[]
---@param options? smith.ChangeOptions
---@return smith.FileChange? result
---@return string? message
function smith.fs.edit(path, edits, options) end

---Removes a file; given a symlink, the file that it leads to. Needs `fs.write`.
---@param path string
---@param options? smith.ChangeOptions
---@return smith.FileChange? result
---@return string? message
function smith.fs.remove(path, options) end

---Applies a patch in the format of apply_patch to all of its files, or to none. It needs fs.read too. Needs `fs.write`.
---@param patch string
---@param options? smith.PatchOptions
---@return smith.FileChange[]? result
---@return string? message
function smith.fs.patch(patch, options) end

---Reads a patch in the format of apply_patch.
---@param patch string
---@return smith.FilePatch[]? result
---@return string? message
function smith.patch.parse(patch) end

---Finds the lines that match a regular expression, in a file or a tree. It skips ignored and binary files, .git, symlinks, and what the policy hides. Needs `fs.read`.
---@param pattern string
---@param options? smith.GrepOptions
---@return smith.FoundLines? result
---@return string? message
function smith.search.grep(pattern, options) end

---Lists the files and directories in a tree, without ignored ones and .git. Needs `fs.read`.
---@param options? smith.SearchOptions
---@return smith.FoundPaths? result
---@return string? message
function smith.search.find(options) end

---Suggests paths that are like one that does not exist. For a path that exists, it finds nothing. Needs `fs.read`.
---@param path string
---@param options? smith.SimilarOptions
---@return smith.SimilarPaths? result
---@return string? message
function smith.search.similar(path, options) end

---Lists the Markdown files of a kind, such as skills, with their front matter: those in the query's paths, in the setting of that name, in the folder of that name in a trusted project's .smith/ and .pi/, and in the user's. Needs `fs.read`.
---@param kind string
---@param query? smith.ResourceQuery
---@return smith.FoundResources? result
---@return string? message
function smith.resources.find(kind, query) end

---Returns a Markdown file's front matter and body. A field that is not strict YAML is taken as text. Needs `fs.read`.
---@param path string
---@return smith.Resource? result
---@return string? message
function smith.resources.read(path) end

---Lists the files of instructions for the system prompt, such as AGENTS.md, with their imports. Given a path, lists the further ones that apply to it. Needs `fs.read`.
---@param path? string
---@return smith.FoundInstructions? result
---@return string? message
function smith.resources.instructions(path) end

---Lists the permission rules in effect from Claude Code's and Codex's files. Needs `fs.read`.
---@return smith.PermissionRule[]
function smith.resources.permissions() end

---Lists the trusted hooks in those files: all, an event's, or those whose matcher also fits a name. Needs `fs.read`.
---@param event? string
---@param names? string[]
---@return smith.ShellHook[]
function smith.resources.hooks(event, names) end

---Returns whether a path fits a pattern with *, **, ?, [] or {}. It reads no file.
---@param pattern string
---@param path string
---@return boolean
function smith.fs.match(pattern, path) end

---Runs a shell line, or a program with its arguments, in the sandbox. A command that fails is a result; nil means that it could not run. The capability `exec:PROGRAM` allows only that program, given as a list. Needs `exec`.
---@param command string|string[]
---@param options? smith.ExecOptions
---@return smith.ExecResult? result
---@return string? message
function smith.exec(command, options) end

---Makes an HTTP request. The capability `http:HOST` allows that host; with `http` the user is asked for each host, unless the network is allowed. Needs `http`.
---@param request string|smith.HTTPRequest
---@return smith.HTTPResponse? result
---@return string? message
function smith.http(request) end

---Returns an environment variable, or nil. One that looks secret needs the capability `env:NAME`. Needs `env`.
---@param name string
---@return string
function smith.env(name) end

---Resolves a path, and says whether the access is allowed, would be asked or is denied.
---@param access 'read'|'write'
---@param path string
---@return smith.Decision
function smith.policy.check(access, path) end

---Asks the user for rules such as `net`, `port:5432`, `write:PATH` or `run:COMMAND`, unless they are granted. The message of a refusal is meant for the model.
---@param rules string[]
---@param why string
---@return boolean? result
---@return string? message
function smith.policy.request(rules, why) end

---Asks now for a shell line that this call, or a job that it starts, will run with the option `unsandboxed` of `smith.exec`. The answer serves one run. Needs `exec`.
---@param command string
---@return boolean? result
---@return string? message
function smith.policy.request_unsandboxed(command) end

---Returns the policy's current state.
---@return smith.PolicyState
function smith.policy.state() end

---Turns read-only mode on or off, for file tools, commands and plugins alike. Turning it on ends the processes of earlier commands. Turning it off needs the capability `fs.write`.
---@param on boolean
function smith.policy.set_read_only(on) end

---Lists the project's undo log, oldest first. A tool result's entry has the ids of its own in `operations`. Needs `fs.read`.
---@param filter? smith.OperationFilter
---@return smith.OperationSummary[]? result
---@return string? message
function smith.vcs.operations(filter) end

---Returns the net change along a span. For what operations did, give them as `apply`. Needs `fs.read`.
---@param span smith.Span
---@return smith.Diff? result
---@return string? message
function smith.vcs.diff(span) end

---Returns how what the second operations did differs from what the first did, apart from where each began. Needs `fs.read`.
---@param first string[]
---@param second string[]
---@return smith.Diff? result
---@return string? message
function smith.vcs.interdiff(first, second) end

---Lists the changes to a file or folder, newest first, those made outside smith included. The default limit is 20. Needs `fs.read`.
---@param path string
---@param limit? integer
---@return smith.Revision[]? result
---@return string? message
function smith.vcs.evolog(path, limit) end

---Returns a file's bytes as they were when an operation ended, or just before it. Needs `fs.read`.
---@param operation string
---@param path string
---@param before? boolean
---@return string? result
---@return string? message
function smith.vcs.file(operation, path, before) end

---Returns something at or under a path that undo could not bring back if a command destroyed it, or nil. Under the monitor there is none. Ignored files and a repository's history count only with `all`. Needs `fs.read`.
---@param path string
---@param all? boolean
---@return string? result
---@return string? message
function smith.vcs.uncovered(path, all) end

---Takes the files along a span, and keeps other edits: they are merged, or the file is left. It is an operation itself. Needs `fs.write`.
---@param request smith.RestoreRequest
---@return smith.Restored? result
---@return string? message
function smith.vcs.restore(request) end

---Returns the state of the user's repository. Like all of smith.vcs.repo, it runs their git or jj in the sandbox, and writes nothing. Needs `exec`.
---@return smith.Status? result
---@return string? message
function smith.vcs.repo.status() end

---Lists the commits that lead to a revision, newest first. Needs `exec`.
---@param query? smith.RepoQuery
---@return smith.Commit[]? result
---@return string? message
function smith.vcs.repo.log(query) end

---Returns what a revision changed, or with none, what is not yet committed. Needs `exec`.
---@param query? smith.RepoQuery
---@return smith.VcsFilePatch[]? result
---@return string? message
function smith.vcs.repo.diff(query) end

---Returns each line of the file at `path`, with the commit that last changed it. Needs `exec`.
---@param query smith.RepoQuery
---@return smith.BlameLine[]? result
---@return string? message
function smith.vcs.repo.blame(query) end

---Makes a separate tree: a copy of the project as it is now, or as it would be after reverting and applying operations. If there is one of that name, it returns that as it is. Needs `fs.write`.
---@param request smith.WorktreeRequest
---@return smith.Worktree? result
---@return string? message
function smith.trees.create(request) end

---Lists the project's separate trees, oldest first. If `quick`, it reads none of their files, and `unmerged` is empty. Needs `fs.read`.
---@param quick? boolean
---@return smith.WorktreeStatus[]? result
---@return string? message
function smith.trees.list(quick) end

---Returns what has changed in a tree since it was made. Needs `fs.read`.
---@param name string
---@return smith.Diff? result
---@return string? message
function smith.trees.diff(name) end

---Is `smith.exec` in a tree, whose sandbox cannot write to the project. What the command leaves running ends with it. Needs `exec`.
---@param name string
---@param command string|string[]
---@param options? smith.ExecOptions
---@return smith.ExecResult? result
---@return string? message
function smith.trees.exec(name, command, options) end

---Brings a tree's changes into the project by a three-way merge, as one operation. If anything conflicts, nothing changes. With `command`, the line that the user typed, the merge is recorded before it begins, and /undo takes it back as it does a prompt. Needs `fs.write`.
---@param name string
---@param command? string
---@return smith.WorktreeMerge? result
---@return string? message
function smith.trees.merge(name, command) end

---Removes a tree that is not in use. One with unmerged work stays, unless `force` is set. Needs `fs.write`.
---@param name string
---@param force? boolean
---@return smith.WorktreeRemoval? result
---@return string? message
function smith.trees.remove(name, force) end

---Offers a list that can be filtered, and returns the chosen value. Like every dialog, it returns nil if the user cancels, and at once if there is no UI.
---@param dialog string|smith.SelectDialog
---@param options? string|(string|smith.Choice)[]
---@return string
function smith.ui.select(dialog, options) end

---Asks for a decision, and returns the chosen value. Keys that were already being typed do not answer it. Ctrl+A takes the first option, so put the narrowest approval first.
---@param dialog string|smith.SelectDialog
---@param options? string|(string|smith.Choice)[]
---@return string
function smith.ui.permission(dialog, options) end

---Asks a question, and returns true for yes and false for no.
---@param question string|smith.Question
---@param message? string
---@return boolean
function smith.ui.confirm(question, message) end

---Asks for one line.
---@param dialog string|smith.TextDialog
---@param placeholder? string
---@return string
function smith.ui.input(dialog, placeholder) end

---Asks the user to write or edit several lines.
---@param dialog string|smith.TextDialog
---@param text? string
---@return string
function smith.ui.editor(dialog, text) end

---Shows a component in the editor's place or as an overlay, until it has a result or the user presses Esc.
---@param dialog smith.CustomDialog
---@return any
function smith.ui.custom(dialog) end

---Returns the editor's text, or nil if there is no UI.
---@return string
function smith.ui.get_editor_text() end

---Returns the theme's name, or nil if there is no UI.
---@return string
function smith.ui.get_theme() end

---Shows a message in the transcript. No model sees it.
---@param text string
---@param level? "info"|"warning"|"error"
function smith.ui.notify(text, level) end

---Shows a short status in the footer, under a key; nil removes it.
---@param key string
---@param component? string|table
function smith.ui.set_status(key, component) end

---Shows a component beside the editor, under a key; nil removes it.
---@param key string
---@param component? string|table
---@param options? smith.WidgetOptions
function smith.ui.set_widget(key, component, options) end

---Replaces the header; nil restores it.
---@param component? string|table
function smith.ui.set_header(component) end

---Replaces the footer; nil restores it.
---@param component? string|table
function smith.ui.set_footer(component) end

---Replaces the word that shows while the agent works; nil restores it.
---@param text? string
function smith.ui.set_working_message(text) end

---Replaces the spinner with components that show for 100 ms each. No frames hide it; nil restores it.
---@param frames? (string|table)[]
function smith.ui.set_working_indicator(frames) end

---Sets the window's title; nil restores it.
---@param text? string
function smith.ui.set_title(text) end

---Switches to a theme, without saving the choice.
---@param name string
function smith.ui.set_theme(name) end

---Replaces the editor's text. The user's undo key brings the old text back.
---@param text string
function smith.ui.set_editor_text(text) end

---Puts an earlier prompt in the editor, with its images, before any draft.
---@param entry string
function smith.ui.edit_prompt(entry) end

---Inserts text in the editor, as a paste would.
---@param text string
function smith.ui.paste_to_editor(text) end

---Renders the open custom component and the editor again, after a change that no key caused.
function smith.ui.redraw() end

---Hands the terminal to a shell line, or a program with its arguments, until it ends. It runs outside the sandbox, and undo does not see it. A command that fails is a result; nil means that it could not run. Not for untrusted plugins. Needs `terminal`.
---@param command string|string[]
---@param options? smith.RunOptions
---@return smith.RunResult? result
---@return string? message
function smith.ui.run(command, options) end

---Returns the window's size and the theme's colours, or nil if there is no UI.
---@return smith.ScreenInfo
function smith.ui.get_screen() end

---Rings the bell or sends a desktop notification, as the setting `notify` says, unless the terminal has the focus.
---@param text string
function smith.ui.alert(text) end

---`smith.ui.select`, for this context's session.
---@param dialog string|smith.SelectDialog
---@param options? string|(string|smith.Choice)[]
---@return string
function ctx.ui.select(dialog, options) end

---`smith.ui.permission`, for this context's session.
---@param dialog string|smith.SelectDialog
---@param options? string|(string|smith.Choice)[]
---@return string
function ctx.ui.permission(dialog, options) end

---`smith.ui.confirm`, for this context's session.
---@param question string|smith.Question
---@param message? string
---@return boolean
function ctx.ui.confirm(question, message) end

---`smith.ui.input`, for this context's session.
---@param dialog string|smith.TextDialog
---@param placeholder? string
---@return string
function ctx.ui.input(dialog, placeholder) end

---`smith.ui.editor`, for this context's session.
---@param dialog string|smith.TextDialog
---@param text? string
---@return string
function ctx.ui.editor(dialog, text) end

---`smith.ui.custom`, for this context's session.
---@param dialog smith.CustomDialog
---@return any
function ctx.ui.custom(dialog) end

---`smith.ui.get_editor_text`, for this context's session.
---@return string
function ctx.ui.get_editor_text() end

---`smith.ui.get_theme`, for this context's session.
---@return string
function ctx.ui.get_theme() end

---`smith.ui.notify`, for this context's session.
---@param text string
---@param level? "info"|"warning"|"error"
function ctx.ui.notify(text, level) end

---`smith.ui.set_status`, for this context's session.
---@param key string
---@param component? string|table
function ctx.ui.set_status(key, component) end

---`smith.ui.set_widget`, for this context's session.
---@param key string
---@param component? string|table
---@param options? smith.WidgetOptions
function ctx.ui.set_widget(key, component, options) end

---`smith.ui.set_header`, for this context's session.
---@param component? string|table
function ctx.ui.set_header(component) end

---`smith.ui.set_footer`, for this context's session.
---@param component? string|table
function ctx.ui.set_footer(component) end

---`smith.ui.set_working_message`, for this context's session.
---@param text? string
function ctx.ui.set_working_message(text) end

---`smith.ui.set_working_indicator`, for this context's session.
---@param frames? (string|table)[]
function ctx.ui.set_working_indicator(frames) end

---`smith.ui.set_title`, for this context's session.
---@param text? string
function ctx.ui.set_title(text) end

---`smith.ui.set_theme`, for this context's session.
---@param name string
function ctx.ui.set_theme(name) end

---`smith.ui.set_editor_text`, for this context's session.
---@param text string
function ctx.ui.set_editor_text(text) end

---`smith.ui.edit_prompt`, for this context's session.
---@param entry string
function ctx.ui.edit_prompt(entry) end

---`smith.ui.paste_to_editor`, for this context's session.
---@param text string
function ctx.ui.paste_to_editor(text) end

---`smith.ui.redraw`, for this context's session.
function ctx.ui.redraw() end

---`smith.ui.run`, for this context's session. Needs `terminal`.
---@param command string|string[]
---@param options? smith.RunOptions
---@return smith.RunResult? result
---@return string? message
function ctx.ui.run(command, options) end

---`smith.ui.get_screen`, for this context's session.
---@return smith.ScreenInfo
function ctx.ui.get_screen() end

---`smith.ui.alert`, for this context's session.
---@param text string
function ctx.ui.alert(text) end

---Shows the user a line, as print does.
---@param text string
function smith.log(text) end

---Replaces the layout: a column of components and slots, with the transcript and then the editor among them.
---@param layout table
function smith.ui.set_layout(layout) end

---Wraps or replaces the prompt editor: its keys, its look or both. Several plugins can; nil removes this one's.
---@param editor? smith.EditorSpec
function smith.ui.set_editor(editor) end

---Restyles the card of any tool, without replacing the tool.
---@param renderer smith.ToolRenderer
function smith.ui.set_tool_renderer(renderer) end

---Completes the words in the editor that begin with a trigger.
---@param provider smith.Autocomplete
function smith.ui.add_autocomplete(provider) end

---Sees each key, by name, before the editor does, and consumes it by returning true.
---@param handler (fun(key: string, ctx: smith.Context): boolean?)
function smith.ui.on_terminal_input(handler) end

---Returns the working directory.
---@return string
function ctx.cwd() end

---Returns whether a user is there to answer dialogs.
---@return boolean
function ctx.has_ui() end

---Returns the session's model, or nil if it has none yet.
---@return smith.Model
function ctx.model() end

---Lists the models that can be used.
---@return smith.Model[]
function ctx.models() end

---Returns the system prompt of the last request, or else of the next.
---@return string
function ctx.system_prompt() end

---Returns how full the context is.
---@return smith.ContextUsage
function ctx.context_usage() end

---Describes the session.
---@return smith.SessionInfo
function ctx.session() end

---Returns whether the agent has nothing running.
---@return boolean
function ctx.is_idle() end

---Lists the unfinished work, including any that a crash interrupted.
---@return smith.Work[]
function ctx.work() end

---Ends the work that a crash interrupted, if there is any. Each of its calls gets a result.
function ctx.abandon() end

---Returns whether prompts wait in the queue.
---@return boolean
function ctx.has_pending_messages() end

---Returns a page of history, oldest first. For the page before it, ask again from its first entry's parent.
---@param page? smith.Page
---@return smith.Entry[]? result
---@return string? message
function ctx.branch(page) end

---Outlines every entry of every branch. It reads the whole session file.
---@return smith.Node[]
function ctx.tree() end

---Lays out ctx.tree depth first, for drawing. With a list of ids, it shows only those entries.
---@param only? string[]
---@return smith.TreeRow[]
function ctx.tree_rows(only) end

---Returns the session in one of smith's own formats.
---@param format "md"|"html"|"jsonl"|"json"
---@return string? result
---@return string? message
function ctx.export(format) end

---Outlines the entries of the context, or those that are to be summarised.
---@return smith.EntryOutline[]
function ctx.outline() end

---Returns the entries that ctx.outline lists, by position from 1. A negative position counts from the end.
---@param first? integer
---@param last? integer
---@return smith.Entry[]
function ctx.entries(first, last) end

---In the events before a request, returns its messages, by position as for ctx.entries.
---@param first? integer
---@param last? integer
---@return smith.Message[]
function ctx.messages(first, last) end

---In a tool, returns the model's id for the call.
---@return string
function ctx.tool_call_id() end

---Shows the progress of a tool or a command, replacing what it showed before.
---@param text string
---@param details? any
function ctx.progress(text, details) end

---Returns whether the work has been aborted. A function that waits raises an error then.
---@return boolean
function ctx.aborted() end

---Aborts all running work. A command waits until that has ended, and then continues; a tool or a handler is aborted with the rest.
function ctx.abort() end

---Has a command end as a failure, but keeps its changes to state, which returning an error would not.
---@param message string
function ctx.fail(message) end

---Asks the frontend to exit.
function ctx.shutdown() end

---Compacts the context. In a command, waits until that is done.
---@param instructions? string
---@return boolean? result
---@return string? message
function ctx.compact(instructions) end

---Returns the sections of the next system prompt, in order.
---@return smith.PromptSection[]
function ctx.prompt_sections() end

---Returns what the session has used, and then each sub-agent, followed by its own. It reads their whole files.
---@return smith.Spending[]? result
---@return string? message
function ctx.spending() end

---Lists the working directory's sessions, the latest first.
---@param limit? integer
---@return smith.Info[]? result
---@return string? message
function ctx.sessions(limit) end

---In a command, waits until the agent has nothing running.
---@return boolean? result
---@return string? message
function ctx.wait_for_idle() end

---In a command, begins a new session, with the same model. Returns a ctx for that session, which the frontend switches to when the command ends; the old ctx is stale.
---@param options? smith.SwitchOptions
---@return smith.Context? result
---@return string? message
function ctx.new_session(options) end

---In a command, forks the session at an entry: by default the leaf, and `root` for before the first. Returns a ctx for that session, which the frontend switches to when the command ends; the old ctx is stale.
---@param entry? string
---@param options? smith.SwitchOptions
---@return smith.Context? result
---@return string? message
function ctx.fork(entry, options) end

---In a command, opens a session by its id or path. Returns a ctx for that session, which the frontend switches to when the command ends; the old ctx is stale.
---@param session string
---@param options? smith.SwitchOptions
---@return smith.Context? result
---@return string? message
function ctx.switch_session(session, options) end

---In a command, makes an entry the leaf. The ctx stays valid.
---@param entry string
---@param options? smith.NavigateOptions
---@return boolean? result
---@return string? message
function ctx.navigate(entry, options) end

---In a command, or in a tool whose plugin has `control`, loads the settings and plugins again, and returns the warnings. The running command or round ends under the old plugins.
---@return string[]? result
---@return string? message
function ctx.reload() end

---In a command or a tool, asks the user to approve a plugin, and then loads it as it was read, from the next round until the session closes. Returns its name. Needs `fs.read`.
---@param path string
---@return string? result
---@return string? message
function ctx.load_plugin(path) end

utf8 = {}

---@type string
utf8.charpattern = ""

---@param ... integer
---@return string
function utf8.char(...) end

---@param s string
---@param i? integer
---@param j? integer
---@return integer ...
function utf8.codepoint(s, i, j) end

---@param s string
---@return fun(): integer, integer
function utf8.codes(s) end

---@param s string
---@param i? integer
---@param j? integer
---@return integer? length
---@return integer? invalid_at
function utf8.len(s, i, j) end

---@param s string
---@param n integer
---@param i? integer
---@return integer?
function utf8.offset(s, n, i) end

return smith
