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
	added := counted.Group(counting.Grouping())
	keepsRows := s.Options.Get("keep_rows").Bool()
	if !keepsRows {
		s.Spec.Filtered = append(s.Spec.Filtered, added.CountAs(nil, rows))
	}
	added.Divert(s.Relate(rows, ">", expr.Number(0)))
	s.Spec.Added = append(s.Spec.Added, added.Count())
	added.StartRows()

	added.Row = in.Row
	added.Fields = slices.Clone(in.Fields)
	for _, field := range in.Fields {
		added.Set(field.Name, added.Let(field.Name, expr.Null(field.Column.Type)))
	}
	for _, entry := range s.Options.Get("values").Entries() {
		if field, ok := in.FieldAt(entry.Key, entry.Pos); ok {
			if value := s.Value(entry.Value, field.Column.Type); value != nil {
				added.Set(field.Name, added.Let(field.Name, expr.Blame(value, field.Name)))
			}
		}
	}
	if !keepsRows {
		return added
	}
	added.Guard()
	return s.Merge(in, added)
}
