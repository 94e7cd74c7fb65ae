package host_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func untilAborted(failure string) command {
	return func(ctx context.Context, _ plugin.Scope) (host.CommandResult, error) {
		<-ctx.Done()
		return host.CommandResult{}, errors.New(failure)
	}
}

func TestACommandThatAbortsSparesOnlyItself(t *testing.T) {
	r := newRig(t, map[string]command{
		"other": untilAborted("stopped"),
		"abort": func(ctx context.Context, scope plugin.Scope) (host.CommandResult, error) {
			return host.CommandResult{}, errors.Join(host.AbortOthers(ctx, scope), ctx.Err())
		},
	})
	other := r.submit("other")
	if got := r.wait(r.submit("abort")); got.Result != session.Done {
		t.Errorf("the command that aborted ended as %+v", got)
	}
	if got := r.wait(other); got.Result != session.Aborted {
		t.Errorf("the other command ended as %+v", got)
	}
}

// Each abort must use its own exemption. With a shared one, the user's abort spares the command and never returns.
func TestAUsersAbortStopsACommandThatIsAbortingToo(t *testing.T) {
	scopes := make(chan plugin.Scope, 1)
	r := newRig(t, map[string]command{
		"other": untilAborted("stopped"),
		"aborter": func(ctx context.Context, scope plugin.Scope) (host.CommandResult, error) {
			scopes <- scope
			return untilAborted("stopped")(ctx, scope)
		},
	})
	for range 300 {
		r.submit("other")
		aborter, scope := r.submit("aborter"), <-scopes
		var aborts sync.WaitGroup
		errs := make([]error, 8)
		for i := range errs {
			aborts.Go(func() { errs[i] = host.AbortOthers(t.Context(), scope) })
		}
		err := r.Abort(t.Context())
		aborts.Wait()
		check.NoError(r.t, errors.Join(append(errs, err)...))
		if got := r.wait(aborter); got.Result != session.Aborted {
			t.Fatalf("the command ended as %+v", got)
		}
	}
}

func TestAnAbortIsNotRecognisedByTheTextOfAnError(t *testing.T) {
	r := newRig(t, map[string]command{
		"reworded": untilAborted("init.lua:3: context canceled (in sleep)"),
		"lookalike": func(context.Context, plugin.Scope) (host.CommandResult, error) {
			return host.CommandResult{}, errors.New("the server said: context canceled")
		},
	})
	receipt := r.submit("reworded")
	check.NoError(r.t, r.Abort(t.Context()))
	if got := r.wait(receipt); got.Result != session.Aborted || got.Error != "/reworded was aborted" {
		t.Errorf("an aborted command ended as %+v", got)
	}
	if got := r.wait(r.submit("lookalike")); got.Result != session.Failed ||
		got.Error != "the server said: context canceled" {
		t.Errorf("a failed command ended as %+v", got)
	}
}
