package database

import (
	"context"
	"fmt"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// SQLite keeps a type with each value, so that one column can hold 1, '1' and x'31'. A field would make the same of all
// three. So a value of another type than its field's is a row error. This file calls it a stray.

// strays says which types of value are strays in a column.
type strays struct{ text, number, blob, longInt bool }

// findStrays lets a field convert a column that has no value of its own type, since no two values then become one.
func (r *Reader) findStrays(ctx context.Context, session driver.Session, table *driver.Table, places []int) error {
	r.strays = make([]strays, len(places))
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
			r.strays[k] = strays{blob: true, longInt: others.longInt && column.Kind == ""}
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
			r.strays[k] = others
		}
	}
	return nil
}

// name returns what to call a cell if it is a stray, and else "".
func (s strays) name(stored spec.Kind, cell []byte) string {
	switch {
	case cell == nil:
		return ""
	case stored == spec.String && s.text:
		return "text"
	case stored == spec.Bytes && s.blob:
		return "a blob"
	case (stored == spec.Int || stored == spec.Float) && s.number:
		return "a number"
	case stored == spec.Int && s.longInt && !fitsFloat(cell):
		return "an integer that a float would round"
	}
	return ""
}

func fitsFloat(digits []byte) bool {
	const most = 1 << 53
	n, ok := value.FastInt(value.View(digits))
	return ok && -most <= n && n <= most
}

// stray is the first such cell of a row. Its name, such as "a blob", is empty if the row has none.
type stray struct {
	field int
	name  string
}

// putStray ends a row with its first stray.
func (r *Reader) putStray(records *record.Encoder, row [][]byte) {
	for k, place := range r.places {
		if name := r.strays[k].name(r.result.Stored(place), row[place]); name != "" {
			records.Int(int64(k), false)
			records.String(name, false)
			return
		}
	}
	records.Int(0, true)
}

func takeStray(records *record.Decoder) stray {
	field, none := records.Int()
	if none {
		return stray{}
	}
	name, _ := records.String()
	return stray{int(field), name}
}

func (c *cursor) refuseStray(s stray) {
	c.block.Fault(c.fields[s.field].Name, "MIXED_TYPES", c.row[s.field].Text, "is stored as "+s.name+
		", and the field has another type; to convert it, read a query with a CAST of the column")
	c.block.Seal()
}
