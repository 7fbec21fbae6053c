package inputs

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// Undecodable stands for bytes that mean nothing in their encoding. It is never valid UTF-8, so their row is rejected.
const Undecodable = 0xFF

// UTF16 returns a decoder that, unlike that of x/text, tells a U+FFFD in the file from a broken character.
func UTF16(order binary.ByteOrder) transform.Transformer {
	return utf16Decoder{order: order, turn: -8 * int(order.Uint16([]byte{0, 1})&1)}
}

type utf16Decoder struct {
	transform.NopResetter
	order binary.ByteOrder
	// turn is the rotation that puts the low half of each unit first, in a word of ASCII.
	turn int
}

// narrow takes four ASCII characters at a time, and returns how many it took.
func (d utf16Decoder) narrow(dst, src []byte) (n int) {
	for ; n+4 <= len(dst) && 2*n+8 <= len(src); n += 4 {
		w := bits.RotateLeft64(binary.LittleEndian.Uint64(src[2*n:]), d.turn)
		if w&0xFF80FF80FF80FF80 != 0 {
			break
		}
		w = (w | w>>8) & 0x0000FFFF0000FFFF
		binary.LittleEndian.PutUint32(dst[n:], uint32(w|w>>16))
	}
	return n
}

func (d utf16Decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		if n := d.narrow(dst[written:], rest); n > 0 {
			written, read = written+n, read+2*n
			continue
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size, short := rune(-1), 1, true
		if len(rest) >= 2 {
			r, size, short = rune(d.order.Uint16(rest)), 2, false
		}
		if utf16.IsSurrogate(r) {
			short = len(rest) < 4
			if !short {
				if pair := utf16.DecodeRune(r, rune(d.order.Uint16(rest[2:]))); pair != utf8.RuneError {
					r, size = pair, 4
				}
			}
		}
		switch {
		case short && !atEOF:
			return written, read, transform.ErrShortSrc
		case utf8.ValidRune(r):
			written += utf8.EncodeRune(dst[written:], r)
		default:
			dst[written] = Undecodable
			written++
		}
		read += size
	}
	return written, read, nil
}
