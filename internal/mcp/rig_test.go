package mcp_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	switch os.Args[min(1, len(os.Args)-1)] {
	case "fake-server":
		serveStdio(os.Args[2:])
	case "killed-client":
		runUntilKilled(os.Args[2])
	case "conformance-client":
		conform(os.Args[2])
	default:
		os.Exit(m.Run())
	}
}

func fakeServer(args ...string) smith.MCPServer {
	self, _ := os.Executable()
	return smith.MCPServer{
		Command: self,
		Args:    append([]string{"fake-server"}, args...),
		Env:     map[string]string{"GORACE": "atexit_sleep_ms=0"},
	}
}

// rig is a session with one server, named s, and a scripted model.
type rig struct {
	*testrig.Rig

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
	r := &rig{Rig: testrig.New(t, strings.Join(append(replies, "say ok\ntimes 0"), "\n---\n"))}
	r.Options.Env, r.Options.Continue = append(r.Options.Env, "BROWSER=true"), true
	r.Options.Models.Provider = r
	if server.Command != "" || server.URL != "" {
		r.Options.MCP.Servers = map[string]smith.MCPServer{"s": server}
	}
	return r
}

func (r *rig) Stream(ctx context.Context, request *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	r.mu.Lock()
	r.tools = request.Tools
	r.mu.Unlock()
	return r.Model.Stream(ctx, request, emit)
}

func (r *rig) open() *rig { r.Helper(); r.Open(); return r }

// results submits a prompt, and returns the results of all calls so far.
func (r *rig) results() (results []*session.Entry) {
	r.Helper()
	check.Contains(r, r.Say("go"), "ok")
	for _, entry := range r.View(session.Query{Context: true}).Context {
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
