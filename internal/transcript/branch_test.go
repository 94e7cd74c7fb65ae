package transcript_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestHistoryIsReadAcrossPagesAndBranches(t *testing.T) {
	ctx := t.Context()
	s := must(smith.Open(ctx, smith.Options{
		Dir: t.TempDir(), Env: []string{"HOME=" + t.TempDir()}, NoSession: true,
		Models: smith.ModelOptions{Provider: testmodel.New(t, "")},
	}))
	defer s.Close()
	add := func(name string, count int) (names []string, last session.EntryID) {
		for i := range count {
			names = append(names, fmt.Sprint(name, i))
			entries := []session.Entry{{Kind: session.CustomEntry, Type: names[i]}}
			last = must(session.Act(ctx, s, session.Action{Kind: session.Append, Entries: entries})).Entry
		}
		return names, last
	}
	trunk, fork := add("trunk", 150)
	left, _ := add("left", 3)
	must(session.Act(ctx, s, session.Action{Kind: session.Move, Entry: fork}))
	right, leaf := add("right", 50)

	check := func(what string, entries []*session.Entry, want ...[]string) {
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Type)
		}
		if !slices.Equal(got, slices.Concat(want...)) {
			t.Errorf("%s gives %q", what, got)
		}
	}
	check("ReadBranch", must(transcript.ReadBranch(ctx, s, leaf)), trunk, right)
	check("Branch", must(transcript.Collect(transcript.Branch(ctx, s, leaf))), trunk, right)
	check("Branch of the root", must(transcript.Collect(transcript.Branch(ctx, s, session.Root))))
	tree := must(s.Inspect(ctx, session.Query{Tree: true})).Tree
	check("Entries", must(transcript.Collect(transcript.Entries(ctx, s, tree))), trunk, left, right)
	if _, err := transcript.ReadBranch(ctx, s, leaf+1); !errors.Is(err, session.ErrInvalid) {
		t.Errorf("a missing entry gives %v", err)
	}
}
