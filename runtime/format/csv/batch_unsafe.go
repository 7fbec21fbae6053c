package csv

import (
	"encoding/binary"
	"unsafe"
)

// strip is one column of a batch. It checks no bounds, and relies on this invariant: every row is well formed, so its
// bounds reach past the column; there is a cell for every row; and the buffer around the text holds the byte before
// its start, and the scanner's padding after its end.
//
// It is no larger than four words, so that the compiler keeps it in registers.
type strip struct {
	text, bounds, cells unsafe.Pointer
	// width is the distance in bytes between the cells of two rows.
	width int
}

func newStrip(text []byte, bounds []uint32, cells []Cell, width int) strip {
	return strip{
		text: unsafe.Pointer(unsafe.SliceData(text)), bounds: unsafe.Pointer(unsafe.SliceData(bounds)),
		cells: unsafe.Pointer(unsafe.SliceData(cells)), width: width * int(unsafe.Sizeof(Cell{})),
	}
}

func (s strip) cell(i int) *Cell { return (*Cell)(unsafe.Add(s.cells, i*s.width)) }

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

// These take the text of a strip, and may look at the bytes around it.

func byteOf(text string, at int) byte {
	return *(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))
}

func firstWord(text string) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Pointer(unsafe.StringData(text)))[:])
}
