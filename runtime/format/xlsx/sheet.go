package xlsx

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
	"github.com/sluice-etl/sluice/runtime/value"
)

// sheet is an open sheet, and what its cells need of the workbook.
type sheet struct {
	file   storage.Object
	stream *inputs.Stream
	parts  archive
	// name is the sheet's, and others are those of the rest of the workbook.
	name   string
	others []string

	strings  stringTable
	styles   []numberFormat
	calendar calendar
	totals   []totals

	// The last rows that were read, up to footer and lookahead of them, are held until more follow.
	footer, lookahead int
	held              rowBuffer

	xml scanner
	// ahead is set if the XML is decompressed while it is scanned.
	ahead *inputs.Ahead
	// size is the length of the XML, and counted the share of the file that has been reported as progress.
	size, counted int64
	// line is the number of the last row met, and filled that of the last one that was not blank.
	line, filled int64
	ended        bool
}

func (s *sheet) close() {
	s.ahead.Close()
	s.stream.Close()
	s.strings.space.Close()
}

// begin moves to the first row.
func (s *sheet) begin() error {
	for s.xml.next() {
		if s.xml.name == "sheetData" {
			s.ended = s.xml.closes
			return nil
		}
	}
	s.xml.fail(errDamaged)
	return s.xml.err
}

// progress returns the share of the file's bytes that has been read since the last call.
func (s *sheet) progress() int64 {
	before := s.counted
	s.counted = int64(float64(s.file.Size) * float64(s.xml.read) / float64(max(s.size, 1)))
	return s.counted - before
}

func (s *sheet) errorf(line int64, format string, args ...any) error {
	err := engine.InputErrorf(s.file.Name(), line, "sheet %q: %v", report.Safe(s.name), report.Errorf(format, args...))
	return s.stream.Blame(s.file.Name(), err)
}

// fill reads up to a number of rows that are not blank. It gives none only at the end of the sheet. After those, the
// buffer has some rows ahead, which the next call gives again.
func (s *sheet) fill(b *rowBuffer, rows int) (ahead int, _ error) {
	b.reset(s.calendar)
	b.adopt(&s.held, 0, len(s.held.rows))
	x, held := &s.xml, s.footer+s.lookahead
	for !s.ended && x.err == nil && (len(b.rows) <= held || len(b.rows) < held+rows && !b.full(&s.held)) {
		s.readOn(b)
	}
	kept := max(len(b.rows)-s.footer, 0)
	// A search for totals may have read far ahead.
	surplus := kept > rows+s.lookahead || s.ended && kept > rows
	if surplus {
		kept = min(kept, rows+s.lookahead)
		ahead = kept - rows
	} else if !s.ended && x.err == nil {
		ahead = s.lookahead
	}
	s.held.reset(s.calendar)
	s.held.adopt(b, kept-ahead, len(b.rows))
	b.rows = b.rows[:kept]
	if surplus {
		return ahead, nil
	}
	if s.ended {
		x.finish()
	}
	if x.err != nil {
		return 0, s.errorf(s.line, "cannot be read: %v", x.err)
	}
	return ahead, nil
}

// readOn reads the next element, which adds a row to a buffer if it is one.
func (s *sheet) readOn(b *rowBuffer) {
	x := &s.xml
	s.ended = !x.within("sheetData")
	if x.name == "row" && x.opens && !s.ended {
		s.readRow(b)
	}
}

func (s *sheet) readRow(b *rowBuffer) {
	x := &s.xml
	line, valid := s.line+1, true
	if x.r != "" {
		line, valid = value.FastInt(x.r)
	}
	if !valid || line <= s.line {
		x.fail(errDamaged)
		return
	}
	s.line = line
	first, start := len(b.cells), len(b.text)
	for open, next := !x.closes, 0; open && x.err == nil; {
		content, usual := x.takeUsualCell()
		if !usual {
			if open = x.within("row"); !open || x.name != "c" || !x.opens {
				continue
			}
		}
		column := next
		if x.r != "" {
			column = columnOf(x.r)
		}
		if column < next {
			x.fail(errDamaged)
		}
		next = column + 1
		c := engine.Extend(&b.cells)
		s.readCell(b, c, content, usual)
		switch {
		case c.kind == blank:
			b.cells = b.cells[:len(b.cells)-1]
		case column >= inputs.MaxColumns:
			x.fail(errors.New("the row has more than the limit of 10,000 columns"))
		case len(b.text)-start > inputs.MaxRecord:
			x.fail(errTooLong)
		default:
			c.column = uint16(column)
		}
	}
	if x.err == nil && slices.ContainsFunc(b.cells[first:], b.isVisible) {
		b.rows, s.filled = append(b.rows, row{line, first, len(b.cells)}), line
	} else {
		b.cells, b.text = b.cells[:first], b.text[:start]
	}
}

// columnOf returns the column of a reference such as B7, counted from 0, or -1.
func columnOf(reference string) int {
	column := 0
	for i := 0; i < min(len(reference), len("XFD")+1) && reference[i]|0x20-'a' < 26; i++ {
		column = column*26 + int(reference[i]|0x20-'a') + 1
	}
	return column - 1
}

// The types of cell, as the attribute t has them.
const (
	numberType  = "n"
	sharedType  = "s"
	inlineType  = "inlineStr"
	formulaType = "str"
	boolType    = "b"
	dateType    = "d"
	errorType   = "e"
)

// typeOf returns a type that outlasts the scanner's text, or "" if there is no such type.
func typeOf(t string) string {
	switch t {
	case "", numberType:
		return numberType
	case sharedType:
		return sharedType
	case inlineType:
		return inlineType
	}
	known := []string{formulaType, boolType, dateType, errorType}
	if i := slices.Index(known, t); i >= 0 {
		return known[i]
	}
	return ""
}

// readCell reads the cell that has just opened, or else a usual one with some content, and adds its text to the buffer.
func (s *sheet) readCell(b *rowBuffer, c *cell, content string, usual bool) {
	x := &s.xml
	if !usual && x.closes {
		c.kind = blank
		return
	}
	start, t := len(b.text), typeOf(x.t)
	c.start, c.kind, c.numberFormat = int32(start), text, numberFormat{}
	style, valid := int64(0), true
	if x.s != "" {
		style, valid = value.FastInt(x.s)
	}
	if valid && uint64(style) < uint64(len(s.styles)) {
		c.numberFormat = s.styles[style]
	}
	var formula, result bool
	b.text = append(b.text, content...)
	for !usual && x.within("c") {
		switch {
		case !x.opens:
		case x.name == "v":
			b.text, result = x.appendContent(b.text[:start]), true
		case x.name == "is":
			b.text, result, t = x.appendRichText(b.text[:start], "is"), true, inlineType
		case x.name == "f":
			formula = true
		}
	}

	switch saved := value.View(b.text[start:]); {
	case saved == "" && formula && (!result || t != formulaType && t != inlineType):
		c.kind = uncomputed
	case saved == "", t == inlineType:
	case t == numberType:
		c.kind = number
	case t == sharedType:
		index, valid := value.FastInt(value.Trim(saved))
		if !valid {
			index = -1
		}
		var err error
		b.text, err = s.strings.appendString(b.text[:start], int(index))
		x.fail(err)
	case t == formulaType:
		b.text = unescapeFrom(start, b.text)
	case t == boolType:
		if v, fault := value.ParseBool(saved); fault == value.OK {
			b.text, c.kind = value.AppendBool(b.text[:start], v), literal
		}
	case t == dateType:
		c.kind = literal
	case t == errorType:
		c.kind = failure
	default:
		x.fail(errDamaged)
	}
	c.end = int32(len(b.text))
	if c.kind == text && c.end == c.start {
		c.kind = blank
	} else if c.kind == text && !utf8.Valid(b.text[start:]) {
		c.kind = garbled
	}
}
