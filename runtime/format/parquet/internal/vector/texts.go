package vector

import (
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/value"
)

// Split finds the texts of a plain page, unless it ends too soon. It also reports whether the page is [ASCII]. The page
// must be kept alive by something other than the texts, since the collector is not told of them.
func Split(texts []string, page []byte) (whole, ascii bool) {
	// To find a text waits for the one before, which leaves the time to look at as many bytes as a text has.
	const stride = 64
	if wide && len(page) >= stride && len(page) <= stride*len(texts) && cap(page) > len(page) {
		return splitAVX2(texts, page, (len(page)+len(texts)-1)/len(texts))
	}
	at := 0
	for i := range texts {
		if len(page)-at < 4 {
			return false, false
		}
		size := uint(binary.LittleEndian.Uint32(page[at:]))
		if at += 4; size > uint(len(page)-at) {
			return false, false
		}
		texts[i] = value.View(page[at : at+int(size)])
		at += int(size)
	}
	return true, ASCII(page)
}

// ASCII reports whether no byte has its high bit set.
func ASCII(data []byte) bool {
	const highBits = 0x8080808080808080
	var seen uint64
	for ; len(data) >= 32 && seen&highBits == 0; data = data[32:] {
		seen = binary.LittleEndian.Uint64(data) | binary.LittleEndian.Uint64(data[8:]) |
			binary.LittleEndian.Uint64(data[16:]) | binary.LittleEndian.Uint64(data[24:])
	}
	for _, b := range data[:min(len(data), 32)] {
		seen |= uint64(b)
	}
	return seen&highBits == 0
}

// Key is a text as a plain page has it, after its length in four bytes, and then zeros.
type Key [32]byte

// LongestKey is the longest text that a [Key] holds.
const LongestKey = len(Key{}) - 4

// salts are odd numbers whose bits look random.
var salts = [8]uint32{0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F, 0x165667B1, 0xD3A2646D, 0xFD7046C5, 0xB55A4F09}

// Home returns where the search for a key starts in a table of 1<<width entries.
func (k *Key) Home(width int) int {
	var sum uint64
	for i := 0; i < len(salts); i += 2 {
		low, high := binary.LittleEndian.Uint32(k[4*i:]), binary.LittleEndian.Uint32(k[4*i+4:])
		sum += uint64(low+salts[i]) * uint64(high+salts[i+1])
	}
	return int((sum ^ sum>>32) * 0x9E3779B97F4A7C15 >> (64 - width))
}

// FindKeys gives codes to the texts of a plain page, until one is too long for a key or is not in the table. That is
// open-addressed, and holds 0 or one more than an index of keys. It returns the texts and the bytes that it has passed.
// The capacity of the page must be that of a key more.
func FindKeys(codes []int32, page []byte, table []int32, width int, keys []Key) (count, size int) {
	if wide {
		return findKeysAVX2(codes, page, table, width, keys, &salts)
	}
	for ; size < len(page); count++ {
		length := int(binary.LittleEndian.Uint32(page[size:]))
		if length > LongestKey {
			break
		}
		var key Key
		copy(key[:], page[size:][:4+length])
		at := key.Home(width)
		for table[at] != 0 && keys[table[at]-1] != key {
			at = (at + 1) & (len(table) - 1)
		}
		if table[at] == 0 {
			break
		}
		codes[count], size = table[at]-1, size+4+length
	}
	return count, size
}
