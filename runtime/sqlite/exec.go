package sqlite

import (
	"context"
	sqldriver "database/sql/driver"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
)

func (s *session) ExecBound(ctx context.Context, sql string, args []driver.Value) error {
	_, err := s.conn.ExecContext(ctx, sql, s.arguments(args))
	return err
}

func (s *session) arguments(args []driver.Value) []sqldriver.NamedValue {
	bound := make([]sqldriver.NamedValue, len(args))
	for i, arg := range args {
		if arg.Kind == driver.Timestamp {
			arg = driver.Whole(driver.Timestamp, driver.WallClock(s.settings.Zone, arg.Int()))
		}
		bound[i] = sqldriver.NamedValue{Ordinal: i + 1, Value: bind(&arg, true)}
	}
	return bound
}
