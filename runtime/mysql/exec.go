package mysql

import (
	"context"
	sqldriver "database/sql/driver"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
)

func (s *session) ExecBound(ctx context.Context, sql string, args []driver.Value) error {
	statement, err := s.conn.PrepareContext(ctx, sql)
	if err != nil {
		return explain(err)
	}
	defer statement.Close()
	bound := make([]sqldriver.NamedValue, len(args))
	for i, arg := range args {
		if bound[i].Ordinal = i + 1; arg.Kind != driver.Null {
			bound[i].Value = s.bind(arg)
		}
	}
	_, err = statement.(sqldriver.StmtExecContext).ExecContext(ctx, bound)
	return explain(err)
}
