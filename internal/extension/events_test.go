package extension_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// recorder notes the events that it is given, and returns them in one line.
func recorder(events ...string) (hooks, func() string) {
	var mu sync.Mutex
	var seen []string
	var all hooks
	for _, event := range events {
		all = append(
			all,
			plugin.Hook{Event: event, Handle: func(context.Context, plugin.Call, func(any) error) (any, error) {
				mu.Lock()
				defer mu.Unlock()
				seen = append(seen, event)
				return nil, nil
			}},
		)
	}
	return all, func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(slices.Compact(slices.Clone(seen)), " ")
	}
}

func eventNames(answered bool) (names []string) {
	for _, event := range entries.Events() {
		if (event.Answer != nil) == answered {
			names = append(names, event.Name)
		}
	}
	return names
}

const progressTool = `smith.register_tool { name = "work", description = "Works", execute = function(_, ctx) ctx.progress("half") return "all" end }`

func TestInformingEventsComeInOrderAndAreDrained(t *testing.T) {
	t.Parallel()
	watcher, seen := recorder(eventNames(false)...)
	r := newRig(t, "call work {}\n---\nsay done\ntimes 0").lua("p", progressTool).with(watcher).open()
	for _, text := range []string{"go", "/thinking high", "/model other", "/compact", "/tree root"} {
		r.Expect(text)
	}
	check.NoError(r, r.Close())
	const message, reply = " message_start message_end", " message_start message_update message_end"
	want := "plugin_load session_start agent_start" + message +
		" turn_start" + reply + " tool_execution_start tool_execution_update tool_execution_end" + message +
		" turn_end" +
		" turn_start" + reply + " turn_end agent_end agent_settled" +
		" thinking_level_select model_select session_compact session_tree session_shutdown plugin_unload"
	if seen() != want {
		t.Errorf("got  %s\nwant %s", seen(), want)
	}
}

func TestAnsweredEventsComeInOrder(t *testing.T) {
	t.Parallel()
	watcher, seen := recorder(eventNames(true)...)
	newRig(t, "call work {}\n---\nsay done").lua("p", progressTool).with(watcher).open().Expect("go")
	want := "resources_discover input prepare_next_turn before_agent_start context convert_to_llm " +
		"before_provider_headers tool_call tool_result should_stop_after_turn prepare_next_turn context " +
		"convert_to_llm before_provider_headers agent_before_settle"
	if seen() != want {
		t.Errorf("got  %s\nwant %s", seen(), want)
	}
}

func TestHandlersAddedLaterGetEvents(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say one\n---\nsay two").lua("p", `
		smith.register_command { name = "watch", handler = function(event)
		  smith.on(event, function(e) smith.log(e.message and e.message.content[1].text or e.delta.text) end)
		end }`).open()
	displays := r.attend("")
	r.Expect("/watch turn_end")
	r.Expect("hi")
	check.InOrder(t, nextNotice(displays), "p: one")
	r.Expect("/watch message_update")
	r.Expect("hi")
	check.InOrder(t, nextNotice(displays), "p: two")
}

func TestWorkWaitsForSessionStartAndShutdownCanCommit(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		smith.on("session_start", function() smith.time.sleep(20) `+greet+` end)
		smith.on("session_shutdown", function(e) smith.append_entry("bye", { reason = e.reason }) end)`).open()
	check.InOrder(t, r.call(`greet {"who":"a"}`), "hello a")
	r.Reopen()
	entries := r.Entries()
	check.InOrder(t, string(entries[len(entries)-1].Data), `{"reason":"close"}`)
}

func TestSessionStartCanSendAPrompt(t *testing.T) {
	t.Parallel()
	r := newRig(t, "gate begun\nsay ok").lua("p", `
		smith.on("input", function(e) return { text = e.text .. " from " .. e.source } end)
		smith.on("session_start", function() smith.send_user_message("/begin") end)`).open()
	r.query(session.PluginQuery{Commands: true})
	<-r.Model.Reached("begun")
	check.InOrder(t, r.LastRequest().String(), "user: /begin from plugin")
}

func TestSessionStartCanAskTheFrontend(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		local who
		smith.on("session_start", function(_, ctx) who = ctx.has_ui() and smith.ui.input("Who?") end)
		smith.register_command { name = "who", handler = function() return who end }`).open()
	r.attend("me")
	r.Expect("/who", "me")
}

func TestFailuresAreNamedAndTheSessionLives(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok").lua("bad", `
		smith.on("input", function() error("boom") end)
		smith.on("plugin_error", function() error("again") end)`).
		lua("watcher", `smith.on("plugin_error", function(e) smith.log("saw " .. e.plugin) end)`).open()
	displays := r.attend("")
	r.Expect("hi", "ok")
	check.InOrder(t, nextNotice(displays), "plugin bad (", "boom")
	check.InOrder(t, nextNotice(displays), "again")
	check.InOrder(t, nextNotice(displays), "watcher: saw bad")
	r.Expect("/plugins", "bad (", "last error")
}

func TestBusReachesOtherPlugins(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("sender", `
		smith.events.on("ping", function() error("boom") end)
		smith.events.on("echo", function() smith.events.emit("echo") end)
		smith.register_command { name = "emit", handler = function(channel) smith.events.emit(channel, { n = 7 }) end }`).
		lua("listener", `
		local got
		smith.events.on("ping", function(data) got = data.n .. smith.env("PATH"):sub(1, 1) end)
		smith.register_command { name = "got", handler = function() return got end }`, "env").open()
	displays := r.attend("")
	r.Expect("/emit ping")
	r.Expect("/got", "7/")
	check.InOrder(t, nextNotice(displays), "boom")
	r.Expect("/emit echo")
	check.InOrder(t, nextNotice(displays), "nested more than 8 deep")
}

func TestTimers(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		smith.register_command { name = "tick", handler = function()
		  smith.time.cancel(smith.time.after(1e6, function() smith.log("cancelled") end))
		  local count, id = 0, nil
		  id = smith.time.every(10, function()
		    count = count + 1
		    smith.state.set("count", count)
		    if count == 3 then smith.time.cancel(id) smith.time.after(20, function() smith.log("counted " .. count) end) end
		  end)
		end }
		smith.register_command { name = "flood", handler = function() while true do smith.time.after(1e9, print) end end }`).open()
	displays := r.attend("")
	r.Expect("/tick")
	check.InOrder(t, nextNotice(displays), "counted 3")
	r.Expect("/flood", "failed: ", "at most 100 timers")
}

func TestUserBash(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok").lua("p", `
		smith.on("user_bash", function(e) return e.command == "fake" and { output = "faked" } or { command = e.command .. " world" } end)`, "control").open()
	check.InOrder(t, r.shell(session.ShellCommand{Command: "echo hello"}), "hello world")
	check.InOrder(t, r.shell(session.ShellCommand{Command: "fake", ExcludeFromContext: true}), "faked")
	r.Expect("hi")
	check.InOrder(t, r.LastRequest().String(), "$ echo hello world", "!faked")
}

func TestAWrongAnswerNamesItsPluginOnceAndItsEvent(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		smith.on("tool_call", function(e) return e.tool_name == "ls" and 42 end)
		smith.register_tool { name = "five", description = "Counts", execute = function() return 5 end }`).open()
	check.InOrder(t, r.call("ls {}"), "plugin p (", "): during tool_call, it returned a wrong value: want a table",
		"!): plugin p")
	check.InOrder(t, r.call("five {}"), "returned a wrong value: want a string or a table, got a number")
}

func TestAHandlerThatWouldStopTheRunIsNamedAndPassedOver(t *testing.T) {
	t.Parallel()
	for code, want := range map[string]string{
		`smith.on("prepare_next_turn", function() return { model = "nonesuch/x" } end)`:             "nonesuch",
		`smith.on("input", function() return { text = " " } end)`:                                   "leave the prompt empty",
		`smith.on("input", function() while true do smith.run_script("while true do end") end end)`: "stopped after computing",
		`smith.on("input", function()
		  local id = smith.jobs.start { title = "nap", run = function() smith.time.sleep(5e5) end }
		  pcall(smith.time.sleep, 1e6) -- refused, and uses up the allowance
		  assert(smith.jobs.wait(id, 1e6))
		end)`: "a handler may wait for 30s in all",
	} {
		r := newRig(t, "").lua("p", code)
		r.Options.Models, r.Options.Model = smith.ModelOptions{}, "anthropic/scripted"
		r.Options.Env = append(r.Options.Env, testmodel.Start(t, "say ok").Env()...)
		if strings.Contains(want, "computing") { // on a busy machine, so short a limit could stop the others too
			r.Options.Settings = map[string]any{"pluginLimits": map[string]any{"computeSeconds": 0.3}}
		}
		r.open().Expect("hi", "ok")
		r.Expect("/plugins", "last error", "plugin p (", want)
	}
}
