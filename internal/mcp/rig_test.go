package mcp_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	switch os.Args[min(1, len(os.Args)-1)] {
	case "fake-server":
		serveStdio(os.Args[2:])
	case "doomed-client":
		beDoomed(os.Args[2])
	case "conformance-client":
		conform(os.Args[2])
	default:
		os.Exit(m.Run())
	}
}

func fakeServer(args ...string) smith.MCPServer {
	self, _ := os.Executable()
	return smith.MCPServer{Command: self, Args: append([]string{"fake-server"}, args...), Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}}
}

// rig is a session with one server, named s, and a scripted model.
type rig struct {
	session.Session
	t       *testing.T
	home    string
	model   *testmodel.Model
	options smith.Options

	mu    sync.Mutex
	tools []llm.Tool
}

// newRig takes replies, a line each. The model says "ok" after the last, and for an empty one.
func newRig(t *testing.T, server smith.MCPServer, replies ...string) *rig {
	t.Helper()
	for i := range replies {
		if replies[i] == "" {
			replies[i] = "say ok"
		}
	}
	r := &rig{t: t, home: t.TempDir(), model: testmodel.New(t, strings.Join(append(replies, "say ok\ntimes 0"), "\n---\n"))}
	r.options = smith.Options{Dir: t.TempDir(), Env: []string{"HOME=" + r.home, "PATH=" + os.Getenv("PATH"), "BROWSER=true"}, Continue: true}
	r.options.Models.Provider = r
	if server.Command != "" || server.URL != "" {
		r.options.MCP.Servers = map[string]smith.MCPServer{"s": server}
	}
	return r
}

func (r *rig) Stream(ctx context.Context, request *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	r.mu.Lock()
	r.tools = request.Tools
	r.mu.Unlock()
	return r.model.Stream(ctx, request, emit)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(path, content string) {
	r.must(os.MkdirAll(filepath.Dir(path), 0o700))
	r.must(os.WriteFile(path, []byte(content), 0o600))
}

func (r *rig) open() *rig {
	r.t.Helper()
	s, err := smith.Open(r.t.Context(), r.options)
	r.must(err)
	r.t.Cleanup(func() { _ = s.Close() })
	r.Session = s
	return r
}

// do submits a prompt or a command, and returns its output or its error.
func (r *rig) do(text string) string {
	r.t.Helper()
	outcome, err := session.Do(r.t.Context(), r, session.Submission{Text: text})
	r.must(err)
	return outcome.Text + outcome.Error
}

// results submits a prompt, and returns the results of all calls so far.
func (r *rig) results() (results []*session.Entry) {
	r.t.Helper()
	contains(r.t, r.do("go"), "ok")
	view, err := r.Inspect(r.t.Context(), session.Query{Context: true})
	r.must(err)
	for _, entry := range view.Context {
		if entry.Message != nil && entry.Message.Role == llm.ToolResult {
			results = append(results, entry)
		}
	}
	return results
}

// offered gives the MCP tools of the last request.
func (r *rig) offered() (names string, schemas string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, tool := range r.tools {
		if name, is := strings.CutPrefix(tool.Name, "mcp__s__"); is {
			names, schemas = strings.TrimSpace(names+" "+name), schemas+string(tool.Parameters)
		}
	}
	return names, schemas
}

func do(what string) string { return fmt.Sprintf(`call mcp__s__do {"what": %q}`, what) }

// shown is a result as one line: its evidence, whether it failed, and its text.
func shown(result *session.Entry) string {
	return fmt.Sprintf("%s error=%t %s", result.Evidence, result.Message.IsError, result.Message.Text())
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.3000s", want, text)
		}
	}
}

func lacks(t *testing.T, got any, unwanted string) {
	t.Helper()
	if text := fmt.Sprint(got); strings.Contains(text, unwanted) {
		t.Errorf("%q is in:\n%.3000s", unwanted, text)
	}
}
