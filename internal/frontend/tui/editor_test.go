package tui_test

import (
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestTheEditorSendsOnlyWhatWasMeant(t *testing.T) {
	x := newTerminal(t, 70, 40, "say One.\n---\nsay Two.\n---\nsay Three.")
	x.tmux("pipe-pane", "cat > "+x.home+"/output")
	x.start("")
	x.see("ctrl+j new line")
	x.ask("first", "One.")
	x.ask("look in src", "Two.")

	x.press("Up", "Up")
	x.see("❯ first\n─")
	x.press("C-c", "Up")
	x.see("❯ look in src\n─")
	x.press("C-u")

	x.enter("/")
	x.see("choose a command", "❯ /\n")
	x.press("C-u")

	x.enter("/undo")
	x.see("❯ look in src\n─")
	x.enter("/redo")
	x.see("Redid", "❯ Ask for anything")
	x.enter("/undo")
	x.see("❯ look in src\n─")
	x.types("/re")
	x.see("❯ /re\n")
	x.ask("pl", "Three.")
	check.Contains(x, x.lastRequest(), "look in src/repl")
	check.Equal(x, len(x.model.Requests()), 3)

	// VTE takes a row that was erased whole for a full one, and doubles it when the window narrows.
	check.Contains(x, x.read("output"), "\r\x1b[K")
	check.Lacks(x, x.read("output"), "\x1b[2K")
}
