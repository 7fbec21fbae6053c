package vector

import "encoding/binary"

// Unpack fills dst with values of a width from 1 to 31 bits. The capacity of src must be 64 bytes more than they take.
func Unpack(dst []int32, src []byte, width uint) {
	if wide && width <= widestShuffled {
		unpackAVX2(dst, src, width, &unpackings[width])
		return
	}
	for i := range dst {
		dst[i] = packedAt(src, i, width)
	}
}

func packedAt(src []byte, i int, width uint) int32 {
	at := uint(i) * width
	return int32(binary.LittleEndian.Uint64(src[at/8:at/8+8]) >> (at % 8) & (1<<width - 1))
}

// Highest returns the greatest of the values that [Unpack] would give, or 0.
func Highest(src []byte, count int, width uint) (high int32) {
	done := 0
	if wide && width <= widestShuffled && count >= Lanes {
		high, done = highestAVX2(src, count/Lanes, width, &unpackings[width]), count&^(Lanes-1)
	}
	for i := done; i < count; i++ {
		high = max(high, packedAt(src, i, width))
	}
	return high
}

// widestShuffled is the most bits that lie within four bytes wherever they start.
const widestShuffled = 25

// unpacking says where eight values lie: the last four count from the byte in which the first of them starts.
type unpacking struct {
	bytes  [Lanes][4]uint8
	shifts [Lanes]uint32
}

var unpackings = func() (all [widestShuffled + 1]unpacking) {
	for width := range all {
		for i := range Lanes {
			at := i*width - i/4*(width/2*8)
			first := uint8(at / 8)
			all[width].bytes[i], all[width].shifts[i] = [4]uint8{first, first + 1, first + 2, first + 3}, uint32(at%8)
		}
	}
	return all
}()
