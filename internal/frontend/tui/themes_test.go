package tui_test

import (
	"regexp"
	"testing"
)

func TestSixteenColoursOnWhiteAreDarkOnes(t *testing.T) {
	x := newTerminal(t, 80, 30, `call write {"path": "a.go", "content": "var a int = len(\"b\") + 1\n"}`+
		"\n---\nsay \"It has `a` now.\"")
	x.tmux("set", "-g", "window-style", "bg=#ffffff")
	x.start("", "TERM=xterm", "COLORTERM=")
	x.ask("go", "/undo")
	screen := x.tmux("capture-pane", "-p", "-e", "-S", "-")
	faint, blue := regexp.MustCompile(`[\[;](3[236]|9[1-7])m`), regexp.MustCompile(`34m◆`)
	if faint.MatchString(screen) || !blue.MatchString(screen) {
		t.Errorf("got %q", screen)
	}
}
