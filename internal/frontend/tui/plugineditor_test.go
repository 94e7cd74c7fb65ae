package tui_test

import (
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
	x.start("-e " + example("changes"))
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
