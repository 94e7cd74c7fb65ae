package plugin

import (
	"context"
	"encoding/json"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Scope is the host as one piece of work sees it: a tool call, a command, a
// compaction or a hook. Evidence, state and usage are committed together with
// that work's result. A scope is safe for concurrent use, and stops working once its work has returned.
type Scope interface {
	// Session is the session that the work belongs to.
	Session() session.Session
	// Context is the current context, oldest first. It costs nothing to ask,
	// and includes commits that are not yet acknowledged.
	Context() []*session.Entry
	// Settings, Model and SystemPrompt are those in force.
	Settings() session.Settings
	Model() llm.Model
	SystemPrompt() string

	// Intend records an intent and returns once it is durable. Only then may
	// the effect begin. Call settle when it has ended; an effect that is never
	// settled stays unknown.
	Intend(ctx context.Context, intent session.Effect) (settle func(session.Evidence), err error)
	// Child runs fn as work of its own that this work owns, with its own evidence.
	Child(ctx context.Context, name, args string, fn func(context.Context, Scope) error) error
	// Background starts work that outlives this one, and runs fn on a goroutine
	// of the session's. The text that fn returns is the work's outcome, and a
	// note to the model.
	Background(ctx context.Context, name, args string,
		fn func(context.Context, Scope) (string, error)) (session.Receipt, error)
	// Delegate has a child session answer a prompt, and waits for it. Its
	// progress, dialogs, usage and changes count as this work's. When a call is
	// resumed after a crash, the same Key finds the same child.
	Delegate(ctx context.Context, d Delegation) (Delegated, error)
	// Complete makes one model call outside the conversation, with retries. A
	// request with a zero Model goes to the session's.
	Complete(ctx context.Context, req llm.Request) (*llm.Message, error)
	// FollowUp is Complete with the conversation's last request and one more prompt. It
	// fails at no cost unless the provider has that request cached, up to the entry through.
	FollowUp(ctx context.Context, prompt string, through session.EntryID) (*llm.Message, error)

	// Get reads plugin state, this work's own writes included.
	Get(key session.StateKey) (session.StateValue, bool)
	// Set writes plugin state; a value with no Data deletes the key.
	Set(key session.StateKey, value session.StateValue) error
	// Savepoint returns a function that rolls back the Sets made after it.
	Savepoint() (rollback func())

	// Progress shows observers the work's progress.
	Progress(text string, details json.RawMessage)
	// Output is Progress for a command: the end of its output, and the size of all of it.
	Output(tail string, bytes int64)
	// Ask shows the user a dialog and waits. If no observer can answer, ok is
	// false at once.
	Ask(ctx context.Context, dialog session.Dialog) (answer session.Answer, ok bool)
	// CanAsk reports whether an observer can answer dialogs.
	CanAsk() bool
	// Show sends observers something to display.
	Show(display session.Display)
}

// Delegation is a task for a child session, which has no right that its parent lacks.
type Delegation struct {
	Prompt       string            `json:"prompt" doc:"The task."`
	Key          string            `json:"key,omitempty" doc:"Distinguishes the children of one call, if their prompts and order do not."`
	Name         string            `json:"name,omitempty" doc:"What the user sees the child called."`
	Label        string            `json:"label,omitempty" doc:"What the user sees in place of name, which the child's plugins still get."`
	Instructions string            `json:"instructions,omitempty" doc:"Added to its system prompt."`
	Model        string            `json:"model,omitempty" doc:"Its model. The default is the parent's."`
	Thinking     llm.ThinkingLevel `json:"thinking,omitempty" doc:"Its thinking level. The default is the parent's."`
	Worktree     string            `json:"worktree,omitempty" doc:"The name of a separate tree for it to work in. Its changes then do not count as the caller's."`
	Tools        []string          `json:"tools,omitempty" doc:"Those of the parent's tools that it gets. The default is all."`
	Check        string            `json:"check,omitempty" doc:"A command that must pass before it is done, as with --until. It needs the capability exec."`
	From         session.EntryID   `json:"from,omitzero" doc:"An entry. The child begins with a copy of the conversation up to there, and not with an empty context."`
	ID           string            `json:"id,omitempty" doc:"In place of key: names the child within the whole session, so that a command finds it again after a crash. If an effect's outcome is unknown there, its model is told, and continues."`
	Eager        bool              `json:"eager,omitzero" doc:"While it runs, requests overlap under --max-cost as far as their likely cost allows, and not their worst."`
}

// Delegated is the end of a child's task.
type Delegated struct {
	Session string          `json:"session" doc:"The child's id."`
	Outcome session.Outcome `json:"outcome" doc:"How its prompt ended, with the answer as text."`
	Usage   llm.Usage       `json:"usage" doc:"What it used."`
	Millis  int64           `json:"millis" doc:"The time from its start to its end."`
	Checks  []session.Check `json:"checks,omitempty" doc:"What its last run tested, built or linted."`
}
