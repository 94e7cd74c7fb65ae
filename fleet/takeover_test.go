package fleet_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestATaskAndItsClientContinueWhenItsHomeDies(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), script(
		"when begin\n"+bash("echo parent >>$SHARED/ledger; echo parent >>kept.txt")+`call agent {"prompt":"help me"}`,
		"when help me\n"+bash("echo child >>$SHARED/ledger; echo child >child.txt; echo helped"),
		"when helped\ngate first\nsay Never heard.",
		"when helped\nsay The child is done.",
		"when The child is done\n"+bash("cat kept.txt child.txt"),
		"when one\nsay Finished.",
		"when thanks\nsay Welcome."))
	home := r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	r.reached("first")
	until(t, "the parent's command has its result", func() bool {
		s := check.Must(r.fleet.Watch(r.ctx, id, r.options()))
		defer s.Close()
		return testrig.Wrap(r, s).Snapshot().Info.Entries >= 3
	})
	attached, replica := check.Must(r.fleet.Attach(r.ctx, id)), check.Must(r.fleet.Watch(r.ctx, id, r.options()))
	defer attached.Close()
	defer replica.Close()
	queued := check.Must(attached.Submit(r.ctx, session.Submission{Text: "thanks"}))
	check.Equal(r, string(queued.Ack), "replicated", "the receipt")
	histories := make(chan []session.Cursor)
	for _, s := range []session.Session{attached, replica} {
		_, updates, err := s.Observe(r.ctx, session.Watch{From: session.Cursor{Session: id}})
		check.NoError(t, err)
		go func() {
			var seen []session.Cursor
			defer func() { histories <- seen }()
			for update := range updates {
				seen = append(seen, update.Cursor)
				for _, e := range update.Events {
					if e.Type == session.WorkClosed && e.Work.ID == queued.ID {
						return
					}
				}
			}
		}()
	}
	home.kill()
	r.node("b")

	check.Equal(r, check.Must(session.Wait(r.ctx, attached, queued)).Text, "Welcome.", "the answer")
	one, other := <-histories, <-histories
	for i := range max(len(one), len(other)) {
		if one[i] != other[i] || one[i].Seq != uint64(i+1) {
			t.Fatalf("commit %d is %v to one reader and %v to the other", i+1, one[i], other[i])
		}
	}
	r.waitForRest(id, fleet.Done)
	check.Contains(r, r.lastRequest(), "fresh checkout", "result: one\nparent\nchild")
	if ledger := r.ledger(); ledger != "parent\nchild\n" && ledger != "child\nparent\n" {
		t.Fatalf("the commands ran as %q", ledger)
	}
	r.audit(id)
}

func endsPrompt(e session.Event) bool {
	return e.Type == session.WorkClosed && e.Work.Kind == session.PromptWork
}

// cutOff is a task whose second command is running when its home is lost.
func cutOff(after string) string {
	return script(
		"when begin\n"+bash("echo before >>kept.txt; echo first-step"),
		// The ledger stays open, since a paused home holds up a command's next open to write.
		"when first-step\n"+bash(
			"echo lost >>kept.txt; exec 3>>$SHARED/ledger; echo began >&3; "+hold+"; echo ended >&3"),
		"when "+after+"\n"+bash("echo after >>kept.txt; echo last-step"),
		"when last-step\nsay Finished.",
	)
}

func TestAnUnknownEffectWaitsForADecision(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), cutOff("deploy 7"))
	home := r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	r.waitInLedger("began")
	home.kill()
	r.node("b")
	check.Contains(r, r.waitForRest(id, fleet.Waiting), "is unknown", "smith fleet reconcile "+id)
	r.expect("smith fleet ls", 0, "waiting", "is unknown")
	r.expect("smith fleet result "+id, 3, "+before")
	r.expect("smith fleet reconcile "+id, 0, "unknown outcome", "--applied")
	r.expect("smith fleet reconcile "+id+" --applied --receipt 'deploy 7' --wait", 0, "Finished.")
	check.Equal(r, r.ledger(), "began\n", "the commands that ran")
	check.Equal(r, r.shell(r.applied(id), "cat kept.txt"), "one\nbefore\nafter\n", "the file")
	r.audit(id)
}

func TestAHomeThatWakesPastItsLeaseCannotWrite(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), cutOff("outcome is unknown"))
	home := r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin", GoOn: true})
	r.waitInLedger("began")
	home.signal(syscall.SIGSTOP)
	r.node("b")
	r.waitForRest(id, fleet.Done)
	r.release()
	r.waitInLedger("ended") // so it was right to call the outcome unknown
	home.signal(syscall.SIGCONT)
	home.await(t, id+": the task has been taken over")

	r.waitForRest(id, fleet.Done)
	check.Equal(r, r.ledger(), "began\nended\n", "the commands that ran")
	check.Equal(r, r.shell(r.applied(id), "cat kept.txt"), "one\nbefore\nafter\n", "the file")
	r.audit(id)
}

func TestAClientOfAHomeThatIsReplacedContinuesToTheNext(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), cutOff("outcome is unknown"))
	r.node("a", "--lease 2s")
	id := r.submit(fleet.Task{Prompt: "begin", GoOn: true})
	r.waitInLedger("began")
	attached := check.Must(r.fleet.Attach(r.ctx, id))
	defer attached.Close()
	_, updates, err := attached.Observe(r.ctx, session.Watch{})
	check.NoError(t, err)
	// Another node claims the task, and dies. The home finds out when it publishes the command's end.
	r.store(
		stored{
			Subject: "smith.log." + id,
			Facts:   `{"state":"running","node":"other","epoch":2,"ticket":1}`,
			Data:    []byte(emptyBatch),
		},
	)
	r.release()
	for update, err := range updates {
		if err != nil {
			t.Fatalf("the old home's client did not go on to the new one: %v", err)
		} else if slices.ContainsFunc(update.Events, endsPrompt) {
			break
		}
	}
}

func TestWhatWasHalfPublishedIsDropped(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), script(
		"when begin\n"+bash(
			"echo began >>$SHARED/ledger; "+hold+"; echo lost >a.txt; head -c 4000000 /dev/urandom >big"),
		"when outcome is unknown\n"+bash("ls"),
		"say Finished.",
	))
	home := r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin", GoOn: true})
	r.waitInLedger("began")
	home.allowance.Store(2_000_000)
	r.release()
	until(t, "the link is cut", home.isCut)
	r.node("b")
	r.waitForRest(id, fleet.Done)
	if request := r.lastRequest(); !strings.HasSuffix(strings.TrimSpace(request), "result: kept.txt") {
		t.Fatalf("a part of the change is in the checkout:\n%s", request)
	}
	home.restore()
	home.await(t, "taken over")
	r.audit(id)
}

func TestAHomeOutlastsTheLossOfItsServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), cutOff("no output"))
	home := r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	r.waitInLedger("began")
	r.all[0].kill()
	home.await(t, "lost the connection")
	r.release()
	r.waitInLedger("ended")
	if requests := len(r.model.Requests()); requests != 2 {
		t.Fatalf("the model was asked %d times, though nothing could be replicated after the second", requests)
	}
	r.all[0].restart()
	r.waitForRest(id, fleet.Done)
	check.Equal(r, r.shell(r.applied(id), "cat kept.txt"), "one\nbefore\nlost\nafter\n", "the file")
	if epoch := check.Must(r.fleet.Find(r.ctx, id)).Epoch; epoch != 1 {
		t.Errorf("the task has had %d homes", epoch)
	}
}

func TestANodeThatIsStoppedLeavesNothingUnknown(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), strings.Replace(cutOff("no output"), "when no output", "times 0\nwhen no output", 1))
	home := r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	r.waitInLedger("began")
	home.signal(syscall.SIGTERM)
	home.await(t, "stopping")
	r.release()
	if <-home.ended; home.ProcessState.ExitCode() != 0 {
		t.Fatalf("the node ended with %v", home.ProcessState)
	}
	r.expect("smith fleet ls", 0, "queued", "a handed it back")
	r.node("b")
	r.waitForRest(id, fleet.Done)
	check.Equal(r, r.shell(r.applied(id), "cat kept.txt"), "one\nbefore\nlost\nafter\n", "the file")
}

func TestABackgroundJobHoldsUpNeitherATakeoverNorTheEnd(t *testing.T) {
	t.Parallel()
	job := `call bash {"command":"echo job >>$SHARED/ledger; sleep 100","background":true}`
	r := newRig(t, oneServer(t), script(job, "gate first\nsay Never heard.", job, "gate second\nsay Finished."))
	home := r.node("a")
	id := r.submit(fleet.Task{Prompt: "begin"})
	r.reached("first")
	r.waitInLedger("job")
	home.kill()
	r.node("b")
	r.waitInLedger("job\njob")
	r.model.Release("second")
	r.waitForRest(id, fleet.Done)
	r.waitUntilUnassigned(id)
	check.Equal(r, r.ledger(), "job\njob\n", "the commands that ran")
	r.audit(id)
}

func TestAWriteThatWasCutOffNeedsNoDecision(t *testing.T) {
	t.Parallel()
	const size, edit = 200_000, `call edit {"path":"big","oldText":"first","newText":"edited"}`
	r := newRig(t, oneServer(t), script(edit, "when it did not take effect\n"+edit, "say Finished."))
	r.shell(r.repo, fmt.Sprintf("(echo first; seq %d) >big; git add big; git commit -qm big", size))
	home := r.node("a")
	home.allowance.Store(size) // enough for the intent, and not for the file
	id := r.submit(fleet.Task{Prompt: "begin"})
	until(t, "the link is cut", home.isCut)
	r.node("b")
	r.waitForRest(id, fleet.Done)
	check.Equal(r, r.shell(r.applied(id), "head -n 2 big"), "edited\n1\n", "the file")
	r.audit(id)
}

// After a partition, a server that lacks a new ticket may answer for the stream.
func TestATaskIsNotDroppedBecauseOneReadMissesItsTicket(t *testing.T) {
	t.Parallel()
	r := newRig(t, oneServer(t), "say Fine.")
	var missed atomic.Bool
	r.node("a").alter.Store(new(func(data []byte) {
		const read = `"next_by_subj":"smith.ticket.`
		if i := bytes.Index(data, []byte(read)); i >= 0 && missed.CompareAndSwap(false, true) {
			data[i+len(read)] = 'x'
		}
	}))
	r.waitForRest(r.submit(fleet.Task{Prompt: "x"}), fleet.Done)
	check.Equal(r, missed.Load(), true, "whether a read missed")
}
