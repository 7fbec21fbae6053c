package json

import (
	"encoding/binary"
	"unsafe"
)

// padding is the number of bytes that must be readable after a record. They may hold anything.
const padding = 16

// wordAt returns eight bytes, the first one lowest. Like byteAt, it checks no bounds: the caller keeps what it loads
// inside the text and its padding.
func wordAt(text string, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))[:])
}

func byteAt(text string, at int) byte {
	return *(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))
}
