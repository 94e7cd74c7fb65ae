package acp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/follow"
	"smith.example/smith/session"
)

// thread is a session as the editor knows it. A command such as /new puts
// another of smith's sessions behind it.
type thread struct {
	id      sdk.SessionId
	options app.Options
	editor  *sdk.AgentSideConnection
	wire    *wire
	relay   atomic.Pointer[relay]
	turning sync.Mutex
}

func (t *thread) open(ctx context.Context, replay bool) (*relay, error) {
	s, err := app.Open(ctx, t.options)
	if err != nil {
		return nil, err
	}
	r, err := newRelay(t, s)
	if err == nil && replay {
		err = r.replay(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	t.relay.Store(r)
	return r, nil
}

func (t *thread) close() error { return t.relay.Load().close() }

// turn sees a prompt through, with all that it sets going. When ctx ends it aborts them.
func (t *thread) turn(ctx context.Context, first session.Submission) (sdk.StopReason, error) {
	t.turning.Lock()
	defer t.turning.Unlock()
	var last session.Outcome
	for prompts := []session.Submission{first}; len(prompts) > 0; {
		r := t.relay.Load()
		outcome, now, err := r.do(ctx, prompts[0])
		if ctx.Err() != nil || outcome.Result == session.Aborted {
			return sdk.StopReasonCancelled, r.abort(context.WithoutCancel(ctx))
		} else if err != nil {
			return "", err
		}
		last = outcome
		prompts = prompts[1:]
		if next := session.SuccessorIn(now.Displays...); next != nil {
			if err := t.switchTo(ctx, next); err != nil {
				return "", err
			}
			prompts = append(next.Prompts, prompts...)
		}
	}
	switch last.Limit {
	case session.LengthLimit:
		return sdk.StopReasonMaxTokens, nil
	case session.TurnLimit:
		return sdk.StopReasonMaxTurnRequests, nil
	}
	return sdk.StopReasonEndTurn, follow.Failure(last)
}

// switchTo goes to the session that a command has switched to.
func (t *thread) switchTo(ctx context.Context, next *session.Successor) error {
	if err := t.close(); err != nil {
		return err
	}
	t.options = t.options.SwitchedTo(next.Path)
	r, err := t.open(ctx, false)
	if err == nil {
		r.remark("This thread goes on in the session " + r.First.Info.ID + ". Open that one to come back to it later.")
		r.begin()
	}
	return err
}
