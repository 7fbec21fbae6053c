// Package record turns the fields of a row into bytes and back, for the steps that hold rows.
//
// A record does not describe itself: it is decoded with the same calls, in the same order, that encoded it.
package record

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/value"
)

// Every field starts with a tag: nullTag, or one more than the number of bytes that follow.
const (
	nullTag = 0
	// longTag is followed by the length of a string in eight bytes, and then by the string.
	longTag = 0xFF
	// numberBytes is the most that a tag and a number take.
	numberBytes = 9
)

// Encoder builds a record. The value that comes with a null is ignored, so equal rows give equal bytes.
// Its zero value is empty.
type Encoder struct {
	buf []byte
}

// Reset empties the record, and keeps its memory.
func (e *Encoder) Reset() { e.buf = e.buf[:0] }

// Bytes returns the record, which lasts until the next Reset.
func (e *Encoder) Bytes() []byte { return e.buf }

// Int adds an integer, a date, a timestamp or a narrow decimal.
func (e *Encoder) Int(v int64, null bool) { e.number(zigzag(v), null) }

// Float adds a float. Its bytes are reversed, since round numbers end in zeros.
func (e *Encoder) Float(v float64, null bool) {
	e.number(bits.ReverseBytes64(math.Float64bits(v)), null)
}

// Bool adds a bool.
func (e *Encoder) Bool(v, null bool) {
	var u uint64
	if v {
		u = 1
	}
	e.number(u, null)
}

// Wide adds a wide decimal.
func (e *Encoder) Wide(v value.Int128, null bool) {
	low := int64(v.Lo)
	e.Int(low, null)
	if !null {
		e.Int(v.Hi^low>>63, false)
	}
}

// String adds a copy of a string.
func (e *Encoder) String(v string, null bool) {
	switch {
	case null:
		e.buf = append(e.buf, nullTag)
		return
	case len(v) < longTag-1:
		e.buf = append(e.buf, byte(len(v)+1))
	default:
		e.buf = binary.LittleEndian.AppendUint64(append(e.buf, longTag), uint64(len(v)))
	}
	e.buf = append(e.buf, v...)
}

// RareString is String for code that seldom runs, where some 700 bytes of inlined code for each field are a waste.
//
//go:noinline
func (e *Encoder) RareString(v string, null bool) { e.String(v, null) }

func (e *Encoder) number(u uint64, null bool) {
	at := len(e.buf)
	if cap(e.buf)-at < numberBytes {
		e.buf = slices.Grow(e.buf, numberBytes)
	}
	field := e.buf[at : at+numberBytes]
	size := 1 + (bits.Len64(u)+7)>>3
	field[0] = byte(size)
	binary.LittleEndian.PutUint64(field[1:], u)
	if null {
		field[0], size = nullTag, 1
	}
	e.buf = e.buf[:at+size]
}

// zigzag folds the sign into the lowest bit, so that numbers near zero are short.
func zigzag(v int64) uint64 { return uint64(v<<1 ^ v>>63) }
