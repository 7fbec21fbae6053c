package value

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Positions and lengths count characters (Unicode code points), and the first position is 1.

// Length returns the number of characters in s.
func Length(s string) int64 {
	// Every string is valid UTF-8, in which each byte starts a character unless its top bits are 10.
	n := len(s)
	if n >= 64 {
		done, count := continuationVectors(s)
		s, n = s[done:], n-count
	}
	for ; len(s) >= 32; s = s[32:] {
		if a, b, c, d := loadWord(s), loadWord(s[8:]), loadWord(s[16:]), loadWord(s[24:]); (a|b|c|d)&highBits != 0 {
			n -= sumOfBytes(continuations(a) + continuations(b) + continuations(c) + continuations(d))
		}
	}
	for ; len(s) >= 8; s = s[8:] {
		n -= sumOfBytes(continuations(loadWord(s)))
	}
	for i := range len(s) {
		n -= int(bit(!utf8.RuneStart(s[i])))
	}
	return int64(n)
}

func continuations(w uint64) uint64 { return w &^ (w << 1) & highBits >> 7 }

func sumOfBytes(w uint64) int { return int(w * lowBits >> 56) }

// Trim removes white space from both ends of s.
func Trim(s string) string { return strings.TrimSpace(s) }

// TrimLeft removes white space from the start of s.
func TrimLeft(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }

// TrimRight removes white space from the end of s.
func TrimRight(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) }

// Contains reports whether x occurs in s.
func Contains(s, x string) bool { return strings.Contains(s, x) }

// StartsWith reports whether s starts with x.
func StartsWith(s, x string) bool { return strings.HasPrefix(s, x) }

// EndsWith reports whether s ends with x.
func EndsWith(s, x string) bool { return strings.HasSuffix(s, x) }

// IsDigits reports whether s is one or more of the digits 0 to 9.
func IsDigits(s string) bool { return s != "" && allDigits(s) }

// Position returns where x first occurs in s, or 0 if it does not.
func Position(s, x string) int64 {
	at := strings.Index(s, x)
	if at < 0 {
		return 0
	}
	return Length(s[:at]) + 1
}

// boundary returns the byte offset after the first n characters of s or, if n is negative,
// before the last -n.
func boundary(s string, n int64) int {
	if n < 0 {
		end := len(s)
		for ; n < 0 && end > 0; n++ {
			_, size := utf8.DecodeLastRuneInString(s[:end])
			end -= size
		}
		return end
	}
	for at := range s {
		if n == 0 {
			return at
		}
		n--
	}
	return len(s)
}

// Left returns the first n characters of s or, if n is negative, all but the last -n.
func Left(s string, n int64) string { return s[:boundary(s, n)] }

// Right returns the last n characters of s or, if n is negative, all but the first -n.
func Right(s string, n int64) string {
	if n == 0 {
		return ""
	}
	return s[boundary(s, -clampStep(n, int64(len(s)))):]
}

// SubstringFrom returns s from a position on. A negative position counts from the end.
func SubstringFrom(s string, start int64) string {
	return s[boundary(s, start-BoolToInt(start > 0)):]
}

// Substring returns the characters of s at length positions from start on. A negative start
// counts from the end. As in SQL, positions outside s count toward the length.
func Substring(s string, start, length int64) string {
	if length <= 0 {
		return ""
	}
	if start < 0 {
		start += Length(s) + 1
	}
	if start < 1 {
		start, length = 1, max(length+start-1, 0)
	}
	return Left(SubstringFrom(s, start), length)
}

// SplitPart returns the nth of the parts that sep cuts s into, or "" if there is none. A negative
// n counts from the end, and an empty sep cuts between characters.
func SplitPart(s, sep string, n int64) string {
	if n == 0 {
		return ""
	}
	if sep == "" {
		return Substring(s, n, 1)
	}
	if n < 0 {
		n += int64(strings.Count(s, sep)) + 2
	}
	for ; n > 0; n-- {
		part, rest, found := strings.Cut(s, sep)
		if n == 1 {
			return part
		}
		if !found {
			break
		}
		s = rest
	}
	return ""
}
