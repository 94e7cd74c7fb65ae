package extension_test

import (
	"testing"

	"smith.example/smith/internal/testing/check"
)

const stateCommands = `
local keys = { "session", "branch", "work", "current", "fresh" }
smith.state.declare { name = "branch", scope = "branch" }
smith.state.declare { name = "work", scope = "work" }
smith.state.declare { name = "current", fork = "current" }
smith.state.declare { name = "fresh", fork = "fresh" }
local function show()
  local values = {}
  for i, key in ipairs(keys) do values[i] = tostring(smith.state.get(key)) end
  return table.concat(values, " ")
end
smith.register_command { name = "show", handler = show }
smith.register_tool { name = "set", description = "Sets", execute = function(args)
  for _, key in ipairs(keys) do smith.state.set(key, args.to) end
  if args.fail == "throw" then error("boom") end
  if args.fail then return nil, "refused" end
  return show()
end }
`

func TestStateScopesAndForkPolicies(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", stateCommands).lua("other", `
		smith.register_command { name = "peek", handler = function() return tostring(smith.state.get("session")) end }`).open()
	check.InOrder(t, r.call(`set {"to":1}`), "1 1 1 1 1")
	first := r.Snapshot().Leaf.String()
	r.call(`set {"to":2}`)
	r.call(`set {"to":3,"fail":"throw"}`)
	r.call(`set {"to":4,"fail":"softly"}`)
	r.Reopen()
	r.Expect("/show", "2 2 nil 2 2")
	r.Expect("/peek", "nil")
	r.Expect("/tree " + first)
	r.Expect("/show", "2 1 nil 2 2")
	r.Expect("/fork " + first)
	r.Follow()
	r.Expect("/show", "1 1 nil 2 nil")
}

func TestOneHandlersFailureKeepsTheOthersState(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say ok").lua("p", `
		smith.on("input", function() smith.state.set("a", "kept") end)
		smith.on("input", function() smith.state.set("a", "thrown") error("boom") end)
		smith.on("input", function() smith.state.set("a", "wrong") return { txet = "" } end)
		smith.register_command { name = "show", handler = function() return smith.state.get("a") end }
		smith.register_command { name = "keep", handler = function(what) smith.state.set("a", what == "big" and ("x"):rep(3e5) or print) end }`).open()
	r.Expect("hi")
	r.Expect("/keep big", "failed: ", "the limit is")
	r.Expect("/keep function", "failed: ", "plain data")
	r.Expect("/show", "kept")
}

func TestStateMigratesOnceAndOnlyForward(t *testing.T) {
	t.Parallel()
	const commands = `
		smith.register_command { name = "set", handler = function(text) smith.state.set("k", text) end }
		smith.register_command { name = "get", handler = function() return smith.json.encode(smith.state.get("k")) end }`
	const one = `smith.state.declare { name = "k", version = 1 }` + commands
	r := newRig(t, "").lua("p", one).open()
	r.Expect("/set old")
	r.lua("p", "").Expect("/reload")
	r.lua("p", `smith.state.declare { name = "k", version = 2, migrate = function(value, from) return { value, from } end }`+commands).
		Expect("/reload")
	r.Expect("/get", `["old",1]`)
	r.Reopen()
	r.Expect("/get", `["old",1]`, `![[`)
	r.lua("p", one).Expect("/reload")
	r.Expect("/get", "failed: ", "saved as version 2")
}

func TestValuesComeBackAsTheyWentOrAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		"").lua("p", `smith.register_command { name = "run", handler = function(code) return load(code, "code", "t", { smith = smith, print = print })() end }`).
		open()
	r.Expect(`/run smith.state.set("k", { [5] = "a", [100] = "b" })`, "failed: ", "scattered numbers for keys")
	r.Expect(`/run smith.state.set("k", { nil, nil, "a", [1e9] = "b" })`, "failed: ", "scattered numbers for keys")
	r.Expect(
		`/run smith.state.set("k", { "a" }) local t = smith.state.get("k") t[1], t[90] = nil, "b" smith.state.set("k", t) return smith.state.get("k")[90]`,
		"b")
	r.Expect(`/run return smith.json.encode(smith.json.decode("[1,null,null,null,null,null,2]"))`,
		"[1,null,null,null,null,null,2]")
	r.Expect(`/run return smith.json.encode { [404] = 1 }`, `{"404":1}`)
	r.Expect(`/run return false, "bad thing"`, "failed: bad thing")
	r.Expect(
		`/run local n = 0 smith.events.on("c", function() n = n + 1 end) smith.events.emit("c") smith.events.off("c") smith.events.emit("c") return "heard " .. n`,
		"heard 1")
}
