package files

import (
	"math/bits"
	"slices"
	"strings"
)

const (
	// nearestLines is how many lines of a missing text are compared and shown.
	nearestLines = 20
	// minSimilarity is the similarity below which a passage would only mislead.
	minSimilarity = 0.5
)

// nearest returns the passage of text that is most like old, and its line.
func nearest(text, old string) (line int, passage []string) {
	wanted := strings.Split(strings.Trim(old, "\n"), "\n")
	wanted = wanted[:min(len(wanted), nearestLines)]
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	sketches, total := make([]sketch, len(wanted)), 0
	for i := range wanted {
		sketches[i] = sketchOf(wanted[i])
		total += sketches[i].size
	}
	// scores[s] is how well the passage that starts at line s fits.
	scores := make([]float32, len(lines))
	for at := range lines {
		here := sketchOf(lines[at])
		for i := range min(len(wanted), at+1) {
			scores[at-i] += float32(sketches[i].size) * sketches[i].similarity(&here)
		}
	}
	best := slices.Index(scores, slices.Max(scores))
	if scores[best] <= minSimilarity*float32(total) {
		return 0, nil
	}
	return best + 1, lines[best:min(len(lines), best+len(wanted))]
}

// sketch is the set of byte pairs in a line, hashed into bits.
type sketch struct {
	pairs [8]uint64
	size  int
}

func sketchOf(line string) (s sketch) {
	var last uint32
	for _, b := range []byte(strings.TrimSpace(line)) {
		bit := (last<<8 | uint32(b)) * 2654435761 >> 23
		s.pairs[bit/64] |= 1 << (bit % 64)
		last = uint32(b)
	}
	for _, word := range s.pairs {
		s.size += bits.OnesCount64(word)
	}
	return s
}

// similarity is Dice's coefficient, from 0 to 1.
func (s *sketch) similarity(other *sketch) float32 {
	shared := 0
	for i, word := range s.pairs {
		shared += bits.OnesCount64(word & other.pairs[i])
	}
	return float32(2*shared) / float32(max(1, s.size+other.size))
}
