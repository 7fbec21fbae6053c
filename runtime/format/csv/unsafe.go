package csv

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/sluice-etl/sluice/runtime/format/internal/strips"
	"github.com/sluice-etl/sluice/runtime/value"
)

// view is the cells of one row. It checks no bounds, and relies on this invariant: bounds points at rising offsets
// that reach past every column asked for, and the buffer around text holds the byte before the first offset
// and every byte up to the last.
type view struct {
	text   unsafe.Pointer
	bounds unsafe.Pointer
	// quote is the dialect's, or a value that no byte has.
	quote int
}

type stringHeader struct {
	data unsafe.Pointer
	size int
}

func (v *view) setText(text []byte) { v.text = unsafe.Pointer(unsafe.SliceData(text)) }

func (v *view) setBounds(first *uint32) { v.bounds = unsafe.Pointer(first) }

// span returns where a cell starts, and where the byte that ends it is.
func (v *view) span(column int) (start, end int) {
	pair := (*[2]uint32)(unsafe.Add(v.bounds, 4*column))
	return int(pair[0]), int(pair[1]) - 1
}

func (v *view) byteAt(offset int) byte { return *(*byte)(unsafe.Add(v.text, offset)) }

func (v *view) between(start, end int) string {
	header := stringHeader{unsafe.Add(v.text, start), end - start}
	return *(*string)(unsafe.Pointer(&header))
}

// prefixAt returns the bytes at an offset of a text, which may reach into the scanner's padding.
func prefixAt(text []byte, offset uint32) *[prefixSize]byte {
	return (*[prefixSize]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(text)), offset))
}

// copyString appends the cell of a string. It copies the text while it looks for separators, quotes and line ends,
// and keeps the copy if there are none. The text is then not empty and the buffer has room for one byte more, so every
// load and store is inside them.
func (e *encoder) copyString(dst []byte, v string) []byte {
	at, size := len(dst), len(v)
	if size == 0 || size >= cap(dst)-at || e.needsCare[v[0]]|e.needsCare[v[size-1]] != 0 {
		return e.appendString(dst, v)
	}
	from, to := unsafe.Pointer(unsafe.StringData(v)), unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), at)
	var found uint64
	switch {
	case size >= longText:
		switch e.copyLong(dst[at:at+size], v) {
		case 0:
		case holdsEnd:
			return append(append(append(dst, e.quote), v...), e.quote, e.separator)
		default:
			return append(e.appendQuoted(dst, v), e.separator)
		}
	case size >= 8:
		found = e.suspects(move8(to, from, 0)) | e.suspects(move8(to, from, size-8))
	case size >= 4:
		found = e.suspects(move4(to, from, 0) | move4(to, from, size-4)<<32)
	default:
		found = e.suspects(move1(to, from, 0)|move1(to, from, size/2)<<8|move1(to, from, size-1)<<16) << 40
	}
	if found&highBits != 0 {
		return e.appendString(dst, v)
	}
	*(*byte)(unsafe.Add(to, size)) = e.separator
	return dst[:at+size+1]
}

func move8(to, from unsafe.Pointer, at int) uint64 {
	w := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(from, at))[:])
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(to, at))[:], w)
	return w
}

func move4(to, from unsafe.Pointer, at int) uint64 {
	w := binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(from, at))[:])
	binary.LittleEndian.PutUint32((*[4]byte)(unsafe.Add(to, at))[:], w)
	return uint64(w)
}

func move1(to, from unsafe.Pointer, at int) uint64 {
	c := *(*byte)(unsafe.Add(from, at))
	*(*byte)(unsafe.Add(to, at)) = c
	return uint64(c)
}

// strip is one column of a batch. Its rows must be well formed, so that their bounds reach past the column.
type strip struct{ strips.Strip }

func newStrip(text []byte, bounds []uint32) strip { return strip{strips.New(text, bounds)} }

func (s strip) span(r row) (start, end uint32) { return s.Span(r.first) }

func (s strip) textOf(r row) string { return s.Text(r.first) }

// stripRows relies on a row having the size of a [strips.Row], and the same start. The array below checks that.
func stripRows(rows []row) []strips.Row { return *(*[]strips.Row)(unsafe.Pointer(&rows)) }

var _ [unsafe.Sizeof(strips.Row{})]byte = [unsafe.Sizeof(row{}) + unsafe.Offsetof(row{}.first)]byte{}

// appendShorts appends a row's cells from one column on, for as long as they are ready, and returns the next column.
// The buffer is given room for a whole [value.Short] in each column, and none has a length that is not less than that.
func (e *encoder) appendShorts(dst []byte, col *outputColumn, at int) ([]byte, *outputColumn) {
	dst = slices.Grow(dst, len(value.Short{})*len(e.columns))
	start, end := unsafe.Pointer(unsafe.SliceData(dst)), len(dst)
	for separator := e.separator; col != nil && col.ready>>(at&63)&1 != 0; col = col.next {
		short := (*value.Short)(unsafe.Add(unsafe.Pointer(col.shorts), (at&63)*len(value.Short{})))
		*(*[2]uint64)(unsafe.Add(start, end)) = *(*[2]uint64)(unsafe.Pointer(short))
		end += short.Len() + 1
		*(*byte)(unsafe.Add(start, end-1)) = separator
	}
	return dst[:end], col
}
