package json

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

const recordTooLong = "the record is longer than the limit of 64 MiB; " +
	"if the rows are in an array inside it, set rows, and let the record be the first of its file"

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
	stop        stop
}

// stop is what a frame has ended at, which needs another way of reading.
type stop uint8

const (
	nowhere stop = iota
	atLargeParent
	// atArrayEnd is the closing bracket of a large parent's array.
	atArrayEnd
)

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
