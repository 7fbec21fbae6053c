package strips

import (
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/value"
)

// longestDigits is the most digits that [Pairs.ReadDigits] takes: those of one vector.
const longestDigits = 16

// ReadDigits reads the cells that have only digits, however many zeros come first, but for a number of bytes at their
// end. It returns a bit for each of the first rows, at least one, that it has read, and may spoil the places of the
// others. The text is as for a [Strip].
func (p *Pairs) ReadDigits(text []byte, rows, leave int, into *[format.BatchRows]int64) (read uint64) {
	return readDigits(New(text, p[:]), rows, leave, into)
}

func readDigitsPortable(s Strip, rows, leave int, into *ints) (read uint64) {
	for i := range rows {
		text := s.Text(uint32(2 * i))
		if size := len(text) - leave; size > 0 && size <= longestDigits && text[0] != '-' {
			var ok bool
			if into[i&63], ok = value.FastInt(text[:size]); ok {
				read |= 1 << (i & 63)
			}
		}
	}
	return read
}
