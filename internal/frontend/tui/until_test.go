package tui_test

import "testing"

func TestUntilShowsEachTryAndCanBeStopped(t *testing.T) {
	x := newTerminal(t, 80, 40, "say all good\n---\ncall bash {\"command\":\"touch ok\"}\n---\nsay fixed\n---\nsay more")
	x.start("")
	x.enter("/until ls ok")
	x.see("each run continues until `ls ok` passes")
	x.enter("go")
	x.see("The check `ls ok` failed with exit code", "fixed", "✓ `ls ok` passed")

	x.enter("/until echo $((6 * 7))nd; tail -f /dev/null")
	x.see("continues until `echo")
	x.enter("again")
	x.see("42nd")
	x.press("Escape")
	x.see("Stopped.")
}
