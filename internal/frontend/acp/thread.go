package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith"
	"smith.example/smith/session"
)

// thread is a session as the editor knows it. A command such as /new puts
// another of smith's sessions behind it.
type thread struct {
	id      sdk.SessionId
	options smith.Options
	editor  *sdk.AgentSideConnection
	relay   atomic.Pointer[relay]
	turning sync.Mutex
}

func (t *thread) open(ctx context.Context, target string, replay bool) (*relay, error) {
	o := t.options
	o.Session = target
	s, err := smith.Open(ctx, o)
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
	var outcome session.Outcome
	for prompts := []session.Submission{first}; len(prompts) > 0; {
		r := t.relay.Load()
		r.begin()
		var now *session.Snapshot
		var err error
		if outcome, err = session.Do(ctx, r.session, prompts[0]); err == nil {
			now, err = r.settle(ctx)
		}
		if ctx.Err() != nil || outcome.Result == session.Aborted {
			return sdk.StopReasonCancelled, r.abort(context.WithoutCancel(ctx))
		} else if err != nil {
			return "", err
		}
		more, err := t.follow(ctx, now.Displays)
		if err != nil {
			return "", err
		}
		prompts = append(more, prompts[1:]...)
	}
	switch {
	case outcome.Result == session.Done || outcome.Result == "":
		return sdk.StopReasonEndTurn, nil
	case outcome.Limit == session.LengthLimit:
		return sdk.StopReasonMaxTokens, nil
	case outcome.Limit == session.TurnLimit:
		return sdk.StopReasonMaxTurnRequests, nil
	}
	return "", errors.New(cmp.Or(outcome.Error, "the work was "+string(outcome.Result)))
}

// follow goes to the session that a command has switched to, and returns its first prompts.
func (t *thread) follow(ctx context.Context, displays []session.Display) ([]session.Submission, error) {
	at := slices.IndexFunc(displays, func(d session.Display) bool { return d.Slot == session.SwitchSlot })
	if at < 0 {
		return nil, nil
	}
	var to struct {
		Path    string
		Prompts []session.Submission
	}
	if err := cmp.Or(json.Unmarshal(displays[at].Value, &to), t.close()); err != nil {
		return nil, fmt.Errorf("cannot switch sessions: %w", err)
	}
	r, err := t.open(ctx, to.Path, false)
	if err != nil {
		return nil, err
	}
	r.remark("This thread goes on in the session " + r.start.Info.ID + ". Open that one to come back to it later.")
	r.begin()
	return to.Prompts, nil
}
