package draw

import (
	"math"
	"strings"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// BoxMargin is how much narrower than a [Box] its content is.
const BoxMargin = 4

// Box draws a border around lines.
func Box(title styled.Line, lines []styled.Line, border ui.Role, width int) []styled.Line {
	edge := func(text string) styled.Line { return styled.In(border, text) }
	box := []styled.Line{styled.Join(edge("╭"), Rule(title, border, width-2), edge("╮"))}
	for _, line := range lines {
		box = append(box, styled.Join(edge("│ "), line.Pad(width-BoxMargin), edge(" │")))
	}
	return append(box, styled.Join(edge("╰"), Rule(nil, border, width-2), edge("╯")))
}

// Rule draws a horizontal line with a title, which may be empty.
func Rule(title styled.Line, color ui.Role, width int) styled.Line {
	if len(title) > 0 {
		title = styled.Join(styled.In(color, "─ "), title.Clip(width-3), styled.Space(1))
	}
	return styled.Join(title, styled.In(color, strings.Repeat("─", max(width-title.Width(), 0))))
}

// bar draws a gauge that is filled to a share from 0 to 1.
func bar(share float64, width int) styled.Line {
	full := min(max(int(math.Round(min(share, 1)*float64(width))), 0), width)
	return styled.Join(styled.In(ui.Accent, strings.Repeat("━", full)),
		styled.In(ui.Border, strings.Repeat("─", width-full)))
}
