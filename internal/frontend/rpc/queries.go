package rpc

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func (r *request) state(ctx context.Context) (any, error) {
	view, err := r.Inspect(ctx, session.Query{Snapshot: true, Context: true})
	if err != nil {
		return nil, err
	}
	now := view.Snapshot
	messages, queued, compacting := 0, 0, false
	for _, entry := range view.Context {
		if entry.Message != nil && entry.Kind != session.EditEntry {
			messages++
		}
	}
	for _, work := range now.Work {
		if work.IsQueued() {
			queued++
		} else if work.Kind == session.CompactionWork && work.Status == session.Running {
			compacting = true
		}
	}
	return object{
		"model", jsonenc.NonZero(pijson.FromModel(now.Model)),
		"thinkingLevel", thinkingOf(now),
		"isStreaming", slices.ContainsFunc(now.Work, transcript.IsRunningPrompt),
		"isCompacting", compacting,
		"steeringMode", cmp.Or(now.Settings.SteeringMode, session.OneAtATime),
		"followUpMode", cmp.Or(now.Settings.FollowUpMode, session.OneAtATime),
		"sessionFile", jsonenc.NonZero(now.Info.Path),
		"sessionId", now.Info.ID,
		"sessionName", jsonenc.NonZero(now.Info.Name),
		"autoCompactionEnabled", now.Settings.AutoCompaction.Or(!r.conn.NoCompaction),
		"messageCount", messages,
		"pendingMessageCount", queued,
		"cursor", now.Cursor,
	}, nil
}

// unorderedObject is for a response of any size or depth. encoding/json would parse an
// object's bytes again, and refuse them if they nest as deep as a long branch.
type unorderedObject = map[string]any

func (r *request) messages(ctx context.Context) (any, error) {
	view, err := r.Inspect(ctx, session.Query{Context: true})
	messages, itemize := []*pijson.Message{}, itemizer(ctx, r)
	for _, entry := range view.Context {
		if m := pijson.MessageOf(entry); m != nil {
			itemize(m)
			messages = append(messages, m)
		}
	}
	return unorderedObject{"messages": messages}, err
}

func (r *request) lastText(ctx context.Context) (any, error) {
	view, err := r.Inspect(ctx, session.Query{Context: true})
	for _, entry := range slices.Backward(view.Context) {
		if entry.Kind == session.MessageEntry && entry.Message.Role == llm.Assistant {
			if text := strings.TrimSpace(entry.Message.Answer()); text != "" {
				return object{"text", text}, err
			}
		}
	}
	return object{"text", null()}, err
}

// history is the entries of every branch, in the order that they were made.
type history struct {
	*session.Snapshot
	nodes   []session.Node
	entries []*session.Entry
}

// history reads the entries after one, or with zero all of them.
func (r *request) history(ctx context.Context, since session.EntryID) (h history, err error) {
	view, err := r.Inspect(ctx, session.Query{Tree: true, Snapshot: true})
	if err != nil {
		return h, err
	}
	at := slices.IndexFunc(view.Tree, func(node session.Node) bool { return node.ID == since })
	if at < 0 && since != 0 {
		return h, session.Errorf(session.ErrInvalid, "there is no entry %s", since)
	}
	h = history{Snapshot: view.Snapshot, nodes: view.Tree[at+1:]}
	h.entries, err = transcript.Collect(transcript.Entries(ctx, r, h.nodes))
	return h, err
}

func (r *request) entries(ctx context.Context) (any, error) {
	h, err := r.history(ctx, r.Since)
	if err != nil {
		return nil, err
	}
	entries, itemize := make([]*pijson.Entry, len(h.entries)), itemizer(ctx, r, h.Model)
	for i, entry := range h.entries {
		entries[i] = pijson.FromEntry(entry)
		itemize(entries[i].Message)
	}
	return unorderedObject{"entries": entries, "leafId": pijson.FromID(h.Leaf)}, nil
}

type treeNode struct {
	Entry    *pijson.Entry `json:"entry"`
	Children []*treeNode   `json:"children"`
	Label    string        `json:"label,omitzero"`
}

func (r *request) tree(ctx context.Context) (any, error) {
	h, err := r.history(ctx, 0)
	if err != nil {
		return nil, err
	}
	root, nodes := &treeNode{Children: []*treeNode{}}, map[session.EntryID]*treeNode{}
	itemize := itemizer(ctx, r, h.Model)
	for i, entry := range h.entries {
		nodes[entry.ID] = &treeNode{pijson.FromEntry(entry), []*treeNode{}, h.nodes[i].Label}
		itemize(nodes[entry.ID].Entry.Message)
		parent := cmp.Or(nodes[entry.Parent], root)
		parent.Children = append(parent.Children, nodes[entry.ID])
	}
	return unorderedObject{"tree": root.Children, "leafId": pijson.FromID(h.Leaf)}, nil
}

func (r *request) forkMessages(ctx context.Context) (any, error) {
	h, err := r.history(ctx, 0)
	if err != nil {
		return nil, err
	}
	prompts := []object{}
	for _, entry := range h.entries {
		if entry.IsPrompt() {
			prompts = append(prompts, object{"entryId", entry.ID, "text", entry.Message.Text()})
		}
	}
	return object{"messages", prompts}, nil
}

func (r *request) stats(ctx context.Context) (any, error) {
	h, err := r.history(ctx, 0)
	if err != nil {
		return nil, err
	}
	count, calls := map[llm.Role]int{}, 0
	for _, entry := range h.entries {
		if entry.Kind == session.MessageEntry {
			count[entry.Message.Role]++
			calls += len(entry.Message.Calls())
		}
	}
	var contextUsage any
	if window := h.Model.ContextWindow; window > 0 {
		contextUsage = object{
			"tokens", h.ContextTokens,
			"contextWindow", window,
			"percent", 100 * float64(h.ContextTokens) / float64(window),
		}
	}
	u := h.Usage
	return object{
		"sessionFile", jsonenc.NonZero(h.Info.Path),
		"sessionId", h.Info.ID,
		"userMessages", count[llm.User],
		"assistantMessages", count[llm.Assistant],
		"toolCalls", calls,
		"toolResults", count[llm.ToolResult],
		"totalMessages", count[llm.User] + count[llm.Assistant] + count[llm.ToolResult],
		"tokens", object{
			"input", u.Input,
			"output", u.Output,
			"cacheRead", u.CacheRead,
			"cacheWrite", u.CacheWrite,
			"total", u.Tokens(),
		},
		"cost", u.Cost,
		"contextUsage", contextUsage,
	}, nil
}
