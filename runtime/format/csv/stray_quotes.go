package csv

import (
	"sort"
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

const strayQuotes = "the quote that opens on this line takes in lines that could each be a row; " +
	`set quote: none if quotes are plain text, or quote: '"' if this is one cell`

// findStrayQuotes ends a table above the first record that seems to be several rows, which two stray quotes have
// joined. A program that puts no cell in quotes writes such text: "Big on one line, and 12" on a later one.
func (t *table) findStrayQuotes(s *source) {
	for i := t.nextOfSeveralLines(0); i < len(t.rows); i = t.nextOfSeveralLines(i + 1) {
		if r := t.rows[i]; r.flaw == wellFormed && s.joinsRows(t.record(r)) {
			t.failAtRow(i, strayQuotes)
			return
		}
	}
}

// nextOfSeveralLines returns the next row, from one on, that is not on the line right above the following row. The
// last row always counts as one. Few rows do, so it searches by halves.
func (t *table) nextOfSeveralLines(from int) int {
	if from >= len(t.rows)-1 {
		return from
	}
	x := &t.index
	extraLines := func(i int) int { return int(x.LinesBefore(x.Bounds[t.rows[i].first])) - i }
	before := extraLines(from)
	if extraLines(from+1) > before {
		return from
	}
	return from + sort.Search(len(t.rows)-1-from, func(i int) bool { return extraLines(from+i+1) > before })
}

// joinsRows reports whether a record has only two quotes, and without them is lines of which the fields read most.
func (s *source) joinsRows(record []byte) bool {
	text, separator := value.View(record), s.dialect.Separator
	opens, closes := strings.IndexByte(text, s.dialect.Quote), strings.LastIndexByte(text, s.dialect.Quote)
	if opens == closes {
		return false
	}
	enclosed := text[opens+1 : closes]
	separators := strings.Count(enclosed, separator)
	if separators < max(s.width-1, 1) || strings.IndexByte(enclosed, s.dialect.Quote) >= 0 {
		return false
	}
	// Prose has a space or a line end after each comma, unlike the record around it.
	if (separator == "," || separator == ";") && !hasTight(enclosed, separator) &&
		hasTight(text[:opens+1]+text[closes:], separator) {
		return false
	}
	// One separator may well be there by chance, above all in a number such as 1,000.
	before, after, _ := strings.Cut(enclosed, separator)
	if separators == 1 && endsInDigit(before) && startsWithDigit(after) {
		return false
	}
	lines, rows := 0, 0
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\r' || c == '\n' }) {
		lines++
		row := strings.Split(line, separator)
		if len(row) != s.width && lines > 1 && line[0] == s.dialect.Quote {
			return false // it is a text that ends in a line end
		}
		if len(row) == s.width && (separators > 1 || s.hasTypedValue(row)) && cells.CanRead(s.fields, s.columns, row) {
			rows++
		}
	}
	return lines > 1 && 2*rows > lines
}

// hasTight reports whether a text has a separator that something other than white space follows.
func hasTight(text, separator string) bool {
	for {
		_, text, _ = strings.Cut(text, separator)
		if text == "" || text[0] > ' ' {
			return text != ""
		}
	}
}

// hasTypedValue reports whether a record has something for a field that not every text fits.
func (s *source) hasTypedValue(row []string) bool {
	for i, column := range s.columns {
		if f := &s.fields[i]; (f.IsNumber() || f.IsTime()) && column != inputs.Absent && row[column] != "" {
			return true
		}
	}
	return false
}

func endsInDigit(text string) bool { return value.IsDigits(text[max(len(text)-1, 0):]) }

func startsWithDigit(text string) bool { return value.IsDigits(text[:min(len(text), 1)]) }
