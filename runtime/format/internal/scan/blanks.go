package scan

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// BlankWindow is the number of bytes whose bits [Blanks.Filled] gives at once.
const BlankWindow = 56

// Blanks has two bits for each byte of a text of fixed widths: whether it is filled, that is, not a blank; and whether
// it is odd, that is, a control character or not ASCII.
type Blanks struct{ filled, odd []byte }

// Build marks a text, which must have [Padding]. It takes the text to be followed by line ends.
func (m *Blanks) Build(text []byte) {
	words := len(text)/wordSize + 1
	padded := text[:words*wordSize]
	for i := len(text); i < len(padded); i++ {
		padded[i] = '\n'
	}
	size := 8*words + 8 // the last word can be loaded from any of its bytes
	m.filled, m.odd = slices.Grow(m.filled[:0], size)[:size], slices.Grow(m.odd[:0], size)[:size]
	markBlanks(m.filled, m.odd, padded)
}

// Filled returns the bits of the bytes from an offset on. Only the lowest [BlankWindow] count.
func (m *Blanks) Filled(offset uint32) uint64 { return wordAt(m.filled, offset>>3) >> (offset & 7) }

// NextOdd returns the offset of the first odd byte from one on, which is at most the length of the text.
func (m *Blanks) NextOdd(offset int) int {
	for {
		if odd := wordAt(m.odd, uint32(offset>>3)) >> (offset & 7); odd != 0 {
			return offset + bits.TrailingZeros64(odd)
		}
		offset = offset&^7 + wordSize
	}
}

// Record is a stretch of a text. The assembly knows its layout.
type Record struct{ Start, Size uint32 }

// Trim finds one cell of each record, which is at an offset and at most [BlankWindow] wide. It gives each a pair of
// bounds: its first byte that is not a blank, and one more than its end without blanks. It returns a bit for each cell
// that has nothing else. There are from 1 to 64 records, which lie inside the text.
func (m *Blanks) Trim(pairs *[128]uint32, records []Record, offset, width uint32) (empty uint64) {
	return trimCells(m, pairs, records, offset, width)
}

// trimCellsPortable goes backward, so that each record's bit is shifted into the mask.
func trimCellsPortable(m *Blanks, pairs *[128]uint32, records []Record, offset, width uint32) (empty uint64) {
	for i := len(records) - 1; i >= 0; i-- {
		before := min(offset, records[i].Size)
		start := records[i].Start + before
		filled := m.Filled(start) & (1<<(min(records[i].Size-before, width)&63) - 1)
		lead, size := uint32(bits.TrailingZeros64(filled)&63), uint32(bits.Len64(filled))
		pairs[2*(i&63)], pairs[2*(i&63)+1] = start+lead, start+size+1
		empty += empty + (filled-1)>>63
	}
	return empty
}

// markBlanksPortable takes whole words.
func markBlanksPortable(filled, odd, text []byte) {
	const ones, gather = 0x0101010101010101, 0x0002040810204081
	const low, high = 0x7F * ones, 0x80 * ones
	for i := range len(text) / 8 {
		w := binary.LittleEndian.Uint64(text[8*i:])
		other := w ^ ' '*ones
		filled[i] = byte((other&low + low | other) & high * gather >> 56)
		odd[i] = byte((^(w&low + (0x80-' ')*ones) | w) & high * gather >> 56)
	}
}
