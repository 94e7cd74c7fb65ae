package extension_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestTheAgentWaitsForHandlers(t *testing.T) {
	t.Parallel()
	r := newRig(t, "call look {}\n---\nsay done").lua("p", `
		local seen = {}
		for _, name in ipairs { "agent_start", "turn_start", "turn_end", "tool_execution_start" } do
			smith.on(name, function() smith.exec("true") seen[#seen + 1] = name end)
		end
		smith.on("context", function() seen[#seen + 1] = "request" end)
		smith.register_tool { name = "look", description = "Looks", execute = function() seen[#seen + 1] = "call" end }
		smith.register_command { name = "seen", handler = function() return table.concat(seen, " ") end }`, "exec")
	r.open().Expect("hi", "done")
	r.Expect("/seen", "agent_start turn_start request tool_execution_start call turn_end turn_start request turn_end")
}

func TestAShutdownHandlerCanCommitToGit(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		smith.register_command { name = "use", handler = function() end }
		smith.on("session_shutdown", function()
			smith.exec("git init -q kept && git -C kept -c user.name=n -c user.email=e commit -q --allow-empty -m left")
		end)`, "exec")
	r.open().Expect("/use")
	check.NoError(t, r.Close())
	check.Contains(t, string(check.Must(exec.Command("git", "-C", filepath.Join(r.Options.Dir, "kept"), "log").Output())),
		"left")
}

func TestAHandlerThatDoesNotFinishAtTheCloseIsReported(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		`smith.time.sleep(25000)`: "its session_shutdown handler had not finished",
		`error("no disk")`:        "no disk",
	} {
		r := newRig(t, "").lua("p", `smith.register_command { name = "use", handler = function() end }
			smith.on("session_shutdown", function() `+body+` end)`)
		if strings.Contains(body, "sleep") {
			r.Options.Settings = map[string]any{"pluginLimits": map[string]any{"shutdownSeconds": 0.05}}
		}
		r.open().Expect("/use")
		err := r.Close()
		r.Session = testrig.Session{}
		check.ErrorContains(t, err, "plugin p")
		check.ErrorContains(t, err, want)
	}
}

func TestOffRemovesOneHandler(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		local seen, once, heard = ""
		once = smith.on("input", function() seen = seen .. "once " smith.off(once) end)
		smith.off(smith.on("input", function() seen = seen .. "never " end))
		heard = smith.events.on("news", function() seen = seen .. "heard " smith.off(heard) end)
		smith.on("input", function() seen = seen .. "always " smith.events.emit("news") return { action = "handled" } end)
		smith.register_command { name = "seen", handler = function() return "[" .. seen .. "]" end }`).open()
	for range 2 { // the second time, the registrations come from the cache
		r.Send(session.Submission{Text: "a"})
		r.Send(session.Submission{Text: "b"})
		r.Expect("/seen", "[once always heard always ]")
		r.Reopen()
	}
}

func TestEventsOfNamesCompactionsAndDialogs(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say a\n---\nsay b").lua("p", `
		smith.on("session_info_changed", function(e) print("named " .. e.name) end)
		smith.on("session_before_compact", function() return { cancel = true, reason = "not now" } end)
		smith.on("session_compact_failed", function(e) print("failed " .. tostring(e.error)) end)
		smith.on("ui_prompt_start", function(e) print("opened " .. e.kind .. " " .. e.title) end)
		smith.on("ui_prompt_end", function(e) print("closed " .. e.kind .. " " .. e.title) end)
		smith.register_command { name = "ask", handler = function() smith.ui.confirm("Sure?") end }`).open()
	shown := r.attend("yes")
	r.Expect("/name mine")
	check.Equal(t, nextNotice(shown), "p: named mine")
	r.Expect("/ask")
	check.Equal(t, nextNotice(shown), "p: opened confirm Sure?")
	check.Equal(t, nextNotice(shown), "p: closed confirm Sure?")
	r.Expect("hi")
	r.Try("/compact")
	check.InOrder(t, nextNotice(shown), "failed ", "not now")
}

func TestHandlersOfTheWire(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok").lua("p", `
		local seen = {}
		smith.on("before_provider_headers", function(e) return { headers = { ["X-Trace"] = e.model } } end)
		smith.on("before_provider_headers", function() return { headers = { ["X-Bad"] = "a\r\nX-More: b" } } end)
		smith.on("before_provider_request", function(e, ctx)
			e.payload.system, e.payload.note = nil, ctx.messages(-1)[1].role
			return { payload = e.payload }
		end)
		smith.on("before_provider_request", function(e)
			for key in pairs(e.payload) do seen[#seen + 1] = key end
		end)
		smith.on("before_provider_request", function(e) seen[#seen + 1] = e.payload.messages[1].role end)
		smith.on("before_provider_request", function(e) seen[#seen + 1] = smith.json.encode(e):match('"tools"') end)
		smith.on("provider_stream_event", function(e) seen[#seen + 1] = e.data.type end)
		smith.register_command { name = "seen", handler = function() return table.concat(seen, " ") end }`, "control")
	server := r.ServeModel("anthropic/scripted")
	r.open().Expect("hi", "ok")
	sent := server.Requests()[0]
	check.InOrder(t, string(sent.Body), `"messages":[{`, `"note":"user"`, `!"system"`)
	check.Equal(t, sent.Header.Get("X-Trace")+sent.Header.Get("X-Bad"), "anthropic/scripted")
	r.Expect("/seen", "messages", "tools", `user "tools" message_start`, "message_stop")
	r.Expect("/plugins", "HTTP does not allow")
}

func TestAReplacementCallsTheToolThatItReplaces(t *testing.T) {
	t.Parallel()
	const wrap = `smith.register_tool { name = "greet", description = "Greets",
		parameters = { type = "object", properties = { who = { type = "string" } } },
		execute = function(args)
			if args.who == "alias" then args.who = "root" end
			return "<" .. smith.call_tool("greet", args).content[1].text .. ">"
		end }`
	r := newRig(t, "").lua("a", greet+`
		local checks = 0
		smith.on("tool_call", function(e) checks = checks + 1 return { block = e.input.who == "root" } end)
		smith.register_command { name = "checks", handler = function() return "checks: " .. checks end }`).
		lua("b", wrap, "tools").lua("c", wrap, "tools").open()
	check.Contains(t, r.call(`greet {"who":"you"}`), "<<hello you>>")
	r.Expect("/checks", "checks: 1")
	check.Contains(t, r.call(`greet {"who":"alias"}`), "blocked by plugin a")
}
