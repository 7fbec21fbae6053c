package scan

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// MaxSeparator is the size of the longest separator, in bytes.
const MaxSeparator = 16

// Stride returns the distance in [Index.Bounds] from one cell of a record to the next.
func (d Dialect) Stride() int { return min(len(d.Separator), 2) }

// Bounds returns the number of bounds that a record of so many cells has.
func (d Dialect) Bounds(cells int) int { return (cells-1)*d.Stride() + 1 }

// Cells is the inverse of [Dialect.Bounds].
func (d Dialect) Cells(bounds int) int { return (bounds + d.Stride() - 1) / d.Stride() }

// withoutCutSeparator drops what may be the start of a long separator from the end of a text. After a closing quote,
// it would look like stray text. Only the unfinished record loses anything.
func (d Dialect) withoutCutSeparator(text []byte) []byte {
	for d.Stride() > 1 && len(text) > 0 && strings.IndexByte(d.Separator, text[len(text)-1]) >= 0 {
		text = text[:len(text)-1]
	}
	return text
}

// markSeparators gives each word a bit for the first and the last byte of every separator, and for all the padding.
func (x *Index) markSeparators(text []byte, separator string) {
	words := x.words[:len(text)/wordSize+1]
	padded := text[:len(words)*wordSize+len(separator)-1]
	if x.Portable {
		findPortable(words, padded, separator)
	} else {
		find(words, padded, separator)
	}

	// A product lays a copy of a pattern at each start, and its high half is what spills into the next word.
	rest, ends := uint64(1)<<len(separator)-2, uint64(1)<<(len(separator)-1)|1
	var taken, spilled uint64
	for i := range words {
		starts := words[i].lineEnds &^ taken
		// In ":::", the second match starts inside the first, and is none. The product is exact up to the first such.
		for inside := starts & (starts * rest); inside != 0; inside = starts & (starts * rest) {
			starts &^= inside & -inside
		}
		taken, _ = bits.Mul64(starts, rest)
		high, low := bits.Mul64(starts, ends)
		words[i].lineEnds, spilled = low|spilled, high
	}
	words[len(words)-1].lineEnds |= ^uint64(0) << (len(text) % wordSize)
}

// findPortable gives each word a bit for every byte at which the separator starts. The text reaches as far past the
// last word as a separator can.
func findPortable(words []word, text []byte, separator string) {
	for at := range words {
		var misses uint64
		for i := at * wordSize; i < (at+1)*wordSize; i += 8 {
			var w uint64
			for k := range len(separator) {
				w |= binary.LittleEndian.Uint64(text[i+k:]) ^ uint64(separator[k])*ones
			}
			misses = misses>>8 | gather(differs(w, 0))
		}
		words[at].lineEnds = ^misses
	}
}
