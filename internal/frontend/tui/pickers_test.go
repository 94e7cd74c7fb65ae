package tui_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func TestTreeForkAndResume(t *testing.T) {
	x := newTerminal(t, 70, 30, "say One.\n---\nsay Two.\n---\nsay Three.\n---\nsay Four.")
	x.start("")
	x.ask("first", "One.")
	x.ask("second", "Two.")
	x.enter("/tree")
	x.see("← here")
	x.press("Up", "L")
	x.enter("turning point")
	x.see("[turning point] second")
	x.press("Enter", "Enter")
	x.see("Moved in the history", "❯ second\n─")
	x.ask(" again", "Three.")
	check.Lacks(x, x.lastRequest(), "Two.")
	x.enter("/tree")
	x.golden("tree")
	x.press("C-l")
	x.see("Session tree: labelled")
	x.gone("smith Three.")
	x.press("Enter", "Down", "Enter")
	x.see("Summary of the branch", "❯ second\n─")
	x.press("C-u")

	x.enter("/fork")
	x.see("Fork before")
	x.press("Enter")
	x.see("Forked before", "❯ first\n─")
	x.press("C-u")
	x.ask("/clear\rfresh", "Four.")
	check.Lacks(x, x.lastRequest(), "user: first")
	check.Lacks(x, x.all(), "One.")
	x.enter("/resume")
	x.see("Sessions")
	x.enter("7 entries")
	x.see("Summary of the branch")
	x.enter("/exit")
	x.see("smith --session")

	x.launch("smith -r")
	x.see("Sessions")
	x.enter("fresh")
	x.see("Four.", "  scripted")
}

func TestSettingsKeysThemesAndTrust(t *testing.T) {
	x := newTerminal(t, 80, 40, "")
	x.write(".config/smith/keybindings.json",
		"\ufeff{\r\n// mine\r\n\"app.model.select\": \"Shift+Alt+M\", \"app.thinking.cycle\": [\"f2\"], "+
			"\"app.interupt\": \"x\", \"app.exit\": \"ctrl+nope\"}")
	x.write(".config/smith/themes/sea.json", `{"base": "light", "colors": {"accent": "#010203"}}`)
	x.write(".config/smith/settings.json", `{"notify": "loud"}`)
	x.write("project/.smith/plugins/hello.lua",
		`return function(smith) smith.register_command { name = "hello", handler = function() return "Hello there." end } end`)
	x.start("--thinking low --models scripted,openai/gpt-5.4", "COLORTERM=truecolor")
	x.see(`"app.interrupt"?`, `"ctrl+nope"`, "settings.json:1:12:", "notify", "loud;")
	x.press("F2", "F2")
	x.see("scripted · high")
	x.press("C-p")
	x.see("  gpt-5.4")
	x.press("M-M")
	x.see("─ Model ─")
	x.enter("scripted")
	x.see("  scripted")
	x.enter("/theme")
	x.enter("sea")
	x.until("the theme", func() bool { return strings.Contains(x.tmux("capture-pane", "-p", "-e"), "38;2;1;2;3") })
	x.write(".config/smith/keybindings.json", testdocs.Example(t, "tui.md", "app.model.select"))
	x.enter("/trust")
	x.answer(".smith/plugins/", "y")
	x.see("Reloaded.")
	x.ask("/hello", "Hello there.")
	x.press("F2")
	x.see("─ Model ─")
	x.press("C-c")
	x.enter("/settings")
	x.enter("screen")
	x.until("the full screen", func() bool { return x.format("#{alternate_on}") == "1" })
	check.Contains(x, x.read(".config/smith/settings.json"), `"sea"`, `"fullscreen"`, `"loud"`)
}

// saveHistory makes a session in which question n gets answer n.
func saveHistory(t testing.TB, options smith.Options, questions int) {
	s, err := smith.Open(context.Background(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var entries []session.Entry
	for n := 1; n <= questions; n++ {
		entries = append(entries, session.Entry{Message: llm.TextMessage(llm.User, fmt.Sprintf("question %d?", n))},
			session.Entry{Message: llm.TextMessage(llm.Assistant, fmt.Sprintf("answer %d.", n))})
		if n%50 == 0 || n == questions {
			if _, err := s.Submit(
				context.Background(),
				session.Submission{Action: &session.Action{Kind: session.Append, Entries: entries}},
			); err != nil {
				t.Fatal(err)
			}
			entries = nil
		}
	}
}

func TestFullScreenPagesAndSearches(t *testing.T) {
	x := newTerminal(t, 60, 20, "say The latest.")
	saveHistory(t, smith.Options{Dir: filepath.Join(x.home, "project"), Env: x.env}, 200)
	x.start("-c --tui-mode fullscreen")
	x.see("answer 200.")
	x.press("C-s")
	x.types("ANSWER 7.")
	x.golden("search")
	x.press("Enter")
	x.see("no more matches")
	x.press("C-c", "C-Home")
	x.see("◆ smith", "question 1?", "more below")
	x.press("NPage")
	x.gone("question 1?")
	x.types(strings.Repeat("\x1b[<64;5;5M", 6)) // the wheel, turned up
	x.see("question 1?")
	x.ask("next", "The latest.")
	x.press("C-d")
	x.see("smith --session", "The latest.")
}

func TestAPluginsCommandHasAPicker(t *testing.T) {
	x := newTerminal(t, 70, 30, "")
	x.write("tone.lua", testdocs.Example(t, "plugins.md", `name = "tone"`))
	x.start("-e ~/tone.lua")
	x.enter("/tone\rform") // The keys after the command wait for its list.
	x.see("The tone is formal.")
	x.enter("/tone")
	x.see("▸ ✓ formal", "ctrl+t add")
	x.enter("\x14dry")
	x.see("▸   dry", "✓ formal")
	x.press("Enter")
	x.see("The tone is dry.")
	x.enter("/tone")
	x.see("▸ ✓ dry")
	x.press("Escape")
	x.gone("─ Tone ─")
	x.ask("/tone playful", "The tone is playful.")
	if count := strings.Count(x.all(), "The tone is"); count != 3 {
		t.Errorf("the command ran %d times, and one of its four uses was cancelled", count)
	}
}

func TestAPickerThatHangsOrFailsLeavesTheKeyboardUsable(t *testing.T) {
	x := newTerminal(t, 70, 30, "")
	x.write("bad.lua", `return function(smith)
  local function command(name, pick)
    smith.register_command { name = name, pick = pick, handler = function() return "It ran." end }
  end
  command("slow", function() smith.ui.notify("Started.") smith.time.sleep(600000) end)
  command("broken", function() return nil, "nothing to pick" end)
end`)
	x.start("-e ~/bad.lua")
	x.enter("/slow")
	x.see("Started.")
	x.press("C-c")
	x.types("/broken\rmy draft")
	x.see("nothing to pick", "❯ my draft")
	check.Lacks(x, x.all(), "It ran.")
}

func TestTheThinkingPickerOpensWhileTheAgentWorks(t *testing.T) {
	x := newTerminal(t, 70, 30, `call bash {"command": "sleep 60"}`)
	x.start("--thinking low")
	x.enter("wait")
	x.see("sleep 60")
	x.enter("/thinking")
	x.see("▸ ✓ low", "to stop")
	x.enter("medium")
	x.see("scripted · medium", "to stop")
}
