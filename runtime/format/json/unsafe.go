package json

import (
	"encoding/binary"
	"unsafe"

	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
)

// padding is the number of bytes that must be readable after a record. They may hold anything.
const padding = scan.Padding

// wordAt returns eight bytes, the first one lowest. Like byteAt, it checks no bounds: the caller keeps what it loads
// inside the text and its padding.
func wordAt(text string, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))[:])
}

func byteAt(text string, at int) byte {
	return *(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))
}

// between is text[start:end].
func between(text string, start, end int) string {
	header := struct {
		data unsafe.Pointer
		size int
	}{unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), start), end - start}
	return *(*string)(unsafe.Pointer(&header))
}

// markAt is marks[i].
func markAt(marks []uint32, i int) int {
	return int(*(*uint32)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(marks)), 4*i)))
}
