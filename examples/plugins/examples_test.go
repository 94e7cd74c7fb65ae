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
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	os.Exit(m.Run())
}

type rig struct{ *testrig.Rig }

// newRig loads some examples into a session, which opens on first use.
func newRig(t testing.TB, script string, examples ...string) rig {
	r := rig{testrig.New(t, script)}
	r.ServeModel("anthropic/scripted")
	r.Options.Workspace.Allow = []string{"partial"}
	for _, example := range examples {
		r.Options.Plugins.Paths = append(r.Options.Plugins.Paths, check.Must(filepath.Abs(example)))
	}
	return r
}

func (r rig) say(text string) string { r.Helper(); return r.Current().Say(text) }

func (r rig) act(action session.Action) { r.Helper(); r.Current().Wait(r.Current().Act(action)) }

func (r rig) settings(text string) {
	check.NoError(r, json.Unmarshal([]byte(text), &r.Options.Settings))
}

func TestPermissionGate(t *testing.T) {
	t.Parallel()
	const publish = `call bash {"command": "echo ran > marker; false && git push"}`
	r := newRig(t, publish+"\n"+`call write {"path": "Cargo.lock", "content": ""}
		call bash {"command": "echo git push"}
		---
		say refused
		---
		`+publish+`
		---
		say allowed`, "permission-gate.lua")
	r.say("publish")
	check.Contains(r, r.LastRequest().String(), "publishes your work", "Lock files are generated", "result: git push")
	if files, _ := os.ReadDir(r.Options.Dir); len(files) > 0 {
		t.Fatalf("refused calls left %v", files)
	}

	_, updates, err := r.Current().Observe(t.Context(), session.Watch{Live: true, Answers: true})
	check.NoError(r, err)
	receipt, err := r.Current().Submit(t.Context(), session.Submission{Text: "again"})
	check.NoError(r, err)
	for update := range updates {
		if d := update.Dialog; d != nil {
			check.Contains(r, d.Message, "`git push` publishes")
			r.act(session.Action{Kind: session.Reply, Answer: &session.Answer{Dialog: d.ID, Value: "yes"}})
			break
		}
	}
	_, err = session.Wait(t.Context(), r.Current(), receipt)
	check.NoError(r, err)
	_, err = os.Stat(filepath.Join(r.Options.Dir, "marker"))
	check.NoError(r, err)
}

func TestPresets(t *testing.T) {
	t.Parallel()
	r := newRig(t, "times 0\nsay ok", "presets.lua")
	r.settings(`{"plugins": {"presets": {
		"review": {"model": "openai/reviewer", "thinking": "high", "tools": ["read", "grep"], "instructions": "Change nothing."},
		"quick": {"model": "anthropic/small", "tools": ["bash"]}}}}`)
	r.Options.Plugins.Flags = map[string]string{"preset": "quick"}
	r.say("first")
	check.Contains(r, r.LastRequest().String(), "model: small", "tools: bash\n")
	check.Contains(r, r.say("/preset nonesuch"), "quick, review")
	check.Contains(r, r.say("/preset review"), "Using the preset review")
	r.say("second")
	check.Contains(r, r.LastRequest().String(), "model: reviewer", "Change nothing.")
	if tools := slices.Sorted(slices.Values(r.LastRequest().Tools)); !slices.Equal(tools, []string{"grep", "read"}) ||
		r.Current().Snapshot().Settings.Thinking != "high" {
		t.Errorf("the tools are %v, and the settings %+v", tools, r.Current().Snapshot().Settings)
	}
}

func TestHandoff(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say Use a heap.\n---\nsummary\nsay The brief.\n---\nsay On it.", "handoff")
	r.say("Which structure?")
	check.Contains(r, r.say("/handoff"), "/handoff GOAL")
	check.Contains(r, r.say("/handoff write the tests"), "On it.")
	check.Contains(r, r.Model.Requests()[1].Last(), "assistant: Use a heap.", "The goal: write the tests")
	check.Contains(r, r.LastRequest().Last(), "The brief.", "Your goal: write the tests")
	check.Lacks(r, r.LastRequest().String(), "Which structure?")
	sessions, err := app.Sessions(r.Options)
	check.NoError(r, err)
	if len(sessions) != 2 ||
		!slices.ContainsFunc(sessions, func(s session.Info) bool { return s.Name == "write the tests" }) {
		t.Errorf("the sessions are %+v", sessions)
	}
}

func TestCustomCompaction(t *testing.T) {
	t.Parallel()
	r := newRig(t, "times 0\nsay a long answer\n---\nsummary\ntimes 0\nsay The notes.", "custom-compaction")
	for _, prompt := range []string{"first wish", "second wish"} {
		r.say(prompt)
		r.act(session.Action{Kind: session.Compact, Text: "Be brief."})
		check.Contains(r, r.LastRequest().System, "what is left to do. Be brief.")
	}
	r.say("go on")
	check.Contains(r, r.LastRequest().String(), "- first wish\n- second wish", "The notes.")
	check.Lacks(r, r.LastRequest().String(), "a long answer")
}

func TestInlineShell(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok", "inline-shell")
	r.say("Sum: !{echo $((${N:-40} + 2))}, 100% !{echo no; exit 3}!")
	check.Contains(r, r.LastRequest().Last(), "Sum: 42, 100% no [exit code 3]!")
}

func TestTodoFollowsTheBranch(t *testing.T) {
	t.Parallel()
	r := newRig(t, `call todo {"add": ["read", "fix"]}
		---
		say planned
		---
		call todo {"finish": 1}
		call todo {"add": ["ship"]}
		---
		say busy`, "todo.lua")
	r.say("plan")
	planned := r.Current().Snapshot().Leaf
	r.say("work")
	r.CloseCurrent()
	r.Options.Continue = true
	check.Contains(r, r.say("/todos"), "1. [x] read\n2. [ ] fix\n3. [ ] ship")
	r.act(session.Action{Kind: session.Move, Entry: planned})
	if got := r.say("/todos"); got != "1. [ ] read\n2. [ ] fix" {
		t.Errorf("after going back, the list is:\n%s", got)
	}
}

func TestPayloadLogger(t *testing.T) {
	t.Parallel()
	r := newRig(t, "times 2\nsay ok", "payload-logger")
	r.say("one")
	r.say("two")
	folder := filepath.Join(r.Options.Dir, "payloads", r.Current().Snapshot().Info.ID)
	r.CloseCurrent()
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(folder, name))
		check.NoError(r, err)
		return string(data)
	}
	canonical := func(text string) string {
		var tree any
		check.NoError(r, json.Unmarshal([]byte(text), &tree))
		out, _ := json.Marshal(tree)
		return string(out)
	}
	check.Contains(r, canonical(read("0002-request.json")), canonical(string(r.LastRequest().Body)))
	check.Contains(r, read("0001-response.json"), `"status": 200`)
}

func TestCustomProvider(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "custom-provider")
	r.Options.Model = "pipe/default"
	r.settings(`{"plugins": {"custom-provider": {"command": "tr a-z A-Z | grep -v FAIL"}}}`)
	check.Contains(r, r.say("fail"), "ended with 1")
	check.Contains(r, r.say("hello"), "USER: HELLO")
	check.Contains(r, r.say("again"), "ASSISTANT: USER: HELLO", "USER: AGAIN")
}

func TestCustomBash(t *testing.T) {
	t.Parallel()
	r := newRig(t, `call bash {"command": "echo $GREETING"}
		call bash {"command": "false && git push"}
		---
		say done`, "custom-bash", "permission-gate.lua")
	check.NoError(r, os.WriteFile(filepath.Join(r.Options.Dir, "env.sh"), []byte("GREETING=hello\n"), 0o644))
	r.say("greet")
	check.Contains(r, r.LastRequest().String(), "hello\n[exit code 0]", "publishes your work")
	if n := strings.Count(strings.Join(r.LastRequest().Tools, " "), "bash"); n != 1 {
		t.Errorf("the model has %d bash tools", n)
	}
}

func TestLintInEitherOrder(t *testing.T) {
	t.Parallel()
	for _, order := range [][]string{{"lint.lua", "lint-whitespace.lua"}, {"lint-whitespace.lua", "lint.lua"}} {
		r := newRig(t, `call write {"path": "clean.txt", "content": "one\n"}
			call write {"path": "messy.txt", "content": "one\ntwo \n"}
			---
			say done`, order...)
		r.say("write")
		check.Contains(r, r.LastRequest().String(), "messy.txt:2: blank space ends the line (whitespace)")
		check.Lacks(r, r.LastRequest().String(), "clean.txt:")
	}
}

func TestTheExamplesOwnTestsPass(t *testing.T) {
	t.Parallel()
	for _, example := range []string{"todo.lua", "permission-gate.lua"} {
		r := newRig(t, "", example)
		report, err := app.TestPlugin(t.Context(), r.Options, r.Options.Plugins.Paths[0])
		if err != nil || len(report.Tests) != 2 ||
			slices.ContainsFunc(report.Tests, func(test app.PluginTest) bool { return test.Failure != "" }) {
			t.Errorf("%+v, %v", report, err)
		}
	}
}

func TestReloadTakesUpAnEditAndKeepsState(t *testing.T) {
	t.Parallel()
	r := newRig(t, `call todo {"add": ["read"]}`+"\n---\nsay planned")
	path := filepath.Join(t.TempDir(), "todo.lua")
	original, err := os.ReadFile("todo.lua")
	check.NoError(r, err)
	save := func(text string) { check.NoError(r, os.WriteFile(path, []byte(text), 0o644)) }
	save(string(original))
	r.Options.Plugins.Paths = []string{path}
	r.say("plan")
	save("return function(")
	check.Contains(r, r.say("/reload"), "todo.lua:1: syntax error")
	check.Contains(r, r.say("/todos"), "1. [ ] read")
	save(strings.Replace(string(original), "%d. [", "%d) [", 1))
	check.Contains(r, r.say("/todos"), "1. [ ] read")
	r.say("/reload")
	check.Contains(r, r.say("/todos"), "1) [ ] read")
}
