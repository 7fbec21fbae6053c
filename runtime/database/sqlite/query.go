package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

func (s *session) ExecBound(ctx context.Context, script string, args []driver.Value) error {
	for _, st := range split(strictNames(script)) {
		touchesRows := st.is(0, "select", "with", "insert", "replace", "update", "delete")
		if touchesRows || st.creates("table") && slices.Contains(st.tokens, "select") {
			if err := s.check(ctx, st, args); err != nil {
				return err
			}
		}
		if !touchesRows {
			s.schema = nil
		}
		sql, bound := s.bindArguments(st, args)
		args = args[len(bound):]
		if _, err := s.conn.ExecContext(ctx, sql, bound); err != nil {
			return err
		}
	}
	return nil
}

// Query runs the SQL with its own quotes, since others could rename the columns of the result.
func (s *session) Query(ctx context.Context, sql string, args []driver.Value) (driver.Result, error) {
	s.closeRows()
	statements := slices.DeleteFunc(split(sql), func(st statement) bool { return st.tokens == nil })
	if len(statements) != 1 {
		return nil, report.Errorf("a query must be one statement")
	}
	if err := s.check(ctx, statements[0], args); err != nil {
		return nil, err
	}
	return s.start(ctx, statements[0], args)
}

func (s *session) start(ctx context.Context, st statement, args []driver.Value) (driver.Result, error) {
	described, err := s.conn.ColumnInfo(st.sql)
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
		column := newColumn(info.Name, info.DeclType, false)
		column.InUTC = s.schema != nil && s.schema.utcTimes[nameOf(info.TableName, info.OriginName)]
		columns = append(columns, column)
		names, cells = append(names, fmt.Sprint("c", i)), append(cells, fmt.Sprint("+c", i))
	}
	sql, bound := s.bindArguments(st, args)
	sql = fmt.Sprintf("WITH sluice_query(%s) AS (\n%s\n) SELECT %s FROM sluice_query",
		strings.Join(names, ", "), sql, strings.Join(cells, ", "))

	rows, err := s.conn.QueryContext(ctx, sql, bound)
	if err != nil {
		return nil, err
	}
	s.rows = driver.CloseOnce(rows)
	return driver.NewResult(ctx, s.rows, columns, true), nil
}

// closeRows ends a query that has been left before its end.
func (s *session) closeRows() {
	if s.rows != nil {
		_ = s.rows.Close() // nobody wants the rest
	}
}

// ask runs one of this package's own queries, which need no check.
func (s *session) ask(ctx context.Context, sql string, args ...string) ([][]string, error) {
	s.closeRows()
	return driver.Collect(s.start(ctx, split(sql)[0], driver.Strings(args)))
}
