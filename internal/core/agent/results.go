package agent

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// awaitingResults returns the position of the last reply if the model has yet to
// see its results, and else the length of the context.
func awaitingResults(context []*session.Entry) int {
	answered := false
	for i, entry := range slices.Backward(context) {
		switch {
		case entry.Kind != session.MessageEntry || !kernel.Sendable(entry.Message):
		case entry.Message.Role == llm.ToolResult:
			answered = true
		case entry.Message.Role == llm.Assistant && answered:
			return i
		case entry.Message.Role == llm.Assistant:
			return len(context)
		}
	}
	return len(context)
}

// unseenResult is a result of the last reply, and its size as it would now be sent.
type unseenResult struct {
	*session.Entry
	tokens int
}

// minResultTokens is the least that a result is cut to: a few lines, and a note that says so.
const minResultTokens = 100

// FitResults returns the edits that cut the last reply's results to a size that a
// context window can hold. Compaction cannot make that room, since it leaves those
// results alone. History keeps them whole. A window of 0 is unknown.
func FitResults(s *kernel.State, window int, mayCompact bool) []session.Entry {
	reply := awaitingResults(s.Context)
	var results []unseenResult
	for _, entry := range s.Context[reply:] {
		isTarget := func(r unseenResult) bool { return entry.Kind == session.EditEntry && r.ID == entry.Target }
		if entry.Kind == session.MessageEntry && entry.Message != nil && entry.Message.Role == llm.ToolResult {
			results = append(results, unseenResult{entry, session.EstimateTokens(entry.Message)})
		} else if at := slices.IndexFunc(results, isTarget); at >= 0 {
			results[at].tokens = session.EstimateTokens(entry.Message)
		}
	}
	total := 0
	for _, result := range results {
		total += result.tokens
	}
	if total <= minResultTokens {
		return nil
	}
	room := math.MaxInt32
	if window > 0 {
		others := s.ContextTokens() - total
		if mayCompact {
			others = tokensAfterCompaction(s, reply) - total
		}
		// The estimate takes four bytes for a token, and code has about three.
		room = max((window-min(window/4, limits.ReplyTokens)-others)*3/4, (window-others)/2)
	}
	// A provider that refuses the request knows better. The first time, old history may be to blame.
	if s.Run.Overflows == 1 {
		room /= 2
	} else if s.Run.Overflows > 1 && s.Run.Compacted {
		room = min(room, total/4)
	}
	if total <= room {
		return nil
	}
	return share(results, room)
}

// tokensAfterCompaction estimates what no compaction removes.
func tokensAfterCompaction(s *kernel.State, reply int) int {
	var kept []*session.Entry
	hasPrompt := false
	for _, entry := range slices.Backward(s.Context[:reply]) {
		if entry.Pinned || entry.Kind == session.CompactionEntry || entry.IsPrompt() && !hasPrompt {
			kept = append(kept, entry)
			hasPrompt = hasPrompt || entry.IsPrompt()
		}
	}
	roundConfig := kernel.State{RoundConfig: s.RoundConfig}
	return roundConfig.ContextTokens() + tokensOf(append(kept, s.Context[reply:]...))
}

// share gives each result an equal part of the room. What the small ones leave goes to the large.
func share(results []unseenResult, room int) (edits []session.Entry) {
	slices.SortStableFunc(results, func(a, b unseenResult) int { return cmp.Compare(a.tokens, b.tokens) })
	for i, result := range results {
		if part := max(room/(len(results)-i), minResultTokens); result.tokens > part {
			cut := cutResult(result.Message, part, len(results) == 1)
			if tokens := session.EstimateTokens(cut); tokens < result.tokens {
				edits = append(edits,
					session.Entry{Kind: session.EditEntry, Target: result.ID, Message: cut, Hidden: true})
				result.tokens = tokens
			}
		}
		room -= result.tokens
	}
	return edits
}

const cutAdvice = "left out to fit the context window. Ask for less at a time to see the rest."

// cutResult shortens a result to about the given size. The only result of a reply
// keeps one image in any case, or the model would have no way to see it.
func cutResult(original *llm.Message, tokens int, keepImage bool) *llm.Message {
	var texts []string
	var images []llm.Block
	leftOut := 0
	for _, block := range original.Content {
		cost := session.EstimateTokens(&llm.Message{Content: []llm.Block{block}})
		switch {
		case block.Type != llm.Image:
			texts = append(texts, block.Text)
		case cost <= tokens || keepImage && len(images) == 0:
			images = append(images, block)
			tokens -= cost
		default:
			leftOut++
		}
	}
	const tokenBytes, noteBytes = 4, 200
	text := cutMiddle(strings.Join(texts, "\n"), max(tokens, minResultTokens)*tokenBytes-noteBytes)
	if leftOut > 0 {
		text += fmt.Sprintf("\n[%d of this result's images: %s]", leftOut, cutAdvice)
	}
	cut := *original
	cut.Content, cut.Details = append([]llm.Block{{Type: llm.Text, Text: text}}, images...), nil
	return &cut
}

// cutMiddle keeps the start of a text and its end, which has a command's errors and a tool's notes.
func cutMiddle(text string, size int) string {
	if len(text) <= size {
		return text
	}
	head, tail := text[:size*2/3], text[len(text)-size/3:]
	if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
		head = head[:end+1]
	}
	if end := strings.IndexByte(tail, '\n'); end >= 0 && end < len(tail)/2 {
		tail = tail[end+1:]
	}
	middle := text[len(head) : len(text)-len(tail)]
	first := strings.Count(head, "\n") + 1
	last := first + strings.Count(strings.TrimSuffix(middle, "\n"), "\n")
	note := fmt.Sprintf("\n[%d bytes, in lines %d-%d of this result: %s]\n", len(middle), first, last, cutAdvice)
	return strings.ToValidUTF8(strings.TrimSuffix(head, "\n")+note+tail, "")
}
