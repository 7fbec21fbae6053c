package postgres

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/value"
)

// The server counts time from 2000-01-01.
const (
	epochDays   = 10_957
	epochMicros = epochDays * 24 * 60 * 60 * driver.Second
)

const nullLength = math.MaxUint32

var wire = binary.BigEndian

// encode appends a row of binary COPY: the number of cells, and then the length and the bytes of each.
func encode(dst []byte, load *driver.Load, row []driver.Value) []byte {
	dst = wire.AppendUint16(dst, uint16(len(row)))
	for k := range row {
		v := &row[k]
		if v.Kind == driver.Null {
			dst = wire.AppendUint32(dst, nullLength)
			continue
		}
		switch load.Columns[k].Wire {
		case boolOID:
			dst = append(dst, 0, 0, 0, 1, byte(v.Int()))
		case int2OID:
			dst = wire.AppendUint16(append(dst, 0, 0, 0, 2), uint16(v.Int()))
		case int4OID:
			dst = append32(dst, uint32(v.Int()))
		case float4OID:
			dst = append32(dst, math.Float32bits(float32(v.Float())))
		case dateOID:
			dst = append32(dst, uint32(v.Int()-epochDays))
		case int8OID, float8OID:
			dst = append64(dst, v.Number.Lo)
		case timestampOID, timestamptzOID:
			dst = append64(dst, uint64(v.Int()-epochMicros))
		case numericOID:
			dst = appendNumeric(dst, v.Number, int(v.Scale))
		default:
			dst = append(wire.AppendUint32(dst, uint32(len(v.Text))), v.Text...)
		}
	}
	return dst
}

func append32(dst []byte, v uint32) []byte { return wire.AppendUint64(dst, 4<<32|uint64(v)) }

func append64(dst []byte, v uint64) []byte { return wire.AppendUint64(wire.AppendUint32(dst, 8), v) }

// appendNumeric appends a decimal as digits of base 10,000, one of which starts at the point.
func appendNumeric(dst []byte, v value.Int128, scale int) []byte {
	const base, negative = 10_000, 0x4000
	var sign uint16
	if v.Hi < 0 {
		sign, v = negative, value.Neg128(v)
	}
	hi, lo := uint64(v.Hi), v.Lo
	var digits [11]uint16 // the lowest first
	n := 0
	if part := scale % 4; part > 0 {
		unit := [...]uint64{1, 10, 100, 1000}[part]
		var rest uint64
		hi, lo, rest = divide(hi, lo, unit)
		digits[0], n = uint16(rest*(base/unit)), 1
	}
	for ; hi != 0; n++ {
		var rest uint64
		hi, lo, rest = divide(hi, lo, base)
		digits[n] = uint16(rest)
	}
	for ; lo != 0; n++ {
		lo, digits[n] = lo/base, uint16(lo%base)
	}
	weight := n - 1 - (scale+3)/4
	dst = wire.AppendUint32(dst, uint32(8+2*n))
	dst = wire.AppendUint64(dst, uint64(n)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(scale))
	for n--; n >= 0; n-- {
		dst = wire.AppendUint16(dst, digits[n])
	}
	return dst
}

func divide(hi, lo, by uint64) (quotientHi, quotientLo, rest uint64) {
	if hi == 0 {
		return 0, lo / by, lo % by
	}
	quotientLo, rest = bits.Div64(hi%by, lo, by)
	return hi / by, quotientLo, rest
}

// cell returns a cell of an encoded row, with its length.
func cell(row []byte, k int) []byte {
	row = row[2:]
	for range k {
		row = row[cellSize(row):]
	}
	return row[:cellSize(row)]
}

func cellSize(row []byte) int {
	if size := wire.Uint32(row); size != nullLength {
		return 4 + int(size)
	}
	return 4
}

// splitRows finds the rows that encode has appended one after another.
func splitRows(data []byte) (rows []driver.Row) {
	for len(data) > 0 {
		size := 2
		for range wire.Uint16(data) {
			size += cellSize(data[size:])
		}
		rows, data = append(rows, driver.Row{Encoded: data[:size]}), data[size:]
	}
	return rows
}
