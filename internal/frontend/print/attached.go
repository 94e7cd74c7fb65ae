package print

import (
	"context"
	"errors"
	"fmt"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Attached says that the session is a server's. Its work may be another
// client's, and continues when print mode ends.
type Attached struct {
	// Interrupt is the one cause of the context's end that stops the work.
	Interrupt error
}

// currentWork returns a receipt for the prompt that is running or, if nothing is
// unfinished, for the last answer. It returns none if there is work to resume.
func (r *run) currentWork(ctx context.Context) (receipt session.Receipt, found bool, err error) {
	now, err := r.watcher.Now(ctx)
	if err != nil {
		return receipt, false, err
	}
	unfinished := false
	for _, work := range now.Work {
		if work.Kind == session.PromptWork && work.Status == session.Running {
			return session.Receipt{ID: work.ID, Cursor: now.Cursor}, true, nil
		}
		unfinished = unfinished || work.Status == session.Waiting || work.Status == session.Pending
	}
	if unfinished {
		return receipt, false, nil
	}
	return r.lastAnswer(ctx, now.Leaf)
}

func (r *run) lastAnswer(ctx context.Context, leaf session.EntryID) (receipt session.Receipt, found bool, err error) {
	for entry, err := range transcript.Backward(ctx, r.watcher, leaf) {
		switch {
		case err != nil:
			return receipt, false, err
		case entry.Kind != session.MessageEntry:
		case entry.Message.Stop == llm.StopEnd && entry.Message.Text() != "":
			return session.Receipt{
				Outcome: &session.Outcome{Result: session.Done, Answer: entry.ID, Text: entry.Message.Answer()},
			}, true, nil
		default:
			return receipt, false, errors.New("the last prompt ended with no answer; " +
				"attach without -p to see why, or give a prompt to continue")
		}
	}
	return receipt, false, nil
}

// checkServer fails if the server has come back with the work cut off, which would wait for ever.
func (w *watcher) checkServer(ctx context.Context) error {
	now, err := w.Now(ctx)
	if err == nil && now.CutOff() {
		return fmt.Errorf("the server stopped and cut the work off; continue with `smith attach %s -p`", now.Info.ID)
	}
	return err
}

// stopWork aborts, once ctx has ended. On a server it does so only for an
// interrupt, and only takes back a prompt that waits behind another client's.
func (r *run) stopWork(ctx context.Context, s session.Session) error {
	cause := context.Cause(ctx)
	ctx = context.WithoutCancel(ctx)
	if r.Attached == nil {
		return s.Abort(ctx)
	}
	if r.awaited == 0 || !errors.Is(cause, r.Attached.Interrupt) {
		return nil
	}
	_, err := session.Act(ctx, s, session.Action{Kind: session.Withdraw, Work: r.awaited})
	if errors.Is(err, session.ErrInvalid) { // it has left the queue
		return s.Abort(ctx)
	}
	return err
}
