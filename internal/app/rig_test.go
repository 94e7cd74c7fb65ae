package app_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	os.Exit(m.Run())
}

// rig is a project and a home of their own, and a scripted model.
type rig struct {
	t       *testing.T
	model   *testmodel.Model
	options app.Options
}

func newRig(t *testing.T, script string, tools ...plugin.Tool) *rig {
	t.Helper()
	r := &rig{t: t, model: testmodel.New(t, script)}
	r.options = app.Options{
		Dir: t.TempDir(), Env: []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")},
		Models: app.ModelOptions{Provider: r.model}, Plugins: app.PluginOptions{Tools: tools},
		Settings: map[string]any{"retry": map[string]any{"baseDelayMs": 1}},
	}
	return r
}

// open opens the latest session, or else a new one.
func (r *rig) open() client {
	r.t.Helper()
	o := r.options
	o.Continue = true
	return r.adopt(app.Open(r.t.Context(), o))
}

func (r *rig) adopt(s session.Session, err error) client {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = s.Close() })
	return client{s, r.t}
}

// lastRequest is the messages of the model's latest request, one a line.
func (r *rig) lastRequest() string {
	requests := r.model.Requests()
	last := *requests[len(requests)-1]
	last.System, last.Tools, last.Model = "", nil, ""
	var lines []string
	for line := range strings.Lines(last.String()) {
		if !strings.HasPrefix(line, "model:") && !strings.HasPrefix(line, "tools:") && !strings.HasPrefix(line, "system:") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return strings.Join(lines, "\n")
}

// replays checks that the latest session is sound, and that replay gives it back.
func (r *rig) replays() {
	r.t.Helper()
	if v, err := smith.Verify(r.options); err != nil || !v.Sound() {
		r.t.Errorf("verify: %+v, %v", v, err)
	}
	if replayed, err := smith.Replay(r.options, nil); err != nil || replayed.Divergence != nil || replayed.Commits == 0 {
		r.t.Errorf("replay: %+v, %+v, %v", replayed, replayed.Divergence, err)
	}
}

// client is a session whose errors fail the test.
type client struct {
	session.Session
	t *testing.T
}

func (c client) submit(s session.Submission) session.Receipt {
	c.t.Helper()
	receipt, err := c.Submit(c.t.Context(), s)
	if err != nil {
		c.t.Fatalf("submitting %+v: %v", s, err)
	}
	return receipt
}

func (c client) wait(receipt session.Receipt) session.Outcome {
	c.t.Helper()
	outcome, err := session.Wait(c.t.Context(), c, receipt)
	if err != nil {
		c.t.Fatal(err)
	}
	return outcome
}

// ask submits a prompt or command that must get done.
func (c client) ask(text string) session.Outcome {
	c.t.Helper()
	outcome := c.wait(c.submit(session.Submission{Text: text}))
	if outcome.Result != session.Done {
		c.t.Fatalf("%s: %+v", text, outcome)
	}
	return outcome
}

func (c client) act(action session.Action) session.Receipt {
	c.t.Helper()
	return c.submit(session.Submission{Action: &action})
}

func (c client) inspect(q session.Query) session.View {
	c.t.Helper()
	view, err := c.Inspect(c.t.Context(), q)
	if err != nil {
		c.t.Fatal(err)
	}
	return view
}

func (c client) snapshot() *session.Snapshot {
	c.t.Helper()
	return c.inspect(session.Query{Snapshot: true}).Snapshot
}

func (c client) close() {
	c.t.Helper()
	if err := c.Close(); err != nil {
		c.t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n%v\nwant:\n%v", what, got, want)
	}
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func goTool(name string, readOnly bool, execute func(context.Context, plugin.Call) (string, error)) plugin.Tool {
	return plugin.Tool{
		Name: name, Description: name, Parameters: json.RawMessage(`{"type":"object"}`), ReadOnly: readOnly,
		Execute: func(ctx context.Context, call plugin.Call, _ json.RawMessage) (plugin.Result, error) {
			text, err := execute(ctx, call)
			return plugin.Text(text), err
		},
	}
}

// stuckTool says when it has started, and runs until it is stopped.
func stuckTool(name string, started chan<- struct{}) plugin.Tool {
	return goTool(name, false, func(ctx context.Context, _ plugin.Call) (string, error) {
		started <- struct{}{}
		<-ctx.Done()
		return "", ctx.Err()
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
