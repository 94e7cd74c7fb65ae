package host

import (
	"context"
	"encoding/json"
	"net/http"

	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Plugins is all that the host knows of tools, commands and hooks. One value
// serves one session.
type Plugins interface {
	// Bind is called once, when the session is open and before any work runs.
	// Events that only inform can be had by observing the session.
	Bind(Binding)
	// Current returns the generation that new work runs under. The host calls
	// release when that work has ended, so that a reload can let it go.
	Current() (g Generation, release func())
	// Query answers a frontend's [session.PluginQuery].
	Query(ctx context.Context, q session.PluginQuery) (session.PluginView, error)
	// Shutdown is called by Close once running work has stopped, while the
	// session still takes commits. Its error names the handlers that did not finish.
	Shutdown(ctx context.Context) error
}

// Binding is the session as its plugins get it.
type Binding interface {
	session.Session
	// Run gives fn a scope outside any other work, for a hook, a timer or a
	// shortcut. It records nothing unless fn has effects, state or usage, and
	// drops fn's state if fn fails.
	Run(ctx context.Context, name string, fn func(context.Context, plugin.Scope) error) error
	// Exit records a task whose outcome asks the frontend to exit. A command asks
	// in its [CommandResult] instead.
	Exit(ctx context.Context) error
	// NoteReload records a task whose outcome tells frontends of a reload that no command made.
	NoteReload(ctx context.Context) error
	// ReadScreen asks an observer that has a screen. With none, ok is false.
	ReadScreen(ctx context.Context) (screen session.Screen, ok bool)
}

// Generation is one fixed set of loaded plugins. Its methods run on executor
// goroutines, several at a time, and return soon after ctx ends.
type Generation interface {
	// ID is the content hash of the plugins and their grants.
	ID() string
	// Route decides what submitted text is, before it is admitted.
	Route(ctx context.Context, scope plugin.Scope, s session.Submission) (Route, error)
	// RunCommand runs a slash command. The result counts even with an error.
	RunCommand(ctx context.Context, scope plugin.Scope, name, args string) (CommandResult, error)
	// RunShell runs a user's own command, and returns the entry that records it.
	RunShell(ctx context.Context, scope plugin.Scope, command session.ShellCommand) (session.ShellResult, session.Entry)
	// Plan is asked before every model request.
	Plan(ctx context.Context, scope plugin.Scope, round Round) (Plan, error)
	// Settle is asked before a run ends, if one of its plans has said so. An abort skips it.
	Settle(ctx context.Context, scope plugin.Scope, ending Ending) Settlement
	// ParallelGroup orders the calls of one reply. Neighbours of the same group
	// run side by side, after all the calls before them. A call of no group runs alone.
	ParallelGroup(call llm.Block) string
	// RunTool takes a call through the whole pipeline. Every failure, an
	// unknown tool included, is a result for the model.
	RunTool(ctx context.Context, scope plugin.Scope, call llm.Block) ToolResult
	// Summarize is asked for a compaction, or for the summary of a branch.
	Summarize(ctx context.Context, scope plugin.Scope, req SummaryRequest) (Summary, error)
	// Permit is asked before a move or a fork, and refuses it with an error.
	Permit(ctx context.Context, scope plugin.Scope, change TreeChange) error
	// LookUp asks a waiting call's tool what became of its unknown effects.
	// Empty evidence means that the tool cannot tell.
	LookUp(ctx context.Context, scope plugin.Scope, call session.Work) (evidence session.Evidence, receipt string)
}

// Route is what becomes of submitted text: a command, a prompt, or nothing more.
type Route struct {
	Command, Args string
	// Text and Images are the prompt, as the input hooks left it.
	Text   string
	Images []llm.Block
	// Handled says that a hook has dealt with the input.
	Handled bool
}

// CommandResult is what a slash command adds to its [session.Outcome].
type CommandResult struct {
	Text           string
	Next           *session.Successor
	Exit, Reloaded bool
	// Failure, unlike an error, fails the command and keeps its changes to state.
	Failure string
}

// Round describes the request that is about to be made.
type Round struct {
	// Prompt is the newest prompt, if no request has been made since it came.
	Prompt *session.Entry
	// Number counts the run's finished rounds.
	Number        int
	ContextTokens int
	// Continued is set if plugins have continued the run since the last request.
	Continued bool
	// MayCompact is false when a compaction has just been tried.
	MayCompact bool
	// Messages builds the request's messages, which a [Plan.Patch] indexes.
	Messages func() []*llm.Message
}

// Plan is the plugins' answer before a request. The host records all of it but
// the headers and the functions.
type Plan struct {
	// System and Tools are recorded only when they differ from the last round's.
	System string
	Tools  []llm.Tool
	// Stop ends the run here, as done. Compact has the context compacted, after
	// which the plugins are asked again.
	Stop, Compact bool
	// Settles has [Generation.Settle] asked before the run ends.
	Settles bool
	// Model and Thinking override the session's settings for this request.
	Model    string
	Thinking llm.ThinkingLevel
	// Notes are appended to history before the request.
	Notes []session.Entry
	// Patch is applied in order, to the messages without Notes.
	Patch []session.Splice

	Headers    map[string]string
	OnEvent    func(name, data string)
	OnPayload  func(body []byte) ([]byte, error)
	OnResponse func(status int, header http.Header)
}

// ToolResult is the end of a call.
type ToolResult struct {
	// Tool is the tool that answered, if the model called it by another name.
	Tool    string
	Content []llm.Block
	Details json.RawMessage
	IsError bool
	// Terminate ends the run after this batch, if every call in it says so.
	Terminate bool
	// Notes are appended to history with the result.
	Notes []session.Entry
}

// SummaryRequest asks for a summary of entries.
type SummaryRequest struct {
	// Reason is "threshold", "overflow" or "manual" for a compaction, and
	// "branch" for a branch that is being left.
	Reason       string
	Instructions string
	// Entries is the whole context, or the part of the branch that is left.
	Entries       []*session.Entry
	ContextTokens int
}

// Summary is a summary and, for a compaction, where to cut. The agent moves a
// cut back rather than part a call from its result, and always keeps the
// current task and pinned notes.
type Summary struct {
	Text string
	// FirstKept begins the tail that stays; zero keeps no tail.
	FirstKept session.EntryID
	Data      json.RawMessage
}

// TreeChange is a move or a fork that is about to happen.
type TreeChange struct {
	Fork     bool
	From, To session.EntryID
}
