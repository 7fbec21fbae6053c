package value

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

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
