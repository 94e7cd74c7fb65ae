package agent

import (
	"reflect"
	"slices"
	"strings"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// keepPrefix records how the round config differs from what the model has been told,
// as an entry, so that the start of the request stays as it was. Where that start
// is lost anyway, it asks for a new prefix. The digest is left to the caller.
func (s *step) keepPrefix(model string) *kernel.Requested {
	requested := &kernel.Requested{}
	if model != s.Prefix.Model {
		requested.Model = model
	}
	earlier := s.changes()
	change := difference(&s.Prefix, earlier, s.RoundConfig)
	switch {
	case s.Prefix.Since == 0, s.Prefix.Compaction != s.Compaction(),
		requested.Model != "" && (change != nil || len(earlier) > 0),
		// The opening line says who the model is, which a later message cannot take back.
		change != nil && slices.Contains(change.RemovedLines, firstLine(s.Prefix.System)):
		requested.NewPrefix = true
	case change != nil:
		s.append(session.Entry{Kind: session.CustomEntry, Type: session.ChangeType, Hidden: true, Change: change})
	}
	return requested
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// changes returns the context's entries that have changed the present prefix.
func (s *step) changes() (entries []*session.Entry) {
	for _, entry := range s.Context {
		if entry.Change != nil && entry.ID >= s.Prefix.Since {
			entries = append(entries, entry)
		}
	}
	return entries
}

// difference returns what a round config has that differs from a prefix and its changes, or nil.
func difference(prefix *kernel.Prefix, earlier []*session.Entry, now kernel.RoundConfig) *llm.Change {
	var change llm.Change
	if len(earlier) > 0 || prefix.System != now.System {
		sent := strings.Split(prefix.System, "\n")
		for _, entry := range earlier {
			sent = append(linesWithout(sent, entry.Change.RemovedLines), entry.Change.AddedLines...)
		}
		lines := strings.Split(now.System, "\n")
		change.AddedLines, change.RemovedLines = linesWithout(lines, sent), linesWithout(sent, lines)
	}
	tools := make(map[string]*llm.Tool, len(now.Tools))
	declare := func(list []llm.Tool) {
		for i := range list {
			tools[list[i].Name] = &list[i]
		}
	}
	declare(prefix.Tools)
	for _, entry := range earlier {
		for _, name := range entry.Change.RemovedTools {
			delete(tools, name)
		}
		declare(entry.Change.AddedTools)
	}
	for i := range now.Tools {
		tool := &now.Tools[i]
		if !reflect.DeepEqual(tools[tool.Name], tool) {
			change.AddedTools = append(change.AddedTools, *tool)
		}
		delete(tools, tool.Name)
	}
	for name := range tools {
		change.RemovedTools = append(change.RemovedTools, name)
	}
	slices.Sort(change.RemovedTools)
	if !change.HasTools() && len(change.AddedLines)+len(change.RemovedLines) == 0 {
		return nil
	}
	return &change
}

// linesWithout takes each of others out of lines once, and drops the blank ones.
func linesWithout(lines, others []string) (rest []string) {
	counts := make(map[string]int, len(others))
	for _, line := range others {
		counts[line]++
	}
	for _, line := range lines {
		if counts[line]--; counts[line] < 0 && strings.TrimSpace(line) != "" {
			rest = append(rest, line)
		}
	}
	return rest
}

// describePrefix places the changes by counting replies, so that they keep their
// places when a plugin adds or replaces messages.
func (s *step) describePrefix(transcript kernel.Transcript) *llm.Prefix {
	next, replies := 0, 0
	repliesBefore := func(id session.EntryID) int {
		for ; next < len(transcript.Sources) && transcript.Sources[next] < id; next++ {
			if transcript.Messages[next].Role == llm.Assistant {
				replies++
			}
		}
		return replies
	}
	prefix := &llm.Prefix{System: s.Prefix.System, Tools: s.Prefix.Tools, Stale: repliesBefore(s.Prefix.Since)}
	for _, entry := range s.changes() {
		prefix.Changes = append(prefix.Changes,
			llm.PlacedChange{Change: entry.Change, Replies: repliesBefore(entry.ID)})
	}
	return prefix
}
