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
	lowest, words := s.lowest, s.words // which stay in registers
	has = has[:len(values)]
	for i, v := range values {
		if at := uint64(v - lowest); at/32 < uint64(len(words)) {
			has[i] = words[at/32]>>(at%32)&1 != 0
		} else {
			has[i] = s.Others
		}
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

// Mesh lets some numbers through, and a few others. It serves where they lie too far apart for a [Set].
type Mesh struct {
	words []uint64
	seed  uint64
	shift uint
}

// Mesh returns one for the keys, or nil if they are not all numbers, or too many for the processor's cache.
func (r *Rows) Mesh() *Mesh {
	const bitsForKey, mostKeys = 16, 1 << 20
	if !r.onlyWords || r.count > mostKeys {
		return nil
	}
	size := max(bits.Len(uint(r.count*bitsForKey)), 6)
	words, fits := spill.TryMake[uint64](r.space, 1<<(size-6))
	if !fits {
		return nil
	}
	m := &Mesh{words, r.scheme.seeds[2], uint(64 - size)}
	for n := int32(1); int(n) < r.count; n++ {
		word, _ := r.keyAt(n).words()
		at := word * m.seed >> m.shift
		words[at/64] |= 1 << (at % 64)
	}
	return m
}

// PassEach tells which of some numbers pass.
func (m *Mesh) PassEach(values []int64, passes []bool) {
	own := *m // which stays in registers
	passes = passes[:len(values)]
	for i, v := range values {
		at := uint64(v) * own.seed >> (own.shift % 64)
		passes[i] = own.words[at/64]>>(at%64)&1 != 0
	}
}
