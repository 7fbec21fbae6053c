package scan

import (
	"encoding/binary"
	"unsafe"
)

// ValidString is [ValidUTF8], which only reads its bytes, for a string.
func ValidString(text string) bool {
	return ValidUTF8(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// wordAt checks no bounds, and relies on the marks of [Blanks] having eight bytes more than its text needs.
func wordAt(marks []byte, at uint32) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(marks)), at))[:])
}
