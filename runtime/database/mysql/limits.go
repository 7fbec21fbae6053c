package mysql

import (
	"cmp"
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"io"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// At some of its limits, the server cuts a result short and only warns. A session lifts those that guard nothing, and
// a statement that meets one fails.

const liftLimits = `SET sql_select_limit = 18446744073709551615,
	group_concat_max_len = GREATEST(@@group_concat_max_len, 64 << 20)`

// limitRemedies holds those warnings, by their number.
var limitRemedies = map[string]string{
	"1260": "give the url a greater group_concat_max_len=BYTES",
	"1301": "raise the server's max_allowed_packet",
	"1931": "raise that limit; the url can have max_recursive_iterations=N",
}

// checkLimits fails if the latest statement has met a limit.
func (s *session) checkLimits(ctx context.Context) error {
	rows, err := s.conn.QueryContext(ctx, "SHOW WARNINGS", nil) // it cannot be prepared
	if err != nil {
		return explain(err)
	}
	const number, message = 1, 2
	warnings, err := driver.Collect(driver.NewResult(ctx, rows, make([]driver.Column, 3), false), nil)
	for _, warning := range warnings {
		if remedy, met := limitRemedies[warning[number]]; met {
			return report.Errorf("the server has cut the result short: %s; %s", warning[message], report.Safe(remedy))
		}
	}
	return explain(err)
}

// checkedRows ends with an error if the server has cut it short.
type checkedRows struct {
	sqldriver.Rows
	ctx     context.Context
	session *session
}

func (r checkedRows) Next(values []sqldriver.Value) error {
	err := r.Rows.Next(values)
	if !errors.Is(err, io.EOF) {
		return err
	}
	if err := r.Close(); err != nil {
		return explain(err)
	}
	return cmp.Or(r.session.checkLimits(r.ctx), io.EOF)
}
