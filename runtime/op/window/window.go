// Package window holds what a window step remembers from row to row. The zero value of each type is empty.
package window

import (
	"bytes"
	"strings"

	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
)

// Boundary notices where the key of sorted rows changes.
type Boundary struct {
	// Key takes the fields of the current row's key.
	Key      hashed.Fields
	previous []byte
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
