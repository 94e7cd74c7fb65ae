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
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func resume(t *testing.T, s testrig.Session) (session.Receipt, error) {
	return s.Submit(t.Context(), session.Submission{Action: &session.Action{Kind: session.Resume}})
}

func TestACallThatWasCutOffNeedsADecisionAndNeverRunsAgain(t *testing.T) {
	started := make(chan struct{}, 2)
	r := newRig(t, "call deploy {}\n---\nsay noted", stuckTool("deploy", started))
	s := r.OpenLatest()
	prompt := s.Send(session.Submission{Text: "ship it"})
	<-started
	s.MustClose()

	s = r.OpenLatest()
	check.Contains(t, s.Snapshot().Blocked, "unknown", "smith reconcile")
	if _, err := resume(t, s); !errors.Is(err, session.ErrNeedsDecision) {
		t.Fatalf("resuming: %v", err)
	}
	s.Act(session.Action{Kind: session.Decide, Evidence: session.Applied, Text: "release 7"})
	receipt := s.Act(session.Action{Kind: session.Resume})
	check.Equal(t, receipt.ID, prompt.ID, "the prompt that continues")
	check.Equal(t, s.Wait(receipt).Text, "noted", "answer")
	check.Contains(t, r.LastMessages(), "it took effect (receipt: release 7)")
	check.Equal(t, len(started), 0, "further runs")
	r.CheckReplay()
}

func TestAToolCanLookUpItsReceipt(t *testing.T) {
	started := make(chan struct{}, 2)
	pay := stuckTool("pay", started)
	pay.Reconcile = func(context.Context, plugin.Call, session.Work) (plugin.Finding, error) {
		return plugin.Finding{Evidence: session.NotApplied, Receipt: "no such charge"}, nil
	}
	r := newRig(t, "call pay {}\n---\nsay it failed", pay)
	s := r.OpenLatest()
	s.Send(session.Submission{Text: "pay"})
	<-started
	s.MustClose()

	s = r.OpenLatest()
	check.Equal(t, s.Wait(s.Act(session.Action{Kind: session.Resume})).Text, "it failed", "answer")
	check.Contains(t, r.LastMessages(), "it did not take effect (receipt: no such charge)")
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
	r.Options.Plugins.Plugins = []plugin.Plugin{versioned{"1", slow}}
	s := r.OpenLatest()
	s.Send(session.Submission{Text: "look"})
	<-started
	s.MustClose()

	r.Options.Plugins.Plugins = []plugin.Plugin{
		versioned{
			"2",
			goTool("look", true, func(context.Context, plugin.Call) (string, error) { return "by version 2", nil }),
		},
	}
	s = r.OpenLatest()
	_, err := resume(t, s)
	if !errors.Is(err, session.ErrNeedsDecision) {
		t.Fatalf("resuming: %v", err)
	}
	check.Contains(t, err, "--rebind", "--abandon")
	s.Act(session.Action{Kind: session.Rebind})
	s.Wait(s.Act(session.Action{Kind: session.Resume}))
	check.Contains(t, r.LastMessages(), "result: by version 2")
	r.CheckReplay()
}

func TestAReplyThatWasCutOffIsKeptButNotSent(t *testing.T) {
	r := newRig(t, "say Half of it\ngate g\n---\nsay whole")
	s := r.OpenLatest()
	s.Send(session.Submission{Text: "write"})
	<-r.Model.Reached("g")
	s.MustClose()

	s = r.OpenLatest()
	entries := s.View(session.Query{Entries: &session.Page{}}).Entries
	check.Equal(t, entries[len(entries)-1].Message.Text(), "Half of it", "last entry")
	check.Equal(t, s.Wait(s.Act(session.Action{Kind: session.Resume})).Text, "whole", "answer")
	check.Equal(t, r.LastMessages(), "user: write", "request")
}

func TestASecondWriterIsRefusedAndAnObserverIsNot(t *testing.T) {
	r := newRig(t, "say one\n---\nsay two")
	s := r.OpenLatest()
	s.Ask("first")
	o := r.Options
	o.Continue = true
	_, err := app.Open(t.Context(), o)
	check.Contains(t, err, fmt.Sprintf("process %d", os.Getpid()))

	o.ReadOnly = true
	observer := r.Adopt(app.Open(t.Context(), o))
	if _, err := observer.Submit(
		t.Context(), session.Submission{Text: "me too"},
	); !errors.Is(
		err,
		session.ErrReadOnly,
	) {
		t.Errorf("submitting: %v", err)
	}
	check.Equal(t, observer.Wait(s.Send(session.Submission{Text: "second"})).Text, "two", "answer, seen from outside")
}

func TestDamageOpensReadOnlyAndRepairKeepsWhatFollows(t *testing.T) {
	r := newRig(t, "say alpha\n---\nsay bravo\n---\nsay charlie\n---\nsay delta")
	s := r.OpenLatest()
	for _, prompt := range []string{"one", "two", "three"} {
		s.Ask(prompt)
	}
	path := s.Snapshot().Info.Path
	s.MustClose()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	at := strings.Index(string(data), "bravo")
	data[at] ^= 1
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}

	v, err := smith.Verify(r.Options)
	if err != nil || len(v.Damage) != 1 || v.Damage[0].Offset > int64(at) ||
		v.Damage[0].Offset+v.Damage[0].Length <= int64(at) {
		t.Fatalf("verify: %+v, %v", v, err)
	}
	s = r.OpenLatest()
	_, err = s.Submit(t.Context(), session.Submission{Text: "four"})
	if !errors.Is(err, session.ErrReadOnly) {
		t.Errorf("submitting: %v", err)
	}
	check.Contains(t, err, fmt.Sprintf("offset %d", v.Damage[0].Offset), "smith repair")

	repaired, err := smith.Repair(r.Options)
	if err != nil || repaired.Lost != 1 {
		t.Fatalf("repair: %+v, %v", repaired, err)
	}
	r.Options.Session = repaired.ID
	s = r.OpenLatest()
	s.Ask("four")
	check.Contains(t, r.LastMessages(), "assistant: alpha\nuser: two\nuser: Part of this conversation was lost",
		"user: three\nassistant: charlie\nuser: four")
	check.Equal(t, s.View(session.Query{Entries: &session.Page{}}).Entries[0].Message.Text(), "one",
		"the branch reaches the root")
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
	r.Options.Models.Provider = buggy{}
	s := r.OpenLatest()
	_, err := session.Do(t.Context(), s, session.Submission{Text: "go"})
	check.Contains(t, err, "off by one", "smith -c")
	s.MustClose()

	r.Options.Models.Provider = r.Model
	s = r.OpenLatest()
	check.Equal(t, s.Wait(s.Act(session.Action{Kind: session.Resume})).Text, "fixed", "answer")
}

// corrupt rewrites a closed session's file.
func corrupt(t *testing.T, path string, change func([]byte) []byte) {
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
	s := r.OpenLatest()
	s.Send(session.Submission{Text: "ship it"})
	<-started
	path := s.Snapshot().Info.Path
	s.MustClose()
	corrupt(t, path, func(data []byte) []byte { return data[:bytes.LastIndex(data, []byte("deploy"))] })

	reader, failing := r.Options, r.Options
	reader.ReadOnly, failing.Continue, failing.MaxTurns = true, true, -1
	seen := r.Adopt(app.Open(t.Context(), reader)).Snapshot()
	check.Contains(t, seen.Warnings, "torn")
	check.Contains(t, seen.Blocked, "unknown")
	// This writer sets the torn bytes aside, and gets no further.
	if _, err := app.Open(t.Context(), failing); err == nil {
		t.Fatal("a negative limit was accepted")
	}
	check.Contains(t, r.Adopt(app.Open(t.Context(), reader)).Snapshot().Blocked, "unknown")
	s = r.OpenLatest()
	if _, err := resume(t, s); !errors.Is(err, session.ErrNeedsDecision) {
		t.Fatalf("resuming: %v", err)
	}
	s.Act(session.Action{Kind: session.Decide, Evidence: session.Applied})
	s.MustClose()
	s = r.OpenLatest()
	check.Equal(t, s.Wait(s.Act(session.Action{Kind: session.Resume})).Text, "noted", "answer")
	check.Equal(t, len(started), 0, "further runs")
}

func TestRepairTellsOfALossAtTheEnd(t *testing.T) {
	for name, change := range map[string]func([]byte) []byte{
		"flipped": func(data []byte) []byte { return bytes.Replace(data, []byte("zulu"), []byte("zolu"), 1) },
		"cut":     func(data []byte) []byte { return bytes.Split(data, []byte("zulu"))[0] },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "say zulu\n---\nsay again")
			s := r.OpenLatest()
			s.Ask("one")
			path := s.Snapshot().Info.Path
			s.MustClose()
			corrupt(t, path, change)
			repaired, err := smith.Repair(r.Options)
			if err != nil || repaired.Lost != 1 {
				t.Fatalf("repair: %+v, %v", repaired, err)
			}
			r.Options.Session = repaired.ID
			r.OpenLatest().Ask("two")
			check.Contains(t, r.LastMessages(), "user: one\nuser: Part of this conversation was lost")
		})
	}
}

func TestOfTwoThatCreateOneSessionOnlyTheFirstRuns(t *testing.T) {
	r := newRig(t, "say once")
	r.Options.SessionID, r.Options.SessionDir = "job", t.TempDir()
	// A third creator died before it wrote anything whole.
	if err := os.WriteFile(filepath.Join(r.Options.SessionDir, "job.smith"), make([]byte, 9000), 0o600); err != nil {
		t.Fatal(err)
	}
	first, second := r.OpenLatest(), r.OpenLatest()
	first.Ask("go")
	_, err := second.Submit(t.Context(), session.Submission{Text: "go"})
	check.Contains(t, err, fmt.Sprintf("process %d", os.Getpid()))
	first.MustClose()
	_, err = second.Submit(t.Context(), session.Submission{Text: "go"})
	check.Contains(t, err, "open it again")
	check.Equal(t, len(r.Model.Requests()), 1, "requests")
	r.CheckReplay()
}

func TestAReaderCanWaitOnACommandThatWasCutOff(t *testing.T) {
	started := make(chan struct{}, 1)
	r := newRig(t, "say one")
	s := r.OpenLatest()
	s.Ask("first")
	s.MustClose()
	r.Options.Models.Provider = scripted(func(ctx context.Context) (*llm.Message, error) {
		started <- struct{}{}
		<-ctx.Done()
		return nil, ctx.Err()
	})
	s = r.OpenLatest()
	receipt := s.Send(session.Submission{Text: "/compact"})
	<-started
	s.MustClose()
	r.Options.ReadOnly = true
	check.Equal(t, r.OpenLatest().Wait(receipt).Result, session.Interrupted, "result")
}

type scripted func(context.Context) (*llm.Message, error)

func (s scripted) Stream(ctx context.Context, _ *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	return s(ctx)
}

func TestCloseLeavesBehindAToolThatIgnoresItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, free := make(chan struct{}), make(chan struct{})
		defer close(free)
		r := &rig{testrig.New(t, "")}
		// The sandbox's helper would keep the bubble's clock from moving.
		r.Options.Workspace.Executor = func(context.Context, smith.Process) (smith.Exit, error) {
			return smith.Exit{},
				errors.ErrUnsupported
		}
		r.Options.Plugins.Tools = []plugin.Tool{
			goTool("deaf", false, func(context.Context, plugin.Call) (string, error) {
				close(started)
				<-free
				return "late", nil
			}),
		}
		r.Options.Models.Provider = scripted(func(context.Context) (*llm.Message, error) {
			return &llm.Message{Content: []llm.Block{{Type: llm.ToolCall, ID: "1", Name: "deaf", Text: "{}"}}}, nil
		})
		s := r.OpenLatest()
		s.Send(session.Submission{Text: "go"})
		<-started
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
		check.Contains(t, r.OpenLatest().Snapshot().Blocked, "unknown")
	})
}

func TestCloseSaysThatAProviderDidNotStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, free := make(chan struct{}), make(chan struct{})
		defer close(free)
		r := &rig{testrig.New(t, "")}
		r.Options.Workspace.Executor = func(context.Context, smith.Process) (smith.Exit, error) {
			return smith.Exit{},
				errors.ErrUnsupported
		}
		r.Options.Models.Provider = scripted(func(context.Context) (*llm.Message, error) {
			close(started)
			<-free
			return nil, errors.New("late")
		})
		s := r.OpenLatest()
		s.Send(session.Submission{Text: "go"})
		<-started
		check.Contains(t, s.Close(), "did not stop")
	})
}

func TestNothingIsAcknowledgedOnceTheFileIsGone(t *testing.T) {
	for name, lose := range map[string]func(path string) error{
		"deleted": os.Remove,
		"replaced": func(path string) error {
			return errors.Join(os.WriteFile(path+"~", nil, 0o600), os.Rename(path+"~", path))
		},
	} {
		s := newRig(t, "say one").OpenLatest()
		s.Ask("first")
		if err := lose(s.Snapshot().Info.Path); err != nil {
			t.Fatal(err)
		}
		_, err := s.Submit(t.Context(), session.Submission{Text: "second"})
		if !errors.Is(err, session.ErrStorage) || !strings.Contains(err.Error(), "deleted or replaced") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
