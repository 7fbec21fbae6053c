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
	// Few records have several lines, so the lines of a group of them are counted first.
	const group = 16
	for first := 0; first < len(t.rows); first += group {
		rows := t.rows[first:min(first+group, len(t.rows))]
		if t.lineEndsIn(rows) < len(rows) {
			continue
		}
		for i, r := range rows {
			if r.flaw == wellFormed && t.lineEndsIn(rows[i:i+1]) > 0 && s.joinsRows(t.record(r)) {
				t.failAtRow(first+i, strayQuotes)
				return
			}
		}
	}
}

// lineEndsIn counts those from the start of the first of some records to the last cell of the last.
func (t *table) lineEndsIn(rows []row) int {
	x, last := &t.index, rows[len(rows)-1]
	return int(x.LinesBefore(x.Bounds[last.first+uint32(last.bounds)]-1) - x.LinesBefore(x.Bounds[rows[0].first]))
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
