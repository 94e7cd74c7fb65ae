package tui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"smith.example/smith/internal/frontend/tui/complete"
	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/session"
)

// completionRows is the most completions that show at once.
const completionRows = 8

type completionKind int

const (
	commandName completionKind = iota
	commandArgument
	word
)

// completion is the list beneath the editor.
type completion struct {
	editor *editor.Editor
	keys   *keymap.Map
	// edited is called after a completion has changed the text, and redraw after a lookup has changed the list.
	edited, redraw func()

	list picker.List
	kind completionKind
	// before is the text before the cursor that the list is for, and its values
	// replace all of that from start on.
	before string
	start  int
	// moved is set once the user has moved the selection.
	moved bool
	// dismissed is a text before the cursor for which the user wants no list.
	dismissed string
	files     complete.Files
	lookups   lane
}

func (c *completion) close() { c.list.Offer(nil, "") }

// begin says what the list is about to be for.
func (c *completion) begin(kind completionKind, before string, start int) {
	c.kind, c.before, c.start = kind, before, start
	c.moved = false
}

// complete offers what may follow the text before the cursor.
func (a *app) complete() {
	c, before := &a.completion, a.composer.Before()
	if before != c.dismissed {
		c.dismissed = ""
	}
	start := strings.LastIndexAny(before, " \t\n") + 1
	last := before[start:]
	name, args, spaced := strings.Cut(before, " ")
	isCommand := strings.HasPrefix(name, "/") && !strings.ContainsAny(name[1:], "/\n")
	switch {
	case before == c.dismissed:
		c.close()
	case isCommand && !spaced:
		c.begin(commandName, before, 0)
		c.list.LabelsOnly = true
		c.list.Set(a.commandItems(), name[1:])
		c.list.Select(name + " ")
	case strings.HasPrefix(last, "@"):
		a.lookUpFiles(start, "@", false)
	case slices.ContainsFunc(a.plugins.Triggers, func(trigger string) bool { return strings.HasPrefix(last, trigger) }):
		a.lookUp(word, start, session.CompleteQuery{Text: last})
	case isCommand && slices.ContainsFunc(a.plugins.commands,
		func(c session.CommandInfo) bool { return c.Name == name[1:] }):
		a.lookUp(commandArgument, len(name)+1, session.CompleteQuery{Command: name[1:], Text: args})
	default:
		c.close()
	}
}

// offering returns a function that shows items, unless the text has changed by then.
func (c *completion) offering(kind completionKind, start int, query string) func([]picker.Item) bool {
	before := c.editor.Before()
	if c.kind != kind || c.start != start {
		c.close()
	}
	return func(items []picker.Item) bool {
		if before != c.editor.Before() || before == c.dismissed {
			return false
		}
		c.begin(kind, before, start)
		c.list.Offer(items, query)
		c.redraw()
		return true
	}
}

func (a *app) lookUp(kind completionKind, start int, q session.CompleteQuery) {
	offer := a.completion.offering(kind, start, q.Text)
	a.latest(&a.completion.lookups, func() job {
		return a.queryPlugins(session.PluginQuery{Complete: &q}, func(view session.PluginView) {
			items := make([]picker.Item, len(view.Completions))
			for i, c := range view.Completions {
				items[i] = picker.Item{Value: c.Value, Label: cmp.Or(c.Label, c.Value), Description: c.Description}
			}
			offer(items)
		})
	})
}

// completePath completes the word before the cursor as a path.
func (a *app) completePath() {
	if before := a.composer.Before(); before != "" {
		a.completion.dismissed = ""
		a.lookUpFiles(strings.LastIndexAny(before, " \t\n!")+1, "", true)
	}
}

// lookUpFiles offers paths for the word at start, which begins with mark. With
// acceptSole set, a path that is the only match is taken at once.
func (a *app) lookUpFiles(start int, mark string, acceptSole bool) {
	c := &a.completion
	if !a.isHere(a.snapshot.Info) {
		c.close()
		return
	}
	query := a.composer.Before()[start+len(mark):]
	offer := a.completion.offering(word, start, query)
	a.latest(&c.lookups, func() job {
		c.files.Config = a.config
		return func() func() {
			var items []picker.Item
			for _, path := range c.files.Match(a.ctx, query) {
				items = append(items, picker.Item{Label: path, Value: mark + asWord(path)})
			}
			return func() {
				if offer(items) && acceptSole && len(items) == 1 {
					c.accept()
				}
			}
		}
	})
}

// asWord returns a path as it goes in a prompt. A directory gets no trailing space.
func asWord(path string) string {
	switch {
	case strings.Contains(path, " "):
		return strconv.Quote(path) + " "
	case strings.HasSuffix(path, "/"):
		return path
	}
	return path + " "
}

func (c *completion) accept() {
	item, _ := c.list.Selected()
	c.editor.ReplaceBefore(len(c.editor.Before())-c.start, item.Value)
	c.close()
	if c.kind != commandName && !strings.HasSuffix(item.Value, "/") {
		c.dismissed = c.editor.Before()
	}
	c.edited()
}

// key handles a key that is meant for the list, if one shows.
func (c *completion) key(key keymap.Key) bool {
	before := c.editor.Before()
	if c.list.Len() == 0 || c.start > len(before) {
		return false
	}
	if c.keys.Is(key, "app.interrupt") {
		c.dismissed = before
		c.close()
		return true
	}
	if c.list.Key(c.keys, key) {
		c.moved = true
		return true
	}
	submits := c.keys.Is(key, "tui.input.submit") && c.before == before
	if c.keys.Is(key, "tui.input.tab") || submits && c.kind == word {
		c.accept()
		return true
	}
	// Enter also runs the command. It completes to one that was selected or that the
	// text is a prefix of, never to a fuzzy match.
	item, _ := c.list.Selected()
	begun := c.kind == commandName && before != "/" && strings.HasPrefix(item.Value, before)
	if submits && (c.moved || begun) {
		c.accept()
	}
	return false
}
