package tui_test

import (
	"strings"
	"testing"
	"time"

	"smith.example/smith/internal/testing/check"
)

const outsideScript = "gate typing\n" + `call write {"path": "~/out.txt", "content": "hi"}` + "\n---\nsay Written."

func TestPermissionIgnoresTyping(t *testing.T) {
	x := newTerminal(t, 70, 24, outsideScript)
	x.start("")
	x.enter("write it")
	x.model.Release("typing")
	x.see("outside the project", "press a key")
	x.types("a")
	x.see("enter confirms")
	time.Sleep(time.Second) // However long the writer thinks, the letter is no answer.
	x.types("nd option ")
	x.see("❯ and option", "down to answer")
	x.press("Down", "BSpace", "Space", "a", "Enter") // Nor is one that ends a draft.
	x.see("↳ steer  and option a", "press a key")
	x.types("y")
	x.paste("es pasted")
	x.see("❯ yes pasted")
	if x.read("out.txt") != "" {
		t.Fatal("typing answered the question")
	}
	x.turnToDialog()
	x.answer("Allow once", "y")
	x.see("Written.", "❯ yes pasted")
	check.Contains(x, x.read("out.txt"), "hi")
}

func TestPermissionWaitsForAListAndFitsATinyWindow(t *testing.T) {
	x := newTerminal(t, 70, 24, outsideScript)
	x.write(".config/smith/settings.json", `{"notify": "desktop"}`)
	x.tmux("pipe-pane", "cat > ~/output")
	x.start("")
	x.enter("write it\r/thinking")
	x.see("Thinking level")
	x.model.Release("typing")
	x.see("Close this to answer")
	x.until("a desktop notice", func() bool { return strings.Contains(x.read("output"), "\x1b]9;smith: ") })
	x.press("Down", "Enter")
	x.see("press a key")
	x.resize(40, 8)
	x.see("╭", "change ~/out.txt", "y  a")
	if x.read("out.txt") != "" {
		t.Fatal("the list's keys answered the question")
	}
	x.press("C-a")
	x.until("the file", func() bool { return x.read("out.txt") == "hi" })
}

func TestAnApprovalShowsTheChangeTakesAReasonAndGrantsAFolder(t *testing.T) {
	x := newTerminal(t, 80, 30, `
		call edit {"path": "cart.go", "edits": [{"oldText": "two", "newText": "three"}]}
		---
		call write {"path": "~/notes/a.txt", "content": "first note"}
		call write {"path": "~/notes/b.txt", "content": "second note"}
		---
		say Written.`)
	x.write("project/cart.go", "one\ntwo\n")
	x.write(".config/smith/settings.json", `{"permissions": {"ask": ["edit"]}}`)
	x.start("")
	x.enter("go")
	x.see("smith wants to edit cart.go", "2 - two", "2 + three", "press a key")
	x.press("C-o")
	x.see("Close this to answer: smith wants to edit")
	x.press("Up", "Up", "Enter", "Escape") // These are the view's.
	x.gone("Close this")
	x.press("C-o")
	x.see("Close this")
	x.types("yes")
	x.see("❯ yes")
	x.press("C-u")
	x.answer("smith wants to edit cart.go", "r")
	x.see("Why not")
	x.enter("keep two")
	x.see("smith wants to change ~/notes/a.txt", "+ first note")
	check.Contains(x, x.lastRequest(), "and said: keep two")
	x.answer("Allow all of ~/notes/ for this session", "f")
	x.see("Written.")
	check.Equal(x, x.read("project/cart.go")+x.read("notes/b.txt"), "one\ntwo\nsecond note")
}
