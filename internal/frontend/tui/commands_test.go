package tui_test

import (
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith"
)

func TestEnterSendsAPromptThatALongCommandHoldsBack(t *testing.T) {
	x := newTerminal(t, 70, 30, "say Meanwhile.")
	x.write("long.lua", `return function(smith)
  smith.register_command { name = "long", handler = function() smith.time.sleep(600000) end }
end`)
	x.start("-e ~/long.lua")
	x.enter("/long\rhello")
	x.see("waiting for /long to end", "send now")
	x.press("Enter")
	x.see("Meanwhile.")
	x.gone("waiting for /long")
}

func TestAPickerShowsOnlyOnTheClientThatOpenedIt(t *testing.T) {
	x := newTerminal(t, 70, 30, "say First.")
	x.serve("", "listening")
	x.launch("smith attach --server ~/socket")
	x.see("  scripted")
	x.ask("hello", "First.")
	x.enter("/thinking")
	x.see("Thinking level")

	x.tmux("new-window", "-c", filepath.Join(x.home, "project"), "smith attach -c --server ~/socket")
	x.see("First.")
	if screen := x.screen(); strings.Contains(screen, "Thinking level") {
		t.Errorf("the second client shows the first one's picker:\n%s", screen)
	}
	x.ask("!echo $((6 * 7))nd", "42nd")
	x.tmux("last-window")
	x.enter("high")
	x.see("Thinking is now high.")
}

func TestTheTreeOfAReadOnlySessionCanBeBrowsed(t *testing.T) {
	x := newTerminal(t, 70, 30, "")
	saveHistory(t, smith.Options{Dir: filepath.Join(x.home, "project"), Env: x.env}, 30)
	x.write("full.token", strings.Repeat("f", 32))
	x.write("watch.token", strings.Repeat("w", 32))
	_, address, _ := strings.Cut(
		x.serve("--listen 127.0.0.1:0 --token-file ~/full.token --read-token-file ~/watch.token", "ws://"), "ws://")
	x.launch("smith attach -c --token-file ~/watch.token --server ws://" + strings.Fields(address)[0])
	x.see("answer 30.", "read-only")
	x.enter("/tree")
	x.see("─ Session tree ─", "← here")
	x.types("question 3?")
	x.see("▸ you   question 3?")
	x.press("Enter")
	x.see("cannot move")
}

func TestAPickersKeyBringsThePreviewsOfItsNewOptions(t *testing.T) {
	x := newTerminal(t, 70, 30, "")
	x.write("fruit.lua", `return function(smith)
  local function more() return { options = { { value = "pear", preview = "It is green." } } } end
  smith.register_command { name = "fruit", handler = function() end, pick = function()
    return smith.ui.select { title = "Fruit", options = { { value = "cherry", preview = "It is red." } },
      keys = { { key = "ctrl+t", handler = more } } }
  end }
end`)
	x.start("-e ~/fruit.lua")
	x.enter("/fruit")
	x.see("It is red.")
	x.press("C-t")
	x.see("It is green.")
}
