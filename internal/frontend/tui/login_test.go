package tui_test

import (
	"fmt"
	"strings"
	"testing"

	"smith.example/smith/internal/demo"
	"smith.example/smith/internal/testing/check"
)

const noKeys = "ANTHROPIC_API_KEY= OPENAI_API_KEY= GEMINI_API_KEY= smith"

func TestFirstRunLeadsToAModel(t *testing.T) {
	x := newTerminal(t, 70, 30, "summary\nerror 401 bad key\n---\nsummary\nerror 503 down\n---\n"+
		"say It works.\n---\nerror 401 revoked")
	x.launch(noKeys)
	x.see("smith needs a model", "ChatGPT", "Gemini")
	x.enter("claude")
	x.see("API key for anthropic")
	x.enter("a-wrong-key")
	x.see("the key is refused", "Paste the key")
	x.paste("test-model-key\n")
	x.see("••••")
	x.press("Enter")
	x.see("could not be checked")
	check.Equal(x, x.read(".config/smith/auth.json"), "")
	x.press("Enter")
	x.see("works, and is saved", "─ Model ─")
	check.Equal(x, x.model.Requests()[0].Header.Get("X-Api-Key"), "a-wrong-key")
	x.enter("scripted")
	x.see("New sessions will use anthropic/scripted")
	x.ask("hello", "It works.")
	x.ask("again", "/login")
	check.Lacks(x, x.all(), "smith auth")
	check.Contains(x, x.read(".config/smith/auth.json"), "test-model-key")
	check.Lacks(x, x.all()+x.read(".local/state/smith/history.jsonl"), "test-model-key", "a-wrong-key")
}

func TestFirstRunFindsARunningServer(t *testing.T) {
	x := newTerminal(t, 70, 30, "say It works.")
	x.launch("VLLM_BASE_URL=" + x.model.URL + " " + noKeys)
	x.see("running, with scripted")
	x.enter("vllm")
	x.see("▸ vllm/scripted")
	x.press("Enter")
	x.see("New sessions will use vllm/scripted")
	x.ask("hello", "It works.")
}

func TestFirstRunOffersTheDemo(t *testing.T) {
	x := newTerminal(t, 70, 30, "")
	x.launch("TMPDIR=" + x.home + " " + noKeys)
	x.see("smith needs a model")
	x.enter("demo")
	x.until("the demo", func() bool { return strings.Contains(x.all(), "❯ "+demo.Prompt[:20]) })
}

func TestChoicesAreRememberedAndKeysAreExplained(t *testing.T) {
	x := newTerminal(t, 50, 30, "")
	x.write("project/.smith/settings.json", `{"theme": "light"}`)
	x.start("")
	x.see("/trust")
	x.types("?")
	x.see("While it works", "ctrl+j new line", "ctrl+s search")
	x.press("Escape")
	x.see("Ask for anything")
	x.press("/")
	x.see("▸ /model", "\n  1/")
	x.enter("model openai/gpt-5.4")
	x.see("New sessions will use openai/gpt-5.4")
	x.enter("/thinking high")
	x.until("the level", func() bool { return strings.Contains(x.read(".config/smith/settings.json"), "high") })
	x.enter("/exit")
	x.exited()
	x.launch("smith")
	x.see("gpt-5.4 · high")
	x.types("/")
	x.see("▸ /thinking")
}

func TestFirstRunLeadsToALocalServer(t *testing.T) {
	x := newTerminal(t, 70, 30, "say It works.\n---\nsay It still does.")
	x.launch(noKeys)
	x.see("smith needs a model")
	x.enter("local")
	x.see("The server's address")
	x.press("C-u")
	x.enter("not an address")
	x.see("✗", "The server's address")
	x.press("C-u")
	x.enter(x.model.URL)
	x.see("The model's name")
	x.enter("tiny")
	x.see("\n  tiny")
	x.ask("hello", "It works.")
	x.enter("/logout")
	x.see("There is no key to remove.")
	x.enter("/exit")
	x.exited()
	x.launch(noKeys)
	x.see("\n  tiny")
	x.ask("again", "It still does.")
}

func TestAPIKeyFlagStaysWithItsProvider(t *testing.T) {
	x := newTerminal(t, 70, 30, "say Fresh.")
	x.start("--api-key only-for-anthropic")
	x.enter("/model openai/gpt-5.4")
	x.see("\n  gpt-5.4")
	x.ask("/new\rhello", "Fresh.")
	if request := x.model.Requests()[0]; request.Model != "gpt-5.4" ||
		strings.Contains(fmt.Sprint(request.Header), "only-for-anthropic") {
		t.Errorf("%s was asked with %v", request.Model, request.Header)
	}
}
