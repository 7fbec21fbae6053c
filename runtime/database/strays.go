package database

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// SQLite keeps a type with each value, so that one column can hold 1, '1' and x'31'. A field would make the same of all
// three. So a value of another type than its field's is a row error. It is called a stray.

// strays says which types of value are strays in a column.
type strays struct{ text, number, blob, longInt bool }

// findStrays lets a field convert a column that has no value of its own type, since no two values then become one.
func (r *Reader) findStrays(ctx context.Context, session driver.Session, table *driver.Table, places []int) error {
	for k, place := range places {
		column, kind := &table.Columns[place], r.fields[k].Type.Kind
		var own string
		var others strays
		switch kind {
		case spec.String:
			own, others = "'text'", strays{number: true, blob: true}
		case spec.Bytes:
			own, others = "'blob'", strays{text: true, number: true}
		case spec.Int, spec.Float, spec.Decimal:
			own, others = "'integer', 'real'", strays{text: true, blob: true, longInt: kind == spec.Float}
		}
		if untyped := column.TakesAll || column.Kind == "" && !column.Coerces; !untyped && kind != spec.Bytes {
			// The column itself turns text and numbers into each other.
			r.fields[k].strays = strays{blob: true, longInt: others.longInt && column.Kind == ""}
			continue
		}
		if own == "" {
			continue
		}
		found, err := driver.Ask(ctx, session, fmt.Sprintf("SELECT 1 FROM %s WHERE typeof(%s) IN (%s) LIMIT 1",
			table.Quoted(r.driver.Quote), r.driver.Quote(column.Name), own))
		if err != nil {
			return err
		}
		if found != nil {
			r.fields[k].strays = others
		}
	}
	return nil
}

// name returns what to call a cell if it is a stray, and else "".
func (s strays) name(cell driver.Cell) string {
	switch {
	case cell.Kind == driver.String && s.text:
		return "text"
	case cell.Kind == driver.Bytes && s.blob:
		return "a blob"
	case (cell.Kind == driver.Int || cell.Kind == driver.Float) && s.number:
		return "a number"
	case cell.Kind == driver.Int && s.longInt && !fitsFloat(cell.Number):
		return "an integer that a float would round"
	}
	return ""
}

// findSuspects goes by the kinds of cell that the block has in any column.
func (c *cursor) findSuspects() {
	var kinds uint32
	for i := range c.cells.All {
		kinds |= 1 << (c.cells.All[i].Kind & 31)
	}
	c.suspects = c.suspects[:0]
	for k := range c.fields {
		f := &c.fields[k]
		if slices.ContainsFunc(storedKinds, func(kind driver.Kind) bool {
			return kinds>>kind&1 != 0 && f.strays.name(driver.Cell{Kind: kind, Number: math.MaxInt64}) != ""
		}) {
			c.suspects = append(c.suspects, f)
		}
	}
}

var storedKinds = []driver.Kind{driver.String, driver.Bytes, driver.Int, driver.Float}

// rowsWithStrays returns a bit for each of some rows that has a stray.
func (c *cursor) rowsWithStrays(first, rows int) (found uint64) {
	for _, f := range c.suspects {
		for at := range rows {
			if f.strays.name(c.cells.All[(first+at)*c.reader.width+f.place]) != "" {
				found |= 1 << at
			}
		}
	}
	return found
}

// refuseStray notes the first stray of the current row, if it has any.
func (c *cursor) refuseStray() {
	for _, f := range c.suspects {
		if name := f.strays.name(c.row[f.place]); name != "" {
			c.block.Fault(f.Name, "MIXED_TYPES", c.textOf(f, c.row[f.place]), "is stored as "+name+
				", and the field has another type; to convert it, read a query with a CAST of the column")
			c.block.Seal()
			return
		}
	}
}
