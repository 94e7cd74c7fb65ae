// Package terminal owns the terminal: its modes, its input and what is drawn on
// it. Drawing is inline, with finished lines left to the terminal's scrollback,
// or on the alternate screen.
package terminal

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

const (
	// Bracketed paste, focus reports, and the two ways to tell Shift+Enter from Enter.
	modesOn  = "\x1b[?2004h\x1b[?1004h\x1b[>4;2m\x1b[>1u"
	modesOff = "\x1b[<u\x1b[>4m\x1b[?1004l\x1b[?2004l" + showCursor
	// The alternate screen has its own keyboard mode, and reports the mouse: its wheel, its buttons and drags.
	fullOn  = "\x1b[?1049h\x1b[H\x1b[>1u\x1b[?1002h\x1b[?1006h"
	fullOff = "\x1b[?1006l\x1b[?1002l\x1b[<u\x1b[?1049l"

	pushTitle, popTitle = "\x1b[22;0t", "\x1b[23;0t"
)

// Terminal is the process's terminal. One goroutine uses it.
type Terminal struct {
	// Events has the input, as [keymap.Key] and this package's event types.
	Events chan any
	Colors Colors

	in, out *os.File
	name    string
	inTmux  bool
	saved   *term.State // nil while the terminal is in its normal state
	input   *input
	screen  screen
	reflow  reflow
	full    bool // the alternate screen is on
	title   string
	err     error
}

// Open takes over a terminal. Keys typed before are kept.
func Open(in, out *os.File, getenv func(string) string) (*Terminal, error) {
	if !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) || getenv("TERM") == "dumb" {
		return nil, errors.New(`this terminal cannot show the interface; use smith -p "PROMPT"`)
	}
	t := &Terminal{
		Events: make(chan any, 256),
		Colors: detectColors(getenv),
		in:     in,
		out:    out,
		name:   getenv("TERM"),
		inTmux: getenv("TMUX") != "",
	}
	return t, t.start()
}

func (t *Terminal) start() (err error) {
	if t.saved, err = term.MakeRaw(int(t.in.Fd())); err != nil {
		return fmt.Errorf("set up the terminal: %w", err)
	}
	t.screen.width, t.screen.height = t.size()
	t.send(modesOn + pushTitle)
	if t.input, err = startInput(t.in, t.name, t.Events); err != nil {
		t.Close()
	}
	return err
}

// Close erases the live region and restores every mode. It may be called again.
func (t *Terminal) Close() {
	if t.saved == nil {
		return
	}
	t.screen.out.Reset() // A panic may have left half a frame.
	t.SetFull(false)
	t.screen.draw(nil, nil, true)
	t.send(modesOff + popTitle)
	t.flush()
	if t.input != nil {
		t.input.stop(t.err == nil)
	}
	_ = term.Restore(int(t.in.Fd()), t.saved) // It fails only if the terminal is gone.
	t.saved, t.title = nil, ""
	t.reflow = reflow{} // Another program may print next.
}

// WithNormalMode restores the terminal's normal modes while fn runs.
func (t *Terminal) WithNormalMode(fn func() error) error {
	t.Close()
	err := fn()
	t.err = t.start()
	return err
}

// Suspend stops the process as Ctrl+Z does in a shell, and returns when it is resumed.
func (t *Terminal) Suspend() error {
	return t.WithNormalMode(func() error {
		continued := make(chan os.Signal, 1)
		signal.Notify(continued, syscall.SIGCONT)
		defer signal.Stop(continued)
		err := syscall.Kill(0, syscall.SIGTSTP)
		select {
		case <-continued:
		case <-time.After(200 * time.Millisecond): // With no shell to go back to, the signal is ignored.
		}
		return err
	})
}

func (t *Terminal) size() (width, height int) {
	width, height, err := term.GetSize(int(t.out.Fd()))
	if err != nil || width < 1 || height < 1 {
		return 80, 24
	}
	return width, height
}

// Measure returns the window's size. If that has changed it erases the live
// region, and an [Overflow] follows if part of it has scrolled off the screen.
func (t *Terminal) Measure() (width, height int, changed bool) {
	s := &t.screen
	width, height = t.size()
	if width == s.width && height == s.height {
		return width, height, false
	}
	above, below, grew := s.rewrapped(width)
	if t.name == "xterm-kitty" && below > 0 {
		// When the rows below the cursor grow and scroll the screen, kitty 0.26 leaves the cursor behind.
		t.send(ansi.CursorDown(below) + ansi.CursorUp(below))
	}
	if t.full {
		t.send(ansi.CursorHomePosition)
		above = 0
		if height != s.height {
			t.reflow.due, t.reflow.hidden = true, true
		}
	} else if len(s.rows) > 1 && (grew || height < s.height) {
		needed := max(above, 1) // A cursor that is pushed off the screen stays in the top row.
		t.askPosition(func(_, row int) any {
			if row < needed {
				return Overflow{}
			}
			return nil
		})
	}
	t.reflow.due, t.reflow.asked = t.reflow.due || width != s.width, time.Time{}
	t.reflow.extra += max(above-s.cursor.row, 0)
	s.erase(above)
	s.width, s.height = width, height
	return width, height, true
}

// SetFull switches to or from the alternate screen.
func (t *Terminal) SetFull(full bool) {
	if full == t.full {
		return
	}
	t.full = full
	if full {
		t.screen.draw(nil, nil, true)
		if in := t.input; len(t.reflow.recent) > 0 {
			t.askPosition(func(_, row int) any {
				in.rowBeforeFull = row
				return nil
			})
		}
		t.send("…\r" + fullOn) // In a resize, kitty moves a cursor that waits on an empty row up into the text.
	} else {
		t.send(fullOff + clearRow)
		t.screen.rows, t.screen.cursor = nil, position{}
	}
}

// Draw prints lines permanently and shows live beneath them, in one write. Set
// moving while the live lines change by themselves.
func (t *Terminal) Draw(printed []styled.Passage, live []styled.Line, moving bool) error {
	t.screen.draw(t.reflow.record(printed, t.screen.width, t.screen.height), live, moving && !t.full)
	t.flush()
	return t.err
}

// Clear empties the screen and the scrollback.
func (t *Terminal) Clear() {
	t.screen.clear()
	t.reflow = reflow{}
}

// SetTheme colours what is drawn from now on.
func (t *Terminal) SetTheme(theme ui.Theme) {
	t.screen.palette = newPalette(theme, t.Colors, t.name != "linux")
}

// AskBackground reports whether it has asked for a [Background] event, which a terminal may still never send.
func (t *Terminal) AskBackground() bool {
	if t.Colors == NoColors || t.name == "linux" { // An old Linux console prints the query.
		return false
	}
	t.input.wantsBackground.Store(true)
	t.ask(ansi.RequestBackgroundColor)
	return true
}

// ask sends a query, and then one that every terminal answers, to tell when no reply is left to come.
func (t *Terminal) ask(query string) {
	t.input.unanswered.Add(1)
	t.send(query + ansi.RequestPrimaryDeviceAttributes)
}

// askPosition has the event sent that answer makes of the cursor's position.
func (t *Terminal) askPosition(answer func(column, row int) any) {
	select {
	case t.input.positions <- answer:
		t.ask(ansi.RequestCursorPositionReport)
	default: // This terminal does not answer.
	}
}

// SetTitle names the window.
func (t *Terminal) SetTitle(title string) {
	if title != t.title {
		t.title = title
		t.send(ansi.SetWindowTitle(plain.Line(title)))
	}
}

// Bell rings the bell.
func (t *Terminal) Bell() { t.send("\a") }

// Notify asks the terminal for a desktop notification.
func (t *Terminal) Notify(text string) {
	notice := ansi.Notify("smith: " + strings.ReplaceAll(plain.Excerpt(text, 200), ";", ","))
	if t.inTmux { // tmux passes this through only if configured to. The bell always arrives.
		notice = ansi.TmuxPassthrough(notice) + "\a"
	}
	t.send(notice)
}

// Copy asks the terminal to put text on the clipboard, which works over ssh too.
func (t *Terminal) Copy(text string) { t.send(ansi.SetSystemClipboard(text)) }

// send queues bytes for the next frame.
func (t *Terminal) send(sequence string) { t.screen.out.WriteString(sequence) }

func (t *Terminal) flush() {
	if _, err := t.screen.out.WriteTo(t.out); err != nil && t.err == nil {
		t.err = fmt.Errorf("write to the terminal: %w", err)
	}
}
