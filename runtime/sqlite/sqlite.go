// Package sqlite is the driver for SQLite.
package sqlite

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Driver returns the driver, for package database.
func Driver() driver.Driver {
	return driver.Driver{
		Connect: connect, Quote: driver.Quote, ColumnType: columnType, Local: true,
		Placeholder: func(int) string { return "?" },
	}
}

// floatDigits is the number of digits that survive in a column of numeric affinity.
const floatDigits = 15

func columnType(t spec.Type, _ bool) string {
	switch {
	case t.Kind == spec.Decimal && t.Precision > floatDigits:
		return fmt.Sprintf("DECIMAL_TEXT(%d,%d)", t.Precision, t.Scale)
	case t.Kind == spec.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return map[spec.Kind]string{
		spec.String: "TEXT", spec.Int: "INTEGER", spec.Float: "REAL",
		spec.Bool: "BOOLEAN", spec.Date: "DATE", spec.Timestamp: "TIMESTAMP",
	}[t.Kind]
}

// conn is what this package needs of the library's connection.
type conn interface {
	sqldriver.Conn
	sqldriver.ExecerContext
	sqldriver.QueryerContext
	sqlite.DBStatus
	ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
}

type session struct {
	conn     conn
	settings driver.Settings
	inserts  map[*driver.Load]sqldriver.Stmt
	// rows is the result of the latest query.
	rows sqldriver.Rows
}

func connect(ctx context.Context, settings driver.Settings) (driver.Session, error) {
	path, mode := settings.URL, "rw"
	if path == "" {
		return nil, errors.New("the url is empty; give the path of the database")
	}
	if settings.Create {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		mode = "rwc"
	} else if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w; a new database is made only for a write_table with create, or a sql action that starts with CREATE", err)
	}
	connector, err := sqlite.NewConnector(fmt.Sprintf("file:%s?mode=%s&_pragma=busy_timeout(%d)&_pragma=foreign_keys(1)&_pragma=cache_size(-32768)",
		url.PathEscape(path), mode, settings.LockTimeout.Milliseconds()))
	if err != nil {
		return nil, err
	}
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return &session{conn: opened.(conn), settings: settings, inserts: map[*driver.Load]sqldriver.Stmt{}}, nil
}

// Begin takes the write lock at once: a transaction that has read first could not wait for it.
func (s *session) Begin(ctx context.Context) error {
	if s.settings.Writes {
		return s.Exec(ctx, "BEGIN IMMEDIATE")
	}
	return s.Exec(ctx, "BEGIN")
}

func (s *session) Exec(ctx context.Context, sql string) error {
	_, err := s.conn.ExecContext(ctx, sql, nil)
	return err
}

func (s *session) Soon(ctx context.Context, sql string) error { return s.Exec(ctx, sql) }

func (s *session) Create(ctx context.Context, sql string) error { return s.Exec(ctx, sql) }

func (s *session) Verify(context.Context) error {
	if orphans, err := s.hasOrphans(); !orphans {
		return err
	}
	return errors.New("a deferred FOREIGN KEY constraint failed; to find the rows, give the step an on_error")
}

func (s *session) hasOrphans() (bool, error) {
	violations, _, err := s.conn.Status(sqlite.DBStatusDeferredFKs, false)
	return violations > 0, err
}

// Close has nobody to tell of an error. The next to open the file undoes whatever is left.
func (s *session) Close() {
	if s.rows != nil {
		_ = s.rows.Close()
	}
	for _, insert := range s.inserts {
		_ = insert.Close()
	}
	_ = s.conn.Close()
}
