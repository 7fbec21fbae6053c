package json

import (
	"encoding/binary"
	"unsafe"
)

// padding is the number of bytes that must be readable after any text given to wordAt. They may hold anything.
const padding = 16

// wordAt returns eight bytes, the first one lowest. The offset is at most padding-8 past the end of the text.
func wordAt(text string, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))[:])
}
