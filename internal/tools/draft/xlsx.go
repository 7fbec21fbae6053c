package draft

import (
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/xlsx"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func (p *Pipeline) readXLSX() error {
	first, named, err := p.chooseSheet()
	if err != nil {
		return err
	}
	grids, alike := []*grid{gridOf(first)}, true
	for _, f := range p.source.files[1:] {
		sample, err := p.sampleSheet(f, named)
		if err != nil {
			return err
		}
		grids, alike = append(grids, gridOf(sample)), alike && sample.Sheet == first.Sheet
	}
	var r remark
	if first.Others != nil && p.Sheet == "" {
		r = doubt("the workbook also has %s; to read another sheet, draft again with --sheet", listSome(first.Others))
	}
	if alike {
		p.set("sheet", scalar(spec.Escape(first.Sheet)), r)
	} else if r.doubt {
		p.check("%s", r.text)
	}
	return p.readGrids(grids)
}

func (p *Pipeline) sampleSheet(f file, sheet string) (xlsx.SampleResult, error) {
	return xlsx.Sample(spec.ReadXLSX{Input: f.Input, Sheet: sheet}, p.source.rowsPerFile()+topRecords)
}

// chooseSheet returns the sheet that was asked for, or else the first with a table. Named is empty if a reader would
// take that one by itself.
func (p *Pipeline) chooseSheet() (_ xlsx.SampleResult, named string, _ error) {
	hasTable := func(s xlsx.SampleResult) bool {
		return len(s.Start) > 1 && slices.ContainsFunc(s.Start, func(r xlsx.SampleRow) bool { return len(r.Cells) > 1 })
	}
	best, err := p.sampleSheet(p.source.files[0], p.Sheet)
	if err != nil || p.Sheet != "" || hasTable(best) {
		return best, p.Sheet, err
	}
	const mostTried = 20
	for _, name := range best.Others[:min(len(best.Others), mostTried)] {
		other, err := p.sampleSheet(p.source.files[0], name)
		if err != nil || hasTable(other) {
			return other, name, err
		}
		if len(other.Start) > len(best.Start) {
			best, named = other, name
		}
	}
	return best, named, nil
}

func gridOf(sample xlsx.SampleResult) *grid {
	recordsOf := func(rows []xlsx.SampleRow) (records []record) {
		for _, r := range rows {
			records = append(records, record{r.Line, strings.Join(r.Cells, ","), r.Cells, r.IsText, r.Totals})
		}
		return records
	}
	return &grid{whole: sample.Whole, records: recordsOf(sample.Start), end: recordsOf(sample.End)}
}
