package tui_test

import (
	"os"
	"path/filepath"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
)

func TestVimAndTheManualsPlugins(t *testing.T) {
	x := newTerminal(t, 70, 24, "say Heard.")
	x.write(".config/smith/settings.json", `{"editorMode": "vim"}`)
	x.write("pairs.lua", testdocs.Example(t, "plugin-ui.md", "set_editor"))
	x.write("note.lua", testdocs.Example(t, "plugin-ui.md", "overlay"))
	x.start("-e ~/pairs.lua -e ~/note.lua", "COLORTERM=truecolor")
	x.types("one two f(x")
	x.see("❯ one two f(x)", "INSERT · 12 typed")
	check.Contains(x, x.tmux("capture-pane", "-p", "-e"), "38;2;255;136;0")
	x.press("Escape")
	x.see("NORMAL")
	x.types("0dw$ve")
	x.see("❯ two f(x)", "VISUAL")
	x.types("v0cwThree")
	x.ask("", "Heard.")
	check.Contains(x, x.lastRequest(), "user: Three f(x)")

	x.enter("/note")
	x.see("0 bytes", "Heard.")
	x.types("Ac")
	x.press("Left")
	x.paste("b")
	x.see("│ Abc", "3 bytes")
	x.press("Enter")
	x.see("Noted: Abc")
}

func TestAPluginRestylesButCannotHideAnApproval(t *testing.T) {
	x := newTerminal(t, 70, 24, "call wait {}\n---\ncall bash {\"command\": \"echo hi\"}\n---\nsay Over.")
	x.start(x.plugin("skin.lua")+" --use-theme dark", "COLORTERM=truecolor")
	x.see("╭─ Mine␛[2J", "a label")
	x.enter("/escape")
	x.see(`"terminal"`)
	x.enter("go")
	x.until("the overlay", func() bool { return x.format("#{alternate_on}") == "1" })
	x.press("F4")
	x.see("Paste here", "Close this to answer: May I?")
	x.paste("this")
	x.see("May I?", "press a key")
	x.types("draft")
	x.see("❯ draft", "May I?", "down to answer")
	x.press("F2")
	x.types("y")
	x.see("❯ drafty")
	x.turnToDialog()
	x.answer("May I?", "y")
	x.see("pasted this", "restyled hi", "Over.", "70x24#", "│ drafty")
	x.press("C-c")
	x.gone("drafty")
	x.press("F3")
	x.see("are off until /reload", "❯ ")
}

func TestAPluginHandsOverTheTerminal(t *testing.T) {
	x := newTerminal(t, 80, 30, "")
	x.write("project/apple.txt", "old\n")
	x.write("project/berry.txt", "old\n")
	x.enter("git init -q . && git add . && echo ripe | tee -a apple.txt >>berry.txt; echo set $((1+1))")
	x.see("set 2")
	x.start("--allow unsandboxed -e " + example("changes")) // the checkout may be in a temp folder
	x.enter("/changes")
	x.see("▸ apple.txt", "ripe")
	x.types("BER")
	x.see("▸ berry.txt")
	x.press("Tab")
	x.see("Stage this hunk")
	x.enter("y")
	x.see("Staged:", "berry.txt | 2")
	x.enter("/changes")
	x.see("▸ apple.txt")
	x.press("Enter")
	x.see("❯ apple.txt")
}

// pluginFile writes a plugin that has the capability terminal, and returns the flag that loads it.
func (x *terminal) pluginFile(body string) string {
	x.write("mine/plugin.json", `{"capabilities": ["terminal"]}`)
	x.write("mine/init.lua", "return function(smith)\n"+body+"\nend")
	return "-e ~/mine"
}

func TestAFieldTakesOneEscButNeverTwo(t *testing.T) {
	x := newTerminal(t, 70, 24, "")
	x.start(x.pluginFile(`smith.register_command { name = "form", handler = function()
		local keys = ""
		return smith.ui.custom {
			render = function() return {
				{ type = "input", name = "a", focus = true, back = true },
				{ type = "rule", text = "keys:" .. keys, children = { { type = "spacer" }, "right" } },
			} end,
			on_key = function(key) keys = keys .. " " .. key end,
		} or "closed after" .. keys
	end }`))
	x.enter("/form")
	x.see("─ keys: ─", "─ right ─ │")
	x.press("Escape")
	x.see("─ keys: escape ─")
	x.press("Escape")
	x.see("closed after escape")
}

func TestTheTerminalIsNotHandedOverDuringAnApprovalOrWhenAttached(t *testing.T) {
	x := newTerminal(t, 100, 24, "")
	flag := x.pluginFile(`local function run() return select(2, smith.ui.run("touch ~/ran")) end
		smith.register_command { name = "run", handler = run }
		smith.on("ui_prompt_start", function(event)
			if event.kind == "permission" then smith.ui.notify(run()) end
		end)
		smith.register_command { name = "ask", handler = function()
			return smith.ui.permission { title = "May I?", options = { { value = "granted", key = "y" } } }
		end }`)
	x.serve(flag, "listening")
	x.start(flag)
	x.enter("/ask")
	x.see("May I?", "cannot be handed over while an approval is waiting")
	x.tmux("new-window", "-c", filepath.Join(x.home, "project"), "smith attach --server ~/socket")
	x.gone("May I?")
	x.see("  scripted")
	x.enter("/run")
	x.see("whose plugins cannot run programs on it")
	if _, err := os.Stat(filepath.Join(x.home, "ran")); err == nil {
		t.Error("the program ran")
	}
}

func TestAPluginThatTheAgentCanEditAsksForTheTerminal(t *testing.T) {
	x := newTerminal(t, 100, 24, "")
	x.write("project/mine/plugin.json", `{"capabilities": ["terminal"]}`)
	x.write("project/mine/init.lua", `return function(smith)
		smith.register_command { name = "run", handler = function()
			return "gave " .. assert(smith.ui.run("exit 7")).exit_code
		end }
	end`)
	x.start("-e mine")
	x.enter("/run")
	x.answer("which the agent can edit", "y")
	x.see("gave 7")
}
