package client_test

import (
	"context"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"smith.example/smith"
	"smith.example/smith/client"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

const commands = `return function(smith)
  local function command(name, handler) smith.register_command { name = name, handler = handler } end
  command("handoff", function(_, ctx)
    local fresh = assert(ctx.new_session { editor_text = "draft" })
    fresh.send_user_message("one")
    fresh.send_user_message("two")
  end)
  command("send", function(_, ctx) ctx.send_user_message("one") end)
  command("work", function(_, ctx) ctx.send_user_message("one"); ctx.wait_for_idle() end)
  command("leave", function(_, ctx) ctx.shutdown() end)
  command("theme", function(_, ctx) return ctx.ui.get_theme() or "no screen" end)
  smith.register_shortcut { key = "ctrl+q", handler = function(ctx) ctx.shutdown() end }
end`

func newOptions(t *testing.T, script string) (smith.Options, *testmodel.Model) {
	t.Parallel()
	r := testrig.New(t, script)
	r.Options.Plugins.Paths = []string{check.WriteFile(t, filepath.Join(r.Home, "commands.lua"), commands)}
	r.Options.Workspace.NoSandbox = true
	return r.Options, r.Model
}

func newClient(t *testing.T, s session.Session, o client.Options) *client.Client {
	c := check.Must(client.New(t.Context(), s, o))
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func opener(o smith.Options) func(context.Context, string) (session.Session, error) {
	return func(ctx context.Context, path string) (session.Session, error) {
		return smith.Open(ctx, o.SwitchedTo(path))
	}
}

func do(t *testing.T, c *client.Client, text string) session.Outcome {
	return check.Must(c.Do(t.Context(), session.Submission{Text: text}))
}

func TestDoFollowsACommandIntoTheNextSession(t *testing.T) {
	o, _ := newOptions(t, "say first\n---\nsay second")
	var followed []*client.Follower
	var prompts []string
	c := newClient(t, check.Must(smith.Open(t.Context(), o)), client.Options{
		Open: opener(o), Watch: session.Watch{Answers: true},
		Follow: func(f *client.Follower) client.Handler {
			followed = append(followed, f)
			return client.Handler{Update: func(update *session.Update) {
				for _, event := range update.Events {
					if event.Type == session.EntryAdded && event.Entry.IsPrompt() {
						prompts = append(prompts, event.Entry.Message.Text())
					}
				}
			}}
		},
	})
	if got := do(t, c, "/handoff"); got.Text != "second" || !slices.Equal(prompts, []string{"one", "two"}) {
		t.Errorf("got %+v after the prompts %q", got, prompts)
	}
	if len(followed) != 2 || followed[1].EditorText != "draft" || check.Must(c.Current(t.Context())) != followed[1] {
		t.Fatalf("followed %+v", followed)
	}
	if _, err := followed[0].Submit(t.Context(), session.Submission{Text: "late"}); !errors.Is(err, session.ErrClosed) {
		t.Errorf("the session that was left gave %v", err)
	}
}

func TestAFailedSwitchLeavesTheClientWhereItWas(t *testing.T) {
	o, _ := newOptions(t, "say still here")
	c := newClient(t, check.Must(smith.Open(t.Context(), o)), client.Options{})
	if _, err := c.Do(t.Context(), session.Submission{Text: "/new"}); !errors.Is(err, session.ErrInvalid) {
		t.Errorf("a client with no Open gave %v", err)
	}
	if got := do(t, c, "hello"); got.Text != "still here" {
		t.Errorf("got %+v", got)
	}
}

func TestANewSessionWithNoFileKeepsTheThinkingLevel(t *testing.T) {
	o, _ := newOptions(t, "")
	o.NoSession = true
	c := newClient(t, check.Must(smith.Open(t.Context(), o)), client.Options{Open: opener(o)})
	old := check.Must(c.Current(t.Context()))
	check.Must(
		old.Act(t.Context(), session.Action{Kind: session.Configure, Settings: &session.Settings{Thinking: "low"}}))
	do(t, c, "/new")
	if now := check.Must(c.Current(t.Context())); now == old || now.First.Settings.Thinking != "low" {
		t.Errorf("the settings are %+v", now.First.Settings)
	}
}

// sharedClients returns two clients of one session, and whether each has been asked to exit.
func sharedClients(t *testing.T) (clients [2]*client.Client, exited *[2]atomic.Bool) {
	o, _ := newOptions(t, "say answer")
	pool := check.Must(smith.NewPool(o))
	t.Cleanup(func() { _ = pool.Close() })
	exited = new([2]atomic.Bool)
	for i := range clients {
		clients[i] = newClient(t, check.Must(pool.Open(t.Context(), smith.Target{SessionID: "main"})), client.Options{
			Open: func(ctx context.Context, path string) (session.Session, error) {
				return pool.Open(ctx, smith.Target{Session: path})
			},
			Watch: session.Watch{Answers: true}, Exit: func() { exited[i].Store(true) }, Shared: true,
		})
	}
	return clients, exited
}

func TestAnExitOutsideACommandIsForTheClientThatSubmittedLast(t *testing.T) {
	clients, exited := sharedClients(t)
	do(t, clients[0], "/theme")
	do(t, clients[1], "hello")
	check.Must(
		session.AskPlugins(t.Context(), check.Must(clients[1].Current(t.Context())),
			session.PluginQuery{Shortcut: "ctrl+q"}),
	)
	for i, c := range clients {
		if check.Must(check.Must(c.Current(t.Context())).CatchUp(t.Context())); exited[i].Load() != (i == 1) {
			t.Errorf("client %d: exited %v", i, exited[i].Load())
		}
	}
}

func TestOnlyTheClientThatRanACommandObeysIt(t *testing.T) {
	clients, exited := sharedClients(t)
	if got := do(t, clients[0], "/send"); got.Text != "answer" {
		t.Errorf("the plugin's prompt was not waited for: %+v", got)
	}
	do(t, clients[0], "/leave")
	do(t, clients[0], "/new")
	check.Must(check.Must(clients[1].Current(t.Context())).CatchUp(t.Context()))
	for i, c := range clients {
		moved := check.Must(c.Current(t.Context())).First.Info.ID != "main"
		if moved != (i == 0) || exited[i].Load() != (i == 0) {
			t.Errorf("client %d: moved %v, exited %v", i, moved, exited[i].Load())
		}
	}
}

func TestAPluginCanAskToExitOutsideACommand(t *testing.T) {
	o, _ := newOptions(t, "")
	exited := make(chan struct{})
	c := newClient(t, check.Must(smith.Open(t.Context(), o)), client.Options{Exit: func() { close(exited) }})
	f := check.Must(c.Current(t.Context()))
	check.Must(session.AskPlugins(t.Context(), f, session.PluginQuery{Shortcut: "ctrl+q"}))
	check.Must(f.CatchUp(t.Context()))
	select {
	case <-exited:
	default:
		t.Error("the client was not told to exit")
	}
}

func TestInputIsHeldUntilACommandEndsOrTheAgentWorks(t *testing.T) {
	o, model := newOptions(t, "gate held\nsay answer")
	f := check.Must(newClient(t, check.Must(smith.Open(t.Context(), o)), client.Options{}).Current(t.Context()))
	if !check.Must(
		f.WaitUnlessBusy(t.Context(), check.Must(f.Submit(t.Context(), session.Submission{Text: "/theme"}))),
	) {
		t.Error("a command that starts no work was not waited for")
	}
	if check.Must(f.WaitUnlessBusy(t.Context(), check.Must(f.Submit(t.Context(), session.Submission{Text: "/work"})))) {
		t.Error("a command that waits for the agent has ended")
	}
	model.Release("held")
}

func TestAPoolDoesNotWaitForAnObserverThatLeftByBreak(t *testing.T) {
	o, _ := newOptions(t, "")
	pool := check.Must(smith.NewPool(o))
	defer pool.Close()
	s := check.Must(pool.Open(t.Context(), smith.Target{}))
	_, updates, err := s.Observe(t.Context(), session.Watch{Answers: true, Screen: true})
	check.Must(session.Act(t.Context(), s, session.Action{Kind: session.Name, Text: "an update"}))
	for range check.Must(updates, err) {
		break
	}
	if got := check.Must(session.Do(t.Context(), s, session.Submission{Text: "/theme"})); got.Text != "no screen" {
		t.Errorf("got %+v", got)
	}
}

func TestAWarmClientConnectsBeforeAnyPromptUnlessThatIsOff(t *testing.T) {
	o, _ := newOptions(t, "")
	connected := make(chan string, 2)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		connected <- r.Method + r.Header.Get("X-Api-Key")
	}))
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	o.Model, o.Models.Provider = "anthropic/scripted", nil
	o.Env = append(o.Env, "ANTHROPIC_API_KEY=key", "ANTHROPIC_BASE_URL="+server.URL,
		"SSL_CERT_FILE="+check.WriteFile(t, filepath.Join(t.TempDir(), "ca.pem"), certificate))
	off := o
	off.Models.NoWarm = true
	newClient(t, check.Must(smith.Open(t.Context(), off)), client.Options{Warm: true})
	newClient(t, check.Must(smith.Open(t.Context(), o)), client.Options{Warm: true})
	check.Equal(t, <-connected, http.MethodHead)
	check.Equal(t, len(connected), 0)
}
