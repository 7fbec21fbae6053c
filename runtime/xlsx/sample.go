package xlsx

import (
	"context"
	"os"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// SampleResult is the top of a sheet, as far as it can be made out with no fields declared.
type SampleResult struct {
	Sheet string
	// Header holds the name of each column; an empty one at the end is left out. It is on HeaderLine.
	Header     []string
	HeaderLine int64
	// Rows holds a text for each name of the header. Numbers and dates are in their default spelling.
	Rows [][]string
	// Strings says, for each column, whether any of its cells was text. Marks and formats apply only to those.
	Strings []bool
}

// Sample reads the header of a workbook's first visible sheet and up to a number of its rows. Of a glob it reads the
// first file.
func Sample(path string, rows int) (SampleResult, error) {
	var sample SampleResult
	file, err := inputs.First(path)
	if err != nil {
		return sample, err
	}
	// A run with no phases lends the table of strings its memory and its temporary file.
	idle := engine.Pipeline{Build: func(*engine.Run) []engine.Phase { return nil }}
	run := idle.Start(context.Background(), engine.Config{Stdin: os.Stdin})
	defer run.Finish()
	s, err := openSheet(run, file, "", nil)
	if err != nil {
		return sample, err
	}
	if s == nil {
		return sample, engine.InputErrorf(file.Name(), 0, "the file is empty")
	}
	defer s.close()

	var top []sampledRow
	for b := new(batch); len(top) < inputs.HeaderLines+rows; {
		found, err := s.nextRow(b, 0)
		if err != nil {
			return sample, err
		}
		if !found {
			break
		}
		top = append(top, sampledRow{b.rows[0].line, b.texts(0), slices.Clone(b.cellsOf(0))})
	}
	if top == nil {
		return sample, s.errorf(0, "there is nothing in it")
	}
	sample.Sheet = s.name
	sample.tabulate(top, rows, s)
	return sample, nil
}

type sampledRow struct {
	line  int64
	texts []string
	cells []cell
}

// tabulate takes for the header the first row that is more than half as full as the fullest near the top. Those above
// it are titles.
func (s *SampleResult) tabulate(top []sampledRow, rows int, from *sheet) {
	fullest := 0
	for _, r := range top[:min(len(top), inputs.HeaderLines)] {
		fullest = max(fullest, len(r.cells))
	}
	top = top[slices.IndexFunc(top, func(r sampledRow) bool { return 2*len(r.cells) > fullest }):]
	s.Header, s.HeaderLine, s.Strings = top[0].texts, top[0].line, make([]bool, len(top[0].texts))
	var named []int
	for _, c := range top[0].cells {
		named = append(named, int(c.column))
	}
	totals := from.totalsLines(named)
	for _, r := range top[1:min(len(top), 1+rows)] {
		if totals[r.line] || slices.Equal(r.texts, s.Header) && len(named) > 1 {
			continue
		}
		texts := make([]string, len(s.Header))
		copy(texts, r.texts)
		s.Rows = append(s.Rows, texts)
		for _, c := range r.cells {
			if c.kind == text && int(c.column) < len(s.Header) {
				s.Strings[c.column] = true
			}
		}
	}
}
