package value

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// bytesPrefix starts the text form of bytes, as in PostgreSQL.
const bytesPrefix = `\x`

// ParseBytes reads bytes that are spelled as \x00ff.
func ParseBytes(a *Arena, text string) (string, Fault) {
	digits, prefixed := strings.CutPrefix(Trim(text), bytesPrefix)
	if !prefixed {
		return "", NotBytes
	}
	return decodeHex(a, digits)
}

// HexBytes returns the bytes that pairs of hexadecimal digits stand for.
func HexBytes(a *Arena, digits string) (string, Fault) { return decodeHex(a, Trim(digits)) }

func decodeHex(a *Arena, digits string) (string, Fault) {
	b, err := hex.AppendDecode(a.reserve(len(digits)/2), bytesOf(digits))
	if err != nil {
		return "", NotHex
	}
	return a.keep(b), OK
}

// AppendBytes appends the text that [ParseBytes] reads.
func AppendBytes(dst []byte, v string) []byte {
	return hex.AppendEncode(append(dst, bytesPrefix...), bytesOf(v))
}

// BytesText returns what [AppendBytes] appends.
func BytesText(a *Arena, v string) string {
	return a.keep(AppendBytes(a.reserve(len(bytesPrefix)+2*len(v)), v))
}

// UTF8Bytes returns the bytes of a text.
func UTF8Bytes(text string) string { return text }

// UTF8Text returns the text that some bytes hold.
func UTF8Text(v string) (string, Fault) {
	if !utf8.ValidString(v) {
		return "", NotUTF8
	}
	return v, OK
}

// ByteCount returns the number of bytes.
func ByteCount(v string) int64 { return int64(len(v)) }
