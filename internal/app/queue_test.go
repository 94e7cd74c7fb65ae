package app_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestSteeringComesAfterTheBatchAndAFollowUpAfterTheAnswer(t *testing.T) {
	r := newRig(t, "gate g\ncall ping {}\n---\nsay first\n---\nsay second",
		goTool("ping", true, func(context.Context, plugin.Call) (string, error) { return "pong", nil }))
	s := r.OpenLatest()
	prompt := s.Send(session.Submission{Text: "one"})
	<-r.Model.Reached("g")
	followUp := s.Send(session.Submission{Text: "later"})
	steer := s.Send(session.Submission{Text: "mind this", Delivery: session.Steer})
	check.Equal(t, steer.Status, session.Pending, "status")
	check.Equal(t, steer.Ack, session.Synced, "ack")
	r.Model.Release("g")
	check.Equal(t, s.Wait(prompt).Text, "first", "answer")
	check.Equal(t, s.Wait(steer).Text, "first", "steering's answer")
	check.Equal(t, s.Wait(followUp).Text, "second", "follow-up's answer")
	check.Equal(t, r.LastMessages(),
		"user: one\ncall: ping {}\nresult: pong\nuser: mind this\nassistant: first\nuser: later", "request")
	r.CheckReplay()
}

func TestAbortKeepsTheQueueAcrossARestart(t *testing.T) {
	started := make(chan struct{}, 1)
	r := newRig(t, "call stuck {}\n---\nsay resumed", stuckTool("stuck", started))
	s := r.OpenLatest()
	prompt := s.Send(session.Submission{Text: "one"})
	<-started
	queued := s.Send(session.Submission{Text: "two"})
	if err := s.Abort(t.Context()); err != nil {
		t.Fatal(err)
	}
	check.Equal(t, s.Wait(prompt).Result, session.Aborted, "result")
	s.MustClose()

	s = r.OpenLatest()
	if work := s.Snapshot().Work; len(work) != 1 || work[0].ID != queued.ID || work[0].Status != session.Pending {
		t.Fatalf("work: %+v", work)
	}
	resumed := s.Act(session.Action{Kind: session.Resume})
	check.Equal(t, resumed.ID, queued.ID, "receipt")
	check.Equal(t, s.Wait(resumed).Text, "resumed", "answer")
	r.CheckReplay()
}

func TestARequestKeyAdmitsOnce(t *testing.T) {
	r := newRig(t, "say only once")
	s := r.OpenLatest()
	receipts := make([]session.Receipt, 8)
	var racing sync.WaitGroup
	for i := range receipts {
		racing.Go(func() { receipts[i], _ = s.Submit(t.Context(), session.Submission{Text: "go", Key: "k"}) })
	}
	racing.Wait()
	firsts := 0
	for _, receipt := range receipts {
		check.Equal(t, receipt.Cursor, receipts[0].Cursor, "cursor")
		check.Equal(t, s.Wait(receipt).Text, "only once", "answer")
		if !receipt.Repeated {
			firsts++
		}
	}
	check.Equal(t, firsts, 1, "admissions")
	s.MustClose()

	again := r.OpenLatest().Send(session.Submission{Text: "other words", Key: "k"})
	if !again.Repeated || again.ID != receipts[0].ID || again.Outcome == nil || again.Outcome.Text != "only once" {
		t.Errorf("after a restart: %+v", again)
	}
	check.Equal(t, len(r.Model.Requests()), 1, "requests")
}

func TestPastALimitIsRefusedBeforeAnyEffect(t *testing.T) {
	r := newRig(t, "gate g\nsay done")
	s := r.OpenLatest()
	refused := func(sub session.Submission, want string) {
		t.Helper()
		before := s.Snapshot().Cursor
		_, err := s.Submit(t.Context(), sub)
		if !errors.Is(err, session.ErrInvalid) {
			t.Errorf("got %v", err)
		}
		check.Contains(t, err, want)
		check.Equal(t, s.Snapshot().Cursor, before, "cursor")
	}
	refused(session.Submission{Text: " \n"}, "empty")
	refused(session.Submission{Text: strings.Repeat("x", limits.PromptBytes+1)}, "limit")
	first := s.Send(session.Submission{Text: "go"})
	<-r.Model.Reached("g")
	refused(session.Submission{Text: "x", Key: strings.Repeat("k", limits.NameBytes+1)}, "request key")
	refused(session.Submission{Action: &session.Action{Kind: session.Label, Entry: 99 << 12}}, "no entry 99")
	refused(
		session.Submission{
			Action: &session.Action{Kind: session.Configure, Settings: &session.Settings{Thinking: "lots"}},
		},
		"thinking level",
	)
	for range limits.QueuedPrompts {
		s.Send(session.Submission{Text: "more"})
	}
	refused(session.Submission{Text: "one too many"}, "queue is full")
	s.Act(session.Action{Kind: session.Withdraw})
	r.Model.Release("g")
	check.Equal(t, s.Wait(first).Text, "done", "answer")
	check.Equal(t, len(s.Snapshot().Work), 0, "work left")
}

func TestCallsRunInParallelUnlessOneMustRunAlone(t *testing.T) {
	var mu sync.Mutex
	var order []string
	note := func(name string) {
		mu.Lock()
		defer mu.Unlock()
		order = append(order, name)
	}
	meet := make(chan struct{})
	alone := goTool("alone",
		true, func(context.Context, plugin.Call) (string, error) { note("alone"); return "3", nil })
	alone.Sequential = true
	r := newRig(
		t,
		"call left {}\ncall right {}\ncall alone {}\ncall last {}\n---\nsay done",
		alone,
		goTool("left",
			true, func(context.Context, plugin.Call) (string, error) { <-meet; note("pair"); return "1", nil }),
		goTool("right", true,
			func(context.Context, plugin.Call) (string, error) { meet <- struct{}{}; note("pair"); return "2", nil }),
		goTool("last", true, func(context.Context, plugin.Call) (string, error) { note("last"); return "4", nil }),
	)
	r.OpenLatest().Ask("go")
	check.Equal(t, strings.Join(order, " "), "pair pair alone last", "order")
	check.Contains(t, r.LastMessages(), "result: 1\nresult: 2\nresult: 3\nresult: 4")
}
