package value

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"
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

// ShortWords returns the bytes of a string of up to [MostShort], the first lowest and padded with zeros, and its length
// as the highest byte.
func ShortWords(s string) (low, high uint64) {
	if IsLoadable(s) {
		return LoadWords(s)
	}
	var padded [16]byte
	copy(padded[:], s)
	return binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:]) | uint64(len(s))<<56
}

// IsLoadable reports whether a string is short, not empty, and at least sixteen bytes from the end of its page.
func IsLoadable(s string) bool {
	const leastPage = 4096
	return uint(len(s)-1) < MostShort && uintptr(unsafe.Pointer(unsafe.StringData(s)))%leastPage <= leastPage-16
}

// LoadWords is [ShortWords] for a string that [IsLoadable] allows, and is small enough to be inlined. Lengths come at
// random, so it does not branch on them. What lies past the string has no say in the result.
//
//go:nocheckptr
//go:norace
func LoadWords(s string) (low, high uint64) {
	words, mask := (*[2]uint64)(unsafe.Pointer(unsafe.StringData(s))), &shortMasks[len(s)&MostShort]
	low, high = words[0], words[1]
	if cpu.IsBigEndian {
		low, high = bits.ReverseBytes64(low), bits.ReverseBytes64(high)
	}
	return low & mask[0], high&mask[1] | uint64(len(s))<<56
}

var shortMasks = func() (masks [MostShort + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()
