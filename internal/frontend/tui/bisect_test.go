package tui_test

import (
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestBisectOffersTheRevertBelowALongDiff(t *testing.T) {
	x := newTerminal(t, 80, 24, `call bash {"command":"seq 300 >value"}`+"\n---\nsay changed")
	x.write("project/value", "good\n")
	x.start("")
	x.ask("go", "changed")
	x.enter("/bisect grep good value")
	x.see("Step 1 of 1 broke")
	x.answer("Revert this call alone?", "y")
	x.see("/undo takes this back")
	check.Equal(t, x.read("project/value"), "good\n", "the file")
}

func TestCtrlBMovesACommandWhoseEndWakesTheModel(t *testing.T) {
	x := newTerminal(t, 80, 40, `call bash {"command":"mkfifo gate; echo $((6*7))nd; cat gate"}`+
		"\n---\nsay moved on\n---\nwhen has ended\nsay woken")
	x.start("")
	x.enter("go")
	x.see("42nd")
	x.press("C-b")
	x.see("moved on")
	x.gone("to stop")
	x.enter("!echo open >gate")
	x.see("woken")
}
