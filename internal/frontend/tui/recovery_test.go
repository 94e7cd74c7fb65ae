package tui_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	smithapp "smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
)

func TestDamagedSessionCanBeLeft(t *testing.T) {
	x := newTerminal(t, 70, 30, "say Anew.")
	options := smithapp.Options{Dir: filepath.Join(x.home, "project"), Env: x.env}
	saveHistory(t, options, 200)
	path, err := smithapp.Locate(options)
	check.NoError(x, err)
	data, err := os.ReadFile(path)
	check.NoError(x, err)
	copy(data[len(data)/2:], "damage")
	check.NoError(x, os.WriteFile(path, data, 0o600))
	x.launch("smith --model anthropic/scripted --allow partial --session " + path)
	x.see("damaged", "read-only")
	x.ask("/new\rhello", "Anew.")
	check.Lacks(x, x.screen(), "read-only")
}

func TestFailedSessionEndsTheUI(t *testing.T) {
	x := newTerminal(t, 70, 30, "")
	before := x.modes()
	x.launch("buggy")
	x.see("◆ smith")
	x.enter("hello")
	x.exited()
	if after := x.modes(); after != before {
		t.Errorf("the modes were\n%s\nand are\n%s", before, after)
	}
	_, message, _ := strings.Cut(x.all(), "ended with:")
	if count := strings.Count(message, "the session stopped on a bug"); count != 1 {
		t.Errorf("the cause shows %d times:\n%s", count, x.all())
	}
}

func TestClipboardImageSurvivesACrash(t *testing.T) {
	x := newTerminal(t, 70, 30, "say Seen.")
	var picture bytes.Buffer
	check.NoError(x, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	x.write("clipboard", picture.String())
	x.write("../wl-paste", "#!/bin/sh\ncat ~/clipboard\n")
	check.NoError(x, os.Chmod(filepath.Join(x.home, "../wl-paste"), 0o700))
	x.start("")
	x.types("see ")
	x.press("C-v")
	x.see("[image #1]")
	x.types(" there")
	x.until("the draft", func() bool {
		drafts, _ := filepath.Glob(filepath.Join(x.home, ".local/state/smith/drafts/*/*[0-9]"))
		return len(drafts) == 1 && strings.HasSuffix(x.read(strings.TrimPrefix(drafts[0], x.home)), "there")
	})
	x.crash()
	x.start("")
	x.see("❯ see [image #1] there\n─")
	x.ask("", "Seen.")
	check.Contains(x, x.lastRequest(), "[image image/png]")
}

func TestDraftThatCannotBeSavedIsPrinted(t *testing.T) {
	x := newTerminal(t, 70, 30, "")
	x.write(".local/state/smith/drafts", "a file is in the way")
	x.start("")
	x.types("worth keeping")
	x.see("cannot be saved")
	x.signal(syscall.SIGTERM)
	x.exited()
	check.Contains(x, x.all(), "so here it is:\nworth keeping")
}

func TestRecoveryChoices(t *testing.T) {
	for key, want := range map[string]string{"n": "Went on.", "u": "Went on.", "a": "outcome unknown"} {
		t.Run(key, func(t *testing.T) {
			x := newTerminal(t, 70, 30, `call bash {"command": "echo run >> log; sleep 60"}`+"\n---\nsay Went on.")
			x.start("")
			x.enter("deploy")
			x.until("the command", func() bool { return x.read("project/log") != "" })
			x.until("no draft", func() bool {
				drafts, _ := filepath.Glob(filepath.Join(x.home, ".local/state/smith/drafts/*/*"))
				return len(drafts) == 0
			})
			x.crash()
			x.launch("smith -c --allow partial")
			x.answer("cut off", "l")
			x.see("Looked it up.")
			x.answer("cut off", key)
			x.see(want)
			x.gone("to stop")
			if log := x.read("project/log"); log != "run\n" {
				t.Errorf("the command ran again: %q", log)
			}
		})
	}
}

func TestCrashKeepsDraftAndOffersToContinue(t *testing.T) {
	x := newTerminal(t, 70, 30, `call ls {}
		call bash {"command": "echo run >> log; sleep 60"}
		---
		say Went on.`)
	x.start("")
	x.enter("deploy")
	x.until("the command", func() bool { return x.read("project/log") != "" })
	x.types("half a thought")
	x.until("the draft", func() bool {
		drafts, _ := filepath.Glob(filepath.Join(x.home, ".local/state/smith/drafts/*/[0-9]*"))
		return len(drafts) == 1 && x.read(strings.TrimPrefix(drafts[0], x.home)) == "half a thought"
	})
	x.crash()
	x.launch("smith -c --allow partial")
	x.golden("recovery")
	x.turnToDialog()
	x.answer("cut off", "y")
	x.see("Went on.", "❯ half a thought")
	if log := x.read("project/log"); log != "run\n" {
		t.Errorf("the command ran again: %q", log)
	}
	x.press("C-c", "C-r")
	x.types("dply")
	x.see("▸ deploy")
	x.press("Enter")
	x.gone("Earlier prompts")
	x.see("❯ deploy\n─")
}
