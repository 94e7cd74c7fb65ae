package extension_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/llm"
)

// providerSpy is shown each tool of a request.
type providerSpy func(name string, schema json.RawMessage)

func (spy providerSpy) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	for _, tool := range req.Tools {
		spy(tool.Name, tool.Parameters)
	}
	return llm.TextMessage(llm.Assistant, "ok"), nil
}

func TestDefaultPromptIsShortAndStable(t *testing.T) {
	t.Parallel()
	r := newRig(t, "call ls {}\n---\nsay a\n---\nsay b").open()
	r.Expect("one")
	r.Reopen()
	r.Expect("two")
	requests := r.Model.Requests()
	system := requests[0].System
	check.InOrder(t, system, "You are smith", "smith plugin docs", "Working directory: ")
	if requests[1].System != system || requests[2].System != system {
		t.Error("the system prompt changed")
	}
	if size := len(system) - len(r.Snapshot().Info.Dir); size > 1200 {
		t.Errorf("the system prompt has %d characters:\n%s", size, system)
	}
}

func TestPromptIsAssembledFromSectionsAndOptions(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok\ntimes 0").lua("p", `
		smith.register_prompt_section { name = "late", order = 60, text = "LATE" }
		smith.register_prompt_section { name = "broken", build = function() error("boom") end }
		smith.register_prompt_section { name = "early", order = 10, build = function() return "EARLY" end }
		smith.register_tool { name = "t", description = "T", prompt_snippet = "SNIPPET", prompt_guidelines = { "GUIDE" }, execute = print }`)
	r.Write("more.md", "\uFEFFFROM A FILE\r\n")
	r.Options.Plugins.AppendSystemPrompt = []string{"more.md", "LITERAL"}
	r.open().Expect("hi")
	check.InOrder(t, r.LastRequest().String(), "You are smith", "- t: SNIPPET", "- GUIDE", "EARLY\n\nLATE\n\nDate: ",
		"\n\nFROM A FILE\n\nLITERAL")
	r.Options.Plugins.SystemPrompt = "MY OWN"
	r.Reopen()
	r.Expect("hi")
	check.InOrder(t, r.LastRequest().String(), "system: MY OWN", "Working directory", "LATE", "!You are smith",
		"!SNIPPET")
}

const loopHooks = greet + `
smith.on("input", function(e) return { text = e.text:upper() } end)
smith.on("before_agent_start", function(e) return { system_prompt = "For " .. e.prompt, message = { content = "remember", type = "hint" } } end)
smith.on("prepare_next_turn", function(e) return e.round == 1 and { model = "custom/small", thinking = "high" } end)
smith.on("should_stop_after_turn", function(e) return e.round == 2 end)
smith.on("context", function() return { { at = 1, insert = { { role = "user", content = "first" } } } } end)
smith.on("context", function(e, ctx)
  return { patch = { { at = 1, delete = 1, insert = { { role = "user", content = ctx.messages(1, 1)[1].content[1].text .. " of " .. e.count } } } } }
end)
smith.on("convert_to_llm", function(e)
  local note = e.notes and e.notes[1]
  return note and { { at = note.at, delete = 1, insert = { { role = "user", content = "a " .. note.type } } } }
end)
`

func TestLoopHooksShapeRequestsAndReplayNeedsNoPlugin(t *testing.T) {
	t.Parallel()
	r := newRig(t, "call greet {\"who\":\"a\"}\ntimes 0").lua("p", loopHooks).open()
	r.Expect("go")
	requests := r.Model.Requests()
	if len(requests) != 2 {
		t.Fatalf("the run had %d rounds", len(requests))
	}
	check.InOrder(t, requests[0].String(), "model: model", "system: For GO", "user: first of 2", "user: GO",
		"user: remember")
	check.InOrder(t, requests[1].String(), "model: small", "system: For GO", "user: first of 5", "user: GO",
		"user: a hint", "result: hello a")
	if entries := r.Entries(); entries[0].Message.Text() != "GO" || r.Snapshot().Settings.Model != "custom/model" {
		t.Error("a hook changed history or the session's model")
	}

	options := app.Options{Dir: r.Options.Dir, Env: r.Options.Env, Session: r.Snapshot().Info.Path}
	check.NoError(r, r.Close())
	var replayed []*llm.Request
	report, err := smith.Replay(options,
		func(_ uint64, req *llm.Request) error { replayed = append(replayed, req); return nil })
	if err != nil || report.Divergence != nil || len(replayed) != 2 {
		t.Fatalf("replay: %v, %+v, %d requests", err, report, len(replayed))
	}
	for i, req := range replayed {
		again := testmodel.Request{
			Model:    req.Model.ID,
			System:   req.System,
			Tools:    requests[i].Tools,
			Messages: req.Messages,
		}
		check.InOrder(t, again.String(), requests[i].String())
	}
}

func TestWrongPatchesAreReportedAndLeftOut(t *testing.T) {
	t.Parallel()
	for patch, want := range map[string]string{
		`{ at = 9 }`:             "does not fit 3 messages",
		`{ at = 3, delete = 1 }`: "a tool call has no result",
		`{ at = 2, delete = 1 }`: "separates a tool call from its result",
		`{ at = 1, insert = { { role = "system", content = "x" } } }`: "a message needs content, and the role",
	} {
		r := newRig(t, "").lua("p", greet+`smith.on("context", function(e) return e.count == 3 and { `+patch+` } end)`).
			open()
		displays := r.attend("")
		check.InOrder(t, r.call(`greet {"who":"a"}`), "hello a")
		check.InOrder(t, nextNotice(displays), "plugin p (", want)
	}
}

func TestProviderEventsSeeAndChangeTheWire(t *testing.T) {
	t.Parallel()
	server := testmodel.Start(t, "say ok")
	r := newRig(t, "").lua("p", `
		local status
		smith.on("before_provider_request", function(e) e.payload.temperature = 0.25 return { payload = e.payload } end)
		smith.on("after_provider_response", function(e) status = e.status .. " " .. e.headers["content-type"] end)
		smith.register_command { name = "status", handler = function() return status end }`, "control")
	r.Options.Models, r.Options.Model, r.Options.Env = app.ModelOptions{}, "anthropic/scripted", append(
		r.Options.Env,
		server.Env()...)
	r.open().Expect("hi", "ok")
	check.InOrder(t, string(server.Requests()[0].Body), `"temperature":0.25`)
	r.Expect("/status", "200 text/event-stream")
}

func TestPluginProviders(t *testing.T) {
	t.Parallel()
	server := testmodel.Start(t, "say from the server")
	r := newRig(t, "").lua("p", greet+`
		local tries = 0
		smith.register_provider { name = "parrot", models = { { id = "one", price = { output = 1e6 } } }, stream = function(request, ctx)
		  local last = request.messages[#request.messages]
		  tries = tries + 1
		  if tries == 1 then return { error = "busy", fault = "overloaded" } end
		  if last.role == "user" then return { { type = "tool_call", name = "greet", text = '{"who":"polly"}' } } end
		  ctx.emit("hm", "thinking") ctx.emit("it said ") ctx.emit(last.content[1].text)
		  return { usage = { output = 2 } }
		end }
		smith.register_provider { name = "proxy", models = { "scripted" }, base_url = "`+server.URL+`", api_key = "`+testmodel.Key+`" }
		smith.register_command { name = "drop", handler = function(name) smith.unregister_provider(name) end }`, "http:127.0.0.1", "control")
	r.Options.Models, r.Options.Settings = app.ModelOptions{}, map[string]any{"retry": map[string]any{"baseDelayMs": 0}}
	r.open().Expect("hi", "it said hello polly")
	if now := r.Snapshot(); now.Usage.Cost != 2 || now.Settings.Model != "parrot/one" {
		t.Errorf("%s cost %v", now.Settings.Model, now.Usage.Cost)
	}
	r.Expect("/model parrot/on3", "failed: ", `did you mean "parrot/one"`)
	r.Expect("/model proxy", "proxy/scripted")
	r.Expect("hi", "from the server")
	r.Expect("/drop parrot")
	r.Expect("/model parrot/one", "failed: ")
}

func TestProviderNeedsAGrantForItsServer(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		"").lua("p", `smith.register_provider { name = "x", models = { "m" }, base_url = "http://127.0.0.1:1" }`,
		"http")
	if _, err := app.Open(t.Context(), r.Options); err == nil ||
		!strings.Contains(err.Error(), `needs the "http:127.0.0.1" capability`) {
		t.Fatalf("got %v", err)
	}
}

func TestUsersSummariseBeforeTheBuiltInPlugin(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok\ntimes 0").lua("p", `
		smith.on("session_before_compact", function(e, ctx)
		  if e.instructions == "throw" then error("boom") end
		  if e.instructions == "cancel" then return { cancel = true, reason = "not now" } end
		  local outline = ctx.outline()
		  return { summary = "MINE " .. #outline .. " " .. ctx.entries(-1)[1].message.role, first_kept = outline[#outline - 1].id }
		end)`).open()
	r.Expect("one")
	r.Expect("two")
	r.Expect("/compact cancel", "failed: ", "plugin p cancelled it: not now")
	r.Expect("/compact")
	r.Expect("three")
	check.InOrder(t, r.LastRequest().String(), "MINE 4 assistant", "user: two", "!user: one")
	r.Expect("/compact throw")
	r.Expect("four")
	check.InOrder(t, r.LastRequest().String(), testmodel.Summary)
}

func TestHandlersRefuseMovesForksAndSwitches(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok").lua("p", `
		for _, what in ipairs { "tree", "fork", "switch" } do
		  smith.on("session_before_" .. what, function() return { cancel = true, reason = "no " .. what } end)
		end`).open()
	r.Expect("hi")
	r.Expect("/tree root", "failed: ", "no tree")
	r.Expect("/clone", "aborted: ", "no fork")
	r.Expect("/new", "aborted: ", "no switch")
}

func TestModelCallIsGrantedAndCounted(t *testing.T) {
	t.Parallel()
	const code = `smith.register_command { name = "ask", handler = function(text)
		local reply, err = smith.model.complete { prompt = text, system = "Be terse" }
		return reply and reply.text, err
	end }`
	newRig(t, "").lua("p", code).open().Expect("/ask x", "failed: ", `needs the "model" capability`)
	r := newRig(t, "summary\nsay 42\nusage 7 3\n---\nsummary\noverflow").lua("p", code, "model").open()
	r.Expect("/ask what", "42")
	if usage := r.Snapshot().Usage; usage.Tokens() != 10 || len(r.Entries()) != 0 {
		t.Errorf("the call left the usage %+v and %d entries", usage, len(r.Entries()))
	}
	r.Expect("/ask more", "failed: overflow: ")
	r.Expect("/ask", "failed: ", "there is no message")
}
