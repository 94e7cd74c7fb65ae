package entries

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// ContextUsage is how full the model's context is.
type ContextUsage struct {
	Tokens        int     `json:"tokens" doc:"Measured or estimated."`
	ContextWindow int     `json:"context_window" doc:"The most that the model takes."`
	Percent       float64 `json:"percent"`
}

// SessionInfo describes a session.
type SessionInfo struct {
	session.Info
	Leaf     session.EntryID  `json:"leaf,omitzero" doc:"The entry that the next one will follow."`
	Settings session.Settings `json:"settings"`
	Usage    llm.Usage        `json:"usage" doc:"All that the session has used."`
}

// EntryOutline is an entry without its content.
type EntryOutline struct {
	ID     session.EntryID   `json:"id"`
	Kind   session.EntryKind `json:"kind,omitempty" doc:"Absent for a prompt, a reply or a tool result."`
	Role   llm.Role          `json:"role,omitempty"`
	Type   string            `json:"type,omitempty"`
	Pinned bool              `json:"pinned,omitzero"`
	Tokens int               `json:"tokens" doc:"An estimate."`
}

func contextEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "ctx.cwd", Untrusted: api.ReadFiles,
			Doc:  "Returns the working directory.",
			Func: func(c *api.Call) string { return c.Config.Dir },
		},
		{
			Name: "ctx.has_ui", Untrusted: api.Open,
			Doc:  "Returns whether a user is there to answer dialogs.",
			Func: func(c *api.Call) bool { return c.Scope.CanAsk() },
		},
		{
			Name: "ctx.model", Untrusted: api.History, Func: currentModel,
			Doc: "Returns the session's model, or nil if it has none yet.",
		},
		{
			Name: "ctx.models", Untrusted: api.History,
			Doc:  "Lists the models that can be used.",
			Func: func(c *api.Call) []llm.Model { return extension.Of(c).Models().Models() },
		},
		{
			Name: "ctx.system_prompt", Untrusted: api.History, Func: currentSystemPrompt,
			Doc: "Returns the system prompt of the last request, or else of the next.",
		},
		{
			Name: "ctx.context_usage", Untrusted: api.History, Func: fromSnapshot(contextUsage),
			Doc: "Returns how full the context is.",
		},
		{Name: "ctx.session", Untrusted: api.History, Doc: "Describes the session.", Func: fromSnapshot(sessionInfo)},
		{
			Name: "ctx.is_idle", Untrusted: api.History, Func: fromSnapshot(isIdle),
			Doc: "Returns whether the agent has nothing running.",
		},
		{
			Name: "ctx.work", Func: fromSnapshot(func(now *session.Snapshot) []session.Work { return now.Work }),
			Doc: "Lists the unfinished work, including any that a crash interrupted.",
		},
		{
			Name: "ctx.abandon", Func: abandon,
			Doc: "Ends the work that a crash interrupted, if there is any. Each of its calls gets a result.",
		},
		{
			Name: "ctx.has_pending_messages", Untrusted: api.History, Func: fromSnapshot(hasPending),
			Doc: "Returns whether prompts wait in the queue.",
		},
	}
}

func historyEntries() []api.Entry {
	positions := []string{"first?", "last?"}
	return []api.Entry{
		{
			Name: "ctx.branch", Untrusted: api.History, Params: []string{"page?"}, Func: branch, Fails: true,
			Doc: "Returns a page of history, oldest first. " +
				"For the page before it, ask again from its first entry's parent.",
		},
		{
			Name: "ctx.tree", Untrusted: api.History, Func: tree,
			Doc: "Outlines every entry of every branch. It reads the whole session file.",
		},
		{
			Name: "ctx.tree_rows", Untrusted: api.History, Params: []string{"only?"}, Func: treeRows,
			Doc: "Lays out ctx.tree depth first, for drawing. With a list of ids, it shows only those entries.",
		},
		{
			Name: "ctx.export", Params: []string{`format "md"|"html"|"jsonl"|"json"`}, Fails: true,
			Doc: "Returns the session in one of smith's own formats.",
			Func: func(c *api.Call, format string) (string, error) {
				var text strings.Builder
				err := export.Write(c.Ctx, &text, c.Scope.Session(), format)
				return text.String(), err
			},
		},
		{
			Name: "ctx.outline", Untrusted: api.History, Func: outline,
			Doc: "Outlines the entries of the context, or those that are to be summarised.",
		},
		{
			Name: "ctx.entries", Params: positions, Untrusted: api.History,
			Doc: "Returns the entries that ctx.outline lists, by position from 1. " +
				"A negative position counts from the end.",
			Func: func(c *api.Call, first, last int) []*session.Entry { return between(entriesOf(c), first, last) },
		},
		{
			Name: "ctx.messages", Params: positions, Untrusted: api.History, Func: messages,
			Doc: "In the events before a request, returns its messages, by position as for ctx.entries.",
		},
	}
}

func workEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "ctx.tool_call_id", Untrusted: api.Open, Func: toolCallID,
			Doc: "In a tool, returns the model's id for the call.",
		},
		{
			Name: "ctx.progress", Params: []string{"text", "details?"}, Untrusted: api.Open,
			Doc: "Shows the progress of a tool or a command, replacing what it showed before.",
			Func: func(c *api.Call, text string, details json.RawMessage) {
				filter := extension.Secrets(c)
				c.Scope.Progress(api.LimitText(filter.Mask(text)), extension.MaskJSON(filter, details))
			},
		},
		{
			Name: "ctx.aborted", Untrusted: api.Open,
			Doc:  "Returns whether the work has been aborted. A function that waits raises an error then.",
			Func: func(c *api.Call) bool { return c.Ctx.Err() != nil },
		},
		{
			Name: "ctx.abort", Func: abort,
			Doc: "Aborts all running work. A command waits until that has ended, and then continues; a tool or a " +
				"handler is aborted with the rest.",
		},
		{
			Name: "ctx.fail", Params: []string{"message"}, Func: extension.Fail,
			Doc: "Has a command end as a failure, but keeps its changes to state, which returning an error would not.",
		},
		{
			Name: "ctx.shutdown", Doc: "Asks the frontend to exit.",
			Func: extension.Exit,
		},
		{
			Name: "ctx.compact", Params: []string{"instructions?"}, Fails: true, Func: compact,
			Doc: "Compacts the context. In a command, waits until that is done.",
		},
	}
}

// fromSnapshot makes an entry of a function of the session as it is now.
func fromSnapshot[T any](read func(*session.Snapshot) T) func(*api.Call) (T, error) {
	return func(c *api.Call) (value T, err error) {
		now, err := snapshot(c)
		if err == nil {
			value = read(now)
		}
		return value, err
	}
}

func currentModel(c *api.Call) *llm.Model {
	if model := c.Scope.Model(); model.ID != "" {
		return &model
	}
	return nil
}

func currentSystemPrompt(c *api.Call) string {
	if text := c.Scope.SystemPrompt(); text != "" {
		return text
	}
	return extension.Of(c).Prompt.Build(c, extension.Of(c).Tools.Active(c.Scope), nil)
}

func contextUsage(now *session.Snapshot) ContextUsage {
	usage := ContextUsage{Tokens: now.ContextTokens, ContextWindow: now.Model.ContextWindow}
	if usage.ContextWindow > 0 {
		usage.Percent = 100 * float64(usage.Tokens) / float64(usage.ContextWindow)
	}
	return usage
}

func sessionInfo(now *session.Snapshot) SessionInfo {
	return SessionInfo{now.Info, now.Leaf, now.Settings, now.Usage}
}

// agentWork lists the prompts and compactions that have a status.
func agentWork(now *session.Snapshot, status session.Status) []session.WorkID {
	var ids []session.WorkID
	for i := range now.Work {
		work := &now.Work[i]
		if work.Status == status && (work.Kind == session.PromptWork || work.Kind == session.CompactionWork) {
			ids = append(ids, work.ID)
		}
	}
	return ids
}

func isIdle(now *session.Snapshot) bool     { return len(agentWork(now, session.Running)) == 0 }
func hasPending(now *session.Snapshot) bool { return len(agentWork(now, session.Pending)) > 0 }

func abandon(c *api.Call) error {
	now, err := snapshot(c)
	if err == nil && len(agentWork(now, session.Waiting)) > 0 {
		_, err = act(c, session.Action{Kind: session.Abandon})
	}
	return err
}

func branch(c *api.Call, page session.Page) ([]*session.Entry, error) {
	view, err := c.Scope.Session().Inspect(c.Ctx, session.Query{Entries: &page})
	return view.Entries, err
}

func tree(c *api.Call) ([]session.Node, error) {
	view, err := c.Scope.Session().Inspect(c.Ctx, session.Query{Tree: true})
	return view.Tree, err
}

func treeRows(c *api.Call, only []session.EntryID) ([]transcript.TreeRow, error) {
	view, err := c.Scope.Session().Inspect(c.Ctx, session.Query{Tree: true, Snapshot: true})
	if err != nil {
		return nil, err
	}
	layout := transcript.Layout{Leaf: view.Snapshot.Leaf}
	if only != nil {
		slices.Sort(only)
		layout.Keep = func(node *session.Node) bool {
			_, found := slices.BinarySearch(only, node.ID)
			return found
		}
	}
	return transcript.Outline(view.Tree, layout), nil
}

func entriesOf(c *api.Call) []*session.Entry {
	if c.ToSummarize != nil {
		return c.ToSummarize
	}
	return c.Scope.Context()
}

func outline(c *api.Call) []EntryOutline {
	entries := entriesOf(c)
	outlines := make([]EntryOutline, len(entries))
	for i, entry := range entries {
		outlines[i] = EntryOutline{
			ID:     entry.ID,
			Kind:   entry.Kind,
			Type:   entry.Type,
			Pinned: entry.Pinned,
			Tokens: session.EstimateTokens(entry.Message),
		}
		if entry.Message != nil {
			outlines[i].Role = entry.Message.Role
		}
	}
	return outlines
}

// between takes items by their positions from 1. Zero is either end.
func between[T any](items []T, first, last int) []T {
	if first < 0 {
		first += len(items) + 1
	}
	if last < 0 {
		last += len(items) + 1
	} else if last == 0 {
		last = len(items)
	}
	first, last = max(first, 1), min(last, len(items))
	if first > last {
		return nil
	}
	return items[first-1 : last]
}

func messages(c *api.Call, first, last int) ([]*llm.Message, error) {
	if c.Messages == nil {
		return nil, errors.New("no request is being prepared; use ctx.entries")
	}
	return between(c.Messages(), first, last), nil
}

func toolCallID(c *api.Call) *string {
	if c.Tool != nil && c.Tool.ID != "" {
		return &c.Tool.ID
	}
	return nil
}

// abort returns once the abort has reached its caller, so that nothing that the
// caller was holding up can begin. It cannot wait for the caller to end.
func abort(c *api.Call) {
	if c.Command != nil {
		_ = host.AbortOthers(c.Ctx, c.Scope) // it fails only once the command or the session is over
		return
	}
	target := c.Scope.Session()
	done := make(chan struct{})
	started := extension.Of(c).Go(func(ctx context.Context) {
		defer close(done)
		_ = target.Abort(ctx) // it fails only once the session is closed
	})
	if started {
		select {
		case <-done:
		case <-c.Ctx.Done():
		}
	}
}

func compact(c *api.Call, instructions string) error {
	receipt, err := act(c, session.Action{Kind: session.Compact, Text: api.LimitText(instructions)})
	if err != nil || c.Command == nil {
		return err
	}
	_, err = extension.Await(c, c.Scope.Session(), receipt)
	return err
}

func snapshot(c *api.Call) (*session.Snapshot, error) { return session.Now(c.Ctx, c.Scope.Session()) }
