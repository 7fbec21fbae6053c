package join

import (
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/fetch"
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
	for row := 0; s.bits == nil && row < len(earlier); row++ {
		if word, isWord := keys.Word(row); isWord {
			s.bits = spill.Make[uint64](s.space, int(max(min(s.space.Run.Pool.Limit()/32, mostSeenBytes)/8, 1)))
			s.lowest = word - uint64(len(s.bits))*64/2
		}
	}
	const burst = 64 // the words were last changed by other processors, and are asked for ahead
	var words [burst]uint32
	for first := 0; first < len(earlier) && s.bits != nil; first += burst {
		end := min(first+burst, len(earlier))
		for row := first; row < end; row++ {
			word, _ := keys.Word(row)
			words[row%burst] = uint32(min((word-s.lowest)/64, uint64(len(s.bits)-1)))
		}
		fetch.EachToChange(s.bits, words[:end-first])
		s.mark(keys, earlier[:end], first)
	}
}

func (s *seen) mark(keys *Keys, earlier []int64, first int) {
	words, lowest, highest, least, asked, repeats := s.bits, s.lowest, s.highest, s.least, s.asked, s.repeats
	for row := first; row < len(earlier); row++ {
		word, isWord := keys.Word(row)
		at := word - lowest
		if !isWord || at/64 >= uint64(len(words)) {
			continue
		}
		before := int64(words[at/64] >> (at % 64) & 1)
		words[at/64] |= 1 << (at % 64)
		asked++
		earlier[row], repeats, highest, least = before, repeats+before, max(highest, at), max(least, ^at)
		keys.VoidAt(row)
	}
	s.highest, s.least, s.asked, s.repeats = highest, least, asked, repeats
}

// counted returns the number of keys that the bits account for.
func (s *seen) counted() int64 {
	total := s.repeats
	for at := ^s.least / 64; s.asked > 0 && at <= s.highest/64; at++ {
		total += int64(bits.OnesCount64(s.bits[at]))
	}
	return total
}
