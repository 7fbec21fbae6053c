package scan

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// JSONMarks finds the structure of a text from an offset on, which is outside any string. It reads up to [Padding]
// bytes past the end, and returns in the memory of marks the offset of:
//
//   - each bracket, comma and colon outside a string (and each 0x0C and 0x1A, which the kernel cannot tell from them);
//   - the byte after each closing quote;
//   - each backslash that starts an escape;
//   - each control character inside a string.
//
// So a value that starts with a quote, and whose first mark is a comma, is a sound string with no escape.
func JSONMarks(marks []uint32, text []byte, from int) []uint32 {
	return jsonMarksWith(markJSON, marks, text, from, true)
}

// JSONBrackets is [JSONMarks] for where records end. It finds only the brackets outside strings, and what puts the
// ends of strings in doubt: a control character inside one, and a backslash outside.
func JSONBrackets(marks []uint32, text []byte, from int) []uint32 {
	return jsonMarksWith(markJSON, marks, text, from, false)
}

// A jsonKernel takes whole words from an offset until it has passed the end of the text, and returns the number of
// marks. There is room for one for each byte of those words, and for spill more.
type jsonKernel func(marks []uint32, text []byte, from int, all bool) int

func jsonMarksWith(kernel jsonKernel, marks []uint32, text []byte, from int, all bool) []uint32 {
	if from >= len(text) {
		return marks[:0]
	}
	_ = text[:len(text)+wordSize]
	marks = slices.Grow(marks[:0], len(text)-from+wordSize+spill)
	count := kernel(marks[:cap(marks)], text, from, all)
	for marks = marks[:count]; count > 0 && int(marks[count-1]) >= len(text); {
		count--
	}
	return marks[:count]
}

// oddBits has every second bit. The assembly has it too.
const oddBits = 0xAAAAAAAAAAAAAAAA

func markJSONPortable(marks []uint32, text []byte, from int, all bool) (count int) {
	var inString, afterEscape, afterClose uint64
	for at := from; at < len(text); at += wordSize {
		var quotes, backslashes, controls, brackets, separators uint64
		piece := (*[wordSize]byte)(text[at : at+wordSize])
		for i := 0; i < wordSize; i += 8 {
			w := binary.LittleEndian.Uint64(piece[i:])
			folded := w | 0x20*ones // which makes braces of square brackets
			quotes = quotes>>8 | gather(^differs(w, '"'*ones))
			backslashes = backslashes>>8 | gather(^differs(w, '\\'*ones))
			controls = controls>>8 | gather(^differs(w&(0xE0*ones), 0))
			brackets = brackets>>8 | gather(^(differs(folded, '{'*ones) & differs(folded, '}'*ones)))
			separators = separators>>8 | gather(^(differs(folded, ','*ones) & differs(folded, ':'*ones)))
		}

		// In a run of backslashes, every second one starts an escape. The borrow of a subtraction goes through each
		// run, and leaves bits that alternate from its first, and one on the byte after it if that is escaped.
		runs := backslashes &^ afterEscape
		turns := ((runs<<1 | oddBits) - runs) ^ oddBits
		escapes := turns & backslashes
		quotes &^= escapes<<1 | afterEscape
		afterEscape = escapes >> 63

		inside := prefixXOR(quotes) ^ inString
		inString = -(inside >> 63)
		closing := quotes &^ inside
		found := (brackets|escapes)&^inside | controls&inside
		if all {
			found |= separators&^inside | closing<<1 | afterClose | escapes
		}
		afterClose = closing >> 63
		for ; found != 0; found &= found - 1 {
			marks[count] = uint32(at + bits.TrailingZeros64(found))
			count++
		}
	}
	return count
}

// Matches returns a bit for each byte that equals an ASCII character.
func Matches(text *[wordSize]byte, c byte) (found uint64) {
	for i := 0; i < wordSize; i += 8 {
		found = found>>8 | gather(differs(binary.LittleEndian.Uint64(text[i:]), uint64(c)*ones))
	}
	return ^found
}
