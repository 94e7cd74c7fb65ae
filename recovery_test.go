package smith_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func resume(s client) (session.Receipt, error) {
	return s.Submit(s.t.Context(), session.Submission{Action: &session.Action{Kind: session.Resume}})
}

func TestACallThatWasCutOffNeedsADecisionAndNeverRunsAgain(t *testing.T) {
	started := make(chan struct{}, 2)
	r := newRig(t, "call deploy {}\n---\nsay noted", stuckTool("deploy", started))
	s := r.open()
	prompt := s.submit(session.Submission{Text: "ship it"})
	<-started
	s.close()

	s = r.open()
	contains(t, s.snapshot().Blocked, "unknown", "smith reconcile")
	if _, err := resume(s); !errors.Is(err, session.ErrNeedsDecision) {
		t.Fatalf("resuming: %v", err)
	}
	s.act(session.Action{Kind: session.Decide, Evidence: session.Applied, Text: "release 7"})
	receipt := s.act(session.Action{Kind: session.Resume})
	equal(t, "the prompt that goes on", receipt.ID, prompt.ID)
	equal(t, "answer", s.wait(receipt).Text, "noted")
	contains(t, r.lastRequest(), "it took effect (receipt: release 7)")
	equal(t, "further runs", len(started), 0)
	r.replays()
}

func TestAToolCanLookUpItsReceipt(t *testing.T) {
	started := make(chan struct{}, 2)
	pay := stuckTool("pay", started)
	pay.Reconcile = func(context.Context, plugin.Call, session.Work) (plugin.Finding, error) {
		return plugin.Finding{Evidence: session.NotApplied, Receipt: "no such charge"}, nil
	}
	r := newRig(t, "call pay {}\n---\nsay it failed", pay)
	s := r.open()
	s.submit(session.Submission{Text: "pay"})
	<-started
	s.close()

	s = r.open()
	equal(t, "answer", s.wait(s.act(session.Action{Kind: session.Resume})).Text, "it failed")
	contains(t, r.lastRequest(), "it did not take effect (receipt: no such charge)")
}

type versioned struct {
	version string
	tool    plugin.Tool
}

func (v versioned) Info() plugin.Info    { return plugin.Info{Name: "versioned", Version: v.version} }
func (v versioned) Tools() []plugin.Tool { return []plugin.Tool{v.tool} }

func TestUnfinishedCallsWaitForTheirGeneration(t *testing.T) {
	started := make(chan struct{}, 1)
	slow := stuckTool("look", started)
	slow.ReadOnly = true
	r := newRig(t, "call look {}\n---\nsay seen")
	r.options.Plugins.Plugins = []plugin.Plugin{versioned{"1", slow}}
	s := r.open()
	s.submit(session.Submission{Text: "look"})
	<-started
	s.close()

	r.options.Plugins.Plugins = []plugin.Plugin{versioned{"2", goTool("look", true, func(context.Context, plugin.Call) (string, error) { return "by version 2", nil })}}
	s = r.open()
	_, err := resume(s)
	if !errors.Is(err, session.ErrNeedsDecision) {
		t.Fatalf("resuming: %v", err)
	}
	contains(t, err, "--rebind", "--abandon")
	s.act(session.Action{Kind: session.Rebind})
	s.wait(s.act(session.Action{Kind: session.Resume}))
	contains(t, r.lastRequest(), "result: by version 2")
	r.replays()
}

func TestAReplyThatWasCutOffIsKeptButNotSent(t *testing.T) {
	r := newRig(t, "say Half of it\ngate g\n---\nsay whole")
	s := r.open()
	s.submit(session.Submission{Text: "write"})
	<-r.model.Reached("g")
	s.close()

	s = r.open()
	entries := s.inspect(session.Query{Entries: &session.Page{}}).Entries
	equal(t, "last entry", entries[len(entries)-1].Message.Text(), "Half of it")
	equal(t, "answer", s.wait(s.act(session.Action{Kind: session.Resume})).Text, "whole")
	equal(t, "request", r.lastRequest(), "user: write")
}

func TestASecondWriterIsRefusedAndAnObserverIsNot(t *testing.T) {
	r := newRig(t, "say one\n---\nsay two")
	s := r.open()
	s.ask("first")
	o := r.options
	o.Continue = true
	_, err := smith.Open(t.Context(), o)
	contains(t, err, fmt.Sprintf("process %d", os.Getpid()))

	o.ReadOnly = true
	observer := r.adopt(smith.Open(t.Context(), o))
	if _, err := observer.Submit(t.Context(), session.Submission{Text: "me too"}); !errors.Is(err, session.ErrReadOnly) {
		t.Errorf("submitting: %v", err)
	}
	equal(t, "answer, seen from outside", observer.wait(s.submit(session.Submission{Text: "second"})).Text, "two")
}

func TestDamageOpensReadOnlyAndRepairKeepsWhatFollows(t *testing.T) {
	r := newRig(t, "say alpha\n---\nsay bravo\n---\nsay charlie\n---\nsay delta")
	s := r.open()
	for _, prompt := range []string{"one", "two", "three"} {
		s.ask(prompt)
	}
	path := s.snapshot().Info.Path
	s.close()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	at := strings.Index(string(data), "bravo")
	data[at] ^= 1
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}

	v, err := smith.Verify(r.options)
	if err != nil || len(v.Damage) != 1 || v.Damage[0].Offset > int64(at) || v.Damage[0].Offset+v.Damage[0].Length <= int64(at) {
		t.Fatalf("verify: %+v, %v", v, err)
	}
	s = r.open()
	_, err = s.Submit(t.Context(), session.Submission{Text: "four"})
	if !errors.Is(err, session.ErrReadOnly) {
		t.Errorf("submitting: %v", err)
	}
	contains(t, err, fmt.Sprintf("offset %d", v.Damage[0].Offset), "smith repair")

	repaired, err := smith.Repair(r.options)
	if err != nil || repaired.Lost != 1 {
		t.Fatalf("repair: %+v, %v", repaired, err)
	}
	r.options.Session = repaired.ID
	s = r.open()
	s.ask("four")
	contains(t, r.lastRequest(), "assistant: alpha\nuser: two\nuser: Part of this conversation was lost", "user: three\nassistant: charlie\nuser: four")
	equal(t, "the branch reaches the root", s.inspect(session.Query{Entries: &session.Page{}}).Entries[0].Message.Text(), "one")
	if after, _ := os.ReadFile(path); string(after) != string(data) {
		t.Error("the damaged file was changed")
	}
}

type buggy struct{}

func (buggy) Stream(context.Context, *llm.Request, func(llm.Delta)) (*llm.Message, error) {
	panic("off by one")
}

func TestAPanicEndsItsSessionAndLosesNothing(t *testing.T) {
	r := newRig(t, "say mended")
	r.options.Models.Provider = buggy{}
	s := r.open()
	_, err := session.Do(t.Context(), s, session.Submission{Text: "go"})
	contains(t, err, "off by one", "smith -c")
	s.close()

	r.options.Models.Provider = r.model
	s = r.open()
	equal(t, "answer", s.wait(s.act(session.Action{Kind: session.Resume})).Text, "mended")
}
