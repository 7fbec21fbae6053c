package postgres

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// copyLine finds the row in an error's context, if the server speaks English.
var copyLine = regexp.MustCompile(`(?m)^COPY .*?, line (\d+)`)

// failureOf returns nil unless the error is the fault of a row.
func failureOf(err error, rows int) *driver.Failure {
	if errors.Is(err, errMixed) {
		return &driver.Failure{Row: driver.Unknown}
	}
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || !blamesRow(e, rows) {
		return nil
	}
	return failureFrom(e)
}

func failureFrom(e *pgconn.PgError) *driver.Failure {
	f := &driver.Failure{
		Refusal: driver.Refusal{Code: e.Code, Message: e.Message, Column: e.ColumnName}, Row: driver.Unknown,
	}
	// Other details show defaults, such as serial numbers, which differ from one attempt to the next.
	if e.Code == driver.DuplicateKey || e.Code == driver.NoParent {
		f.Detail = e.Detail
	}
	if found := copyLine.FindStringSubmatch(e.Where); found != nil {
		f.Row = int(driver.Number(found[1])) - 1
	}
	return f
}

// serverClasses start the codes of a connection, a transaction or a server that is in trouble.
var serverClasses = []string{"08", "25", "40", "53", "55", "57", "58", "XX"}

// serverLimits are the server's source files whose limits are not those of a row, but of its counters and files.
var serverLimits = []string{"varsup.c", "multixact.c", "xact.c", "md.c", "bufmgr.c"}

func blamesRow(e *pgconn.PgError, rows int) bool {
	const (
		badData, brokenConstraint, outsideView            = "22", "23", "44"
		changedTwice, sequenceEnded, overLimit, assertion = "21000", "2200H", "54000", "P0004"
	)
	class := e.Code[:2]
	switch {
	case e.Code == sequenceEnded:
		return false
	case e.Code == changedTwice:
		return rows > 1
	case e.Code == overLimit:
		return !slices.Contains(serverLimits, e.File)
	case e.Routine == "exec_stmt_raise":
		return !slices.Contains(serverClasses, class)
	}
	return class == badData || class == brokenConstraint || class == outsideView || e.Code == assertion
}

// mayBeSyntax reports whether an error is of a class that some types, such as tsquery, give to a malformed value.
func mayBeSyntax(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"42", "0A", "3F", "XX"}, e.Code[:2])
}

// blameSyntax makes an error the fault of a row if merely parsing the batch's values gives it too.
func (l *loader) blameSyntax(ctx context.Context, rows []driver.Row, cause error) (*driver.Failure, error) {
	e, _ := errors.AsType[*pgconn.PgError](cause)
	for k, column := range l.load.Columns {
		if column.Wire != 0 {
			continue
		}
		values, from := unnest(l.load.Columns[k : k+1])
		l.later(beforeBatch)
		result := l.withArrays(ctx, "SELECT count("+values[0]+") FROM "+from, arrays(l.load, []int{k}, rows))
		l.later(undoBatch)
		// An error with a position is one of the statement, and not of a value.
		if again, ok := errors.AsType[*pgconn.PgError](result.Err); ok && again.Code == e.Code && again.Position == 0 {
			failure := failureFrom(again)
			failure.Column = column.Name
			return failure, nil
		}
	}
	return nil, explain(cause)
}

// blameSequence returns an error if a row was refused for the number that the table itself gave it.
func (l *loader) blameSequence(ctx context.Context, failure *driver.Failure) error {
	const outOfRange = "22003"
	for i := range l.load.Table.Columns {
		column := &l.load.Table.Columns[i]
		if column.Sequence == nil || slices.Contains(l.load.Columns, column) {
			continue
		}
		sequence, name := report.Safe(column.Sequence.Name), report.Safe(column.Name)
		if strings.Contains(strings.ReplaceAll(failure.Detail, `"`, ""), "("+column.Name+")=(") &&
			failure.Code == driver.DuplicateKey {
			return report.Errorf("sequence %s gives numbers that column %s already has; move it past them with setval",
				sequence, name)
		}
		if failure.Code != outOfRange || column.Kind != spec.Int || column.Sequence.Max <= column.Max {
			continue
		}
		if last, known, err := l.lastValue(ctx, column.Sequence); err != nil {
			return err
		} else if known && last > column.Max {
			return report.Errorf("sequence %s has run past the numbers of column %s; give the column a wider type",
				sequence, name)
		}
	}
	return nil
}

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
