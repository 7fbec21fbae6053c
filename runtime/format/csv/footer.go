package csv

import (
	"bytes"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/csv/internal/scan"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

const footerTooLong = "the footer, with the blank lines in and after it, is longer than the limit of 64 MiB"

// noFooter is the line by which a file of original records tells a reader with a footer that it has none.
const noFooter = "footer=0"

// footerStart returns where the last few lines with something in them start, or 0 if the text has no more than that.
func footerStart(text []byte, lines int, d scan.Dialect) int {
	start := len(text)
	for end := len(text); lines > 0 && start > 0; end = start - 1 {
		start = lastLineStart(text[:end])
		if !isFiller(text[start:end], d) {
			lines--
		}
	}
	return start
}

func lastLineStart(text []byte) int { return bytes.LastIndexAny(text, "\r\n") + 1 }

// cutEnd takes the end of a file, and returns how much of it is above the footer and the end mark. It notes the
// lines of the footer.
func (s *source) cutEnd(text []byte) int {
	text = bytes.TrimRight(text, endMark+padding)
	size := footerStart(text, s.footer, s.dialect)
	s.footerLines = countRecordLines(text[size:])
	return size
}

// findEnd reads a regular file backwards, up to its last record.
func (s *source) findEnd(top int64) error {
	for reach := int64(tailSize + 512); ; reach *= 2 {
		from := max(s.Stream.Size-reach, top)
		text := make([]byte, max(s.Stream.Size-from, 0))
		if err := s.ReadRange(text, from); err != nil {
			return err
		}
		size := s.cutEnd(text)
		switch {
		case size > tailSize || from == top:
			s.size = from + int64(size)
			s.keepTail(text[:size])
			return nil
		case len(text)-size >= inputs.MaxRecord:
			return engine.InputErrorf(s.Name, 0, footerTooLong)
		}
	}
}

// aboveFooter returns how much of the text that a stream has given so far is sure to be above the footer.
func (s *source) aboveFooter(text []byte, final bool) int {
	switch {
	case final:
		return s.cutEnd(text)
	case s.footer == 0:
		return len(text)
	}
	return footerStart(text[:lastLineStart(text)], s.footer, s.dialect)
}

// findFooter sets the number of lines in the footer, unless the current line says that the file has none.
func (p *probe) findFooter(lines int, separators []string) {
	line, next := p.lineAt(0)
	rest, found := bytes.CutPrefix(line, []byte(noFooter))
	// A spreadsheet pads the line when it saves the file.
	if found && slices.ContainsFunc(separators, func(s string) bool { return len(skipFiller(rest, s)) == 0 }) {
		p.pass(next)
		return
	}
	p.footer = lines
}

// inFooter reports whether a record that ends at a place in ahead reaches into the footer.
func (p *probe) inFooter(next int, d scan.Dialect) bool {
	for lines := p.footer; lines > 0; {
		line, after, whole := p.lineWithin(next, maxProbed)
		if !whole || after == next {
			return whole
		}
		if !isFiller(line, d) {
			lines--
		}
		next = after
	}
	return false
}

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
