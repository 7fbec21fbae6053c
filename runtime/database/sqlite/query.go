package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Query runs the SQL with its own quotes, since others could rename the columns of the result.
func (s *session) Query(ctx context.Context, query driver.Query) (driver.Result, error) {
	st, err := s.checkedQuery(ctx, query)
	if err != nil {
		return nil, err
	}
	r, err := s.start(ctx, st, query.Args)
	if err != nil {
		return nil, err
	}
	return r.fromPages(), nil
}

func (s *session) checkedQuery(ctx context.Context, query driver.Query) (statement, error) {
	s.closeResult()
	statements := slices.DeleteFunc(split(query.SQL), func(st statement) bool { return st.tokens == nil })
	if len(statements) != 1 {
		return statement{}, report.Errorf("a query must be one statement")
	}
	return statements[0], s.check(ctx, statements[0], query.Args)
}

// ask runs one of this package's own queries, which need no check.
func (s *session) ask(ctx context.Context, sql string, args ...string) ([][]string, error) {
	s.closeResult()
	return driver.Collect(s.start(ctx, split(sql)[0], driver.Strings(args)))
}

func (s *session) columnsOf(st statement) (columns []driver.Column, err error) {
	described, err := s.conn.ColumnInfo(st.sql)
	if err != nil {
		return nil, err
	}
	if len(described) == 0 {
		return nil, report.Errorf("the statement gives no columns")
	}
	for _, info := range described {
		column := newColumn(info.Name, info.DeclType, false)
		column.InUTC = s.schema != nil && s.schema.utcTimes[nameOf(info.TableName, info.OriginName)]
		columns = append(columns, column)
	}
	return columns, nil
}

func (s *session) start(ctx context.Context, st statement, args []driver.Value) (*result, error) {
	columns, err := s.columnsOf(st)
	if err != nil {
		return nil, err
	}
	var names []string
	for i := range columns {
		names = append(names, fmt.Sprint("c", i))
	}
	sql, bound := s.bindArguments(st, args)
	// As a subquery, it can only read.
	sql = fmt.Sprintf("WITH sluice_query(%s) AS (\n%s\n) SELECT * FROM sluice_query", strings.Join(names, ", "), sql)
	s.result, err = s.direct.query(ctx, sql, bound)
	if err == nil {
		s.result.columns = columns
	}
	return s.result, err
}

// query takes the first step of a statement, which fixes the moment that it sees.
func (d *direct) query(ctx context.Context, sql string, args []driver.Row) (r *result, err error) {
	r = &result{ctx: ctx, sql: sql}
	if r.prepared, err = d.compile(sql); err != nil {
		return nil, err
	}
	r.unwatch = d.interruptOn(ctx)
	if wanted := int(lib.Xsqlite3_bind_parameter_count(r.tls, r.handle)); wanted > len(args) {
		err = report.Errorf("the statement has a placeholder without a value; write a parameter as ${name}")
	} else if err = r.bind(&r.args, args[:wanted]); err == nil {
		err = r.advance()
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// closeResult ends a query that has been left before its end.
func (s *session) closeResult() {
	if s.result != nil {
		s.result.close()
		s.result = nil
	}
}

// interruptOn has the end of a context stop the running statement, until stop is called.
func (d *direct) interruptOn(ctx context.Context) (stop func()) {
	stopping := make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		tls := libc.NewTLS()
		defer tls.Close()
		for { // SQLite forgets an interrupt that comes before the statement has begun
			lib.Xsqlite3_interrupt(tls, d.db)
			select {
			case <-stopping:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		if !forget() {
			stopping <- struct{}{}
		}
	}
}

// result steps through a statement, and closes it at its end.
type result struct {
	prepared
	ctx     context.Context
	sql     string
	columns []driver.Column
	args    buffer
	unwatch func()
	// waiting says that the statement is at a row that has not been taken.
	waiting bool
	// pager, if it is compiled, fetches pages of the file.
	pager prepared
}

func (r *result) Columns() []driver.Column { return r.columns }

func (r *result) advance() (err error) {
	if err = r.ctx.Err(); err == nil && r.handle != 0 {
		r.waiting, err = r.step()
	}
	if !r.waiting {
		r.close()
	}
	if err != nil {
		return cmp.Or(r.ctx.Err(), err)
	}
	return nil
}

func (r *result) close() {
	if r.handle != 0 {
		r.unwatch()
		r.pager.finalize()
		r.finalize()
		r.args.free(r.tls)
		r.waiting = false
	}
}

// take moves to the next row, or returns io.EOF.
func (r *result) take() error {
	if !r.waiting {
		if err := r.advance(); !r.waiting {
			return cmp.Or(err, io.EOF)
		}
	}
	r.waiting = false
	return nil
}

func (r *result) Next(cells *driver.Cells) error {
	if err := r.take(); err != nil {
		return err
	}
	return r.addRow(cells)
}

// addRow adds the cells of the row that the statement is at.
func (p prepared) addRow(cells *driver.Cells) error {
	for i := range lib.Xsqlite3_column_count(p.tls, p.handle) {
		switch v := lib.Xsqlite3_column_value(p.tls, p.handle, i); lib.Xsqlite3_value_type(p.tls, v) {
		case lib.SQLITE_INTEGER:
			cells.Add(driver.Int, lib.Xsqlite3_value_int64(p.tls, v))
		case lib.SQLITE_FLOAT:
			cells.AddFloat(lib.Xsqlite3_value_double(p.tls, v))
		case lib.SQLITE_TEXT:
			if !p.addText(cells, driver.String, v, lib.Xsqlite3_value_text(p.tls, v)) {
				return errNoMemory
			}
		case lib.SQLITE_BLOB:
			if !p.addText(cells, driver.Bytes, v, lib.Xsqlite3_value_blob(p.tls, v)) {
				return errNoMemory
			}
		default:
			cells.Add(driver.Null, 0)
		}
	}
	return nil
}

var errNoMemory = report.Errorf("SQLite is out of memory")

// addText adds a value whose bytes start at an address, and reports whether SQLite had room for those.
func (p prepared) addText(cells *driver.Cells, kind driver.Kind, v, start uintptr) bool {
	if start == 0 { // which is also the address of an empty blob
		cells.AddText(kind, nil)
		return kind == driver.Bytes && lib.Xsqlite3_value_bytes(p.tls, v) == 0
	}
	cells.AddText(kind, libc.GoBytes(start, int(lib.Xsqlite3_value_bytes(p.tls, v))))
	return true
}
