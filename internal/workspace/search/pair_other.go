//go:build !amd64

package search

import "encoding/binary"

// skipBlocks returns an index that is not past the answer of [indexPair], and
// close to it. It compares 8 places at a time.
func skipBlocks(xs, ys []byte, x, y, mask byte) int {
	const ones uint64 = 0x0101010101010101
	allX, allY, allMask := ones*uint64(x), ones*uint64(y), ones*uint64(mask)
	i := 0
	for ; i+8 <= len(xs); i += 8 {
		// A byte of differences is zero where both are as wanted.
		differences := (binary.LittleEndian.Uint64(xs[i:]) | allMask ^ allX) |
			(binary.LittleEndian.Uint64(ys[i:]) | allMask ^ allY)
		if (differences-ones)&^differences&(ones<<7) != 0 {
			break
		}
	}
	return i
}
