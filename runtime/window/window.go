// Package window holds what a window step remembers from row to row. The zero value of each type is empty.
package window

import (
	"bytes"
	"strings"

	"github.com/sluice-etl/sluice/runtime/record"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Boundary notices where the key of sorted rows changes.
type Boundary struct {
	// Key takes the parts of the current row's key.
	Key      Key
	previous []byte
}

// Key encodes equal values alike.
type Key struct{ record.Encoder }

// Float adds a float. The two zeros are equal.
func (k *Key) Float(v float64, null bool) {
	if v == 0 {
		v = 0
	}
	k.Encoder.Float(v, null)
}

// Crossed reports whether the current key differs from the one before it, and gets ready for the next.
func (b *Boundary) Crossed() bool {
	crossed := !bytes.Equal(b.Key.Bytes(), b.previous)
	if crossed {
		b.previous = append(b.previous[:0], b.Key.Bytes()...)
	}
	b.Key.Reset()
	return crossed
}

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
	l.oldest = (l.oldest + 1) % rows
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
	rows  Lag[value.Int128]
	sum   value.Int128
	count int64
}

// Reset forgets every row.
func (s *ExactSum) Reset() {
	s.rows.Reset()
	s.sum, s.count = value.Int128{}, 0
}

// Push adds a row's value, and returns the sum and the number of the values among so many last rows.
func (s *ExactSum) Push(rows int, v value.Int128, null bool) (sum value.Int128, count int64) {
	if gone, goneNull := s.rows.Push(rows, v, null); !goneNull {
		s.sum, s.count = value.Accumulate(s.sum, value.Neg128(gone)), s.count-1
	}
	if !null {
		s.sum, s.count = value.Accumulate(s.sum, v), s.count+1
	}
	return s.sum, s.count
}

// FloatSum adds up the floats of the last rows. It starts afresh for each row, since subtracting would leave errors behind.
type FloatSum struct{ rows Lag[float64] }

// Reset forgets every row.
func (s *FloatSum) Reset() { s.rows.Reset() }

// Push adds a row's value, and returns the sum and the number of the values among so many last rows.
func (s *FloatSum) Push(rows int, v float64, null bool) (sum float64, count int64) {
	s.rows.Push(rows, v, null)
	for _, part := range [...][]cell[float64]{s.rows.cells[s.rows.oldest:], s.rows.cells[:s.rows.oldest]} {
		for _, c := range part {
			if c.known {
				sum, count = sum+c.value, count+1
			}
		}
	}
	return sum, count
}
