package kernel

import "slices"

// rememberedRounds is the longest cycle of rounds that can be seen to repeat.
const rememberedRounds = 64

// Repeat is one distinct round: its calls and their results, as a digest.
type Repeat struct {
	Digest uint64 `cbor:"1,keyasint"`
	// Count is how often it has come again since the last round that was new.
	Count int `cbor:"2,keyasint,omitempty"`
}

// RepeatCount returns the count of the round with a digest.
func (s *State) RepeatCount(digest uint64) int {
	if i := s.findRepeat(digest); i >= 0 {
		return s.Repeats[i].Count
	}
	return 0
}

func (s *State) findRepeat(digest uint64) int {
	return slices.IndexFunc(s.Repeats, func(r Repeat) bool { return r.Digest == digest })
}

// countRepeat notes a finished round. A new one is progress, and resets every count.
func (s *State) countRepeat(digest uint64) {
	if i := s.findRepeat(digest); i >= 0 {
		s.Repeats = slices.Clone(s.Repeats)
		s.Repeats[i].Count++
		return
	}
	kept := s.Repeats[max(len(s.Repeats)+1-rememberedRounds, 0):]
	s.Repeats = make([]Repeat, len(kept)+1)
	for i, repeat := range kept {
		s.Repeats[i].Digest = repeat.Digest
	}
	s.Repeats[len(kept)].Digest = digest
}
