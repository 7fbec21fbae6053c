package value

import (
	"encoding/binary"
	"math/bits"
)

// Eight characters are handled at once in a uint64, the first in the lowest byte. A digit word
// is such a word XOR zeros: each byte holds 0 to 9, and the lowest is the most significant.
const (
	zeros      = 0x3030303030303030
	lowBits    = 0x0101010101010101
	highBits   = 0x8080808080808080
	digitSlack = 0x7676767676767676 // added to a byte, sets its high bit if it is over 9
)

var pow10 = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9,
	1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// bit returns 1 for true. It compiles to no branch.
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// nonDigits sets the high bit of each byte over 9. A byte that is not ASCII may flag the next too.
func nonDigits(w uint64) uint64 { return (w + digitSlack | w) & highBits }

// digitPairs leaves in each byte of a digit word the two-digit number that starts there.
func digitPairs(w uint64) uint64 { return w*10 + w>>8 }

// wordValue returns the number that a digit word holds.
func wordValue(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	w = w * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return w * (10000<<32 + 1) >> 32
}

// DigitsValue returns the number whose eight digits are the bytes of a word, each from 0 to 9 and the first lowest.
func DigitsValue(w uint64) uint64 { return wordValue(w) }

// digitWord returns the digits of v, which is under 1e8, with leading zeros.
func digitWord(v uint64) uint64 {
	high := v * 109951163 >> 40 // v / 10000
	w := high | (v-high*10000)<<32
	hundreds := w * 10486 >> 20 & 0x0000007F0000007F
	return splitPairs(hundreds | (w-hundreds*100)<<16)
}

// splitPairs makes a digit word of four 16-bit numbers under 100.
func splitPairs(w uint64) uint64 {
	tens := w * 103 >> 10 & 0x000F000F000F000F
	return tens | (w-tens*10)<<8
}

// leadingZeroDigits counts the zeros that start a digit word, up to limit.
func leadingZeroDigits(w uint64, limit int) int {
	return bits.TrailingZeros64(w|1<<(limit*8&63)) >> 3
}

// appendTail appends the characters of w but for the first skip, which is under 8.
func appendTail(dst []byte, w uint64, skip int) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, w>>(skip*8&63))
	return dst[:len(dst)-skip]
}

// A shape is eight characters, each either a given one or any digit. Template has the characters, with a 0 for
// each digit. Slack has, for each, what sets a byte's high bit if it is too far from that: 0x7F, or 0x76 for a digit.
type shape struct{ template, slack uint64 }

// match returns the digit word of w, with zeros for the literals, and whether w has the shape.
func (p shape) match(w uint64) (uint64, bool) {
	w ^= p.template
	return w, (w+p.slack|w)&highBits == 0
}
