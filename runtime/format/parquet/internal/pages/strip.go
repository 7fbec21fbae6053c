package pages

import (
	"encoding/binary"
	"math/bits"
	"slices"

	parquet "github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Strip holds some rows of a batch while they wait for their row group to end, a column at a time, so that they go in
// and come out by copying.
//
// It has the number of rows in a byte, and then in four bytes each its own length, its weight, and the offset of each
// column and of their end. A column is a bit for each row that has a value, and then those values: numbers as they are
// in memory, and texts as a plain page has them.
type Strip []byte

const stripHeader = 1 + 4 + 4

// Rows returns the number of rows.
func (s Strip) Rows() int { return int(s[0]) }

// Len returns the length of the strip that s starts with.
func (s Strip) Len() int { return int(binary.LittleEndian.Uint32(s[1:])) }

// weight is the bytes of the values, and one for each null. So it does not depend on how rows are cut into strips.
func (s Strip) weight() int { return int(binary.LittleEndian.Uint32(s[5:])) }

// maskSize keeps the strips of a few rows short.
func maskSize(rows int) int {
	if rows <= 8 {
		return 1
	}
	return 8
}

// extent returns where a column starts and ends.
func (s Strip) extent(k int) (start, end int) {
	both := binary.LittleEndian.Uint64(s[stripHeader+4*k:])
	return int(uint32(both)), int(both >> 32)
}

// column returns the mask of a column, and the offsets between which its values lie.
func (s Strip) column(k int) (present uint64, start, end int) {
	start, end = s.extent(k)
	if maskSize(s.Rows()) == 1 {
		return uint64(s[start]), start + 1, end
	}
	return binary.LittleEndian.Uint64(s[start:]), start + 8, end
}

// Fit takes rows of a strip, from one up to another, until their weight has reached the room. It returns where it
// stopped, and that weight.
func (schema *Schema) Fit(s Strip, from, to, room int) (end, weight int) {
	if to-from == s.Rows() && s.weight() < room {
		return to, s.weight()
	}
	var weights [format.BatchRows]int
	for k, element := range schema.elements[1:] {
		present, at, _ := s.column(k)
		for row := range to {
			size := 8
			switch {
			case present>>row&1 == 0:
				weights[row]++
				continue
			case element.Type.V == parquet.ByteArray:
				size = 4 + int(binary.LittleEndian.Uint32(s[at:]))
			case element.Type.V == parquet.FixedLenByteArray:
				size = wideSize
			}
			weights[row], at = weights[row]+size, at+size
		}
	}
	for end, weight = from+1, weights[from]; end < to && weight < room; end++ {
		weight += weights[end]
	}
	return end, weight
}

// AppendStrip appends a strip of the rows between two places of some columns.
func AppendStrip(dst []byte, columns []format.Column, from, to int) []byte {
	start, rows, weight := len(dst), to-from, 0
	dst = append(dst, make([]byte, stripHeader+4*(len(columns)+1))...)
	for k := range columns {
		column := &columns[k]
		binary.LittleEndian.PutUint32(dst[start+stripHeader+4*k:], uint32(len(dst)-start))
		present, first := ^column.Nulls>>from&vector.Low(rows), len(dst)+maskSize(rows)
		dst = binary.LittleEndian.AppendUint64(dst, present)[:first]
		switch column.Kind {
		case format.String, format.Bytes:
			dst = scan.AppendSized(dst, &column.Texts, present<<from)
		case format.Float:
			dst = appendPresent(dst, memoryOf(column.Floats[:]), from, to, present)
		case format.Wide:
			for left := present << from; left != 0; left &= left - 1 {
				dst = append(dst, memoryOf(column.Wides[bits.TrailingZeros64(left):][:1])...)
			}
		case format.Bool:
			var ints [format.BatchRows]int64
			for i := from; i < to; i++ {
				ints[i] = value.BoolToInt(column.Bools[i])
			}
			dst = appendPresent(dst, memoryOf(ints[:]), from, to, present)
		default:
			dst = appendPresent(dst, memoryOf(column.Ints[:]), from, to, present)
		}
		weight += len(dst) - first + rows - bits.OnesCount64(present)
	}
	s := dst[start:]
	s[0] = byte(rows)
	binary.LittleEndian.PutUint32(s[1:], uint32(len(s)))
	binary.LittleEndian.PutUint32(s[5:], uint32(weight))
	binary.LittleEndian.PutUint32(s[stripHeader+4*len(columns):], uint32(len(s)))
	return dst
}

// appendPresent takes values of 8 bytes.
func appendPresent(dst, values []byte, from, to int, present uint64) []byte {
	if present == vector.Low(to-from) {
		return append(dst, values[8*from:8*to]...)
	}
	at, size := len(dst), 8*bits.OnesCount64(present)
	dst = slices.Grow(dst, size+4*vector.Lanes)[:at+size]
	vector.Compact(dst[at:], (*[8 * format.BatchRows]byte)(values), present<<from)
	return dst
}

// PartHeader is what a part takes besides its strip.
const PartHeader = 2

// AppendPart appends what a row group takes of a strip: the numbers of its first row and of the one after its last,
// and then the strip. A row group is such parts end to end.
func AppendPart(dst []byte, s Strip, from, to int) []byte {
	return append(append(dst, byte(from), byte(to)), s...)
}
