package draw

import "smith.example/smith/internal/frontend/tui/styled"

// Over draws lines over the first rows of a screen, from a column on.
func Over(screen, lines []styled.Line, column int) {
	width := styled.Widest(lines)
	for i := range min(len(screen), len(lines)) {
		under := screen[i]
		screen[i] = styled.Join(under.Cells(0, column).Pad(column), lines[i].Pad(width),
			under.Cells(column+width, under.Width()))
	}
}
