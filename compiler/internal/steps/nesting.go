package steps

import (
	"cmp"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/runtime/format/rowpath"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// nesting reads the options rows and keep_empty_parents, and checks the columns of the fields against them.
func nesting(s *lower.Step, fields []spec.Field) spec.Nesting {
	rows, keep := s.Options.Get("rows"), s.Options.Get("keep_empty_parents")
	options := spec.Nesting{Rows: rows.Text(), KeepEmptyParents: keep.Bool()}
	path, err := rowpath.Parse(options.Rows)
	if rows == nil && s.Options.Has("rows") || !s.Fine(rows, diag.BadValue, err) {
		return options
	}
	if options.KeepEmptyParents && len(path) == 0 {
		s.Errorf(keep, diag.Conflict, "without an array in rows, a row has no parent").
			Fixf("set rows, or remove keep_empty_parents")
	}
	columns := map[string]string{}
	for _, field := range fields {
		columns[field.Name] = cmp.Or(field.Column, field.Name)
	}
	for _, entry := range s.Options.Get("fields").Entries() {
		if column, declared := columns[entry.Key]; declared {
			_, err := path.Column(column)
			s.Fine(cmp.Or(entry.Value.Get("column"), entry.Value), diag.BadValue, err)
		}
	}
	return options
}
