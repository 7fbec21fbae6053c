package postgres

import (
	"context"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
)

func (s *session) ExecBound(ctx context.Context, sql string, args []driver.Value) error {
	if err := s.flush(ctx); err != nil {
		return err
	}
	params, types := make([][]byte, len(args)), make([]uint32, len(args))
	for i, arg := range args {
		if arg.Kind != driver.Null {
			params[i], types[i] = arg.AppendText([]byte{}, s.settings.Zone), parameterTypes[arg.Kind]
		}
	}
	_, err := s.conn.ExecParams(ctx, sql, params, types, nil, nil).Close()
	return explain(err)
}
