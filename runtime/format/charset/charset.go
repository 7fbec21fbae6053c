// Package charset finds text encodings by name. Its tables are large, so only a pipeline that declares an encoding
// links it.
package charset

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

// Lookup returns the encoding that has an IANA or WHATWG name, in any case. UTF-8 is [encoding.Nop].
// None of them reads or writes a byte-order mark, and plain UTF-16 is little-endian.
func Lookup(name string) (encoding.Encoding, error) {
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "", " ", "").Replace(name)) {
	case "utf8":
		return encoding.Nop, nil
	case "utf16", "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case "ascii":
		name = "us-ascii"
	}
	// IANA goes first, because browsers take Latin-1 and ASCII to mean windows-1252.
	found, _ := ianaindex.IANA.Encoding(name)
	if found == nil {
		found, _ = htmlindex.Get(name)
	}
	switch found {
	case nil, encoding.Replacement:
		return nil, fmt.Errorf(
			"unknown encoding %q; use a name such as utf-8, utf-16, windows-1252, iso-8859-15 or shift_jis", name)
	case unicode.UTF8:
		return encoding.Nop, nil
	case unicode.UTF16(unicode.BigEndian, unicode.UseBOM):
		return Lookup("utf-16")
	}
	return found, nil
}
