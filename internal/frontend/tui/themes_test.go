package tui_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestSixteenColoursOnWhiteAreDarkOnes(t *testing.T) {
	x := newTerminal(t, 80, 30, `call write {"path": "a.go", "content": "var a int = len(\"b\") + 1\n"}`+
		"\n---\nsay \"It has `a` now.\"")
	x.tmux("set", "-g", "window-style", "bg=#ffffff")
	x.start("", "TERM=xterm", "COLORTERM=")
	coloured := func() string { return x.tmux("capture-pane", "-p", "-e") }
	x.until("a blue prompt", func() bool { return strings.Contains(coloured(), "34m❯") })
	x.ask("go", "/undo")
	_, screen, _ := strings.Cut(coloured(), "❯")
	if regexp.MustCompile(`[\[;](3[236]|9[1-7])m`).MatchString(screen) {
		t.Errorf("got %q", screen)
	}
}
