package rpc_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/rpc"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

// client talks to RPC mode over pipes.
type client struct {
	t     *testing.T
	model *testmodel.Model
	in    *os.File
	out   *bufio.Reader
}

func start(t *testing.T, script string, retryMillis int, plugins ...string) *client {
	t.Parallel()
	r := testrig.New(t, script)
	r.Options.NoSession, r.Options.Settings = true, map[string]any{"retry": map[string]any{"baseDelayMs": retryMillis}}
	r.Options.Plugins.Paths = plugins
	commands, in, err := os.Pipe()
	check.NoError(t, err)
	out, records := io.Pipe()
	go func() {
		open := func(ctx context.Context, _ app.Target) (session.Session, error) { return smith.Open(ctx, r.Options) }
		records.CloseWithError(rpc.Run(context.Background(), commands, records, rpc.Options{Open: open}))
	}()
	t.Cleanup(func() {
		in.Close()
		_, _ = io.Copy(io.Discard, out) // until Run returns, with the failure of the last run
		commands.Close()
	})
	return &client{t, r.Model, in, bufio.NewReader(out)}
}

func (c *client) send(format string, args ...any) { fmt.Fprintf(c.in, format+"\n", args...) }

// until returns the records up to and including the next of a type.
func (c *client) until(kind string) (records []gjson.Result) {
	c.t.Helper()
	for {
		line, err := c.out.ReadString('\n')
		if err != nil || !gjson.Valid(line) {
			c.t.Fatalf("waiting for %s after %s: read %q: %v", kind, outline(records), line, err)
		}
		records = append(records, gjson.Parse(line))
		if records[len(records)-1].Get("type").Str == kind {
			return records
		}
	}
}

// call sends a command, and returns its response.
func (c *client) call(format string, args ...any) gjson.Result {
	c.t.Helper()
	c.send(format, args...)
	return last(c.until("response"), "response")
}

// run sends a prompt, and returns the records of its run. Its response may come after those.
func (c *client) run(text string) []gjson.Result {
	c.t.Helper()
	c.send(`{"type":"prompt","message":%q}`, text)
	records := c.until("agent_settled")
	if !last(records, "response").Exists() {
		c.until("response")
	}
	return records
}

func last(records []gjson.Result, kind string) gjson.Result {
	for _, record := range slices.Backward(records) {
		if record.Get("type").Str == kind {
			return record
		}
	}
	return gjson.Result{}
}

// outline lists the events, with each message as its role, once it has ended.
func outline(records []gjson.Result) string {
	var words []string
	for _, record := range records {
		switch kind := record.Get("type").Str; kind {
		case "response", "message_start", "message_update", "extension_ui_request", "thinking_level_changed":
		case "message_end":
			words = append(words, record.Get("message.role").Str)
		default:
			words = append(words, kind)
		}
	}
	return strings.Join(words, " ")
}

func (c *client) expectEvents(records []gjson.Result, want ...string) {
	c.t.Helper()
	if got, want := outline(records), strings.Join(want, " "); got != want {
		c.t.Errorf("got  %s\nwant %s", got, want)
	}
}

// expect checks a record's fields, which are given as paths and their JSON in turn.
func (c *client) expect(record gjson.Result, fields ...string) {
	c.t.Helper()
	for field := range slices.Chunk(fields, 2) {
		if got := record.Get(field[0]).Raw; got != field[1] {
			c.t.Errorf("%s is %s, want %s, in %s", field[0], got, field[1], record.Raw)
		}
	}
}

func TestARunsEventsComeInPisOrder(t *testing.T) {
	c := start(t, "think hm\ncall ls {}\n---\nsay done", 1)
	records := c.run("go")
	c.expectEvents(records, "agent_start turn_start system user assistant",
		"tool_execution_start tool_execution_end toolResult turn_end turn_start assistant turn_end agent_end "+
			"agent_settled")
	c.expect(last(records, "agent_end"), "messages.#.role", `["system","user","assistant","toolResult","assistant"]`)
	c.expect(last(records, "turn_end"), "message.content.0.text", `"done"`, "toolResults", "[]")
	c.expect(last(records, "agent_settled"), "result", `"done"`, "cursor.seq",
		last(records, "agent_settled").Get("seq").Raw)

	var stages []string
	for _, record := range records {
		if stage := record.Get("assistantMessageEvent.type").Str; stage != "" {
			stages = append(stages, stage)
		}
	}
	want := "thinking_start thinking_delta thinking_end"
	if got := strings.Join(slices.Compact(stages), " "); !strings.HasSuffix(got, "text_start text_delta text_end") ||
		slices.ContainsFunc(strings.Fields(want), func(stage string) bool { return strings.Count(got, stage) != 1 }) {
		t.Errorf("the blocks' events are %s", got)
	}
}

func TestTheSystemMessageIsSentOnce(t *testing.T) {
	c := start(t, "say ok\ntimes 2", 1)
	c.run("one")
	c.expectEvents(c.run("two"), "agent_start turn_start user assistant turn_end agent_end agent_settled")
}

func TestARetryEndsOneAttemptAndStartsAnother(t *testing.T) {
	c := start(t, "error 500 busy\n---\nsay ok", 1)
	records := c.run("go")
	c.expectEvents(records, "agent_start turn_start system user assistant turn_end agent_end auto_retry_start",
		"agent_start turn_start assistant auto_retry_end turn_end agent_end agent_settled")
	c.expect(last(records, "auto_retry_end"), "success", "true", "attempt", "1", "finalError", "")
}

func TestAbortRetryEndsTheWait(t *testing.T) {
	c := start(t, "error 500 busy", 60_000)
	c.call(`{"type":"abort_retry"}`) // does nothing yet
	c.send(`{"type":"prompt","message":"go"}`)
	c.expect(last(c.until("auto_retry_start"), "agent_end"), "willRetry", "true")
	c.send(`{"type":"abort_retry"}`)
	records := c.until("agent_settled")
	c.expectEvents(records, "auto_retry_end agent_settled")
	c.expect(last(records, "auto_retry_end"), "success", "false", "finalError", `"aborted"`)
}

func TestAFailedRequestEndsInAReplyThatSaysWhy(t *testing.T) {
	c := start(t, "error 400 refused", 1)
	records := c.run("go")
	reply := last(records, "turn_end").Get("message")
	c.expect(reply, "stopReason", `"error"`, "content", "[]")
	c.expect(last(records, "agent_settled"), "result", `"failed"`, "error", reply.Get("errorMessage").Raw)
}

func TestACallThatNeverRanStillHasAStart(t *testing.T) {
	c := start(t, "call ls {}\nlength\n---\nsay ok", 1)
	records := c.run("go")
	c.expect(last(records, "tool_execution_start"), "toolName", `"ls"`)
	c.expect(last(records, "tool_execution_end"), "isError", "true", "evidence", `"not-applied"`)
}

func TestQueuedPromptsShareTheAttempt(t *testing.T) {
	c := start(t, "gate first\nsay one\n---\nsay two", 1)
	c.call(`{"type":"prompt","message":"go"}`)
	<-c.model.Reached("first")
	c.expect(c.call(`{"type":"prompt","message":"now"}`), "errorKind", `"busy"`)
	c.expect(c.call(`{"type":"steer","message":"dropped"}`), "data.disposition", `"queued"`)
	c.expect(c.call(`{"type":"clear_queue"}`), "data", `{"steering":["dropped"],"followUp":[]}`)
	c.call(`{"type":"follow_up","message":"next"}`)
	c.expect(c.call(`{"type":"get_state"}`), "data.isStreaming", "true", "data.pendingMessageCount", "1")
	c.model.Release("first")
	records := c.until("agent_settled")
	c.expect(last(records, "queue_update"), "followUp", "[]")
	c.expect(last(records, "agent_end"), "messages.#.role", `["system","user","assistant","user","assistant"]`)
}

func TestHistoryHoldsEveryBranch(t *testing.T) {
	c := start(t, "say ok\ntimes 0", 1)
	first := last(c.run("one"), "message_end").Get("entryId")
	c.run("left")
	c.call(`{"type":"prompt","message":"/tree %s"}`, first.Str)
	leaf := last(c.run("right"), "message_end").Get("entryId")

	c.expect(c.call(`{"type":"get_tree"}`), "data.leafId", leaf.Raw,
		"data.tree.0.children.0.children.#.entry.message.content.0.text", `["left","right"]`)
	c.expect(c.call(`{"type":"get_entries","since":%s}`, first.Raw), "data.entries.#", "4", "data.entries.2.parentId",
		first.Raw)
	c.expect(c.call(`{"type":"get_entries","since":"999"}`), "errorKind", `"invalid"`)
	c.expect(c.call(`{"type":"get_messages"}`), "data.messages.#.content.0.text", `["one","ok","right","ok"]`)
	c.expect(c.call(`{"type":"get_fork_messages"}`), "data.messages.#.text", `["one","left","right"]`)
	c.expect(c.call(`{"type":"get_session_stats"}`), "data.userMessages", "3", "data.totalMessages", "6")
}

func TestShellCommandsThatRunTogetherStreamTheirOwnOutput(t *testing.T) {
	c := start(t, "", 1)
	// Each prints one line twice, and waits in between until the client has had both first lines.
	for _, id := range []string{"a", "b"} {
		c.send(`{"id":%q,"type":"bash","command":"echo %[1]s; until [ -e go ]; do sleep 0.01; done; echo %[1]s"}`, id)
	}
	records := slices.Concat(c.until("bash_execution_update"), c.until("bash_execution_update"))
	c.send(`{"id":"c","type":"bash","command":"touch go"}`)
	for range 3 {
		records = append(records, c.until("response")...)
	}
	streamed := map[string]string{}
	for _, record := range records {
		streamed[record.Get("id").Str] += record.Get("delta").Str
	}
	if streamed["a"] != "a\na\n" || streamed["b"] != "b\nb\n" {
		t.Errorf("streamed %q", streamed)
	}
}

func TestARunSettlesOnlyAfterAPluginsPrompt(t *testing.T) {
	c := start(t, testrig.LateScript, 1, testrig.LatePlugin(t))
	c.expect(last(c.run("go"), "turn_end"), "message.content.0.text", `"second"`)
}
