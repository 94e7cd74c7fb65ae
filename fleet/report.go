package fleet

import (
	"cmp"
	"context"
	"math"
	"strings"

	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// reportOutcome reports how an idle session's last submission ended. check is the session's, if it has one.
func (h *home) reportOutcome(ctx context.Context, aborted bool, check string) error {
	outcome := session.Outcome{Result: session.Aborted}
	if h.answered.ID != 0 {
		view, err := h.session.Inspect(ctx, session.Query{Receipt: h.answered.ID})
		if err != nil {
			return err
		}
		outcome = *cmp.Or(view.Receipt.Outcome, &outcome)
	}
	switch {
	case outcome.Result == session.Done && outcome.Check == nil && check != "" && h.task.Until != "":
		outcome.Error = "its check has not run, since no prompt has reached the model; `smith attach` can give it one"
		return h.report(ctx, Failed, outcome)
	case outcome.Result == session.Done:
		return h.report(ctx, Done, outcome)
	case outcome.Result == session.Failed && !aborted:
		return h.report(ctx, Failed, outcome)
	}
	return h.report(ctx, Aborted, session.Outcome{})
}

// report brings the task to rest, with its answer, its patch and its commits.
func (h *home) report(ctx context.Context, state State, outcome session.Outcome) error {
	if now := h.writer.current(); now.State == state && now.Commit == h.seen.Seq {
		return nil
	}
	h.checkout.touch(session.Effect{}) // a process in the background may have changed files at any time
	result := &Result{Answer: outcome.Text}
	if err := h.storage.flushThen(func() error { return h.checkout.fillResult(ctx, result) }); err != nil {
		return err
	}
	verdict := h.verdict(outcome.Check)
	h.log("%s: %s", h.id, strings.TrimSuffix(string(state)+": "+outcome.Error, ": "))
	return h.writer.append(ctx, batch{Result: result}, func(s *taskStatus) {
		if s.Check, s.Checked = verdict, 0; verdict != "" {
			s.Checked = h.answered.ID
		}
		if s.Commit = h.seen.Seq; s.State == Aborting && state == Waiting {
			wait.Signal(h.recheck) // an abort has come meanwhile
		} else {
			s.State, s.Reason = state, outcome.Error
		}
	})
}

// verdict says what the last prompt's check shows of the files as they are now.
func (h *home) verdict(check *session.Check) session.Verdict {
	switch before := h.writer.current(); {
	case check == nil:
		return ""
	case check.Verdict == session.CheckPassed && before.Checked == h.answered.ID &&
		(before.Changed || before.Check == CheckOutdated):
		return CheckOutdated
	}
	return check.Verdict
}

func costOf(update session.Update) (cost float64) {
	for _, e := range update.Events {
		if e.Entry != nil && e.Entry.Message != nil && e.Entry.Message.Usage != nil {
			cost += e.Entry.Message.Usage.Cost
		}
	}
	return cost
}

// noteCost has the next commit say what has been spent. Its callers may lag behind each other.
func (h *home) noteCost(cost float64) {
	h.writer.update(func(s *taskStatus) {
		if cost > s.Cost && !math.IsInf(cost, 0) {
			s.Cost = cost
		}
	})
}
