package testrig

import (
	"path/filepath"
	"testing"

	"smith.example/smith/internal/testing/check"
)

// LateScript answers a prompt, and then the one that [LatePlugin] sends.
const LateScript = "say first\n---\nwhen once more\nsay second"

// LatePlugin returns the folder of a plugin that sends one more prompt as the first run ends.
func LatePlugin(t testing.TB) string {
	dir := filepath.Join(t.TempDir(), "late")
	check.WriteFile(t, filepath.Join(dir, "plugin.json"), `{"capabilities": ["control"]}`)
	check.WriteFile(t, filepath.Join(dir, "init.lua"), `return function(smith)
  local sent = false
  smith.on("agent_end", function()
    if not sent then
      sent = true
      smith.send_user_message("once more")
    end
  end)
end`)
	return dir
}
