package tui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

// command is a slash command: a plugin's, or a local one, which needs the terminal.
type command struct {
	Name, Description, ArgumentHint string

	run func(args string)
}

func (a *app) localCommands() []command {
	noArgs := func(fn func()) func(string) { return func(string) { fn() } }
	quit := noArgs(a.quit)
	unlessAttached := func(fn func(string)) func(string) {
		if a.options.Attached {
			return func(string) {
				a.report(errors.New("keys and trust are the server's; use `smith auth` or `smith trust` there"))
			}
		}
		return fn
	}
	all := []command{
		{Name: "help", Description: "List the commands", run: noArgs(a.showHelp)},
		{Name: "clear", Description: "Clear the screen and start a new session", run: noArgs(a.clearSession)},
		{Name: "copy", Description: "Copy the last answer", run: noArgs(a.copyAnswer)},
		{Name: "settings", Description: "Change settings", run: noArgs(a.pickSetting)},
		{Name: "theme", Description: "Choose the colours", ArgumentHint: "[NAME]", run: a.pickTheme},
		{
			Name:         "login",
			Description:  "Connect a provider or a local server",
			ArgumentHint: "[PROVIDER]",
			run:          unlessAttached(a.login),
		},
		{Name: "logout", Description: "Remove a saved API key", run: unlessAttached(noArgs(a.logout))},
		{
			Name:        "trust",
			Description: "Decide on this project's own configuration",
			run:         unlessAttached(noArgs(a.decideTrust)),
		},
		{Name: "hotkeys", Description: "List the keys", run: noArgs(a.showHotkeys)},
		{Name: "quit", Description: "Leave smith", run: quit},
		{Name: "exit", Description: "Leave smith", run: quit},
	}
	// A user's own command of one of these names may be older than smith's.
	agents := command{Name: "agents", Description: "Open a sub-agent's transcript", run: noArgs(a.pickAgent)}
	for _, c := range []command{a.webCommand(), agents} {
		if !slices.ContainsFunc(a.plugins.commands, func(own session.CommandInfo) bool { return own.Name == c.Name }) {
			all = append(all, c)
		}
	}
	return all
}

// customPrefix goes before the name of a session's command that a local one hides.
const customPrefix = "custom:"

// hiddenCommands returns the names of the session's commands that local ones hide.
func (a *app) hiddenCommands() (names []string) {
	local := a.localCommands()
	for _, c := range a.plugins.commands {
		if slices.ContainsFunc(local, func(other command) bool { return other.Name == c.Name }) {
			names = append(names, c.Name)
		}
	}
	return names
}

// withoutCustomPrefix spells a hidden command as the session knows it, and leaves other text as it is.
func (a *app) withoutCustomPrefix(text string) string {
	rest, found := strings.CutPrefix(text, "/"+customPrefix)
	if name, _, _ := strings.Cut(rest, " "); found && slices.Contains(a.hiddenCommands(), name) {
		return "/" + rest
	}
	return text
}

// localCommand returns what runs a command here, or nil if it is the session's.
func (a *app) localCommand(name string) func(args string) {
	for _, c := range a.localCommands() {
		if "/"+c.Name == name {
			return c.run
		}
	}
	return nil
}

// commands lists all commands. A plugin's that has a local one's name gets [customPrefix].
func (a *app) commands() []command {
	all, hidden := a.localCommands(), a.hiddenCommands()
	for _, c := range a.plugins.commands {
		if slices.Contains(hidden, c.Name) {
			c.Name = customPrefix + c.Name
		}
		all = append(all, command{Name: c.Name, Description: c.Description, ArgumentHint: c.ArgumentHint})
	}
	slices.SortFunc(all, func(x, y command) int { return strings.Compare(x.Name, y.Name) })
	return all
}

// commandsByUse lists first the commands that the user has sent, the latest first, and then the common ones.
func (a *app) commandsByUse() []command {
	rank := map[string]int{"quit": 1, "exit": 1} // However often they are used, nobody looks for them.
	common := strings.Fields("/model /undo /diff /new /resume /tree /compact /help")
	used := slices.Concat(a.composer.prompts, common)
	for i, prompt := range used {
		word, _, _ := strings.Cut(prompt, " ")
		if name, isCommand := strings.CutPrefix(word, "/"); isCommand && rank[name] == 0 {
			rank[name] = i - len(used)
		}
	}
	all := a.commands()
	slices.SortStableFunc(all, func(x, y command) int { return rank[x.Name] - rank[y.Name] })
	return all
}

func (a *app) commandItems() []picker.Item {
	var items []picker.Item
	for _, c := range a.commandsByUse() {
		items = append(items, picker.Item{Value: "/" + c.Name + " ", Label: "/" + c.Name, Description: c.Description})
	}
	return items
}

// suggestCommand rewords the refusal of an unknown command, since the session
// does not know the local commands.
func (a *app) suggestCommand(text string, err error) error {
	name, _, _ := strings.Cut(text, " ")
	if !errors.Is(err, session.ErrNoCommand) {
		return err
	}
	var names []string
	for _, c := range a.commands() {
		names = append(names, "/"+c.Name)
	}
	hint := cmp.Or(plain.Suggest(name, names),
		"; /help lists the commands, and a space before the slash sends the text to the model")
	return fmt.Errorf("there is no command %s%s", name, hint)
}

func (a *app) clearSession() {
	a.view.clearDue = true
	a.runCommand("/new")
}
