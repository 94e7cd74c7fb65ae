package tui

import (
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/ui"
)

func (a *app) showHelp() {
	var rows [][2]string
	for _, c := range a.commands() {
		rows = append(rows, [2]string{strings.TrimSpace("/" + c.Name + " " + c.ArgumentHint), c.Description})
	}
	a.transcript.Draw(table("Commands", append(rows,
		[2]string{"@path", "Complete a file's path; an image is attached"},
		[2]string{"!command", "Run a command, and show the model its output"},
		[2]string{"!!command", "Run a command, and hide it from the model"},
	)))
}

// keyGroups are the headings of /hotkeys, each with the starts of its actions' names.
func keyGroups() [][2]string {
	return [][2]string{
		{"Sending", "tui.input. app.message. app.interrupt app.tools.background app.history. app.clipboard."},
		{"Model", "app.model. app.thinking."},
		{"Editing", "tui.editor. app.editor."},
		{"Transcript", "tui.altScreen. app.tools. app.agents."},
		{"Lists and questions", "tui.select. app.decision. app.tree."},
		{"Session", "app. tui."},
	}
}

func (a *app) showHotkeys() {
	listed := map[string]bool{}
	for _, group := range keyGroups() {
		var rows [][2]string
		for _, binding := range a.keys.Bindings {
			starts := func(start string) bool { return strings.HasPrefix(binding.Action, start) }
			belongs := slices.ContainsFunc(strings.Fields(group[1]), starts)
			if belongs && len(binding.Keys) > 0 && !listed[binding.Action] {
				listed[binding.Action] = true
				keys := strings.Join(binding.Keys[:min(len(binding.Keys), 2)], ", ")
				rows = append(rows, [2]string{keys, binding.Help})
			}
		}
		a.transcript.Draw(table(group[0], rows))
	}
	var rows [][2]string
	for _, s := range a.plugins.shortcuts {
		rows = append(rows, [2]string{s.Key, s.Description})
	}
	if len(rows) > 0 {
		a.transcript.Draw(table("Plugins", rows))
	}
}

// showsKeys reports whether the editor holds a lone question mark, which asks for the main keys.
func (a *app) showsKeys() bool { return a.composer.Text() == "?" }

// keySummary draws the main keys in groups, as many side by side as fit.
func (a *app) keySummary() []styled.Line {
	if !a.showsKeys() {
		return nil
	}
	hints := a.keys.Hints
	groups := [][]styled.Line{
		keyGroup("Write", hints("tui.input.submit", "send", "tui.input.newLine", "new line", "app.history.search",
			"past prompts", "app.editor.external", "$EDITOR", "app.clipboard.pasteImage", "paste image")),
		keyGroup("While it works", hints("tui.input.submit", "steer", "app.interrupt", "stop", "app.message.followUp",
			"queue", "app.message.dequeue", "unqueue", "app.tools.background", "background")),
		keyGroup("Read", hints("app.tools.expand", "transcript", "tui.altScreen.search", "search",
			"app.thinking.toggle", "thinking", "app.message.copy", "copy answer", "app.agents.open", "sub-agents")),
		keyGroup("Session", hints("app.model.select", "model", "app.model.cycleForward", "next model",
			"app.thinking.cycle", "think more", "app.exit", "exit")+" · /hotkeys all keys"),
	}
	const gap = 3
	column := styled.Widest(slices.Concat(groups...)) + gap
	across := max((a.look().Inner()+gap)/column, 1)
	if across == len(groups)-1 { // The last group would stand alone.
		across--
	}
	var lines []styled.Line
	for band := range slices.Chunk(groups, across) {
		top := len(lines)
		for i, group := range band {
			for row, line := range group {
				if top+row == len(lines) {
					lines = append(lines, nil)
				}
				lines[top+row] = styled.Join(lines[top+row].Pad(i*column), line)
			}
		}
	}
	return styled.Indent(lines, transcriptview.Margin)
}

// keyGroup draws hints under a heading, one a row.
func keyGroup(heading, hints string) []styled.Line {
	var keys, actions []styled.Line
	for hint := range strings.SplitSeq(hints, " · ") {
		key, does, _ := strings.Cut(hint, " ")
		keys, actions = append(keys, styled.In(ui.Accent, key)), append(actions, styled.In(ui.Muted, " "+does))
	}
	lines := []styled.Line{styled.Bold(ui.Default, heading)}
	for i, key := range keys {
		lines = append(lines, styled.Join(key.Pad(styled.Widest(keys)), actions[i]))
	}
	return lines
}

// table returns a function that draws names beside their descriptions.
func table(title string, rows [][2]string) func(transcriptview.Look) []styled.Line {
	return func(look transcriptview.Look) []styled.Line {
		width := look.Inner()
		column := 0 // A name that is wider than this gets a line of its own.
		for _, row := range rows {
			if cells := styled.Width(row[0]) + 2; cells <= width/2 {
				column = max(column, cells)
			}
		}
		lines := []styled.Line{styled.Bold(ui.Default, title)}
		for _, row := range rows {
			name := styled.In(ui.Accent, row[0])
			if name.Width()+2 > column {
				lines = append(lines, styled.Wrap(width, name)...)
				name = nil
			}
			description := styled.Wrap(width-column, styled.In(ui.Muted, row[1]))
			lines = append(lines, styled.Hang(name.Pad(column), description)...)
		}
		return styled.Indent(lines, transcriptview.Margin)
	}
}
