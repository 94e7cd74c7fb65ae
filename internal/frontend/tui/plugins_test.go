package tui_test

import (
	"path/filepath"
	"slices"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestExamples(t *testing.T) {
	x := newTerminal(t, 70, 30, "call ls {}\n---\nsay Listed.")
	x.start(
		"--exclude-tools agent,apply_patch,ask,code,fetch,job,load_plugin,tool_search -e " + example(
			"footer.lua",
		) + " -e " + example(
			"snippets.lua",
		) + " -e " + example("tool-switches.lua"),
	)
	x.see("scripted | on main", "tool calls: 0")
	x.enter("/switches")
	x.see("▸ [x] bash")
	x.press("Space", "Down", "Space")
	x.see("  [ ] bash", "▸ [ ] ")
	x.press("Enter")
	x.see("Active tools: ")
	x.types("List. ;sm")
	x.see("▸ ;small")
	x.press("Tab")
	x.ask("", "Listed.")
	x.see("tool calls: 1")
	check.Contains(x, x.lastRequest(), "user: List. Make the smallest change that works.")
	if tools := x.model.Requests()[0].Tools; slices.Contains(tools, "bash") || !slices.Contains(tools, "read") {
		t.Errorf("the tools are %v", tools)
	}
}

func (x *terminal) plugin(name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	check.NoError(x, err)
	return "-e " + path
}

func TestDialogsAndDisplays(t *testing.T) {
	x := newTerminal(t, 70, 30, "")
	x.start(x.plugin("dialogs.lua"))
	x.enter("/interview")
	x.see("Which change?")
	x.types("sec")
	x.golden("preview")
	x.press("Enter")
	x.answer("Sure?", "n")
	x.see("your name")
	x.enter("Ada")
	x.see("❯ line one")
	x.press("C-j")
	x.enter("two")
	x.see("second false Ada line one\n  two")
	x.enter("/hurry")
	x.see("answer: nil")

	x.types("my draft")
	x.press("F5")
	x.golden("displays")
	check.Contains(x, x.format("#{pane_title}"), "A title")
	x.types("!x!y")
	x.see("❯ MY DRAFT in lightxy")
}

func TestLayoutAndRenderers(t *testing.T) {
	x := newTerminal(t, 70, 30, "call quick {\"n\": 3}\ncall stuck {}\n---\nsay Both ran.")
	x.start(x.plugin("renderers.lua"))
	x.enter("/badge")
	x.see("★ gold")
	x.enter("go")
	x.see("3 apples")
	x.types("still typing")
	x.golden("renderers")
}

func TestAPluginSuppliesAPairOfThemes(t *testing.T) {
	x := newTerminal(t, 70, 20, "")
	x.write("paints/night.json",
		`{"name": "night", "vars": {"ink": "#010203"}, "colors": {"accent": "ink", "userMessageBg": ""}}`)
	x.write("paints/day.json", `{"base": "light"}`)
	x.write("paints.lua",
		`return function(smith) smith.on("resources_discover", function() return { theme_paths = { "~/paints" } } end) end`)
	x.start("-e ~/paints.lua --use-theme day/night", "COLORTERM=truecolor")
	check.Contains(x, x.tmux("capture-pane", "-p", "-e"), "38;2;1;2;3")
	check.Lacks(x, x.screen(), "no theme")
}
