package tui_test

import (
	"path/filepath"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestAPromptTypedDuringASlowSwitchGoesToTheNextSession(t *testing.T) {
	x := newTerminal(t, 70, 30, "say Old answer.\n---\nsummary\ngate slow\nsay brief\n---\nsay New answer.")
	x.write("slow/plugin.json", `{"name": "slow", "capabilities": ["model"]}`)
	x.write("slow/init.lua", `return function(smith)
	  smith.register_command { name = "slow", handler = function(_, ctx)
	    assert(smith.model.complete { prompt = "take your time" })
	    assert(ctx.new_session())
	  end }
	end`)
	x.start("-e " + filepath.Join(x.home, "slow"))
	x.ask("old prompt", "Old answer.")
	x.enter("/slow\rnew prompt")
	x.see("waiting for /slow to end")
	x.model.Release("slow")
	x.see("New answer.")
	check.Contains(x, x.lastRequest(), "new prompt")
	check.Lacks(x, x.lastRequest(), "old prompt")
}
