// Code generated from the API table by `make generate`. DO NOT EDIT.

package smithapi

import (
	"context"

	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Autocomplete is smith.Autocomplete in the reference.
type Autocomplete struct {
	// How the words begin, such as "#".
	Trigger string `json:"trigger"`
	// Gets the word without its trigger. The chosen value replaces the whole word.
	Complete func(ctx context.Context, call plugin.Call, rest string) ([]Choice, error) `json:"complete"`
}

// BlameLine is smith.BlameLine in the reference.
type BlameLine struct {
	// From 1.
	Line   int    `json:"line"`
	Commit string `json:"commit"`
	Author string `json:"author"`
	// In Unix milliseconds.
	Time int64  `json:"time"`
	Text string `json:"text"`
}

// ChangeOptions is smith.ChangeOptions in the reference.
type ChangeOptions struct {
	// If the file exists, it must have this hash. With "" it must not exist.
	Expect *string `json:"expect,omitzero"`
	// Returns the message for a problem.
	Explain func(ctx context.Context, call plugin.Call, problem FileProblem) (string, error) `json:"explain,omitzero"`
}

// Choice is smith.Choice in the reference.
type Choice struct {
	Value string `json:"value"`
	// What is shown; the default is the value.
	Label       string `json:"label,omitzero"`
	Description string `json:"description,omitzero"`
	// The letter that selects it in a permission dialog.
	Key string `json:"key,omitzero"`
	// A component to show while it is selected. It is string or map[string]any.
	Preview any `json:"preview,omitzero"`
}

// CommandSpec is smith.CommandSpec in the reference.
type CommandSpec struct {
	// Without the slash: a letter and then letters, digits, _, - and :.
	Name string `json:"name"`
	// One line for lists of commands.
	Description string `json:"description,omitzero"`
	// What may follow the name, such as [NAME].
	ArgumentHint string `json:"argument_hint,omitzero"`
	// Returns the output, or nil and a message to fail.
	Handler func(ctx context.Context, call plugin.Call, args string) (string, error) `json:"handler,omitzero"`
	// In place of a handler: returns the prompt that the command expands to.
	Expand func(ctx context.Context, call plugin.Call, args string) (string, error) `json:"expand,omitzero"`
	// Suggests arguments for what has been typed.
	Complete func(ctx context.Context, call plugin.Call, prefix string) ([]plugin.Completion, error) `json:"complete,omitzero"`
	// In the terminal UI, asks for the arguments when none are typed. Returns them, or nil to cancel.
	Pick func(ctx context.Context, call plugin.Call) (string, error) `json:"pick,omitzero"`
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

// ContextUsage is smith.ContextUsage in the reference.
type ContextUsage struct {
	// Measured or estimated.
	Tokens int `json:"tokens"`
	// The most that the model takes.
	ContextWindow int     `json:"context_window"`
	Percent       float64 `json:"percent"`
}

// CustomDialog is smith.CustomDialog in the reference.
type CustomDialog struct {
	Title string `json:"title,omitzero"`
	// Called at first, and after each key, resize and redraw.
	Render func(ctx context.Context, call plugin.Call, width int) (any, error) `json:"render"`
	// Gets a key's name, such as "a", "up" or "ctrl+x". Any value but nil closes the component, and is
	// its result.
	OnKey func(ctx context.Context, call plugin.Call, key string) (any, error) `json:"on_key"`
	// Gets the new content of the input of that name, or with no input, pasted text. It returns as
	// on_key does.
	OnText func(ctx context.Context, call plugin.Call, text string, input string) (any, error) `json:"on_text,omitzero"`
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

// Denial is smith.Denial in the reference.
type Denial struct {
	// What was denied, as a sentence without its full stop.
	Reason string `json:"reason"`
	// The rule that would allow it, if any can.
	Rule string `json:"rule,omitzero"`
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
	Context *int `json:"context,omitzero"`
}

// EditorLook is smith.EditorLook in the reference.
type EditorLook struct {
	// Styles for parts of the draft.
	Marks []session.EditorMark `json:"marks,omitzero"`
	// A short component for the line under the draft. It is string or map[string]any.
	Label any `json:"label,omitzero"`
	// Replaces the whole editor. In it, the slot named editor is the draft. It is string or
	// map[string]any.
	Component any `json:"component,omitzero"`
}

// EditorSpec is smith.EditorSpec in the reference.
type EditorSpec struct {
	// Takes a key by returning a table, which may be empty. With nil the key goes to the plugin that
	// loaded before, and at last to smith.
	OnKey func(ctx context.Context, call plugin.Call, editor session.EditorQuery) (*session.EditorChange, error) `json:"on_key,omitzero"`
	// Called after each key, change, resize and redraw.
	Render func(ctx context.Context, call plugin.Call, editor session.EditorQuery) (*EditorLook, error) `json:"render,omitzero"`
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
	ID session.EntryID `json:"id"`
	// Absent for a prompt, a reply or a tool result.
	Kind   session.EntryKind `json:"kind,omitzero"`
	Role   llm.Role          `json:"role,omitzero"`
	Type   string            `json:"type,omitzero"`
	Pinned bool              `json:"pinned,omitzero"`
	// An estimate.
	Tokens int `json:"tokens"`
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
	// Gets the output as it comes.
	OnOutput func(ctx context.Context, call plugin.Call, data string, stream string) error `json:"on_output,omitzero"`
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
	// This is then called at its end, and returns the job's note.
	AsJob func(ctx context.Context, call plugin.Call, id string, result ExecResult) (string, error) `json:"as_job,omitzero"`
	// Masks the secrets in stdout and stderr, for output that a model will get outside a tool's result.
	Masked bool `json:"masked,omitzero"`
	// Runs it outside the sandbox, if the user approves this very command. Not for untrusted plugins.
	Unsandboxed bool `json:"unsandboxed,omitzero"`
}

// ExecResult is smith.ExecResult in the reference.
type ExecResult struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int    `json:"exit_code"`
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
	OtherLinks int `json:"other_links,omitzero"`
	// For an edit, and a keep_format write of a file that the plugin may read.
	Diff *TextDiff `json:"diff,omitzero"`
}

// FileDiff is smith.FileDiff in the reference.
type FileDiff struct {
	// From the working directory. A folder's ends in a slash.
	Path string `json:"path"`
	// It is "added" or "deleted" or "modified".
	Status string `json:"status"`
	// How many lines are new.
	Added int `json:"added"`
	// How many lines are gone.
	Removed int `json:"removed"`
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
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	// The width before it was scaled down.
	SourceWidth int `json:"source_width"`
	// The height before it was scaled down.
	SourceHeight int `json:"source_height"`
}

// FileInfo is smith.FileInfo in the reference.
type FileInfo struct {
	// It is "file" or "directory" or "other".
	Type string `json:"type"`
	// In bytes.
	Size int64 `json:"size"`
	// The permission bits.
	Mode uint32 `json:"mode"`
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
	Lines int `json:"lines"`
	// How many the file has, if its end was reached and it has any.
	TotalLines int `json:"total_lines,omitzero"`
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
	// It is "add" or "update" or "delete".
	Action string `json:"action"`
	Path   string `json:"path"`
	// The new path of an updated file.
	MoveTo string `json:"move_to,omitzero"`
	// The text of an added file.
	Content string `json:"content"`
	// The changes to an updated file.
	Hunks []PatchHunk `json:"hunks,omitzero"`
}

// FileProblem is smith.FileProblem in the reference.
type FileProblem struct {
	// The file's hash is not the expected one, its encoding cannot take the text, or an edit's old text
	// is at fault. It is "unexpected" or "encoding" or "empty" or "missing" or "ambiguous" or
	// "overlapping".
	Kind string `json:"kind"`
	// The edit, from 1.
	Index int `json:"index,omitzero"`
	// The edit that it overlaps.
	Other int `json:"other,omitzero"`
	// The first few lines that have an ambiguous text.
	Lines []int `json:"lines,omitzero"`
	// The lines that are most like a missing text.
	Nearest []string `json:"nearest,omitzero"`
	// The number of the first of them.
	NearestLine int `json:"nearest_line,omitzero"`
}

// FileStatus is smith.FileStatus in the reference.
type FileStatus struct {
	// From the repository's root.
	Path string `json:"path"`
	// It is "added" or "deleted" or "modified" or "renamed" or "untracked" or "conflicted".
	Status string `json:"status"`
	// Git's index has some of the change.
	Staged bool `json:"staged,omitzero"`
}

// FlagSpec is smith.FlagSpec in the reference.
type FlagSpec struct {
	// Without the dashes.
	Name string `json:"name"`
	// The default is boolean, unless the default value is a string. It is "bool" or "string".
	Type string `json:"type,omitzero"`
	// Its value when it is not given. It is bool or string.
	Default any `json:"default,omitzero"`
	// One line for the help.
	Description string `json:"description,omitzero"`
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
	Line int    `json:"line"`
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
	Skipped int `json:"skipped"`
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
	Skipped int `json:"skipped"`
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
	Index int    `json:"index"`
	Text  string `json:"text"`
	// Higher is better.
	Score int `json:"score"`
	// The bytes at which the query's characters were found, from 1.
	Positions []int `json:"positions"`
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
	MaxDepth int `json:"max_depth,omitzero"`
	// The most results; by default 1000.
	Limit int `json:"limit,omitzero"`
	// Do not use ignore files.
	Ignored bool `json:"ignored,omitzero"`
	// Give paths relative to the start, not to the working directory.
	Relative bool `json:"relative,omitzero"`
	// The pattern is plain text.
	Literal    bool `json:"literal,omitzero"`
	IgnoreCase bool `json:"ignore_case,omitzero"`
	// How many lines to give on each side of a match.
	Context int `json:"context,omitzero"`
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
	// Gets the body of a success as it comes, and of any size. The response then has none.
	OnData func(ctx context.Context, call plugin.Call, data string) error `json:"on_data,omitzero"`
}

// HTTPResponse is smith.HTTPResponse in the reference.
type HTTPResponse struct {
	// The address that answered, after any redirects.
	URL    string `json:"url"`
	Status int    `json:"status"`
	// By lower-case name.
	Headers map[string]string `json:"headers"`
	Body    []byte            `json:"body"`
}

// Head is smith.Head in the reference.
type Head struct {
	// It is "git" or "jj".
	Tool string `json:"tool"`
	// Git's branch, if that can be told.
	Branch string `json:"branch,omitzero"`
	// Git is on no branch.
	Detached bool `json:"detached,omitzero"`
	// What git is in the middle of. It is "rebase" or "merge" or "cherry-pick" or "revert" or "bisect".
	InProgress string `json:"in_progress,omitzero"`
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
	Version int `json:"version"`
	// What callers choose it by. Another implementation's name replaces that one.
	Name string `json:"name"`
	// A function for each method.
	Methods map[string]func(ctx context.Context, call plugin.Call, params any) (any, error) `json:"methods"`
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

// Job is smith.Job in the reference.
type Job struct {
	ID    session.WorkID `json:"id"`
	Title string         `json:"title"`
	// How it ended. Absent while it runs.
	Result session.Result `json:"result,omitzero"`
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
	// Does the work. What it returns is a note to the model, and ctx.progress sets the job's output.
	Run func(ctx context.Context, call plugin.Call, id string) (string, error) `json:"run"`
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

// MergedPath is smith.MergedPath in the reference.
type MergedPath struct {
	// From the working directory.
	Path string `json:"path"`
	// It is "added" or "deleted" or "modified".
	Status string `json:"status,omitzero"`
	// Why it was not merged, with the lines that conflict.
	Reason string `json:"reason,omitzero"`
}

// ModelReply is smith.ModelReply in the reference.
type ModelReply struct {
	Text string `json:"text"`
	// It is length if the reply was cut off.
	Stop  llm.StopReason `json:"stop"`
	Usage *llm.Usage     `json:"usage,omitzero"`
	// The whole reply.
	Message *llm.Message `json:"message"`
}

// ModelRequest is smith.ModelRequest in the reference.
type ModelRequest struct {
	// A last message from the user.
	Prompt string `json:"prompt,omitzero"`
	// The messages before it.
	Messages []*llm.Message `json:"messages,omitzero"`
	// The system prompt.
	System string `json:"system,omitzero"`
	// A pattern. The default is the session's model.
	Model     string            `json:"model,omitzero"`
	Thinking  llm.ThinkingLevel `json:"thinking,omitzero"`
	MaxTokens int               `json:"max_tokens,omitzero"`
	// Has the provider search the web. It needs the capability http, and the rule net:web-search. The
	// reply's message lists its sources.
	WebSearch bool `json:"web_search,omitzero"`
}

// ModelSpec is smith.ModelSpec in the reference.
type ModelSpec struct {
	ID            string `json:"id"`
	Name          string `json:"name,omitzero"`
	ContextWindow int    `json:"context_window,omitzero"`
	MaxTokens     int    `json:"max_tokens,omitzero"`
	Reasoning     bool   `json:"reasoning,omitzero"`
	Images        bool   `json:"images,omitzero"`
	// US dollars per million tokens.
	Price llm.Price `json:"price,omitzero"`
}

// NavigateOptions is smith.NavigateOptions in the reference.
type NavigateOptions struct {
	// Add a summary of it at the new leaf.
	Summarize bool `json:"summarize,omitzero"`
	// What the summary should focus on.
	Instructions string `json:"instructions,omitzero"`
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
	Count int `json:"count"`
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
	Limit int `json:"limit,omitzero"`
}

// OperationSummary is smith.OperationSummary in the reference.
type OperationSummary struct {
	ID string `json:"id"`
	// It is "write" or "exec" or "restore".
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

// Overlay is smith.Overlay in the reference.
type Overlay struct {
	// center (the default), top, bottom, left, right, top_left, top_right, bottom_left or bottom_right.
	Anchor string `json:"anchor,omitzero"`
	// Columns, or up to 1 a share of the window. The default is 0.6.
	Width float64 `json:"width,omitzero"`
}

// PageRange is smith.PageRange in the reference.
type PageRange struct {
	// The first line, from 1.
	Offset int `json:"offset,omitzero"`
	// The most lines; by default 2000.
	Limit int `json:"limit,omitzero"`
	// The most bytes; by default 51200.
	MaxBytes int `json:"max_bytes,omitzero"`
}

// Part is smith.Part in the reference.
type Part struct {
	// The command as written, without redirections and needless quotes.
	Text string `json:"text"`
	// The program's base name and its arguments, unquoted, without git's own options. Empty for a bare
	// redirection or assignment.
	Words []string `json:"words"`
	// The position of the first word that is known only when the line runs.
	Dynamic int `json:"dynamic,omitzero"`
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

// PolicySpec is smith.PolicySpec in the reference.
type PolicySpec struct {
	// The policy's name, as /plugins shows it.
	Name string `json:"name"`
	// Checks a call before the tool_call handlers, and again if they change it.
	Validate func(ctx context.Context, call plugin.Call, callArg plugin.ToolCallEvent) (*plugin.Verdict, error) `json:"validate,omitzero"`
	// Checks the final call. This is the place to ask the user.
	Permission func(ctx context.Context, call plugin.Call, callArg plugin.ToolCallEvent) (*plugin.Verdict, error) `json:"permission,omitzero"`
	// Sees the result before the tool_result handlers and the model.
	Inspect func(ctx context.Context, call plugin.Call, result plugin.ToolResultEvent) (*plugin.ToolResultAnswer, error) `json:"inspect,omitzero"`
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

// PromptSection is smith.PromptSection in the reference.
type PromptSection struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// ProviderReply is smith.ProviderReply in the reference.
type ProviderReply struct {
	// A tool call is a block of type tool_call, with a name and its arguments as JSON in text. It needs
	// the capability control.
	Content []llm.Block `json:"content,omitzero"`
	Usage   llm.Usage   `json:"usage,omitzero"`
	// Set it if the reply was cut off. It is "length".
	Stop llm.StopReason `json:"stop,omitzero"`
	// Why the request failed.
	Error string `json:"error,omitzero"`
	// The kind of failure. The first three are retried, and overflow compacts. It is "rate limit" or
	// "overloaded" or "connection" or "overflow" or "auth".
	Fault llm.Fault `json:"fault,omitzero"`
}

// ProviderRequest is smith.ProviderRequest in the reference.
type ProviderRequest struct {
	Model     llm.Model         `json:"model"`
	System    string            `json:"system"`
	Tools     []llm.Tool        `json:"tools,omitzero"`
	Messages  []*llm.Message    `json:"messages"`
	Thinking  llm.ThinkingLevel `json:"thinking,omitzero"`
	MaxTokens int               `json:"max_tokens,omitzero"`
	CacheKey  string            `json:"cache_key,omitzero"`
	LongCache bool              `json:"long_cache,omitzero"`
	WebSearch bool              `json:"web_search,omitzero"`
	// For a provider with a login, the user's key or current token.
	APIKey string `json:"api_key,omitzero"`
}

// ProviderSpec is smith.ProviderSpec in the reference.
type ProviderSpec struct {
	// What comes before the slash in its models' names.
	Name   string      `json:"name"`
	Models []ModelSpec `json:"models"`
	// Answers one request. It may call ctx.emit as the reply grows; if it then returns nothing, the
	// pieces are the reply.
	Stream func(ctx context.Context, call plugin.Call, request ProviderRequest) (*ProviderReply, error) `json:"stream,omitzero"`
	// The format that base_url speaks. The default is the first. It is "openai-completions" or
	// "openai-responses" or "anthropic-messages" or "google-generative-ai".
	Wire llm.Wire `json:"wire,omitzero"`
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
	// A component to show under the title. It is string or map[string]any.
	Body any `json:"body,omitzero"`
	// Milliseconds until the dialog closes with no answer.
	Timeout int `json:"timeout,omitzero"`
}

// RenderOptions is smith.RenderOptions in the reference.
type RenderOptions struct {
	// For a result, the call's arguments.
	Args map[string]any `json:"args,omitzero"`
}

// RepoQuery is smith.RepoQuery in the reference.
type RepoQuery struct {
	// A git revision, or in a jj repository a revset.
	Revision string `json:"revision,omitzero"`
	// Only this file or folder.
	Path string `json:"path,omitzero"`
	// The most commits in a log; by default 20.
	Limit int `json:"limit,omitzero"`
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
	// The last two leave the path as it is; force overcomes a conflict. It is "restored" or "merged" or
	// "removed" or "conflict" or "left".
	Action string `json:"action"`
	// Why it was left.
	Reason string `json:"reason,omitzero"`
	// It changed while a command ran, which may not have been the cause.
	Presumed bool `json:"presumed,omitzero"`
}

// Revision is smith.Revision in the reference.
type Revision struct {
	// From the working directory. A folder's ends in a slash.
	Path string `json:"path"`
	// It is "added" or "deleted" or "modified".
	Status string `json:"status"`
	// How many lines are new.
	Added int `json:"added"`
	// How many lines are gone.
	Removed int `json:"removed"`
	// A unified diff.
	Patch string `json:"patch,omitzero"`
	// What a patch cannot show, or why there is none.
	Note string `json:"note,omitzero"`
	// When it was noticed, in Unix milliseconds.
	Time int64 `json:"time"`
	// Those that made it. There are none if it was made outside smith.
	Operations []string `json:"operations"`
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
	ExitCode int `json:"exit_code"`
	// Empty without capture.
	Stdout string `json:"stdout"`
}

// ScreenInfo is smith.ScreenInfo in the reference.
type ScreenInfo struct {
	Width  int `json:"width"`
	Height int `json:"height"`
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
	// Gets what it prints.
	Print func(ctx context.Context, call plugin.Call, line string) error `json:"print,omitzero"`
	// Handles its calls of smith.call_tool.
	CallTool func(ctx context.Context, call plugin.Call, name string, args any) (any, error) `json:"call_tool,omitzero"`
}

// SearchOptions is smith.SearchOptions in the reference.
type SearchOptions struct {
	// Where to start; by default the working directory.
	Path string `json:"path,omitzero"`
	// Selects by name or, with a slash, by the end of the path. A leading ! selects the others.
	Glob string `json:"glob,omitzero"`
	// How many levels to visit; by default all.
	MaxDepth int `json:"max_depth,omitzero"`
	// The most results; by default 1000.
	Limit int `json:"limit,omitzero"`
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
	// later message, so keep out what varies all the time.
	Build func(ctx context.Context, call plugin.Call) (string, error) `json:"build,omitzero"`
	// Its text is also built again for each prompt, and when the date, the policy or has_ui changes.
	Dynamic bool `json:"dynamic,omitzero"`
}

// SelectChange is smith.SelectChange in the reference.
type SelectChange struct {
	Title   string   `json:"title,omitzero"`
	Options []Choice `json:"options,omitzero"`
	// In place of options: lists the history tree, with each entry's id as its value.
	Entries *EntryFilter `json:"entries,omitzero"`
	// The value in use, which gets a tick.
	Current string `json:"current,omitzero"`
	// The value to select. The default is current, or the end of the current branch.
	Selected string `json:"selected,omitzero"`
}

// SelectDialog is smith.SelectDialog in the reference.
type SelectDialog struct {
	Title   string `json:"title"`
	Message string `json:"message,omitzero"`
	// A component to show under the title. It is string or map[string]any.
	Body any `json:"body,omitzero"`
	// Milliseconds until the dialog closes with no answer.
	Timeout int      `json:"timeout,omitzero"`
	Options []Choice `json:"options,omitzero"`
	// In place of options: lists the history tree, with each entry's id as its value.
	Entries *EntryFilter `json:"entries,omitzero"`
	// The value in use, which gets a tick.
	Current string `json:"current,omitzero"`
	// The value to select. The default is current, or the end of the current branch.
	Selected string `json:"selected,omitzero"`
	// Makes an option's preview when it is first selected.
	Preview func(ctx context.Context, call plugin.Call, value string) (any, error) `json:"preview,omitzero"`
	// More keys that work while the list is open in the terminal UI.
	Keys []SelectKey `json:"keys,omitzero"`
}

// SelectKey is smith.SelectKey in the reference.
type SelectKey struct {
	// Such as ctrl+d, or the name of an action in keybindings.json.
	Key string `json:"key"`
	// A word or two to show beside the key, under the list.
	Hint string `json:"hint,omitzero"`
	// May open other dialogs. Returns how the list changes, if it does.
	Handler func(ctx context.Context, call plugin.Call, selection Selection) (*SelectChange, error) `json:"handler"`
}

// Selection is smith.Selection in the reference.
type Selection struct {
	// Absent if nothing matches the filter.
	Value string `json:"value,omitzero"`
	// The entry, in a list of entries.
	Entry *session.Node `json:"entry,omitzero"`
}

// SendOptions is smith.SendOptions in the reference.
type SendOptions struct {
	// After the running tool calls, or (the default) when the agent would stop. It is "steer" or
	// "follow_up".
	DeliverAs session.Delivery `json:"deliver_as,omitzero"`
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
	Entries    int     `json:"entries"`
	Cost       float64 `json:"cost,omitzero"`
	Unfinished bool    `json:"unfinished,omitzero"`
	Damage     string  `json:"damage,omitzero"`
	// The entry that the next one will follow.
	Leaf     session.EntryID  `json:"leaf,omitzero"`
	Settings session.Settings `json:"settings"`
	// All that the session has used.
	Usage llm.Usage `json:"usage"`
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
	// Runs when the key is pressed.
	Handler func(ctx context.Context, call plugin.Call) error `json:"handler"`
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

// Span is smith.Span in the reference.
type Span struct {
	// The operations to take back.
	Revert []string `json:"revert,omitzero"`
	// The operations to do again, after that.
	Apply []string `json:"apply,omitzero"`
	// Only this file or folder.
	Path string `json:"path,omitzero"`
}

// StateSpec is smith.StateSpec in the reference.
type StateSpec struct {
	Name string `json:"name"`
	// The latest value wins (the default); it rewinds with history; or it ends with the prompt or
	// command. It is "session" or "branch" or "work".
	Scope session.StateScope `json:"scope,omitzero"`
	// A fork gets the value at its entry (the default), the value now, or nothing. It is "as-of" or
	// "current" or "fresh".
	Fork session.ForkPolicy `json:"fork,omitzero"`
	// The version of the value's shape.
	Version int `json:"version,omitzero"`
	// Converts a value from an older version, when it is first read.
	Migrate func(ctx context.Context, call plugin.Call, value any, version int) (any, error) `json:"migrate,omitzero"`
}

// Status is smith.Status in the reference.
type Status struct {
	// The program that answered. It is "git" or "jj".
	Tool string `json:"tool"`
	// Git's branch, or jj's change id.
	Branch string       `json:"branch"`
	Files  []FileStatus `json:"files"`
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

// TaskGroup is smith.TaskGroup in the reference.
type TaskGroup struct {
	Tasks []plugin.Delegation `json:"tasks"`
	// Called as each child ends. If it returns true, the rest are aborted.
	OnEnd func(ctx context.Context, call plugin.Call, index int, child plugin.Delegated) (bool, error) `json:"on_end,omitzero"`
}

// TextDialog is smith.TextDialog in the reference.
type TextDialog struct {
	Title   string `json:"title"`
	Message string `json:"message,omitzero"`
	// A component to show under the title. It is string or map[string]any.
	Body any `json:"body,omitzero"`
	// Milliseconds until the dialog closes with no answer.
	Timeout int `json:"timeout,omitzero"`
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
	FirstChangedLine int `json:"first_changed_line,omitzero"`
	// How many lines are new.
	Added int `json:"added"`
	// How many lines are gone.
	Removed int `json:"removed"`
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

// ToolRenderer is smith.ToolRenderer in the reference.
type ToolRenderer struct {
	// The tool's name, or * for every tool.
	Name string `json:"name"`
	// As a tool's own. With nil, the call is shown as it would have been.
	RenderCall func(ctx context.Context, call plugin.Call, args map[string]any) (any, error) `json:"render_call,omitzero"`
	// Likewise, for the result.
	RenderResult func(ctx context.Context, call plugin.Call, result session.ShownResult, options RenderOptions) (any, error) `json:"render_result,omitzero"`
}

// ToolSourceSpec is smith.ToolSourceSpec in the reference.
type ToolSourceSpec struct {
	// What the names of its tools begin with.
	Prefix string `json:"prefix"`
	// A few words that tell the model what it can find there. Absent if nothing loads on demand.
	Summary string `json:"summary,omitzero"`
	// Registers the tools that there are now. It runs before each request, and may take time only if
	// wait is set, which says that they are needed.
	Refresh func(ctx context.Context, call plugin.Call, wait bool) error `json:"refresh"`
}

// TreeRow is smith.TreeRow in the reference.
type TreeRow struct {
	ID      session.EntryID   `json:"id"`
	Parent  session.EntryID   `json:"parent,omitzero"`
	Time    int64             `json:"time"`
	Kind    session.EntryKind `json:"kind,omitzero"`
	Role    llm.Role          `json:"role,omitzero"`
	Hidden  bool              `json:"hidden,omitzero"`
	Label   string            `json:"label,omitzero"`
	Preview string            `json:"preview,omitzero"`
	// The lines of the tree, to draw before the entry.
	Indent string `json:"indent"`
	// Set on the entries of the current branch.
	Active bool `json:"active,omitzero"`
}

// VcsFilePatch is smith.VcsFilePatch in the reference.
type VcsFilePatch struct {
	// From the repository's root.
	Path string `json:"path"`
	// It is "added" or "deleted" or "modified" or "renamed".
	Status string `json:"status"`
	// How many lines are new.
	Added int `json:"added"`
	// How many lines are gone.
	Removed int `json:"removed"`
	// A unified diff.
	Patch string `json:"patch"`
}

// WidgetOptions is smith.WidgetOptions in the reference.
type WidgetOptions struct {
	// The default is above. side floats over the top right of a wide full screen, and is otherwise
	// above. header goes under the header, so set it at session_start. It is "above_editor" or
	// "below_editor" or "side" or "header".
	Placement string `json:"placement,omitzero"`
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
	// Returns the message for a problem.
	Explain func(ctx context.Context, call plugin.Call, problem FileProblem) (string, error) `json:"explain,omitzero"`
	// The content is text: save it with the encoding, byte order mark and line endings that the file
	// has, and refuse a binary file.
	KeepFormat bool `json:"keep_format,omitzero"`
}
