package scan

import (
	"bytes"
	"strings"
)

// GuessStart returns the likely offset of the first record that starts after the first byte of a text, which is cut
// from the middle of a file. If there seems to be none, it returns the length of the text.
func GuessStart(text []byte, d Dialect) int {
	inside := d.Quote != 0 && startsInQuotes(text, d)
	for at, c := range text {
		switch {
		case c == d.Quote && c != 0:
			inside = !inside
		case inside:
		case c == '\n', c == '\r' && !d.PlainCR && at+1 < len(text) && text[at+1] != '\n':
			return at + 1
		}
	}
	return len(text)
}

// startsInQuotes finds a quote whose neighbours show whether it opens or closes, and counts back from it.
func startsInQuotes(text []byte, d Dialect) bool {
	const mostQuotes = 64
	isEdge := func(c byte) bool { return strings.IndexByte(d.Separator, c) >= 0 || c == '\n' || c == '\r' }
	at := -1
	for before := range mostQuotes {
		next := bytes.IndexByte(text[at+1:], d.Quote)
		at += next + 1
		if next < 0 || at == len(text)-1 {
			break
		}
		if at == 0 {
			continue
		}
		left, right := text[at-1], text[at+1]
		if left != d.Quote && right != d.Quote && isEdge(left) != isEdge(right) {
			return isEdge(right) == (before%2 == 0)
		}
	}
	return false
}
