package postgres

import (
	"context"
	"errors"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// writeCount tells the rows that a trigger has dropped from those that it has sent to another table. The server counts
// neither as taken, but only the second kind adds to the rows that the transaction has written.
type writeCount struct {
	// on is set once a row has gone uncounted, and before is the transaction's count at the start of a batch.
	on     bool
	before int64
	// perRow is the most that one row has been seen to add.
	perRow int64
}

var (
	errRecount = errors.New("the batch must be sent again, and counted")
	errMixed   = errors.New("the rows of the batch may have had different fates")
)

const writesQuery = `
SELECT sum(pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid)
	+ pg_stat_get_xact_tuples_deleted(oid))
FROM pg_class WHERE relkind = 'r' AND relnamespace <> 'pg_catalog'::regnamespace`

func (s *session) countWrites(ctx context.Context) (int64, error) {
	result := s.withArrays(ctx, writesQuery, nil)
	if result.Err != nil {
		return 0, result.Err
	}
	return driver.Number(string(result.Rows[0][0])), nil
}

func (c *writeCount) start(ctx context.Context, s *session) (err error) {
	if c.on {
		c.before, err = s.countWrites(ctx)
	}
	return err
}

// explain is for a batch of which the table took fewer rows than were sent. It returns a failure if all were dropped,
// and nothing if all were sent elsewhere.
func (c *writeCount) explain(ctx context.Context, s *session, sent, taken int64) (*driver.Failure, error) {
	if taken > 0 {
		return nil, errMixed
	}
	if !c.on {
		c.on = true
		return nil, errRecount
	}
	after, err := s.countWrites(ctx)
	switch written := after - c.before; {
	case err != nil:
		return nil, err
	case written == 0:
		return &driver.Failure{Refusal: driver.Refusal{Code: driver.Dropped}, Row: driver.Every}, nil
	case sent == 1:
		c.perRow = max(c.perRow, written)
	case written != sent*c.perRow:
		return nil, errMixed
	}
	return nil, nil
}
