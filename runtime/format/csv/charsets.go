package csv

import (
	"fmt"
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
