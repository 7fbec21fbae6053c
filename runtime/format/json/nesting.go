package json

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// nesting cuts a text whose records are told by their brackets: an array, or objects one after another.
type nesting struct {
	inArray bool
	// open holds the bracket that closes each object or array around the current place in a record.
	open []byte
	// marks holds the brackets of a stretch of the text, and next is the index of the first that no record has had.
	marks []uint32
	next  int
}

// cut goes on to take the whole records of a padded text. Since brackets alone separate them, a flaw in those ends
// the input: a reject could hide any number of rows.
func (n *nesting) cut(f *frame, buffer []byte, final bool) {
	text := value.View(buffer)
	n.marks, n.next = n.marks[:0], 0
	for ; f.end < len(text); f.end++ {
		switch c := text[f.end]; {
		case c == '\n':
			f.lines++
		case c == ',' || isSpace(c):
		case text[f.end:] == endMark:
			if !final {
				return
			}
		case !n.inArray && strings.HasPrefix(text[f.end:], byteOrderMark):
			f.end += len(byteOrderMark) - 1
		case !n.inArray && !final && strings.HasPrefix(byteOrderMark, text[f.end:]):
			return
		case c == '[' && !n.inArray, c == ']' && n.inArray:
			n.inArray = !n.inArray
		case c == '}' || c != '{' && !n.inArray:
			f.fail(f.lines, "expected a record here; "+
				"if the text is meant as JSON Lines, its first record must be on one line")
			return
		default:
			end, lines := n.usualEnd(buffer, f.end)
			if end == 0 {
				end, lines = n.recordEnd(f, text)
			}
			switch {
			case f.problem != "":
			case end > 0:
				if f.add(f.end, end) {
					f.end, f.lines = end-1, f.lines+lines
					continue
				}
			case len(text)-f.end > inputs.MaxRecord:
				f.fail(f.lines, recordTooLong)
			case final:
				f.fail(f.lines, "the file ends inside the record that starts here; it is cut short")
			}
			return
		}
	}
	if final && n.inArray {
		f.fail(f.lines, "the file ends before the ] of its array; it is cut short")
	}
}

// usualEnd is a quick try before recordEnd, for an object that is not long and whose brackets match.
func (n *nesting) usualEnd(buffer []byte, start int) (end, lines int) {
	if buffer[start] != '{' {
		return 0, 0
	}
	for n.next < len(n.marks) && int(n.marks[n.next]) < start {
		n.next++
	}
	text := value.View(buffer)
	if n.next < len(n.marks) && int(n.marks[n.next]) == start {
		end = n.match(text)
	}
	if end == 0 {
		n.marks, n.next = scan.JSONBrackets(n.marks, buffer[:min(len(buffer), start+stretchSize)], start), 0
		end = n.match(text)
	}
	return end, strings.Count(text[start:max(start, end)], "\n")
}

// match returns the offset after the bracket that closes the next, or 0 if it is unsure.
func (n *nesting) match(text string) (end int) {
	n.open = n.open[:0]
	for n.next < len(n.marks) {
		at := int(n.marks[n.next])
		n.next++
		before := at - 1
		for len(n.open) > 0 && isSpace(text[before]) {
			before--
		}
		if !n.take(text[at], len(n.open) > 0 && text[before] == ',') {
			return 0
		}
		if len(n.open) == 0 {
			return at + 1
		}
	}
	return 0
}

// take reports whether a byte is a bracket that can come here.
func (n *nesting) take(c byte, afterComma bool) bool {
	last := len(n.open) - 1
	if c == '{' || c == '[' {
		n.open = append(n.open, c+('}'-'{'))
		return !afterComma || n.open[last] != '}'
	}
	closes := n.open[last] == c
	n.open = n.open[:last]
	return closes
}

// recordEnd returns the end of the record at the frame's end, or 0 if that is not in the text, and its line feeds.
func (n *nesting) recordEnd(f *frame, text string) (end, lines int) {
	const unbalanced = "the brackets of the record that starts here do not match, " +
		"so the records after it cannot be told apart"
	n.open = n.open[:0]
	var previous byte
	for at := f.end; at < len(text); at++ {
		c := text[at]
		if !structural[c] {
			previous = c
			continue
		}
		if len(n.open) == 0 && at > f.end && c != '"' {
			return at, lines // a record that is no object or array
		}
		switch c {
		case '"':
			at = stringEnd(text, at+1)
			if at < len(text) && text[at] == '\n' {
				f.fail(f.lines+lines, "a string is not closed on its line; a line break in one is written \\n")
				return 0, 0
			}
		case '{', '[', '}', ']':
			if !n.take(c, previous == ',') {
				f.fail(f.lines, unbalanced)
				return 0, 0
			}
			if len(n.open) == 0 {
				return at + 1, lines
			}
		case '\n':
			lines++
			continue
		case ' ', '\t', '\r':
			continue
		}
		previous = c
	}
	return 0, 0
}

var structural = [256]bool{
	'"': true, '{': true, '}': true, '[': true, ']': true, ',': true, ' ': true, '\t': true, '\r': true, '\n': true,
}

// stringEnd returns the offset of the quote or line feed that ends a string, or one that is not inside the text.
func stringEnd(text string, at int) int {
	for {
		at = plainEnd(text, at)
		if at >= len(text) || text[at] == '"' || text[at] == '\n' {
			return at
		}
		if text[at] == '\\' && !strings.HasPrefix(text[at+1:], "\n") {
			at++
		}
		at++
	}
}
