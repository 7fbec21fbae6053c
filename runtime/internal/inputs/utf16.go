package inputs

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// Undecodable stands for bytes that mean nothing in their encoding. It is never valid UTF-8, so their row is rejected.
const Undecodable = 0xFF

// UTF16 returns a decoder that, unlike that of x/text, tells a U+FFFD in the file from a broken character.
func UTF16(order binary.ByteOrder) transform.Transformer { return utf16Decoder{order: order} }

type utf16Decoder struct {
	transform.NopResetter
	order binary.ByteOrder
}

func (d utf16Decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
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
