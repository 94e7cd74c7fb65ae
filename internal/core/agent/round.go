package agent

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func (s *step) planned(in *kernel.Planned) {
	round := *s.Find(in.Round)
	s.Run.Settles = s.Run.Settles || in.Settles
	switch {
	case s.Run.Aborting:
		s.close(round, session.Outcome{Result: session.Aborted})
	case in.Error != "":
		s.fail(round, session.Outcome{Result: session.Failed, Error: in.Error, Limit: in.Limit})
	case in.Stop:
		s.appendAll(in.Notes)
		s.close(round, done())
		s.endRun(s.answered())
	case s.Limits.MaxTurns > 0 && s.Run.Rounds >= s.Limits.MaxTurns:
		failure := failed("stopped at the limit of %d turns (--max-turns); send another prompt to continue",
			s.Limits.MaxTurns)
		failure.Limit = session.TurnLimit
		s.fail(round, failure)
	case in.Compact:
		s.appendAll(in.Notes)
		s.close(round, done())
		s.compactLater("threshold", round.Owner)
	default:
		s.request(round, in)
	}
	s.advance()
}

// fail ends a round and its run together.
func (s *step) fail(round session.Work, outcome session.Outcome) {
	s.close(round, session.Outcome{Result: outcome.Result})
	s.endRun(outcome)
}

// answered is the outcome of a run that ends well, with its last reply.
func (s *step) answered() session.Outcome {
	outcome := done()
	for _, entry := range slices.Backward(s.Context) {
		if entry.IsPrompt() {
			break
		}
		if entry.Kind == session.MessageEntry && entry.Message.Role == llm.Assistant {
			outcome.Answer = entry.ID
			break
		}
	}
	return outcome
}

func (s *step) request(round session.Work, in *kernel.Planned) {
	// The patch counts messages as they were when the plugins saw them. All
	// that has been appended since lies after those.
	s.appendAll(in.Notes)
	history := kernel.NewTranscript(s.Context)
	transcript := history.Patched(in.Patch)
	if len(transcript.Messages) == 0 {
		s.fail(round, failed("a plugin removed every message from the request; fix or remove that plugin"))
		return
	}
	request := Request{
		Round: round.ID, RoundConfig: s.RoundConfig, Messages: transcript.Messages,
		Model: cmp.Or(s.Run.Fallback, in.Model, s.Settings.Model), Thinking: cmp.Or(in.Thinking, s.Settings.Thinking),
	}
	requested := s.keepPrefix(request.Model)
	requested.Digest = digest(request, transcript.Sources)
	s.setStatus(round, session.Running)
	s.record(requested)
	request.Prefix = s.describePrefix(history)
	s.Run.Prompt, s.Run.Compacted, s.Run.Continued = 0, false, false
	s.start(request)
}

// digest sums up a request by reference. The file's own checksums cover
// the content of the entries.
func digest(request Request, sources []session.EntryID) uint64 {
	data := fmt.Appendf(make([]byte, 0, 8*len(sources)+8<<10), "%s\x00%s\x00%s\x00", request.Model, request.Thinking,
		request.RoundConfig.System)
	for _, tool := range request.RoundConfig.Tools {
		data = append(data, tool.Name...)
		data = append(data, tool.Description...)
		data = append(data, tool.Parameters...)
	}
	for _, id := range sources {
		data = binary.AppendUvarint(data, uint64(id))
	}
	return hashOf(data)
}

func hashOf(data []byte) uint64 {
	hash := fnv.New64a()
	hash.Write(data)
	return hash.Sum64()
}

func (s *step) replied(in *kernel.Replied) {
	round, reply := *s.Find(in.Round), in.Message
	var id session.EntryID
	if len(reply.Content) > 0 || in.Error == nil && reply.Stop != llm.StopAborted {
		id = s.append(session.Entry{Message: reply, Millis: s.Time - round.Since})
	}
	s.spend(reply.Usage)
	switch calls := reply.Calls(); {
	case reply.Stop == llm.StopAborted:
		s.fail(round, session.Outcome{Result: session.Aborted})
	case in.Error != nil:
		s.requestFailed(round, in)
	case len(calls) > 0:
		s.countRound()
		s.openCalls(round, calls, reply.Stop)
	case reply.Stop == llm.StopPause:
		s.countRound()
		s.continuePaused(round, reply)
	case reply.Stop == llm.StopLength:
		outcome := failed(`the reply was cut off by the model's length limit; send "continue" to get the rest`)
		outcome.Answer, outcome.Limit = id, session.LengthLimit
		s.fail(round, outcome)
	case strings.TrimSpace(reply.Text()) == "" && !s.Run.Aborting && s.First(steering) == nil:
		s.fail(round, failed(`the model's reply was empty; send "continue" to ask it again`))
	default:
		s.countRound()
		s.close(round, done())
		if s.Run.Aborting || s.First(steering) == nil {
			s.endRun(s.answered())
		}
	}
	s.advance()
}

// continuePaused asks for the rest of a turn.
func (s *step) continuePaused(round session.Work, reply *llm.Message) {
	s.askToContinue()
	s.addToRound(session.Work{}, reply)
	s.Run.Continues = true
	s.endRound(round)
}

func (s *step) spend(usage *llm.Usage) {
	if usage != nil && s.First(inRun) != nil {
		s.Run.Cost += usage.Cost
	}
}

func (s *step) countRound() {
	s.Run.Rounds++
	s.Run.Retries, s.Run.Waits, s.Run.Overflows = 0, 0, 0
}

// openCalls makes a reply's calls work, or answers them at once if they must not run.
func (s *step) openCalls(round session.Work, calls []llm.Block, stop llm.StopReason) {
	var refusal string
	switch {
	case s.Run.Aborting:
		refusal = "Aborted by the user: this call never started."
	case stop == llm.StopLength:
		refusal = "Not run: the reply hit the output limit, so its arguments may be cut off. Do the work in " +
			"smaller calls."
	case len(calls) > limits.CallsPerReply:
		refusal = fmt.Sprintf("Not run: a reply may make at most %d calls.", limits.CallsPerReply)
	}
	if refusal != "" {
		for _, call := range calls[:min(len(calls), limits.EntriesPerAppend)] {
			s.append(
				session.Entry{Message: kernel.ErrorResult(call.ID, call.Name, refusal), Evidence: session.NotApplied})
		}
		// Arguments that were cut off differ each time, and are no progress for that.
		s.addToRound(session.Work{Name: calls[0].Name}, llm.TextMessage(llm.ToolResult, refusal))
		s.Run.Continues = true
		s.endRound(round)
		return
	}
	run := RunCalls{Round: round.ID}
	for _, call := range calls {
		run.Calls = append(run.Calls, s.open(session.Work{
			Kind:   session.CallWork,
			Status: session.Running,
			Owner:  round.ID,
			CallID: call.ID,
			Name:   call.Name,
			Args:   call.Text,
		}))
	}
	s.setStatus(round, session.Completing)
	s.start(run)
}

// endRound closes a round whose calls have all been answered.
func (s *step) endRound(round session.Work) {
	digest, continues := s.Run.Digest, s.Run.Continues
	s.Run.Digest, s.Run.Continues = 0, false
	s.record(&kernel.Closed{ID: round.ID, Kind: round.Kind, Outcome: done(), Digest: digest})
	switch {
	case s.Run.Aborting:
	case !continues && s.First(steering) == nil:
		s.endRun(s.answered())
	default:
		s.checkLoop(digest)
	}
}
