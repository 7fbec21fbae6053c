package pages

import (
	"encoding/binary"
	"math/bits"
)

// countPresent returns the number of rows that are not null. If some are, it leaves a bit for each row in p.present.
// Levels must be followed by padding.
func (p *Page) countPresent(levels []byte) (present int, err error) {
	depth := p.column.depth
	if depth == 0 {
		return p.Count, nil
	}
	// Most pages have no null, and say so with one run.
	run, n := binary.Uvarint(levels)
	if n > 0 && n < len(levels) && run == uint64(p.Count)<<1 && int(levels[n]) == depth {
		return p.Count, nil
	}
	p.present = resize(p.present, p.Count/64+2)
	clear(p.present)
	if depth == 1 {
		err = copyRuns(p.present, levels, p.Count)
	} else {
		p.narrow = resize(p.narrow, p.Count)
		err = decodeRuns(p.narrow, levels, uint(bits.Len(uint(depth))))
		for row, level := range p.narrow {
			if int(level) == depth {
				p.present[row/64] |= 1 << (row % 64)
			}
		}
	}
	for _, word := range p.present {
		present += bits.OnesCount64(word)
	}
	return present, err
}

// copyRuns is decodeRuns for values of one bit, which it leaves as bits. Dst must be clear, and have a word to spare.
func copyRuns(dst []uint64, src []byte, rows int) error {
	for at := 0; at < rows; {
		header, n := binary.Uvarint(src)
		if n <= 0 {
			return errShort
		}
		count, packed, size := int(min(header>>1, uint64(rows-at))), header&1 == 1, 1
		if packed {
			count = min(8*count, rows-at)
			size = (count + 7) / 8
		}
		if src = src[n:]; size > len(src) {
			return errShort
		}
		for done := 0; done < count; done += 64 {
			word := -uint64(src[0] & 1)
			if packed {
				word = binary.LittleEndian.Uint64(src[done/8:][:8])
			}
			word &= ^uint64(0) >> max(64-(count-done), 0)
			to, shift := (at+done)/64, (at+done)%64
			dst[to], dst[to+1] = dst[to]|word<<shift, word>>(64-shift)
		}
		at, src = at+count, src[size:]
	}
	return nil
}

// spreadNulls moves the first slots to the rows that are present, from the back so that none is overwritten.
func (p *Page) spreadNulls(present int) {
	for first := (len(p.Slots) - 1) &^ 63; first >= 0 && present < min(first+64, len(p.Slots)); first -= 64 {
		word, to := p.present[first/64], p.Slots[first:min(first+64, len(p.Slots))]
		var from [64]int32
		count := bits.OnesCount64(word)
		present -= count
		copy(from[:], p.Slots[present:][:count])
		copy(to, nullSlots[:])
		for i := 0; word != 0; i, word = i+1, word&(word-1) {
			to[bits.TrailingZeros64(word)] = from[i%64]
		}
	}
}

var nullSlots = func() (slots [64]int32) {
	for i := range slots {
		slots[i] = Null
	}
	return slots
}()
