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
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestAMoveItsSummaryLabelsAndTheNameSurviveARestart(t *testing.T) {
	r := newRig(t, "say A\n---\nsay B\n---\nsay C")
	s := r.open()
	first := s.ask("one").Answer
	left := s.ask("two").Answer
	s.act(session.Action{Kind: session.Label, Entry: left, Text: "dead end"})
	s.act(session.Action{Kind: session.Name, Text: "trial"})
	s.act(session.Action{Kind: session.Move, Entry: first, Summarize: true})
	if summarised := r.lastRequest(); !strings.Contains(summarised, "[user] two") || strings.Contains(summarised, "[user] one") {
		t.Errorf("the summary is not of the branch that was left:\n%s", summarised)
	}
	s.close()

	s = r.open()
	s.ask("three")
	contains(t, r.lastRequest(), "user: one\nassistant: A\nuser: The user explored another branch", testmodel.Summary+"\nuser: three")
	var tree []string
	for _, node := range s.inspect(session.Query{Tree: true}).Tree {
		if node.Parent == first || node.Label != "" {
			tree = append(tree, string(node.Kind)+string(node.Role)+":"+node.Label)
		}
	}
	equal(t, "tree", strings.Join(tree, " "), "user: assistant:dead end branch_summaryuser:")
	infos, err := app.Sessions(r.options)
	if err != nil || len(infos) != 1 || infos[0].Name != "trial" || infos[0].Title != "one" {
		t.Errorf("sessions: %+v, %v", infos, err)
	}
	comparison, err := smith.Compare(r.options, app.Branch{Entry: left}, app.Branch{})
	if err != nil || comparison.Shared != 2 {
		t.Errorf("compare: %+v, %v", comparison, err)
	}
	contains(t, comparison.Diff, "-two\n", "+three\n")
	r.replays()
}

// counter counts its calls in four keys that differ in scope and fork policy.
func counter() plugin.Tool {
	return goTool("count", true, func(_ context.Context, call plugin.Call) (string, error) {
		var seen []string
		for _, kind := range []struct {
			scope session.StateScope
			fork  session.ForkPolicy
		}{{session.BranchScope, session.AsOf}, {session.SessionScope, session.AsOf}, {session.SessionScope, session.Current}, {session.SessionScope, session.Fresh}, {session.WorkScope, ""}} {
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
	counts := func(s client) string {
		s.ask("go")
		request := r.lastRequest()
		return request[strings.LastIndex(request, "result: ")+len("result: "):]
	}
	s := r.open()
	equal(t, "first", counts(s), "1 1 1 1 1")
	first := s.snapshot().Leaf
	equal(t, "second", counts(s), "2 2 2 2 1")
	s.act(session.Action{Kind: session.Move, Entry: first})
	equal(t, "after a move back", counts(s), "2 3 3 3 1")

	fork := r.adopt(s.Fork(t.Context(), first))
	equal(t, "fork's parent", fork.snapshot().Info.ForkOf, s.snapshot().Info.ID)
	equal(t, "fork's leaf", fork.snapshot().Leaf, first)
	equal(t, "in a fork", counts(fork), "2 2 4 1 1")
	r.replays()
	equal(t, "in a fork of the root", counts(r.adopt(s.Fork(t.Context(), session.Root))), "1 1 4 1 1")
	s.close()
	r.options.Session = s.snapshot().Info.ID
	equal(t, "after a restart", counts(r.open()), "3 4 4 4 1")
}

func TestAMoveNeedsAnIdleAgent(t *testing.T) {
	r := newRig(t, "gate g")
	s := r.open()
	s.submit(session.Submission{Text: "go"})
	if _, err := s.Submit(t.Context(), session.Submission{Action: &session.Action{Kind: session.Move, Entry: session.Root}}); !errors.Is(err, session.ErrBusy) {
		t.Errorf("got %v", err)
	}
}

func TestAnObserverThatLagsSeesEveryCommitOnce(t *testing.T) {
	r := newRig(t, "")
	r.options.NoSession = true
	s := r.open()
	from := s.act(session.Action{Kind: session.Name, Text: "start"}).Cursor
	_, updates, err := s.Observe(t.Context(), session.Watch{})
	if err != nil {
		t.Fatal(err)
	}
	const commits = 2*limits.ObserverBacklog + 7
	for i := range commits {
		s.act(session.Action{Kind: session.Append, Entries: []session.Entry{{Message: llm.TextMessage(llm.User, fmt.Sprint(i))}}})
	}
	_, again, err := s.Observe(t.Context(), session.Watch{From: from})
	if err != nil {
		t.Fatal(err)
	}
	from.Hash = "0"
	if _, _, err := s.Observe(t.Context(), session.Watch{From: from}); !errors.Is(err, session.ErrForeignCursor) {
		t.Errorf("a foreign cursor: %v", err)
	}
	page := s.inspect(session.Query{Entries: &session.Page{}}).Entries
	equal(t, "page", len(page), limits.PageEntries)
	before := s.inspect(session.Query{Entries: &session.Page{From: page[0].Parent, Limit: 1}}).Entries
	equal(t, "the page before", before[0].Message.Text(), fmt.Sprint(commits-limits.PageEntries-1))
	s.close()
	for _, updates := range []func(func(session.Update, error) bool){updates, again} {
		seen := 0
		for update, err := range updates {
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "entry", update.Events[0].Entry.Message.Text(), fmt.Sprint(seen))
			seen++
		}
		equal(t, "commits", seen, commits)
	}
}

func TestAGivenKeyStaysWithItsProviderInAFork(t *testing.T) {
	r := newRig(t, "")
	server := testmodel.Start(t, "times 2\nsay ok")
	r.options.Env = append(r.options.Env, server.Env()...)
	r.options.Model, r.options.Models = "anthropic/scripted", app.ModelOptions{APIKey: "only-for-anthropic"}
	s := r.open()
	s.ask("one")
	s.ask("/model openai/scripted")
	r.adopt(s.Fork(t.Context(), 0)).ask("two")
	requests := server.Requests()
	contains(t, requests[0].Header, "only-for-anthropic")
	equal(t, "the fork's key", requests[1].Header.Get("Authorization"), "Bearer "+testmodel.Key)
}
