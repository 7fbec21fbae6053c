package database

import (
	"github.com/sluice-etl/sluice/runtime/internal/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Column is a column of a table, and the type of a field that can read it.
type Column struct {
	Name, Declared string
	Type           spec.Type
	// Guessed is set if the column can hold values that the type cannot.
	Guessed bool
}

// guessedScale is the scale for a decimal column that declares none.
const guessedScale = 10

// Inspect describes a table, outside any step.
func (c *Connection) Inspect(name spec.TableName) ([]Column, error) {
	session, err := c.begin(c.run.Context, noStep, false)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	table, err := describe(c.run.Context, session, c.tableName(name))
	if err != nil {
		return nil, err
	}
	columns := make([]Column, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = Column{Name: column.Name, Declared: column.Declared}
		columns[i].Type, columns[i].Guessed = typeOf(column)
	}
	return columns, nil
}

func typeOf(c driver.Column) (t spec.Type, guessed bool) {
	switch precision, scale := max(c.Precision-min(c.Scale, 0), c.Scale), max(c.Scale, 0); {
	case c.Kind == "":
		return spec.Type{Kind: spec.String}, true
	case c.Truth:
		return spec.Type{Kind: spec.Bool}, false
	case c.Kind != spec.Decimal:
		return spec.Type{Kind: c.Kind}, false
	case c.Precision == 0:
		return spec.Type{Kind: spec.Decimal, Precision: spec.MaxDigits, Scale: guessedScale}, true
	default:
		return spec.Type{Kind: spec.Decimal, Precision: min(precision, spec.MaxDigits), Scale: min(scale, spec.MaxDigits)}, precision > spec.MaxDigits
	}
}
