package usercode

import (
	"encoding/binary"
	"math"

	"github.com/sluice-etl/sluice/runtime/value"
)

// A function that gives several fields or rows hands them over packed into one string. A row is a list of cells, each
// behind its length, and a list of rows is a list of cells too. The empty string is a row of nulls, or no rows.

const (
	lengthBytes = 4
	nullLength  = math.MaxUint32
)

// Packer builds such a string.
type Packer []byte

// Null adds a cell without a value.
func (p Packer) Null() Packer { return binary.LittleEndian.AppendUint32(p, nullLength) }

// String adds a string, or bytes.
func (p Packer) String(s string) Packer {
	return append(binary.LittleEndian.AppendUint32(p, uint32(len(s))), s...)
}

// Int adds any value that is held in an int64.
func (p Packer) Int(n int64) Packer {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(p, 8), uint64(n))
}

// Float adds a float.
func (p Packer) Float(f float64) Packer { return p.Int(int64(math.Float64bits(f))) }

// Bool adds a bool.
func (p Packer) Bool(v bool) Packer {
	if v {
		return p.Int(1)
	}
	return p.Int(0)
}

// Wide adds a decimal of more than 18 digits.
func (p Packer) Wide(v value.Int128) Packer {
	p = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(p, 16), v.Lo)
	return binary.LittleEndian.AppendUint64(p, uint64(v.Hi))
}

// EndRow closes the row whose place was held by a null at an offset. It reports whether the call may go on.
func (c *Call) EndRow(p Packer, start int) bool {
	binary.LittleEndian.PutUint32(p[start:], uint32(len(p)-start-lengthBytes))
	c.expect(len(p) <= value.MaxText, value.TooLong)
	return c.Problem == nil
}

// Cut takes the first row off a list, as [strings.Cut] does.
func Cut(rows string) (row, rest string, more bool) {
	row, rest, _ = cutCell(rows)
	return row, rest, rest != ""
}

func cutCell(cells string) (cell, rest string, present bool) {
	if len(cells) < lengthBytes {
		return "", "", false
	}
	length, rest := binary.LittleEndian.Uint32([]byte(cells[:lengthBytes])), cells[lengthBytes:]
	if length == nullLength {
		return "", rest, false
	}
	return rest[:length], rest[length:], true
}

func cellAt(row string, i int) (cell string, present bool) {
	for range i + 1 {
		cell, row, present = cutCell(row)
	}
	return cell, present
}

// word returns 0 for a cell that is null.
func word(cell string, i int) uint64 {
	if len(cell) < 8*(i+1) {
		return 0
	}
	return binary.LittleEndian.Uint64([]byte(cell[8*i : 8*(i+1)]))
}

// Has reports whether a cell of a row is not null.
func Has(row string, i int) bool {
	_, present := cellAt(row, i)
	return present
}

// StringAt returns a cell of a row.
func StringAt(row string, i int) string {
	cell, _ := cellAt(row, i)
	return cell
}

// IntAt returns a cell of a row.
func IntAt(row string, i int) int64 { return int64(word(StringAt(row, i), 0)) }

// FloatAt returns a cell of a row.
func FloatAt(row string, i int) float64 { return math.Float64frombits(word(StringAt(row, i), 0)) }

// BoolAt returns a cell of a row.
func BoolAt(row string, i int) bool { return IntAt(row, i) != 0 }

// WideAt returns a cell of a row.
func WideAt(row string, i int) value.Int128 {
	cell := StringAt(row, i)
	return value.Int128{Lo: word(cell, 0), Hi: int64(word(cell, 1))}
}
