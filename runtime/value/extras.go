package value

import (
	"math"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// TruncFloat rounds toward zero.
func TruncFloat(v float64) float64 { return math.Trunc(v) }

// MustNotation returns a notation whose mask, if it has one, the compiler has checked.
func MustNotation(decimal, grouping, mask string, extra spec.ExtraDigits) *Notation {
	n := &Notation{Decimal: decimal, Grouping: grouping, ExtraDigits: extra}
	if mask != "" {
		n.Mask = MustNumberMask(mask)
	}
	return n
}
