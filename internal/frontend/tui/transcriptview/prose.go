package transcriptview

import (
	"strings"

	"smith.example/smith/internal/frontend/tui/markdown"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

// thinkingLines is how much of folded thinking shows while it streams.
const thinkingLines = 3

// prose is one text or thinking block of a reply.
type prose struct {
	thinking, closed bool
	text             strings.Builder
	stream           markdown.Stream
}

func (p *prose) write(text string) {
	p.text.WriteString(text)
	p.stream.Write(text)
}

func (p *prose) close() {
	p.closed = true
	p.stream.Close()
}

func (p *prose) done() bool { return p.closed }

func (p *prose) folded(look Look) bool { return p.thinking && !look.Thinking && !look.Expanded }

func (p *prose) parts(look Look) int {
	if p.folded(look) {
		return 0
	}
	return p.stream.Parts()
}

func (p *prose) part(i int, look Look) []styled.Line {
	return p.place(p.stream.Part(i, look.Inner()), i == 0)
}

func (p *prose) tail(look Look) []styled.Line {
	if !p.folded(look) {
		return p.place(p.stream.Tail(look.Inner()), p.stream.Parts() == 0)
	}
	text, width := strings.TrimSpace(p.text.String()), look.Inner()
	if text == "" {
		return nil
	}
	if p.closed {
		first, _, more := strings.Cut(text, "\n")
		first = strings.Trim(plain.Excerpt(first, width+4), "*# ")
		if more {
			first += " …"
		}
		return p.place([]styled.Line{styled.In(ui.Default, first).Clip(width)}, true)
	}
	lines := p.stream.Tail(width)
	for i := p.stream.Parts() - 1; i >= 0 && len(lines) < thinkingLines; i-- {
		lines = append(p.stream.Part(i, width), lines...)
	}
	return p.place(lines[max(len(lines)-thinkingLines, 0):], true)
}

func (p *prose) place(lines []styled.Line, first bool) []styled.Line {
	if !p.thinking {
		return styled.Indent(lines, Margin)
	}
	for i := range lines {
		lines[i] = lines[i].On(ui.Style{Fg: ui.Dim, Attr: ui.Italic})
	}
	if first {
		return marked(styled.In(ui.Dim, "∴"), lines)
	}
	return styled.Indent(lines, Margin)
}
