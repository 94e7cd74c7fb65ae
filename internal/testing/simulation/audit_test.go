package simulation

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// audit is a finished file, held against the ledger and the world.
type audit struct {
	*simulator
	ledger  *ledger
	log     store.Log
	commits []store.Read
	entries []*session.Entry
}

func (w *simulator) audit(ledger *ledger) error {
	fs := w.disk.Durable()
	if report, err := journal.Verify(fs, ledger.path); err != nil || report.Damage != nil || report.TornBytes > 0 {
		return errors.Join(err, fmt.Errorf("%s does not verify: %+v", ledger.id, report))
	}
	log, err := store.Open(fs, ledger.path)
	if err != nil {
		return err
	}
	a := &audit{simulator: w, ledger: ledger, log: log}
	for commit, err := range log.Commits(1, log.Last().Seq) {
		if err != nil {
			return err
		}
		a.commits = append(a.commits, commit)
		for _, record := range commit.Records {
			if w.counts[kernel.TypeName(record)]++; kernel.TypeName(record) == "Appended" {
				a.entries = append(a.entries, record.(*kernel.Appended).Entry)
			}
		}
	}
	for _, check := range []func() error{a.acknowledgements, a.promptsArriveOnce, a.wholeGroups, a.entriesAreTrue,
		a.treesAddUp, a.folding, a.replay} {
		if err := check(); err != nil {
			return fmt.Errorf("%s: %w", ledger.id, err)
		}
	}
	return nil
}

// equal compares values as they are stored, where empty and absent are the same.
func equal(a, b any) bool {
	if reflect.DeepEqual(a, b) {
		return true
	}
	x, _ := cbor.Marshal(a)
	y, _ := cbor.Marshal(b)
	return x != nil && bytes.Equal(x, y)
}

// acknowledgements checks that all that anyone was shown is still there, unchanged.
func (a *audit) acknowledgements() error {
	for seq, hash := range a.ledger.hashes {
		if seq > uint64(len(a.commits)) || a.commits[seq-1].Frame.Hash.String() != hash {
			return fmt.Errorf("acknowledged commit %d is lost", seq)
		}
	}
	for _, update := range a.ledger.updates {
		if !equal(update.Events, a.commits[update.Cursor.Seq-1].Events()) {
			return fmt.Errorf("an observer saw commit %d other than it is stored", update.Cursor.Seq)
		}
	}
	return nil
}

// promptsArriveOnce checks that no crash or abort drops or repeats a prompt.
func (a *audit) promptsArriveOnce() error {
	arrived, keys, withdrawn := map[string]int{}, map[string]int{}, map[session.WorkID]bool{}
	for _, entry := range a.entries {
		if entry.IsPrompt() {
			arrived[entry.Message.Text()]++
		}
	}
	for _, commit := range a.commits {
		for _, event := range commit.Events() {
			if event.Type == session.WorkClosed {
				withdrawn[event.Work.ID] = event.Work.Outcome.Result == session.Withdrawn
			} else if event.Type == session.WorkOpened && event.Work.Key != "" {
				if keys[event.Work.Key]++; keys[event.Work.Key] > 1 {
					return fmt.Errorf("%s was admitted twice", event.Work.Key)
				}
			}
		}
	}
	for id, text := range a.ledger.prompts {
		if n := arrived[text]; n > 1 || (n == 0) != withdrawn[id] {
			return fmt.Errorf("%s reached history %d times; withdrawn: %t", text, n, withdrawn[id])
		}
	}
	return nil
}

// wholeGroups checks that what must land together shares a commit.
func (a *audit) wholeGroups() error {
	calls := map[session.WorkID]string{}
	for _, commit := range a.commits {
		events := commit.Events()
		answers := func(callID string) bool {
			return slices.ContainsFunc(events, func(e session.Event) bool {
				return e.Entry != nil && e.Entry.Message != nil && e.Entry.Message.CallID == callID ||
					e.Type == session.WorkOpened && e.Work.CallID == callID
			})
		}
		_, forked := commit.Input().(*kernel.Forked)
		for _, event := range events {
			switch {
			case event.Type == session.WorkOpened:
				calls[event.Work.ID] = event.Work.CallID
			case event.Type == session.WorkClosed && calls[event.Work.ID] != "" && !forked &&
				!answers(calls[event.Work.ID]):
				return fmt.Errorf("commit %d ends a call without its result", commit.Seq)
			case event.Entry != nil && kernel.Sendable(event.Entry.Message):
				if slices.ContainsFunc(
					event.Entry.Message.Calls(), func(call llm.Block) bool { return !answers(call.ID) },
				) {
					return fmt.Errorf("commit %d has a reply without the work of its calls", commit.Seq)
				}
			}
		}
	}
	return nil
}

// entriesAreTrue checks evidence against the world, and replies against the model.
func (a *audit) entriesAreTrue() error {
	answered := map[string]bool{}
	for _, entry := range a.entries {
		switch m := entry.Message; {
		case entry.Kind == session.CompactionEntry:
			a.counts["compaction"]++
		case m == nil, entry.Kind == session.EditEntry:
		case m.Role == llm.ToolResult:
			userMessage := cmp.Or(entry.Evidence, session.NotApplied)
			if a.counts["evidence "+string(userMessage)]++; userMessage != session.Unknown &&
				userMessage != a.actualEvidence(m.CallID) &&
				!startsWork(m.ToolName) ||
				answered[m.CallID] {
				return fmt.Errorf("entry %s says that %s was %s, falsely or again", entry.ID, m.CallID, userMessage)
			}
			if answered[m.CallID] = true; userMessage == session.Unknown && !strings.Contains(m.Text(), "unknown") {
				return fmt.Errorf("entry %s does not tell the model that the outcome is unknown", entry.ID)
			}
		case m.Role == llm.Assistant:
			id, _, _ := strings.Cut(m.Text(), " ")
			if whole := a.replies[id]; !strings.HasPrefix(whole, m.Text()) || kernel.Sendable(m) && whole != m.Text() {
				return fmt.Errorf("entry %s holds %q, and the model said %q", entry.ID, m.Text(), whole)
			}
		}
	}
	return nil
}

// folding checks that no checkpoint differs from folding without any, and that
// plugin state moves with the results that wrote it.
func (a *audit) folding() error {
	state, latest, onBranch := &kernel.State{}, "", map[session.EntryID]string{}
	for _, commit := range a.commits {
		_, checkpoint := commit.Input().(*kernel.Checkpoint)
		if checkpoint {
			state.Seq, state.Time = commit.Seq, commit.Time
		} else if err := a.log.Fold(state, commit.Commit); err != nil {
			return err
		}
		for _, event := range commit.Events() {
			if entry := event.Entry; entry != nil {
				onBranch[entry.ID] = onBranch[entry.Parent]
				if m := entry.Message; m != nil && m.ToolName == "remember" && !m.IsError {
					latest, onBranch[entry.ID] = m.CallID, m.CallID
				}
			}
		}
		for in, want := range map[session.StateScope]string{session.SessionScope: latest,
			session.BranchScope: onBranch[state.Leaf]} {
			if value, _ := state.Values.Get(kernel.Slot{Key: stateKey(in)}); string(value.Data) != want {
				return fmt.Errorf("after commit %d the %s state is %q, want %q", commit.Seq, in, value.Data, want)
			}
		}
		if checkpoint || commit.Seq == a.log.Last().Seq {
			opened, err := a.log.StateAt(commit.Seq)
			if err != nil || !sameState(opened.State, state) {
				return errors.Join(err,
					fmt.Errorf("opening at commit %d differs from folding from the start", commit.Seq))
			}
		}
	}
	if len(state.Values.List(func(w kernel.Write) bool { return w.Slot.Work != 0 })) > 0 {
		return errors.New("state outlived its work")
	}
	return nil
}

func sameState(a, b *kernel.State) bool {
	var x, y bytes.Buffer
	err := errors.Join(
		kernel.Encode(&x, &kernel.Commit{Records: []kernel.Record{a.Checkpoint()}}, a),
		kernel.Encode(&y, &kernel.Commit{Records: []kernel.Record{b.Checkpoint()}}, b))
	return err == nil && bytes.Equal(x.Bytes(), y.Bytes()) &&
		slices.EqualFunc(a.Context, b.Context, func(x, y *session.Entry) bool { return equal(x, y) })
}

// replay checks that the inputs give the same records, and the requests that were sent.
func (a *audit) replay() error {
	rebuilt := 0
	report, err := a.log.Replay(func(seq uint64, request agent.Request) error {
		if sent := a.ledger.requests[seq]; sent != nil {
			if rebuilt++; !equal(sent, request.Messages) {
				return fmt.Errorf("replay rebuilt another request at commit %d", seq)
			}
		}
		return nil
	})
	if err == nil && (report.Divergence != nil || rebuilt != len(a.ledger.requests)) {
		err = fmt.Errorf("replay rebuilt %d of %d requests: %+v", rebuilt, len(a.ledger.requests), report.Divergence)
	}
	return err
}
