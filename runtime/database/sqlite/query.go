package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

func (s *session) Query(ctx context.Context, sql string, args []driver.Value) (driver.Result, error) {
	if strict := strictNames(sql); strict != sql { // only a check, since it may rename the columns of the result
		if _, err := s.conn.ColumnInfo(strict); err != nil {
			return nil, err
		}
	}
	described, err := s.conn.ColumnInfo(sql)
	if err != nil {
		return nil, err
	}
	if len(described) == 0 {
		return nil, report.Errorf("the statement gives no columns")
	}
	// The library guesses at the text of a column that is declared as a date. A unary plus hides the declaration.
	var columns []driver.Column
	var names, cells []string
	for i, info := range described {
		columns = append(columns, newColumn(info.Name, info.DeclType, false))
		names, cells = append(names, fmt.Sprint("c", i)), append(cells, fmt.Sprint("+c", i))
	}
	sql = fmt.Sprintf("WITH sluice_query(%s) AS (\n%s\n) SELECT %s FROM sluice_query",
		strings.Join(names, ", "), strings.TrimRight(sql, "; \t\r\n"), strings.Join(cells, ", "))

	rows, err := s.conn.QueryContext(ctx, sql, s.arguments(args))
	if err != nil {
		return nil, err
	}
	s.rows = driver.CloseOnce(rows)
	return driver.NewResult(ctx, s.rows, columns, true), nil
}
