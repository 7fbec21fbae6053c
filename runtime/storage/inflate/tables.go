package inflate

import (
	"iter"
	"math/bits"
)

const (
	longestWord = 15
	// noSymbol is past the end of every alphabet.
	noSymbol = 1 << 10
)

// code is a canonical Huffman code.
type code struct {
	// counts holds the number of words of each size, and symbols what they stand for, in the order of the words.
	counts  [longestWord + 1]uint16
	symbols [288]uint16
}

// set takes the size of each symbol's word, or 0. As in zlib, a code must use up all words, unless it has at most one.
func (c *code) set(sizes []uint8) (valid bool) {
	c.counts = [longestWord + 1]uint16{}
	for _, size := range sizes {
		c.counts[size&longestWord]++
	}
	var next [longestWord + 1]uint16
	free, words := 1, uint16(0)
	for size := 1; size <= longestWord; size++ {
		next[size], words = words, words+c.counts[size]
		if free = 2*free - int(c.counts[size]); free < 0 {
			return false
		}
	}
	next[0] = words
	for symbol, size := range sizes {
		c.symbols[next[size&longestWord]] = uint16(symbol)
		next[size&longestWord]++
	}
	return free == 0 || words <= 1 && words == c.counts[1]
}

// decode returns the symbol that some bits start with, and the size of its word.
func (c *code) decode(input uint64) (symbol, size int) {
	// Rank is that of the bits so far among those of their number which no shorter word starts.
	rank, first := 0, 0
	for size = 1; size <= longestWord; size++ {
		rank, input = 2*rank+int(input&1), input>>1
		count := int(c.counts[size])
		if rank < count {
			return int(c.symbols[first+rank]), size
		}
		rank, first = rank-count, first+count
	}
	return noSymbol, longestWord
}

// word is one of a code, with its first bit lowest.
type word struct{ symbol, bits, size int }

// words yields those up to a size.
func (c *code) words(longest int) iter.Seq[word] {
	return func(yield func(word) bool) {
		symbols, next := c.symbols[:], uint16(0)
		for size := 1; size <= longest; size++ {
			for _, symbol := range symbols[:c.counts[size]] {
				if !yield(word{int(symbol), int(bits.Reverse16(next) >> (16 - size)), size}) {
					return
				}
				next++
			}
			symbols, next = symbols[c.counts[size]:], next<<1
		}
	}
}

// The tables are looked up by so many bits.
const stepBits, distanceBits = 11, 9

// A step is all that some bits start with: up to three literals, and then perhaps the length of a match. Its bytes are
// at these places, which the assembly knows.
type step uint64

const (
	// A step takes so many bits. Of those, the ones after its words are added to its length.
	bitsAt, wordBitsAt = 0, 8
	countAt            = 16
	lengthAt           = 24
	kindAt             = 32
	literalsAt         = 40

	mostLiterals = 3
)

// The kind of a step chooses the table of its distance. A rare one is left to takeSymbol.
const (
	rare = iota
	withMatch
	withoutMatch
	kinds
)

// A distance has a byte for its bits and one for those of its word, as a step does, and then its least value. That is
// 0 if it is left to takeSymbol.
type distance uint32

// idleDistance is that of an empty match. Bytes that have only just been written would be slow to load.
const idleDistance = 512

// tabulateSteps makes the table for each number of bits out of those for fewer.
func (d *decoder) tabulateSteps() {
	shortest := stepBits
	for w := range d.lengthCode.words(stepBits) {
		if w.symbol < endOfBlock {
			shortest = w.size
			break
		}
	}
	for size := 0; size <= stepBits-shortest; size++ {
		d.tabulate(d.partial[1<<size:2<<size], size, withoutMatch<<kindAt)
	}
	d.tabulate(d.steps[:], stepBits, rare<<kindAt|1<<lengthAt) // a length over its distance leaves the loop
}

func (d *decoder) tabulate(table []step, size int, otherwise step) {
	for i := range table {
		table[i] = otherwise
	}
	for w := range d.lengthCode.words(size) {
		taken, stride := step(w.size<<bitsAt|w.size<<wordBitsAt), 1<<w.size
		switch {
		case w.symbol < endOfBlock:
			literal, at := taken|1<<countAt|step(w.symbol)<<literalsAt, w.bits
			for _, rest := range d.partial[1<<(size-w.size) : 2<<(size-w.size)] {
				if byte(rest>>countAt) == mostLiterals {
					rest = withoutMatch << kindAt
				}
				table[at] = literal + rest&(1<<literalsAt-1) + rest>>literalsAt<<(literalsAt+8)
				at += stride
			}
		case w.symbol > endOfBlock && w.symbol < lengthSymbols-1: // the last length does not fit a byte
			base, extra := lengthOf(w.symbol)
			for at := w.bits; at < len(table); at += stride {
				table[at] = taken + step(extra)<<bitsAt + step(base)<<lengthAt + withMatch<<kindAt
			}
		}
	}
}

func (d *decoder) tabulateDistances() {
	table := &d.distances[withMatch]
	clear(table[:])
	for w := range d.distanceCode.words(distanceBits) {
		base, extra := distanceOf(w.symbol)
		for at := w.bits; at < len(table) && w.symbol < distanceSymbols; at += 1 << w.size {
			table[at] = distance(w.size + extra | w.size<<8 | base<<16)
		}
	}
	if idle := &d.distances[withoutMatch]; idle[0] == 0 {
		for at := range idle {
			idle[at] = idleDistance << 16
		}
	}
}
