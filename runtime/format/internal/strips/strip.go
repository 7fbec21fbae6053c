// Package strips parses the cells of a text file a column at a time. A loop over one column makes no calls and can use
// vectors, so it is several times as fast as reading a row at a time.
package strips

import (
	"encoding/binary"
	"unsafe"
)

// Row leads to the cells of a row.
type Row struct {
	// First is the index of the row's first cell among the bounds.
	First uint32
	// This is room for what a format keeps beside it.
	_ uint32
}

// Strip is one column of a batch. A cell starts at its bound, and ends one byte before the next.
//
// It checks no bounds, and relies on this invariant: the bounds of every row reach past the column; and the buffer
// around the text holds the byte before its start, and 16 bytes after its end.
type Strip struct{ text, bounds unsafe.Pointer }

// New returns the strip whose cell in the first row has the first of some bounds.
func New(text []byte, bounds []uint32) Strip {
	return Strip{text: unsafe.Pointer(unsafe.SliceData(text)), bounds: unsafe.Pointer(unsafe.SliceData(bounds))}
}

// Span returns where a row's cell starts, and where the byte that ends it is.
func (s Strip) Span(first uint32) (start, end uint32) {
	pair := (*[2]uint32)(unsafe.Add(s.bounds, 4*uintptr(first)))
	return pair[0], pair[1] - 1
}

type stringHeader struct {
	data unsafe.Pointer
	size int
}

// Text returns a row's cell.
func (s Strip) Text(first uint32) string {
	pair := (*[2]uint32)(unsafe.Add(s.bounds, 4*uintptr(first)))
	header := stringHeader{unsafe.Add(s.text, pair[0]), int(pair[1]-pair[0]) - 1}
	return *(*string)(unsafe.Pointer(&header))
}

// TextThrough returns a row's text from this column to the end of a later one.
func (s Strip) TextThrough(last Strip, first uint32) string {
	start := *(*uint32)(unsafe.Add(s.bounds, 4*uintptr(first)))
	next := *(*uint32)(unsafe.Add(last.bounds, 4*uintptr(first)+4))
	header := stringHeader{unsafe.Add(s.text, start), int(next-start) - 1}
	return *(*string)(unsafe.Pointer(&header))
}

// ByteOf takes the text of a strip, and may look at the bytes around it.
func ByteOf(text string, at int) byte {
	return *(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))
}

// FourOf is [ByteOf] for four bytes.
func FourOf(text string, at int) uint32 {
	return binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))[:])
}

// FirstWord is [ByteOf] for the first eight bytes.
func FirstWord(text string) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Pointer(unsafe.StringData(text)))[:])
}
