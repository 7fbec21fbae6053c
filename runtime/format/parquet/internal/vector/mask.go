package vector

import "math/bits"

// Mask has a bit for each of some rows. Its zero value is empty.
type Mask struct {
	// words has one to spare after those that are in use, and its bits past the last row are clear.
	words []uint64
	rows  int
}

// Low returns a word with its first so many bits set, up to 64.
func Low(count int) uint64 { return 1<<uint(count) - 1 }

// Reset empties the mask, and makes room for so many rows.
func (m *Mask) Reset(room int) {
	if size := room/64 + 2; cap(m.words) < size {
		m.words = make([]uint64, size)
	} else {
		m.words = m.words[:size]
	}
	m.rows, m.words[0], m.words[1] = 0, 0, 0
}

// Len returns the number of rows.
func (m *Mask) Len() int { return m.rows }

// Append adds up to 64 rows. The other bits of the word must be clear.
func (m *Mask) Append(word uint64, rows int) {
	at, shift := uint(m.rows)/64, uint(m.rows)%64
	m.words[at], m.words[at+1] = m.words[at]|word<<shift, word>>1>>(63-shift)
	m.rows += rows
}

// Words returns the bits.
func (m *Mask) Words() []uint64 { return m.words[:(m.rows+63)/64] }

// At returns the bits of up to 64 rows.
func (m *Mask) At(row, rows int) uint64 { return Bits(m.words, row) & Low(rows) }

// Count returns how many of some rows have their bit set.
func (m *Mask) Count(from, to int) (count int) {
	for ; from < to; from += 64 {
		count += bits.OnesCount64(m.At(from, to-from))
	}
	return count
}

// Bits returns 64 bits from a place on. There must be a word after that of the place.
func Bits(words []uint64, place int) uint64 {
	at, shift := uint(place)/64, uint(place)%64
	return words[at]>>shift | words[at+1]<<1<<(63-shift)
}
