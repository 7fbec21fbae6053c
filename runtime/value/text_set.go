package value

import "math/bits"

// MostShort is the length of the longest string that [ShortWords] tells from all others.
const MostShort = 15

// TextSet holds a few short strings. It looks one up without a branch that depends on it, where comparing it with each
// in turn would be mispredicted in most rows.
type TextSet struct {
	factor uint64
	slots  [1 << setBits][2]uint64
}

const (
	setBits = 8
	// MostInSet is the number of strings for which a factor that gives each its own slot is soon found.
	MostInSet = 32
)

// NewTextSet returns the set of up to MostInSet strings, of which none is longer than MostShort.
func NewTextSet(texts ...string) *TextSet {
	const golden = 0x9E3779B97F4A7C15
	set := &TextSet{factor: golden}
	for !set.fill(texts) {
		set.factor = set.factor*golden + 2
	}
	return set
}

func (s *TextSet) fill(texts []string) bool {
	free := [2]uint64{1} // an empty string with a byte in it
	for i := range s.slots {
		s.slots[i] = free
	}
	for _, text := range texts {
		low, high := ShortWords(text)
		slot := s.slot(low, high)
		if *slot != free && *slot != [2]uint64{low, high} {
			return false
		}
		*slot = [2]uint64{low, high}
	}
	return true
}

func (s *TextSet) slot(low, high uint64) *[2]uint64 {
	upper, lower := bits.Mul64(low^s.factor, high^bits.RotateLeft64(s.factor, 32))
	return &s.slots[(upper^lower)*s.factor>>(64-setBits)]
}

// Has reports whether the set has a string.
func (s *TextSet) Has(text string) bool {
	var low, high uint64
	switch {
	case IsLoadable(text):
		low, high = LoadWords(text)
	case len(text) > MostShort:
		return false
	default:
		low, high = ShortWords(text)
	}
	slot := s.slot(low, high)
	return (slot[0]^low)|(slot[1]^high) == 0
}
