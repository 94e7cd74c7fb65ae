package tui

import (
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

func (a *app) showHotkeys() {
	var rows [][2]string
	for _, binding := range a.keys.Bindings {
		if len(binding.Keys) > 0 {
			rows = append(rows, [2]string{strings.Join(binding.Keys[:min(len(binding.Keys), 2)], ", "), binding.Help})
		}
	}
	for _, s := range a.plugins.shortcuts {
		rows = append(rows, [2]string{s.Key, s.Description})
	}
	a.transcript.Draw(table("Keys", rows))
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
