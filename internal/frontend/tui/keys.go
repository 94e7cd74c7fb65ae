package tui

import (
	"slices"
	"strings"
	"time"

	"smith.example/smith/client"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/terminal"
	"smith.example/smith/session"
)

// doublePress is how soon a key must come again to count as pressed twice.
const doublePress = time.Second

// keyboard is what is known of the user's typing.
type keyboard struct {
	focused bool // the terminal has reported that it has the keyboard
	last    time.Time
	// again is the action that a second press would complete.
	again string
	// expecting is set when the last key started a plugin, which may open a dialog.
	expecting bool
	hooked    lane // keys on their way through plugins' input handlers
}

func (a *app) input(event any) {
	switch event := event.(type) {
	case keymap.Key:
		a.throughHooks(event, func() { a.focus.deliver(event, func() { a.key(event) }) })
	case terminal.Paste:
		a.throughHooks(keymap.Key{}, func() { a.focus.deliver(keymap.Key{}, func() { a.paste(string(event)) }) })
	case terminal.Wheel:
		a.pager.scroll(3 * int(event))
	case terminal.Mouse:
		a.mouse(event)
	case terminal.Position:
		a.term.Reflow(event)
	case terminal.Focus:
		a.keyboard.focused = bool(event)
	case terminal.Background:
		a.themes.light, a.themes.undecided = !event.Dark, false
		if _, _, isPair := themePair(a.settings.Theme); isPair && !a.themes.deferred {
			a.report(a.themes.use(a.settings.Theme))
		}
	case terminal.Overflow:
		a.reprint()
	case terminal.Hangup:
		a.quitting = true
	}
}

// key offers a key to each part of the UI in turn, until one takes it.
func (a *app) key(key keymap.Key) {
	k := &a.keyboard
	repeated := "" // the action that this is the second press for
	if time.Since(k.last) <= doublePress && a.keys.Is(key, k.again) {
		repeated = k.again
	}
	k.last = time.Now()
	k.again, k.expecting = "", false
	a.view.flash, a.view.gesture = "", nil
	a.pager.viewport.Deselect()
	defer a.focus.delayDialog(dialogQuietTime)

	p := a.focus.route(key)
	if a.keys.Is(key, "app.suspend") {
		a.report(a.term.Suspend())
		return
	}
	if p != nil {
		k.expecting = true
		p.Key(key)
		return
	}
	defer a.leaveClosedAgent()
	taken := a.agentKey(key) || a.pager.key(key, a.toggleThinking) || a.completion.key(key) || a.shortcutKey(key) ||
		a.actionKey(key, repeated)
	if !taken && a.composer.Key(key) {
		a.edited()
	}
}

func (a *app) actionKey(key keymap.Key, repeated string) bool {
	switch {
	case repeated == "app.clear", a.keys.Is(key, "app.exit") && a.composer.Text() == "":
		a.quit()
	case a.keys.Is(key, "app.tools.background") && a.snapshot.Busy() && a.composer.Text() == "":
		a.runCommand("/jobs background")
	case a.showsKeys() && a.keys.Is(key, "app.interrupt"):
		a.composer.SetText("")
		a.edited()
	case repeated == "app.interrupt":
		if open := a.actions["app.session."+a.settings.DoubleEscapeAction]; open != nil {
			open()
		}
	default:
		return a.keys.Run(key, a.actions)
	}
	return true
}

// shortcutKey runs a plugin's shortcut. It cannot override the keys that send, stop or exit.
func (a *app) shortcutKey(key keymap.Key) bool {
	at := slices.IndexFunc(a.plugins.shortcuts, func(s shortcut) bool { return s.name == key.Name })
	if at < 0 || a.keys.Is(key, "app.interrupt", "app.clear", "app.exit", "tui.input.submit") {
		return false
	}
	a.keyboard.expecting = true
	a.spawn(a.queryPlugins(session.PluginQuery{Shortcut: a.plugins.shortcuts[at].Key}, nil))
	return true
}

func (a *app) bindActions() {
	a.actions = map[string]func(){
		"tui.input.submit":         func() { a.submit(session.Steer) },
		"app.message.followUp":     func() { a.submit(session.FollowUp) },
		"app.message.dequeue":      a.dequeue,
		"tui.input.tab":            a.completePath,
		"app.interrupt":            a.interrupt,
		"app.clear":                a.clearEditor,
		"app.editor.external":      a.editExternally,
		"app.history.search":       func() { a.focus.show(a.composer.historyChooser(a.panelFrame("Earlier prompts"))) },
		"app.clipboard.pasteImage": a.pasteImage,
		"app.message.copy":         a.copyAnswer,
		"app.model.select":         func() { a.chooseModel("") },
		"app.model.cycleForward":   func() { a.cycleModel(1) },
		"app.model.cycleBackward":  func() { a.cycleModel(-1) },
		"app.thinking.cycle":       a.cycleThinking,
		"app.thinking.toggle":      a.toggleThinking,
		"app.tools.expand":         a.pager.toggleExpanded,
		"tui.altScreen.search":     a.pager.startSearch,
		"tui.altScreen.pageUp":     func() { a.pager.open(); a.pager.scroll(-a.view.height / 2) },
		"app.agents.open":          a.pickAgent,
		"app.session.new":          func() { a.runCommand("/new") },
		"app.session.tree":         func() { a.pickAndRun("tree") },
		"app.session.fork":         func() { a.pickAndRun("fork") },
		"app.session.resume":       a.pickSession,
	}
}

func (a *app) interrupt() {
	a.activity.stopping = a.busy()
	switch {
	case a.activity.stopShell != nil:
		a.activity.stopShell()
	case a.busy() || a.outbox.busy:
		seen := slices.Clone(a.snapshot.Work)
		a.spawn(request(a, func(l *link) (any, error) { return nil, client.Interrupt(l.ctx, l.session, seen) }, nil))
	case a.composer.Text() == "":
		a.keyboard.again = "app.interrupt"
	}
}

// clearEditor empties the editor, or else stops the work. Either way a second press exits.
func (a *app) clearEditor() {
	if a.composer.Text() == "" && a.busy() {
		a.interrupt()
	}
	a.composer.SetText("")
	a.edited()
	a.keyboard.again = "app.clear"
	a.view.flash = a.keys.Hints("app.clear", "again to exit")
	a.after(doublePress, func() {
		if a.keyboard.again == "app.clear" && time.Since(a.keyboard.last) >= doublePress {
			a.view.flash = ""
		}
	})
}

func (a *app) toggleThinking() {
	a.settings.HideThinkingBlock = !a.settings.HideThinkingBlock
	if a.settings.HideThinkingBlock {
		a.view.flash = "thinking is folded"
	} else {
		a.view.flash = "thinking is shown"
	}
}

func (a *app) paste(text string) {
	a.keyboard.last = time.Now()
	defer a.focus.delayDialog(dialogQuietTime)
	if p := a.focus.route(keymap.Key{}); p != nil {
		p.Paste(text)
		return
	}
	if a.pager.query != nil {
		a.pager.query.Paste(text)
		a.pager.restartSearch()
		return
	}
	if path := droppedPath(text); isImage(a.config, path) && !strings.HasPrefix(a.composer.Text(), "!") {
		if image, err := readImage(a.config, path); !a.report(err) {
			a.composer.Attach(image)
			text = " "
		}
	}
	a.composer.Paste(text)
	a.edited()
}
