package app_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestAMoveItsSummaryLabelsAndTheNameSurviveARestart(t *testing.T) {
	r := newRig(t, "say A\n---\nsay B\n---\nsay C")
	s := r.OpenLatest()
	first := s.Ask("one").Answer
	left := s.Ask("two").Answer
	s.Act(session.Action{Kind: session.Label, Entry: left, Text: "dead end"})
	s.Act(session.Action{Kind: session.Name, Text: "trial"})
	s.Act(session.Action{Kind: session.Move, Entry: first, Summarize: true})
	if summarised := r.LastMessages(); !strings.Contains(summarised, "[user] two") ||
		strings.Contains(summarised, "[user] one") {
		t.Errorf("the summary is not of the branch that was left:\n%s", summarised)
	}
	s.MustClose()

	s = r.OpenLatest()
	s.Ask("three")
	check.Contains(t, r.LastMessages(), "user: one\nassistant: A\nuser: The user explored another branch",
		testmodel.Summary+"\nuser: three")
	var tree []string
	for _, node := range s.View(session.Query{Tree: true}).Tree {
		if node.Parent == first || node.Label != "" {
			tree = append(tree, string(node.Kind)+string(node.Role)+":"+node.Label)
		}
	}
	check.Equal(t, strings.Join(tree, " "), "user: assistant:dead end branch_summaryuser:", "tree")
	infos, err := app.Sessions(r.Options)
	if err != nil || len(infos) != 1 || infos[0].Name != "trial" || infos[0].Title != "one" {
		t.Errorf("sessions: %+v, %v", infos, err)
	}
	comparison, err := smith.Compare(r.Options, app.Branch{Entry: left}, app.Branch{})
	if err != nil || comparison.Shared != 2 {
		t.Errorf("compare: %+v, %v", comparison, err)
	}
	check.Contains(t, comparison.Diff, "-two\n", "+three\n")
	r.CheckReplay()
}

// counter counts its calls in four keys that differ in scope and fork policy.
func counter() plugin.Tool {
	return goTool("count", true, func(_ context.Context, call plugin.Call) (string, error) {
		var seen []string
		for _, kind := range []struct {
			scope session.StateScope
			fork  session.ForkPolicy
		}{{session.BranchScope, session.AsOf}, {session.SessionScope, session.AsOf},
			{session.SessionScope, session.Current}, {session.SessionScope, session.Fresh}, {session.WorkScope, ""}} {
			key := session.StateKey{Plugin: "counter", Scope: kind.scope, Name: string(kind.fork)}
			value, _ := call.Get(key)
			next := session.StateValue{Data: append([]byte{0}, value.Data...), Fork: kind.fork}
			if err := call.Set(key, next); err != nil {
				return "", err
			}
			seen = append(seen, fmt.Sprint(len(next.Data)))
		}
		return strings.Join(seen, " "), nil
	})
}

func TestStateFollowsItsScopeAndForkPolicy(t *testing.T) {
	r := newRig(t, "when go\ntimes 0\ncall count {}\n---\ntimes 0\nsay ok", counter())
	counts := func(s testrig.Session) string {
		s.Ask("go")
		request := r.LastMessages()
		return request[strings.LastIndex(request, "result: ")+len("result: "):]
	}
	s := r.OpenLatest()
	check.Equal(t, counts(s), "1 1 1 1 1", "first")
	first := s.Snapshot().Leaf
	check.Equal(t, counts(s), "2 2 2 2 1", "second")
	s.Act(session.Action{Kind: session.Move, Entry: first})
	check.Equal(t, counts(s), "2 3 3 3 1", "after a move back")

	fork := r.Adopt(s.Fork(t.Context(), first))
	check.Equal(t, fork.Snapshot().Info.ForkOf, s.Snapshot().Info.ID, "fork's parent")
	check.Equal(t, fork.Snapshot().Leaf, first, "fork's leaf")
	check.Equal(t, counts(fork), "2 2 4 1 1", "in a fork")
	r.CheckReplay()
	check.Equal(t, counts(r.Adopt(s.Fork(t.Context(), session.Root))), "1 1 4 1 1", "in a fork of the root")
	s.MustClose()
	r.Options.Session = s.Snapshot().Info.ID
	check.Equal(t, counts(r.OpenLatest()), "3 4 4 4 1", "after a restart")
}

func TestAMoveNeedsAnIdleAgent(t *testing.T) {
	r := newRig(t, "gate g")
	s := r.OpenLatest()
	s.Send(session.Submission{Text: "go"})
	if _, err := s.Submit(
		t.Context(), session.Submission{Action: &session.Action{Kind: session.Move, Entry: session.Root}},
	); !errors.Is(
		err,
		session.ErrBusy,
	) {
		t.Errorf("got %v", err)
	}
}

func TestAnObserverThatLagsSeesEveryCommitOnce(t *testing.T) {
	r := newRig(t, "")
	r.Options.NoSession = true
	s := r.OpenLatest()
	from := s.Act(session.Action{Kind: session.Name, Text: "start"}).Cursor
	_, updates, err := s.Observe(t.Context(), session.Watch{})
	if err != nil {
		t.Fatal(err)
	}
	const commits = 2*limits.ObserverBacklog + 7
	for i := range commits {
		s.Act(
			session.Action{
				Kind:    session.Append,
				Entries: []session.Entry{{Message: llm.TextMessage(llm.User, fmt.Sprint(i))}},
			},
		)
	}
	_, again, err := s.Observe(t.Context(), session.Watch{From: from})
	if err != nil {
		t.Fatal(err)
	}
	from.Hash = "0"
	if _, _, err := s.Observe(t.Context(), session.Watch{From: from}); !errors.Is(err, session.ErrForeignCursor) {
		t.Errorf("a foreign cursor: %v", err)
	}
	page := s.View(session.Query{Entries: &session.Page{}}).Entries
	check.Equal(t, len(page), limits.PageEntries, "page")
	before := s.View(session.Query{Entries: &session.Page{From: page[0].Parent, Limit: 1}}).Entries
	check.Equal(t, before[0].Message.Text(), fmt.Sprint(commits-limits.PageEntries-1), "the page before")
	s.MustClose()
	for _, updates := range []func(func(session.Update, error) bool){updates, again} {
		seen := 0
		for update, err := range updates {
			if err != nil {
				t.Fatal(err)
			}
			check.Equal(t, update.Events[0].Entry.Message.Text(), fmt.Sprint(seen), "entry")
			seen++
		}
		check.Equal(t, seen, commits, "commits")
	}
}

func TestAGivenKeyStaysWithItsProviderInAFork(t *testing.T) {
	r := newRig(t, "")
	server := testmodel.Start(t, "times 2\nsay ok")
	r.Options.Env = append(r.Options.Env, server.Env()...)
	r.Options.Model, r.Options.Models = "anthropic/scripted", app.ModelOptions{APIKey: "only-for-anthropic"}
	s := r.OpenLatest()
	s.Ask("one")
	s.Ask("/model openai/scripted")
	r.Adopt(s.Fork(t.Context(), 0)).Ask("two")
	requests := server.Requests()
	check.Contains(t, requests[0].Header, "only-for-anthropic")
	check.Equal(t, requests[1].Header.Get("Authorization"), "Bearer "+testmodel.Key, "the fork's key")
}
