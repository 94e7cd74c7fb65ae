package tui_test

import (
	"fmt"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestFirstRunLeadsToAModel(t *testing.T) {
	x := newTerminal(t, 70, 30, "say It works.")
	x.launch("ANTHROPIC_API_KEY= OPENAI_API_KEY= GEMINI_API_KEY= smith")
	x.see("smith needs a model")
	x.enter("anthropic")
	x.see("API key for anthropic")
	x.paste("test-model-key\n")
	x.see("••••")
	x.press("Enter")
	x.see("─ Model ─")
	x.enter("scripted")
	x.see("New sessions will use anthropic/scripted")
	x.ask("hello", "It works.")
	check.Contains(x, x.read(".config/smith/auth.json"), "test-model-key")
	check.Contains(x, x.read(".config/smith/settings.json"), "scripted")
	check.Lacks(x, x.all()+x.read(".local/state/smith/history.jsonl"), "test-model-key")
}

func TestFirstRunLeadsToALocalServer(t *testing.T) {
	const noKeys = "ANTHROPIC_API_KEY= OPENAI_API_KEY= GEMINI_API_KEY= smith"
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
