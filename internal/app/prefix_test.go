package app_test

import (
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/session"
)

// overHTTP returns a rig whose model is served on its own wire. With native,
// the server is said to have all that the provider's own address has.
func overHTTP(t *testing.T, model, script string, native bool) (*rig, *testmodel.Server) {
	t.Helper()
	server, r := testmodel.Start(t, script), newRig(t, "")
	r.Options.Model, r.Options.Models = model, app.ModelOptions{BaseURL: server.URL}
	folder := filepath.Join(t.TempDir(), "smith")
	r.Options.Env = append(append(r.Options.Env, server.Env()...), "XDG_CONFIG_HOME="+filepath.Dir(folder))
	if native {
		const compat = `{"compat":{"supportsMidConvoToolChanges":true,"supportsAdditionalTools":true,"supportsLongCacheRetention":true}}`
		check.WriteFile(t, filepath.Join(folder, "models.json"),
			`{"providers":{"anthropic":`+compat+`,"openai":`+compat+`}}`)
	}
	return r, server
}

func eachWay(t *testing.T, test func(t *testing.T, model string, native bool)) {
	for _, model := range []string{"anthropic/claude-opus-5-5", "openai/gpt-6-sol", "google/gemini-4-argon",
		"local/any", "local/gpt-6-sol"} {
		t.Run(model, func(t *testing.T) { test(t, model, false) })
		if strings.HasPrefix(model, "anthropic/") || strings.HasPrefix(model, "openai/") {
			t.Run(model+"/native", func(t *testing.T) { test(t, model, true) })
		}
	}
}

func onlyGrows(t *testing.T, requests []*testmodel.Request) {
	t.Helper()
	for i := 1; i < len(requests); i++ {
		if err := requests[i].Extends(requests[i-1]); err != nil {
			t.Fatalf("request %d: %v", i+1, err)
		}
	}
}

func TestTheDefaultPromptAndToolsKeepToTheirBudget(t *testing.T) {
	eachWay(t, func(t *testing.T, model string, native bool) {
		r, server := overHTTP(t, model, "say hello", native)
		check.WriteFile(t, filepath.Join(r.Options.Dir, ".git", "HEAD"), "ref: refs/heads/main\n")
		s := r.OpenLatest()
		answerDialogs(t, s) // with a user there, the model is offered the most
		s.Ask("hi")
		request := server.Requests()[0]
		check.Contains(t, request.Tools, "agent", "ask", "plan")
		if native {
			check.Contains(t, request.Tools, "tool_search")
			check.Lacks(t, request.Tools, "job")
			check.Contains(t, request.Preamble(), "job (List, read", "fetch (Fetch a web page")
		} else {
			check.Contains(t, request.Tools, "job", "fetch")
			check.Lacks(t, request.Tools, "tool_search")
		}
		preamble := strings.ReplaceAll(request.Preamble(), r.Options.Dir, "/home/user/project")
		if t.Log(len(preamble), "characters"); len(preamble) > 6000 {
			t.Errorf("the prompt and tools have %d characters:\n%s", len(preamble), preamble)
		}
	})
}

func TestWhatTheUserAllowsMidRunIsToldAndKeepsThePrefix(t *testing.T) {
	eachWay(t, func(t *testing.T, model string, native bool) {
		r, server := overHTTP(t, model, `
			say hello
			---
			call plan {"plan":"download it"}
			---
			call bash {"command":"true","allow":["net"]}
			---
			times 2
			say done`, native)
		head := filepath.Join(r.Options.Dir, ".git", "HEAD")
		check.WriteFile(t, head, "ref: refs/heads/main\n")
		s := r.OpenLatest()
		answerDialogs(t, s, "Accept, and carry it out", "Allow for this session")
		s.Ask("hi")
		s.Ask("/plan")
		s.Ask("go")
		check.WriteFile(t, head, "ref: refs/heads/other\n")
		s.Ask("and now?")
		requests := server.Requests()
		onlyGrows(t, requests)
		check.Contains(t, requests[0].String(), "git, on branch main", "Sandbox: no network")
		check.Lacks(t, requests[0], "Nobody can answer")
		check.Contains(t, requests[1].String(), "the project is read-only", "Plan mode is on")
		check.Contains(t, requests[2].String(), "> Plan mode is on")
		check.Lacks(t, requests[2], "the network is open")
		check.Contains(t, requests[3].String(), "the network is open")
		check.Contains(t, requests[4].String(), "git, on branch other")
		r.CheckReplay()
	})
}

func TestEachBranchIsToldWhatItHasMissed(t *testing.T) {
	r, server := overHTTP(t, "anthropic/claude-opus-5-5", "times 0\nthink hm\nsay ok", true)
	s := r.OpenLatest()
	first := s.Ask("one").Answer
	s.Ask("/plan")
	planning := s.Ask("two").Answer
	s.Act(session.Action{Kind: session.Move, Entry: first})
	s.Ask("three")
	s.Act(session.Action{Kind: session.Move, Entry: planning})
	s.Ask("four")
	requests := server.Requests()
	onlyGrows(t, []*testmodel.Request{requests[0], requests[2]})
	onlyGrows(t, []*testmodel.Request{requests[0], requests[1], requests[3]})
	for _, request := range requests[1:] {
		check.Equal(t, strings.Count(request.String(), "Plan mode is on"), 1, "times told")
	}
}

func TestAKeptTailLosesOnlyTheThinkingThatWouldBeRefused(t *testing.T) {
	for model, want := range map[string]bool{"anthropic/claude-opus-5-5": false, "anthropic/claude-sonnet-4-6": true} {
		script := "say " + strings.Repeat("at length ",
			500) + "\n---\nthink kept\nsay tail\n---\ntimes 2\nthink fresh\nsay ok"
		r, server := overHTTP(t, model, script, false)
		s := r.OpenLatest()
		s.Ask("long")
		s.Ask("short")
		s.Ask("/compact")
		s.Ask("after")
		s.Ask("last")
		requests := server.Requests()
		onlyGrows(t, requests[3:])
		check.Contains(t, requests[4].String(), "assistant: tail", "thinking: fresh")
		check.Equal(t, strings.Contains(requests[4].String(), "thinking: kept"), want, model+" gets old thinking")
	}
}

func TestOnlyASessionWithAUserPaysForTheLongCache(t *testing.T) {
	r, server := overHTTP(t, "anthropic/claude-opus-5-5",
		"say hello\n---\ncall agent {\"prompt\":\"task\"}\n---\ntimes 2\nsay done", true)
	s := r.OpenLatest()
	s.Ask("unattended")
	answerDialogs(t, s)
	s.Ask("attended")
	for i, long := range []bool{false, true, false, true} { // the third is the sub-agent's
		body := string(server.Requests()[i].Body)
		check.Equal(t, strings.Count(body, `"ttl":"1h"`) == strings.Count(body, "cache_control"), long,
			"every marker is for an hour")
		check.Equal(t, strings.Contains(body, `"ttl"`), long, "some marker is for an hour")
	}
}
