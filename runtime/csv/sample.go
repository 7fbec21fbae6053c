package csv

import (
	"context"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// SampleResult is the top of a file, as far as it can be made out with no fields declared.
type SampleResult struct {
	Separator string
	// Header holds the name of each column; an empty one at the end is left out. It is on HeaderLine.
	Header     []string
	HeaderLine int64
	// Rows holds a text for each name of the header, unquoted and trimmed as a reader would. Malformed records are
	// left out.
	Rows [][]string
	// NeedsEncoding says that some of the texts are not valid UTF-8.
	NeedsEncoding bool
}

// Sample reads the header of a file and up to a number of its rows. Of a glob it reads the first file.
func Sample(path string, rows int) (SampleResult, error) {
	var sample SampleResult
	file, err := inputs.First(path)
	if err != nil {
		return sample, err
	}
	stream, err := file.Open(context.Background(), os.Stdin)
	if err != nil {
		return sample, err
	}
	defer stream.Close()
	p := newProbe(file.Name(), stream, nil, "")
	dialects, _ := p.dialects(&spec.ReadCSV{Quote: '"'})
	if p.err != nil {
		return sample, p.err
	}

	// The separator is the one that splits the most records alike.
	d, width, agreeing := dialects[0], 1, 0
	for _, candidate := range dialects {
		if w, n := p.survey(candidate, 0); w > 1 && (n > agreeing || n == agreeing && w > width) {
			d, width, agreeing = candidate, w, n
		}
	}
	if width > inputs.MaxColumns {
		return sample, engine.InputErrorf(p.name, 0, "%s", tooManyColumns)
	}
	sample.Separator = d.Separator
	for tried := 0; sample.Header == nil && tried < inputs.HeaderLines || sample.Header != nil && len(sample.Rows) < rows; tried++ {
		line, next := p.lineAt(0)
		if next == 0 {
			break
		}
		if r, ok := p.recordAt(0, d, maxProbed); ok && !isFiller(line, d) {
			if next = r.next; len(r.cells) == width {
				sample.add(r.cells, p.line)
			}
		}
		p.pass(next)
	}
	if p.err == nil && sample.Header == nil {
		return sample, engine.InputErrorf(p.name, 0, "the file is empty, or has no header in its first %d lines", inputs.HeaderLines)
	}
	return sample, p.err
}

func (s *SampleResult) add(cells []string, line int64) {
	s.NeedsEncoding = s.NeedsEncoding || slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) })
	if s.Header != nil {
		s.Rows = append(s.Rows, cells[:len(s.Header)])
		return
	}
	// A spreadsheet pads a title with empty cells to the width of the table.
	named, last := 0, 0
	for i, cell := range cells {
		if cell != "" {
			named, last = named+1, i
		}
	}
	if 2*named > len(cells) || named > 1 && 2*named == len(cells) {
		s.Header, s.HeaderLine = cells[:last+1], line
	}
}
