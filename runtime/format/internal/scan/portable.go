package scan

import (
	"encoding/binary"
	"math/bits"
)

const (
	ones    = 0x0101010101010101
	lowBits = 0x7F * ones
)

// differs sets the high bit of each byte of w that is not that of the pattern, which is ASCII.
func differs(w, pattern uint64) uint64 { return (w&lowBits ^ pattern) + lowBits | w }

// gather packs the high bit of each byte into the top byte.
func gather(w uint64) uint64 { return (w &^ lowBits) * 0x0002040810204081 & (0xFF << 56) }

// indexPortable is the kernel for any processor. It builds the masks eight bytes at a time.
func indexPortable(s *state, text []byte, from, to int, bounds, breaks []uint32, words []word) {
	separator, quote := uint64(s.separator)*ones, uint64(s.quote)*ones
	for at := from; at < to; at += wordSize {
		var separators, quotes, crs, lfs, high uint64
		piece := (*[wordSize]byte)(text[at:])
		for i := 0; i < wordSize; i += 8 {
			w := binary.LittleEndian.Uint64(piece[i:])
			high |= w
			separators = separators>>8 | gather(differs(w, separator))
			quotes = quotes>>8 | gather(differs(w, quote))
			crs = crs>>8 | gather(differs(w, '\r'*ones))
			lfs = lfs>>8 | gather(differs(w, '\n'*ones))
		}
		separators, quotes, crs, lfs = ^separators, ^quotes&s.quoting, ^crs, ^lfs
		if s.marked {
			separators = words[at/wordSize].lineEnds
		}
		s.high |= high &^ lowBits

		lineEnds := crs | lfs&^(crs<<1|s.afterCR)
		s.afterCR = crs >> 63
		words[at/wordSize] = word{lineEnds, s.lines, s.doubled}
		s.lines += uint32(bits.OnesCount64(lineEnds))

		// An opening quote is inside, and a closing one is not.
		inside := prefixXOR(quotes) ^ s.inside
		s.inside = -(inside >> 63)
		edges, closing := separators|crs|lfs|quotes, quotes&^inside
		afterClose := closing<<1 | s.afterClose
		s.irregular |= quotes&inside&^(edges<<1|s.afterEdge) | afterClose&^edges
		s.doubled += uint32(bits.OnesCount64(afterClose & quotes))
		s.afterEdge, s.afterClose = edges>>63, closing>>63

		cellEnds, n := (separators|crs|lfs)&^inside, s.bounds
		for ends := (crs | lfs) &^ inside; ends != 0; ends &= ends - 1 {
			breaks[s.breaks] = uint32(n + bits.OnesCount64(cellEnds&(ends-1)&^ends))
			s.breaks++
		}
		for ; cellEnds != 0; cellEnds &= cellEnds - 1 {
			bounds[n] = uint32(at + 1 + bits.TrailingZeros64(cellEnds))
			n++
		}
		s.bounds = n
	}
}

// prefixXOR sets each bit to the parity of the bits up to it.
func prefixXOR(w uint64) uint64 {
	w ^= w << 1
	w ^= w << 2
	w ^= w << 4
	w ^= w << 8
	w ^= w << 16
	return w ^ w<<32
}
