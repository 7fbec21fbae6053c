package record

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/value"
)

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
