package csv

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/value"
)

// formatColumns prepares the short cells of a batch a column at a time, which takes half as long as row by row.
func (e *encoder) formatColumns(rows int) {
	all := uint64(1)<<rows - 1
	var copied uint64
	for k, runEnd := 0, -1; k < len(e.columns); k++ {
		col := &e.columns[k]
		if col.runEnd != nil {
			copied, runEnd = col.copied, col.runEnd.index
		} else if k > runEnd {
			copied = 0
		}
		col.ready = 0
		if wanted := all &^ copied &^ col.values.Nulls; bits.OnesCount64(wanted) > rows/2 {
			col.ready = wanted &^ e.formatColumn(col, rows)
		}
	}
}

// formatColumn returns a bit for each row whose cell it has not put in shorts.
func (e *encoder) formatColumn(col *outputColumn, rows int) (left uint64) {
	if col.shorts == nil {
		col.shorts = new([format.BatchRows]value.Short)
	}
	switch values := col.values; {
	case values.Kind == format.String:
		return e.shortStrings(col.shorts, values.Texts[:rows])
	case !col.plain:
	case values.Kind == format.Int, values.Kind == format.Decimal:
		return value.ShortDecimals(col.shorts, values.Ints[:rows], col.Type.Scale)
	case values.Kind == format.Date:
		return value.ShortDates(col.shorts, values.Ints[:rows])
	case values.Kind == format.Wide:
		for at, v := range values.Wides[:rows] {
			values.Ints[at] = value.Narrow(v)
			if value.Widen(values.Ints[at]) != v {
				left |= 1 << at
			}
		}
		return left | value.ShortDecimals(col.shorts, values.Ints[:rows], col.Type.Scale)
	}
	return math.MaxUint64
}

// portableShortStrings takes those that need no quotes.
func (s *style) portableShortStrings(into *[format.BatchRows]value.Short, texts []string) (left uint64) {
	for i, v := range texts {
		var low, high, suspects uint64
		switch n := uint(len(v)); {
		case n-1 >= 15 || s.needsCare[v[0]]|s.needsCare[v[n-1]] != 0:
			suspects = highBits
		case n > 8:
			low, high = binary.LittleEndian.Uint64([]byte(v[:8])), binary.LittleEndian.Uint64([]byte(v[n-8:]))
			suspects, high = s.suspects(low)|s.suspects(high), high>>((16-n)*8&63)
		case n >= 4:
			first, last := binary.LittleEndian.Uint32([]byte(v[:4])), binary.LittleEndian.Uint32([]byte(v[n-4:]))
			suspects, low = s.suspects(uint64(first)|uint64(last)<<32), uint64(first)|uint64(last)<<((n-4)*8&63)
		default:
			low = uint64(v[0]) | uint64(v[n/2])<<8 | uint64(v[n-1])<<16
			suspects = s.suspects(low) << 40
		}
		into[i&63].Set(low, high, len(v))
		if suspects&highBits != 0 {
			left |= 1 << (i & 63)
		}
	}
	return left
}

// longText is the least size for copyLong.
const longText = 16

// What a text may hold that calls for quotes. The assembly knows these.
const (
	holdsEnd   = 1 // a separator or a line end, and no quote
	holdsQuote = 2
)

// portableCopyLong copies a long text to a place of its size, and returns what it holds. The separator is one byte.
func (s *style) portableCopyLong(dst []byte, text string) (holds uint8) {
	copy(dst, text)
	switch {
	case !s.hasSpecial(text):
		return 0
	case strings.IndexByte(text, s.quote) >= 0:
		return holdsQuote
	}
	return holdsEnd
}
