package csv

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/csv/internal/scan"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// SampleResult is the top of a file, as far as it can be made out with no fields declared.
type SampleResult struct {
	Separator string
	// Compression is what the file must be declared as, if its name does not tell.
	Compression string
	// Header holds the name of each column; empty ones at the end are left out. It is on HeaderLine.
	Header     []string
	HeaderLine int64
	// Rows holds a text for each name of the header, unquoted and trimmed as a reader would. A null is empty.
	Rows [][]string
	// Malformed holds the text of each record among the rows that a reader would reject whole.
	Malformed []string
	// NeedsEncoding says that some of the texts are not valid UTF-8.
	NeedsEncoding bool
}

// Sample reads the header of a file and up to a number of its rows. Of a folder or a glob it reads the first file.
func Sample(path string, rows int) (SampleResult, error) {
	return SampleWith(spec.ReadCSV{Input: spec.Input{Paths: []string{path}}, Quote: '"'}, rows)
}

// SampleWith is [Sample] under the options that give a file its structure. It ignores Encoding and NoHeader.
func SampleWith(options spec.ReadCSV, rows int) (sample SampleResult, err error) {
	p, stream, err := openSample(options.Input)
	if err != nil {
		return sample, err
	}
	defer stream.Close()
	packed, compressed := errors.AsType[*inputs.PackedError](p.err)
	if compressed && options.Compression == "" && stream.Regular != nil {
		options.Compression = packed.Compression
		sample, err = SampleWith(options, rows)
		if err != nil && packed.Compression == "zip" { // it is more likely a workbook
			err = p.err
		}
		return sample, err
	}
	dialects, _ := p.dialects(&options)
	if p.err != nil {
		return sample, p.err
	}
	if len(dialects) > 1 {
		for _, separator := range rareSeparators {
			d := dialects[0]
			d.Separator = separator
			dialects = append(dialects, d)
		}
	}
	d, width := p.likeliest(dialects)
	if width > inputs.MaxColumns {
		return sample, engine.InputErrorf(p.name, 0, tooManyColumns)
	}

	sample.Separator, sample.Compression = d.Separator, options.Compression
	options.Fields = p.passTitles(d, width)
	if p.err != nil {
		return sample, p.err
	}
	if options.Fields == nil {
		return sample, engine.InputErrorf(p.name, 0,
			"the file is empty, or has no header in its first %d lines", inputs.HeaderLines)
	}
	l, err := p.findHeader(&options, []scan.Dialect{d})
	if err != nil {
		return sample, err
	}
	for _, field := range options.Fields {
		sample.Header = append(sample.Header, field.Column)
	}
	sample.HeaderLine = l.headerLine
	sample.readRows(p, &l, rows)
	notText := func(cells []string) bool { return !utf8.ValidString(strings.Join(cells, " ")) }
	sample.NeedsEncoding = notText(sample.Header) || slices.ContainsFunc(sample.Rows, notText)
	return sample, p.err
}

func openSample(input spec.Input) (*probe, *inputs.Stream, error) {
	file, err := inputs.FirstOf(input)
	if err != nil {
		return nil, nil, err
	}
	stream, err := file.Open(context.Background(), os.Stdin)
	if err != nil {
		return nil, nil, err
	}
	return newProbe(file.Name(), stream, nil, ""), stream, nil
}

// rareSeparators are those that a sample looks for, but that a reader must be told.
var rareSeparators = []string{"::", "||", "~|~", "|~|", "§", "¦", "\x01", "\x1F"}

// likeliest returns the dialect that splits the most records alike, and into how many cells.
func (p *probe) likeliest(dialects []scan.Dialect) (best scan.Dialect, width int) {
	best, width = dialects[0], 1
	agreeing := 0
	for _, d := range dialects {
		w, n := p.survey(d, 0)
		// Whatever ~|~ splits, | does too.
		finer := w > width || strings.Contains(d.Separator, best.Separator)
		if w > 1 && (n > agreeing || n == agreeing && finer) {
			best, width, agreeing = d, w, n
		}
	}
	return best, width
}

// passTitles moves on to the line that looks like the header of a table whose rows have some width, and returns a
// field for each of its columns.
func (p *probe) passTitles(d scan.Dialect, width int) (fields []spec.Field) {
	// The rows may end in separators that the header lacks, or the reverse.
	filled := 0
	for r := range p.records(d) {
		if len(r.cells) == width {
			filled = max(filled, len(inputs.WithoutEmptyEnd(r.cells)))
		}
	}
	for r := range p.records(d) {
		names := inputs.WithoutEmptyEnd(r.cells)
		// A spreadsheet pads a title with empty cells to the width of the table.
		named := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }))
		mostlyNamed := 2*named > filled || named > 1 && 2*named == filled
		if len(r.cells) < filled || len(names) > width || !mostlyNamed {
			continue
		}
		for i, name := range names {
			fields = append(fields, spec.Field{Column: name, Position: i + 1})
		}
		p.pass(r.start)
		break
	}
	return fields
}

func (s *SampleResult) readRows(p *probe, l *layout, rows int) {
	for len(s.Rows)+len(s.Malformed) < rows {
		line, next := p.lineAt(0)
		if next == 0 {
			return
		}
		r, wellFormed := p.recordAt(0, l.dialect, maxProbed)
		if wellFormed && !isFiller(line, l.dialect) {
			line, next = p.ahead[:r.end], r.next
		}
		fits := len(r.cells) == l.width || l.anyEnd && len(r.cells) >= l.named
		switch {
		case p.inFooter(next, l.dialect):
			return
		case l.repeats.judge(line) == inputs.IsSkipped:
		case fits && len(inputs.WithoutEmptyEnd(r.cells)) <= l.headerWidth:
			s.Rows = append(s.Rows, r.cells[:len(s.Header)])
		default:
			s.Malformed = append(s.Malformed, string(line))
		}
		p.pass(next)
	}
}

// SampleEnd returns the last lines of the file that [SampleWith] reads, from which a footer can be told. Lines with
// nothing in them are left out, as the option leaves them out. The options must have the separator.
func SampleEnd(options spec.ReadCSV, lines int) (last []string, err error) {
	p, stream, err := openSample(options.Input)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	const reach = 64 << 10
	if stream.Regular != nil && p.decoded == "" && stream.Size > reach {
		p.from, p.ahead, p.ended = io.NewSectionReader(stream.Regular, stream.Size-reach, reach), nil, false
	}
	d := scan.Dialect{Separator: options.Separator, Comment: options.Comment}
	for line, next := p.lineAt(0); next > 0; line, next = p.lineAt(0) {
		if !isFiller(line, d) {
			last = append(last[max(len(last)+1-lines, 0):], string(line))
		}
		p.pass(next)
	}
	return last, p.err
}
