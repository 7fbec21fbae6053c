package mysql

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func search(
	ctx context.Context, session driver.Session, from driver.Query, c *driver.Column, t spec.Type,
) (driver.Search, error) {
	s := driver.Search{Operand: quote(c.Name)}
	if err := driver.CheckSearchable(c, t); err != nil {
		return s, err
	}
	switch {
	case t.Kind == spec.Decimal: // it travels as text, which would be compared as a float
		s.Before, s.After = "CAST(", fmt.Sprintf(" AS DECIMAL(65,%d))", min(t.Scale, 30))
	case t.Kind != spec.String:
	case !strings.Contains(c.Declared, "char") && !strings.Contains(c.Declared, "text"):
		s.Operand = "CAST(" + s.Operand + " AS CHAR)"
	default:
		// The server refuses a comparison with a character that the column's set lacks, but converts one.
		from.SQL = fmt.Sprintf("SELECT CHARSET(MAX(%s)), COLLATION(MAX(%[1]s)) FROM (\n%s\n) sluice_source WHERE 0",
			s.Operand, from.SQL)
		rows, err := driver.Collect(session.Query(ctx, from))
		if len(rows) == 0 { // as in a preflight
			return s, err
		}
		if set, collation := rows[0][0], rows[0][1]; set != "binary" {
			s.Before, s.After = "CONVERT(CONVERT(", " USING utf8mb4) USING "+quote(set)+") COLLATE "+quote(collation)
		}
	}
	return s, nil
}
