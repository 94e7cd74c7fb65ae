package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func target(t *testing.T) store.Target {
	return store.Target{FS: journal.OS(), Path: filepath.Join(t.TempDir(), "session"), Header: kernel.Header{ID: "id"}}
}

func open(t *testing.T, from store.Target) store.Log {
	log := check.Must(store.Open(from.FS, from.Path))
	t.Cleanup(func() { _ = log.Close() })
	return log
}

// build writes a session file, and returns it with its last state.
func build(t *testing.T, fill func(*store.Builder)) (store.Target, store.Log, *kernel.State) {
	t.Helper()
	to := target(t)
	if err := to.Build(func(b *store.Builder) error { fill(b); return nil }); err != nil {
		t.Fatal(err)
	}
	log := open(t, to)
	return to, log, last(log)
}

func last(log store.Log) *kernel.State { return check.Must(log.StateAt(log.Last().Seq)).State }

// add commits a message under a parent.
func add(b *store.Builder, parent session.EntryID, text string) session.EntryID {
	return check.Must(
		b.Commit(0, &kernel.Imported{Entry: session.Entry{Parent: parent,
			Message: llm.TextMessage(llm.User, text)}})).ID
}

// chain commits messages after the leaf.
func chain(b *store.Builder, texts ...string) (ids []session.EntryID) {
	for _, text := range texts {
		ids = append(ids, add(b, b.Leaf, text))
	}
	return ids
}

func texts(entries []*session.Entry) string {
	var all []string
	for _, entry := range entries {
		if entry.Message != nil && entry.Kind == session.MessageEntry {
			all = append(all, entry.Message.Text())
		}
	}
	return strings.Join(all, " ")
}

func TestBranchesAreFoundByTheirIDs(t *testing.T) {
	var ids []session.EntryID
	var other session.EntryID
	_, log, state := build(t, func(b *store.Builder) {
		ids = chain(b, "a", "b", "c")
		other = add(b, ids[0], "x")
		check.Must(b.Commit(0, &kernel.Labelled{Entry: ids[1], Label: "mark"}))
	})
	check.DeepEqual(t, texts(check.Must(log.Page(ids[2], 0))), "a b c", "a whole branch")
	check.DeepEqual(t, texts(check.Must(log.Page(ids[2], 2))), "b c", "its end")
	check.DeepEqual(t, texts(check.Must(log.Page(other, 0))), "a x", "the other branch")
	check.DeepEqual(t, check.Must(log.CommonAncestor(ids[2], other)), ids[0], "where they part")
	check.DeepEqual(t, check.Must(log.Tree(state))[1],
		session.Node{ID: ids[1], Parent: ids[0], Role: llm.User, Label: "mark", Preview: "b"}, "tree")
	for _, id := range []session.EntryID{ids[0] + 1, session.NewEntryID(999, 0)} {
		if _, err := log.Page(id, 0); !errors.Is(err, session.ErrInvalid) {
			t.Errorf("the missing entry %s gives %v", id, err)
		}
	}
}

func TestALongContextIsDecodedInOrder(t *testing.T) {
	var want []string
	for i := range 200 {
		want = append(want, strconv.Itoa(i))
	}
	var ids []session.EntryID
	_, log, state := build(t, func(b *store.Builder) { ids = chain(b, want...) })
	check.Equal(t, texts(state.Context), strings.Join(want, " "), "the folded context")
	check.Equal(t, texts(check.Must(log.Entries(ids))), strings.Join(want, " "), "the entries")
	ids[150] = session.NewEntryID(999, 0)
	_, err := log.Entries(ids)
	check.ErrorContains(t, err, "there is no entry")
}

func TestAStateIsFoldedFromTheLatestCheckpoint(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	var ids []session.EntryID
	_, log, state := build(t, func(b *store.Builder) { ids = chain(b, "a", large, "b") })
	check.DeepEqual(t, log.Last().Checkpoint, ids[1].Seq()+1, "the checkpoint")
	check.DeepEqual(t, texts(state.Context) == "a "+large+" b", true, "the context is whole")
	check.DeepEqual(t, check.Must(log.StateAt(state.Seq)).TailBytes, len(check.Must(log.Get(state.Seq)).Payload),
		"bytes folded after the checkpoint")
	check.DeepEqual(t, texts(check.Must(log.StateAt(ids[0].Seq())).Context), "a", "an earlier state")
	outline := check.Must(log.Outline())
	check.DeepEqual(t, []int{outline.Entries, len(outline.Context)}, []int{3, 0}, "the outline's entries and context")
	check.DeepEqual(t, check.Must(log.Replay(nil)).Divergence, nil, "divergence")
}

func TestAForkKeepsIDsAndOnlyWhatCameBefore(t *testing.T) {
	var ids []session.EntryID
	_, log, state := build(t, func(b *store.Builder) {
		ids = chain(b, "a", "b", "c")
		check.Must(b.Commit(0, &kernel.Labelled{Entry: ids[0], Label: "kept"}))
		check.Must(b.Commit(0, &kernel.Labelled{Entry: ids[2], Label: "later"}))
		check.Must(b.Commit(0, &kernel.Named{Name: "original"}))
	})
	for at, want := range map[session.EntryID]struct {
		context string
		leaf    session.EntryID
		labels  int
	}{0: {"a b c", ids[2], 2}, ids[1]: {"a b", ids[1], 1}, session.Root: {}} {
		to := target(t)
		check.DeepEqual(t, log.Fork(state, at, to), nil, "error")
		fork := last(open(t, to))
		check.DeepEqual(t, texts(fork.Context), want.context, "context")
		check.DeepEqual(t, fork.Leaf, want.leaf, "leaf")
		check.DeepEqual(t, len(fork.Labels), want.labels, "labels")
		check.DeepEqual(t, fork.Name, "", "name")
	}
}

func TestABuildThatFailsLeavesNoFile(t *testing.T) {
	to, failure := target(t), errors.New("failed")
	err := to.Build(func(b *store.Builder) error {
		chain(b, "a")
		return failure
	})
	check.DeepEqual(t, errors.Is(err, failure), true, "the error is the failure")
	check.DeepEqual(t, len(check.Must(os.ReadDir(filepath.Dir(to.Path)))), 0, "files")
}

func TestARepairLeadsAroundWhatIsLost(t *testing.T) {
	var ids []session.EntryID
	damaged, _, _ := build(t, func(b *store.Builder) { ids = chain(b, "a", "to be damaged", "c") })
	data := bytes.Replace(check.Must(os.ReadFile(damaged.Path)), []byte("to be"), []byte("it is"), 1)
	check.DeepEqual(t, os.WriteFile(damaged.Path, data, 0o600), nil, "error")

	to := target(t)
	count := check.Must(store.Repair(damaged.FS, damaged.Path, func(old kernel.Header) store.Target {
		check.DeepEqual(t, old, damaged.Header, "the old header")
		return to
	}))
	check.DeepEqual(t, count, store.Salvaged{Kept: 3, Lost: 1}, "count")
	log := open(t, to)
	check.DeepEqual(t, texts(check.Must(log.Page(ids[2], 0))), "a c", "the branch, by its old id")
	check.DeepEqual(t, check.Must(os.ReadFile(damaged.Path)), data, "the damaged file")
}

func TestASubmissionIsFoundByItsKey(t *testing.T) {
	_, log, state := build(t, func(b *store.Builder) {
		chain(b, "a")
		check.Must(b.Commit(0, &kernel.Commanded{Name: "command", Key: "k"}))
		id := b.Work[0].ID
		chain(b, "b")
		check.Must(b.Commit(0, &kernel.Finished{Work: id, Text: "output"}))
	})
	keys := check.Must(log.Keys())
	check.DeepEqual(t, len(keys), 1, "keys")
	check.DeepEqual(t, check.Must(log.Outcome(keys["k"], state.Seq)),
		session.Outcome{Result: session.Done, Text: "output"}, "outcome")
}

func TestReplayNamesTheFirstCommitThatDiffers(t *testing.T) {
	to := target(t)
	writer, state := check.Must(to.Create(to.Path)), &kernel.State{}
	for _, input := range []kernel.Record{&kernel.Versioned{Agent: agent.Version}, &kernel.Named{}, &kernel.Named{}} {
		result := check.Must(agent.Step(state, 0, input))
		if result.Commit.Seq > 1 {
			result.Commit.Records = append(result.Commit.Records, &kernel.Run{Paused: true})
		}
		check.Must(store.Append(writer, new(bytes.Buffer), result.Commit, state))
		state = result.State
	}
	check.DeepEqual(t, writer.Close(), nil, "error")
	report := check.Must(open(t, to).Replay(nil))
	if d := report.Divergence; report.Commits != 1 || d == nil || d.Seq != 2 || d.Input != "Named" {
		t.Errorf("the report is %+v, with the divergence %+v", report, d)
	}
}
