package extension_test

import (
	"encoding/json"
	"errors"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/session"
)

func TestOnlyPromptsReachTheModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok\ntimes 0").lua("p", `
		smith.on("input", function(e)
		  if e.text == "quiet" then return { action = "handled" } end
		  return e.text:find("^/skill:") and { action = "transform", text = "expanded" }
		end)`).open()
	r.Expect("/modl x", "failed: ", `there is no command /modl; did you mean "/model"?`)
	r.Expect("/Name", "failed: ", `did you mean "/name"?`)
	r.Expect("/modél?", "failed: ", "there is no command")
	r.Expect("/xyzzy", "failed: ", "/plugins lists the commands")
	r.Expect("/usr", "failed: ", "there is no command /usr")
	r.Expect("quiet")
	if len(r.Model.Requests()) != 0 {
		t.Fatal(r.LastRequest().String())
	}
	for text, sent := range map[string]string{"/usr/bin/x fails": "", "/usr is full": "", "/a.txt": "", " /name": "",
		"// why": "", "/skill:x": "expanded"} {
		r.Expect(text, "ok")
		if requests := r.Model.Requests(); requests[len(requests)-1].Last() != sent &&
			(sent != "" || requests[len(requests)-1].Last() != text) {
			t.Errorf("%q was sent as %q", text, requests[len(requests)-1].Last())
		}
	}
}

func TestActions(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say the answer").lua("p", `
		smith.register_command { name = "act", handler = function(_, ctx)
		  smith.send_message("a note")
		  smith.append_entry("secret", { word = "unseen" })
		  assert(smith.set_session_name("named") and smith.set_label(ctx.session().leaf, "here") and smith.set_thinking_level("low"))
		  smith.send_user_message("a prompt")
		  return smith.get_session_name() .. " " .. ctx.tree()[2].label .. " " .. smith.get_thinking_level()
		end }`).open()
	r.Expect("/act", "named here low\n\nthe answer")
	check.InOrder(t, r.LastRequest().String(), "user: a note", "user: a prompt", "!unseen")
}

const handOff = `
smith.register_command { name = "handoff", handler = function(_, ctx)
  local fresh = assert(ctx.new_session { editor_text = "draft" })
  fresh.send_message("context")
  fresh.send_user_message("go on")
  return select(2, pcall(ctx.session))
end }`

func TestHandOffRunsWhereItCanBeSeen(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say old\n---\nsay new").lua("p", handOff).open()
	r.Expect("hi")
	r.Expect("/model chosen")
	r.Expect("/handoff", "stale, because the session has been replaced", "\n\nnew")
	check.InOrder(t, r.LastRequest().String(), "model: chosen", "user: context", "user: go on", "!user: hi")
	if r.Follow(); len(r.Entries()) != 4 {
		t.Errorf("the new session has %d entries", len(r.Entries()))
	}

	r.attend("")
	r.Expect("/handoff")
	if to := r.Follow(); len(to.Prompts) != 1 || to.Prompts[0].Text != "go on" || to.EditorText != "draft" ||
		len(r.Entries()) != 2 {
		t.Errorf("the frontend was handed %+v", to)
	}
}

func TestContextsGoStale(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		local saved
		smith.register_command { name = "save", handler = function(_, ctx) saved = ctx end }
		smith.register_command { name = "use", handler = function() return saved.cwd() end }
		smith.register_tool { name = "leave", description = "Leaves", execute = function(_, ctx) return ctx.new_session() end }`).open()
	r.Expect("/save")
	r.Expect("/use", "failed: ", "ctx.cwd: this ctx is stale")
	check.InOrder(t, r.call("leave {}"), "only a command's handler can do this")
}

func TestCommandsSwitchSessionsAndWaitForTheAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t, "gate busy\nsay ok").lua("p", `
		smith.register_command { name = "go", handler = function(id, ctx) local fresh, err = ctx.switch_session(id) return fresh and fresh.entries()[1].message.role, err end }
		smith.register_command { name = "wait", handler = function(_, ctx) smith.log(tostring(ctx.is_idle())) ctx.wait_for_idle() return tostring(ctx.is_idle()) end }`).open()
	_, err := r.Submit(t.Context(), session.Submission{Text: "hi"})
	check.NoError(r, err)
	<-r.Model.Reached("busy")
	r.Expect("/new", "failed: the agent is working")
	displays := r.attend("")
	go func() {
		if nextNotice(displays) != "p: false" {
			t.Error("the agent seemed idle")
		}
		r.Model.Release("busy")
	}()
	r.Expect("/wait", "true")
	first := r.Snapshot().Info.ID
	r.Expect("/new")
	r.Follow()
	r.Expect("/go nowhere", "failed: no session has the id")
	r.Expect("/go "+first, "user")
	if r.Follow(); r.Snapshot().Info.ID != first {
		t.Error("the switch went astray")
	}
}

func TestFlags(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		smith.register_flag { name = "plan" }
		smith.register_flag { name = "level", default = "low" }
		smith.register_command { name = "flags", handler = function() return tostring(smith.get_flag("plan")) .. " " .. smith.get_flag("level") end }`)
	if flags, err := app.PluginFlags(r.Options); err != nil || len(flags) != 2 ||
		flags[1] != (app.PluginFlag{Name: "level", Type: "string", Plugin: "p"}) {
		t.Fatalf("got %v, %v", flags, err)
	}
	r.open().Expect("/flags", "false low")
	r.Options.Plugins.Flags = map[string]string{"plan": "", "level": "high"}
	r.open().Expect("/flags", "true high")
	for _, wrong := range []map[string]string{{"plam": ""}, {"plan": "maybe"}} {
		r.Options.Plugins.Flags = wrong
		if _, err := app.Open(t.Context(), r.Options); !errors.Is(err, session.ErrInvalid) {
			t.Errorf("%v gave %v", wrong, err)
		}
	}
}

func TestFrontendQueries(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		smith.register_command { name = "pick", argument_hint = "FRUIT", handler = print, complete = function(prefix) return { prefix .. "ple" } end }
		smith.register_shortcut { key = "Ctrl+K", handler = function() smith.set_session_name("pressed") end }
		smith.register_message_renderer("hint", function(entry) return { text = entry.data.text } end)
		smith.on("resources_discover", function() return { theme_paths = { "/themes" } } end)
		smith.register_tool { name = "t", description = "T", execute = print,
		  render_call = function(args) return "call " .. args.x end,
		  render_result = function(result, options) return result.content .. options.args.x end }`).open()
	for _, c := range [][2]string{
		{`{"commands":true}`, `{"name":"pick","argument_hint":"FRUIT","plugin":"p","source":"`},
		{`{"complete":{"command":"pick","text":"ap"}}`, `[{"value":"apple"}]`},
		{`{"complete":{"command":"thinking","text":"xh"}}`, `[{"value":"xhigh"}]`},
		{`{"complete":{"command":"none"}}`, `{}`},
		{`{"ui":true}`, `"key":"ctrl+k"`},
		{`{"shortcut":"ctrl+k"}`, `{}`},
		{`{"shortcut":"ctrl+l"}`, `did you mean "ctrl+k"`},
		{`{"ui":true}`, `"hint"`},
		{`{"ui":true}`, `"theme_paths":["/themes"]`},
		{`{"render":{"entry":{"type":"hint","data":{"text":"a"}}}}`, `{"text":"a"}`},
		{`{"render":{"tool":"t","args":{"x":1}}}`, `"call 1"`},
		{`{"render":{"tool":"t"}}`, `plugin p (`},
		{`{"render":{"tool":"none"}}`, `{}`},
		{`{"render":{"tool":"t","result":{"content":"r"},"args":{"x":2}}}`, `"r2"`},
	} {
		var q session.PluginQuery
		check.NoError(r, json.Unmarshal([]byte(c[0]), &q))
		view, err := session.AskPlugins(t.Context(), r, q)
		answer, _ := json.Marshal(view)
		if err != nil {
			answer = []byte(err.Error())
		}
		check.InOrder(t, string(answer), c[1])
	}
	check.InOrder(t, r.Snapshot().Info.Name, "pressed")
}

func TestACommandOutlivesItsOwnAbortButNotTheUsers(t *testing.T) {
	t.Parallel()
	r := newRig(t, "gate asked\nsay never\n---\nsay anew").lua("p", `
		smith.register_command { name = "redo", handler = function(_, ctx)
		  ctx.abort()
		  smith.time.sleep(1)
		  local idle = ctx.is_idle()
		  smith.send_user_message("again")
		  return tostring(idle)
		end }
		smith.register_command { name = "nap", handler = function(_, ctx) ctx.abort() print("napping") smith.time.sleep(5e5) end }`).open()
	first, err := r.Submit(t.Context(), session.Submission{Text: "go"})
	check.NoError(r, err)
	<-r.Model.Reached("asked")
	r.Expect("/redo", "true\n\nanew")
	displays := r.attend("")
	nap, err := r.Submit(t.Context(), session.Submission{Text: "/nap"})
	check.NoError(r, err)
	check.InOrder(t, nextNotice(displays), "napping")
	check.NoError(r, r.Abort(t.Context()))
	for _, receipt := range []session.Receipt{first, nap} {
		if outcome, err := session.Wait(t.Context(), r, receipt); outcome.Result != session.Aborted {
			t.Errorf("work %s ended with %+v, %v", receipt.ID, outcome, err)
		}
	}
}

func TestADialogTakesItsSecondArgument(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `smith.register_command { name = "ask", handler = function(_, ctx)
		ctx.ui.confirm("Sure?", "It deletes all") ctx.ui.select("Which?", { "a", "b" }) ctx.ui.input("Name", "hint") ctx.ui.editor("Text", "draft")
	end }`).open()
	_, updates, err := r.Observe(t.Context(), session.Watch{Answers: true})
	check.NoError(r, err)
	_, err = r.Submit(t.Context(), session.Submission{Text: "/ask"})
	check.NoError(r, err)
	wants := []string{"It deletes all", `["a","b"]`, "hint", "draft"}
	for update := range updates {
		if d := update.Dialog; d != nil && !d.Closed {
			shown, _ := json.Marshal(d)
			check.InOrder(t, string(shown), wants[0])
			_, err = r.Submit(
				t.Context(),
				session.Submission{
					Action: &session.Action{
						Kind:   session.Reply,
						Answer: &session.Answer{Dialog: d.ID, Cancelled: true},
					},
				},
			)
			if check.NoError(r, err); len(wants) == 1 {
				return
			}
			wants = wants[1:]
		}
	}
}
