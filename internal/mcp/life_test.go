package mcp_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestASilentServerHoldsUpNoRequest(t *testing.T) {
	t.Parallel()
	server := fakeServer("mute")
	server.Timeout = 3600
	r := newRig(t, server).open()
	check.Equal(t, r.Say("go"), "ok")
	check.Contains(t, r.Model.Requests()[0].Tools, "tool_search")
}

func TestAServerThatDoesNotStartIsNamed(t *testing.T) {
	t.Parallel()
	mute := fakeServer("mute")
	mute.Timeout = 0.05
	closed := newSite(t, &site{})
	closed.Close()
	for want, server := range map[string]smith.MCPServer{
		"did not start within 50ms": mute, "ended (exit status 7); its last output: out of cheese": fakeServer("broken"),
		"connection refused": {URL: closed.URL + "/?key=hunter2"},
	} {
		r := newRig(t, server, `call tool_search {"query": "x"}`, do("name")).open()
		for _, result := range r.results() {
			check.Contains(t, shown(result), "MCP server s: ", want)
			check.Lacks(t, shown(result), "hunter2")
		}
		check.Contains(t, r.Say("/mcp"), "s: failed", want)
		view, err := r.Inspect(t.Context(), session.Query{Snapshot: true})
		check.NoError(r, err)
		check.Contains(t, view.Snapshot.Warnings, want)
	}
}

func TestACallThatIsCutOffFailsAlone(t *testing.T) {
	t.Parallel()
	server := fakeServer()
	server.Timeout = 3
	results := newRig(t, server, do("die"), do("name"), do("hang"), do("name")).open().results()
	check.Contains(t, shown(results[0]), "unknown error=true MCP server s: it has ended (exit status 7)",
		"out of cheese")
	check.Contains(t, shown(results[2]), "unknown error=true MCP server s: no answer within 3s")
	check.Equal(t, shown(results[1]), "applied error=false I am do")
	check.Equal(t, shown(results[3]), "applied error=false I am do")
}

func TestAForgottenSessionIsBegunAgain(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		s := newSite(t, &site{forgottenStatus: status})
		r := newRig(t, smith.MCPServer{URL: s.URL}, do("name")).open()
		r.Say("/mcp")
		s.change(func() { s.session++ })
		check.Equal(t, shown(r.results()[0]), "applied error=false I am do")
		s.change(func() { check.Equal(t, s.calls, 1) })
	}
}

func TestHeadersGoToTheServerAlone(t *testing.T) {
	t.Parallel()
	other := newSite(t, &site{guard: func(http.ResponseWriter, *http.Request) bool {
		t.Error("the redirect was followed")
		return true
	}})
	s := newSite(t, &site{guard: func(w http.ResponseWriter, r *http.Request) bool {
		check.Equal(t, r.Header.Get("Authorization")+", "+r.Header.Get("X-Team"), "Bearer hunter2, red")
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		return true
	}})
	r := newRig(
		t,
		smith.MCPServer{
			URL:     s.URL,
			Headers: map[string]string{"Authorization": "Bearer ${DOCS_TOKEN}", "X-Team": "!echo red"},
		},
	)
	r.Options.Env = append(r.Options.Env, "DOCS_TOKEN=hunter2")
	check.Contains(t, r.open().Say("/mcp"), "it redirects to "+other.URL)
}

func TestAServerGetsOnlyTheSecretsThatItIsGiven(t *testing.T) {
	t.Parallel()
	server := fakeServer()
	server.Env["GIVEN"] = "é ${MY_TOKEN}"
	r := newRig(t, server, do("env"))
	r.Options.Env = append(r.Options.Env, "ANTHROPIC_API_KEY=hunter2", "OTHER_TOKEN=hunter2", "MY_TOKEN=mine", "LANG=C")
	r.Options.Settings = map[string]any{"sandbox": map[string]any{"passEnv": []string{"ANTHROPIC*"}}}
	env := shown(r.open().results()[0])
	check.Contains(t, env, "GIVEN=é mine", "LANG=C")
	check.Lacks(t, env, "hunter2")
}

func TestAChildSessionSharesTheServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakeServer(), do("pid"), "call delegate {}", do("pid"), "")
	r.Options.Plugins.Tools = []plugin.Tool{
		{
			Name: "delegate",
			Execute: func(ctx context.Context, call plugin.Call, _ json.RawMessage) (plugin.Result, error) {
				_, err := call.Delegate(ctx, plugin.Delegation{Prompt: "look"})
				return plugin.Text("done"), err
			},
		},
	}
	pid := r.open().results()[0].Message.Text()
	check.Contains(t, pid, "pid ")
	check.Equal(t, r.Model.Requests()[3].Last(), pid)
	check.Contains(t, r.Say("/mcp"), "s: connected")
}

// runUntilKilled opens a session, and waits to be killed.
func runUntilKilled(home string) {
	if _, err := smith.Open(
		context.Background(), smith.Options{Dir: home, Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}},
	); err == nil {
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
}

func TestNoProcessOutlivesItsServersUse(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"close", "reload", "kill"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, smith.MCPServer{})
			fifo, file := filepath.Join(r.Home, "fifo"), filepath.Join(r.Home, ".config/smith/mcp.json")
			check.NoError(r, syscall.Mkfifo(fifo, 0o600))
			server, _ := json.Marshal(fakeServer("cling=" + fifo))
			r.Write(file, `{"mcpServers": {"s": `+string(server)+`}}`)
			child := exec.Command(fakeServer().Command, "killed-client", r.Home)
			if end == "kill" {
				_, _ = child.StdinPipe()
				check.NoError(r, child.Start())
			} else {
				r.open()
			}
			pipe, err := os.Open(fifo)
			check.NoError(r, err)
			defer pipe.Close()
			lines := bufio.NewScanner(pipe)
			check.Equal(t, lines.Scan() && (runtime.GOOS != "linux" || lines.Scan()), true)
			switch end {
			case "close":
				check.NoError(r, r.Close())
			case "reload":
				r.Write(file, "{}")
				r.Say("/reload")
			case "kill":
				check.NoError(r, child.Process.Kill())
				_ = child.Wait()
			}
			check.Equal(t, lines.Scan(), false) // the pipe ends with its last writer
		})
	}
}

func TestAnAbortEndsACallThatHangs(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakeServer(), do("hang")).open()
	_, updates, err := r.Observe(t.Context(), session.Watch{})
	check.NoError(r, err)
	_, err = r.Submit(t.Context(), session.Submission{Text: "go"})
	check.NoError(r, err)
	for update := range updates {
		for _, event := range update.Events {
			if event.Type == session.EffectIntended && event.Work.Effects[0].Kind == "mcp" {
				check.Equal(t, event.Work.Effects[0].Target, "s do")
				check.NoError(r, r.Abort(t.Context()))
				check.Contains(t, shown(r.results()[0]), "error=true")
				return
			}
		}
	}
}

func TestTheStatelessRevision(t *testing.T) {
	t.Parallel()
	remote := sdk.NewServer(&sdk.Implementation{Name: "new"}, nil)
	remote.AddTool(
		&sdk.Tool{Name: "echo", InputSchema: json.RawMessage(exactSchema)},
		func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{StructuredContent: r.Params.Arguments}, nil
		},
	)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return remote },
		&sdk.StreamableHTTPOptions{Stateless: true})
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") == "2026-07-28" {
			handler.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		// The error's code must still count once the URL has been removed from its text.
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no such method at http://%s"}}`,
			r.Host)
	}))
	t.Cleanup(s.Close)
	r := newRig(t, smith.MCPServer{URL: s.URL}, "call mcp__s__echo "+exactJSON).open()
	check.Equal(t, shown(r.results()[0]), exactResult)
}

func TestThePoolsSessionsShareTheServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakeServer(), do("pid"), "", do("pid"))
	pool, err := smith.NewPool(r.Options)
	check.NoError(r, err)
	defer pool.Close()
	var pids [2]string
	for i := range pids {
		r.Session = r.Adopt(pool.Open(t.Context(), smith.Target{}))
		r.Say("/mcp") // waits for its start
		pids[i] = r.results()[0].Message.Text()
		check.NoError(r, r.Close())
	}
	check.Contains(t, pids[0], "pid ")
	check.Equal(t, pids[1], pids[0])
}

func TestAServersQuestionNeverReachesAnotherSession(t *testing.T) {
	t.Parallel()
	r := newRig(t, fakeServer(), do("hold"), do("ask"), "", "", do("ask"))
	pool, err := smith.NewPool(r.Options)
	check.NoError(r, err)
	defer pool.Close()
	watched, err := pool.Open(t.Context(), smith.Target{})
	check.NoError(r, err)
	defer watched.Close()
	r.Session = r.Adopt(pool.Open(t.Context(), smith.Target{}))
	defer r.Close()
	r.Say("/mcp") // waits for its start

	_, updates, err := watched.Observe(t.Context(), session.Watch{Answers: true})
	check.NoError(r, err)
	held := make(chan struct{})
	signal := sync.OnceFunc(func() { close(held) })
	go func() {
		for update := range updates {
			if d := update.Dialog; d != nil && !d.Closed {
				answer := &session.Answer{Dialog: d.ID, Value: "yes"}
				_, _ = watched.Submit(t.Context(),
					session.Submission{Action: &session.Action{Kind: session.Reply, Answer: answer}})
			} else if text, _ := json.Marshal(update); bytes.Contains(text, []byte(`"held"`)) {
				signal()
			}
		}
	}()
	var holding sync.WaitGroup
	holding.Go(func() { _, _ = session.Do(t.Context(), watched, session.Submission{Text: "go"}) })
	<-held
	check.Contains(t, shown(r.results()[0]), "cannot tell whom to ask")
	holding.Wait()

	r.Session = testrig.Wrap(t, watched)
	check.Contains(t, shown(r.results()[1]), `"accept"`)
}
