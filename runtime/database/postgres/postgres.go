// Package postgres is the driver for PostgreSQL.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Driver returns the driver, for package database.
func Driver() driver.Driver {
	return driver.Driver{
		Name: "postgres", Connect: connect, Quote: driver.Quote, Encode: encode, Search: search,
		Placeholder: func(n int) string { return "$" + strconv.Itoa(n) },
		// The lock is the transaction's, since a pooler may keep the session.
		TryLock:  "SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))::int",
		StayIdle: "SET LOCAL idle_in_transaction_session_timeout = 0",
	}
}

func (*session) ColumnType(t spec.Type, _ bool) string {
	if t.Kind == spec.Decimal {
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	}
	return map[spec.Kind]string{
		spec.String: "text", spec.Int: "bigint", spec.Float: "double precision",
		spec.Bool: "boolean", spec.Date: "date", spec.Timestamp: "timestamptz", spec.Bytes: "bytea",
	}[t.Kind]
}

type session struct {
	conn     *pgconn.PgConn
	settings driver.Settings
	// pending holds the statements that wait for the next, each with its semicolon.
	pending string
	loaders map[*driver.Load]*loader
	journal journal
}

// Begin fixes the settings on which the text of values depends. They are local where that will do, since a pooler
// may share the session.
func (s *session) Begin(ctx context.Context) error {
	zone := "'" + s.settings.Zone.String() + "'"
	if zone[1] == '+' || zone[1] == '-' {
		zone = "INTERVAL " + zone + " HOUR TO MINUTE" // as a name, an offset would count westward
	}
	begin, set := "BEGIN", "; SET LOCAL "
	switch {
	case s.settings.Snapshot:
		begin += " ISOLATION LEVEL REPEATABLE READ"
		if !s.settings.Writes {
			begin += " READ ONLY"
		}
		s.settings.Snapshot = false
	case s.settings.Replaces:
		begin += " ISOLATION LEVEL READ COMMITTED"
	}
	if s.settings.PastCommit {
		set = "; SET "
	}
	return s.Exec(ctx, strings.Join([]string{
		begin, "TIME ZONE " + zone, "DateStyle = 'ISO, YMD'", "IntervalStyle = 'postgres'",
		"extra_float_digits = 3", "bytea_output = 'hex'",
		fmt.Sprint("lock_timeout = ", s.settings.LockTimeout.Milliseconds()),
	}, set))
}

func (s *session) Exec(ctx context.Context, sql string) error {
	if sql == "ROLLBACK" {
		s.pending = ""
		s.journal.forget()
	}
	if err := s.endJournal(ctx); err != nil {
		return err
	}
	return s.run(ctx, sql)
}

func (s *session) run(ctx context.Context, sql string) error {
	results, err := s.conn.Exec(ctx, s.afterPending(sql)).ReadAll()
	if err == nil && sql == "COMMIT" && results[len(results)-1].CommandTag.String() != sql {
		return report.Errorf("the server has rolled the transaction back")
	}
	return explain(err)
}

func (s *session) ExecBound(ctx context.Context, sql string, args []driver.Value) error {
	if args == nil {
		return s.Exec(ctx, sql)
	}
	reader, err := s.start(ctx, driver.Query{SQL: sql, Args: args})
	if err == nil {
		_, err = reader.Close()
	}
	return explain(err)
}

func (s *session) ExecLater(ctx context.Context, sql string) error {
	err := s.endJournal(ctx)
	s.later(sql)
	return err
}

func (s *session) later(sql string) { s.pending += sql + "; " }

func (s *session) afterPending(sql string) string {
	sql, s.pending = s.pending+sql, ""
	return sql
}

// flush comes before a statement with parameters, which can only travel alone.
func (s *session) flush(ctx context.Context) error {
	if s.pending == "" {
		return nil
	}
	return s.run(ctx, "")
}

func (s *session) Create(ctx context.Context, _ driver.Name, sql string) error {
	return s.Exec(ctx, sql)
}

func (s *session) Drop(ctx context.Context, name driver.Name) error {
	return s.Exec(ctx, "DROP TABLE IF EXISTS "+name.Quoted(driver.Quote))
}

func (s *session) Verify(ctx context.Context) error {
	return s.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
}

// Close says goodbye, and waits for the server to let go of its locks.
func (s *session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if !s.conn.IsBusy() && !s.conn.IsClosed() && s.conn.TxStatus() != 'I' {
		_ = s.Exec(ctx, "ROLLBACK") // closing has the same effect, a moment later
	}
	_ = s.conn.Close(ctx)
}

// explain adds to a server's error the detail that its text leaves out.
func explain(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return report.Errorf("%s (SQLSTATE %s)%s", e.Message, report.Safe(e.Code), strings.TrimRight(" "+e.Detail, " "))
	}
	return err
}
