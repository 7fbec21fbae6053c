package csv

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/csv/internal/scan"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// The limits, in words.
const (
	recordTooLong  = "the record is longer than the limit of 64 MiB; check that this is a CSV file"
	tooManyColumns = "the record has more than the limit of 10,000 columns; check the separator and the line ends"
)

// layout is what the top of a file says about its rows.
type layout struct {
	dialect scan.Dialect
	// header holds the lines that the file's records need above them in order to be read again: the raw header, a
	// sep= line, and a blank for each line that skip passes over.
	header string
	// width is the number of cells in a row, and 0 if the file is empty. Columns holds each field's cell.
	width   int
	columns []int
	// skipped counts the lines above the header.
	skipped int64
}

// dialects passes over the lines to skip and a sep= line, and returns the dialects that the file may be in, the
// likeliest first. The preamble can stand in for those lines.
func (p *probe) dialects(options *spec.ReadCSV) (dialects []scan.Dialect, preamble []byte) {
	separators := []byte(",;\t|")
	if options.Marks.Decimal == "," {
		separators = []byte(";,\t|")
	}
	line, next := p.lineAt(0)
	if separator := hintedSeparator(line); separator != 0 {
		separators, preamble = []byte{separator}, append(bytes.Clone(line), '\n')
		p.pass(next)
	}
	for p.line <= int64(options.Skip) {
		if _, next = p.lineAt(0); next == 0 {
			break
		}
		preamble = append(preamble, " \n"...)
		p.pass(next)
	}
	if options.Separator != 0 {
		separators = []byte{options.Separator}
	}
	for _, separator := range separators {
		d := scan.Dialect{Separator: separator, Quote: options.Quote, Escape: options.Escape, Comment: options.Comment}
		if d.Escape == d.Quote {
			d.Escape = 0 // a doubled quote is always understood
		}
		if separator != d.Quote && separator != d.Escape && separator != d.Comment {
			dialects = append(dialects, d)
		}
	}
	if dialects == nil && p.err == nil {
		p.err = engine.InputErrorf(p.name, 1, "the separator %q is also the quote, escape or comment character; set separator", separators[0])
	}
	return dialects, preamble
}

// hintedSeparator returns the character that a line such as sep=; names for Excel, or 0.
func hintedSeparator(line []byte) byte {
	line = bytes.Trim(line, `"`)
	if len(line) != len("sep=;") || !bytes.EqualFold(line[:4], []byte("sep=")) || line[4] >= utf8.RuneSelf {
		return 0
	}
	return line[4]
}

// findLayout reads up to the first row.
func (p *probe) findLayout(options *spec.ReadCSV) (l layout, err error) {
	dialects, preamble := p.dialects(options)
	skipped := p.line - 1
	switch {
	case p.err != nil:
	case options.NoHeader:
		l, err = p.countColumns(options.Fields, dialects)
	default:
		l, err = p.findHeader(options.Fields, dialects)
	}
	l.skipped += skipped
	l.header = strings.TrimSuffix(string(preamble)+l.header, "\n")
	switch {
	case p.err != nil && (err != nil || l.width == 0):
		return l, p.err
	case err == nil && l.width == 0:
		return l, inputs.Empty(p.name, options.Input)
	}
	return l, err
}

// candidate is a line tried as the header, in one dialect.
type candidate struct {
	record
	inputs.Binding
	dialect scan.Dialect
	line    int64
}

func (c *candidate) beats(other *candidate) bool {
	if c.Found != other.Found {
		return c.Found > other.Found
	}
	return len(c.cells) > len(other.cells) && (c.line == other.line || len(other.cells) <= 1)
}

func (p *probe) findHeader(fields []spec.Field, dialects []scan.Dialect) (l layout, err error) {
	var best candidate
	var firstLine int64
	var foreign string
	for tried := 0; tried < inputs.HeaderLines; l.skipped++ {
		line, next := p.lineAt(0)
		if next == 0 {
			break
		}
		if !isFiller(line, dialects[0]) {
			if tried++; tried == 1 {
				firstLine, foreign = p.line, foreignFormat(string(line[:min(len(line), 4)]))
			}
			for _, d := range dialects {
				if r, ok := p.recordAt(0, d, maxProbed); ok {
					if len(r.cells) > inputs.MaxColumns {
						return l, engine.InputErrorf(p.name, p.line, "%s", tooManyColumns)
					}
					if c := (candidate{r, inputs.Bind(fields, r.cells), d, p.line}); c.beats(&best) {
						best = c
					}
				}
			}
		}
		if best.cells != nil && best.Found == len(fields) {
			break
		}
		p.pass(next)
	}
	switch {
	case firstLine == 0:
		return l, nil
	case foreign != "" && (best.cells == nil || best.Problem() != ""):
		return l, engine.InputErrorf(p.name, 0, "%s", foreign)
	case best.cells == nil:
		return l, engine.InputErrorf(p.name, firstLine, "there is no header: a quote is not closed properly, or the line is longer than 4 MiB")
	case best.Problem() != "":
		return l, engine.InputErrorf(p.name, best.line, "%s%s", best.Problem(), best.advice())
	}
	l.dialect, l.header, l.width, l.columns = best.dialect, string(p.ahead[:best.end]), len(best.cells), best.Columns
	p.pass(best.next)
	return l, nil
}

// foreignFormat says what a file is that starts with the mark of another format, whose bytes are no use in a message.
func foreignFormat(start string) string {
	switch {
	case strings.HasPrefix(start, "\x1F\x8B"), start == "\x28\xB5\x2F\xFD":
		return "the data is compressed, so its name must end in .gz or .zst"
	case start == "PK\x03\x04":
		return "this is a zip archive or a workbook, which read_xlsx reads"
	case start == "PAR1":
		return "this is a Parquet file, which read_parquet reads"
	}
	return ""
}

// advice guesses why a header was not found.
func (c *candidate) advice() string {
	text := strings.Join(c.cells, ",")
	switch {
	case strings.Contains(text, "\x00"):
		return "; if the file is in UTF-16, set encoding: utf-16"
	case !utf8.ValidString(text):
		return "; the line is not valid text, so set encoding to the file's, such as windows-1252"
	case c.Found > 0:
		return ""
	case len(c.cells) == 1:
		return "; if the columns are split by another character, set separator"
	}
	return "; if the file has no header, set header: false"
}

// countColumns lays out a file that has no header, by the width that most of its first records have.
func (p *probe) countColumns(fields []spec.Field, dialects []scan.Dialect) (l layout, err error) {
	for {
		line, next := p.lineAt(0)
		if next == 0 {
			return l, nil
		}
		if !isFiller(line, dialects[0]) {
			break
		}
		p.pass(next)
		l.skipped++
	}
	l.columns = inputs.Positions(fields)
	needed := slices.Max(append([]int{0}, l.columns...)) + 1
	l.dialect, l.width = dialects[0], needed

	var exact, wider []scan.Dialect
	for _, d := range dialects {
		switch width, _ := p.survey(d, needed); {
		case width == needed && width > 1:
			exact = append(exact, d)
		case width > needed:
			wider, l.width = append(wider, d), min(width, inputs.MaxColumns)
		}
	}
	fitting := wider
	if exact != nil {
		fitting, l.width = exact, needed
	}
	switch {
	case len(fitting) > 1:
		return l, engine.InputErrorf(p.name, p.line, "with no header, the separator may be %q or %q; set separator", fitting[0].Separator, fitting[1].Separator)
	case len(fitting) == 1 && needed == 1 && len(dialects) > 1: // as in a list of prices such as 12,50
		return l, engine.InputErrorf(p.name, p.line, "with no header and one field, %q may be the separator or part of the value; set separator", fitting[0].Separator)
	}
	if fitting != nil {
		l.dialect = fitting[0]
	}
	return l, nil
}
