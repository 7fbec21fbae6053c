package csv

import (
	"strings"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

const strayQuotes = "the quote that opens on this line takes in lines that could each be a row; " +
	`set quote: none if quotes are plain text, or quote: '"' if this is one cell`

// findStrayQuotes ends a table above the first record that seems to be several rows, which two stray quotes have
// joined. A program that puts no cell in quotes writes such text: "Big on one line, and 12" on a later one.
func (t *table) findStrayQuotes(s *source) {
	x := &t.index
	for i, r := range t.rows {
		start, end := x.Bounds[r.first], x.Bounds[r.first+uint32(r.bounds)]-1
		if r.flaw == wellFormed && x.LinesBefore(end) > x.LinesBefore(start) && s.joinsRows(t.text[start:end]) {
			t.failAtRow(i, strayQuotes)
			return
		}
	}
}

// joinsRows reports whether a record has only two quotes, and without them is lines that the fields might each read.
func (s *source) joinsRows(record []byte) bool {
	text, separator := value.View(record), s.dialect.Separator
	quote := string(rune(s.dialect.Quote))
	_, enclosed, _ := strings.Cut(text, quote)
	enclosed, after, _ := strings.Cut(enclosed, quote)
	separators := strings.Count(enclosed, separator)
	isProse := (separator == "," || separator == ";") && strings.Contains(enclosed, separator+" ")
	if separators < max(s.width-1, 1) || isProse || strings.Contains(after, quote) {
		return false
	}
	lines, typed := 0, true
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\r' || c == '\n' }) {
		lines++
		cells := strings.Split(line, separator)
		if len(cells) != s.width || !inputs.MightRead(s.declared, s.columns, cells) {
			return false
		}
		typed = typed && s.hasTypedValue(cells)
	}
	// One separator may well be there by chance, above all in a number such as 1,000.
	at := strings.Index(enclosed, separator)
	inNumber := endsInDigit(enclosed[:at]) && startsWithDigit(enclosed[at+len(separator):])
	return lines > 1 && (separators > 1 || typed && !inNumber)
}

// hasTypedValue reports whether a record has something for a field that not every text fits.
func (s *source) hasTypedValue(cells []string) bool {
	for i, column := range s.columns {
		if f := &s.fields[i]; (f.IsNumber() || f.IsTime()) && column != inputs.Absent && cells[column] != "" {
			return true
		}
	}
	return false
}

func endsInDigit(text string) bool { return value.IsDigits(text[max(len(text)-1, 0):]) }

func startsWithDigit(text string) bool { return value.IsDigits(text[:min(len(text), 1)]) }
