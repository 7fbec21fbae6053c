package vector

import "encoding/binary"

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
