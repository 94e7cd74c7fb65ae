package extension_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/ui"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

// rig is a project, a scripted model and some plugins, and the session on them.
type rig struct {
	session.Session
	t       testing.TB
	model   *testmodel.Model
	options smith.Options
	folder  string
	next    *session.Successor // that the latest command switched to
}

func newRig(t testing.TB, script string) *rig {
	r := &rig{t: t, model: testmodel.New(t, script), folder: t.TempDir()}
	r.options = smith.Options{
		Dir: t.TempDir(), Env: []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")},
		Models: smith.ModelOptions{Provider: r.model}, Workspace: smith.WorkspaceOptions{NoSandbox: true},
	}
	return r
}

// lua adds a user's plugin whose entry point has this body, or rewrites it.
func (r *rig) lua(name, body string, capabilities ...string) *rig {
	dir := filepath.Join(r.folder, name)
	if os.Mkdir(dir, 0o755) == nil {
		r.options.Plugins.Paths = append(r.options.Plugins.Paths, dir)
	}
	manifest, _ := json.Marshal(map[string]any{"capabilities": append([]string{}, capabilities...)})
	r.write(filepath.Join(dir, "plugin.json"), string(manifest))
	r.write(filepath.Join(dir, "init.lua"), "return function(smith)\n"+body+"\nend\n")
	return r
}

func (r *rig) write(path, text string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, []byte(text), 0o644))
}

func (r *rig) with(plugins ...plugin.Plugin) *rig {
	r.options.Plugins.Plugins = append(r.options.Plugins.Plugins, plugins...)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() *rig {
	r.t.Helper()
	opened, err := smith.Open(r.t.Context(), r.options)
	r.must(err)
	r.t.Cleanup(func() { _ = opened.Close() })
	r.Session = opened
	return r
}

// reopen closes the session and opens the one at path, by default the same.
func (r *rig) reopen(path ...string) {
	r.t.Helper()
	r.options.Session = append(path, r.snapshot().Info.Path)[0]
	r.must(r.Close())
	r.open()
}

func (r *rig) snapshot() *session.Snapshot {
	r.t.Helper()
	view, err := r.Inspect(r.t.Context(), session.Query{Snapshot: true})
	r.must(err)
	return view.Snapshot
}

func (r *rig) entries() []*session.Entry {
	r.t.Helper()
	view, err := r.Inspect(r.t.Context(), session.Query{Entries: &session.Page{}})
	r.must(err)
	return view.Entries
}

// try submits text, and returns its output or "failed: " and why.
func (r *rig) try(text string) string {
	outcome, err := session.Do(r.t.Context(), r, session.Submission{Text: text})
	if outcome.Next != nil {
		r.next = outcome.Next
	}
	switch {
	case err != nil:
		return "failed: " + err.Error()
	case outcome.Result != session.Done:
		return fmt.Sprintf("%s: %s", outcome.Result, outcome.Error)
	}
	return outcome.Text
}

// expect submits text, and checks the outcome as [contains] does.
func (r *rig) expect(text string, wants ...string) string {
	r.t.Helper()
	got := r.try(text)
	contains(r.t, got, wants...)
	if strings.HasPrefix(got, "failed: ") && (len(wants) == 0 || !strings.HasPrefix(wants[0], "failed: ")) {
		r.t.Fatalf("%s %s", text, got)
	}
	return got
}

// request outlines the model's last request.
func (r *rig) request() string {
	requests := r.model.Requests()
	return requests[len(requests)-1].String()
}

func (r *rig) query(q session.PluginQuery) session.PluginView {
	r.t.Helper()
	view, err := session.AskPlugins(r.t.Context(), r, q)
	r.must(err)
	return view
}

// shell runs a user's own command, and returns its output.
func (r *rig) shell(command session.ShellCommand) string {
	r.t.Helper()
	receipt, err := session.Act(r.t.Context(), r, session.Action{Kind: session.RunShell, Shell: &command})
	r.must(err)
	return receipt.Shell.Output
}

// attend observes as a frontend would, gives every dialog one answer, and sends on what is shown.
func (r *rig) attend(answer string) <-chan session.Display {
	s, ctx := r.Session, r.t.Context()
	_, updates, err := s.Observe(ctx, session.Watch{Answers: true})
	r.must(err)
	displays := make(chan session.Display, 1000)
	go func() {
		defer close(displays)
		for update := range updates {
			if d := update.Dialog; d != nil && !d.Closed {
				_, _ = s.Submit(ctx, session.Submission{Action: &session.Action{Kind: session.Reply, Answer: &session.Answer{Dialog: d.ID, Value: answer}}})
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

// follow opens the session that a command has switched to.
func (r *rig) follow() *session.Successor {
	r.t.Helper()
	to := r.next
	if to == nil {
		r.t.Fatal("no command has switched sessions")
	}
	r.next = nil
	r.reopen(to.Path)
	return to
}

// contains checks that got has each of wants in order, and none that begins with "!".
func contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	rest := got
	for _, want := range wants {
		var found bool
		if absent, negated := strings.CutPrefix(want, "!"); negated {
			found = !strings.Contains(got, absent)
		} else {
			_, rest, found = strings.Cut(rest, want)
		}
		if !found {
			t.Fatalf("want %q in:\n%s", want, got)
		}
	}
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
