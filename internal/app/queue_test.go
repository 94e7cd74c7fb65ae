package app_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"smith.example/smith/internal/limits"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestSteeringComesAfterTheBatchAndAFollowUpAfterTheAnswer(t *testing.T) {
	r := newRig(t, "gate g\ncall ping {}\n---\nsay first\n---\nsay second",
		goTool("ping", true, func(context.Context, plugin.Call) (string, error) { return "pong", nil }))
	s := r.open()
	prompt := s.submit(session.Submission{Text: "one"})
	<-r.model.Reached("g")
	followUp := s.submit(session.Submission{Text: "later"})
	steer := s.submit(session.Submission{Text: "mind this", Delivery: session.Steer})
	equal(t, "status", steer.Status, session.Pending)
	equal(t, "ack", steer.Ack, session.Synced)
	r.model.Release("g")
	equal(t, "answer", s.wait(prompt).Text, "first")
	equal(t, "steering's answer", s.wait(steer).Text, "first")
	equal(t, "follow-up's answer", s.wait(followUp).Text, "second")
	equal(t, "request", r.lastRequest(), "user: one\ncall: ping {}\nresult: pong\nuser: mind this\nassistant: first\nuser: later")
	r.replays()
}

func TestAbortKeepsTheQueueAcrossARestart(t *testing.T) {
	started := make(chan struct{}, 1)
	r := newRig(t, "call stuck {}\n---\nsay resumed", stuckTool("stuck", started))
	s := r.open()
	prompt := s.submit(session.Submission{Text: "one"})
	<-started
	queued := s.submit(session.Submission{Text: "two"})
	if err := s.Abort(t.Context()); err != nil {
		t.Fatal(err)
	}
	equal(t, "result", s.wait(prompt).Result, session.Aborted)
	s.close()

	s = r.open()
	if work := s.snapshot().Work; len(work) != 1 || work[0].ID != queued.ID || work[0].Status != session.Pending {
		t.Fatalf("work: %+v", work)
	}
	resumed := s.act(session.Action{Kind: session.Resume})
	equal(t, "receipt", resumed.ID, queued.ID)
	equal(t, "answer", s.wait(resumed).Text, "resumed")
	r.replays()
}

func TestARequestKeyAdmitsOnce(t *testing.T) {
	r := newRig(t, "say only once")
	s := r.open()
	receipts := make([]session.Receipt, 8)
	var racing sync.WaitGroup
	for i := range receipts {
		racing.Go(func() { receipts[i], _ = s.Submit(t.Context(), session.Submission{Text: "go", Key: "k"}) })
	}
	racing.Wait()
	firsts := 0
	for _, receipt := range receipts {
		equal(t, "cursor", receipt.Cursor, receipts[0].Cursor)
		equal(t, "answer", s.wait(receipt).Text, "only once")
		if !receipt.Repeated {
			firsts++
		}
	}
	equal(t, "admissions", firsts, 1)
	s.close()

	again := r.open().submit(session.Submission{Text: "other words", Key: "k"})
	if !again.Repeated || again.ID != receipts[0].ID || again.Outcome == nil || again.Outcome.Text != "only once" {
		t.Errorf("after a restart: %+v", again)
	}
	equal(t, "requests", len(r.model.Requests()), 1)
}

func TestPastALimitIsRefusedBeforeAnyEffect(t *testing.T) {
	r := newRig(t, "gate g\nsay done")
	s := r.open()
	refused := func(sub session.Submission, want string) {
		t.Helper()
		before := s.snapshot().Cursor
		_, err := s.Submit(t.Context(), sub)
		if !errors.Is(err, session.ErrInvalid) {
			t.Errorf("got %v", err)
		}
		contains(t, err, want)
		equal(t, "cursor", s.snapshot().Cursor, before)
	}
	refused(session.Submission{Text: " \n"}, "empty")
	refused(session.Submission{Text: strings.Repeat("x", limits.PromptBytes+1)}, "limit")
	first := s.submit(session.Submission{Text: "go"})
	<-r.model.Reached("g")
	refused(session.Submission{Text: "x", Key: strings.Repeat("k", limits.NameBytes+1)}, "request key")
	refused(session.Submission{Action: &session.Action{Kind: session.Label, Entry: 99 << 12}}, "no entry 99")
	refused(session.Submission{Action: &session.Action{Kind: session.Configure, Settings: &session.Settings{Thinking: "lots"}}}, "thinking level")
	for range limits.QueuedPrompts {
		s.submit(session.Submission{Text: "more"})
	}
	refused(session.Submission{Text: "one too many"}, "queue is full")
	s.act(session.Action{Kind: session.Withdraw})
	r.model.Release("g")
	equal(t, "answer", s.wait(first).Text, "done")
	equal(t, "work left", len(s.snapshot().Work), 0)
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
	alone := goTool("alone", true, func(context.Context, plugin.Call) (string, error) { note("alone"); return "3", nil })
	alone.Sequential = true
	r := newRig(t, "call left {}\ncall right {}\ncall alone {}\ncall last {}\n---\nsay done", alone,
		goTool("left", true, func(context.Context, plugin.Call) (string, error) { <-meet; note("pair"); return "1", nil }),
		goTool("right", true, func(context.Context, plugin.Call) (string, error) { meet <- struct{}{}; note("pair"); return "2", nil }),
		goTool("last", true, func(context.Context, plugin.Call) (string, error) { note("last"); return "4", nil }))
	r.open().ask("go")
	equal(t, "order", strings.Join(order, " "), "pair pair alone last")
	contains(t, r.lastRequest(), "result: 1\nresult: 2\nresult: 3\nresult: 4")
}
