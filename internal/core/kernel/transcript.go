package kernel

import (
	"slices"
	"strings"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Transcript is a context as a model may be sent it.
type Transcript struct {
	Messages []*llm.Message
	// Sources holds the entry behind each message, or zero for a stand-in.
	Sources []session.EntryID
}

const standInResult = "No result was recorded for this call. Its outcome is unknown: check before you repeat it."

// NewTranscript applies edits, drops what cannot be sent, and puts a result
// directly after every call, in call order, whatever order history has them in.
func NewTranscript(context []*session.Entry) Transcript {
	t := emptyTranscript(len(context))
	edits := map[session.EntryID]*llm.Message{}
	for _, entry := range context {
		if entry.Kind == session.EditEntry {
			edits[entry.Target] = entry.Message
		}
	}
	for _, entry := range context {
		message, edited := edits[entry.ID]
		if !edited {
			message = entry.Message
		}
		if entry.Kind != session.EditEntry && entry.Kind != session.CustomEntry {
			t.add(message, entry.ID)
		}
	}
	return t.paired()
}

// MakeSendable does the same for messages that are not from history.
func MakeSendable(messages []*llm.Message) []*llm.Message {
	return Transcript{messages, make([]session.EntryID, len(messages))}.paired().Messages
}

func emptyTranscript(room int) Transcript {
	return Transcript{make([]*llm.Message, 0, room), make([]session.EntryID, 0, room)}
}

func (t *Transcript) add(message *llm.Message, source session.EntryID) {
	t.Messages, t.Sources = append(t.Messages, message), append(t.Sources, source)
}

// Patched returns the transcript with a hook's splices applied, and made sendable again.
func (t Transcript) Patched(patch []session.Splice) Transcript {
	if len(patch) == 0 {
		return t
	}
	for _, splice := range patch {
		from := min(max(splice.At, 0), len(t.Messages))
		to := from + min(max(splice.Delete, 0), len(t.Messages)-from)
		t.Messages = slices.Concat(t.Messages[:from], splice.Insert, t.Messages[to:])
		t.Sources = slices.Concat(t.Sources[:from], make([]session.EntryID, len(splice.Insert)), t.Sources[to:])
	}
	return t.paired()
}

// paired returns the sendable messages, with one result after each call.
func (t Transcript) paired() Transcript {
	out := emptyTranscript(len(t.Messages))
	var results []int
	for i, message := range t.Messages {
		if !Sendable(message) || message.Role == llm.ToolResult {
			continue
		}
		out.add(message, t.Sources[i])
		if message.Role != llm.Assistant {
			continue
		}
		results = t.resultsAfter(i, results[:0])
		for j := range message.Content {
			call := &message.Content[j]
			if call.Type != llm.ToolCall {
				continue
			}
			if k := slices.IndexFunc(results, func(r int) bool { return t.Messages[r].CallID == call.ID }); k >= 0 {
				out.add(t.Messages[results[k]], t.Sources[results[k]])
				results = slices.Delete(results, k, k+1)
			} else {
				out.add(ErrorResult(call.ID, call.Name, standInResult), 0)
			}
		}
	}
	return out
}

// resultsAfter appends the places of the tool results between a reply and the next.
func (t Transcript) resultsAfter(reply int, places []int) []int {
	for i := reply + 1; i < len(t.Messages); i++ {
		switch message := t.Messages[i]; {
		case !Sendable(message):
		case message.Role == llm.Assistant:
			return places
		case message.Role == llm.ToolResult:
			places = append(places, i)
		}
	}
	return places
}

// ErrorResult returns a call's result that says why it has no other.
func ErrorResult(callID, tool, text string) *llm.Message {
	message := llm.TextMessage(llm.ToolResult, text)
	message.CallID, message.ToolName, message.IsError = callID, tool, true
	return message
}

// Sendable reports whether a message may go to a model: it says something, and
// is not a reply that broke off.
func Sendable(m *llm.Message) bool {
	if m == nil || m.Stop.BrokeOff() {
		return false
	}
	if m.Role == llm.ToolResult { // first, since reading every result's text for each request is slow
		return true
	}
	for i := range m.Content {
		block := &m.Content[i]
		if block.Type == llm.ToolCall || block.Type == llm.Image ||
			block.Type == llm.Text && strings.TrimSpace(block.Text) != "" {
			return true
		}
	}
	return false
}

// Edits holds the edits that a walk from the newest entry to the oldest has passed.
type Edits map[session.EntryID]*llm.Message

// Apply returns the message that the model gets for the walk's next entry, if any.
func (e Edits) Apply(entry *session.Entry) *llm.Message {
	if entry.Kind == session.EditEntry {
		if _, newer := e[entry.Target]; !newer {
			e[entry.Target] = entry.Message
		}
		return nil
	}
	if message, edited := e[entry.ID]; edited {
		return message
	}
	return entry.Message
}

// ContextTokens is the size of the next request: the provider's last count,
// and an estimate of what came after it.
func (s *State) ContextTokens() int {
	// A count from before the compaction is of a context that is gone.
	compaction := s.Compaction()
	tokens, edits := 0, Edits{}
	for _, entry := range slices.Backward(s.Context) {
		message := edits.Apply(entry)
		if !Sendable(message) {
			continue
		}
		if message.Role == llm.Assistant && message.Usage != nil && message.Usage.Tokens() > 0 &&
			entry.ID > compaction {
			return tokens + message.Usage.Tokens()
		}
		tokens += session.EstimateTokens(message)
	}
	tokens += session.EstimateTokens(llm.TextMessage(llm.User, s.RoundConfig.System))
	for _, tool := range s.RoundConfig.Tools {
		tokens += session.EstimateTokens(llm.TextMessage(llm.User, tool.Description+string(tool.Parameters)))
	}
	return tokens
}
