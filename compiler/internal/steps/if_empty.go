package steps

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/internal/aggregate"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
)

func ifEmpty(s *lower.Step, in *lower.Stream) *lower.Stream {
	in.KeepTogether(nil, "a copy that is dealt no rows would add one")

	counted := in.Split()
	counting := aggregate.New(s, counted, nil)
	rows := counting.Count()
	stand := counted.Group(counting.Grouping())
	keepsRows := s.Options.Get("keep_rows").Bool()
	if !keepsRows {
		s.Spec.Filtered = append(s.Spec.Filtered, stand.CountAs(nil, rows))
	}
	stand.Divert(s.Relate(rows, ">", expr.Number(0)))
	s.Spec.Added = append(s.Spec.Added, stand.Count())
	stand.StartRows()

	stand.Row = in.Row
	stand.Fields = slices.Clone(in.Fields)
	for _, field := range in.Fields {
		stand.Set(field.Name, stand.Let(field.Name, expr.Null(field.Column.Type)))
	}
	for _, entry := range s.Options.Get("values").Entries() {
		if field, ok := in.FieldAt(entry.Key, entry.Pos); ok {
			if value := s.Value(entry.Value, field.Column.Type); value != nil {
				stand.Set(field.Name, stand.Let(field.Name, expr.Blame(value, field.Name)))
			}
		}
	}
	if !keepsRows {
		return stand
	}
	stand.Guard()
	return s.Merge(in, stand)
}
