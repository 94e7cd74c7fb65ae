package host_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestACommandsOutcomeOutlastsARestart(t *testing.T) {
	next := &session.Successor{
		ID:         "n",
		Path:       "/n.smith",
		EditorText: "draft",
		Prompts:    []session.Submission{{Text: "/x", Literal: true}},
	}
	r := newRig(t, map[string]command{
		"new": func(context.Context, plugin.Scope) (host.CommandResult, error) {
			return host.CommandResult{Next: next, Exit: true, Reloaded: true}, nil
		},
	})
	receipt := r.submit("new")
	for range 2 {
		want := session.Outcome{Result: session.Done, Next: next, Exit: true, Reloaded: true}
		if got := r.wait(receipt); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, with %+v", got, got.Next)
		}
		r.reopen()
	}
}

func TestAnExitOutsideACommandIsAnOutcomeToo(t *testing.T) {
	r := newRig(t, nil)
	updates := r.observe(session.Watch{})
	check.NoError(r.t, errors.Join(r.binding.Exit(t.Context()), r.Close()))
	exits := 0
	for update := range updates {
		for _, event := range update.Events {
			if event.Type == session.WorkClosed && event.Work.Outcome.Exit {
				exits++
			}
		}
	}
	if exits != 1 {
		t.Errorf("%d outcomes asked to exit", exits)
	}
}

func TestWorkNamesItsSourceAndADialogItsWork(t *testing.T) {
	r := newRig(t, map[string]command{
		"outer": func(ctx context.Context, scope plugin.Scope) (host.CommandResult, error) {
			_, err := session.Do(ctx, scope.Session(), session.Submission{Text: "inner"})
			return host.CommandResult{}, err
		},
		"inner": func(ctx context.Context, scope plugin.Scope) (host.CommandResult, error) {
			scope.Ask(ctx, session.Dialog{Kind: "confirm"})
			return host.CommandResult{}, nil
		},
	})
	updates := r.observe(session.Watch{Answers: true})
	r.submit("outer")
	for update := range updates {
		if update.Dialog != nil {
			work := check.Must(session.Now(t.Context(), r)).Work
			if work[0].Source != session.FromClient || work[1].Source != session.FromPlugin ||
				update.Dialog.Work != work[1].ID {
				t.Errorf("the work is %+v, and the dialog %+v", work, update.Dialog)
			}
			return
		}
	}
	t.Error("no dialog came")
}

func TestAShellCommandThatIsStoppedIsStillRecorded(t *testing.T) {
	r := newRig(t, map[string]command{
		"slow": func(ctx context.Context, scope plugin.Scope) (host.CommandResult, error) {
			scope.Output("so far", 6)
			<-ctx.Done()
			return host.CommandResult{Text: "so far"}, ctx.Err()
		},
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	updates := r.observe(session.Watch{Live: true})
	go func() {
		for update := range updates {
			if p := update.Progress; p != nil && p.CallID == "mine" && p.OutputAfter(3) == "far" {
				stop()
			}
		}
	}()
	receipt := check.Must(
		session.Act(ctx, r,
			session.Action{Kind: session.RunShell, Shell: &session.ShellCommand{Command: "slow", CallID: "mine"}}),
	)
	r.reopen()
	history := check.Must(r.Inspect(t.Context(), session.Query{Entries: &session.Page{}})).Entries
	if !receipt.Shell.IsError || len(history) != 1 || history[0].ID != receipt.Entry {
		t.Errorf("the receipt is %+v, and the history %+v", receipt, history)
	}
	if _, err := session.Act(
		t.Context(), r, session.Action{Kind: session.RunShell},
	); !errors.Is(
		err,
		session.ErrInvalid,
	) {
		t.Errorf("an action with no command gave %v", err)
	}
}
