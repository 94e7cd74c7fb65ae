package extension_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/internal/ui"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

type rig struct{ *testrig.Rig }

func newRig(t testing.TB, script string) *rig {
	r := &rig{testrig.New(t, script)}
	r.Options.Workspace.NoSandbox = true
	return r
}

// lua and open return this package's rig, so that its methods can follow in a chain.
func (r *rig) lua(name, body string, capabilities ...string) *rig {
	r.Lua(name, body, capabilities...)
	return r
}

func (r *rig) open() *rig { r.Helper(); r.Open(); return r }

func (r *rig) with(plugins ...plugin.Plugin) *rig {
	r.Options.Plugins.Plugins = append(r.Options.Plugins.Plugins, plugins...)
	return r
}

func (r *rig) query(q session.PluginQuery) session.PluginView {
	r.Helper()
	view, err := session.AskPlugins(r.Context(), r, q)
	check.NoError(r, err)
	return view
}

// shell runs a user's own command, and returns its output.
func (r *rig) shell(command session.ShellCommand) string {
	r.Helper()
	receipt, err := session.Act(r.Context(), r, session.Action{Kind: session.RunShell, Shell: &command})
	check.NoError(r, err)
	return receipt.Shell.Output
}

// attend observes as a frontend would, gives every dialog one answer, and sends on what is shown.
func (r *rig) attend(answer string) <-chan session.Display {
	s, ctx := r.Session, r.Context()
	_, updates, err := s.Observe(ctx, session.Watch{Answers: true})
	check.NoError(r, err)
	displays := make(chan session.Display, 1000)
	go func() {
		defer close(displays)
		for update := range updates {
			if d := update.Dialog; d != nil && !d.Closed {
				_, _ = s.Submit(
					ctx,
					session.Submission{
						Action: &session.Action{
							Kind:   session.Reply,
							Answer: &session.Answer{Dialog: d.ID, Value: answer},
						},
					},
				)
			}
			if update.Display != nil {
				displays <- *update.Display
			}
		}
	}()
	return displays
}

// nextNotice waits for a notification.
func nextNotice(displays <-chan session.Display) string {
	for display := range displays {
		var notice ui.Notice
		if display.Slot == ui.NoticeSlot && json.Unmarshal(display.Value, &notice) == nil {
			return notice.Text
		}
	}
	return ""
}

// hooks is a Go plugin of nothing but hooks.
type hooks []plugin.Hook

func (hooks) Info() plugin.Info      { return plugin.Info{Name: "hooks"} }
func (h hooks) Hooks() []plugin.Hook { return h }

func echoTool() plugin.Tool {
	return plugin.Tool{
		Name: "echo", Description: "Echoes", ReadOnly: true,
		Execute: func(_ context.Context, _ plugin.Call, args json.RawMessage) (plugin.Result, error) {
			return plugin.Text(string(args)), nil
		},
	}
}

const greet = `
smith.register_tool {
  name = "greet", description = "Greets",
  parameters = { type = "object", required = { "who" }, properties = {
    who = { type = "string" }, times = { type = "integer", minimum = 1 },
    others = { type = "array", items = { type = "object", properties = { name = { type = "string" } }, required = { "name" } } },
  } },
  execute = function(args) return "hello " .. args.who end,
}
`
