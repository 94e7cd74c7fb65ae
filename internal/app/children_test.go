package app_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func delegating(name, prompt string) plugin.Tool {
	return goTool(name, true, func(ctx context.Context, call plugin.Call) (string, error) {
		child, err := call.Delegate(ctx, plugin.Delegation{Prompt: prompt, Name: name})
		return child.Outcome.Text + child.Outcome.Error, err
	})
}

func TestAParentFindsItsChildrenAgainAfterACrash(t *testing.T) {
	started := make(chan struct{}, 2)
	r := newRig(t, `
		when split
		usage 1 1
		call quick {}
		call slow {}
		---
		when quick task
		usage 10 10
		say quick answer
		---
		when slow task
		usage 100 100
		call deploy {}
		---
		when receipt: build 9
		usage 1000 1000
		say slow answer
		---
		when slow answer
		usage 1 1
		say both done`, delegating("quick", "quick task"), delegating("slow", "slow task"), stuckTool("deploy", started))
	s := r.OpenLatest()
	_, updates, err := s.Observe(t.Context(), session.Watch{})
	if err != nil {
		t.Fatal(err)
	}
	s.Send(session.Submission{Text: "split"})
	<-started
quickEnded:
	for update := range updates {
		for _, event := range update.Events {
			if event.Type == session.WorkClosed && event.Work.Kind == session.CallWork {
				break quickEnded
			}
		}
	}
	s.MustClose()

	s = r.OpenLatest()
	if _, err := resume(t, s); !errors.Is(err, session.ErrNeedsDecision) {
		t.Fatalf("what is unknown in a child needs no decision: %v", err)
	}
	s.Act(session.Action{Kind: session.Decide, Evidence: session.Applied, Text: "build 9"})
	check.Equal(t, s.Wait(s.Act(session.Action{Kind: session.Resume})).Text, "both done", "answer")
	check.Contains(t, r.LastMessages(), "result: quick answer\nresult: slow answer")
	check.Equal(t, len(started), 0, "further deploys")
	check.Equal(t, s.Snapshot().Usage.Input, 1112, "usage, children's included")
	infos, err := app.Sessions(r.Options)
	if err != nil || len(infos) != 1 {
		t.Errorf("sessions: %+v, %v", infos, err)
	}
	r.CheckReplay()
}

func TestAnAbortReachesAChildAndItsQuestionsReachTheUser(t *testing.T) {
	started := make(chan struct{}, 1)
	asking := goTool("ask", true, func(ctx context.Context, call plugin.Call) (string, error) {
		call.Ask(ctx, session.Dialog{Kind: "custom", Title: "Not for the parent"})
		answer, _ := call.Ask(ctx, session.Dialog{Kind: "input", Title: "Which?"})
		return answer.Value, nil
	})
	r := newRig(t, "call helper {}\n---\ncall ask {}\n---\nwhen the red one\ncall stuck {}",
		delegating("helper", "task"), asking, stuckTool("stuck", started))
	s := r.OpenLatest()
	_, updates, err := s.Observe(t.Context(), session.Watch{Answers: true})
	if err != nil {
		t.Fatal(err)
	}
	prompt := s.Send(session.Submission{Text: "go"})
	for update := range updates {
		if update.Dialog != nil {
			check.Equal(t, update.Dialog.Title, "helper: Which?", "title")
			s.Act(
				session.Action{
					Kind:   session.Reply,
					Answer: &session.Answer{Dialog: update.Dialog.ID, Value: "the red one"},
				},
			)
			break
		}
	}
	<-started
	if err := s.Abort(t.Context()); err != nil {
		t.Fatal(err)
	}
	check.Equal(t, s.Wait(prompt).Result, session.Aborted, "result")
}

func TestChildrenNestOnlySoDeep(t *testing.T) {
	r := newRig(t, "times 3\ncall again {}\n---\nwhen nest only 2 deep\nsay bottom\n---\ntimes 2\nsay up",
		delegating("again", "task"))
	check.Equal(t, r.OpenLatest().Ask("go").Text, "up", "answer")
}

func TestBackgroundWorkOutlivesAnAbortButNotTheSession(t *testing.T) {
	receipts := make(chan session.Receipt, 2)
	serve := goTool("serve", true, func(ctx context.Context, call plugin.Call) (string, error) {
		receipt, err := call.Background(ctx, "server", "", func(ctx context.Context, _ plugin.Scope) (string, error) {
			<-ctx.Done()
			return "the server has stopped", nil
		})
		receipts <- receipt
		return "started", err
	})
	r := newRig(t, "call serve {}\ncall serve {}\n---\ngate g\n---\nsay ok", serve)
	s := r.OpenLatest()
	s.Send(session.Submission{Text: "go"})
	<-r.Model.Reached("g")
	if err := s.Abort(t.Context()); err != nil {
		t.Fatal(err)
	}
	if snapshot := s.Snapshot(); len(snapshot.Work) != 2 || snapshot.Busy() {
		t.Fatalf("work: %+v", snapshot.Work)
	}
	stopped := s.Wait(s.Act(session.Action{Kind: session.Stop, Work: (<-receipts).ID}))
	check.Equal(t, stopped, session.Outcome{Result: session.Aborted, Text: "the server has stopped"}, "outcome")
	s.MustClose()

	r.OpenLatest().Ask("and?")
	check.Contains(t, r.LastMessages(),
		"user: the server has stopped\nuser: Background work "+(<-receipts).ID.String()+" ended when smith exited.")
	r.CheckReplay()
}

func TestAChildsChildIsListedWatchedAndRead(t *testing.T) {
	t.Parallel()
	started := make(chan struct{}, 1)
	r := newRig(t, "call outer {}\n---\ncall inner {}\n---\ncall deploy {}",
		delegating("outer", "outer task"), delegating("inner", "inner task"), stuckTool("deploy", started))
	s := r.OpenLatest()
	s.Send(session.Submission{Text: "go"})
	<-started
	children := s.View(session.Query{Children: true}).Children
	check.Equal(t, len(children), 2)
	inner := children[1]
	check.Equal(t, fmt.Sprint(inner.Name, ": ", inner.Task, " ", inner.Depth, inner.Running),
		"inner: inner task 2 true")

	now, updates, err := s.Observe(t.Context(), session.Watch{Child: inner.Path, Answers: true})
	check.NoError(t, err)
	check.Equal(t, now.Busy(), true)
	check.NoError(t, s.Abort(t.Context()))
	var ended session.Result
	for update, err := range updates { // They end with the child.
		check.NoError(t, err)
		for _, event := range update.Events {
			if event.Type == session.WorkClosed && event.Work.Kind == session.PromptWork {
				ended = event.Work.Outcome.Result
			}
		}
	}
	check.Equal(t, ended, session.Aborted)

	s.MustClose()
	s = r.OpenLatest()
	check.Equal(t, s.View(session.Query{Children: true}).Children[1].Running, false)
	check.Equal(t, s.View(session.Query{Child: inner.Path, Entries: &session.Page{}}).Entries[0].Message.Text(),
		"inner task")
	for path, want := range map[string]error{"absent": session.ErrNoSession, "../x": session.ErrInvalid} {
		_, err := s.Inspect(t.Context(), session.Query{Child: path, Snapshot: true})
		check.Equal(t, errors.Is(err, want), true, path)
	}
}
