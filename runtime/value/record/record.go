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

// Decoder reads what an [Encoder] wrote. Each method returns the next field and whether it is null; a null has the
// zero value. Past the end of the record, every field is null.
type Decoder struct {
	data []byte
	at   int
}

// Reset starts on a record. The spare capacity of the slice may be read, so nothing may be writing there.
func (d *Decoder) Reset(record []byte) { d.data, d.at = record, 0 }

// Offset returns where the next field starts.
func (d *Decoder) Offset() int { return d.at }

// Seek goes on from an offset.
func (d *Decoder) Seek(offset int) { d.at = offset }

// Int reads an integer, a date, a timestamp or a narrow decimal.
func (d *Decoder) Int() (v int64, null bool) {
	at := d.at
	if at >= len(d.data) || d.data[at] == nullTag {
		d.at++
		return 0, true
	}
	size := int(d.data[at])
	d.at = at + size
	var u uint64
	if at+numberBytes <= cap(d.data) {
		u = binary.LittleEndian.Uint64(d.data[at+1:at+numberBytes]) & (1<<(uint(size-1)*8) - 1)
	} else {
		for i := at + size - 1; i > at; i-- {
			u = u<<8 | uint64(d.data[i])
		}
	}
	return int64(u>>1) ^ -int64(u&1), false
}

// Float reads a float.
func (d *Decoder) Float() (v float64, null bool) {
	n, null := d.Int()
	return math.Float64frombits(bits.ReverseBytes64(zigzag(n))), null
}

// Bool reads a bool.
func (d *Decoder) Bool() (v, null bool) {
	n, null := d.Int()
	return n != 0, null
}

// Wide reads a wide decimal.
func (d *Decoder) Wide() (v value.Int128, null bool) {
	low, null := d.Int()
	if null {
		return value.Int128{}, true
	}
	high, _ := d.Int()
	return value.Int128{Lo: uint64(low), Hi: high ^ low>>63}, false
}

// String reads a string, which is a view into the record.
func (d *Decoder) String() (v string, null bool) {
	at := d.at
	if at >= len(d.data) || d.data[at] == nullTag {
		d.at++
		return "", true
	}
	size := int(d.data[at]) - 1
	at++
	if size == longTag-1 {
		size = int(binary.LittleEndian.Uint64(d.data[at:]))
		at += 8
	}
	d.at = at + size
	return value.View(d.data[at : at+size]), false
}
