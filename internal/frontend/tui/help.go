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

// keySummary draws the main keys while the editor holds a lone question mark.
func (a *app) keySummary() []styled.Line {
	if a.composer.Text() != "?" {
		return nil
	}
	hints := a.keys.Hints
	groups := [][2]string{
		{"Write", hints("tui.input.submit", "send", "tui.input.newLine", "new line", "app.history.search",
			"earlier prompts", "app.editor.external", "$EDITOR", "app.clipboard.pasteImage", "image")},
		{"Steer", hints("app.interrupt", "stop", "app.message.followUp", "queue", "app.message.dequeue", "unqueue",
			"app.tools.background", "background")},
		{"Model", hints("app.model.select", "choose", "app.model.cycleForward", "next", "app.thinking.cycle",
			"thinking")},
		{"Read", hints("app.tools.expand", "transcript", "tui.altScreen.search", "search", "app.message.copy",
			"copy answer", "app.agents.open", "sub-agents")},
		{"More", hints("app.exit", "exit") + " · /hotkeys all keys · /help commands"},
	}
	const column = 7
	var lines []styled.Line
	for _, group := range groups {
		var rows []styled.Line
		for hint := range strings.SplitSeq(group[1], " · ") {
			key, does, _ := strings.Cut(hint, " ")
			item := styled.Join(styled.In(ui.Accent, key), styled.In(ui.Muted, " "+does+"  "))
			if last := len(rows) - 1; last >= 0 && column+rows[last].Width()+item.Width() <= a.look().Inner() {
				rows[last] = styled.Join(rows[last], item)
			} else {
				rows = append(rows, item)
			}
		}
		lines = append(lines, styled.Hang(styled.Bold(ui.Default, group[0]).Pad(column), rows)...)
	}
	return styled.Indent(lines, transcriptview.Margin)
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
