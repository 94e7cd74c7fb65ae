package terminal

import (
	"bytes"
	"io"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"smith.example/smith/internal/limits"
)

// screen turns a program's output into the lines that a person would see.
type screen struct {
	// emulator is nil once the screen is closed.
	emulator *vt.Emulator
	log      io.Writer
	// answered is closed once the emulator's answers to the program are no longer read.
	answered chan struct{}
	// history is the latest lines that have scrolled off, and size their length.
	history text
	size    int
	// wrapped is the start of a line whose rest is still on the screen.
	wrapped string
	// applicationKeys is set while the program wants the other encoding of the arrow keys.
	applicationKeys bool
}

// text is some lines, of which the first has this number.
type text struct {
	first int
	lines []string
}

// since returns the lines from the first that differs from an earlier text, and at least the last one.
func (t text) since(old text) []string {
	same := max(old.first-t.first, 0)
	for at := t.first + same - old.first; at < len(old.lines) && same < len(t.lines); at++ {
		if old.lines[at] != t.lines[same] {
			break
		}
		same++
	}
	return t.lines[max(min(same, len(t.lines)-1), 0):]
}

func newScreen(log io.Writer, answer func([]byte)) *screen {
	e := vt.NewEmulator(Columns, Rows)
	s := &screen{emulator: e, log: log, answered: make(chan struct{})}
	setMode := func(on bool) func(ansi.Mode) {
		return func(mode ansi.Mode) {
			if mode == ansi.ModeCursorKeys {
				s.applicationKeys = on
			}
		}
	}
	e.SetCallbacks(vt.Callbacks{EnableMode: setMode(true), DisableMode: setMode(false)})
	// The emulator would repeat a character, or move by tabs, billions of times.
	for _, final := range "bIZ" {
		e.RegisterCsiHandler(int(final), func(params ansi.Params) bool {
			n, _, _ := params.Param(0, 1)
			return n > Columns*Rows
		})
	}
	go func() {
		defer close(s.answered)
		buffer := make([]byte, 256)
		for n, err := e.Read(buffer); err == nil; n, err = e.Read(buffer) {
			answer(buffer[:n])
		}
	}()
	return s
}

// lineEnd marks the last cell of a full row that ends its line. Any other full row is taken to have wrapped.
const lineEnd = "end"

func (s *screen) write(output []byte) {
	if s.emulator == nil {
		return
	}
	for piece := range bytes.SplitAfterSeq(output, []byte{'\r'}) {
		s.emulate(piece, bytes.HasSuffix(piece, []byte{'\r'}))
		scrolled := s.emulator.Scrollback()
		for _, row := range scrolled.Lines() {
			s.scroll(row)
		}
		scrolled.Clear()
	}
}

func (s *screen) emulate(piece []byte, returns bool) {
	// A sequence that the emulator cannot handle costs the rest of its piece, and must not end smith.
	defer func() { _ = recover() }()
	e := s.emulator
	_, _ = e.Write(bytes.TrimSuffix(piece, []byte{'\r'}))
	if !returns {
		return
	}
	if at := e.CursorPosition(); at.X == Columns-1 {
		e.CellAt(at.X, at.Y).Link.Params = lineEnd
	}
	_, _ = e.WriteString("\r")
}

// rowText also reports whether the row's line continues in the next.
func rowText(row uv.Line) (text string, wraps bool) {
	var b strings.Builder
	for i := range row {
		b.WriteString(row[i].Content)
	}
	text = strings.TrimRight(b.String(), " ")
	return text, len(row) == Columns && row[Columns-1].Content != " " && row[Columns-1].Link.Params != lineEnd
}

func (s *screen) scroll(row uv.Line) {
	text, wraps := rowText(row)
	if s.wrapped += text; !wraps || len(s.wrapped) > limits.CommandOutputBytes/2 {
		s.addToHistory(s.wrapped)
		s.wrapped = ""
	}
}

func (s *screen) addToHistory(line string) {
	_, _ = io.WriteString(s.log, line+"\n")
	h := &s.history
	h.lines, s.size = append(h.lines, line), s.size+len(line)+1
	for s.size > limits.CommandOutputBytes-Columns*Rows || len(h.lines) > limits.CommandOutputLines-Rows {
		h.first, h.lines, s.size = h.first+1, h.lines[1:], s.size-len(h.lines[0])-1
	}
}

// visible returns the screen's lines, without the empty ones at its end.
func (s *screen) visible() (lines []string) {
	line, row := s.wrapped, make(uv.Line, Columns)
	for y := range Rows {
		for x := range row {
			row[x] = *s.emulator.CellAt(x, y)
		}
		text, wraps := rowText(row)
		if line += text; !wraps || s.emulator.IsAltScreen() || y == Rows-1 {
			lines, line = append(lines, line), ""
		}
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// text returns the history and the screen. A full-screen program has no history.
func (s *screen) text() text {
	switch {
	case s.emulator == nil:
		return s.history
	case s.emulator.IsAltScreen():
		return text{s.history.first + len(s.history.lines), s.visible()}
	}
	return text{s.history.first, slices.Concat(s.history.lines, s.visible())}
}

func (s *screen) isFullScreen() bool { return s.emulator != nil && s.emulator.IsAltScreen() }

// afterText reports whether the cursor is past the start of its row, as it is after a prompt.
func (s *screen) afterText() bool { return s.emulator.CursorPosition().X > 0 }

// encode returns keys as a terminal would send them.
func (s *screen) encode(keys string) string {
	pairs := []string{"\r\n", "\r", "\n", "\r"}
	if s.applicationKeys {
		for _, key := range "ABCDHF" {
			pairs = append(pairs, "\x1b["+string(key), "\x1bO"+string(key))
		}
	}
	return strings.NewReplacer(pairs...).Replace(keys)
}

func (s *screen) close() {
	if s.emulator == nil {
		return
	}
	for _, line := range s.visible() {
		s.addToHistory(line)
	}
	_ = s.emulator.InputPipe().(io.Closer).Close() // the emulator's own Close races with its Read
	<-s.answered
	s.emulator = nil
}
