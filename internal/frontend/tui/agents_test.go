package tui_test

import (
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestFailedChildShowsOnce(t *testing.T) {
	x := newTerminal(t, 120, 30, `call agent {"prompt":"Look around"}`+"\n---\nerror 400 unwell\n---\nsay It failed.")
	x.start("")
	x.ask("go", "It failed.")
	if all := x.all(); strings.Count(all, "unwell") != 1 {
		t.Errorf("the error should show once:\n%s", all)
	}
}

func TestASubAgentsTurnOffersNoUndo(t *testing.T) {
	x := newTerminal(t, 80, 30, `call agent {"prompt":"Note it"}`+"\n---\n"+
		`call write {"path":"note","content":"a"}`+"\n---\nsay Noted.\n---\nsay All done.")
	x.start("")
	x.ask("go", "/undo")
	x.press("M-a")
	x.see("Sub-agent note-it · ended", "Noted.", "─ note +1 -0")
	check.Lacks(x, x.screen(), "/undo") // It would take back the parent's whole turn.
}

func TestChildrenShowTheirWorkAndJobsLeaveTheAgentIdle(t *testing.T) {
	x := newTerminal(t, 80, 40, `
		call plan {"plan":"1. Start the **server**\n2. Look around"}
		---
		call bash {"command":"sleep 600","background":true}
		call agent {"prompt":"Look around"}
		---
		call ls {"path":"."}
		call bash {"command":"true","allow":["port:4321"]}
		---
		say The place is empty.
		---
		say All set.`)
	x.start("--allow partial")
	x.enter("/plan")
	x.see("plan mode ·")
	x.enter("go")
	x.see("● plan 1. Start the server") // The tool and its renderer came with the command.
	x.answer("Accept this plan?", "y")
	x.see("ls .", "Rule: port:4321")
	x.answer("The sub-agent look-around wants to use the local port 4321", "n")
	x.see("The place is empty.", "All set.")
	x.gone("plan mode ·")
	x.see("1 job: sleep 600")
	x.enter("/jobs")
	x.see("(running): sleep 600")
}

func TestAKeyMovesACommandToTheBackgroundAndItsEndWakesTheModel(t *testing.T) {
	x := newTerminal(t, 80, 40, `
		call bash {"command":"mkfifo gate; echo $((6*7)) begun; cat gate"}
		---
		say Meanwhile, hello.
		---
		say It is built.`)
	x.start("--allow partial")
	x.enter("go")
	x.see("42 begun")
	x.press("C-b")
	x.see("Meanwhile, hello.")
	x.enter("!echo >gate")
	x.see("It is built.")
}
