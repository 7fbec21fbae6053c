package pages

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Strip holds some rows of a batch while they wait for their row group to end, a column at a time, so that they go in
// and come out by copying.
//
// It has the number of rows in a byte, and then in four bytes each its own length and the weight up to the end of each
// row. Each column is a mask of its nulls and then its other values: numbers as they are in memory, and texts as a
// plain page has them, after the length of them all.
type Strip []byte

const (
	stripHeader = 1 + 4
	// stripWeight ends a strip, since one that a row group ends in is kept twice.
	stripWeight = 64 << 10
)

// Rows returns the number of rows.
func (s Strip) Rows() int { return int(s[0]) }

// Len returns the length of the strip that s starts with.
func (s Strip) Len() int { return int(binary.LittleEndian.Uint32(s[1:])) }

// Weight returns about the bytes that the first rows take. It depends only on their values.
func (s Strip) Weight(rows int) int {
	if rows == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(s[stripHeader+4*(rows-1):]))
}

// Weigh sets the weight of each of the first rows of some columns.
func Weigh(weights *[format.BatchRows]int, columns []format.Column, rows int) {
	*weights = [format.BatchRows]int{}
	fixed := 0
	for k := range columns {
		column, size := &columns[k], 8
		switch column.Kind {
		case format.Wide:
			size = wideSize
		case format.String, format.Bytes:
			size = 4
			for at, text := range column.Texts[:rows] {
				weights[at] += len(text) * int(^column.Nulls>>(at&63)&1)
			}
		}
		fixed += size
		for nulls := column.Nulls; nulls != 0; nulls &= nulls - 1 {
			weights[bits.TrailingZeros64(nulls)] -= size - 1
		}
	}
	for at := range weights {
		weights[at] += fixed
	}
}

// AppendStrip appends a strip that starts at a place of some columns. It has a row for each weight, unless they are
// too heavy for one.
func AppendStrip(dst []byte, columns []format.Column, from int, weights []int) (_ []byte, rows int) {
	start := len(dst)
	dst = append(dst, make([]byte, stripHeader)...)
	for total := 0; rows < len(weights) && total < stripWeight; rows++ {
		total += weights[rows]
		dst = binary.LittleEndian.AppendUint32(dst, uint32(total))
	}
	for k := range columns {
		column := &columns[k]
		nulls := column.Nulls >> from & (1<<rows - 1)
		dst = binary.AppendUvarint(dst, nulls)
		switch column.Kind {
		case format.String, format.Bytes:
			first := len(dst) + 4
			dst = scan.AppendSized(append(dst, 0, 0, 0, 0), &column.Texts, (^nulls&(1<<rows-1))<<from)
			binary.LittleEndian.PutUint32(dst[first-4:], uint32(len(dst)-first))
		case format.Float:
			dst = appendPresent(dst, column.Floats[from:][:rows], nulls)
		case format.Wide:
			dst = appendPresent(dst, column.Wides[from:][:rows], nulls)
		case format.Bool:
			var ints [format.BatchRows]int64
			for i, truth := range column.Bools[from:][:rows] {
				ints[i] = value.BoolToInt(truth)
			}
			dst = appendPresent(dst, ints[:rows], nulls)
		default:
			dst = appendPresent(dst, column.Ints[from:][:rows], nulls)
		}
	}
	dst[start] = byte(rows)
	binary.LittleEndian.PutUint32(dst[start+1:], uint32(len(dst)-start))
	return dst, rows
}

func appendPresent[T number](dst []byte, values []T, nulls uint64) []byte {
	if nulls != 0 {
		var present [format.BatchRows]T
		count := 0
		for left := ^nulls & (1<<len(values) - 1); left != 0; left &= left - 1 {
			present[count&63] = values[bits.TrailingZeros64(left)]
			count++
		}
		values = present[:count]
	}
	return append(dst, memoryOf(values)...)
}

// PartHeader is what a part takes besides its strip.
const PartHeader = 2

// AppendPart appends what a row group takes of a strip: the numbers of its first row and of the one after its last,
// and then the strip. A row group is such parts end to end.
func AppendPart(dst []byte, s Strip, from, to int) []byte {
	return append(append(dst, byte(from), byte(to)), s...)
}

// vectors takes the columns of a row group out of its parts, one after another.
type vectors struct {
	parts []part
	// present is 1 for each row of the column that has a value, and 0 for a null.
	present []uint8
	// The values that are not null are in one of these. A float is held as its bits, so that 0 and -0 stay apart.
	ints  []int64
	runs  []run
	wides []value.Int128
}

// part is the rows from and to of a strip that has so many. Its next column starts at an offset of the row group.
type part struct {
	next           int
	from, to, rows uint8
}

func (v *vectors) start(group []byte, rows int) {
	v.parts, v.present = v.parts[:0], resize(v.present, rows+8)
	for at := 0; at < len(group); {
		s := Strip(group[at+PartHeader:])
		v.parts = append(v.parts, part{at + PartHeader + stripHeader + 4*s.Rows(), group[at], group[at+1], s[0]})
		at += PartHeader + s.Len()
	}
}

var allPresent = slices.Repeat([]uint8{1}, format.BatchRows)

// nextNulls moves past the mask of a part's column. Of its values that are not null, it returns the number, and
// the range of those that belong to the row group.
func (v *vectors) nextNulls(group []byte, p *part) (count, from, to int) {
	nulls, size := binary.Uvarint(group[p.next:])
	p.next += size
	if nulls == 0 {
		v.present = append(v.present, allPresent[p.from:p.to]...)
		return int(p.rows), int(p.from), int(p.to)
	}
	end := len(v.present) + int(p.to-p.from)
	for left := ^nulls >> p.from; len(v.present) < end; left >>= 8 {
		// Eight bits are spread over eight bytes at once.
		const ones = 0x0101010101010101
		spread := (left&0xFF*ones&0x8040201008040201 + 0x7F*ones) >> 7 & ones
		v.present = binary.LittleEndian.AppendUint64(v.present, spread)
	}
	v.present = v.present[:end]
	presentBefore := func(row uint8) int { return bits.OnesCount64(^nulls & (1<<row - 1)) }
	return presentBefore(p.rows), presentBefore(p.from), presentBefore(p.to)
}

func nextNumbers[T number](v *vectors, group []byte, into []T) []T {
	v.present, into = v.present[:0], slices.Grow(into[:0], cap(v.present))
	size := len(memoryOf(make([]T, 1)))
	for i := range v.parts {
		p := &v.parts[i]
		count, from, to := v.nextNulls(group, p)
		had := len(into)
		into = slices.Grow(into, to-from)[:had+to-from]
		copy(memoryOf(into[had:]), group[p.next+from*size:])
		p.next += count * size
	}
	return into
}

func (v *vectors) nextTexts(group []byte) *textColumn {
	c := &textColumn{group: group, runs: v.runs[:0]}
	v.present = v.present[:0]
	for i := range v.parts {
		p := &v.parts[i]
		count, from, to := v.nextNulls(group, p)
		first := p.next + 4
		p.next = first + int(binary.LittleEndian.Uint32(group[p.next:]))
		r := run{skipTexts(group, first, from), p.next}
		if to < count {
			r.end = skipTexts(group, r.start, to-from)
		}
		c.runs, c.count = append(c.runs, r), c.count+to-from
	}
	v.runs = c.runs
	return c
}

func skipTexts(group []byte, at, count int) int {
	for range count {
		_, at = textAt(group, at)
	}
	return at
}
