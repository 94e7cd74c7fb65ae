package search

// skipBlocks returns an index that is not past the answer of [indexPair], and
// close to it. It compares 32 places at a time.
//
//go:noescape
func skipBlocks(xs, ys []byte, x, y, mask byte) int
