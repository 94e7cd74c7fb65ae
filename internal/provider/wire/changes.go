package wire

import (
	"slices"
	"strings"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

// ChangeFormat is a [Format] that can add and remove tools in mid-conversation,
// for a target that [Target.TakesChanges]. Its Head is given a request with a
// Prefix only when changes are to be sent that way.
type ChangeFormat interface {
	// Change returns the list items for a change: the text that announces new
	// instructions, which may be empty, and tools whose schemas are fit to send.
	Change(text string, added []llm.Tool, removed []string) []jsonenc.Object
}

// TakesChanges reports whether the model can be given a tool without a new tool list.
func (t *Target) TakesChanges() bool {
	return t.Wire == llm.AnthropicMessages && t.Compat.ToolChanges ||
		t.Wire == llm.OpenAIResponses && t.Compat.AdditionalTools
}

// changeRole marks a message that stands for changes in a transcript.
const changeRole llm.Role = "system"

// quotedChars is enough of a withdrawn line for the model to recognize it.
const quotedChars = 100

// withChanges returns a request as it is sent: with the system prompt that its
// context began with, and a message for each change. Where the wire cannot change
// tools, the list is the present one. stale counts the replies whose reasoning
// the model would refuse, because what came before them is no longer the same.
func (t *transcript) withChanges(req *llm.Request) (sent llm.Request, stale int) {
	sent = *req
	prefix := req.Prefix
	if prefix == nil {
		return sent, 0
	}
	// Messages wants a tool that is not deferred.
	native := t.target.TakesChanges() && len(prefix.Tools) > 0
	sent.System, sent.Tools, stale = prefix.System, prefix.Tools, prefix.Stale
	if !native {
		sent.Prefix = nil
		for _, change := range prefix.Changes {
			if change.HasTools() {
				sent.Tools, stale = change.Apply(sent.Tools), change.Replies
			}
		}
	}
	if len(prefix.Changes) > 0 {
		sent.Messages = t.insertChanges(req.Messages, prefix.Changes, native)
	} else {
		clear(t.changeMessages)
		clear(t.changes)
	}
	if !t.target.Compat.BoundThinking {
		stale = 0
	}
	return sent, stale
}

func (t *transcript) insertChanges(messages []*llm.Message, changes []llm.PlacedChange, native bool) []*llm.Message {
	all := make([]*llm.Message, 0, len(messages)+len(changes))
	insertUpTo := func(replies int) {
		for ; len(changes) > 0 && changes[0].Replies <= replies; changes = changes[1:] {
			if m := t.changeMessage(changes[0].Change, native); m != nil {
				all = append(all, m)
			}
		}
	}
	last, replies := changes[len(changes)-1].Replies, 0
	for _, m := range messages {
		if m.Role == llm.Assistant {
			insertUpTo(replies)
			replies++
		}
		all = append(all, m)
	}
	insertUpTo(last)
	return all
}

// changeMessage returns the same message for a change each time, so that it is
// encoded once. It is nil if there is nothing to say.
func (t *transcript) changeMessage(change *llm.Change, native bool) *llm.Message {
	m, known := t.changeMessages[change]
	if known {
		return m
	}
	if text := describeLines(change); native {
		m = llm.TextMessage(changeRole, text)
		t.changes[m] = change
	} else if text != "" {
		m = llm.TextMessage(llm.User, "<system-update>\n"+text+"\n</system-update>")
	}
	t.changeMessages[change] = m
	return m
}

func describeLines(change *llm.Change) string {
	var lines []string
	if len(change.RemovedLines) > 0 {
		lines = append(lines, "These lines of your system prompt no longer hold:")
		for _, line := range change.RemovedLines {
			lines = append(lines, "> "+plain.Excerpt(line, quotedChars))
		}
		lines = append(lines, "")
	}
	if len(change.AddedLines) > 0 {
		lines = append(append(lines, "Your system prompt now also says:"), change.AddedLines...)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// changeItems encodes the changes that came between two replies as one.
func (t *transcript) changeItems(messages []*llm.Message) []jsonenc.Object {
	var texts, removed []string
	var added []llm.Tool
	drop := func(name string) {
		added = slices.DeleteFunc(added, func(tool llm.Tool) bool { return tool.Name == name })
		removed = slices.DeleteFunc(removed, func(other string) bool { return other == name })
	}
	for _, m := range messages {
		texts = append(texts, m.Text())
		for _, name := range t.changes[m].RemovedTools {
			drop(name)
			if t.offers(name) {
				removed = append(removed, name)
			}
		}
		for _, tool := range t.changes[m].AddedTools {
			drop(tool.Name)
			tool.Parameters = t.target.schema(tool.Parameters)
			added = append(added, tool)
		}
	}
	text := strings.TrimSpace(strings.Join(texts, "\n\n"))
	if text == "" && len(added)+len(removed) == 0 {
		return nil
	}
	return t.format.(ChangeFormat).Change(text, added, removed)
}

// offers reports whether the model has a tool after the messages encoded so far.
func (t *transcript) offers(name string) bool {
	named := func(tool llm.Tool) bool { return tool.Name == name }
	for _, m := range slices.Backward(t.messages) {
		switch change := t.changes[m]; {
		case change == nil:
		case slices.ContainsFunc(change.AddedTools, named):
			return true
		case slices.Contains(change.RemovedTools, name):
			return false
		}
	}
	return slices.ContainsFunc(t.given, named)
}
