// Package markdown draws Markdown as it streams in. The text is cut into parts
// that later text cannot change, so each is parsed once and the whole costs
// linear time. The cuts depend on the text alone, not on how it arrived.
package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/syntax"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

// codePartLines is the usual size of a part of a code block.
const codePartLines = 8

// part is a paragraph, a list item, a table or some lines of code.
type part struct {
	source string // whole lines
	indent int
	gap    bool // an empty line goes before it
	fence  fence
	// edge is set instead of source for the mark above or below a code block. The code's own
	// lines have none, so that they can be copied from the terminal.
	edge string
}

// fence is a code block. The zero fence stands for prose.
type fence struct {
	marker, language string
	indent           int
	// lead is the block's first line, which puts the lexer in the right state
	// for later parts: inside JSON's braces, or past "<?php".
	lead string
}

// Stream is a document that grows at its end.
type Stream struct {
	parts []part
	open  part
	line  string // the unfinished last line
	fence fence
	gap   bool  // an empty line goes before the next part
	items []int // where the text of each enclosing list item begins
}

// Render draws a whole document.
func Render(text string, width int) []styled.Line {
	var s Stream
	s.Write(text)
	s.Close()
	var lines []styled.Line
	for i := range s.parts {
		lines = append(lines, s.Part(i, width)...)
	}
	return lines
}

// maxPartBytes is how large a paragraph or table grows before it is shown as two. The unfinished one is parsed
// again for every frame.
const maxPartBytes = 16 << 10

// Write adds text.
func (s *Stream) Write(text string) {
	for piece := range strings.Lines(text) {
		s.line += piece
		for len(s.line) > maxPartBytes {
			cut := styled.Break(s.line[:maxPartBytes], maxPartBytes/utf8.UTFMax, true)
			s.add(s.line[:cut])
			s.finish()
			s.line = s.line[cut:]
		}
		if line, whole := strings.CutSuffix(s.line, "\n"); whole {
			s.add(line)
			s.line = ""
		}
	}
}

// Close ends the document.
func (s *Stream) Close() {
	if s.line != "" {
		s.Write("\n")
	}
	s.finish()
}

// Parts is how many parts are finished.
func (s *Stream) Parts() int { return len(s.parts) }

// Part draws a finished part.
func (s *Stream) Part(i, width int) []styled.Line { return s.parts[i].render(width, i == 0) }

// Tail draws what follows the finished parts, as if the document ended here.
func (s *Stream) Tail(width int) []styled.Line {
	rest := *s
	rest.parts = nil
	rest.items = slices.Clone(s.items)
	if strings.Trim(rest.line, "`~ ") == "" { // half of a fence
		rest.line = ""
	}
	rest.Close()
	var lines []styled.Line
	for i, part := range rest.parts {
		lines = append(lines, part.render(width, len(s.parts)+i == 0)...)
	}
	return lines
}

// add takes a whole line.
func (s *Stream) add(line string) {
	line = strings.TrimSuffix(line, "\r")
	text := strings.TrimLeft(line, " \t")
	indent := styled.Width(line[:len(line)-len(text)])
	switch opened := openFence(text); {
	case s.fence.marker != "":
		s.addCode(line, text, indent)
	case text == "":
		s.endWithGap()
	case opened.marker != "":
		s.endWithGap()
		s.nest(indent)
		s.fence = opened
		s.fence.indent = indent
		s.addEdge(strings.TrimSpace("╭─ " + opened.language))
	case isHeading(text):
		s.endWithGap()
		s.addProse(line, 0, indent)
		s.endWithGap()
	default:
		s.addProse(line, itemWidth(text), indent)
	}
}

// addProse takes a line of text, whose list marker has the width item, or zero for none.
func (s *Stream) addProse(line string, item, indent int) {
	if item > 0 && (len(s.items) > 0 || indent < len(styled.Tab)) {
		s.finish()
	}
	if s.open.source == "" {
		s.begin(s.nest(indent))
		if item > 0 {
			if len(s.items) > 0 {
				s.open.indent = indent
			}
			s.items = append(s.items, indent+item)
		}
	}
	s.open.source += dedent(line, s.open.indent) + "\n"
	if len(s.open.source) > maxPartBytes {
		s.finish()
	}
}

// endWithGap ends the open part, and puts an empty line before the next.
func (s *Stream) endWithGap() {
	s.finish()
	s.gap = true
}

// nest leaves the list items that a line is not indented into, and returns the
// margin of the one that it is in.
func (s *Stream) nest(indent int) int {
	for len(s.items) > 0 && indent < s.items[len(s.items)-1] {
		s.items = s.items[:len(s.items)-1]
	}
	if len(s.items) == 0 {
		return 0
	}
	return s.items[len(s.items)-1]
}

// maxPendingCodeLines is how many lines of a streaming code block wait for an open comment or string to close
// before they are highlighted as they are.
const maxPendingCodeLines = 60

func (s *Stream) addCode(line, text string, indent int) {
	closing := strings.HasPrefix(text, s.fence.marker) && strings.Trim(text, s.fence.marker[:1]+" \t") == ""
	if closing && indent < s.fence.indent+len(styled.Tab) {
		s.finish()
		s.addEdge("╰─")
		s.fence, s.gap = fence{}, true
		return
	}
	if s.open.source == "" {
		s.begin(s.fence.indent)
	}
	s.open.source += dedent(line, s.fence.indent) + "\n"
	count := strings.Count(s.open.source, "\n")
	if count >= maxPendingCodeLines || count >= codePartLines && balanced(s.open.source) {
		if first, _, _ := strings.Cut(s.open.source, "\n"); s.fence.lead == "" && balanced(first) {
			s.fence.lead = first + "\n"
		}
		s.finish()
	}
}

func (s *Stream) addEdge(edge string) {
	s.parts = append(s.parts, part{edge: edge, indent: s.fence.indent, gap: s.gap})
	s.gap = false
}

func (s *Stream) begin(indent int) {
	s.open = part{indent: indent, gap: s.gap, fence: s.fence}
	s.gap = false
}

func (s *Stream) finish() {
	if s.open.source != "" {
		s.parts = append(s.parts, s.open)
		s.open = part{}
	}
}

func (p part) render(width int, first bool) []styled.Line {
	indent := min(p.indent, width/2)
	var lines []styled.Line
	switch {
	case p.edge != "":
		lines = []styled.Line{styled.In(ui.Dim, plain.Line(p.edge)).Clip(width - indent).AsGutter()}
	case p.fence.marker == "":
		lines = prose(p.source, width-indent)
	default:
		code := syntax.Highlight(p.fence.lead+strings.TrimSuffix(p.source, "\n"), p.fence.language)
		lines = codeBlock(code[strings.Count(p.fence.lead, "\n"):], width-indent)
	}
	if p.edge == "" && p.fence.marker == "" {
		lines = styled.Nest(lines, indent)
	} else {
		lines = styled.Indent(lines, indent)
	}
	if p.gap && !first {
		return append([]styled.Line{nil}, lines...)
	}
	return lines
}

func codeBlock(code []styled.Line, width int) []styled.Line {
	const margin = 2
	return styled.Indent(styled.WrapCode(width-margin, code...), margin)
}

// balanced guesses whether code ends outside any comment or string that spans lines.
func balanced(code string) bool {
	for _, quote := range []string{`"""`, "'''", "`"} {
		if strings.Count(code, quote)%2 == 1 {
			return false
		}
	}
	return strings.LastIndex(code, "/*") <= strings.LastIndex(code, "*/") &&
		strings.LastIndex(code, "<!--") <= strings.LastIndex(code, "-->")
}

func openFence(text string) fence {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return fence{}
	}
	info := strings.TrimLeft(text, text[:1])
	if strings.Contains(info, "`") {
		return fence{}
	}
	language, _, _ := strings.Cut(strings.TrimSpace(info), " ")
	return fence{marker: text[:len(text)-len(info)], language: language}
}

// itemWidth is the width of the list marker that text begins with, or zero.
func itemWidth(text string) int {
	marker, _, spaced := strings.Cut(text, " ")
	afterDigits := strings.TrimLeft(marker, "0123456789")
	isBullet := marker == "-" || marker == "*" || marker == "+"
	isNumber := afterDigits != marker && (afterDigits == "." || afterDigits == ")")
	if spaced && (isBullet || isNumber) {
		return len(marker) + 1
	}
	return 0
}

func isHeading(text string) bool {
	return text != "" && text[0] == '#' && strings.HasPrefix(strings.TrimLeft(text, "#"), " ")
}

func dedent(line string, cells int) string {
	for cells > 0 && line != "" && (line[0] == ' ' || line[0] == '\t') {
		cells, line = cells-styled.Width(line[:1]), line[1:]
	}
	return line
}
