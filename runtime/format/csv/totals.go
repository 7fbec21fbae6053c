package csv

import (
	"bytes"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// tailSize is how much of the end of a file is looked at, to tell whether its last line is a total.
const tailSize = 32 << 10

// keepTail takes each stretch of a file's rows in turn. It keeps one byte more than is looked at, to know that there
// was more.
func (s *source) keepTail(text []byte) {
	if !s.mayEndInTotal {
		return
	}
	text = text[max(len(text)-tailSize-1, 0):]
	s.tail = append(slices.Delete(s.tail, 0, max(len(s.tail)+len(text)-tailSize-1, 0)), text...)
}

// refuseTotal sets the problem of a file's last chunk, if the file seems to end in a total.
func (k *chunk) refuseTotal() {
	s := k.Source
	if !s.mayEndInTotal || !k.Last || k.problem.exists() {
		return
	}
	text, end := s.tail, inputs.TableEnd{Whole: len(s.tail) <= tailSize}
	if !end.Whole {
		text = text[bytes.IndexAny(text, "\r\n")+1:]
	}
	// previous moves up to the next line with something in it, and returns its cells if it has the width of a row.
	at := len(text)
	previous := func() []string {
		above := text[:at]
		at = footerStart(above, 1, s.dialect)
		line := above[at:]
		if lineEnd := bytes.IndexAny(line, "\r\n"); lineEnd >= 0 {
			line = line[:lineEnd]
		}
		if cells := split(string(line), s.dialect); len(cells) >= s.named {
			return cells
		}
		return nil
	}
	const mostNotes = 25
	for end.Below = -1; end.Last == nil; end.Below++ {
		if at == 0 || end.Below == mostNotes {
			return
		}
		// A note under the table has one cell, even if a spreadsheet has padded it.
		if cells := previous(); len(inputs.WithoutEmptyEnd(cells)) > 1 {
			end.Last = cells
		}
	}
	line := k.lines - countLines(text[at:])
	end.Above = func(yield func([]string) bool) {
		for at > 0 {
			if cells := previous(); cells != nil && !yield(cells) {
				return
			}
		}
	}
	k.problem = problem{message: end.Problem(s.declared, s.columns), line: line}
}
