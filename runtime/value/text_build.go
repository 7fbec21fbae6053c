package value

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxText is the size in bytes of the longest text that padding, repeating or a function in Go makes.
const MaxText = 64 << 20

// Concat returns x followed by y.
func Concat(a *Arena, x, y string) string {
	return a.keep(append(append(a.reserve(len(x)+len(y)), x...), y...))
}

// Upper returns s in upper case, character by character and in no particular language.
func Upper(a *Arena, s string) string { return changeCase(a, s, 'a', unicode.ToUpper) }

// Lower returns s in lower case, character by character and in no particular language.
func Lower(a *Arena, s string) string { return changeCase(a, s, 'A', unicode.ToLower) }

// changeCase flips the 26 ASCII letters that start at first, eight at a time, and then converts what is not ASCII.
func changeCase(a *Arena, s string, first byte, convert func(rune) rune) string {
	if s == "" {
		return ""
	}
	// Added to an ASCII byte, these set its high bit if it is not before the letters, and if it is after them.
	from, past := uint64(0x80-first)*lowBits, uint64(0x80-first-26)*lowBits
	flip := func(w uint64) uint64 { return w ^ (w&^highBits+from)&^(w&^highBits+past)&^w&highBits>>2 }

	b := a.reserve(len(s) + 8)
	var w, seen uint64
	if len(s) < 8 {
		seen = loadShort(s) & (1<<(8*len(s)) - 1)
		binary.LittleEndian.PutUint64(b[:8], flip(seen))
	} else {
		last := len(s) - 8
		for at := 0; at < last; at += 8 {
			w = loadWord(s[at:])
			binary.LittleEndian.PutUint64(b[at:at+8], flip(w))
			seen |= w
		}
		w = loadWord(s[last:])
		binary.LittleEndian.PutUint64(b[last:last+8], flip(w))
		seen |= w
	}
	b = b[:len(s)]
	if seen&highBits == 0 || convertWide(b, s, convert) {
		return a.keep(b)
	}
	return mapRunes(a, s, convert)
}

// convertWide converts in b the characters of s that are not ASCII. It reports false if one changes its size.
func convertWide(b []byte, s string, convert func(rune) rune) bool {
	for at := 0; at < len(s); at++ {
		if s[at] < utf8.RuneSelf {
			continue
		}
		r, size := utf8.DecodeRuneInString(s[at:])
		if converted := convert(r); converted != r {
			if utf8.RuneLen(converted) != size {
				return false
			}
			utf8.EncodeRune(b[at:], converted)
		}
		at += size - 1
	}
	return true
}

// mapRunes converts the case of each character. Bytes that are not UTF-8 stay as they are.
func mapRunes(a *Arena, s string, convert func(rune) rune) string {
	b := a.reserve(len(s) + len(s)/2) // a letter of two bytes may convert to one of three
	for at, r := range s {
		if converted := convert(r); r != utf8.RuneError || strings.HasPrefix(s[at:], "\uFFFD") {
			b = utf8.AppendRune(b, converted)
		} else {
			b = append(b, s[at])
		}
	}
	return a.keep(b)
}

// Title returns s with each word's first character in upper case and the others in lower case.
// A word is a run of letters and digits.
func Title(a *Arena, s string) string {
	inWord := false
	return mapRunes(a, s, func(r rune) rune {
		first := !inWord
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
		if first {
			return unicode.ToTitle(r)
		}
		return unicode.ToLower(r)
	})
}

// Replace returns s with each occurrence of old replaced. An empty old never occurs.
func Replace(a *Arena, s, old, replacement string) string {
	count := strings.Count(s, old)
	if count == 0 || old == "" {
		return s
	}
	b := a.reserve(len(s) + count*(len(replacement)-len(old)))
	for range count {
		before, after, _ := strings.Cut(s, old)
		b, s = append(append(b, before...), replacement...), after
	}
	return a.keep(append(b, s...))
}

// PadLeft puts as much of fill, repeated, before s as makes it width characters long. It never
// shortens s.
func PadLeft(a *Arena, s string, width int64, fill string) (string, Fault) {
	return pad(a, "", s, width, fill)
}

// PadRight is [PadLeft] with the fill after s.
func PadRight(a *Arena, s string, width int64, fill string) (string, Fault) {
	return pad(a, s, "", width, fill)
}

// pad fills between before and after, one of which is empty.
func pad(a *Arena, before, after string, width int64, fill string) (string, Fault) {
	length := Length(before) + Length(after)
	if width <= length || fill == "" {
		return before + after, OK
	}
	missing, each := min(width-length, MaxText+1), Length(fill)
	copies, tail := int(missing/each), Left(fill, missing%each)
	size := len(before) + copies*len(fill) + len(tail) + len(after)
	if size > MaxText {
		return "", TooLong
	}
	b := appendCopies(append(a.reserve(size), before...), fill, copies)
	return a.keep(append(append(b, tail...), after...)), OK
}

// Repeat returns n copies of s, or "" if n is not positive.
func Repeat(a *Arena, s string, n int64) (string, Fault) {
	if n <= 0 || s == "" {
		return "", OK
	}
	if n > int64(MaxText/len(s)) {
		return "", TooLong
	}
	return a.keep(appendCopies(a.reserve(int(n)*len(s)), s, int(n))), OK
}

func appendCopies(dst []byte, s string, copies int) []byte {
	if copies == 0 {
		return dst
	}
	start, end := len(dst), len(dst)+copies*len(s)
	for dst = append(dst, s...); len(dst) < end; {
		dst = append(dst, dst[start:min(len(dst), start+end-len(dst))]...)
	}
	return dst
}

// Reverse returns the characters of s in the opposite order.
func Reverse(a *Arena, s string) string {
	b := a.reserve(len(s))
	for s != "" {
		_, size := utf8.DecodeLastRuneInString(s)
		b, s = append(b, s[len(s)-size:]...), s[:len(s)-size]
	}
	return a.keep(b)
}

// OnlyDigits returns the digits 0 to 9 of s.
func OnlyDigits(a *Arena, s string) string { return filterDigits(a, s, true) }

// RemoveDigits returns s without the digits 0 to 9.
func RemoveDigits(a *Arena, s string) string { return filterDigits(a, s, false) }

func filterDigits(a *Arena, s string, wanted bool) string {
	b := a.reserve(len(s))[:len(s)]
	kept := 0
	for i := range len(s) {
		b[kept] = s[i]
		kept += int(bit(isDigit(s[i]) == wanted))
	}
	return a.keep(b[:kept])
}
