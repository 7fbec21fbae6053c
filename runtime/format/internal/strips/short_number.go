package strips

import (
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// shortNumber describes the ints or decimals of a field that fit eight bytes, and have no sign, no leading zero and
// every decimal place. Each word stands for such a number moved to the end of eight bytes.
// The assembly knows its layout.
type shortNumber struct {
	// XOR with template leaves the value of each digit, and 0 for the mark. No byte may then be above that of limit.
	template, limit uint64
	// whole masks the digits before the mark.
	whole uint64
	// The text has from shortest to longest bytes. Longest is 0 for a field that has no such numbers.
	shortest, longest int64
	// widest is the most bytes of such a number that may take two words.
	widest int
}

func newShortNumber(col *Column) shortNumber {
	n := shortNumber{template: '0' * ones, limit: 9 * ones, shortest: 1, widest: 16}
	switch t := col.Type; {
	case !col.Direct || t.Kind == spec.Float || t.Scale > 6 || t.Scale == 3 && col.Notation.DoubtPoint:
		return shortNumber{}
	case t.Scale > 0:
		mark := uint64(1) << (8 * (7 - t.Scale))
		n.template, n.limit, n.whole = n.template^mark*uint64(col.Point^'0'), n.limit-9*mark, mark-1
		n.shortest, n.widest = int64(t.Scale+2), min(t.Precision+1, 16)
	case t.Kind == spec.Decimal:
		n.widest = min(t.Precision, 16)
	}
	n.longest = int64(min(n.widest, 8))
	return n
}

// readTwoWords is for the wanted rows whose numbers are too long for one word. It returns a bit for each that it has
// read, and may overwrite the other wanted rows.
func readTwoWords(s Strip, rows []Row, wanted uint64, n *shortNumber, into *ints) (read uint64) {
	unit, slack := uint64(1e8), 0x7F*ones-n.limit
	if n.whole != 0 { // the mark takes the place of a digit
		unit = 1e7
	}
	for ; wanted != 0; wanted &= wanted - 1 {
		i := bits.TrailingZeros64(wanted) & 63
		text := s.Text(rows[i].First)
		if len(text) <= 8 || len(text) > n.widest {
			continue
		}
		high, low := (FirstWord(text)^'0'*ones)<<(-len(text)*8&63), FirstWord(text[len(text)-8:])^n.template
		into[i] = int64(value.DigitsValue(high)*unit + value.DigitsValue(low+low&n.whole*255))
		if (high+(0x7F-9)*ones|high|(low+slack)|low)&(0x80*ones) == 0 && text[0] != '0' {
			read |= 1 << i
		}
	}
	return read
}
