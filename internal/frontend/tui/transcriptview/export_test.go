package transcriptview

import "smith.example/smith/internal/frontend/tui/styled"

const MaxBlocks = maxBlocks

// Take returns the rows of [Transcript.TakePassages].
func (t *Transcript) Take(look Look) (rows []styled.Line) {
	for _, passage := range t.TakePassages(look) {
		rows = append(rows, passage.Rows...)
	}
	return rows
}
