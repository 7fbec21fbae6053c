package csv

import (
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/sluice-etl/sluice/runtime/format/internal/decode"
)

// Charsets finds an encoding by name.
type Charsets = decode.Charsets

const byteOrderMark = "\uFEFF"

// newEncoder returns a function that appends UTF-8 text in an encoding, and never substitutes a character.
func newEncoder(declared encoding.Encoding, name string) func(dst, src []byte) ([]byte, error) {
	encoder := declared.NewEncoder()
	return func(dst, src []byte) ([]byte, error) {
		if !utf8.Valid(src) {
			return nil, fmt.Errorf("a row holds bytes that are not text, and so have no spelling in %s; "+
				"remove the encoding to keep them as they are", name)
		}
		dst, read, err := transform.Append(encoder, dst, src)
		if err != nil {
			r, _ := utf8.DecodeRune(src[read:])
			return nil, fmt.Errorf("the encoding %s has no %#U; write utf-8, or replace that character first", name, r)
		}
		return dst, nil
	}
}
