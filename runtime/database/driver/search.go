package driver

import (
	"context"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Search says how to find the rows in which a column has some values. It may find other rows too, but misses none.
type Search struct {
	// Operand is the SQL that is compared with the values, each of which stands between Before and After.
	Operand, Before, After string
	// Unsure, if not empty, is the condition of the rows that could match although the comparison says otherwise.
	Unsure string
	// Blank says that a field reads an empty text in the column as null.
	Blank bool
	// Holds, if not nil, reports false for a text that the column cannot have, and that the server might refuse.
	Holds func(text string) bool
}

// Searcher returns the search of a column of a query, for the values of a field's type.
type Searcher func(ctx context.Context, s Session, from Query, column *Column, t spec.Type) (Search, error)

// CheckSearchable fails unless a column compares its values as a field of a type does.
func CheckSearchable(column *Column, t spec.Type) error {
	exact := func(k spec.Kind) bool { return k == spec.Int || k == spec.Decimal }
	if column.Kind == t.Kind || exact(column.Kind) && exact(t.Kind) {
		return nil
	}
	return report.Errorf("column %q is %s, and cannot be searched for a key that is read as %s; "+
		"declare the field as %s, or convert the column in a query",
		column.Name, report.Safe(column.Declared), report.Safe(t.String()), report.Safe(column.Kind))
}
