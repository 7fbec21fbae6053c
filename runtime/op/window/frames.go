package window

import (
	"math"
	"math/big"
	"strings"

	"github.com/sluice-etl/sluice/runtime/value"
)

// The types here are what a window remembers from row to row. The zero value of each is empty.

type cell[T any] struct {
	value T
	known bool
}

// Lag remembers the values of the last rows.
type Lag[T any] struct {
	cells  []cell[T]
	oldest int
}

// Reset forgets every row.
func (l *Lag[T]) Reset() { l.cells, l.oldest = l.cells[:0], 0 }

// Push adds a row's value, and returns that of the row so many rows earlier.
func (l *Lag[T]) Push(rows int, v T, null bool) (earlier T, earlierNull bool) {
	if len(l.cells) < rows {
		l.cells = append(l.cells, cell[T]{v, !null})
		return earlier, true
	}
	gone := l.cells[l.oldest]
	l.cells[l.oldest] = cell[T]{v, !null}
	if l.oldest++; l.oldest == rows {
		l.oldest = 0
	}
	return gone.value, !gone.known
}

// TextLag is a [Lag] for strings, which must outlive their block.
type TextLag struct{ Lag[string] }

// Push adds a row's value, and returns that of the row so many rows earlier.
func (l *TextLag) Push(rows int, v string, null bool) (earlier string, earlierNull bool) {
	return l.Lag.Push(rows, strings.Clone(v), null)
}

// ExactSum adds up the ints or decimals of the last rows.
type ExactSum struct {
	rows           Lag[value.Int128]
	sum            value.Int128
	carries, count int64
}

// Reset forgets every row.
func (s *ExactSum) Reset() {
	s.rows.Reset()
	s.sum, s.carries, s.count = value.Int128{}, 0, 0
}

// Push adds a row's value, and returns the running sum and the number of the values among so many last rows.
func (s *ExactSum) Push(rows int, v value.Int128, null bool) (sum value.Int128, carries, count int64) {
	if gone, goneNull := s.rows.Push(rows, v, null); !goneNull {
		s.add(value.Neg128(gone))
		s.count--
	}
	if !null {
		s.add(v)
		s.count++
	}
	return s.sum, s.carries, s.count
}

func (s *ExactSum) add(v value.Int128) {
	s.carries += value.Carry(s.sum, v)
	s.sum = value.Add128(s.sum, v)
}

// FloatSum adds up the floats of the last rows. It holds their exact sum, so a row that leaves the window leaves
// no rounding error behind.
type FloatSum struct {
	rows  Lag[float64]
	count int64
	// terms add up to the sum, by Shewchuk's method: they rise in size, and no two have a bit in the same place.
	terms []float64
	// huge is the sum of the values that could make a term overflow.
	huge big.Float
}

const (
	hugeFloat = 0x1p1000
	// exactBits holds any sum of floats.
	exactBits = 2200
)

// Reset forgets every row.
func (s *FloatSum) Reset() {
	s.rows.Reset()
	s.count, s.terms, s.huge = 0, s.terms[:0], big.Float{}
}

// Push adds a row's value, and returns the sum and the number of the values among so many last rows.
func (s *FloatSum) Push(rows int, v float64, null bool) (sum float64, count int64) {
	if gone, goneNull := s.rows.Push(rows, v, null); !goneNull {
		s.add(-gone)
		s.count--
	}
	if !null {
		s.add(v)
		s.count++
	}
	return s.rounded(), s.count
}

func (s *FloatSum) add(v float64) {
	if math.Abs(v) >= hugeFloat {
		s.huge.SetPrec(exactBits).Add(&s.huge, big.NewFloat(v))
		return
	}
	kept := s.terms[:0]
	for _, term := range s.terms {
		sum, lost := twoSum(v, term)
		if lost != 0 {
			kept = append(kept, lost)
		}
		v = sum
	}
	s.terms = kept
	if v != 0 {
		s.terms = append(s.terms, v)
	}
}

// twoSum returns a + b, and what its rounding has lost.
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	ofB := sum - a
	return sum, (a - (sum - ofB)) + (b - ofB)
}

// rounded returns the float that is nearest to the sum.
func (s *FloatSum) rounded() (sum float64) {
	if s.huge.Sign() != 0 {
		exact := new(big.Float).Copy(&s.huge)
		for _, term := range s.terms {
			exact.Add(exact, big.NewFloat(term))
		}
		sum, _ = exact.Float64()
		return sum
	}
	rest, lost := s.terms, 0.0
	for ; len(rest) > 0 && lost == 0; rest = rest[:len(rest)-1] {
		sum, lost = twoSum(sum, rest[len(rest)-1])
	}
	// What looked like a tie is none if the smaller terms lean the same way.
	if len(rest) > 0 && (lost < 0) == (rest[len(rest)-1] < 0) {
		if next, miss := twoSum(sum, 2*lost); miss == 0 {
			return next
		}
	}
	return sum
}
