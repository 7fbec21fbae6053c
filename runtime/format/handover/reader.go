package handover

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// NewReader returns the source of a read_result step, which has no rows outside a workflow. A nil zone is UTC.
func NewReader(run *engine.Run, step int, fields []spec.Field, zone *value.Zone) *inline.Reader {
	rows := spec.Rows{Fields: fields, File: "result rows"}
	if run.Handover == nil {
		return inline.NewReader(run, step, rows, zone)
	}
	given := run.Handover.Given
	for i, row := range given.Rows {
		cells := make([]*string, len(fields))
		for k, field := range fields {
			// The compiler has checked that the field is there.
			if text := row[slices.Index(given.Fields, cmp.Or(field.Column, field.Name))]; text != "" {
				cells[k] = new(spec.Escape(text)) // a cell is a template
			}
		}
		rows.Cells, rows.Lines = append(rows.Cells, cells), append(rows.Lines, i+1)
	}
	return inline.NewReader(run, step, rows, zone)
}
