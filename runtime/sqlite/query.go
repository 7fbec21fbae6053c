package sqlite

import (
	"context"
	sqldriver "database/sql/driver"
	"fmt"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

func (s *session) Query(ctx context.Context, sql string, args []driver.Value) (driver.Result, error) {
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
	s.rows = &closedOnce{rows, sync.OnceValue(rows.Close)}
	return driver.NewResult(ctx, s.rows, columns, true), nil
}

// closedOnce lets both the end of a result and the end of its session close it. The library would free it twice.
type closedOnce struct {
	sqldriver.Rows
	close func() error
}

func (r *closedOnce) Close() error { return r.close() }
