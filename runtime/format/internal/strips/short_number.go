package strips

import "github.com/sluice-etl/sluice/runtime/spec"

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
}

func newShortNumber(col *Column) shortNumber {
	n := shortNumber{template: '0' * ones, limit: 9 * ones, shortest: 1, longest: 8}
	switch t := col.Type; {
	case !col.Direct || t.Kind == spec.Float || t.Scale > 6 || t.Scale == 3 && col.Notation.DoubtPoint:
		return shortNumber{}
	case t.Scale > 0:
		mark := uint64(1) << (8 * (7 - t.Scale))
		n.template, n.limit, n.whole = n.template^mark*uint64(col.Point^'0'), n.limit-9*mark, mark-1
		n.shortest, n.longest = int64(t.Scale+2), int64(min(t.Precision+1, 8))
	case t.Kind == spec.Decimal:
		n.longest = int64(min(t.Precision, 8))
	}
	return n
}
