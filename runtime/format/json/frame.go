package json

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

const recordTooLong = "the record is longer than the limit of 64 MiB; " +
	"the rows must be lines, or one array with no object around it"

// endMark is what programs for DOS put at the very end of a file.
const endMark = "\x1A"

// record is the place of a row in its chunk's buffer, and the number of line feeds before it there.
type record struct{ start, end, line int32 }

// frame is the records of a piece of text. It knows where they are, but not whether they are valid.
type frame struct {
	records []record
	// end is the offset of what is left for the next frame, and lines counts the line feeds before that.
	end, lines int
	// problem says why nothing can be read from the line problemLine on.
	problem     string
	problemLine int
}

func (f *frame) fail(line int, problem string) { f.problem, f.problemLine = problem, line }

// add takes a record that starts on the current line, and reports whether it is within the limit.
func (f *frame) add(start, end int) bool {
	if end-start > inputs.MaxRecord {
		f.fail(f.lines, recordTooLong)
		return false
	}
	f.records = append(f.records, record{int32(start), int32(end), int32(f.lines)})
	return true
}

// cutLines goes on to take the lines that start before stop. Unless the text is final, the last may have to wait.
func (f *frame) cutLines(text string, stop int, final bool) {
	for f.end < stop {
		start, end := f.end, f.end+strings.IndexByte(text[f.end:], '\n')
		if end < start {
			end = len(text)
			if !final && end-start <= inputs.MaxRecord+len("\r") {
				return
			}
		}
		f.end = min(end+1, len(text))
		if end == len(text) && strings.HasSuffix(text, endMark) {
			end--
		}
		if end > start && text[end-1] == '\r' {
			end--
		}
		if end-start > inputs.MaxRecord {
			f.fail(f.lines, recordTooLong)
			return
		}
		// Files that were joined end to end keep their byte-order marks.
		if start < end && text[start] != '{' {
			start = end - len(strings.TrimLeft(strings.TrimPrefix(text[start:end], byteOrderMark), " \t\r"))
		}
		if start < end {
			f.add(start, end)
		}
		f.lines++
	}
}

// nesting cuts a text whose records are told by their brackets: an array, or objects one after another.
type nesting struct {
	inArray bool
	// open holds the bracket that closes each object or array around the current place in a record.
	open []byte
}

// cut goes on to take the whole records of a padded text. Since brackets alone separate them, a flaw in those ends
// the input: a reject could hide any number of rows.
func (n *nesting) cut(f *frame, text string, final bool) {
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
			end, lines := n.recordEnd(f, text)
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

// recordEnd returns the end of the record at the frame's end, or 0 if that is not in the text, and its line feeds.
func (n *nesting) recordEnd(f *frame, text string) (end, lines int) {
	const unbalanced = "the brackets of the record that starts here do not match, " +
		"so the records after it cannot be told apart"
	open := n.open[:0]
	var previous byte
	for at := f.end; at < len(text); at++ {
		c := text[at]
		if !structural[c] {
			previous = c
			continue
		}
		if len(open) == 0 && at > f.end && c != '"' {
			return at, lines // a record that is no object or array
		}
		switch c {
		case '"':
			at = stringEnd(text, at+1)
			if at < len(text) && text[at] == '\n' {
				f.fail(f.lines+lines, "a string is not closed on its line; a line break in one is written \\n")
				return 0, 0
			}
		case '{', '[':
			if previous == ',' && open[len(open)-1] == '}' {
				f.fail(f.lines, unbalanced)
				return 0, 0
			}
			open = append(open, c+('}'-'{'))
			n.open = open
		case '}', ']':
			if open[len(open)-1] != c {
				f.fail(f.lines, unbalanced)
				return 0, 0
			}
			open = open[:len(open)-1]
			if len(open) == 0 {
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
