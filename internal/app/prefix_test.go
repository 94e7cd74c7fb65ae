package app_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/session"
)

// overHTTP returns a rig whose model is served on its own wire. With native,
// the server is said to have all that the provider's own address has.
func overHTTP(t *testing.T, model, script string, native bool) (*rig, *testmodel.Server) {
	t.Helper()
	server, r := testmodel.Start(t, script), newRig(t, "")
	r.options.Model, r.options.Models = model, app.ModelOptions{BaseURL: server.URL}
	folder := filepath.Join(t.TempDir(), "smith")
	r.options.Env = append(append(r.options.Env, server.Env()...), "XDG_CONFIG_HOME="+filepath.Dir(folder))
	if native {
		const compat = `{"compat":{"supportsMidConvoToolChanges":true,"supportsAdditionalTools":true,"supportsLongCacheRetention":true}}`
		putFile(t, filepath.Join(folder, "models.json"), `{"providers":{"anthropic":`+compat+`,"openai":`+compat+`}}`)
	}
	return r, server
}

func putFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func lacks(t *testing.T, got any, unwanted string) {
	t.Helper()
	if strings.Contains(fmt.Sprint(got), unwanted) {
		t.Errorf("%q is in:\n%v", unwanted, got)
	}
}

func eachWay(t *testing.T, test func(t *testing.T, model string, native bool)) {
	for _, model := range []string{"anthropic/claude-opus-5-5", "openai/gpt-6-sol", "google/gemini-4-argon", "local/any", "local/gpt-6-sol"} {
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
		putFile(t, filepath.Join(r.options.Dir, ".git", "HEAD"), "ref: refs/heads/main\n")
		s := r.open()
		s.answer() // with a user there, the model is offered the most
		s.ask("hi")
		request := server.Requests()[0]
		contains(t, request.Tools, "agent", "ask", "plan")
		if native {
			contains(t, request.Tools, "tool_search")
			lacks(t, request.Tools, "job")
			contains(t, request.Preamble(), "job (List, read", "fetch (Fetch a web page")
		} else {
			contains(t, request.Tools, "job", "fetch")
			lacks(t, request.Tools, "tool_search")
		}
		preamble := strings.ReplaceAll(request.Preamble(), r.options.Dir, "/home/user/project")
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
		head := filepath.Join(r.options.Dir, ".git", "HEAD")
		putFile(t, head, "ref: refs/heads/main\n")
		s := r.open()
		s.answer("Accept, and carry it out", "Allow for this session")
		s.ask("hi")
		s.ask("/plan")
		s.ask("go")
		putFile(t, head, "ref: refs/heads/other\n")
		s.ask("and now?")
		requests := server.Requests()
		onlyGrows(t, requests)
		contains(t, requests[0].String(), "git, on branch main", "Sandbox: no network")
		lacks(t, requests[0], "Nobody can answer")
		contains(t, requests[1].String(), "the project is read-only", "Plan mode is on")
		contains(t, requests[2].String(), "> Plan mode is on")
		lacks(t, requests[2], "the network is open")
		contains(t, requests[3].String(), "the network is open")
		contains(t, requests[4].String(), "git, on branch other")
		r.replays()
	})
}

func TestEachBranchIsToldWhatItHasMissed(t *testing.T) {
	r, server := overHTTP(t, "anthropic/claude-opus-5-5", "times 0\nthink hm\nsay ok", true)
	s := r.open()
	first := s.ask("one").Answer
	s.ask("/plan")
	planning := s.ask("two").Answer
	s.act(session.Action{Kind: session.Move, Entry: first})
	s.ask("three")
	s.act(session.Action{Kind: session.Move, Entry: planning})
	s.ask("four")
	requests := server.Requests()
	onlyGrows(t, []*testmodel.Request{requests[0], requests[2]})
	onlyGrows(t, []*testmodel.Request{requests[0], requests[1], requests[3]})
	for _, request := range requests[1:] {
		equal(t, "times told", strings.Count(request.String(), "Plan mode is on"), 1)
	}
}

func TestAKeptTailLosesOnlyTheThinkingThatWouldBeRefused(t *testing.T) {
	for model, want := range map[string]bool{"anthropic/claude-opus-5-5": false, "anthropic/claude-sonnet-4-6": true} {
		script := "say " + strings.Repeat("at length ", 500) + "\n---\nthink kept\nsay tail\n---\ntimes 2\nthink fresh\nsay ok"
		r, server := overHTTP(t, model, script, false)
		s := r.open()
		s.ask("long")
		s.ask("short")
		s.ask("/compact")
		s.ask("after")
		s.ask("last")
		requests := server.Requests()
		onlyGrows(t, requests[3:])
		contains(t, requests[4].String(), "assistant: tail", "thinking: fresh")
		equal(t, model+" gets old thinking", strings.Contains(requests[4].String(), "thinking: kept"), want)
	}
}

func TestOnlyASessionWithAUserPaysForTheLongCache(t *testing.T) {
	r, server := overHTTP(t, "anthropic/claude-opus-5-5", "say hello\n---\ncall agent {\"prompt\":\"task\"}\n---\ntimes 2\nsay done", true)
	s := r.open()
	s.ask("unattended")
	s.answer()
	s.ask("attended")
	for i, long := range []bool{false, true, false, true} { // the third is the sub-agent's
		body := string(server.Requests()[i].Body)
		equal(t, "every marker is for an hour", strings.Count(body, `"ttl":"1h"`) == strings.Count(body, "cache_control"), long)
		equal(t, "some marker is for an hour", strings.Contains(body, `"ttl"`), long)
	}
}
