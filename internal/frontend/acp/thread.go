package acp

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith/client"
	"smith.example/smith/internal/app"
	"smith.example/smith/session"
)

// thread is a session as the editor knows it. A command such as /new puts
// another of smith's sessions behind it.
type thread struct {
	id      sdk.SessionId
	options app.Options
	editor  *sdk.AgentSideConnection
	wire    *wire
	// life ends when the thread is closed.
	life     context.Context
	end      context.CancelFunc
	client   *client.Client
	relay    atomic.Pointer[relay]
	turnLock sync.Mutex
}

func (t *thread) open(ctx context.Context, replay bool) (*relay, error) {
	s, err := app.Open(ctx, t.options)
	if err != nil {
		return nil, err
	}
	t.life, t.end = context.WithCancel(context.Background())
	t.client, err = client.New(t.life, s,
		client.Options{Open: t.openNext, Watch: session.Watch{Answers: true}, Follow: t.follow, Warm: true})
	if err != nil {
		t.end()
		return nil, err
	}
	r := t.relay.Load()
	if replay {
		if err := r.replay(ctx); err != nil {
			return nil, errors.Join(err, t.close())
		}
	}
	return r, nil
}

func (t *thread) openNext(ctx context.Context, path string) (session.Session, error) {
	return app.Open(ctx, t.options.SwitchedTo(path))
}

func (t *thread) follow(f *client.Follower) client.Handler {
	r, handler := newRelay(t, f)
	if previous := t.relay.Swap(r); previous == nil {
		t.id = cmp.Or(t.id, sdk.SessionId(f.First.Info.ID))
	} else {
		r.sendNote(
			"This thread continues in the session " + f.First.Info.ID + ". Open that one to come back to it later.")
		r.begin()
	}
	return handler
}

// close closes the session before it stops answering dialogs, so that work which is
// asking stays unfinished rather than refused.
func (t *thread) close() error {
	err := t.relay.Load().Close()
	t.end()
	return cmp.Or(err, t.client.Close())
}

// turn runs a prompt to its end, with all that it starts. When ctx ends it aborts them.
func (t *thread) turn(ctx context.Context, prompt session.Submission) (sdk.StopReason, error) {
	t.turnLock.Lock()
	defer t.turnLock.Unlock()
	t.relay.Load().begin()
	last, err := t.client.Do(ctx, prompt)
	r := t.relay.Load()
	if err == nil && last.Result != session.Aborted {
		err = r.finishTurn(ctx)
	}
	if ctx.Err() != nil || last.Result == session.Aborted {
		return sdk.StopReasonCancelled, r.abort(context.WithoutCancel(ctx))
	} else if err != nil {
		return "", err
	}
	switch last.Limit {
	case session.LengthLimit:
		return sdk.StopReasonMaxTokens, nil
	case session.TurnLimit:
		return sdk.StopReasonMaxTurnRequests, nil
	}
	return sdk.StopReasonEndTurn, last.Err()
}
