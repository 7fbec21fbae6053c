// Package postgres is the driver for PostgreSQL.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Driver returns the driver, for package database.
func Driver() driver.Driver {
	return driver.Driver{
		Connect: connect, Quote: driver.Quote, ColumnType: columnType, Encode: encode,
		Placeholder: func(n int) string { return "$" + strconv.Itoa(n) },
	}
}

func columnType(t spec.Type, _ bool) string {
	if t.Kind == spec.Decimal {
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	}
	return map[spec.Kind]string{
		spec.String: "text", spec.Int: "bigint", spec.Float: "double precision",
		spec.Bool: "boolean", spec.Date: "date", spec.Timestamp: "timestamptz",
	}[t.Kind]
}

type session struct {
	conn     *pgconn.PgConn
	settings driver.Settings
	// pending holds the statements that wait for the next, each with its semicolon.
	pending string
	loaders map[*driver.Load]*loader
}

// configure takes a URL, or a list of keyword=value. The library's errors may quote either.
func configure(settings driver.Settings) (*pgconn.Config, error) {
	if !strings.Contains(settings.URL, "://") {
		config, err := pgconn.ParseConfig(settings.URL)
		if err != nil || settings.URL == "" {
			return nil, driver.ErrMalformedURL
		}
		config.User, config.Password = cmp.Or(settings.User, config.User), cmp.Or(settings.Password, config.Password)
		return config, nil
	}
	address, err := settings.ParseURL()
	if err != nil {
		return nil, err
	}
	if address.Scheme != "postgres" && address.Scheme != "postgresql" {
		return nil, errors.New("the url must start with postgres://")
	}
	password, _ := address.User.Password()
	if options := address.Query(); options.Has("password") {
		password = cmp.Or(password, options.Get("password"))
		options.Del("password")
		address.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	}
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	config, err := pgconn.ParseConfig(address.String())
	if err != nil {
		return nil, err
	}
	config.Password = cmp.Or(password, config.Password)
	return config, nil
}

func connect(ctx context.Context, settings driver.Settings) (driver.Session, error) {
	config, err := configure(settings)
	if err != nil {
		return nil, err
	}
	settings.Hide(config.Password)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "sluice")
	config.ConnectTimeout = settings.ConnectTimeout
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		return &session{conn: conn, settings: settings, loaders: map[*driver.Load]*loader{}}, nil
	}
	const starting, full = "57P03", "53300"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != starting && refusal.Code != full {
		return nil, refusal
	}
	return nil, fmt.Errorf("%w: %w", driver.ErrUnreachable, err)
}

// Begin fixes the settings on which the spelling of values depends. They are local, since a pooler may share the session.
func (s *session) Begin(ctx context.Context) error {
	zone := "'" + s.settings.Zone.String() + "'"
	if zone[1] == '+' || zone[1] == '-' {
		zone = "INTERVAL " + zone + " HOUR TO MINUTE" // as a name, an offset would count westward
	}
	return s.Exec(ctx, fmt.Sprintf("BEGIN; SET LOCAL TIME ZONE %s; SET LOCAL DateStyle = 'ISO, YMD'; "+
		"SET LOCAL extra_float_digits = 3; SET LOCAL lock_timeout = %d", zone, s.settings.LockTimeout.Milliseconds()))
}

func (s *session) Exec(ctx context.Context, sql string) error {
	results, err := s.conn.Exec(ctx, s.afterPending(sql)).ReadAll()
	if err == nil && sql == "COMMIT" && results[len(results)-1].CommandTag.String() != sql {
		return errors.New("the server has rolled the transaction back")
	}
	return explain(err)
}

func (s *session) Soon(_ context.Context, sql string) error {
	s.pending += sql + "; "
	return nil
}

func (s *session) afterPending(sql string) string {
	sql, s.pending = s.pending+sql, ""
	return sql
}

// flush comes before a statement with parameters, which can only travel alone.
func (s *session) flush(ctx context.Context) error {
	if s.pending == "" {
		return nil
	}
	return s.Exec(ctx, "")
}

func (s *session) Create(ctx context.Context, sql string) error { return s.Exec(ctx, sql) }

func (s *session) Verify(ctx context.Context) error {
	return s.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
}

// Close says goodbye, and waits for the server to let go of its locks.
func (s *session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if !s.conn.IsBusy() && !s.conn.IsClosed() && s.conn.TxStatus() != 'I' {
		s.pending = ""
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

func (s *session) Query(ctx context.Context, sql string, args []driver.Value) (driver.Result, error) {
	if err := s.flush(ctx); err != nil {
		return nil, err
	}
	params, types := make([][]byte, len(args)), make([]uint32, len(args))
	for i, arg := range args {
		params[i], types[i] = arg.AppendText([]byte{}, s.settings.Zone), parameterTypes[arg.Kind]
	}
	reader := s.conn.ExecParams(ctx, sql, params, types, nil, nil)
	r := &result{reader: reader}
	for _, field := range reader.FieldDescriptions() {
		r.columns = append(r.columns, newColumn(field.Name, field.DataTypeOID, int(field.TypeModifier)))
	}
	if r.columns == nil {
		if _, err := reader.Close(); err != nil {
			return nil, explain(err)
		}
		return nil, errors.New("the statement gives no columns")
	}
	return r, nil
}

// parameterTypes leaves the type of a string to the server, which infers it from the query.
var parameterTypes = [...]uint32{
	driver.Int: int8OID, driver.Float: float8OID, driver.Decimal: numericOID,
	driver.Bool: boolOID, driver.Date: dateOID, driver.Timestamp: timestamptzOID,
}

type result struct {
	reader  *pgconn.ResultReader
	columns []driver.Column
}

func (r *result) Columns() []driver.Column { return r.columns }

func (r *result) Next() ([][]byte, error) {
	if r.reader.NextRow() {
		return r.reader.Values(), nil
	}
	_, err := r.reader.Close()
	return nil, cmp.Or(explain(err), io.EOF)
}
