package value

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Short is a text of up to 15 bytes. Its last byte is its length, and those between may be anything. A writer formats
// a column of them in a loop that calls nothing, and then copies each in one move.
type Short [16]byte

// Len returns the length of the text.
func (s *Short) Len() int { return int(s[15]) }

// Set stores the first eight bytes of a text, those that follow, and its length.
func (s *Short) Set(low, high uint64, length int) {
	binary.LittleEndian.PutUint64(s[:], low)
	binary.LittleEndian.PutUint64(s[8:], high|uint64(length)<<56)
}

// shortForm says how the digit word of a number becomes its text. The assembly knows its layout.
type shortForm struct {
	// most is the largest size that fits.
	most uint64
	// whole masks the digits before the point, once they have moved down to make room for it, and places the others.
	whole, places, point uint64
	// units has a bit in the last digit before the point, which is written even if it is 0.
	units uint64
}

func newShortForm(scale int) shortForm {
	if scale == 0 {
		return shortForm{most: 1e8 - 1, places: math.MaxUint64, units: 1 << 56}
	}
	point := uint64(1) << ((7 - scale) * 8 & 63)
	return shortForm{
		most: 1e7 - 1, whole: point - 1, places: -(point << 8), point: point * ('.' ^ '0'), units: point >> 8,
	}
}

// These format up to 64 values as their Append functions do. They return a bit for each value that is too long for
// them, whose place may then hold anything.

// ShortDecimals formats decimals, or ints if the scale is 0.
func ShortDecimals(into *[64]Short, values []int64, scale int) (long uint64) {
	if scale > 6 {
		return 1<<len(values) - 1
	}
	form := newShortForm(scale)
	done, long := shortVectors(into, values, &form)
	for i := done; i < len(values); i++ {
		size := uint64(Abs64(values[i]))
		if size > form.most {
			long |= 1 << i
		}
		w := digitWord(size)
		w = w>>8&form.whole | w&form.places | form.point
		skip := bits.TrailingZeros64(w|form.units) >> 3
		w = (w ^ zeros) >> (skip * 8 & 63)
		if values[i] < 0 {
			into[i].Set('-'|w<<8, w>>56, 9-skip)
		} else {
			into[i].Set(w, 0, 8-skip)
		}
	}
	return long
}

// ShortDates formats dates. Neighbours are often the same day.
func ShortDates(into *[64]Short, values []int64) (long uint64) {
	for i, days := range values {
		if i > 0 && days == values[i-1] {
			into[i&63] = into[(i-1)&63]
		} else {
			low, high := dateText(splitDate(days))
			into[i&63].Set(low, uint64(high), len("2006-01-02"))
		}
		if days > LastDay {
			long |= 1 << (i & 63)
		}
	}
	return long
}
