package csv

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// Charsets finds an encoding by name. It is charset.Lookup, or nil where no encoding is declared.
type Charsets func(name string) (encoding.Encoding, error)

// find returns nil for UTF-8, and refuses the run if the name is unknown.
func (lookup Charsets) find(run *engine.Run, step int, name string) encoding.Encoding {
	if name == "" {
		return nil
	}
	found, err := lookup(name)
	if err != nil {
		run.Refuse(step, err)
	}
	if found == encoding.Nop {
		return nil
	}
	return found
}

const (
	byteOrderMark = "\uFEFF"
	// undecodable stands for bytes that mean nothing in their encoding. It is never valid UTF-8, so their row is rejected.
	undecodable = 0xFF
)

func newDecoder(declared encoding.Encoding) transform.Transformer {
	switch mark, _ := declared.NewEncoder().String(byteOrderMark); mark {
	case "\xFF\xFE":
		return utf16Decoder{order: binary.LittleEndian}
	case "\xFE\xFF":
		return utf16Decoder{order: binary.BigEndian}
	}
	return strictDecoder{declared.NewDecoder()}
}

// strictDecoder undoes the U+FFFD that a decoder puts in the place of bad bytes.
type strictDecoder struct{ transform.Transformer }

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	for rest := dst[:written]; ; {
		at := bytes.Index(rest, []byte("\uFFFD"))
		if at < 0 {
			return written, read, err
		}
		rest = rest[at+copy(rest[at:], []byte{undecodable, undecodable, undecodable}):]
	}
}

// utf16Decoder, unlike that of x/text, tells a U+FFFD in the file from a broken character.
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
			if short = len(rest) < 4; !short {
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
			dst[written] = undecodable
			written++
		}
		read += size
	}
	return written, read, nil
}

// newEncoder returns a function that appends UTF-8 text in an encoding, and never substitutes a character.
func newEncoder(declared encoding.Encoding, name string) func(dst, src []byte) ([]byte, error) {
	encoder := declared.NewEncoder()
	return func(dst, src []byte) ([]byte, error) {
		if !utf8.Valid(src) {
			return nil, fmt.Errorf("a row holds bytes that are not text, and so have no spelling in %s; remove the encoding to keep them as they are", name)
		}
		dst, read, err := transform.Append(encoder, dst, src)
		if err != nil {
			r, _ := utf8.DecodeRune(src[read:])
			return nil, fmt.Errorf("the encoding %s has no %#U; write utf-8, or replace that character first", name, r)
		}
		return dst, nil
	}
}
