package value

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash/adler32"
	"hash/crc32"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Base64Encode returns the bytes of s in standard base64, with padding.
func Base64Encode(a *Arena, s string) string {
	return a.keep(base64.StdEncoding.AppendEncode(a.reserve(base64.StdEncoding.EncodedLen(len(s))), bytesOf(s)))
}

// Base64Decode reads base64 whose bytes are UTF-8 text.
func Base64Decode(a *Arena, s string) (string, Fault) {
	text, fault := Base64Bytes(a, s)
	if fault != OK || !utf8.ValidString(text) {
		return "", NotBase64Text
	}
	return text, OK
}

// Base64Bytes reads standard base64, padded or not.
func Base64Bytes(a *Arena, s string) (string, Fault) {
	s = strings.TrimSuffix(strings.TrimSuffix(Trim(s), "="), "=")
	// Checked here because package base64 allocates its errors.
	symbols := 0
	for i := range len(s) {
		switch c := s[i]; {
		case isLetter(c) || isDigit(c) || c == '+' || c == '/':
			symbols++
		case c != '\r' && c != '\n':
			return "", NotBase64
		}
	}
	if symbols%4 == 1 {
		return "", NotBase64
	}
	b, err := base64.RawStdEncoding.AppendDecode(a.reserve(len(s)), bytesOf(s))
	if err != nil {
		return "", NotBase64
	}
	return a.keep(b), OK
}

// HexEncode returns the bytes of s in lower-case hexadecimal.
func HexEncode(a *Arena, s string) string { return hexText(a, bytesOf(s)) }

func hexText(a *Arena, b []byte) string { return a.keep(hex.AppendEncode(a.reserve(2*len(b)), b)) }

// MD5 returns the MD5 digest of s in lower-case hexadecimal.
func MD5(a *Arena, s string) string {
	sum := md5.Sum(bytesOf(s))
	return hexText(a, sum[:])
}

// SHA1 returns the SHA-1 digest of s in lower-case hexadecimal.
func SHA1(a *Arena, s string) string {
	sum := sha1.Sum(bytesOf(s))
	return hexText(a, sum[:])
}

// SHA256 returns the SHA-256 digest of s in lower-case hexadecimal.
func SHA256(a *Arena, s string) string {
	sum := sha256.Sum256(bytesOf(s))
	return hexText(a, sum[:])
}

// SHA384 returns the SHA-384 digest of s in lower-case hexadecimal.
func SHA384(a *Arena, s string) string {
	sum := sha512.Sum384(bytesOf(s))
	return hexText(a, sum[:])
}

// SHA512 returns the SHA-512 digest of s in lower-case hexadecimal.
func SHA512(a *Arena, s string) string {
	sum := sha512.Sum512(bytesOf(s))
	return hexText(a, sum[:])
}

// CRC32 returns the IEEE checksum of s.
func CRC32(s string) int64 { return int64(crc32.ChecksumIEEE(bytesOf(s))) }

// Adler32 returns the Adler-32 checksum of s.
func Adler32(s string) int64 { return int64(adler32.Checksum(bytesOf(s))) }

const hexDigits = "0123456789ABCDEF"

// FromHex reads hexadecimal digits, in either case.
func FromHex(s string) (int64, Fault) {
	if s == "" {
		return 0, NotInt
	}
	var n int64
	for i := range len(s) {
		digit := strings.IndexByte(hexDigits+"abcdef", s[i])
		switch {
		case digit < 0:
			return 0, NotInt
		case n > math.MaxInt64>>4:
			return 0, OutOfRange
		case digit >= len(hexDigits):
			digit -= len("abcdef")
		}
		n = n<<4 | int64(digit)
	}
	return n, OK
}

// escape appends each byte of s, in at most widest bytes.
func escape(a *Arena, s, quote string, widest int, add func(b []byte, c byte) []byte) string {
	b := append(a.reserve(widest*len(s)+2*len(quote)), quote...)
	for i := range len(s) {
		b = add(b, s[i])
	}
	return a.keep(append(b, quote...))
}

// EscapeXML returns s with an entity for each character that XML reserves.
func EscapeXML(a *Arena, s string) string {
	return escape(a, s, "", len("&quot;"), func(b []byte, c byte) []byte {
		if at := strings.IndexByte(`&<>"'`, c); at >= 0 {
			return append(b, [...]string{"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"}[at]...)
		}
		return append(b, c)
	})
}

// JSONString returns s as a JSON string, in its quotes.
func JSONString(a *Arena, s string) string {
	return escape(a, s, `"`, len(`\u0000`), func(b []byte, c byte) []byte {
		switch at := strings.IndexByte("\"\\\n\r\t", c); {
		case at >= 0:
			return append(b, '\\', `"\nrt`[at])
		case c < ' ':
			return append(b, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
		return append(b, c)
	})
}

// URLEncode returns s as an HTML form sends it.
func URLEncode(a *Arena, s string) string {
	return escape(a, s, "", len("%00"), func(b []byte, c byte) []byte {
		switch {
		case isLetter(c) || isDigit(c) || strings.IndexByte("*-._", c) >= 0:
			return append(b, c)
		case c == ' ':
			return append(b, '+')
		}
		return append(b, '%', hexDigits[c>>4], hexDigits[c&15])
	})
}

// URLDecode undoes [URLEncode]. A percent sign that two hexadecimal digits do not follow stands for itself.
func URLDecode(a *Arena, s string) (string, Fault) {
	b := a.reserve(len(s))
	for at := 0; at < len(s); at++ {
		c := s[at]
		if c == '+' {
			c = ' '
		} else if c == '%' && at+2 < len(s) {
			if code, err := strconv.ParseUint(s[at+1:at+3], 16, 8); err == nil {
				c, at = byte(code), at+2
			}
		}
		b = append(b, c)
	}
	text := a.keep(b)
	if !utf8.ValidString(text) {
		return "", NotUTF8
	}
	return text, OK
}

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
