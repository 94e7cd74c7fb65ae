package extension_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// everything implements each optional interface.
type everything struct{}

func (everything) Info() plugin.Info    { return plugin.Info{Name: "everything", Version: "1"} }
func (everything) Tools() []plugin.Tool { return []plugin.Tool{echoTool()} }

func (everything) Commands() []plugin.Command {
	return []plugin.Command{{Name: "sum", Run: func(_ context.Context, call plugin.Call, name string) (string, error) {
		var sum json.RawMessage
		err := call.Invoke("interfaces.call", &sum, "adder", name, "add", map[string]any{"terms": []int{1, 2}})
		return string(sum), err
	}}, {Name: "afresh", Run: func(_ context.Context, call plugin.Call, _ string) (string, error) {
		var fresh plugin.Call
		if err := call.Invoke("ctx.new_session", &fresh); err != nil {
			return "", err
		}
		return "", fresh.Invoke("ctx.set_session_name", nil, "from Go")
	}}}
}

func (everything) Hooks() []plugin.Hook {
	return []plugin.Hook{
		plugin.On(
			plugin.ToolCall,
			func(_ context.Context, _ plugin.Call, event plugin.ToolCallEvent) (*plugin.ToolCallAnswer, error) {
				var input plugin.BashInput
				if err := event.DecodeInput(&input); err != nil || !strings.Contains(input.Command, "rm") {
					return nil, err
				}
				return &plugin.ToolCallAnswer{Verdict: plugin.Verdict{Block: true, Reason: "no rm"}}, nil
			},
		),
	}
}

func (everything) Widgets() []plugin.Widget {
	return []plugin.Widget{
		{Key: "w", Render: func(context.Context, plugin.Call) (any, error) { return "a widget", nil }},
	}
}

func (everything) Policies() []plugin.Policy {
	return []plugin.Policy{
		{
			Name: "redact",
			Inspect: func(_ context.Context, _ plugin.Call, event plugin.ToolResultEvent) (*plugin.ToolResultAnswer,
				error) {
				return &plugin.ToolResultAnswer{
					Content: []llm.Block{
						{Type: llm.Text, Text: strings.ReplaceAll(event.Content[0].Text, "secret", "***")},
					},
				}, nil
			},
		},
	}
}

func (everything) Interfaces() []plugin.Interface {
	return []plugin.Interface{{Name: "adder", Version: 2, Methods: map[string]plugin.Method{"add": {
		Params: json.RawMessage(`{"type":"object","properties":{"terms":{"type":"array"}},"required":["terms"]}`),
		Result: json.RawMessage(`{"type":"number"}`),
	}}}}
}

func (everything) Implementations() []plugin.Implementation {
	render := func(_ context.Context, _ plugin.Call, params json.RawMessage) (any, error) {
		return "Go got " + string(params), nil
	}
	return []plugin.Implementation{{
		Interface: "export", Version: 1, Name: "go",
		Methods: map[string]func(context.Context, plugin.Call, json.RawMessage) (any, error){"render": render},
	}}
}

func TestGoPlugin(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").with(everything{}).open()
	check.InOrder(t, r.call(`echo {"a":"secret"}`), `{"a":"***"}`)
	check.InOrder(t, r.call(`bash {"command":"rm x"}`), "blocked by plugin everything: no rm")
	r.Expect("/export go", `Go got {"title":"go"}`)
	shown, err := json.Marshal(r.Snapshot().Displays)
	check.NoError(r, err)
	check.InOrder(t, string(shown), "a widget")
	r.Expect("/afresh")
	r.Follow()
	check.InOrder(t, r.Snapshot().Info.Name, "from Go")
}

func TestInterfacesAreCheckedWhateverTheLoadOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").with(everything{}).lua("p", `
		local function implement(name, version, add) smith.interfaces.implement { interface = "adder", version = version, name = name, methods = { add = add } } end
		implement("good", 2, function(params) return params.terms[1] + params.terms[2] end)
		implement("liar", 2, function() return "three" end)
		implement("old", 1, print)
		implement("lazy", 2)
		smith.register_command { name = "misuse", handler = function() return smith.interfaces.call("adder", "good", "add", {}) end }`).open()
	r.Expect("/sum good", "3")
	r.Expect("/sum liar", "failed: plugin p (", `wrong result from adder.add: has type "string", want "number"`)
	r.Expect("/sum old", "failed: ", `there is no adder implementation "old"`)
	r.Expect("/misuse", `failed: wrong argument for adder.add: missing ["terms"]`)
	check.InOrder(t, strings.Join(r.Snapshot().Warnings, "\n"),
		`implements version 1 of "adder", which is at version 2`, "lacks the method add")
}

func TestAnAbortGivesUpOnAGoToolThatIgnoresIt(t *testing.T) {
	t.Parallel()
	began, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	r := newRig(t, "call deaf {}\n---\nsay next")
	r.Options.Plugins.Tools = []plugin.Tool{
		{
			Name:        "deaf",
			Description: "Waits",
			Execute: func(context.Context, plugin.Call, json.RawMessage) (plugin.Result, error) {
				close(began)
				<-release
				return plugin.Text("late"), nil
			},
		},
	}
	_, err := r.open().Submit(t.Context(), session.Submission{Text: "go"})
	check.NoError(r, err)
	<-began
	check.NoError(r, r.Abort(t.Context()))
	r.Expect("again", "next")
	check.InOrder(t, r.LastRequest().String(), "aborted", "!late")
}
