package value

import (
	"encoding/binary"
	"unsafe"
)

// View returns b as a string without copying it. b must not change while the string is in use.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// bytesOf returns s as bytes without copying it. Nothing may write to them.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// loadWord returns the first 8 bytes of s, the first one lowest. It panics if there are fewer.
func loadWord(s string) uint64 {
	_ = s[7]
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Pointer(unsafe.StringData(s)))[:])
}

// loadShort returns s with its first byte lowest; the bytes past len(s) are arbitrary.
// s must hold 1 to 8 bytes: then every load is inside it.
func loadShort(s string) uint64 {
	p, n := unsafe.Pointer(unsafe.StringData(s)), len(s)
	if n < 4 {
		return uint64(*(*byte)(p)) | uint64(*(*byte)(unsafe.Add(p, n>>1)))<<8 | uint64(*(*byte)(unsafe.Add(p, n-1)))<<16
	}
	return uint64(binary.LittleEndian.Uint32((*[4]byte)(p)[:])) |
		uint64(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(p, n-4))[:]))<<((n-4)*8&63)
}
