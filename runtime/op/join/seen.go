package join

import (
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// seen has a bit for each number in a stretch around the first key, and tells whether a key has come before. Most keys
// that are numbers lie that close together, and then need no table.
type seen struct {
	turnstile engine.Turnstile
	space     *spill.Space
	bits      []uint64
	lowest    uint64
	// highest is the highest bit that is set, and least the complement of the lowest.
	highest, least uint64
	// asked counts the keys within the stretch, and repeats those that had come before.
	asked, repeats int64
}

// mostSeenBytes holds 134 million numbers. The system gives memory only to the parts that are used.
const mostSeenBytes = 16 << 20

// NewRepeats is [NewOccurrences] for a step that only asks whether a key has come before. Any answer above 0 says so.
func NewRepeats(run *engine.Run, step int) *Occurrences {
	o := NewOccurrences(run, step)
	o.seen = &seen{space: o.disk}
	return o
}

// answer gives those for the keys within the stretch, and makes them void.
func (s *seen) answer(keys *Keys, earlier []int64) {
	for row := range earlier {
		word, isWord := keys.Word(row)
		if s.bits == nil && isWord {
			s.bits = spill.Make[uint64](s.space, int(max(min(s.space.Run.Pool.Limit()/32, mostSeenBytes)/8, 1)))
			s.lowest = word - uint64(len(s.bits))*64/2
		}
		at := word - s.lowest
		if !isWord || at/64 >= uint64(len(s.bits)) {
			continue
		}
		earlier[row] = int64(s.bits[at/64] >> (at % 64) & 1)
		s.bits[at/64] |= 1 << (at % 64)
		s.asked++
		s.repeats, s.highest, s.least = s.repeats+earlier[row], max(s.highest, at), max(s.least, ^at)
		keys.VoidAt(row)
	}
}

// counted returns the number of keys that the bits account for.
func (s *seen) counted() int64 {
	total := s.repeats
	for at := ^s.least / 64; s.asked > 0 && at <= s.highest/64; at++ {
		total += int64(bits.OnesCount64(s.bits[at]))
	}
	return total
}
