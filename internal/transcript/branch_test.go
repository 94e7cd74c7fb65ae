package transcript_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

func TestHistoryIsReadAcrossPagesAndBranches(t *testing.T) {
	ctx := t.Context()
	r := testrig.New(t, "")
	r.Options.NoSession = true
	s := r.Current()
	add := func(name string, count int) (names []string, last session.EntryID) {
		for i := range count {
			names = append(names, fmt.Sprint(name, i))
			entries := []session.Entry{{Kind: session.CustomEntry, Type: names[i]}}
			last = check.Must(session.Act(ctx, s, session.Action{Kind: session.Append, Entries: entries})).Entry
		}
		return names, last
	}
	trunk, fork := add("trunk", 150)
	left, _ := add("left", 3)
	check.Must(session.Act(ctx, s, session.Action{Kind: session.Move, Entry: fork}))
	right, leaf := add("right", 50)

	expect := func(what string, entries []*session.Entry, want ...[]string) {
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Type)
		}
		if !slices.Equal(got, slices.Concat(want...)) {
			t.Errorf("%s gives %q", what, got)
		}
	}
	expect("ReadBranch", check.Must(transcript.ReadBranch(ctx, s, leaf)), trunk, right)
	expect("Branch", check.Must(transcript.Collect(transcript.Branch(ctx, s, leaf))), trunk, right)
	expect("Branch of the root", check.Must(transcript.Collect(transcript.Branch(ctx, s, session.Root))))
	tree := check.Must(s.Inspect(ctx, session.Query{Tree: true})).Tree
	expect("Entries", check.Must(transcript.Collect(transcript.Entries(ctx, s, tree))), trunk, left, right)
	if _, err := transcript.ReadBranch(ctx, s, leaf+1); !errors.Is(err, session.ErrInvalid) {
		t.Errorf("a missing entry gives %v", err)
	}
}
