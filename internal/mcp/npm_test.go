package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testnpm"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// onLoopback has Node's servers listen on the loopback address, not on all.
const onLoopback = `--import=data:text/javascript,import net from "node:net"; const bind = net.Server.prototype._listen2;
net.Server.prototype._listen2 = function (host, port, family, ...rest) { return bind.call(this, "127.0.0.1", port, 4, ...rest) }`

func everythingOverHTTP(t *testing.T, script string) smith.MCPServer {
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := spare.Addr().(*net.TCPAddr)
	_ = spare.Close()
	cmd := exec.CommandContext(t.Context(), testnpm.Node(t), onLoopback, script, "streamableHttp")
	cmd.Env = []string{fmt.Sprint("PORT=", address.Port)}
	log, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), "listening"); {
		t.Log(lines.Text())
	}
	return smith.MCPServer{URL: fmt.Sprintf("http://%s/mcp", address)}
}

func TestServerEverything(t *testing.T) {
	t.Parallel()
	script := filepath.Join(testnpm.Package(t, "@modelcontextprotocol/server-everything"), "dist/index.js")
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			server := smith.MCPServer{Command: testnpm.Node(t), Args: []string{script}}
			if transport == "http" {
				server = everythingOverHTTP(t, script)
			}
			r := newRig(t, server, `call tool_search {"query": "sum of numbers"}`,
				`call mcp__s__get_sum {"a": 2, "b": 3}`, `call mcp__s__get_tiny_image {}`,
				`call mcp__s__get_sum {"a": "two"}`, `call mcp__s__resources {}`,
				`call mcp__s__resources {"uri": "demo://resource/dynamic/text/1"}`,
				`call mcp__s__trigger_elicitation_request {}`,
				`call mcp__s__trigger_long_running_operation {"duration": 0.2, "steps": 2}`).open()
			results := r.results()
			for i, want := range []string{"now call: mcp__s__get_sum", "2 and 3 is 5", "error=false", "error=true",
				"demo://resource/dynamic/text/{", "Resource 1", "declined", "completed"} {
				check.Contains(t, shown(results[i]), want)
			}
			check.Equal(t, results[2].Message.Content[1].Type, llm.Image)
			check.Contains(t, r.Say("/mcp:s"), "args-prompt city [state]")
			check.Contains(t, r.Say("/mcp:s args-prompt"), "city is missing")
			r.Say(`/mcp:s args-prompt state=Ohio "New Town"`)
			requests := r.Model.Requests()
			check.Contains(t, requests[len(requests)-1].Last(), "New Town, Ohio")
		})
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	script := filepath.Join(testnpm.Package(t, "@modelcontextprotocol/conformance"), "dist/index.js")
	cmd := exec.CommandContext(t.Context(), testnpm.Node(t), onLoopback, script, "client", "--suite", "all",
		"--timeout", "120000", "--command", fakeServer().Command+" conformance-client")
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + cmd.Dir, "GORACE=atexit_sleep_ms=0"}
	// The exit status also counts warnings, which a busy machine's timing earns.
	output, _ := cmd.CombinedOutput()
	var failing []string
	scores := regexp.MustCompile(`(?m)^\S (\S+): (\d+) passed, (\d+) failed`).FindAllStringSubmatch(string(output), -1)
	for _, score := range scores {
		if score[2] == "0" || score[3] != "0" {
			failing = append(failing, score[1])
		}
	}
	failing = slices.DeleteFunc(failing, func(scenario string) bool {
		return slices.Contains([]string{
			// Its metadata names another issuer than the one asked, which RFC 8414 has a client refuse.
			"auth/2025-03-26-oauth-metadata-backcompat",
			// Extensions, for clients with no user.
			"auth/client-credentials-jwt", "auth/cross-app-access-complete-flow",
			// One of its three checks is of timing. The others are looked at below.
			"sse-retry",
		}, scenario)
	})
	if len(scores) != 26 || len(failing) > 0 {
		t.Errorf("of %d scenarios, these failed: %v\n%s", len(scores), failing, output)
	}
	if !regexp.MustCompile(`sse-retry: [23] passed`).Match(output) {
		t.Errorf("the stream was not resumed:\n%s", output)
	}
}

// caller is a model that calls the first tool of the server once.
type caller struct{}

func (caller) Stream(_ context.Context, request *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	last := request.Messages[len(request.Messages)-1]
	if last.Role == llm.ToolResult || len(request.Tools) == 0 {
		return &llm.Message{
			Role:    llm.Assistant,
			Stop:    llm.StopEnd,
			Content: []llm.Block{{Type: llm.Text, Text: last.Text()}},
		}, nil
	}
	call := llm.Block{
		Type: llm.ToolCall,
		ID:   fmt.Sprint("c", len(request.Messages)),
		Name: request.Tools[0].Name,
		Text: `{"a": 2, "b": 3}`,
	}
	return &llm.Message{Role: llm.Assistant, Stop: llm.StopToolUse, Content: []llm.Block{call}}, nil
}

// conform is a user of smith, for one scenario: they call a tool, and sign in when told to.
func conform(address string) {
	ctx, server := context.Background(), smith.MCPServer{URL: address}
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given)
	server.OAuth.ClientID, server.OAuth.ClientSecret = given.ID, given.Secret
	if strings.HasSuffix(os.Getenv("MCP_CONFORMANCE_SCENARIO"), "client-credentials-basic") {
		server.OAuth.Grant = "client_credentials"
	}
	// A name, which nobody fetches.
	server.OAuth.ClientMetadataURL = "https://conformance-test.local/client-metadata.json"
	home, _ := os.MkdirTemp("", "")
	o := smith.Options{Dir: home, Env: []string{"HOME=" + home, "BROWSER=true"}, NoSession: true}
	o.Models.Provider, o.Plugins.Select, o.MCP.Servers = caller{}, "mcp__s__*", map[string]smith.MCPServer{"s": server}
	s, err := smith.Open(ctx, o)
	if err != nil {
		panic(err)
	}
	defer s.Close()
	_, updates, _ := s.Observe(ctx, session.Watch{Answers: true})
	go func() {
		for update := range updates {
			if d := update.Dialog; d != nil && !d.Closed && !strings.Contains(d.Title, "browser") {
				answer := &session.Answer{Dialog: d.ID, Value: map[string]string{"confirm": "yes"}[d.Kind]}
				if len(d.Options) > 0 {
					answer.Value = d.Options[0]
				}
				_, _ = s.Submit(ctx, session.Submission{Action: &session.Action{Kind: session.Reply, Answer: answer}})
			} else if update.Display != nil {
				browse(update.Display.Value)
			}
		}
	}()
	do := func(text string) string {
		outcome, _ := session.Do(ctx, s, session.Submission{Text: text})
		fmt.Println(outcome.Text + outcome.Error)
		return outcome.Text
	}
	for tries := 0; strings.Contains(do("/mcp")+do("go"), "needs a sign-in") && tries < 2; tries++ {
		if do("/mcp login s") == "" {
			return
		}
	}
}

func browse(notice json.RawMessage) {
	var shown struct{ Text string }
	_ = json.Unmarshal(notice, &shown)
	if address, is := strings.CutPrefix(shown.Text, "Sign in at "); is {
		if response, err := http.Get(address); err == nil {
			_ = response.Body.Close()
		}
	}
}
