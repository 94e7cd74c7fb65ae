package tui_test

import (
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestSubAgentsOpenDuringAndAfterTheirWorkWhenAttached(t *testing.T) {
	x := newTerminal(t, 80, 30, `
		call agent {"prompt":"Count the files","name":"File counter"}
		call agent {"prompt":"Read the notes, please"}
		---
		when Count the files
		call ls {"path":"."}
		---
		when Read the notes
		say Milk so far
		gate notes
		say " and eggs."
		---
		when notes.txt
		say There is one.
		---
		say Both are back.`)
	x.write("project/notes.txt", "")
	x.serve("", "listening")
	x.launch("smith attach --server ~/socket")
	x.see("  scripted")
	x.enter("go")
	x.see("✓ agent file-counter: Count", "alt+a opens read-the-notes")
	x.until("both to begin", func() bool { return len(x.model.Requests()) == 4 })
	x.press("M-a")
	x.see("─ Sub-agents ─", "working · Read the notes")
	x.press("Enter")
	x.see("Sub-agent read-the-notes · working", "Milk so far")
	x.model.Release("notes")
	x.see("Milk so far and eggs.", "read-the-notes · ended")
	x.press("Right")
	x.see("Sub-agent file-counter · ended", "✓ ls .", "There is one.")
	check.Lacks(x, x.screen(), "Milk")
	x.press("Escape")
	x.see("Both are back.")
	x.gone("alt+a")
	check.Equal(x, strings.Count(x.all(), "Both are back."), 1)
}

func TestWhatIsLoadedIsNamedAndTheUsersOwnThingsWork(t *testing.T) {
	x := newTerminal(t, 80, 40, "say Helped.\n---\n"+`call bash {"command":"echo a >out.txt"}`+"\n"+
		`call write {"path":"~/far.txt","content":"far"}`+"\n---\nsay Written.")
	x.write("project/AGENTS.md", "Be kind.")
	x.write("project/.claude/commands/help.md", "Lend a hand.")
	x.write("project/.claude/settings.json",
		`{"hooks":{"PreCompact":[{"hooks":[{"type":"command","command":"true"}]}]}}`)
	x.write("project/.smith/settings.json", `{"shellCommandPrefix":"WHO=project"}`)
	x.write(".config/smith/skills/tidy/SKILL.md", "---\ndescription: Tidies up\n---\nTidy.")
	x.write(".config/smith/plugins/mine.lua", "return function() end")
	x.write(".config/smith/mcp.json", `{"mcpServers":{"docs":{"command":"true"}}}`)
	x.write(".config/smith/settings.json", `{"shellCommandPrefix":"WHO=user","permissions":{"ask":["write"]}}`)
	x.start("--approve")
	x.see("Instructions: AGENTS.md", "Skills (1): tidy", "Plugins: mine", "MCP servers: docs", "Hooks: PreCompact",
		"yours is /custom:help")
	x.ask("/custom:help", "Helped.")
	check.Contains(x, x.lastRequest(), "Lend a hand.")
	x.ask("!echo from-$WHO", "from-user")

	x.enter("write")
	x.answer("smith wants to change out.txt", "n")
	x.answer("smith wants to change ~/far.txt", "y")
	x.see("Written.") // There was no second question.
	check.Equal(x, x.read("far.txt"), "far")
}
