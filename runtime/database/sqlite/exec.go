package sqlite

import (
	"context"
	sqldriver "database/sql/driver"
	"regexp"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// definition finds a statement whose text the database keeps, or one that looks like it.
var definition = regexp.MustCompile(`(?i)(^|[\s;/])(CREATE|ALTER)\s`)

func (s *session) ExecBound(ctx context.Context, sql string, args []driver.Value) error {
	if !definition.MatchString(sql) {
		sql = strictNames(sql)
	}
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
