package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"smith.example/smith/internal/frontend/tui/links"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// narrowestColumn is the width below which a column's wrapped text is unreadable.
const narrowestColumn = 8

type cell struct {
	text  styled.Line
	align gfm.Alignment
}

func (d document) rows(parent ast.Node) (rows [][]cell) {
	for child := range parent.Children() {
		if _, body := child.(*gfm.TableBody); body {
			rows = append(rows, d.rows(child)...)
			continue
		}
		var style ui.Style
		if _, header := child.(*gfm.TableHeader); header {
			style.Attr = ui.Bold
		}
		var row []cell
		for node := range child.Children() {
			if node, ok := node.(*gfm.TableCell); ok {
				row = append(row, cell{styled.Join(d.inlines(node, style)...), node.Alignment})
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func (d document) table(table ast.Node, width int) []styled.Line {
	rows := d.rows(table)
	widths, words := make([]int, len(rows[0])), make([]int, len(rows[0]))
	for i, row := range rows {
		rows[i] = append(row, make([]cell, len(widths))...)[:len(widths)] // as many cells as the heading has
		for column, cell := range rows[i] {
			widths[column] = max(widths[column], cell.text.Width())
			for word := range strings.FieldsSeq(cell.text.String()) {
				words[column] = max(words[column], styled.Width(word))
			}
		}
	}
	room := width - 3*len(widths) - 1
	if whole := slices.Clone(widths); shrink(whole, words, room) { // Words break only if they must.
		widths = whole
	} else if !shrink(widths, make([]int, len(widths)), room) {
		return records(rows, width)
	}
	lines := []styled.Line{border(widths, "╭", "┬", "╮")}
	drawn, wraps := make([][]styled.Line, len(rows)), false
	for i, row := range rows {
		drawn[i] = tableRow(row, widths)
		wraps = wraps || i > 0 && len(drawn[i]) > 1
	}
	for i, row := range drawn {
		lines = append(lines, row...)
		if i == 0 || wraps && i < len(rows)-1 { // Rows of several lines would run together.
			lines = append(lines, border(widths, "├", "┼", "┤"))
		}
	}
	return append(lines, border(widths, "╰", "┴", "╯"))
}

// shrink narrows the widest columns until all fit, none below its least width, and reports whether they can.
func shrink(widths, least []int, room int) bool {
	for most := min(slices.Max(widths), room); ; most-- {
		total := 0
		for i := range widths {
			widths[i] = min(widths[i], max(most, least[i]))
			total += widths[i]
		}
		if total <= room || most <= narrowestColumn {
			return total <= room && most > 0
		}
	}
}

func border(widths []int, left, middle, right string) styled.Line {
	bars := make([]string, len(widths))
	for i, width := range widths {
		bars[i] = strings.Repeat("─", width+2)
	}
	return styled.In(ui.Border, left+strings.Join(bars, middle)+right)
}

func tableRow(row []cell, widths []int) []styled.Line {
	wrapped, height := make([][]styled.Line, len(row)), 0
	for i, cell := range row {
		// An address is found first, since the rows of a cell cannot be joined again.
		wrapped[i] = styled.Wrap(widths[i], links.MarkAddresses(cell.text))
		height = max(height, len(wrapped[i]))
	}
	lines, bar := make([]styled.Line, height), styled.In(ui.Border, "│")
	for y := range lines {
		lines[y] = bar
		for i, cell := range row {
			var text styled.Line
			if y < len(wrapped[i]) {
				text = wrapped[i][y].Alone()
			}
			before := 0
			switch spare := widths[i] - text.Width(); cell.align {
			case gfm.AlignRight:
				before = spare
			case gfm.AlignCenter:
				before = spare / 2
			}
			text = styled.Join(styled.Space(before+1).AsGutter(), text)
			lines[y] = styled.Join(lines[y], text.Pad(widths[i]+2), bar)
		}
	}
	return lines
}

// records shows a table that is too wide as one "heading: value" line a cell.
func records(rows [][]cell, width int) []styled.Line {
	var lines []styled.Line
	for i, row := range rows[min(1, len(rows)-1):] {
		if i > 0 {
			lines = append(lines, nil)
		}
		for column, cell := range row {
			lines = append(lines, styled.Join(rows[0][column].text, styled.In(ui.Dim, ": "), cell.text))
		}
	}
	return styled.Wrap(width, lines...)
}
