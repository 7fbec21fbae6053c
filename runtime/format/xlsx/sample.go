package xlsx

import (
	"context"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// The sizes of a sample: the rows of its end, and the most cells of its start.
const (
	sampleEnd   = 30
	sampleCells = 4 << 20
)

// SampleResult is the rows at the two ends of a sheet, which may overlap. Blank ones are left out.
type SampleResult struct {
	Sheet string
	// Others names the rest of the workbook's sheets.
	Others     []string
	Start, End []SampleRow
	// Whole says that Start is all of the sheet.
	Whole bool
}

// SampleRow is a row up to its last cell. Numbers and dates are in their default spelling.
type SampleRow struct {
	Line  int64
	Cells []string
	// IsText marks the cells to which marks and formats apply.
	IsText []bool
	// Totals says that the workbook marks the row as those of a table.
	Totals bool
}

// Sample reads up to a number of rows from the start of a sheet of an input's first file, and its last few.
func Sample(options spec.ReadXLSX, rows int) (sample SampleResult, _ error) {
	file, err := inputs.FirstOf(options.Input)
	if err != nil {
		return sample, err
	}
	// A run with no phases lends the table of strings its memory and its temporary file.
	run, _ := engine.Idle(context.Background(), nil, nil, engine.Config{}) // it has no parameter to refuse
	defer run.Finish()
	s, err := openSheet(run, file, options.Sheet, nil)
	if err != nil {
		return sample, err
	}
	if s == nil {
		return sample, engine.InputErrorf(file.Name(), 0, "the file is empty")
	}
	defer s.close()

	sample = SampleResult{Sheet: s.name, Others: s.others, Whole: true}
	for b, width := new(rowBuffer), 0; ; {
		found, err := s.nextRow(b, 0)
		if err != nil || !found {
			return sample, err
		}
		r := s.sampleRow(b)
		width = max(width, len(r.Cells))
		sample.Whole = sample.Whole && len(sample.Start) < min(rows, sampleCells/width)
		if sample.Whole {
			sample.Start = append(sample.Start, r)
		}
		sample.End = append(sample.End[max(len(sample.End)+1-sampleEnd, 0):], r)
	}
}

func (s *sheet) sampleRow(b *rowBuffer) SampleRow {
	r := SampleRow{Line: b.rows[0].line, Cells: b.texts(0)}
	r.IsText = make([]bool, len(r.Cells))
	var columns []int
	for _, c := range b.cellsOf(0) {
		r.IsText[c.column], columns = c.kind == text, append(columns, int(c.column))
	}
	r.Totals = s.totalsLines(columns)[r.Line]
	return r
}
