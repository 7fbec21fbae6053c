package sqlite

import (
	"context"
	"fmt"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// search minds that any column can keep 7, '7' and x'37' apart, which a field may all read as its 7. If the column has
// values of another type than the keys', each batch gets all of those.
func search(
	ctx context.Context, session driver.Session, from driver.Query, c *driver.Column, t spec.Type,
) (driver.Search, error) {
	s := driver.Search{Operand: driver.Quote(c.Name), Blank: t.Kind != spec.String}
	number, time := t.Kind == spec.Int || t.Kind == spec.Decimal, t.Kind == spec.Date || t.Kind == spec.Timestamp
	switch {
	case c.Kind == "" || c.TakesAll:
	case time && (c.Kind == spec.String || c.Kind == spec.Date || c.Kind == spec.Timestamp):
	case number && c.Kind == spec.Float:
	default:
		if err := driver.CheckSearchable(c, t); err != nil {
			return s, err
		}
	}

	// In an index, numbers come before text, and text before blobs.
	others := "unlikely(%s < '') OR unlikely(%[1]s >= x'')"
	switch {
	case number:
		others = "unlikely(%s > '')"
	case time: // a field also takes one with spaces around it
		others = "%s >= x'' OR %[1]s <> '' AND %[1]s NOT GLOB '[0-9]*[0-9Z]'"
	case t.Kind == spec.Bytes:
		others = "unlikely(%s < x'')"
	}
	others = fmt.Sprintf(others, s.Operand)
	from.SQL += " WHERE " + others + " LIMIT 1"
	found, err := driver.Collect(session.Query(ctx, from))
	if found != nil {
		s.Unsure = others
	}
	return s, err
}
