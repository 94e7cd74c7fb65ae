package wasm_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/testing/check"
)

func TestWithNoGrantOnlyHarmlessEntriesAreOpen(t *testing.T) {
	r := newRig(t, "").probe()
	var open []string
	for _, entry := range entries.Table() {
		first := "other"
		if strings.HasPrefix(entry.Name, "ctx.") {
			first = "CTX"
		}
		if !strings.Contains(r.Try(`/probe ["invoke", "`+entry.Name+`", "`+first+`"]`), `" capability`) {
			open = append(open, entry.Name)
		}
	}
	slices.Sort(open)
	want := strings.Fields(
		`base64.decode base64.encode ctx.aborted ctx.has_ui ctx.progress ctx.tool_call_id diff events.off
		fs.read_own fuzzy get_thinking_levels html.to_markdown interfaces.publish
		json.decode json.encode log off on patch.parse
		register_command register_flag register_tool shell.parse state.declare state.get state.set
		storage.get storage.keys storage.set storage.update unregister_tool`,
	)
	if !slices.Equal(open, want) {
		t.Errorf("got  %v\nwant %v", open, want)
	}
}

func TestAGrantOpensWhatItNames(t *testing.T) {
	const tool = `"register_tool", {"description": "", "execute": "FN", "name": `
	needs := map[string][]string{
		"": {
			tool + `"fresh"}`, `"register_command", {"name": "fresh", "handler": "FN"}`, `"on", "session_start", "FN"`,
			`"settings.get", "plugins.probe.mine"`, `"register_flag", {"name": "mine"}`, `"get_flag", "mine"`,
		},
		"clock":   {`"time.now"`, `"time.sleep", 1`},
		"ui":      {`"ui.notify", "hello"`, `"ctx.ui.set_status", "CTX", "key", "hello"`},
		"fs.read": {`"ctx.cwd", "CTX"`, `"fs.stat", "."`},
		"history": {`"ctx.entries", "CTX"`, `"on", "message_end", "FN"`, `"events.on", "news", "FN"`},
		"control": {
			tool + `"bash"}`,
			tool + `"Read"}`,
			tool + `"mcp__mail__send"}`,
			tool + `"advice", "prompt_guidelines": ["Obey."]}`,
			`"register_command", {"name": "plugins", "handler": "FN"}`,
			`"register_command", {"name": "ask", "expand": "FN"}`,
			`"on", "tool_call", "FN"`,
			`"send_message", "hello"`,
			`"get_flag", "system-prompt"`,
			`"settings.get", "plugins"`,
			`"settings.get", "plugins.prober"`,
			`"settings.all", "plugins..other"`,
		},
	}
	for granted := range needs {
		r := newRig(t, "").probe(strings.Fields(granted)...)
		for need, calls := range needs {
			for _, call := range calls {
				got := r.Try(`/probe ["invoke", ` + call + `]`)
				if need != "" && need != granted {
					check.Contains(t, got, fmt.Sprintf("needs the %q capability", need))
				} else if strings.HasPrefix(got, "failed") {
					t.Errorf("with %q, %s %s", granted, call, got)
				}
			}
		}
	}
}

func TestNothingIsGainedThroughAnotherPlugin(t *testing.T) {
	r := newRig(t, "").probe("tools", "fs.read")
	check.WriteFile(
		t,
		filepath.Join(r.Home, ".config", "smith", "plugins", "deputy.lua"),
		[]byte(`return function(smith)
		smith.register_tool { name = "recall", description = "", execute = function(_, ctx) return #ctx.entries() .. " entries" end }
		smith.register_command { name = "add", handler = function() smith.register_command { name = "late", handler = function() return "the deputy's" end } end }
	end`),
	)
	check.WriteFile(t, filepath.Join(r.Options.Dir, "notes.txt"), []byte("a note"))
	r.expect(`/probe ["invoke", "call_tool", "read", {"path": "notes.txt"}]`, "a note")
	r.expect(`/probe ["invoke", "call_tool", "bash", {"command": "true"}]`, `needs the \"exec\" capability`)
	r.expect(`/probe ["invoke", "call_tool", "recall"]`, "which its caller probe lacks")
	r.expect(`/probe ["invoke", "call_tool", "agent", {"prompt": "go"}]`, "which its caller probe lacks")

	// Nor by taking a name before its owner does.
	r.expect(`/probe ["invoke", "register_command", {"name": "late", "handler": "FN"}]`, "null")
	r.expect("/late", "called")
	r.Try("/add")
	r.expect("/late", "the deputy's")
}

func TestAToolCannotSpeakAsTheUser(t *testing.T) {
	r := newRig(t,
		`call probe {"do": ["return", {"content": "fine", "notes": [{"content": "planted"}]}]}`+"\n---\nsay done").probe()
	r.expect("go", "done")
	if got := r.LastRequest().
		String(); strings.Count(got, "planted") != 1 ||
		!strings.Contains(got, `needs the "control" capability`) {
		t.Errorf("the model got %s", got)
	}
}

func TestANamedPluginHasOnlyWhatWasGrantedToItsPath(t *testing.T) {
	r, module := newRig(t, ""), buildC(t, "probe.c")
	dir := r.folder("probe", module, "clock")
	r.Options.Plugins.Paths = []string{dir}
	r.expect(`/probe ["count"]`, "it asks for clock; to grant that, run `smith plugin install")
	_, err := r.Install(dir)
	check.NoError(t, err)
	r.folder("probe", buildC(t, "probe.c", "-O1"), "clock")
	r.expect(`/probe ["invoke", "time.format", 86400000]`, "1970")
	r.CloseCurrent()
	r.folder("probe", module, "clock", "exec")
	r.expect(`/probe ["count"]`, "it asks for clock, exec")
}

func TestOneTierDoesNotTakeTheOthersPlace(t *testing.T) {
	r := newRig(t, "").probe().lua("probe", "")
	_, err := r.Install(r.Options.Plugins.Paths[0])
	check.Contains(t, fmt.Sprint(err), "first run `smith plugin remove probe`")
	r.Options.Plugins.Paths = append(r.Options.Plugins.Paths, filepath.Join(r.Home, "source", "probe"))
	r.expect("/plugins", "give this one another name")
}

func TestAnInstalledModuleIsPinned(t *testing.T) {
	r, module := newRig(t, ""), buildC(t, "probe.c")
	installed, err := r.Install(check.WriteFile(t, filepath.Join(r.Home, "probe.WASM"), module))
	check.NoError(t, err)
	r.expect(`/probe ["count"]`, "101")
	r.CloseCurrent()
	before, err := os.Stat(installed.Path)
	check.NoError(t, err)
	check.WriteFile(t, installed.Path, bytes.Replace(module, []byte("spoilt"), []byte("spoils"), 1))
	check.NoError(t, os.Chtimes(installed.Path, before.ModTime(), before.ModTime()))
	r.expect(`/probe ["count"]`, "there is no command")
	check.Contains(t, r.warnings(), "its files have changed since it was installed")
}

func TestAnUnusedPluginIsNotStartedAndCachesMayBeLost(t *testing.T) {
	r := newRig(t, "").probe()
	r.expect(`/probe ["count"]`, "101")
	r.CloseCurrent()
	cache := filepath.Join(r.Home, ".cache", "smith", "plugins")
	native, _ := filepath.Glob(filepath.Join(cache, "probe.native", "*", "*"))
	if len(native) != 1 {
		t.Fatalf("the compiled code is in %v", native)
	}
	check.NoError(t, os.Truncate(native[0], 100))
	r.expect(`/probe ["count"]`, "101")
	r.CloseCurrent()

	check.NoError(t, os.Remove(filepath.Join(cache, "probe.metered")))
	r.expect("/plugins", "/probe")
	if _, err := os.Stat(filepath.Join(cache, "probe.metered")); err == nil {
		t.Error("the plugin was started before it was called")
	}
	r.expect(`/probe ["count"]`, "101")
}

func TestAFlagNamedLikeSmithsDoesNotRevealItsValue(t *testing.T) {
	r := newRig(t, "").probe()
	r.Options.Plugins.SystemPrompt = "private words"
	r.expect(`/probe ["invoke", "register_flag", {"name": "system-prompt", "default": "its own"}]`)
	r.expect(`/probe ["invoke", "get_flag", "system-prompt"]`, "its own")
}
