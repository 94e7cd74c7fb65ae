package app_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"smith.example/smith"
	"smith.example/smith/internal/app"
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
	equal(t, "the prompt that continues", receipt.ID, prompt.ID)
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
	_, err := app.Open(t.Context(), o)
	contains(t, err, fmt.Sprintf("process %d", os.Getpid()))

	o.ReadOnly = true
	observer := r.adopt(app.Open(t.Context(), o))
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
	r := newRig(t, "say fixed")
	r.options.Models.Provider = buggy{}
	s := r.open()
	_, err := session.Do(t.Context(), s, session.Submission{Text: "go"})
	contains(t, err, "off by one", "smith -c")
	s.close()

	r.options.Models.Provider = r.model
	s = r.open()
	equal(t, "answer", s.wait(s.act(session.Action{Kind: session.Resume})).Text, "fixed")
}

// harm rewrites a closed session's file.
func harm(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, change(data), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestATornIntentStaysInDoubtUntilThatIsRecorded(t *testing.T) {
	started := make(chan struct{}, 2)
	r := newRig(t, "call deploy {}\n---\nsay noted", stuckTool("deploy", started))
	s := r.open()
	s.submit(session.Submission{Text: "ship it"})
	<-started
	path := s.snapshot().Info.Path
	s.close()
	harm(t, path, func(data []byte) []byte { return data[:bytes.LastIndex(data, []byte("deploy"))] })

	reader, failing := r.options, r.options
	reader.ReadOnly, failing.Continue, failing.MaxTurns = true, true, -1
	seen := r.adopt(app.Open(t.Context(), reader)).snapshot()
	contains(t, seen.Warnings, "torn")
	contains(t, seen.Blocked, "unknown")
	// This writer sets the torn bytes aside, and gets no further.
	if _, err := app.Open(t.Context(), failing); err == nil {
		t.Fatal("a negative limit was accepted")
	}
	contains(t, r.adopt(app.Open(t.Context(), reader)).snapshot().Blocked, "unknown")
	s = r.open()
	if _, err := resume(s); !errors.Is(err, session.ErrNeedsDecision) {
		t.Fatalf("resuming: %v", err)
	}
	s.act(session.Action{Kind: session.Decide, Evidence: session.Applied})
	s.close()
	s = r.open()
	equal(t, "answer", s.wait(s.act(session.Action{Kind: session.Resume})).Text, "noted")
	equal(t, "further runs", len(started), 0)
}

func TestRepairTellsOfALossAtTheEnd(t *testing.T) {
	for name, change := range map[string]func([]byte) []byte{
		"flipped": func(data []byte) []byte { return bytes.Replace(data, []byte("zulu"), []byte("zolu"), 1) },
		"cut":     func(data []byte) []byte { return bytes.Split(data, []byte("zulu"))[0] },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "say zulu\n---\nsay again")
			s := r.open()
			s.ask("one")
			path := s.snapshot().Info.Path
			s.close()
			harm(t, path, change)
			repaired, err := smith.Repair(r.options)
			if err != nil || repaired.Lost != 1 {
				t.Fatalf("repair: %+v, %v", repaired, err)
			}
			r.options.Session = repaired.ID
			r.open().ask("two")
			contains(t, r.lastRequest(), "user: one\nuser: Part of this conversation was lost")
		})
	}
}

func TestOfTwoThatCreateOneSessionOnlyTheFirstRuns(t *testing.T) {
	r := newRig(t, "say once")
	r.options.SessionID, r.options.SessionDir = "job", t.TempDir()
	// A third creator died before it wrote anything whole.
	if err := os.WriteFile(filepath.Join(r.options.SessionDir, "job.smith"), make([]byte, 9000), 0o600); err != nil {
		t.Fatal(err)
	}
	first, second := r.open(), r.open()
	first.ask("go")
	_, err := second.Submit(t.Context(), session.Submission{Text: "go"})
	contains(t, err, fmt.Sprintf("process %d", os.Getpid()))
	first.close()
	_, err = second.Submit(t.Context(), session.Submission{Text: "go"})
	contains(t, err, "open it again")
	equal(t, "requests", len(r.model.Requests()), 1)
	r.replays()
}

func TestAReaderCanWaitOnACommandThatWasCutOff(t *testing.T) {
	started := make(chan struct{}, 1)
	r := newRig(t, "say one")
	s := r.open()
	s.ask("first")
	s.close()
	r.options.Models.Provider = scripted(func(ctx context.Context) (*llm.Message, error) {
		started <- struct{}{}
		<-ctx.Done()
		return nil, ctx.Err()
	})
	s = r.open()
	receipt := s.submit(session.Submission{Text: "/compact"})
	<-started
	s.close()
	r.options.ReadOnly = true
	equal(t, "result", r.open().wait(receipt).Result, session.Interrupted)
}

type scripted func(context.Context) (*llm.Message, error)

func (s scripted) Stream(ctx context.Context, _ *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	return s(ctx)
}

func TestCloseLeavesBehindAToolThatIgnoresItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, free := make(chan struct{}), make(chan struct{})
		defer close(free)
		r := &rig{t: t, options: app.Options{Dir: t.TempDir(), Env: []string{"HOME=" + t.TempDir()}}}
		// The sandbox's helper would keep the bubble's clock from moving.
		r.options.Workspace.Executor = func(context.Context, smith.Process) (smith.Exit, error) { return smith.Exit{}, errors.ErrUnsupported }
		r.options.Plugins.Tools = []plugin.Tool{goTool("deaf", false, func(context.Context, plugin.Call) (string, error) {
			close(started)
			<-free
			return "late", nil
		})}
		r.options.Models.Provider = scripted(func(context.Context) (*llm.Message, error) {
			return &llm.Message{Content: []llm.Block{{Type: llm.ToolCall, ID: "1", Name: "deaf", Text: "{}"}}}, nil
		})
		s := r.open()
		s.submit(session.Submission{Text: "go"})
		<-started
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
		contains(t, r.open().snapshot().Blocked, "unknown")
	})
}

func TestCloseSaysThatAProviderDidNotStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, free := make(chan struct{}), make(chan struct{})
		defer close(free)
		r := &rig{t: t, options: app.Options{Dir: t.TempDir(), Env: []string{"HOME=" + t.TempDir()}}}
		r.options.Workspace.Executor = func(context.Context, smith.Process) (smith.Exit, error) { return smith.Exit{}, errors.ErrUnsupported }
		r.options.Models.Provider = scripted(func(context.Context) (*llm.Message, error) {
			close(started)
			<-free
			return nil, errors.New("late")
		})
		s := r.open()
		s.submit(session.Submission{Text: "go"})
		<-started
		contains(t, s.Close(), "did not stop")
	})
}

func TestNothingIsAcknowledgedOnceTheFileIsGone(t *testing.T) {
	for name, lose := range map[string]func(path string) error{
		"deleted": os.Remove,
		"replaced": func(path string) error {
			return errors.Join(os.WriteFile(path+"~", nil, 0o600), os.Rename(path+"~", path))
		},
	} {
		s := newRig(t, "say one").open()
		s.ask("first")
		if err := lose(s.snapshot().Info.Path); err != nil {
			t.Fatal(err)
		}
		_, err := s.Submit(t.Context(), session.Submission{Text: "second"})
		if !errors.Is(err, session.ErrStorage) || !strings.Contains(err.Error(), "deleted or replaced") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
