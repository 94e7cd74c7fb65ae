package acp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/acp"
	"smith.example/smith/internal/frontend/cli"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testnpm"
	"smith.example/smith/internal/testing/testrig"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	if len(os.Args) > 1 && os.Args[1] == "acp" {
		os.Exit(cli.Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

func TestTheProtocolsOwnClient(t *testing.T) {
	t.Parallel()
	sdk, dir, home := testnpm.Package(t, "@agentclientprotocol/sdk"), t.TempDir(), t.TempDir()
	model := testmodel.Start(t, `think Plan.
		call write {"path": "a.txt", "content": "one\ntwo\n"}
		---
		call edit {"path": "a.txt", "edits": [{"oldText": "two", "newText": "three"}]}
		---
		say Changed.
		---
		say Slowly
		hang
		---
		say Back.`)
	check.NoError(t,
		os.WriteFile(filepath.Join(home, "settings.json"), []byte(`{"permissions": {"ask": ["edit"]}}`), 0o600))
	self, _ := os.Executable()
	var zed struct {
		Servers map[string]struct{ Args []string } `json:"agent_servers"`
	}
	check.NoError(t, json.Unmarshal([]byte(testdocs.Example(t, "acp.md", "agent_servers")), &zed))
	cmd := exec.CommandContext(t.Context(), testnpm.Node(t), "testdata/editor.mjs", sdk, dir, self,
		strings.Join(zed.Servers["smith"].Args, " "), "--model", "local/m", "--base-url", model.URL+"/v1",
		"--agent-dir", home)
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%v\n%s\n%s", err, output, &stderr)
	}
	const edited = `tool_call_update completed diff "one\ntwo\n" "one\nthree\n"`
	check.InOrder(t, string(output), "available_commands_update /mcp", "agent_thought_chunk Plan.",
		"tool_call edit write a.txt pending", `completed diff undefined "one\ntwo\n"`,
		"permission edit a.txt allow_once,allow_always,allow_always,reject_once", edited,
		"agent_message_chunk Changed.", "stop end_turn", "No MCP server", "stop end_turn", "Slowly", "stop cancelled",
		"exit 0", "user_message_chunk change it", edited, "Changed.", "loaded", "Back.", "stop end_turn", "exit 0")
}

// editor speaks the protocol by hand, and so sees the order on the wire.
type editor struct {
	t     *testing.T
	model *testmodel.Model
	dir   string
	in    io.Writer
	lines *bufio.Scanner
	// session is the id of the first session, and outcome answers requests for permission.
	session, outcome string
}

func newEditor(t *testing.T, script string, adjust func(*smith.Options)) *editor {
	agentIn, in := io.Pipe()
	out, agentOut := io.Pipe()
	r := testrig.New(t, script)
	e := &editor{t: t, model: r.Model, dir: r.Options.Dir, in: in, lines: bufio.NewScanner(out)}
	o := r.Options
	o.Dir = "" // the editor names it
	if adjust != nil {
		adjust(&o)
	}
	served := make(chan error)
	go func() {
		served <- acp.Serve(context.Background(), acp.Options{Session: o, In: agentIn, Out: agentOut, Log: io.Discard})
	}()
	t.Cleanup(func() {
		check.NoError(t, errors.Join(in.Close(), out.Close(), <-served))
	})
	e.call("initialize", `{"protocolVersion": 1}`)
	created := e.call("session/new",
		`{"cwd": $DIR, "mcpServers": [{"name": "My tools", "command": "absent", "args": [], "env": [{"name": "A", "value": "!x$y"}]}]}`)
	if strings.Count(created, "\n") != 1 {
		t.Errorf("the editor was told of a session that it did not know yet:\n%s", created)
	}
	e.session = regexp.MustCompile(`"sessionId":("[^"]+")`).FindStringSubmatch(created)[1]
	return e
}

// call returns all that arrives until the response, which is the last line.
func (e *editor) call(method, params string) (seen string) {
	params = strings.NewReplacer("$DIR", fmt.Sprintf("%q", e.dir), "$ID", e.session).Replace(params)
	go fmt.Fprintf(e.in, `{"jsonrpc": "2.0", "id": "mine", "method": %q, "params": %s}`+"\n", method, params)
	for e.lines.Scan() {
		var m struct {
			ID     json.RawMessage
			Method string
		}
		check.NoError(e.t, json.Unmarshal(e.lines.Bytes(), &m))
		if seen += e.lines.Text() + "\n"; m.Method == "" {
			break
		} else if m.Method == "session/request_permission" {
			go fmt.Fprintf(e.in, `{"jsonrpc": "2.0", "id": %s, "result": {"outcome": %s}}`+"\n", m.ID, e.outcome)
		}
	}
	return seen
}

func (e *editor) prompt(text string) string {
	return e.call("session/prompt", fmt.Sprintf(`{"sessionId": $ID, "prompt": [{"type": "text", "text": %q}]}`, text))
}

func TestOnlyAChosenOptionPermits(t *testing.T) {
	t.Parallel()
	for outcome, permitted := range map[string]bool{
		`{"outcome": "selected", "optionId": "Allow once"}`: true, `{"outcome": "selected", "optionId": "Deny"}`: false,
		`{"outcome": "selected", "optionId": "sure"}`: false, `{"outcome": "cancelled"}`: false,
	} {
		e := newEditor(t, `call write {"path": "a", "content": "no end"}`+"\n---\nsay ok", func(o *smith.Options) {
			o.Settings = map[string]any{"permissions": map[string]any{"ask": []string{"write"}}}
		})
		e.outcome = outcome
		seen := e.prompt("go")
		if _, err := os.Stat(filepath.Join(e.dir, "a")); (err == nil) != permitted {
			t.Errorf("%s: %v", outcome, err)
		}
		check.InOrder(t, seen, "request_permission",
			map[bool]string{true: `"newText":"no end","path":"` + e.dir + `/a"`, false: `"status":"failed"`}[permitted],
			"end_turn")
	}
}

func TestAPatchShowsEachFileAsADiff(t *testing.T) {
	t.Parallel()
	e := newEditor(t,
		`call apply_patch {"input": "*** Begin Patch\n*** Add File: a\n+1\n*** Add File: b\n+2\n*** End Patch"}`+"\n---\nsay ok",
		nil)
	check.InOrder(t, e.prompt("go"), `"title":"apply_patch a, b"`, `"newText":"1\n","path":"`+e.dir+`/a"`,
		`"newText":"2\n","path":"`+e.dir+`/b"`, "end_turn")
}

func TestAttachedFilesReachTheModel(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "say ok", nil)
	e.call(
		"session/prompt",
		`{"sessionId": $ID, "prompt": [{"type": "text", "text": "compare"}, {"type": "resource_link", "name": "a", "uri": "file:///p/a%20b.go"},`+
			`{"type": "resource", "resource": {"uri": "file:///p/c.go#L2", "text": "unsaved"}},`+
			`{"type": "image", "mimeType": "image/gif", "data": "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs="}]}`,
	)
	check.InOrder(t, e.model.Requests()[0].String(), "compare /p/a b.go  /p/c.go#L2",
		"<file name=\"/p/c.go#L2\">\nunsaved\n</file>", "[image image/png]")
}

func TestEveryEndOfATurnIsNamed(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "say Half\nlength\n---\ncall ls {}\n---\nerror 400 no such luck",
		func(o *smith.Options) { o.MaxTurns = 1 })
	check.InOrder(t, e.prompt("one"), "Half", `"stopReason":"max_tokens"`)
	check.InOrder(t, e.prompt("two"), `"stopReason":"max_turn_requests"`)
	check.InOrder(t, e.prompt("three"), `"error"`, "no such luck")
	check.InOrder(t, e.prompt("/nonsense"), "-32602", "there is no command /nonsense")
	check.InOrder(t, e.call("session/new", `{"cwd": "here", "mcpServers": []}`), "-32602", "absolute path")
	check.InOrder(t, e.call("session/load", `{"cwd": $DIR, "sessionId": "nope", "mcpServers": []}`), "-32002")
	check.InOrder(
		t,
		e.call("session/prompt",
			`{"sessionId": $ID, "prompt": [{"type": "image", "mimeType": "image/png", "data": "AAAA"}]}`),
		"-32602",
		"is not a PNG",
	)
}

func TestACallIsShownThoughItsArgumentsAreNotJSON(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `call read {"path": `+"\n---\nsay ok", nil)
	check.InOrder(t, e.prompt("go"), `"sessionUpdate":"tool_call"`, `"status":"failed"`, "end_turn")
}

func TestTheChosenModelOutlastsASwitch(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "say ok", func(o *smith.Options) { o.Model = "custom/first" })
	e.call("session/set_config_option", `{"sessionId": $ID, "configId": "model", "value": "custom/chosen"}`)
	check.InOrder(t, e.prompt("/new"), "continues in the session", "end_turn")
	e.prompt("go")
	check.InOrder(t, e.prompt("/session"), "custom/chosen")
}

func TestABadMessageIsAnsweredAndTheNextIsServed(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "say Still here.", nil)
	check.InOrder(t, e.call("session/prompt", "{oops"), "-32700", `"id":null`)
	huge := `{"sessionId": $ID, "prompt": "` + strings.Repeat("x", limits.ACPMessageBytes) + `"}`
	check.InOrder(t, e.call("session/prompt", huge), "limit of 10 MiB", `"id":"mine"`)
	check.InOrder(t, e.prompt("hello"), "Still here.", "end_turn")
}

func TestSessionsAreListedClosedAndResumed(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "say Hello there.\ntimes 0", nil)
	if seen := e.prompt("first words"); strings.Count(seen, "Hello") != 1 {
		t.Errorf("the reply was not sent once:\n%s", seen)
	}
	check.InOrder(t, e.prompt("/mcp"), "```", "My_tools: failed", "is not on PATH")
	check.InOrder(t,
		e.call("session/set_config_option", `{"sessionId": $ID, "configId": "model", "value": "custom/other"}`),
		`"result"`, `"currentValue":"custom/other"`)
	check.InOrder(t, e.call("session/list", `{"cwd": $DIR}`), e.session, "first words")
	e.call("session/close", `{"sessionId": $ID}`)
	check.InOrder(t, e.prompt("closed"), "-32002", "is not open")
	check.InOrder(t, e.call("session/resume", `{"sessionId": $ID, "cwd": $DIR}`), "custom/other")
	e.prompt("second")
	check.InOrder(t, e.prompt("/new"), "continues in the session", "end_turn")
	check.InOrder(t, e.prompt("third"), e.session, "Hello", "end_turn")
	if requests := e.model.Requests(); len(requests[1].Messages) != 3 || len(requests[2].Messages) != 1 {
		t.Errorf("after resuming:\n%s\nafter /new:\n%s", requests[1], requests[2])
	}
}

func TestATurnEndsOnlyAfterAPluginsPrompt(t *testing.T) {
	t.Parallel()
	e := newEditor(t, testrig.LateScript, func(o *smith.Options) { o.Plugins.Paths = []string{testrig.LatePlugin(t)} })
	check.InOrder(t, e.prompt("go"), "first", "second", "end_turn")
}
