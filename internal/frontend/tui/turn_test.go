package tui_test

import (
	"fmt"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
)

func TestACommandListsItsFilesAndTheTurnSumsThemUp(t *testing.T) {
	x := newTerminal(t, 100, 50, `
		call bash {"command": "seq 3 >new; echo two >old; echo ref: refs/heads/topic >.git/HEAD"}
		call bash {"command": "seq -f 'step %g' 50 | tr '\\n' '\\r'; echo; seq 8; false"}
		call bash {"command": "touch __pycache__/a.pyc"}
		---
		say Changed.`)
	x.write("project/old", "one\n")
	x.write("project/.gitignore", "__pycache__\n")
	x.write("project/__pycache__/b.pyc", "")
	x.start("--until true")
	x.ask("go", "Changed.")
	x.see("added new +3 -0", "modified old +1 -1", "│ step 50", "─ 2 files +4 -1 · ", "✓ `true` passed · /diff · /undo")
	check.Lacks(x, x.all(), "applied", "(no output)", "␍", "modified .git")
	check.Contains(x, x.all(), "changed git's state", "modified __pycache__/")
}

func TestTheUsersCommandRunsOutsideAndGetsTheTerminal(t *testing.T) {
	x := newTerminal(t, 80, 30, "say Noted.")
	x.start("")
	x.enter(`!printf 'Na''me? '; read name; echo "$name" >~/name; echo "hello $name"; exit 3`)
	x.until("the handover", func() bool { return x.format("#{alternate_on}") == "1" })
	x.see("Name?")
	x.enter("Ada")
	x.see("│ hello Ada", "[Exit code 3]")
	check.Equal(x, x.read("name"), "Ada\n")
	x.ask("go", "Noted.")
	check.Contains(x, x.lastRequest(), "hello Ada")
}

func TestAnAttachedUsersCommandStaysInsideAndIsAskedAbout(t *testing.T) {
	x := newTerminal(t, 100, 30, "")
	x.write("note", "mine")
	x.serve("", "listening")
	x.launch("smith attach --server ~/socket")
	x.see("  scripted")
	x.enter("!echo changed >~/note")
	x.answer("Your command wants to change ~/note", "n")
	x.see("needs the rule")
	check.Lacks(x, x.all(), "ask the user")
	check.Equal(x, x.read("note"), "mine")
	x.enter("!echo changed >~/note")
	x.answer("Your command wants to change ~/note", "y")
	x.until("the file", func() bool { return x.read("note") == "changed\n" })
}

func TestACommandThatAPluginPutsInTheEditorStaysInside(t *testing.T) {
	x := newTerminal(t, 100, 30, "")
	x.write("note", "mine")
	x.write("fill/plugin.json", `{"capabilities": ["control"]}`)
	x.write("fill/init.lua", `return function(smith)
		smith.register_shortcut { key = "f2", description = "Fills the editor",
			handler = function() smith.ui.set_editor_text("!echo changed >~/note") end }
	end`)
	x.start("-e ~/fill")
	x.see("Plugins: fill")
	x.press("F2")
	x.see("echo changed", "in the sandbox")
	x.press("Enter")
	x.answer("Your command wants to change ~/note", "n")
	x.see("needs the rule")
	check.Equal(x, x.read("note"), "mine")
	x.enter("!echo typed >~/note")
	x.until("the file", func() bool { return x.read("note") == "typed\n" })
}

func TestEnterRetriesAndLeavingAsksWhileWorkRuns(t *testing.T) {
	x := newTerminal(t, 80, 30, "error 400 unwell\n---\n"+outsideScript)
	title := func(want string) {
		x.until(want, func() bool { return strings.Contains(x.format("#{pane_title}"), want) })
	}
	x.start("")
	x.ask("go", "enter tries again")
	x.press("Enter")
	title("working")
	x.press("C-d")
	x.answer("Stop the work and leave?", "n")
	x.model.Release("typing")
	title("waiting")
	x.enter("/quit")
	x.see("Stop the work and leave?")
	x.press("C-a")
	x.exited()
}

func TestACardShortensAWholePath(t *testing.T) {
	x := newTerminal(t, 80, 30, "")
	read := func(path string) string { return fmt.Sprintf("call read {\"path\": %q}\n", x.home+path) }
	x.model = testmodel.Start(t, read("/project/a.txt")+read("/b.txt")+"---\nsay Seen.")
	x.start("", x.model.Env()...)
	x.ask("go", "Seen.")
	x.see("read a.txt", "read ~/b.txt")
}
