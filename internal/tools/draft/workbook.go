package draft

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/workbook/excel"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// WriteWorkbook makes the draft write its rows to a sheet. The rejects keep their file, which a failed run writes too.
func (p *Pipeline) WriteWorkbook(path string) { p.workbook = path }

// sheet returns the step that writes the workbook.
func (p *Pipeline) sheet() *emit.Map {
	options := emit.Block("path", emit.Word(spec.Escape(p.workbook)))
	if excel.CheckSheet(p.name) == nil {
		options.Set("sheet", emit.Word(p.name))
	}
	options.Set("filter", true)
	formats := emit.Block()
	for _, f := range p.fields {
		if slices.Contains(p.unfit, f.Name) {
			why := note("as text, since Excel would change some of its values")
			formats.Set(emit.Word(f.Name), why.after(quoted(excel.AsText)))
		}
	}
	if formats.Len() > 0 {
		options.Set("formats", formats)
	}
	step := emit.Block("name", "clean", "write_xlsx", options)
	step.Spaced = true
	return step
}

// noteUnfit notes the fields of a row that a cell holds only as text.
func (t *trial) noteUnfit(in *format.Input, at int, fields []plan.ScanField) {
	for k, field := range fields {
		column := &in.Columns[k]
		if !column.Null(at) && !fitsCell(column, at) && !slices.Contains(t.unfit, field.Name) {
			t.unfit = append(t.unfit, field.Name)
		}
	}
}

func fitsCell(column *format.Column, at int) bool {
	switch n := column.Ints[at]; column.Kind {
	case format.Int, format.Decimal:
		return excel.HoldsInt(n)
	case format.Wide:
		return excel.HoldsWide(column.Wides[at])
	case format.Float:
		return excel.HoldsFloat(column.Floats[at])
	case format.Date:
		return excel.HoldsDate(n)
	case format.Timestamp:
		return excel.HoldsDay(n, nil) && excel.HoldsTime(n)
	}
	return true
}
