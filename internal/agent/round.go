package agent

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"smith.example/smith/internal/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func (s *step) planned(in *kernel.Planned) {
	round := *s.Find(in.Round)
	failure, overBudget := s.overBudget()
	switch {
	case s.Run.Aborting:
		s.close(round, session.Outcome{Result: session.Aborted})
	case in.Error != "":
		s.fail(round, failed("%s", in.Error))
	case in.Stop:
		s.appendAll(in.Notes)
		s.close(round, done())
		s.endRun(s.answered())
	case overBudget:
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

func (s *step) overBudget() (failure session.Outcome, over bool) {
	const next = "send another prompt to go on"
	switch bounds := s.Bounds; {
	case bounds.MaxTurns > 0 && s.Run.Rounds >= bounds.MaxTurns:
		failure = failed("stopped at the limit of %d turns (--max-turns); %s", bounds.MaxTurns, next)
		failure.Limit = session.TurnLimit
	case bounds.MaxCost > 0 && s.Run.Cost >= bounds.MaxCost:
		failure = failed("stopped after spending $%.4f, at the limit of $%g (--max-cost); %s", s.Run.Cost, bounds.MaxCost, next)
		failure.Limit = session.CostLimit
	}
	return failure, failure.Limit != ""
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
		s.fail(round, failed("a plugin removed every message from the request; mend or remove that plugin"))
		return
	}
	request := Request{
		Round: round.ID, Loadout: s.Loadout, Messages: transcript.Messages,
		Model: cmp.Or(in.Model, s.Settings.Model), Thinking: cmp.Or(in.Thinking, s.Settings.Thinking),
	}
	requested := s.keepPrefix(request.Model)
	requested.Digest = digest(request, transcript.Sources)
	s.setStatus(round, session.Running)
	s.record(requested)
	request.Prefix = s.describePrefix(history)
	s.Run.Prompt, s.Run.Compacted = 0, false
	s.start(request)
}

// digest sums up a request by reference. The file's own checksums vouch for
// the content of the entries.
func digest(request Request, sources []session.EntryID) uint64 {
	data := fmt.Appendf(make([]byte, 0, 8*len(sources)+8<<10), "%s\x00%s\x00%s\x00", request.Model, request.Thinking, request.Loadout.System)
	for _, tool := range request.Loadout.Tools {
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
		s.requestFailed(round, in.Error)
	case len(calls) > 0:
		s.countRound()
		s.openCalls(round, calls, reply.Stop)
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

func (s *step) spend(usage *llm.Usage) {
	if usage != nil && s.First(inRun) != nil {
		s.Run.Cost += usage.Cost
	}
}

func (s *step) countRound() {
	s.Run.Rounds++
	s.Run.Retries, s.Run.Overflows = 0, 0
}

// openCalls makes a reply's calls work, or answers them at once if they must not run.
func (s *step) openCalls(round session.Work, calls []llm.Block, stop llm.StopReason) {
	var refusal string
	switch {
	case s.Run.Aborting:
		refusal = "Aborted by the user: this call never started."
	case stop == llm.StopLength:
		refusal = "Not run: the reply hit the output limit, so its arguments may be cut off. Do the work in smaller calls."
	case len(calls) > limits.CallsPerReply:
		refusal = fmt.Sprintf("Not run: a reply may make at most %d calls.", limits.CallsPerReply)
	}
	if refusal != "" {
		for _, call := range calls[:min(len(calls), limits.EntriesPerAppend)] {
			s.append(session.Entry{Message: kernel.ErrorResult(call.ID, call.Name, refusal), Evidence: session.NotApplied})
		}
		s.countFailure(calls[0].Name, refusal)
		s.Run.Continues = true
		s.endRound(round)
		return
	}
	run := RunCalls{Round: round.ID}
	for _, call := range calls {
		run.Calls = append(run.Calls, s.open(session.Work{
			Kind: session.CallWork, Status: session.Running, Owner: round.ID, CallID: call.ID, Name: call.Name, Args: call.Text,
		}))
	}
	s.setStatus(round, session.Completing)
	s.start(run)
}

// endRound closes a round whose calls have all been answered.
func (s *step) endRound(round session.Work) {
	s.close(round, done())
	run := &s.Run
	stuck := slices.IndexFunc(run.Failures, func(f kernel.Failure) bool { return f.Count >= limits.RepeatedFailures })
	switch {
	case run.Aborting:
	case stuck >= 0:
		s.endRun(failed("stopped because the same %s call failed the same way %d times; tell the model what to do differently",
			run.Failures[stuck].Tool, run.Failures[stuck].Count))
	case !run.Continues && s.First(steering) == nil:
		s.endRun(s.answered())
	case run.Progressed:
		// Something changed, so a call that failed before may now be worth repeating.
		run.Failures = slices.DeleteFunc(slices.Clone(run.Failures), func(f kernel.Failure) bool { return f.Round != run.Rounds })
	}
	if len(run.Failures) == 0 {
		run.Failures = nil
	}
	run.Continues, run.Progressed = false, false
}

// rememberedFailures is enough to catch a loop that goes round several calls.
const rememberedFailures = 8

// countFailure notes that a call failed in some way, at most once a round.
func (s *step) countFailure(tool, how string) {
	failure := kernel.Failure{Hash: hashOf([]byte(tool + "\x00" + how)), Tool: tool, Count: 1, Round: s.Run.Rounds}
	failures := slices.Clone(s.Run.Failures)
	if i := slices.IndexFunc(failures, func(f kernel.Failure) bool { return f.Hash == failure.Hash }); i >= 0 {
		if failures[i].Round == failure.Round {
			return
		}
		failure.Count += failures[i].Count
		failures = slices.Delete(failures, i, i+1)
	}
	failures = append(failures, failure)
	s.Run.Failures = failures[max(len(failures)-rememberedFailures, 0):]
}
