// Package mysql is the driver for MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Driver returns the driver, for package database.
func Driver() driver.Driver {
	return driver.Driver{
		Connect: connect, Quote: quote, ColumnType: columnType, Encode: encode,
		Placeholder: func(int) string { return "?" },
	}
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// columnType compares text by its bytes, as the language does. An index needs a bound on the length.
func columnType(t spec.Type, key bool) string {
	switch {
	case t.Kind == spec.String && key:
		return "VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
	case t.Kind == spec.String:
		return "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
	case t.Kind == spec.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return map[spec.Kind]string{
		spec.Int: "BIGINT", spec.Float: "DOUBLE", spec.Bool: "BOOLEAN", spec.Date: "DATE", spec.Timestamp: "DATETIME(6)",
	}[t.Kind]
}

// conn is what this package needs of the library's connection.
type conn interface {
	sqldriver.Conn
	sqldriver.ExecerContext
	sqldriver.ConnPrepareContext
}

type session struct {
	conn     conn
	settings driver.Settings
	loaders  map[*driver.Load]*loader
	// query is the statement of the latest result.
	query sqldriver.Stmt
}

// configure takes a URL, or the library's own form: user@tcp(host:port)/database.
func configure(settings driver.Settings) (*mysql.Config, error) {
	if !strings.Contains(settings.URL, "://") {
		config, err := mysql.ParseDSN(settings.URL)
		if err != nil || settings.URL == "" {
			return nil, driver.ErrMalformedURL
		}
		config.User, config.Passwd = cmp.Or(settings.User, config.User), cmp.Or(settings.Password, config.Passwd)
		return config, nil
	}
	address, err := settings.ParseURL()
	if err != nil {
		return nil, err
	}
	if address.Scheme != "mysql" && address.Scheme != "mariadb" {
		return nil, errors.New("the url must start with mysql://")
	}
	options := address.Query()
	server := "tcp(" + net.JoinHostPort(cmp.Or(address.Hostname(), "localhost"), cmp.Or(address.Port(), "3306")) + ")"
	socket := options.Get("socket")
	options.Del("socket")
	if options.Has("password") { // the library would send it as a statement
		return nil, driver.ErrMalformedURL
	}
	if !options.Has("tls") && socket == "" {
		options.Set("tls", "preferred")
	}
	config, err := mysql.ParseDSN(server + "/?" + options.Encode())
	if err != nil {
		return nil, err
	}
	if socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	config.User, config.DBName = address.User.Username(), strings.TrimPrefix(address.Path, "/")
	config.Passwd, _ = address.User.Password()
	return config, nil
}

// strictness makes the server refuse what it would otherwise alter, and keeps a slow reader from being cut off.
const strictness = `SET NAMES utf8mb4, time_zone = '+00:00', net_write_timeout = 3600, innodb_lock_wait_timeout = %d, lock_wait_timeout = %[1]d,
	sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,ERROR_FOR_DIVISION_BY_ZERO'`

func connect(ctx context.Context, settings driver.Settings) (driver.Session, error) {
	config, err := configure(settings)
	if err != nil {
		return nil, err
	}
	settings.Hide(config.Passwd)
	config.ParseTime, config.ClientFoundRows, config.Logger = false, false, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, settings.ConnectTimeout)
	defer cancel()
	opened, err := connector.Connect(ctx)
	const full = 1040
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number != full {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", driver.ErrUnreachable, config.Addr, err)
	}
	s := &session{conn: opened.(conn), settings: settings, loaders: map[*driver.Load]*loader{}}
	// Under a stricter isolation, a transaction could not use a table that was created after it began.
	for _, sql := range []string{fmt.Sprintf(strictness, int(settings.LockTimeout.Seconds())), "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"} {
		if err := s.Exec(ctx, sql); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

func (s *session) Begin(ctx context.Context) error { return s.Exec(ctx, "START TRANSACTION") }

func (s *session) Exec(ctx context.Context, sql string) error {
	_, err := s.conn.ExecContext(ctx, sql, nil)
	return explain(err)
}

func explain(err error) error {
	if errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, sqldriver.ErrBadConn) {
		return report.Errorf("the connection to the server was lost")
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return report.WithPublic(err, report.Publicf("error %d of the server", int(e.Number)))
	}
	return err
}

func (s *session) Soon(ctx context.Context, sql string) error { return s.Exec(ctx, sql) }

// Create uses a second session, since the statement would commit the transaction of this one.
func (s *session) Create(ctx context.Context, sql string) error {
	other, err := connect(ctx, s.settings)
	if err != nil {
		return err
	}
	defer other.Close()
	return other.Exec(ctx, sql)
}

// Verify only makes sure that the session is alive: no constraint can be deferred.
func (s *session) Verify(ctx context.Context) error { return s.Exec(ctx, "DO 0") }

func (s *session) Close() { _ = s.conn.Close() } // the server rolls back either way

// Query always prepares its statement, since only the binary protocol gives floats in full.
func (s *session) Query(ctx context.Context, sql string, args []driver.Value) (_ driver.Result, err error) {
	if s.query != nil {
		_ = s.query.Close() // a lost connection shows in the next call
	}
	if s.query, err = s.conn.PrepareContext(ctx, sql); err != nil {
		return nil, explain(err)
	}
	bound := make([]sqldriver.NamedValue, len(args))
	for i, arg := range args {
		bound[i] = sqldriver.NamedValue{Ordinal: i + 1, Value: s.bind(arg)}
	}
	rows, err := s.query.(sqldriver.StmtQueryContext).QueryContext(ctx, bound)
	if err != nil {
		return nil, explain(err)
	}
	var columns []driver.Column
	for i, name := range rows.Columns() {
		declared := strings.ToLower(rows.(sqldriver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
		columns = append(columns, newColumn(name, strings.TrimPrefix(declared, "unsigned "), declared))
	}
	return driver.NewResult(ctx, rows, columns), nil
}

func (s *session) bind(v driver.Value) sqldriver.Value {
	switch v.Kind {
	case driver.Int, driver.Bool:
		return v.Int()
	case driver.Float:
		return v.Float()
	case driver.Timestamp:
		v = driver.Whole(driver.Timestamp, driver.WallClock(s.settings.Zone, v.Int()))
	}
	return string(v.AppendText(nil, nil))
}
