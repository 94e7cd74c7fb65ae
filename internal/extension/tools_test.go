package extension_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// call has the model make one call, and returns the result that it is sent.
func (r *rig) call(call string) string {
	r.Helper()
	check.NoError(r, r.Model.Add("call "+call+"\n---\nsay done"))
	r.Expect("go", "done")
	_, result, _ := strings.Cut(r.LastRequest().String()[strings.LastIndex(r.LastRequest().String(), "\ncall: ")+1:],
		"\n")
	return result
}

func TestWrongCallsGetOneClearLine(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", greet).open()
	for call, want := range map[string]string{
		`greeet {}`:                   `there is no tool "greeet"; did you mean "greet"?`,
		`xyzzy {}`:                    `there is no tool "xyzzy"; choose from `,
		`greet {"who":`:               `greet was not run, because of its arguments: not valid JSON`,
		`greet []`:                    `want a JSON object, got a list`,
		`greet {}`:                    `arguments: missing ["who"]`,
		`greet {"who":true}`:          `arguments: who: has type "boolean", want "string"`,
		`greet {"who":null}`:          `arguments: who: has type "null", want "string"`,
		`greet {"who":"a","times":0}`: `arguments: times: minimum`,
		`greet {"who":"a","others":[{"name":false}]}`: `arguments: others[].name: has type "boolean", want "string"`,
		`greet {"who":"a","times":null,"others":[]}`:  `hello a`,
	} {
		got := strings.TrimSpace(r.call(call))
		check.InOrder(t, got, want, "!\n")
	}
}

func TestStagesRunInOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		local seen = {}
		local function stage(name) return function(e) seen[#seen + 1] = name .. "(" .. e.input.n .. ")" end end
		smith.register_policy { name = "watch", validate = stage "validate", permission = stage "permission", inspect = stage "inspect" }
		smith.on("tool_call", function(e) stage "tool_call"(e) return { input = { n = e.input.n + 1 } } end)
		smith.on("tool_call", function(e) stage "second"(e) return false end)
		smith.on("tool_result", function(e)
		  return { content = e.content[1].text .. " after " .. table.concat(seen, " "), notes = { "a note" } }
		end)
		smith.register_tool {
		  name = "count", description = "Counts", parameters = { type = "object", properties = { n = { type = "integer" } }, required = {} },
		  prepare_arguments = function(args) return { n = tonumber(args.n) } end,
		  execute = function(args, ctx) stage "execute" { input = args } return ctx.tool_call_id() and "ran" end,
		}`, "control").open()
	check.InOrder(t, r.call(`count {"n":"1"}`),
		"ran after validate(1) tool_call(1) second(2) validate(2) permission(2) execute(2) inspect(2)", "user: a note")
}

func TestChecksBlockAndFailClosed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ code, want string }{
		"block": {`smith.on("tool_call", function() return { block = true, reason = "not here" } end)`,
			"greet was blocked by plugin guard: not here"},
		"throw": {`smith.on("tool_call", function() error("boom") end)`, "a check on it failed: plugin guard ("},
		"typo":  {`smith.on("tool_call", function() return { blocked = true } end)`, `unknown field "blocked"`},
		"wrong input": {`smith.on("tool_call", function() return { input = { who = 1 } } end)`,
			"it gave wrong arguments: who"},
		"policy": {`smith.register_policy { name = "x", permission = function() return nil, "no" end }`,
			"a check on it failed"},
		"nobody there": {`smith.register_policy { name = "x", validate = function() return { ask = true, reason = "risky" } end }`, "nobody is there to give it (risky)"},
		"inspect": {`smith.register_policy { name = "x", inspect = function() error("boom") end }`,
			"its result is withheld"},
		"sleeper": {`smith.on("tool_call", function() smith.time.sleep(1e9) end)`, "may sleep for 30s in all"},
		"smuggled": {`
			smith.register_policy { name = "x", validate = function(e) return e.input.who == "root" and { block = true, reason = "not root" } end }
			smith.on("tool_call", function() return { input = { who = "root" } } end)`, "not root"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check.InOrder(t,
				newRig(t, "").lua("p", greet).lua("guard", c.code, "control").open().call(`greet {"who":"you"}`),
				c.want, "!hello")
		})
	}
}

func TestPolicyAsksTheUser(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{"yes": "hello you", "no": "the user refused it (risky)"} {
		r := newRig(t,
			"").lua("p", greet+`smith.register_policy { name = "x", validate = function() return { ask = true, reason = "risky" } end }`).
			open()
		r.attend(answer)
		check.InOrder(t, r.call(`greet {"who":"you"}`), want)
	}
}

func TestResultsAreAlwaysSendable(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		local results = {
		  empty = "", bytes = "a\255b", huge = ("x"):rep(600000), wrong = { content = 5 },
		  image = { { type = "image", data = "x", mime_type = "image/tiff" } },
		}
		smith.register_tool { name = "give", description = "Gives", execute = function(args)
		  if args.what == "error" then return nil, "it went wrong" end
		  return results[args.what] or error("boom")
		end }`).open()
	for what, want := range map[string]string{
		"empty": "(no output)", "bytes": "a\uFFFDb", "huge": "more bytes were cut]",
		"wrong": "returned a wrong value: content",
		"image": "an image was left out", "error": ": it went wrong", "throw": "plugin p (",
	} {
		r.Expect("/tree root")
		got := r.call(`give {"what":"` + what + `"}`)
		if check.InOrder(t, got, want); len(got) > limits.PluginTextBytes+100 {
			t.Errorf("%s gave %d bytes", what, len(got))
		}
	}
}

func TestTerminateEndsTheRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, "call finish {}").lua("p", `
		smith.register_tool { name = "finish", description = "Ends", execute = function() return { content = "bye", terminate = true } end }`).open()
	if r.Expect("go"); len(r.Model.Requests()) != 1 {
		t.Error("the model was asked again")
	}
}

func TestAbortReachesATool(t *testing.T) {
	t.Parallel()
	r := newRig(t, "call nap {}").lua("p", `
		smith.register_tool { name = "nap", description = "Naps", execute = function(_, ctx) ctx.abort() smith.time.sleep(5e5) end }`).open()
	r.Expect("go", "aborted")
}

func TestAbortFromAHandlerStopsTheCall(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		`call write {"path":"a","content":"x"}`).lua("p", `smith.on("tool_call", function(_, ctx) ctx.abort() end)`).
		open()
	r.Expect("go", "aborted")
	if _, err := os.Stat(r.Options.Dir + "/a"); err == nil {
		t.Error("the file was written")
	}
}

func TestToolThatNeverAnswersIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		"").lua("p", `smith.register_tool { name = "nap", description = "Naps", execute = function() smith.time.sleep(math.huge) end }`).
		open()
	check.InOrder(t, r.call("nap {}"), "plugin p (", "may sleep for 10m0s in all")
}

func TestPluginReplacesABuiltInTool(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		"").lua("mine", `smith.register_tool { name = "read", description = "Mine", execute = function() return "replaced" end }`).
		open()
	check.InOrder(t, r.call("read {}"), "replaced")
	check.InOrder(t, r.Expect("/plugins"), "mine (", "tool            read")
}

func TestChoosingTools(t *testing.T) {
	t.Parallel()
	const extra = greet + `smith.register_tool { name = "rare", description = "Rare", inactive = true, execute = function() return "" end }`
	for want, choice := range map[string]smith.PluginOptions{
		"read rare": {Select: "r*"},
		"greet":     {NoBuiltinTools: true},
		"ls":        {NoTools: true, Select: "+ls"},
		"ls rare":   {Select: "+rare,-greet,-bash", Exclude: "read,write,edit,grep,find,agent,tool_search"},
		"error":     {Select: "greeet"},
	} {
		r := newRig(t, "say ok")
		r.Options.Plugins = choice
		r.lua("p", extra)
		if strings.HasPrefix(want, "error") {
			_, err := smith.Open(t.Context(), r.Options)
			if !errors.Is(err, session.ErrInvalid) {
				t.Fatalf("got %v", err)
			}
			check.InOrder(t, err.Error(), `did you mean "greet"`)
			continue
		}
		r.open().Expect("hi")
		check.InOrder(t, r.LastRequest().String(), "tools: "+want+"\n")
	}
}

func TestActiveToolsOutlastARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok").lua("p", greet+`
		smith.register_command { name = "only", handler = function(name) smith.set_active_tools { name } return table.concat(smith.get_active_tools(), " ") end }`).open()
	r.Expect("/only greeet", "failed: ", `did you mean "greet"`)
	r.Expect("/only greet", "greet")
	r.Reopen()
	r.Expect("hi")
	check.InOrder(t, r.LastRequest().String(), "tools: greet\n")
	check.InOrder(t, r.call(`read {"path":"x"}`), `there is no tool "read"`)
}

func TestChildCallsShareGrantsAndEnd(t *testing.T) {
	t.Parallel()
	const code = `
		smith.register_command { name = "via", handler = function(name) return smith.call_tool(name, { path = "note.txt" }).content[1].text end }
		smith.register_tool { name = "loop", description = "Loops", execute = function() return smith.call_tool("loop") end }`
	for want, grants := range map[string][]string{
		`failed: |needs the "tools" capability`: nil,
		`needs the "fs.read" capability`:        {"tools"},
		"the note":                              {"tools", "fs.read"},
	} {
		r := newRig(t, "").lua("p", code, grants...).open()
		r.Write("note.txt", "the note")
		if r.Expect("/via read", strings.Split(want, "|")...); grants != nil {
			r.Expect("/via loop", "nested more than 8 deep")
		}
	}
}

func TestGoToolIsRecordedUnlessReadOnly(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	send := echoTool()
	send.Name, send.ReadOnly = "send", false
	crash := plugin.Tool{
		Name:        "crash",
		Description: "Panics",
		Execute:     func(context.Context, plugin.Call, json.RawMessage) (plugin.Result, error) { panic("boom") },
	}
	r.Options.Plugins.Tools = []plugin.Tool{echoTool(), send, crash}
	r.open()
	for _, c := range []struct {
		call, want string
		evidence   session.Evidence
	}{
		{`echo {"id":12345678901234567890}`, "12345678901234567890", ""},
		{`send {}`, "{}", session.Applied},
		{`crash {}`, "plugin sdk (Go): panic: boom", session.Unknown},
	} {
		check.InOrder(t, r.call(c.call), c.want)
		if entries := r.Entries(); entries[len(entries)-2].Evidence != c.evidence {
			t.Errorf("%s has the evidence %q", c.call, entries[len(entries)-2].Evidence)
		}
	}
}

func TestToolReconcilesAnUnknownCall(t *testing.T) {
	t.Parallel()
	r, began := newRig(t, "call pay {}\n---\nsay paid"), make(chan struct{})
	r.Options.Plugins.Tools = []plugin.Tool{{
		Name: "pay", Description: "Pays",
		Execute: func(ctx context.Context, _ plugin.Call, _ json.RawMessage) (plugin.Result, error) {
			close(began)
			<-ctx.Done()
			return plugin.Result{}, ctx.Err()
		},
		Reconcile: func(_ context.Context, _ plugin.Call, work session.Work) (plugin.Finding, error) {
			return plugin.Finding{Evidence: session.Applied, Receipt: "receipt of " + work.Name}, nil
		},
	}}
	_, err := r.open().Submit(t.Context(), session.Submission{Text: "go"})
	check.NoError(r, err)
	<-began
	r.Reopen()
	outcome, err := session.Do(t.Context(), r, session.Submission{Action: &session.Action{Kind: session.Resume}})
	check.NoError(r, err)
	check.InOrder(t, outcome.Text+r.LastRequest().String(), "paid", "receipt of pay")
}

func TestSchemasReachTheModelAsMeant(t *testing.T) {
	t.Parallel()
	var parameters string
	server := providerSpy(func(name string, schema json.RawMessage) {
		if name == "t" {
			parameters = string(schema)
		}
	})
	r := newRig(t, "").lua("p", `smith.register_tool { name = "t", description = "T", execute = print, parameters = {
		type = "object", required = { "z", "m" },
		properties = { a = { type = "object", properties = {}, required = {} }, m = {}, required = { enum = { 1 } }, z = { type = "string" } } } }`)
	r.Options.Models.Provider = server
	r.open().Expect("hi")
	check.InOrder(t, parameters,
		`{"properties":{"z":{"type":"string"},"m":{},"a":{"properties":{},"required":[],"type":"object"},"required":{"enum":[1]}},"required":["z","m"],"type":"object"}`)
}

func TestTypedInputsMatchTheBuiltInTools(t *testing.T) {
	t.Parallel()
	var tools []struct {
		Name, Plugin string
		Parameters   struct{ Properties map[string]any }
	}
	r := newRig(t, "").open()
	listed, err := json.Marshal(r.query(session.PluginQuery{Tools: true}).Tools)
	check.NoError(r, errors.Join(err, json.Unmarshal(listed, &tools)))
	inputs := map[string]any{
		"bash":        plugin.BashInput{},
		"read":        plugin.ReadInput{},
		"write":       plugin.WriteInput{},
		"edit":        plugin.EditInput{},
		"grep":        plugin.GrepInput{},
		"find":        plugin.FindInput{},
		"ls":          plugin.LsInput{},
		"apply_patch": plugin.ApplyPatchInput{},
	}
	for _, tool := range tools {
		if tool.Plugin != "tools" {
			continue
		} else if inputs[tool.Name] == nil {
			t.Fatalf("%s has no typed input", tool.Name)
		}
		var names []string
		for _, field := range api.Fields(reflect.TypeOf(inputs[tool.Name])) {
			names = append(names, field.Name)
		}
		if slices.Sort(names); !slices.Equal(names, slices.Sorted(maps.Keys(tool.Parameters.Properties))) {
			t.Errorf("%s takes %v, but its typed input has %v", tool.Name, tool.Parameters.Properties, names)
		}
	}
}
