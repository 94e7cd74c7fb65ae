package store_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func target(t *testing.T) store.Target {
	return store.Target{FS: journal.OS(), Path: filepath.Join(t.TempDir(), "session"), Header: kernel.Header{ID: "id"}}
}

func open(t *testing.T, from store.Target) store.Log {
	log := must(store.Open(from.FS, from.Path))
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

func last(log store.Log) *kernel.State { return must(log.StateAt(log.Last().Seq)).State }

// add commits a message under a parent.
func add(b *store.Builder, parent session.EntryID, text string) session.EntryID {
	return must(b.Commit(0, &kernel.Imported{Entry: session.Entry{Parent: parent, Message: llm.TextMessage(llm.User, text)}})).ID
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
		must(b.Commit(0, &kernel.Labelled{Entry: ids[1], Label: "mark"}))
	})
	equal(t, "a whole branch", texts(must(log.Page(ids[2], 0))), "a b c")
	equal(t, "its end", texts(must(log.Page(ids[2], 2))), "b c")
	equal(t, "the other branch", texts(must(log.Page(other, 0))), "a x")
	equal(t, "where they part", must(log.CommonAncestor(ids[2], other)), ids[0])
	equal(t, "tree", must(log.Tree(state))[1], session.Node{ID: ids[1], Parent: ids[0], Role: llm.User, Label: "mark", Preview: "b"})
	for _, id := range []session.EntryID{ids[0] + 1, session.NewEntryID(999, 0)} {
		if _, err := log.Page(id, 0); !errors.Is(err, session.ErrInvalid) {
			t.Errorf("the missing entry %s gives %v", id, err)
		}
	}
}

func TestAStateIsFoldedFromTheLatestCheckpoint(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	var ids []session.EntryID
	_, log, state := build(t, func(b *store.Builder) { ids = chain(b, "a", large, "b") })
	equal(t, "the checkpoint", log.Last().Checkpoint, ids[1].Seq()+1)
	equal(t, "the context is whole", texts(state.Context) == "a "+large+" b", true)
	equal(t, "bytes folded after the checkpoint", must(log.StateAt(state.Seq)).TailBytes, len(must(log.Get(state.Seq)).Payload))
	equal(t, "an earlier state", texts(must(log.StateAt(ids[0].Seq())).Context), "a")
	outline := must(log.Outline())
	equal(t, "the outline's entries and context", []int{outline.Entries, len(outline.Context)}, []int{3, 0})
	equal(t, "divergence", must(log.Replay(nil)).Divergence, nil)
}

func TestAForkKeepsIDsAndOnlyWhatCameBefore(t *testing.T) {
	var ids []session.EntryID
	_, log, state := build(t, func(b *store.Builder) {
		ids = chain(b, "a", "b", "c")
		must(b.Commit(0, &kernel.Labelled{Entry: ids[0], Label: "kept"}))
		must(b.Commit(0, &kernel.Labelled{Entry: ids[2], Label: "later"}))
		must(b.Commit(0, &kernel.Named{Name: "original"}))
	})
	for at, want := range map[session.EntryID]struct {
		context string
		leaf    session.EntryID
		labels  int
	}{0: {"a b c", ids[2], 2}, ids[1]: {"a b", ids[1], 1}, session.Root: {}} {
		to := target(t)
		equal(t, "error", log.Fork(state, at, to), nil)
		fork := last(open(t, to))
		equal(t, "context", texts(fork.Context), want.context)
		equal(t, "leaf", fork.Leaf, want.leaf)
		equal(t, "labels", len(fork.Labels), want.labels)
		equal(t, "name", fork.Name, "")
	}
}

func TestABuildThatFailsLeavesNoFile(t *testing.T) {
	to, failure := target(t), errors.New("failed")
	err := to.Build(func(b *store.Builder) error {
		chain(b, "a")
		return failure
	})
	equal(t, "the error is the failure", errors.Is(err, failure), true)
	equal(t, "files", len(must(os.ReadDir(filepath.Dir(to.Path)))), 0)
}

func TestARepairLeadsAroundWhatIsLost(t *testing.T) {
	var ids []session.EntryID
	damaged, _, _ := build(t, func(b *store.Builder) { ids = chain(b, "a", "to be damaged", "c") })
	data := bytes.Replace(must(os.ReadFile(damaged.Path)), []byte("to be"), []byte("it is"), 1)
	equal(t, "error", os.WriteFile(damaged.Path, data, 0o600), nil)

	to := target(t)
	count := must(store.Repair(damaged.FS, damaged.Path, func(old kernel.Header) store.Target {
		equal(t, "the old header", old, damaged.Header)
		return to
	}))
	equal(t, "count", count, store.Salvaged{Kept: 3, Lost: 1})
	log := open(t, to)
	equal(t, "the branch, by its old id", texts(must(log.Page(ids[2], 0))), "a c")
	equal(t, "the damaged file", must(os.ReadFile(damaged.Path)), data)
}

func TestASubmissionIsFoundByItsKey(t *testing.T) {
	_, log, state := build(t, func(b *store.Builder) {
		chain(b, "a")
		must(b.Commit(0, &kernel.Commanded{Name: "command", Key: "k"}))
		id := b.Work[0].ID
		chain(b, "b")
		must(b.Commit(0, &kernel.Finished{Work: id, Text: "output"}))
	})
	keys := must(log.Keys())
	equal(t, "keys", len(keys), 1)
	equal(t, "outcome", must(log.Outcome(keys["k"], state.Seq)), session.Outcome{Result: session.Done, Text: "output"})
}

func TestReplayNamesTheFirstCommitThatDiffers(t *testing.T) {
	to := target(t)
	writer, state := must(to.Create(to.Path)), &kernel.State{}
	for _, input := range []kernel.Record{&kernel.Versioned{Agent: agent.Version}, &kernel.Named{}, &kernel.Named{}} {
		result := must(agent.Step(state, 0, input))
		if result.Commit.Seq > 1 {
			result.Commit.Records = append(result.Commit.Records, &kernel.Run{Paused: true})
		}
		must(store.Append(writer, new(bytes.Buffer), result.Commit, state))
		state = result.State
	}
	equal(t, "error", writer.Close(), nil)
	report := must(open(t, to).Replay(nil))
	if d := report.Divergence; report.Commits != 1 || d == nil || d.Seq != 2 || d.Input != "Named" {
		t.Errorf("the report is %+v, with the divergence %+v", report, d)
	}
}
