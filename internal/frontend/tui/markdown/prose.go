package markdown

import (
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"smith.example/smith/internal/frontend/tui/links"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/syntax"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(),
			extension.NewTaskListItemParser()),
	)
})

// narrowest is the width below which nested quotes and lists stop nesting.
const narrowest = 8

// document is the source that a parsed tree points into.
type document []byte

func prose(source string, width int) []styled.Line {
	d := document(plain.Text(source))
	root := markdownParser().Parse(d)
	for child := range root.Children() {
		// Parts are parsed separately, so a link definition is shown as text.
		if _, ok := child.(*ast.LinkReferenceDefinition); ok {
			return styled.Wrap(width, styled.Lines(strings.TrimSuffix(source, "\n"), ui.Style{Fg: ui.Muted})...)
		}
	}
	return d.blocks(root, width)
}

func (d document) blocks(parent ast.Node, width int) []styled.Line {
	var lines []styled.Line
	for child := range parent.Children() {
		if _, list := child.(*ast.List); len(lines) > 0 && !list {
			lines = append(lines, nil)
		}
		lines = append(lines, d.block(child, width)...)
	}
	return lines
}

func (d document) block(node ast.Node, width int) []styled.Line {
	switch node := node.(type) {
	case *ast.Heading:
		style := ui.Style{Attr: ui.Bold}
		if node.Level <= 2 {
			style.Fg = ui.Heading
		}
		return styled.Wrap(width, d.inlines(node, style)...)
	case *ast.ThematicBreak:
		return []styled.Line{styled.In(ui.Border, strings.Repeat("─", max(min(width, 40), 0)))}
	case *ast.CodeBlock:
		language, _ := node.Language(d)
		return codeBlock(syntax.Highlight(strings.TrimSuffix(node.Value.Str(d), "\n"), language), width)
	case *ast.HTMLBlock:
		return styled.Wrap(width, styled.Lines(strings.TrimSuffix(node.Value.Str(d), "\n"), ui.Style{})...)
	case *ast.Blockquote:
		bar := styled.In(ui.Border, "│ ")
		lines := d.nested(node, bar, bar, width)
		for i := range lines {
			lines[i] = lines[i].On(ui.Style{Fg: ui.Muted})
		}
		return lines
	case *ast.List:
		return d.list(node, width)
	case *gfm.Table:
		return d.table(node, width)
	}
	return styled.Wrap(width, d.inlines(node, ui.Style{})...)
}

func (d document) nested(node ast.Node, first, rest styled.Line, width int) []styled.Line {
	if width < narrowest {
		return d.blocks(node, width)
	}
	lines := d.blocks(node, width-first.Width())
	if len(lines) == 0 {
		return []styled.Line{first}
	}
	return styled.Prefix(lines, first, rest)
}

func (d document) list(list *ast.List, width int) []styled.Line {
	var lines []styled.Line
	number := list.Start
	for item := range list.Children() {
		marker := styled.In(ui.Accent, "• ")
		if list.IsOrdered() {
			marker = styled.In(ui.Accent, strconv.Itoa(number)+". ")
			number++
		}
		if status, task := extension.TaskStatusOf(item); task && status == extension.TaskStatusActive {
			marker = styled.In(ui.Muted, "☐ ")
		} else if task {
			marker = styled.In(ui.Success, "☑ ")
		}
		lines = append(lines, d.nested(item, marker.AsMarker(), styled.Space(marker.Width()).AsMarker(), width)...)
	}
	return lines
}

// inlines draws a node's children. A line break in the source is kept,
// because that is what people and models intend in a chat.
func (d document) inlines(parent ast.Node, style ui.Style) []styled.Line {
	lines := []styled.Line{nil}
	d.appendInlines(&lines, parent, style)
	return lines
}

// link draws a label, and always its target too. A label that reads as an address is no link to another.
func (d document) link(node ast.Node, address string, style ui.Style) styled.Line {
	var label styled.Line
	for i, line := range d.inlines(node, ui.Style{Fg: ui.Link, Attr: ui.Underline}.Over(style)) {
		label = styled.Join(label, styled.Space(min(i, 1)), line)
	}
	text := label.String()
	if address == "" || text == address {
		return label
	}
	if !links.LooksLikeAddress(text) {
		label = label.Linked(0, len(text), &styled.Link{Address: plain.Text(address)})
	}
	return styled.Join(label, styled.New(" ("+address+")", ui.Style{Fg: ui.Dim}.Over(style)))
}

func (d document) appendInlines(lines *[]styled.Line, parent ast.Node, style ui.Style) {
	add := func(text string, own ui.Style) {
		last := &(*lines)[len(*lines)-1]
		*last = append(*last, styled.New(strings.ReplaceAll(text, "\n", " "), own.Over(style))...)
	}
	link := func(label ast.Node, address string) {
		last := &(*lines)[len(*lines)-1]
		*last = append(*last, d.link(label, address, style)...)
	}
	for child := range parent.Children() {
		switch node := child.(type) {
		case *ast.Text:
			add(node.Value.Value(d), ui.Style{})
			if node.SoftLineBreak() || node.HardLineBreak() {
				*lines = append(*lines, nil)
			}
		case *ast.CodeSpan:
			add(node.Value.Value(d), ui.Style{Fg: ui.Literal})
		case *ast.RawHTML:
			add(node.Value.Value(d), ui.Style{})
		case *ast.AutoLink:
			add(node.Label.Value(d), ui.Style{Fg: ui.Link, Attr: ui.Underline})
		case *ast.Link:
			link(node, node.Destination.Value(d))
		case *ast.Image:
			link(node, node.Destination.Value(d))
		case *ast.Emphasis:
			d.appendInlines(lines, node, ui.Style{Attr: ui.Italic}.Over(style))
		case *ast.Strong:
			if at := node.Pos(); at >= 0 && d[at] == '_' { // __init__ is a name, not emphasis.
				add("__", ui.Style{})
				d.appendInlines(lines, node, style)
				add("__", ui.Style{})
			} else {
				d.appendInlines(lines, node, ui.Style{Attr: ui.Bold}.Over(style))
			}
		case *gfm.Strikethrough:
			d.appendInlines(lines, node, ui.Style{Attr: ui.Strike}.Over(style))
		default:
			d.appendInlines(lines, node, style)
		}
	}
}
