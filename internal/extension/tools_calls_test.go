package extension_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestCallsOfOneReplyRunInOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, `
		call bash {"command":"seq 20000 >/dev/null; echo one two >a"}
		call edit {"path":"a","oldText":"one","newText":"1"}
		call Edit {"file_path":"a","old_string":"two","new_string":"2"}
		call bash {"command":"cp a b"}
		call read {"path":"b"}
		call ls {}
		call write {"path":"c","content":""}
		call find {"pattern":"c"}
		---
		say done`).open()
	r.Expect("go", "done")
	requests := r.Model.Requests()
	var results []string
	for _, m := range requests[len(requests)-1].Messages {
		results = append(results, m.ToolName+" <"+strings.TrimSpace(m.Text())+">")
	}
	check.InOrder(t, strings.Join(results, "\n"), "edit <Edited", "edit <Edited", "read <1 2>", "ls <a\nb>", "find <c>")
}

func TestOtherAgentsCallsAreObeyedOrRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", greet+`
		smith.on("tool_call", function(e)
		  if e.tool_name == "read" and e.input.path == "private" then return { block = true, reason = "private" } end
		end)`, "control")
	foreign := echoTool()
	foreign.ReadOnly, foreign.Foreign = false, true
	foreign.Parameters = json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"}}}`)
	r.Options.Plugins.Tools = []plugin.Tool{foreign}
	r.open().Write(r.Options.Dir+"/my dir/a.txt", "one\ntwo\n")
	for _, c := range [][]string{
		{`functions.Read {"file_path":"my dir/a.txt","offset":"2"}`, "two", "!one"},
		{`Read {"input":{"file_path":"private"}}`, "read was blocked by plugin p: private"},
		{`write {"path":"my dir/a.txt","content":"x","append":true}`, "was not run",
			"it has no argument append; it takes content, path"},
		{`Grep {"pattern":"TWO","-i":"true","include":"*.txt","type":"go"}`, "a.txt:2: two",
			"[grep ran, but it has no argument type;"},
		{`Glob {"pattern":"*.txt"}`, "my dir/a.txt"},
		{`shell {"command":["cat","a.txt"],"workdir":"my dir","timeout_ms":60000}`, "one\ntwo"},
		{`bash {"command":"true; echo elsewhere","workdir":"missing"}`, "Exit code 1", "!elsewhere"},
		{`greet {"Who":"you","times":"2","others":{"name":"b"}}`, "hello you"},
		{`greet {"who":"you","dry_run":true}`, "no argument dry_run", "!hello"},
		{`greet {"whom":"you"}`, `missing ["who"], and it has no argument whom`},
		{`echo {"id":"12345678901234567890","x":1}`, `{"id":12345678901234567890,"x":1}`, "no argument x"},
	} {
		check.InOrder(t, r.call(c[0]), c[1:]...)
	}
	call := &session.RenderQuery{Tool: "bash", Args: json.RawMessage(`{"cmd":["rm","a b"]}`)}
	check.InOrder(t, string(r.query(session.PluginQuery{Render: call}).Component), "rm 'a b'")
	if text, _ := os.ReadFile(r.Options.Dir + "/my dir/a.txt"); string(text) != "one\ntwo\n" {
		t.Errorf("the file now holds %q", text)
	}
}
