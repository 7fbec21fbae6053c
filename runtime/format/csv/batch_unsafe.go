package csv

import (
	"encoding/binary"
	"unsafe"
)

// strip is one column of a batch. It checks no bounds, and relies on this invariant: every row is well formed, so its
// bounds reach past the column; and the buffer around the text holds the byte before its start, and the scanner's
// padding after its end.
type strip struct{ text, bounds unsafe.Pointer }

func newStrip(text []byte, bounds []uint32) strip {
	return strip{text: unsafe.Pointer(unsafe.SliceData(text)), bounds: unsafe.Pointer(unsafe.SliceData(bounds))}
}

// span returns where a row's cell starts, and where the byte that ends it is.
func (s strip) span(r row) (start, end uint32) {
	pair := (*[2]uint32)(unsafe.Add(s.bounds, 4*uintptr(r.first)))
	return pair[0], pair[1] - 1
}

func (s strip) textOf(r row) string {
	pair := (*[2]uint32)(unsafe.Add(s.bounds, 4*uintptr(r.first)))
	header := stringHeader{unsafe.Add(s.text, pair[0]), int(pair[1]-pair[0]) - 1}
	return *(*string)(unsafe.Pointer(&header))
}

// textThrough returns a row's text from this column to the end of a later one.
func (s strip) textThrough(last strip, r row) string {
	start := *(*uint32)(unsafe.Add(s.bounds, 4*uintptr(r.first)))
	next := *(*uint32)(unsafe.Add(last.bounds, 4*uintptr(r.first)+4))
	header := stringHeader{unsafe.Add(s.text, start), int(next-start) - 1}
	return *(*string)(unsafe.Pointer(&header))
}

// These take the text of a strip, and may look at the bytes around it.

func byteOf(text string, at int) byte {
	return *(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))
}

func firstWord(text string) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Pointer(unsafe.StringData(text)))[:])
}
