package fixed

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// unit is what a position counts.
type unit uint8

const (
	inCharacters unit = iota
	inBytes
)

var unitNames = [...]string{string(spec.InCharacters), string(spec.InBytes)}

// line is a record, and where its characters are. It lasts until it is given another.
type line struct {
	// text is in UTF-8, but for bad bytes, which stay as they are.
	text string
	// size is the record's length in each unit.
	size  [2]int
	wides []wide
	// control is the position, from 1, of the first control character other than NUL, or 0.
	control int
	bad     bool
	// next is the index of the first wide that the last search has not passed.
	next int

	scratch []byte
	decoder *encoding.Decoder
}

// wide is a character beyond ASCII: how much comes before it and before its end in each unit, and where it ends in the
// text.
type wide struct {
	start, end [2]int
	textEnd    int
}

// set takes a record. Its text is that record, unless it had to be decoded.
func (l *line) set(raw string, a *alphabet) {
	l.text, l.wides, l.control, l.bad, l.next = raw, l.wides[:0], 0, false, 0
	decoded, copied, extra := l.scratch[:0], 0, 0
	for at := skipPlain(raw, 0); at < len(raw); at = skipPlain(raw, at) {
		if c := raw[at]; c < utf8.RuneSelf {
			if at++; c != 0 && l.control == 0 {
				l.control = at - extra
			}
			continue
		}
		var size, textEnd int
		if a == utf8Alphabet {
			_, size = utf8.DecodeRuneInString(raw[at:])
			l.bad, textEnd = l.bad || size == 1, at+size
		} else {
			decoded, size = l.appendCharacter(append(decoded, raw[copied:at]...), raw[at:], a)
			copied, textEnd = at+size, len(decoded)
		}
		l.wides = append(l.wides, wide{[2]int{at - extra, at}, [2]int{at - extra + 1, at + size}, textEnd})
		at, extra = at+size, extra+size-1
	}
	l.size = [2]int{len(raw) - extra, len(raw)}
	if copied > 0 {
		decoded = append(decoded, raw[copied:]...)
		l.scratch, l.text = decoded, value.View(decoded)
	}
}

// skipPlain returns the offset of the first control character or byte beyond ASCII from one on, or the text's length.
func skipPlain(text string, at int) int {
	const ones = 0x0101010101010101
	for ; at+8 <= len(text); at += 8 {
		s := text[at : at+8]
		w := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		if (w-' '*ones|w)&(0x80*ones) != 0 {
			break
		}
	}
	for at < len(text) && int8(text[at]) >= ' ' {
		at++
	}
	return at
}

// appendCharacter decodes the character that starts some bytes, and returns how many it has.
func (l *line) appendCharacter(dst []byte, raw string, a *alphabet) (_ []byte, size int) {
	const longest = 4
	if a.runes != nil {
		if r := a.runes[raw[0]]; r != utf8.RuneError {
			return utf8.AppendRune(dst, r), 1
		}
	} else {
		if l.decoder == nil {
			l.decoder = a.multibyte.NewDecoder()
		}
		// The decoder takes nothing until it has a whole character. It reads and writes in the room after dst.
		at := len(dst)
		room := append(append(dst, raw[:min(len(raw), longest)]...), make([]byte, 2*utf8.UTFMax)...)
		from, to := room[at:len(room)-2*utf8.UTFMax], room[len(room)-2*utf8.UTFMax:]
		for size = 1; size <= len(from); size++ {
			written, read, _ := l.decoder.Transform(to, from[:size], false) // its errors only ask for more
			if r, _ := utf8.DecodeRune(to[:written]); read == size && r != utf8.RuneError {
				return append(room[:at], to[:written]...), size
			} else if read > 0 {
				break
			}
		}
	}
	l.bad = true
	return append(dst, raw[0]), 1
}

// offset returns where in the text the first n units end, and whether that is inside a character.
func (l *line) offset(n int, u unit) (offset int, splits bool) {
	n = min(n, l.size[u])
	for l.next > 0 && l.wides[l.next-1].end[u] > n {
		l.next--
	}
	for l.next < len(l.wides) && l.wides[l.next].end[u] <= n {
		l.next++
	}
	if splits = l.next < len(l.wides) && l.wides[l.next].start[u] < n; splits {
		n = l.wides[l.next].start[u]
	}
	if l.next == 0 {
		return n, splits
	}
	before := &l.wides[l.next-1]
	return before.textEnd + n - before.end[u], splits
}

// span returns where the text of a slot is, and whether one of its edges is inside a character.
func (l *line) span(slot *spec.Slot, u unit) (start, end int, splits bool) {
	start, splitsFirst := l.offset(slot.Start-1, u)
	end, splitsLast := l.offset(slot.End(), u)
	return start, end, splitsFirst || splitsLast
}

// readsAlike reports whether some slots hold the same in both units.
func (l *line) readsAlike(slots []spec.Slot) bool {
	for i := range slots {
		start, end, _ := l.span(&slots[i], inCharacters)
		from, to, splits := l.span(&slots[i], inBytes)
		if splits || strings.TrimRight(l.text[start:end], " ") != strings.TrimRight(l.text[from:to], " ") {
			return false
		}
	}
	return true
}
