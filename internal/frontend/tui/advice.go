package tui

import "strings"

// notice shows a message of the session's or of a job's. Advice that names a
// shell command names the slash command that does the same, where that works.
func (a *app) notice(level, text string) {
	if !a.options.Attached {
		text = strings.ReplaceAll(text, "/login, or `smith auth login", "`smith auth login")
		parts := strings.Split(text, "`")
		text = parts[0]
		for i := 1; i < len(parts); i++ {
			if command := slashCommandFor(parts[i]); command != "" && i+1 < len(parts) {
				i++
				text += command + parts[i]
			} else {
				text += "`" + parts[i]
			}
		}
	}
	a.transcript.Notice(level, text)
}

func slashCommandFor(shell string) string {
	if name, found := strings.CutPrefix(shell, "smith auth login "); found {
		return "/login " + name
	}
	return map[string]string{
		"smith auth login": "/login", "smith auth status --all": "/login", "smith trust": "/trust",
		"smith --list-models": "/model",
	}[shell]
}
