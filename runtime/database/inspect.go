package database

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Column is a column of a table, and the type of a field that can read it.
type Column struct {
	Name, Declared string
	Type           spec.Type
	// Guessed is set if the column can hold values that the type cannot.
	Guessed bool
	// Required marks a column that takes no null.
	Required bool
	// Key is the column's place in the primary key, from 1, or 0.
	Key int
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
		columns[i] = Column{
			Name: column.Name, Declared: column.Declared,
			Required: !column.Nullable, Key: slices.Index(table.Primary, i) + 1,
		}
		if column.Kind != "" && !column.Loose {
			columns[i].Type, columns[i].Guessed = typeOf(column)
		} else if err := c.sampleType(session, table, &columns[i], column.Kind); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// sampleType is for a column of SQLite's that takes any value. It goes by those of the first rows.
func (c *Connection) sampleType(session driver.Session, table *driver.Table, column *Column, declared spec.Kind) error {
	classes, err := driver.Ask(c.run.Context, session, fmt.Sprintf(
		"SELECT DISTINCT typeof(v) FROM (SELECT %s AS v FROM %s LIMIT 10000) WHERE v IS NOT NULL",
		c.driver.Quote(column.Name), table.Quoted(c.driver.Quote)))
	kind := cmp.Or(declared, spec.String)
	if len(classes) == 1 {
		kind = map[string]spec.Kind{"integer": spec.Int, "real": spec.Float, "text": spec.String, "blob": spec.Bytes}[classes[0][0]]
	}
	column.Type, column.Guessed = spec.Type{Kind: kind}, kind != declared || len(classes) > 1
	return err
}

func typeOf(c driver.Column) (t spec.Type, guessed bool) {
	switch precision, scale := max(c.Precision-min(c.Scale, 0), c.Scale), max(c.Scale, 0); {
	case c.Vast:
		return spec.Type{Kind: spec.Int}, true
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
