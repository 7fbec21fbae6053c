package hashed

import (
	"math"
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// Set holds some numbers: those of a range that have a bit, and all others or none.
type Set struct {
	lowest int64
	words  []uint32
	// Others is true if it has null, and the numbers outside the range.
	Others bool
}

// Has reports whether a number is in the set.
func (s *Set) Has(v int64, null bool) bool {
	at := uint64(v - s.lowest)
	if at/32 >= uint64(len(s.words)) || null {
		return s.Others
	}
	return s.words[at/32]>>(at%32)&1 != 0
}

// HasEach is Has for many numbers.
func (s *Set) HasEach(values []int64, has []bool) {
	own := *s // which stays in registers
	has = has[:len(values)]
	for i, v := range values {
		has[i] = own.Has(v, false)
	}
}

// HasMarks reports whether the keys of indexed rows have a bit each. Only then do they give a [Set].
func (r *Rows) HasMarks() bool { return r.marks != nil }

// KeySet returns the set that has all of the keys or none, and all other numbers or none.
func (r *Rows) KeySet(keys, others bool) Set {
	var ofKeys, ofOthers uint32
	if keys {
		ofKeys = math.MaxUint32
	}
	if others {
		ofOthers = math.MaxUint32
	}
	s := Set{r.lowest, spill.Make[uint32](r.space, len(r.marks)), others}
	for i, m := range r.marks {
		s.words[i] = m.bits&ofKeys | ^m.bits&ofOthers
	}
	return s
}

// SetWhere returns the set of the keys whose first row passes a test, with all numbers that are no key or none.
func (r *Rows) SetWhere(others bool, passes func(n int32) bool) Set {
	s := r.KeySet(false, others)
	for i, m := range r.marks {
		place := m.before
		for rest := m.bits; rest != 0; rest &= rest - 1 {
			if place++; passes(r.firstAt(place)) {
				s.words[i] |= 1 << bits.TrailingZeros32(rest)
			}
		}
	}
	return s
}
