package tui

import (
	"cmp"

	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/ui"
)

// pager is the full-screen view of the transcript. It is the main view in
// fullscreen mode; otherwise the user opens it to read the history.
type pager struct {
	keys *keymap.Map
	// isMain reports whether the mode is fullscreen.
	isMain func() bool
	// measure lays out a frame, which gives the viewport its size.
	measure func()
	// readEarlier starts to read the page before the transcript, and calls retrySeek when it has it.
	readEarlier func()

	transcript *transcriptview.Transcript
	viewport   *transcriptview.Viewport
	expanded   bool           // nothing is folded
	reading    bool           // opened over the inline view, with no editor
	rows       int            // the viewport's height
	query      *editor.Editor // nil unless a search is open
	noMatch    bool           // the search has found no more
	// seeking is tried again after each earlier page is read, until it reports success.
	seeking func() bool
}

func (p *pager) isOpen() bool { return p.isMain() || p.reading }

// reset shows the end of a transcript.
func (p *pager) reset(t *transcriptview.Transcript) {
	p.transcript, p.viewport, p.seeking = t, transcriptview.NewViewport(t), nil
}

func (p *pager) open() {
	if !p.isOpen() {
		p.reading = true
		p.reset(p.transcript)
		p.measure()
	}
}

// close returns to the end of the transcript, and to the inline view if that is the main one.
func (p *pager) close() {
	if p.reading {
		p.reading, p.expanded = false, false
	}
	p.closeSearch()
	p.viewport.ToEnd()
}

// toggleExpanded unfolds everything. That needs the full screen, since the scrollback cannot be redrawn.
func (p *pager) toggleExpanded() {
	if p.reading && p.expanded {
		p.close()
		return
	}
	p.expanded = !p.expanded
	p.open()
}

func (p *pager) scroll(lines int) {
	if p.isOpen() {
		p.seeking = nil
		p.viewport.Scroll(lines)
	}
}

func (p *pager) pageLines() int { return max(p.rows-2, 1) }

func (p *pager) scrollToStart() {
	p.seek(func() bool {
		p.viewport.ToStart()
		return false // Every earlier page moves the start.
	})
}

func (p *pager) scrollToEnd() {
	p.seeking = nil
	p.viewport.ToEnd()
}

// lines draws the transcript, and reads or drops history as the scroll position needs.
func (p *pager) lines(header []styled.Line, look transcriptview.Look, rows int) []styled.Line {
	p.rows, p.viewport.Header = rows, header
	lines := p.viewport.WithScrollbar(p.viewport.Lines(look, rows))
	if p.viewport.NearStart() {
		p.readEarlier()
	} else if p.viewport.Following() && p.query == nil && p.seeking == nil {
		p.transcript.Trim()
	}
	return lines
}

// hintBar names the keys that work while the user is reading, unless there is a message to flash.
func (p *pager) hintBar(flash string, width int) styled.Line {
	hints := "↑↓ scroll · / search · " +
		p.keys.Hints("app.interrupt", "close", "tui.altScreen.previousPrompt", "previous prompt")
	hints = cmp.Or(flash, hints)
	return styled.Join(styled.Bold(ui.Accent, "  Transcript  "), styled.In(ui.Muted, hints)).Fill(width, ui.UserBg)
}

// seek tries something on the history that has been read, and reads more until it works.
func (p *pager) seek(try func() bool) {
	p.seeking = nil
	if try == nil || try() {
		return
	}
	if p.transcript.Earlier != 0 {
		p.seeking = try
		p.readEarlier()
	}
}

func (p *pager) retrySeek() { p.seek(p.seeking) }

// key handles a key, and reports whether it was for the pager. While the editor is hidden, all but text are.
func (p *pager) key(key keymap.Key, toggleThinking func()) bool {
	if !p.isOpen() {
		return false
	}
	actions := map[string]func(){
		"tui.altScreen.pageUp":         func() { p.scroll(-p.pageLines()) },
		"tui.altScreen.pageDown":       func() { p.scroll(p.pageLines()) },
		"tui.altScreen.lineUp":         func() { p.scroll(-1) },
		"tui.altScreen.lineDown":       func() { p.scroll(1) },
		"tui.altScreen.previousPrompt": func() { p.viewport.ToPrompt(-1) },
		"tui.altScreen.nextPrompt":     func() { p.viewport.ToPrompt(1) },
		"tui.altScreen.top":            p.scrollToStart,
		"tui.altScreen.bottom":         p.scrollToEnd,
		"app.tools.expand":             p.toggleExpanded,
		"app.thinking.toggle":          toggleThinking,
	}
	switch {
	case p.keys.Run(key, actions):
	case p.query != nil:
		p.searchKey(key)
	case p.reading:
		return p.readingKey(key)
	default:
		return false
	}
	return true
}

// readingKey handles the keys of less(1). Other text closes the view, so that it reaches the editor.
func (p *pager) readingKey(key keymap.Key) bool {
	switch key.Name {
	case "up", "k":
		p.scroll(-1)
	case "down", "j":
		p.scroll(1)
	case "space":
		p.scroll(p.pageLines())
	case "home", "g":
		p.scrollToStart()
	case "end", "shift+g":
		p.scrollToEnd()
	case "/":
		p.startSearch()
	case "q":
		p.close()
	default:
		actions := map[string]func(){"tui.select.cancel": p.close, "tui.altScreen.search": p.startSearch}
		if !p.keys.Run(key, actions) && key.Text != "" {
			p.close()
			return false
		}
	}
	return true
}
