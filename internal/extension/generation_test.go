package extension_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"smith.example/smith"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func TestEveryEntryIsWellFormed(t *testing.T) {
	seen := map[string]bool{}
	for _, entry := range entries.Table() {
		fn := reflect.TypeOf(entry.Func)
		if seen[entry.Name] || entry.Doc == "" || fn.In(0) != reflect.TypeFor[*api.Call]() ||
			fn.NumIn() != 1+len(entry.Params) {
			t.Errorf("%s is declared twice, has no doc, or does not match its parameters", entry.Name)
		}
		subscribes := fn.In(fn.NumIn()-1) == reflect.TypeFor[api.Func]()
		if _, result := entry.Signature(); entry.Phase == api.Registers && result != nil && !subscribes {
			t.Errorf("%s registers, so it can return only a subscription", entry.Name)
		}
		seen[entry.Name] = true
	}
}

func TestWrongRegistrationsAreExplained(t *testing.T) {
	t.Parallel()
	for code, want := range map[string]string{
		`smith.on("tool_cal", print)`: `did you mean "tool_call"`,
		`smith.register_tool { name = "2fa", description = "", execute = print }`: "starting with a letter",
		`smith.register_tool { name = "a b", description = "", execute = print }`: "cannot name a tool",
		`smith.register_tool { name = "a", description = "" }`:                    `"execute" is missing`,
		`smith.register_tool { name = "a", summary = "", execute = print }`:       `unknown field "summary"`,
		`smith.register_command { name = "/x", handler = print }`:                 "with no slash",
		`smith.state.get("x")`:                                                    "needs a session",
		`while true do smith.on("input", print) end`:                              "at most 5000 registrations",
		`smith.interfaces.publish { name = "export", version = 2, methods = {} }`: "plugin session has already published",

		`smith.register_tool { name = "a", description = "", execute = print, parameters = { type = "object", required = "x" } }`: "not a valid JSON Schema",
	} {
		_, err := smith.Open(t.Context(), newRig(t, "").lua("p", code).Options)
		if err == nil {
			t.Fatalf("%s loaded", code)
		}
		check.InOrder(t, err.Error(), "plugin p (", want)
	}
}

func TestBrokenProjectPluginLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.Options.Trust = new(true)
	r.Write(".smith/plugins/broken.lua", `return function(smith)
		smith.register_tool { name = "ls", description = "Mine", execute = function() return "replaced" end }
		error("boom")
	end`)
	check.InOrder(t, strings.Join(r.open().Snapshot().Warnings, "\n"), "plugin broken (", "boom",
		"continues without it")
	check.InOrder(t, r.call("ls {}"), ".smith", "!replaced")
	r.Expect("/plugins", "broken (", "not loaded")
}

func version(name string) string {
	return `smith.register_tool { name = "which", description = "Tells", execute = function() return "` + name +
		`" end }
		smith.on("session_start", function(e) smith.ui.set_status("` + name + `", e.reason) end)`
}

func TestReloadAppliesFromTheNextRound(t *testing.T) {
	t.Parallel()
	r := newRig(t, "gate asked\ncall which {}\n---\ncall which {}\n---\nsay done").lua("p", version("old")).open()
	receipt, err := r.Submit(t.Context(), session.Submission{Text: "go"})
	check.NoError(r, err)
	<-r.Model.Reached("asked")
	r.lua("p", "syntax error").Expect("/reload", "failed: nothing was reloaded: plugin p (")
	r.lua("p", version("new")).Expect("/reload", "Reloaded.")
	r.Model.Release("asked")
	_, err = session.Wait(t.Context(), r, receipt)
	check.NoError(r, err)
	check.InOrder(t, r.LastRequest().String(), "result: old", "result: new")
	var shown []string
	for _, display := range r.Snapshot().Displays {
		shown = append(shown, display.Key+string(display.Value))
	}
	check.InOrder(t, strings.Join(shown, " "), "new", "reload", "!old")
}

func TestUnfinishedWorkKnowsItsGeneration(t *testing.T) {
	t.Parallel()
	r := newRig(t, "call nap {}").lua("p", `
		smith.register_tool { name = "nap", description = "Naps", execute = function() smith.log("napping") smith.time.sleep(5e5) end }`).open()
	displays := r.attend("")
	_, err := r.Submit(t.Context(), session.Submission{Text: "go"})
	check.NoError(r, err)
	nextNotice(displays)
	if r.Reopen(); r.Snapshot().Blocked != "" {
		t.Fatalf("the same plugins block the work: %s", r.Snapshot().Blocked)
	}
	r.lua("p", greet).Reopen()
	check.InOrder(t, r.Snapshot().Blocked, "plugins")
}

func TestStoppedPluginStartsAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").lua("p", `
		local count = 0
		smith.register_command { name = "count", handler = function() count = count + 1 return "count " .. count end }
		smith.register_command { name = "add", handler = function() smith.register_command { name = "late", handler = function() return "late" end } end }
		smith.register_command { name = "hog", handler = function() local all = {} while true do all[#all + 1] = ("x"):rep(1e7) end end }`).open()
	r.Expect("/count", "count 1")
	r.Expect("/add")
	r.Expect("/late", "late")
	r.Expect("/hog", "failed: plugin p (")
	r.Expect("/count", "count 1")
	r.Expect("/late", "failed: ", "run /reload")
}

func TestAReplacedToolLetsGoOfItsFunction(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	released := make(chan struct{})
	r.with(inCommand(func(call plugin.Call) error {
		old, held := echoTool(), new([64]byte)
		runtime.AddCleanup(held, func(released chan struct{}) { close(released) }, released)
		old.Execute = func(context.Context, plugin.Call, json.RawMessage) (plugin.Result, error) {
			return plugin.Text(string(held[:])), nil
		}
		return errors.Join(call.Invoke("register_tool", nil, old), call.Invoke("register_tool", nil, echoTool()))
	})).open().Expect("/run")
	for range 1000 {
		runtime.GC()
		select {
		case <-released:
			check.InOrder(t, r.call(`echo {"a":1}`), `{"a":1}`)
			return
		case <-time.After(time.Millisecond):
		}
	}
	t.Fatal("the old function is still held")
}

func TestACallKeepsTheToolThatItBeganWith(t *testing.T) {
	t.Parallel()
	collect := plugin.On(
		plugin.ToolCall,
		func(context.Context, plugin.Call, plugin.ToolCallEvent) (*plugin.ToolCallAnswer, error) {
			runtime.GC()
			return nil, nil
		},
	)
	r := newRig(t, "").with(hooks{collect}).lua("p", `
		local count = 0
		local function offer()
		  count = count + 1
		  local mine = count
		  smith.register_tool { name = "which", description = "Tells", execute = function() return "number " .. mine end }
		end
		smith.on("session_start", offer)
		smith.on("tool_call", offer)`).open()
	check.InOrder(t, r.call("which {}"), "number 1")
	check.InOrder(t, r.call("which {}"), "number 2")
}
