package tui

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"smith.example/smith/internal/frontend/tui/links"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/terminal"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/signin"
)

const (
	// doubleClick is how soon a second click must come. A single click acts only after that time.
	doubleClick = 300 * time.Millisecond
	// edgeScrollInterval is the time between steps while a drag rests at the edge of the transcript.
	edgeScrollInterval = 40 * time.Millisecond
)

// gesture is one press of the mouse button, until the next.
type gesture struct {
	viewport   *transcriptview.Viewport
	start, now terminal.Mouse
	at         time.Time // of the press, and then of the release
	unit       transcriptview.Unit
	onThumb    bool
	grip       int // the row of the thumb that is held
	moved      bool
	// leftTop is set once the pointer has been below the top row, which from then on counts as the edge.
	leftTop   bool
	scrolling bool
}

// mouse handles the left button over the full-screen transcript.
func (a *app) mouse(event terminal.Mouse) {
	g := a.view.gesture
	switch {
	case !a.pager.isOpen() || a.focus.overlay() != nil:
		a.view.gesture = nil
	case event.Action == terminal.Press:
		a.press(event)
	case g == nil || g.viewport != a.pager.viewport || g.now.Action == terminal.Release:
	case event.Action == terminal.Drag:
		g.now = event
		a.drag(g)
	default:
		g.now, g.at = event, time.Now()
		a.releaseButton(g)
	}
}

func (a *app) press(event terminal.Mouse) {
	v, last := a.pager.viewport, a.view.gesture
	v.Deselect()
	a.view.gesture, a.view.flash, a.pager.seeking = nil, "", nil
	if event.Row >= a.pager.rows {
		return
	}
	g := &gesture{viewport: v, start: event, now: event, at: time.Now(), leftTop: event.Row > 0}
	a.view.gesture = g
	if top, size := v.Thumb(); size > 0 && event.Column == a.view.width-1 {
		g.onThumb, g.grip = true, event.Row-top
		if g.grip < 0 || g.grip >= size {
			g.grip = size / 2
			v.MoveThumb(event.Row - g.grip)
		}
		return
	}
	if last != nil && last.start == event && !last.moved && time.Since(last.at) < doubleClick {
		g.unit = min(last.unit+1, transcriptview.Paragraph)
	}
	v.Select(event.Column, event.Row, g.unit)
}

func (a *app) drag(g *gesture) {
	g.moved = g.moved || g.now.Column != g.start.Column || g.now.Row != g.start.Row
	g.leftTop = g.leftTop || g.now.Row > 0
	switch {
	case !g.moved:
	case g.onThumb:
		g.viewport.MoveThumb(g.now.Row - g.grip)
	case g.scrolling:
		a.extend(g)
	default:
		a.scrollAtEdge(g)
	}
}

func (a *app) extend(g *gesture) {
	if g.now.Row >= a.pager.rows {
		g.viewport.Extend(a.view.width, a.pager.rows-1)
	} else {
		g.viewport.Extend(g.now.Column, max(g.now.Row, 0))
	}
}

// scrollAtEdge extends the selection, and scrolls for as long as the pointer is at an edge.
func (a *app) scrollAtEdge(g *gesture) {
	if a.view.gesture != g || g.now.Action != terminal.Drag {
		return
	}
	lines := max(g.now.Row-a.pager.rows+1, 0)
	if g.now.Row <= 0 && g.leftTop {
		lines = -1
	}
	if g.scrolling = lines != 0; g.scrolling {
		g.viewport.Scroll(lines)
		a.after(edgeScrollInterval, func() { a.scrollAtEdge(g) })
	}
	a.extend(g)
}

func (a *app) releaseButton(g *gesture) {
	if g.onThumb {
		return
	}
	if g.moved || g.unit != transcriptview.Character {
		if text := g.viewport.Selected(); strings.TrimSpace(text) != "" {
			a.copyText(amount(text), text)
		}
		return
	}
	link, toggle := g.viewport.Clicked(g.start.Column, g.start.Row)
	a.after(doubleClick, func() {
		switch {
		case a.view.gesture != g:
		case link != nil:
			a.openLink(link)
		case toggle != nil:
			toggle()
		}
	})
}

// amount says how much text was copied.
func amount(text string) string {
	if lines := strings.Count(text, "\n") + 1; lines > 1 {
		return fmt.Sprint(lines, " lines")
	}
	if count := utf8.RuneCountInString(text); count > 30 {
		return fmt.Sprint(count, " characters")
	}
	return "“" + plain.Line(text) + "”"
}

// openLink shows a page in the user's browser, or a file in their editor. The target never chooses the program.
func (a *app) openLink(link *styled.Link) {
	switch {
	case link.Path != "":
		program, args := a.editorProgram(), []string{link.Path}
		name, _, _ := strings.Cut(program, " ")
		takesLine := []string{"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx"}
		if link.Line > 0 && slices.Contains(takesLine, filepath.Base(name)) {
			args = slices.Insert(args, 0, fmt.Sprint("+", link.Line))
		}
		if err := a.handOver(a.shellCommand(program+` "$@"`, args...)); err != nil {
			a.report(fmt.Errorf("the editor %q failed (%w); set $EDITOR to choose another", program, err))
		}
	case a.config.Getenv("SSH_CONNECTION") != "" && a.config.Getenv("BROWSER") == "":
		a.copyText("the address", link.URL) // The user's browser is on another machine.
	default:
		signin.OpenBrowser(link.URL, a.config.Environ())
		a.view.flash = "opening " + link.URL
	}
}

func (a *app) editorProgram() string {
	return cmp.Or(a.settings.ExternalEditor, a.config.Getenv("VISUAL"), a.config.Getenv("EDITOR"), "vi")
}

// linkFinder finds the session's files only if they are on this machine.
func (a *app) linkFinder() links.Finder {
	if !a.isHere(a.snapshot.Info) {
		return links.Finder{}
	}
	if a.view.links.Dir == "" {
		host, _ := os.Hostname() // Without it, a link means the terminal's own machine.
		a.view.links = links.Finder{
			Dir: a.workDir, Project: cmp.Or(a.project, a.workDir), Host: host,
			RunsScripts: runtime.GOOS != "linux" || a.config.Getenv("WSL_DISTRO_NAME") != "",
		}
	}
	return a.view.links
}
