package json

import (
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	ones     = 0x0101010101010101
	highBits = 0x80 * ones
)

// special sets the high bit of the first byte of w that is a quote, a backslash, a control character or not ASCII.
// It may flag later bytes too.
func special(w uint64) uint64 {
	return ((w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones) | (w - ' '*ones) | w) & highBits
}

// plainEnd returns the offset of the next special byte of a padded text, or one that is not inside the text.
func plainEnd(text string, at int) int {
	for ; at < len(text); at += 8 {
		if found := special(wordAt(text, at)); found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	return at
}

func (p *parser) string(at int) (int, kind) {
	is := plainString
	for at++; ; {
		at = plainEnd(p.text, at)
		switch c := p.peek(at); {
		case c == '"':
			return at + 1, is
		case c == '\\':
			_, size := escapeAt(p.text[at:])
			if size == 0 {
				return p.fail(at, `a backslash starts no escape; a plain one is written \\`), absent
			}
			at, is = at+size, escapedString
		case c < ' ':
			return p.fail(at, `a string holds a control character; it must be escaped, as \t is`), absent
		default:
			for p.peek(at) >= utf8.RuneSelf {
				_, size := utf8.DecodeRuneInString(p.text[at:])
				if size == 1 {
					const problem = "the record is not valid UTF-8; save the file in that encoding, as JSON requires"
					p.flaw = flaw{badEncoding, problem, at}
					return failed, absent
				}
				at += size
			}
		}
	}
}

// unescaped holds what each letter that may follow a backslash stands for, apart from u.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// hexDigits holds -1 for a byte that is none.
var hexDigits = func() (values [256]int8) {
	for c := range values {
		lower, upper := strings.IndexByte("0123456789abcdef", byte(c)), strings.IndexByte("0123456789ABCDEF", byte(c))
		values[c] = int8(max(lower, upper))
	}
	return values
}()

// escapeAt returns the character, or half of one, that the escape at the start of a text stands for. Its size is 0
// if there is no valid escape.
func escapeAt(text string) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if c := unescaped[text[1]]; c != 0 {
		return rune(c), 2
	}
	if text[1] != 'u' || len(text) < len(`\u0000`) {
		return 0, 0
	}
	digit := func(at int) rune { return rune(hexDigits[text[at]]) }
	r = digit(2)<<12 | digit(3)<<8 | digit(4)<<4 | digit(5)
	if r < 0 {
		return 0, 0
	}
	return r, len(`\u0000`)
}

// appendUnescaped appends the content of a string that the parser has checked. It reports false, and leaves the escape
// as it is, if one stands for half a character.
func appendUnescaped(dst []byte, text string) (_ []byte, whole bool) {
	for whole = true; ; {
		if text == "" || text[0] != '\\' {
			at := strings.IndexByte(text, '\\')
			if at < 0 {
				return append(dst, text...), whole
			}
			dst, text = append(dst, text[:at]...), text[at:]
		}
		r, size := escapeAt(text)
		if utf16.IsSurrogate(r) {
			low, _ := escapeAt(text[size:])
			r = utf16.DecodeRune(r, low)
			if r == utf8.RuneError {
				dst, text, whole = append(dst, text[:size]...), text[size:], false
				continue
			}
			size *= 2
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
}

// digitsEnd returns the offset after the digits, if any, at an offset of a padded text.
func digitsEnd(text string, at int) int {
	for ; at < len(text); at += 8 {
		w := wordAt(text, at) ^ '0'*ones
		if found := (w + (0x80-10)*ones | w) & highBits; found != 0 {
			at += bits.TrailingZeros64(found) >> 3
			break
		}
	}
	return min(at, len(text))
}

func (p *parser) number(at int) int {
	if p.peek(at) == '-' {
		at++
	}
	end := digitsEnd(p.text, at)
	if end-at > 1 && p.peek(at) == '0' {
		return p.fail(at, "a number starts with a zero; a code must be in quotes")
	}
	if end > at && p.peek(end) == '.' {
		at, end = end+1, digitsEnd(p.text, end+1)
	}
	if end > at && p.peek(end)|0x20 == 'e' {
		at = end + 1
		if p.peek(at) == '+' || p.peek(at) == '-' {
			at++
		}
		end = digitsEnd(p.text, at)
	}
	if end == at {
		return p.fail(at, "expected a digit")
	}
	return end
}

// atom returns the kind of a padded text that is a number, true, false or null, with any white space after it. For
// any other it returns absent.
func (p *parser) atom(text string) kind {
	p.text = text
	var end int
	is := number
	if first := p.peek(0); first-'0' <= 9 || first == '-' {
		end = p.number(0)
	} else {
		end, is = p.word(0)
	}
	if end == failed || is == notFinite || p.space(end) < len(text) {
		return absent
	}
	return is
}
