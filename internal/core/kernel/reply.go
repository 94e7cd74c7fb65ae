package kernel

import "smith.example/smith/llm"

// Reply joins the deltas of a streaming reply, and hands them out in pieces.
type Reply struct {
	blocks []partialBlock
}

type partialBlock struct {
	first llm.Delta
	text  []byte
	// saved is how much of text a piece holds, or -1 if none has the block.
	saved int
}

// Add takes the next delta. One that skips a block number is dropped: the
// finished reply is then stored whole, and nothing is lost.
func (r *Reply) Add(delta llm.Delta) {
	if delta.Block == len(r.blocks) {
		r.blocks = append(r.blocks, partialBlock{first: delta, saved: -1})
	}
	if delta.Block >= 0 && delta.Block < len(r.blocks) {
		block := &r.blocks[delta.Block]
		block.text = append(block.text, delta.Text...)
	}
}

// Blocks returns the reply so far.
func (r *Reply) Blocks() []llm.Block {
	var blocks []llm.Block
	for _, block := range r.blocks {
		blocks = append(blocks,
			llm.Block{Type: block.first.Type, Text: string(block.text), ID: block.first.ID, Name: block.first.Name})
	}
	return blocks
}

// Unsaved returns what no piece holds yet, or nil.
func (r *Reply) Unsaved() *Piece {
	var deltas []llm.Delta
	for i, block := range r.blocks {
		switch {
		case block.saved < 0:
			block.first.Text = string(block.text)
			deltas = append(deltas, block.first)
		case block.saved < len(block.text):
			deltas = append(deltas, llm.Delta{Block: i, Type: block.first.Type, Text: string(block.text[block.saved:])})
		}
	}
	if deltas == nil {
		return nil
	}
	return &Piece{Deltas: deltas}
}

// Saved notes that a piece from Unsaved has been committed.
func (r *Reply) Saved(piece *Piece) {
	for _, delta := range piece.Deltas {
		block := &r.blocks[delta.Block]
		block.saved = max(block.saved, 0) + len(delta.Text)
	}
}
