package search

import (
	"bytes"
	"math"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// needle is a text that is much quicker to look for than the whole pattern.
type needle struct {
	text []byte
	// anyCase is for ASCII text only.
	anyCase bool
	// The bytes at these two offsets are its rarest, and are looked for first.
	first, second int
}

// Costs, in rough nanoseconds for each byte of a file.
const (
	automatonCost = 2.0
	scanCost      = 0.12
	// hitCost is what one place that holds a needle costs: its line is matched.
	hitCost = 120.0
)

// needlesOf returns the cheapest set of texts of which each match holds one, or
// none if matching every line is cheaper.
func needlesOf(re *syntax.Regexp) []needle {
	var best []needle
	consider := func(needles []needle) {
		if cost(needles) < min(cost(best), automatonCost) {
			best = needles
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		anyCase := re.Flags&syntax.FoldCase != 0
		for piece := range strings.FieldsFuncSeq(string(re.Rune),
			func(r rune) bool { return r == utf8.RuneError || anyCase && foldsBeyondASCII(r) }) {
			consider([]needle{newNeedle(piece, anyCase)})
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		for _, sub := range re.Sub {
			if re.Op != syntax.OpRepeat || re.Min > 0 {
				consider(needlesOf(sub))
			}
		}
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			needles := needlesOf(sub)
			if needles == nil {
				return nil
			}
			all = append(all, needles...)
		}
		consider(all)
	default:
	}
	return best
}

// foldsBeyondASCII is also true of k and s, for the Kelvin sign and the long s.
func foldsBeyondASCII(r rune) bool {
	return max(r, unicode.SimpleFold(r), unicode.SimpleFold(unicode.SimpleFold(r))) >= utf8.RuneSelf
}

func newNeedle(text string, anyCase bool) needle {
	if anyCase {
		text = strings.ToLower(text)
	}
	n := needle{text: []byte(text), anyCase: anyCase}
	for i, b := range n.text {
		if frequency(b) < frequency(text[n.first]) {
			n.first, n.second = i, n.first
		} else if n.second == n.first || frequency(b) <= frequency(text[n.second]) {
			n.second = i
		}
	}
	return n
}

// frequency guesses a byte's share of source code.
func frequency(b byte) float64 {
	switch {
	case b == ' ':
		return 0.15
	case strings.IndexByte("\tetrnaisol,0", b) >= 0:
		return 0.05
	case strings.IndexByte("cdupfmx._()\"/1", b) >= 0:
		return 0.02
	case b >= 'a' && b <= 'z', b >= '0' && b <= '9', b == '=', b == ':':
		return 0.01
	}
	return 0.004
}

func cost(needles []needle) float64 {
	if needles == nil {
		return math.Inf(1)
	}
	total := 0.0
	for _, n := range needles {
		chance := frequency(n.text[0])
		for _, b := range n.text[1:] {
			chance *= 4 * frequency(b) // the bytes of words are far from independent
		}
		total += scanCost + hitCost*chance
	}
	return total
}

// index returns where text first holds the needle, or its length.
func (n *needle) index(text []byte) int {
	var caseBit byte
	if n.anyCase {
		caseBit = 0x20
	}
	places := len(text) - len(n.text) + 1
	for at := 0; at < places; at++ {
		at += indexPair(text[at+n.first:places+n.first], text[at+n.second:], n.text[n.first]|caseBit,
			n.text[n.second]|caseBit, caseBit)
		if at == places {
			break
		}
		if here := text[at : at+len(n.text)]; bytes.Equal(here, n.text) || n.anyCase && bytes.EqualFold(here, n.text) {
			return at
		}
	}
	return len(text)
}

// indexPair returns the first i at which xs has x and ys has y, once the bits of
// mask are set in both, or else len(xs). ys is no shorter than xs.
func indexPair(xs, ys []byte, x, y, mask byte) int {
	i := skipBlocks(xs, ys, x, y, mask)
	for i < len(xs) && (xs[i]|mask != x || ys[i]|mask != y) {
		i++
	}
	return i
}
