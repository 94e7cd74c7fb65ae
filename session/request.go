package session

import "smith.example/smith/llm"

// Splice is one change that a hook makes to one request's messages: Delete of
// them, from index At, are replaced by Insert. History is left as it is.
type Splice struct {
	At     int            `json:"at" cbor:"1,keyasint,omitempty"`
	Delete int            `json:"delete,omitzero" cbor:"2,keyasint,omitempty"`
	Insert []*llm.Message `json:"insert,omitempty" cbor:"3,keyasint,omitempty"`
}

// tokenBytes and imageTokens are rough figures that hold across providers.
const (
	tokenBytes  = 4
	imageTokens = 1200
)

// EstimateTokens guesses how much of a context a message takes.
func EstimateTokens(m *llm.Message) int {
	if m == nil {
		return 0
	}
	tokens := 4
	for i := range m.Content {
		block := &m.Content[i]
		if block.Type == llm.Image {
			tokens += imageTokens
		}
		tokens += (len(block.Text) + len(block.Name)) / tokenBytes
	}
	return tokens
}
