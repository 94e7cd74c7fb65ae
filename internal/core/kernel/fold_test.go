package kernel_test

import (
	"slices"
	"testing"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// add commits an entry after the leaf.
func (f *file) add(entry session.Entry) session.EntryID {
	entry.ID, entry.Parent = session.NewEntryID(f.state.Seq+1, 0), f.state.Leaf
	f.commit(&kernel.Added{}, &kernel.Appended{Entry: &entry})
	return entry.ID
}

func (f *file) say(text string) session.EntryID {
	return f.add(session.Entry{Message: llm.TextMessage(llm.User, text)})
}

func (f *file) open(kind session.WorkKind, owner session.WorkID) session.WorkID {
	id := session.WorkID(session.NewEntryID(f.state.Seq+1, 0))
	f.commit(
		&kernel.Began{},
		&kernel.Opened{Work: &session.Work{ID: id, Kind: kind, Owner: owner, Status: session.Running}},
	)
	return id
}

func (f *file) intend(work session.WorkID) {
	f.commit(&kernel.Intended{Work: work, Effect: session.Effect{Kind: "exec"}})
}

func write(scope session.StateScope, name, value string, fork session.ForkPolicy) kernel.Write {
	return kernel.Write{
		Slot:  kernel.Slot{Key: session.StateKey{Plugin: "p", Scope: scope, Name: name}},
		Value: session.StateValue{Data: []byte(value), Fork: fork},
	}
}

func values(s *kernel.State) []kernel.Write {
	return s.Values.List(func(kernel.Write) bool { return true })
}

func texts(messages []*llm.Message) (all []string) {
	for _, m := range messages {
		all = append(all, m.Text())
	}
	return all
}

func TestFoldingLeavesTheEarlierStateAlone(t *testing.T) {
	f := newFile(t)
	entry, call := f.say("one"), f.open(session.CallWork, 0)
	f.intend(call)
	old := write(session.SessionScope, "k", "old", "")
	f.commit(&kernel.Finished{Writes: []kernel.Write{old}}, &kernel.Labelled{Entry: entry, Label: "old"})
	before := f.state

	f.commit(
		&kernel.Finished{Work: call, Writes: []kernel.Write{write(session.SessionScope, "k", "new", "")}},
		&kernel.Labelled{Entry: entry}, &kernel.Closed{ID: call},
	)
	f.say("two")
	check.DeepEqual(t, values(before), []kernel.Write{old}, "values")
	check.DeepEqual(t, before.Labels[entry], "old", "label")
	check.DeepEqual(t, before.Find(call).Effects, []session.Effect{{Kind: "exec"}}, "effects")
	check.DeepEqual(t, len(before.Context), 1, "context")
}

func TestRecordsAboutMissingWorkDoNothing(t *testing.T) {
	f := newFile(t)
	f.commit(&kernel.Intended{Work: 7}, &kernel.Advanced{ID: 7}, &kernel.Finished{Work: 7}, &kernel.Closed{ID: 7})
	check.DeepEqual(t, f.state, &kernel.State{Seq: 1}, "state")
}

func TestACompactionKeepsItsTailAndWhatItNames(t *testing.T) {
	f := newFile(t)
	pinned, _, tail := f.say("pinned"), f.say("dropped"), f.say("tail")
	summary := f.add(session.Entry{
		Kind: session.CompactionEntry, Message: llm.TextMessage(llm.User, "summary"),
		FirstKept: tail, Kept: []session.EntryID{pinned},
	})
	f.say("later")
	check.DeepEqual(t, texts(kernel.NewTranscript(f.state.Context).Messages),
		[]string{"summary", "pinned", "tail", "later"}, "context")
	check.DeepEqual(t, f.state.CanRewind(summary), true, "can rewind to the summary")
	check.DeepEqual(t, f.state.CanRewind(tail), false, "can rewind to before it")
}

func TestACheckpointRestoresTheWholeState(t *testing.T) {
	f := newFile(t)
	entry := f.say("one")
	f.intend(f.open(session.CallWork, 0))
	f.commit(
		&kernel.Finished{Writes: []kernel.Write{write(session.BranchScope, "k", "v", "")}, Usage: &llm.Usage{Input: 3}},
	)
	f.commit(&kernel.Named{Name: "name"}, &kernel.Labelled{Entry: entry, Label: "label"}, &kernel.Run{Rounds: 2})
	want := f.state.Next(0)

	read := f.decode(f.commit(f.state.Checkpoint()).Seq)
	err := read.Load(func(ids []session.EntryID) ([]*session.Entry, error) {
		check.DeepEqual(t, ids, []session.EntryID{entry}, "the entries that it refers to")
		return []*session.Entry{f.decode(1).Entry(entry)}, nil
	})
	check.DeepEqual(t, err, nil, "error")
	got := &kernel.State{}
	got.FoldCommit(read)
	check.DeepEqual(t, values(got), values(want), "values")
	got.Values = want.Values
	check.DeepEqual(t, got, want, "state")
}

func TestAnIntentWithNoEvidenceIsUnknownUntilDecided(t *testing.T) {
	f := newFile(t)
	call := f.open(session.CallWork, 0)
	f.intend(call)
	f.intend(call)
	f.commit(
		&kernel.Recovered{Findings: []kernel.Finding{{Work: call, Evidence: []session.Evidence{session.NotApplied}}}},
		&kernel.Advanced{ID: call, Status: session.Waiting},
	)
	check.DeepEqual(t, f.state.Find(call).NeedsDecision(), true, "needs a decision")
	f.commit(&kernel.Decided{Evidence: session.Applied, Receipt: "seen"})
	check.DeepEqual(t, f.state.Find(call).Effects, []session.Effect{
		{Kind: "exec", Evidence: session.NotApplied},
		{Kind: "exec", Evidence: session.Applied, Decided: true, Receipt: "seen"},
	}, "effects")

}

func TestATornTailPutsOpenCallsOrElseThePromptInDoubt(t *testing.T) {
	for _, withCall := range []bool{true, false} {
		f := newFile(t)
		prompt := f.open(session.PromptWork, 0)
		want := prompt
		if withCall {
			want = f.open(session.CallWork, prompt)
		}
		f.commit(&kernel.Recovered{Torn: true})
		doubted := f.state.All(func(w *session.Work) bool { return w.Evidence() == session.Unknown })
		if len(doubted) != 1 || doubted[0].ID != want {
			t.Errorf("in doubt: %+v, want only %s", doubted, want)
		}
	}
}

func TestACallInheritsTheEffectsOfItsTasks(t *testing.T) {
	f := newFile(t)
	call := f.open(session.CallWork, 0)
	task := f.open(session.TaskWork, call)
	f.intend(task)
	f.commit(&kernel.Finished{Work: task, Evidence: []session.Evidence{session.Applied}}, &kernel.Closed{ID: task})
	check.DeepEqual(t, f.state.Find(call).Evidence(), session.Applied, "evidence")
}

func TestValuesLastAsLongAsTheirScope(t *testing.T) {
	f := newFile(t)
	prompt := f.open(session.PromptWork, 0)
	lasting, ofWork := write(session.SessionScope, "s", "v", ""), write(session.WorkScope, "w", "v", "")
	ofWork.Slot.Work = prompt
	f.commit(&kernel.Finished{Writes: []kernel.Write{lasting, write(session.BranchScope, "b", "v", ""), ofWork}})
	f.commit(&kernel.Moved{})
	check.DeepEqual(t, values(f.state), []kernel.Write{lasting, ofWork}, "after a move")
	f.commit(&kernel.Finished{}, &kernel.Closed{ID: prompt})
	f.commit(&kernel.Finished{Writes: []kernel.Write{ofWork}})
	check.DeepEqual(t, values(f.state), []kernel.Write{lasting}, "after the prompt")
	check.DeepEqual(t, f.state.Values.Size(), lasting.Size(), "size")
}

func TestAForkGetsEachValueByItsPolicy(t *testing.T) {
	f := newFile(t)
	set := func(value string) *kernel.State {
		for _, policy := range []session.ForkPolicy{session.Fresh, session.Current, ""} {
			f.commit(
				&kernel.Finished{
					Writes: []kernel.Write{write(session.SessionScope, "k"+string(policy), value, policy)},
				},
			)
		}
		return f.state
	}
	check.DeepEqual(t, kernel.ForkValues(set("then"), set("now")), []kernel.Write{
		write(session.SessionScope, "k", "then", ""), write(session.SessionScope, "kcurrent", "now", session.Current),
	}, "values")

}

func TestATranscriptHasOneResultAfterEachCall(t *testing.T) {
	f := newFile(t)
	edited := f.say("secret")
	f.add(session.Entry{Message: &llm.Message{Role: llm.Assistant, Content: []llm.Block{
		{
			Type: llm.Text,
			Text: "calls",
		},
		{Type: llm.ToolCall, ID: "a"},
		{Type: llm.ToolCall, ID: "b"},
		{Type: llm.ToolCall, ID: "c"},
	}}})
	f.add(session.Entry{Message: kernel.ErrorResult("b", "t", "of b")})
	f.say("note")
	f.add(session.Entry{Message: kernel.ErrorResult("a", "t", "of a")})
	f.add(session.Entry{Message: kernel.ErrorResult("nobody's", "t", "stray")})
	f.add(
		session.Entry{
			Message: &llm.Message{
				Role:    llm.Assistant,
				Stop:    llm.StopAborted,
				Content: []llm.Block{{Type: llm.Text, Text: "cut"}},
			},
		},
	)
	f.add(session.Entry{Kind: session.EditEntry, Target: edited, Message: llm.TextMessage(llm.User, "edited")})

	transcript := kernel.NewTranscript(f.state.Context)
	standIn := slices.Index(transcript.Sources, 0)
	check.DeepEqual(t, transcript.Messages[standIn].CallID, "c", "the call with a stand-in")
	want := []string{"edited", "calls", "of a", "of b", transcript.Messages[standIn].Text(), "note"}
	check.DeepEqual(t, texts(transcript.Messages), want, "messages")

	patched := transcript.Patched(
		[]session.Splice{{At: 1, Delete: 1}, {At: 99, Insert: []*llm.Message{llm.TextMessage(llm.User, "end")}}})
	check.DeepEqual(t, texts(patched.Messages), []string{"edited", "note", "end"}, "without the calls")
}

func TestANewRoundResetsTheCountOfRepeats(t *testing.T) {
	f := newFile(t)
	for _, digest := range []uint64{1, 2, 1, 2, 1} {
		f.commit(&kernel.Closed{Digest: digest})
	}
	check.DeepEqual(t, f.state.RepeatCount(1), 2, "in a cycle")
	f.commit(&kernel.Closed{Digest: 3})
	check.DeepEqual(t, f.state.RepeatCount(1), 0, "after progress")
}
