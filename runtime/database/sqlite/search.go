package sqlite

import (
	"context"
	"fmt"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// search minds that a column without a type keeps 7, '7' and x'37' apart, which a field may all read as its 7. In an
// index, numbers come before text, and text before blobs.
func search(_ context.Context, _ driver.Session, _ driver.Query, c *driver.Column, t spec.Type) (driver.Search, error) {
	s := driver.Search{Operand: driver.Quote(c.Name), Blank: t.Kind != spec.String}
	number, time := t.Kind == spec.Int || t.Kind == spec.Decimal, t.Kind == spec.Date || t.Kind == spec.Timestamp
	untyped := c.Kind == "" || c.TakesAll
	switch {
	case time && (untyped || c.Kind == spec.String || c.Kind == spec.Date || c.Kind == spec.Timestamp):
	case number && c.Kind == spec.Float, t.Kind == spec.Bytes && c.TakesAll:
	case !untyped:
		return s, driver.CheckSearchable(c, t)
	case number:
		s.Unsure = fmt.Sprintf("unlikely(%s >= '')", s.Operand)
	case t.Kind == spec.Bytes:
		s.Unsure = fmt.Sprintf("unlikely(%s < x'')", s.Operand)
	default:
		s.Unsure = fmt.Sprintf("unlikely(%s < '') OR unlikely(%[1]s >= x'')", s.Operand)
	}
	return s, nil
}
