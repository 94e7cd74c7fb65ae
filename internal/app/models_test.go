package app_test

import (
	"context"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/llm"
)

// parrot calls the check's tool, and then repeats its result.
type parrot struct{}

func (parrot) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	reply := llm.TextMessage(llm.Assistant, "It is "+req.Messages[len(req.Messages)-1].Text())
	if len(req.Messages) == 1 {
		reply.Content = []llm.Block{{Type: llm.ToolCall, ID: "a", Name: req.Tools[0].Name, Text: `{"name":"smith"}`}}
	}
	reply.Usage = &llm.Usage{Input: 10}
	return reply, testmodel.Validate(req.Messages)
}

func TestCheckModel(t *testing.T) {
	o := app.Options{
		Dir:    t.TempDir(),
		Env:    []string{"HOME=" + t.TempDir()},
		Models: app.ModelOptions{Provider: parrot{}},
	}
	if result, err := app.CheckModel(t.Context(), o); err != nil || result.Usage.Input != 20 ||
		result.Model.Ref() != "custom/model" {
		t.Errorf("got %+v, %v", result, err)
	}
	for script, want := range map[string]string{
		"error 401 who are you":              "who are you",
		"say I would rather not":             "called no tool",
		"call get_code {":                    "malformed call",
		"call get_code {}\n---\nsay no idea": "did not repeat the tool's result",
		"call get_code {}\n---\nerror 400 x": "sending the tool's result",
	} {
		o.Model, o.Models = "anthropic/scripted", app.ModelOptions{BaseURL: testmodel.Start(t, script).URL}
		if _, err := app.CheckModel(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", script, err)
		}
	}
}
