// Package transcriptview is the conversation as a list of blocks. It hands finished
// lines over once, for the terminal's scrollback, and draws the rest as often
// as it is asked. A [Viewport] shows the same blocks full screen.
package transcriptview

import (
	"slices"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/links"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// Margin is the width at the left that is kept for marks.
const Margin = 2

// Look is how blocks are drawn.
type Look struct {
	Width              int
	Expanded, Thinking bool
	// Hint says how to see what is folded.
	Hint  string
	Links links.Finder
}

// Inner is the width of text beside the margin, with one cell kept free at the right.
func (l Look) Inner() int { return max(l.Width-Margin-1, 1) }

func (l Look) canvas() draw.Canvas { return draw.Canvas{Expanded: l.Expanded, Hint: l.Hint} }

// content is what a block shows: parts that will not change, and then a tail
// that may until the content is done.
type content interface {
	parts(Look) int
	part(int, Look) []styled.Line
	tail(Look) []styled.Line
	done() bool
}

// whole is content with no parts.
type whole struct{}

func (whole) parts(Look) int               { return 0 }
func (whole) part(int, Look) []styled.Line { return nil }

// fixed is content that is finished from the start.
type fixed struct {
	whole
	draw func(Look) []styled.Line
}

func (f fixed) tail(look Look) []styled.Line { return f.draw(look) }
func (fixed) done() bool                     { return true }

type block struct {
	content
	// entry is set on the first block of an entry that a page can begin with.
	entry *session.Entry
	cache cache
}

// Renderers are the plugins' renderers. Each reports false if there is none for
// the job. Otherwise it calls answer later, once, and with nil for the default.
type Renderers interface {
	RenderCall(name, args string, answer func(*ui.Node)) bool
	RenderResult(args string, result *session.Entry, answer func(*ui.Node)) bool
	RenderMessage(entry *session.Entry, answer func(*ui.Node)) bool
}

// Transcript is the blocks of one branch, and notices among them.
type Transcript struct {
	// Earlier is the entry before the first block's, or zero if there is none.
	Earlier session.EntryID
	// OfSubAgent is set for a sub-agent's, on which the user's commands do not act.
	OfSubAgent bool

	// ShortPath, if set, writes the path of a call as the user would.
	ShortPath func(path string) string

	renderers Renderers
	blocks    []*block
	first     int              // the number of blocks[0], which paging and trimming move
	printed   int              // how many blocks have been taken
	partsOut  int              // and how many parts of the next
	begun     bool             // the gap before the next block has been taken
	streamed  map[int]*block   // the streaming reply's blocks, by their index in it
	cards     map[string]*card // by call id
}

// New returns an empty transcript.
func New(renderers Renderers) *Transcript {
	return &Transcript{renderers: renderers, streamed: map[int]*block{}, cards: map[string]*card{}}
}

func (t *Transcript) add(c content) *block {
	b := &block{content: c}
	t.blocks = append(t.blocks, b)
	return b
}

// Draw adds a block that is drawn by a function, with no margin.
func (t *Transcript) Draw(draw func(Look) []styled.Line) { t.add(fixed{draw: draw}) }

// Show adds a component.
func (t *Transcript) Show(node ui.Node) {
	t.Draw(func(look Look) []styled.Line { return styled.Indent(look.canvas().Lines(&node, look.Inner()), Margin) })
}

// Notice adds a message at a level: info, warning or error.
func (t *Transcript) Notice(level, text string) {
	mark, color := "·", ui.Muted
	switch level {
	case "warning":
		mark, color = "!", ui.Warning
	case "error":
		mark, color = "✗", ui.Error
	}
	t.Draw(func(look Look) []styled.Line {
		return marked(styled.Bold(color, mark), styled.Wrap(look.Inner(), styled.Lines(text, ui.Style{Fg: color})...))
	})
}

func marked(mark styled.Line, lines []styled.Line) []styled.Line {
	return styled.Hang(mark.Pad(Margin), lines)
}

// gap is what goes before a block. Cards of one line each have no gap between them.
func (t *Transcript) gap(i int, look Look) []styled.Line {
	if _, isCard := t.blocks[i].content.(*card); isCard && i > 0 {
		if before, ok := t.blocks[i-1].content.(*card); ok && before.brief(look) {
			return nil
		}
	}
	return []styled.Line{nil}
}

// TakePassages returns what is finished and has not been taken before.
func (t *Transcript) TakePassages(look Look) []styled.Passage {
	var out []styled.Passage
	emit := func(draw func(Look) []styled.Line) {
		redraw := func(width int) []styled.Line {
			resized := look
			resized.Width = width
			return resized.Links.Mark(draw(resized))
		}
		lines := redraw(look.Width)
		if len(lines) > 0 && !t.begun {
			out = append(out, styled.Passage{Rows: t.gap(t.printed, look)})
			t.begun = true
		}
		out = append(out, styled.Passage{Rows: lines, Redraw: redraw})
	}
	for t.printed < len(t.blocks) {
		b := t.blocks[t.printed]
		for ; t.partsOut < b.parts(look); t.partsOut++ {
			i := t.partsOut
			emit(func(look Look) []styled.Line { return b.part(i, look) })
		}
		if !b.done() {
			break
		}
		emit(b.tail)
		t.takeFrom(t.printed + 1)
	}
	return out
}

// takeFrom makes a block the next to be taken, from its start.
func (t *Transcript) takeFrom(i int) {
	t.printed = i
	t.partsOut, t.begun = 0, false
}

// Live draws what [Transcript.TakePassages] has left: at most its last height lines.
func (t *Transcript) Live(look Look, height int) []styled.Line {
	var out []styled.Line
	for i := len(t.blocks) - 1; i >= t.printed && len(out) < height; i-- {
		var lines []styled.Line
		if i == t.printed {
			lines = t.blocks[i].tail(look)
		} else {
			lines = t.blocks[i].lines(look)
		}
		if len(lines) > 0 && (i > t.printed || !t.begun) {
			out = slices.Concat(t.gap(i, look), lines[max(len(lines)-height, 0):], out)
		} else {
			out = slices.Concat(lines, out)
		}
	}
	return out[max(len(out)-height, 0):]
}

// Reprint has the newest blocks taken again, for a scrollback that was cleared.
func (t *Transcript) Reprint() { t.takeFrom(0) }

// maxBlocks is how many printed blocks stay in memory. Older ones are read from the session again when the user
// scrolls to them.
const maxBlocks = 2000

// Trim drops the oldest finished blocks when there are many. They can be
// read again, from Earlier.
func (t *Transcript) Trim() {
	if len(t.blocks) < 2*maxBlocks {
		return
	}
	for cut := len(t.blocks) - maxBlocks; cut > 0; cut-- {
		if entry := t.blocks[cut].entry; entry != nil {
			t.Earlier = entry.Parent
			t.blocks = slices.Clone(t.blocks[cut:])
			t.first += cut
			t.printed = max(t.printed-cut, 0)
			return
		}
	}
}

// Prepend adds the page of entries that ends at Earlier. It is not printed.
func (t *Transcript) Prepend(entries []*session.Entry) {
	page := New(t.renderers)
	page.OfSubAgent = t.OfSubAgent
	page.Load(entries)
	page.Settle()
	t.Earlier = page.Earlier
	t.blocks = append(page.blocks, t.blocks...)
	t.first -= len(page.blocks)
	t.printed += len(page.blocks)
}
