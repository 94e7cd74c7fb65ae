package agent

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// maxBackoff caps the doubling, though not a provider's own Retry-After.
const maxBackoff = time.Minute

// Attempts counts the failures of one request. Waits are those for a rate limit,
// which do not use up the retries.
type Attempts struct{ Retries, Waits int }

// Next counts a failure and says how to try again, or that the failure is final.
// fallback is the model that could take over, if any. The time spreads out
// clients that failed together.
func (a *Attempts) Next(
	runLimits kernel.Limits, failure *llm.Error, fallback string, now int64,
) (_ session.Retry, ok bool) {
	count, limit, longest := &a.Retries, runLimits.MaxRetries, limits.RetryWait
	switch {
	case fallback != "":
		longest = limits.FallbackWait
	case failure.Fault != llm.FaultRateLimit || limit == 0:
	case failure.RetryAfter > 0:
		limit = max(limit, limits.RateLimitWaits)
	default:
		limit = max(limit, limits.RateLimitRetries)
	}
	if failure.Fault == llm.FaultRateLimit {
		count = &a.Waits
	}
	if failure.Fault.Retryable() && *count < limit && failure.RetryAfter <= longest {
		delay := failure.RetryAfter
		if delay <= 0 {
			delay = backoff(runLimits.RetryDelay, *count, now)
		}
		*count++
		retry := session.Retry{
			Attempt:     *count,
			MaxAttempts: limit,
			DelayMillis: delay.Milliseconds(),
			Error:       failure.Message,
		}
		if failure.Fault == llm.FaultRateLimit && delay >= time.Second {
			retry.Notice = fmt.Sprintf("waiting %s for a rate limit: %s", delay.Round(time.Second), failure.Message)
		}
		return retry, true
	}
	if fallback == "" || !failure.Fault.Retryable() && failure.Fault != llm.FaultQuota {
		return session.Retry{}, false
	}
	*a = Attempts{}
	notice := fmt.Sprintf("falling back to %s: %s", fallback, failure.Message)
	return session.Retry{Attempt: 1, MaxAttempts: 1, Error: failure.Message, Model: fallback, Notice: notice}, true
}

func backoff(base time.Duration, retries int, now int64) time.Duration {
	delay := min(min(base, maxBackoff)<<min(retries, 16), maxBackoff)
	jitter := delay * time.Duration(now&127) / 1024 // up to an eighth
	return delay - jitter
}

func (s *step) requestFailed(round session.Work, in *kernel.Replied) {
	failure := in.Error
	s.close(round, failed("%s", failure.Message))
	if s.Run.Aborting {
		return
	}
	if edited := s.hideRefused(failure.Fault); edited {
		return // the next round is made without what was refused
	}
	attempts := Attempts{s.Run.Retries, s.Run.Waits}
	retry, again := attempts.Next(s.Limits, failure, in.Fallback, s.Time)
	switch failures := attempts.Retries + attempts.Waits; {
	case again:
		s.Run.Retries, s.Run.Waits = attempts.Retries, attempts.Waits
		s.Run.Fallback = cmp.Or(retry.Model, s.Run.Fallback)
		s.delay = time.Duration(retry.DelayMillis) * time.Millisecond
		s.record(&kernel.Retrying{Retry: retry})
	case failure.Fault == llm.FaultCostLimit:
		s.endRun(session.Outcome{Result: session.Failed, Error: failure.Message, Limit: session.CostLimit})
	case failure.Fault == llm.FaultOverflow && s.Run.Overflows < limits.CompactionTries:
		s.Run.Overflows++
		s.compactLater("overflow", round.Owner)
	case failure.Fault == llm.FaultOverflow:
		s.endRun(failed("the context is still too large after %d compactions; use a larger model or a new session (%s)",
			s.Run.Overflows, failure.Message))
	case failure.RetryAfter > limits.RetryWait:
		s.endRun(failed("%s (the provider asks for a wait of %s); "+
			"continue later with `smith -c`, or name a --fallback-model",
			failure.Message, failure.RetryAfter.Round(time.Second)))
	case failures > 0:
		s.endRun(failed("%s (tried %d times)", failure.Message, failures+1))
	default:
		s.endRun(failed("%s", failure.Message))
	}
}

// hideRefused hides from the model the stored items that a provider refuses, and
// reports whether there were any. The refusal does not say which image is at
// fault, so they go one message at a time, newest first.
func (s *step) hideRefused(fault llm.Fault) bool {
	if fault != llm.FaultImage && fault != llm.FaultSignature {
		return false
	}
	transcript, edits := kernel.NewTranscript(s.Context), 0
	for i, message := range slices.Backward(transcript.Messages) {
		edited := without(fault, message)
		if edited == nil {
			continue
		}
		s.append(session.Entry{Kind: session.EditEntry, Target: transcript.Sources[i], Message: edited, Hidden: true})
		edits++
		if fault == llm.FaultImage || edits == limits.EntriesPerAppend {
			break
		}
	}
	return edits > 0
}

// without returns a message without its images or its signatures, or nil if it has none.
func without(fault llm.Fault, message *llm.Message) *llm.Message {
	edited, changed := *message, false
	edited.Content, edited.Details, edited.Usage = nil, nil, nil
	for _, block := range message.Content {
		switch {
		case fault == llm.FaultImage && block.Type == llm.Image:
			block, changed = llm.Block{Type: llm.Text, Text: "[An image was here. The provider refused it.]"}, true
		case fault == llm.FaultSignature && block.Signature != "":
			block.Signature, changed = "", true
			if block.Type == llm.Thinking {
				continue
			}
		}
		edited.Content = append(edited.Content, block)
	}
	if !changed {
		return nil
	}
	return &edited
}
