package tui

import (
	"cmp"
	"path/filepath"
	"time"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/links"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/terminal"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// resizeQuiet is how long after a resize nothing wide is drawn. While a window is
// dragged, tmux rewraps its rows at every step but reports the size only every 250 ms.
const resizeQuiet = 300 * time.Millisecond

// view is the state of drawing.
type view struct {
	width, height  int
	drawn, resized time.Time
	reflowing      bool
	urgent         bool // the next frame is drawn at once
	// flash is a hint that shows until the next key.
	flash string
	// gesture is the last press of the mouse button, unless a key has come since.
	gesture *gesture
	links   links.Finder

	// These are printed before more of the transcript is.
	unprinted                       []styled.Passage
	headerDue, movedDue, earlierDue bool
	// clearDue clears the screen when the next session opens.
	clearDue bool
	warnings []string // from before there was a transcript
}

func (a *app) look() transcriptview.Look {
	return transcriptview.Look{
		Width: a.view.width, Expanded: a.pager.expanded, Thinking: !a.settings.HideThinkingBlock,
		Hint: a.keys.Hints("app.tools.expand", "to expand"), Links: a.linkFinder(),
	}
}

func (a *app) draw() {
	v := &a.view
	v.drawn = time.Now()
	v.urgent = false
	var changed bool
	v.width, v.height, changed = a.term.Measure()
	if changed {
		v.resized, v.reflowing = v.drawn, false
		a.redrawAfter(resizeQuiet)
	}
	resizing := time.Since(v.resized) < resizeQuiet && a.keyboard.last.Before(v.resized)
	name := cmp.Or(a.snapshot.Info.Name, filepath.Base(a.dir()))
	a.term.SetTitle(a.state() + cmp.Or(a.displays.text(ui.TitleSlot), "smith · "+name))
	isFull := a.pager.isOpen() || a.focus.overlay() != nil
	a.term.SetFull(isFull)
	var printed []styled.Passage
	var live []styled.Line
	switch {
	case isFull:
		if !a.pager.isOpen() {
			a.pager.reset(a.transcript) // The inline view has moved on since it was last used.
		}
		live = a.withOverlay(a.fullFrame())
	case resizing || a.reflowing():
		live = []styled.Line{styled.In(ui.Dim, "…")}
	default:
		printed = a.takePrintable()
		live = a.bottom()
		// A short tail leaves room for the terminal to rewrap it without pushing it into the scrollback.
		tail := a.transcript.Live(a.look(), max(min(v.height-len(live), v.height/2), 0))
		live = append(tail, live...)
	}
	if err := a.term.Draw(printed, fit(live, v.height), a.spinning() || a.focus.current() != nil); err != nil {
		a.fail(err)
	}
}

// reflowing reports whether the printed rows on the screen are about to be drawn for a new width.
func (a *app) reflowing() bool {
	was := a.view.reflowing
	if a.view.reflowing = a.term.Reflowing(); a.view.reflowing && !was {
		a.redrawAfter(terminal.ReflowTimeout)
	}
	return a.view.reflowing
}

// reprint clears the scrollback of live rows that a resize pushed there, and prints the transcript again.
func (a *app) reprint() {
	if !a.pager.isOpen() {
		a.term.Clear()
		a.transcript.Reprint()
		a.view.headerDue = a.loaded
	}
}

// fit cuts lines to a height, and keeps the cursor among them.
func fit(lines []styled.Line, height int) []styled.Line {
	start := max(len(lines)-height, 0)
	for i, line := range lines[:start] {
		if _, found := line.CursorColumn(); found {
			start = i
		}
	}
	return lines[start:min(start+height, len(lines))]
}

// takePrintable returns what is ready for the scrollback.
func (a *app) takePrintable() []styled.Passage {
	v := &a.view
	if !a.loaded || a.themes.undecided {
		return nil
	}
	passages := v.unprinted
	if v.headerDue {
		passages = append(passages, styled.Passage{Rows: a.header()})
	}
	var lines []styled.Line
	if v.movedDue {
		lines = append(lines, nil, draw.Rule(styled.In(ui.Muted, "Moved in the history"), ui.Border, min(v.width, 60)))
	}
	if v.earlierDue {
		lines = append(lines, nil,
			styled.In(ui.Dim, "  … earlier history · "+a.keys.Hints("app.tools.expand", "to see it")))
	}
	v.unprinted = nil
	v.headerDue, v.movedDue, v.earlierDue = false, false, false
	if lines != nil {
		passages = append(passages, styled.Passage{Rows: lines})
	}
	passages = append(passages, a.transcript.TakePassages(a.look())...)
	a.transcript.Trim()
	return passages
}

// printRest leaves the whole transcript in the scrollback, at exit.
func (a *app) printRest() {
	a.transcript.Settle()
	a.term.SetFull(false)
	a.pager.expanded, a.themes.undecided = false, false
	printed := append(a.takePrintable(), styled.Passage{Rows: a.transcript.Live(a.look(), a.view.height)})
	if a.loaded {
		_ = a.term.Draw(printed, nil, false) // The terminal may be gone, and then nobody could see an error.
	}
}

// fullFrame draws the whole screen: the pager, and what goes beneath it.
func (a *app) fullFrame() []styled.Line {
	v, p := &a.view, &a.pager
	var bottom []styled.Line
	switch {
	case a.focus.current() == nil && p.query != nil:
		bottom = []styled.Line{a.focus.waitingLine(), p.searchBar(v.width)}
	case a.focus.current() == nil && p.reading:
		bottom = append(a.workingLines(v.width), a.focus.waitingLine().Clip(v.width), p.hintBar(v.flash, v.width))
	default:
		bottom = fit(a.bottom(), v.height)
		if !p.viewport.Following() && len(bottom) > 0 && len(bottom[0]) == 0 {
			bottom[0] = styled.In(ui.Accent, "  ↓ more below · "+a.keys.Hints("tui.altScreen.bottom", "to follow"))
		}
	}
	return append(a.withSideWidgets(p.lines(a.header(), a.look(), max(v.height-len(bottom), 0))), bottom...)
}

// readEarlier reads the page of history that comes before the transcript.
func (a *app) readEarlier() {
	t, last := a.transcript, a.transcript.Earlier
	if last == 0 || a.paging {
		return
	}
	a.paging = true // It stays set after a failure, which would only repeat.
	read := func(l *link) ([]*session.Entry, error) { return readPage(l, last) }
	a.spawn(request(a, read, func(entries []*session.Entry) {
		a.paging = false
		if t == a.transcript && t.Earlier == last {
			t.Prepend(entries)
			a.pager.retrySeek()
		}
	}))
}
