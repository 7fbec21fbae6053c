package record

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/value"
)

// Order says how one field of a key sorts.
type Order uint8

// Ascending is the Order without flags, which puts nulls first.
const Ascending Order = 0

// The flags of an Order. The place of nulls does not depend on the direction.
const (
	Descending Order = 1 << iota
	NullsLast
)

// The first byte of a field. That of an integer is its count of bytes, above zeroMark or below its complement.
const (
	firstMark = 0x00
	valueMark = 0x40
	zeroMark  = 0x80
	wideMark  = zeroMark + 16
	lastMark  = 0xFF
)

// A string ends with terminator. Inside it, that byte and escape are written as escape and the byte.
const (
	terminator = 0
	escape     = 1
)

// KeyEncoder builds a key whose bytes compare as its fields do. Among keys of the same fields, none is a prefix
// of another. Its zero value is empty.
type KeyEncoder struct {
	buf []byte
}

// Reset empties the key, and keeps its memory.
func (e *KeyEncoder) Reset() { e.buf = e.buf[:0] }

// Bytes returns the key, which lasts until the next Reset.
func (e *KeyEncoder) Bytes() []byte { return e.buf }

// Int adds an integer, a date, a timestamp or a narrow decimal.
func (e *KeyEncoder) Int(v int64, null bool, order Order) {
	if null {
		e.null(order)
		return
	}
	v ^= int64(order.mask())
	sign := v >> 63
	size := (bits.Len64(uint64(v^sign)) + 7) >> 3
	at := len(e.buf)
	if cap(e.buf)-at < numberBytes {
		e.buf = slices.Grow(e.buf, numberBytes)
	}
	field := e.buf[at : at+numberBytes]
	field[0] = byte(zeroMark+size) ^ byte(sign)
	binary.BigEndian.PutUint64(field[1:], uint64(v)<<(uint(8-size)*8))
	e.buf = e.buf[:at+1+size]
}

// FirstInt returns the integer that a key starts with. It reports false if the key is empty, or starts with a null.
func FirstInt(key []byte, order Order) (v int64, ok bool) {
	if len(key) == 0 || key[0] == firstMark || key[0] == lastMark {
		return 0, false
	}
	v = ^int64(int8(key[0]) >> 7) // the sign, which the bytes then push out
	for _, b := range key[1:][:(key[0]^byte(v))-zeroMark] {
		v = v<<8 | int64(b)
	}
	return v ^ int64(order.mask()), true
}

// Bool adds a bool; false sorts before true.
func (e *KeyEncoder) Bool(v, null bool, order Order) {
	var n int64
	if !v {
		n = -1
	}
	e.Int(n, null, order)
}

// Float adds a float. The two zeros are equal.
func (e *KeyEncoder) Float(v float64, null bool, order Order) {
	if null {
		e.null(order)
		return
	}
	var u uint64
	if v != 0 {
		u = math.Float64bits(v)
	}
	u ^= uint64(int64(u)>>63) | 1<<63
	e.buf = binary.BigEndian.AppendUint64(append(e.buf, valueMark), u^order.mask())
}

// Wide adds a wide decimal.
func (e *KeyEncoder) Wide(v value.Int128, null bool, order Order) {
	if low := int64(v.Lo); null || v.Hi == low>>63 {
		e.Int(low, null, order)
		return
	}
	high, low := uint64(v.Hi)^order.mask(), v.Lo^order.mask()
	e.buf = append(e.buf, wideMark^byte(int64(high)>>63))
	e.buf = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(e.buf, high), low)
}

// String adds a string, which sorts bytewise.
func (e *KeyEncoder) String(v string, null bool, order Order) {
	if null {
		e.null(order)
		return
	}
	at := len(e.buf)
	if room := 2*len(v) + 2; cap(e.buf)-at < room {
		e.buf = slices.Grow(e.buf, room)
	}
	buf, flip := e.buf[:cap(e.buf)], byte(order.mask())
	buf[at] = valueMark
	at++
	for ; len(v) >= 8; v, at = v[8:], at+8 {
		word := binary.LittleEndian.Uint64([]byte(v[:8]))
		if needsEscape(word) {
			break
		}
		binary.LittleEndian.PutUint64(buf[at:], word^order.mask())
	}
	for i := range len(v) {
		if v[i] <= escape {
			buf[at] = escape ^ flip
			at++
		}
		buf[at] = v[i] ^ flip
		at++
	}
	buf[at] = terminator ^ flip
	e.buf = e.buf[:at+1]
}

// needsEscape reports whether any of eight bytes is at most escape.
func needsEscape(word uint64) bool {
	const ones = 0x0101010101010101
	return (word-(escape+1)*ones)&^word&(0x80*ones) != 0
}

func (e *KeyEncoder) null(order Order) {
	mark := byte(firstMark)
	if order&NullsLast != 0 {
		mark = lastMark
	}
	e.buf = append(e.buf, mark)
}

// mask is all ones for a descending field, whose bits are inverted.
func (o Order) mask() uint64 { return -uint64(o & Descending) }
