// These tests load each example into a real session, with a scripted model.
package plugins_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	os.Exit(m.Run())
}

// trial is one project and home, and the session that is open in them.
type trial struct {
	testing.TB
	options app.Options
	model   *testmodel.Server
	session session.Session
}

func newTrial(t testing.TB, script string, examples ...string) *trial {
	x := &trial{TB: t, model: testmodel.Start(t, script)}
	x.options = app.Options{
		Dir: t.TempDir(), Model: "anthropic/scripted",
		Env:       append(x.model.Env(), "HOME="+t.TempDir(), "PATH="+os.Getenv("PATH")),
		Workspace: app.WorkspaceOptions{Allow: []string{"partial"}},
	}
	for _, example := range examples {
		path, err := filepath.Abs(example)
		x.must(err)
		x.options.Plugins.Paths = append(x.options.Plugins.Paths, path)
	}
	t.Cleanup(x.close)
	return x
}

func (x *trial) must(err error) {
	x.Helper()
	if err != nil {
		x.Fatal(err)
	}
}

func (x *trial) settings(text string) { x.must(json.Unmarshal([]byte(text), &x.options.Settings)) }

func (x *trial) open() session.Session {
	x.Helper()
	if x.session == nil {
		s, err := app.Open(x.Context(), x.options)
		x.must(err)
		x.session = s
	}
	return x.session
}

func (x *trial) close() {
	if x.session != nil {
		x.must(x.session.Close())
		x.session = nil
	}
}

// do submits something, and returns its output or else its error.
func (x *trial) do(s session.Submission) string {
	x.Helper()
	outcome, err := session.Do(x.Context(), x.open(), s)
	x.must(err)
	return outcome.Text + outcome.Error
}

func (x *trial) say(text string) string { x.Helper(); return x.do(session.Submission{Text: text}) }

func (x *trial) snapshot() *session.Snapshot {
	view, err := x.open().Inspect(x.Context(), session.Query{Snapshot: true})
	x.must(err)
	return view.Snapshot
}

// request returns the model's last request.
func (x *trial) request() *testmodel.Request {
	requests := x.model.Requests()
	return requests[len(requests)-1]
}

func (x *trial) has(text string, parts ...string) {
	x.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			x.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (x *trial) lacks(text, part string) {
	x.Helper()
	if strings.Contains(text, part) {
		x.Errorf("want no %q in:\n%s", part, text)
	}
}

func TestPermissionGate(t *testing.T) {
	t.Parallel()
	const publish = `call bash {"command": "echo ran > marker; false && git push"}`
	x := newTrial(t, publish+"\n"+`call write {"path": "Cargo.lock", "content": ""}
		call bash {"command": "echo git push"}
		---
		say refused
		---
		`+publish+`
		---
		say allowed`, "permission-gate.lua")
	x.say("publish")
	x.has(x.request().String(), "publishes your work", "Lock files are generated", "result: git push")
	if files, _ := os.ReadDir(x.options.Dir); len(files) > 0 {
		t.Fatalf("refused calls left %v", files)
	}

	_, updates, err := x.open().Observe(t.Context(), session.Watch{Live: true, Answers: true})
	x.must(err)
	receipt, err := x.open().Submit(t.Context(), session.Submission{Text: "again"})
	x.must(err)
	for update := range updates {
		if d := update.Dialog; d != nil {
			x.has(d.Message, "`git push` publishes")
			x.do(session.Submission{Action: &session.Action{Kind: session.Reply, Answer: &session.Answer{Dialog: d.ID, Value: "yes"}}})
			break
		}
	}
	_, err = session.Wait(t.Context(), x.open(), receipt)
	x.must(err)
	_, err = os.Stat(filepath.Join(x.options.Dir, "marker"))
	x.must(err)
}

func TestPresets(t *testing.T) {
	t.Parallel()
	x := newTrial(t, "times 0\nsay ok", "presets.lua")
	x.settings(`{"plugins": {"presets": {
		"review": {"model": "openai/reviewer", "thinking": "high", "tools": ["read", "grep"], "instructions": "Change nothing."},
		"quick": {"model": "anthropic/small", "tools": ["bash"]}}}}`)
	x.options.Plugins.Flags = map[string]string{"preset": "quick"}
	x.say("first")
	x.has(x.request().String(), "model: small", "tools: bash\n")
	x.has(x.say("/preset nonesuch"), "quick, review")
	x.has(x.say("/preset review"), "Using the preset review")
	x.say("second")
	x.has(x.request().String(), "model: reviewer", "Change nothing.")
	if tools := slices.Sorted(slices.Values(x.request().Tools)); !slices.Equal(tools, []string{"grep", "read"}) || x.snapshot().Settings.Thinking != "high" {
		t.Errorf("the tools are %v, and the settings %+v", tools, x.snapshot().Settings)
	}
}

func TestHandoff(t *testing.T) {
	t.Parallel()
	x := newTrial(t, "say Use a heap.\n---\nsummary\nsay The brief.\n---\nsay On it.", "handoff")
	x.say("Which structure?")
	x.has(x.say("/handoff"), "/handoff GOAL")
	x.has(x.say("/handoff write the tests"), "On it.")
	x.has(x.model.Requests()[1].Last(), "assistant: Use a heap.", "The goal: write the tests")
	x.has(x.request().Last(), "The brief.", "Your goal: write the tests")
	x.lacks(x.request().String(), "Which structure?")
	sessions, err := app.Sessions(x.options)
	x.must(err)
	if len(sessions) != 2 || !slices.ContainsFunc(sessions, func(s session.Info) bool { return s.Name == "write the tests" }) {
		t.Errorf("the sessions are %+v", sessions)
	}
}

func TestCustomCompaction(t *testing.T) {
	t.Parallel()
	x := newTrial(t, "times 0\nsay a long answer\n---\nsummary\ntimes 0\nsay The notes.", "custom-compaction")
	for _, prompt := range []string{"first wish", "second wish"} {
		x.say(prompt)
		x.do(session.Submission{Action: &session.Action{Kind: session.Compact, Text: "Be brief."}})
		x.has(x.request().System, "what is left to do. Be brief.")
	}
	x.say("go on")
	x.has(x.request().String(), "- first wish\n- second wish", "The notes.")
	x.lacks(x.request().String(), "a long answer")
}

func TestInlineShell(t *testing.T) {
	t.Parallel()
	x := newTrial(t, "say ok", "inline-shell")
	x.say("Sum: !{echo $((${N:-40} + 2))}, 100% !{echo no; exit 3}!")
	x.has(x.request().Last(), "Sum: 42, 100% no [exit code 3]!")
}

func TestTodoFollowsTheBranch(t *testing.T) {
	t.Parallel()
	x := newTrial(t, `call todo {"add": ["read", "fix"]}
		---
		say planned
		---
		call todo {"finish": 1}
		call todo {"add": ["ship"]}
		---
		say busy`, "todo.lua")
	x.say("plan")
	planned := x.snapshot().Leaf
	x.say("work")
	x.close()
	x.options.Continue = true
	x.has(x.say("/todos"), "1. [x] read\n2. [ ] fix\n3. [ ] ship")
	x.do(session.Submission{Action: &session.Action{Kind: session.Move, Entry: planned}})
	if got := x.say("/todos"); got != "1. [ ] read\n2. [ ] fix" {
		t.Errorf("after going back, the list is:\n%s", got)
	}
}

func TestPayloadLogger(t *testing.T) {
	t.Parallel()
	x := newTrial(t, "times 2\nsay ok", "payload-logger")
	x.say("one")
	x.say("two")
	folder := filepath.Join(x.options.Dir, "payloads", x.snapshot().Info.ID)
	x.close()
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(folder, name))
		x.must(err)
		return string(data)
	}
	canonical := func(text string) string {
		var tree any
		x.must(json.Unmarshal([]byte(text), &tree))
		out, _ := json.Marshal(tree)
		return string(out)
	}
	x.has(canonical(read("0002-request.json")), canonical(string(x.request().Body)))
	x.has(read("0001-response.json"), `"status": 200`)
}

func TestCustomProvider(t *testing.T) {
	t.Parallel()
	x := newTrial(t, "", "custom-provider")
	x.options.Model = "pipe/default"
	x.settings(`{"plugins": {"custom-provider": {"command": "tr a-z A-Z | grep -v FAIL"}}}`)
	x.has(x.say("fail"), "ended with 1")
	x.has(x.say("hello"), "USER: HELLO")
	x.has(x.say("again"), "ASSISTANT: USER: HELLO", "USER: AGAIN")
}

func TestCustomBash(t *testing.T) {
	t.Parallel()
	x := newTrial(t, `call bash {"command": "echo $GREETING"}
		call bash {"command": "false && git push"}
		---
		say done`, "custom-bash", "permission-gate.lua")
	x.must(os.WriteFile(filepath.Join(x.options.Dir, "env.sh"), []byte("GREETING=hello\n"), 0o644))
	x.say("greet")
	x.has(x.request().String(), "hello\n[exit code 0]", "publishes your work")
	if n := strings.Count(strings.Join(x.request().Tools, " "), "bash"); n != 1 {
		t.Errorf("the model has %d bash tools", n)
	}
}

func TestLintInEitherOrder(t *testing.T) {
	t.Parallel()
	for _, order := range [][]string{{"lint.lua", "lint-whitespace.lua"}, {"lint-whitespace.lua", "lint.lua"}} {
		x := newTrial(t, `call write {"path": "clean.txt", "content": "one\n"}
			call write {"path": "messy.txt", "content": "one\ntwo \n"}
			---
			say done`, order...)
		x.say("write")
		x.has(x.request().String(), "messy.txt:2: blank space ends the line (whitespace)")
		x.lacks(x.request().String(), "clean.txt:")
	}
}

func TestTheExamplesOwnTestsPass(t *testing.T) {
	t.Parallel()
	for _, example := range []string{"todo.lua", "permission-gate.lua"} {
		x := newTrial(t, "", example)
		report, err := app.TestPlugin(t.Context(), x.options, x.options.Plugins.Paths[0])
		if err != nil || len(report.Tests) != 2 || slices.ContainsFunc(report.Tests, func(test app.PluginTest) bool { return test.Failure != "" }) {
			t.Errorf("%+v, %v", report, err)
		}
	}
}

func TestReloadTakesUpAnEditAndKeepsState(t *testing.T) {
	t.Parallel()
	x := newTrial(t, `call todo {"add": ["read"]}`+"\n---\nsay planned")
	path := filepath.Join(t.TempDir(), "todo.lua")
	original, err := os.ReadFile("todo.lua")
	x.must(err)
	save := func(text string) { x.must(os.WriteFile(path, []byte(text), 0o644)) }
	save(string(original))
	x.options.Plugins.Paths = []string{path}
	x.say("plan")
	save("return function(")
	x.has(x.say("/reload"), "todo.lua:1: syntax error")
	x.has(x.say("/todos"), "1. [ ] read")
	save(strings.Replace(string(original), "%d. [", "%d) [", 1))
	x.has(x.say("/todos"), "1. [ ] read")
	x.say("/reload")
	x.has(x.say("/todos"), "1) [ ] read")
}
