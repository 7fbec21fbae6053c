package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
)

// mostBytes is the size of the largest batch.
const mostBytes = 16 << 20

const (
	beforeBatch = "SAVEPOINT sluice_batch"
	keepBatch   = "RELEASE sluice_batch"
	undoBatch   = "ROLLBACK TO sluice_batch; " + keepBatch
)

// loader writes to one table in one session. It uses COPY where it can, and else an INSERT from arrays.
type loader struct {
	*session
	load     *driver.Load
	sql      string
	byCopy   bool
	mostRows int
	narrower driver.Narrower
	screen   screen
}

func (s *session) loaderOf(load *driver.Load) *loader {
	if l := s.loaders[load]; l != nil {
		return l
	}
	l := &loader{session: s, load: load, mostRows: load.BatchSize, screen: newScreen(load)}
	l.byCopy = load.Keys == nil && !load.Table.Indirect && !slices.ContainsFunc(load.Columns, func(c *driver.Column) bool { return c.Wire == 0 })
	into := load.Table.Quoted(driver.Quote) + " " + load.ColumnList(driver.Quote)
	if l.byCopy {
		l.sql = beforeBatch + "; COPY " + into + " FROM STDIN (FORMAT binary); " + keepBatch
	} else {
		values, from := unnest(load.Columns)
		l.sql = "INSERT INTO " + into + " OVERRIDING SYSTEM VALUE SELECT " + strings.Join(values, ", ") + " FROM " + from + load.OnConflict()
	}
	// Foreign keys are checked when a statement ends, so the size of a batch would decide whether a row finds its parent.
	if load.Table.Recursive && (load.Lenient || !load.Table.Deferred) {
		l.mostRows = 1
	}
	s.loaders[load] = l
	return l
}

// unnest returns a table with a row for each place of some arrays, which are the parameters; and the SQL for its cells.
func unnest(columns []*driver.Column) (values []string, from string) {
	var arrays, names []string
	for i, column := range columns {
		name, element := fmt.Sprint("c", i), types[cmp.Or(column.Wire, textOID)].Declared
		arrays, names = append(arrays, fmt.Sprintf("$%d::pg_catalog.%s[]", i+1, element)), append(names, name)
		if name = "given." + name; column.Wire == 0 {
			name += "::" + column.Cast
		}
		values = append(values, name)
	}
	return values, "unnest(" + strings.Join(arrays, ", ") + ") WITH ORDINALITY AS given(" + strings.Join(names, ", ") + ", place)"
}

// arrays returns some of the rows' columns, each as an array in binary form.
func arrays(load *driver.Load, places []int, rows []driver.Row) [][]byte {
	const dimensions, mayHaveNulls, firstIndex = 1, 1, 1
	params := make([][]byte, len(places))
	for i, k := range places {
		array := make([]byte, 0, 20+12*len(rows))
		for _, word := range []uint32{dimensions, mayHaveNulls, cmp.Or(load.Columns[k].Wire, textOID), uint32(len(rows)), firstIndex} {
			array = wire.AppendUint32(array, word)
		}
		for _, row := range rows {
			array = append(array, cell(row.Encoded, k)...)
		}
		params[i] = array
	}
	return params
}

var inBinary = []int16{1}

func (s *session) Load(ctx context.Context, load *driver.Load, rows []driver.Row, refuse func(*driver.Row, *driver.Refusal) error) error {
	if load.Lenient && load.Table.Deferred {
		if err := s.Verify(ctx); err != nil {
			return err
		}
	}
	l := s.loaderOf(load)
	l.narrower.Try = func(rows []driver.Row) (*driver.Failure, error) { return l.try(ctx, rows) }
	l.narrower.Refuse = func(row *driver.Row, refusal *driver.Refusal) error {
		l.screen.note(refusal)
		return refuse(row, refusal)
	}
	switch {
	case load.Keys != nil:
		return l.upsert(rows)
	case l.screen.on():
		return l.writeScreened(ctx, rows)
	}
	return l.write(rows)
}

func (l *loader) write(rows []driver.Row) error { return l.narrower.Write(rows, l.mostRows, mostBytes) }

// upsert starts a new batch wherever a key comes again, since one statement cannot change a row twice.
func (l *loader) upsert(rows []driver.Row) error {
	start, seen := 0, keySet{}
	for i := range rows {
		if !seen.add(rows[i].Encoded, l.load.Keys) {
			if err := l.write(rows[start:i]); err != nil {
				return err
			}
			start, seen = i, keySet{}
			seen.add(rows[i].Encoded, l.load.Keys)
		}
	}
	return l.write(rows[start:])
}

func (l *loader) try(ctx context.Context, rows []driver.Row) (*driver.Failure, error) {
	var err error
	if l.byCopy {
		err = l.copyFrom(ctx, l.afterPending(l.sql), rows)
	} else if err = l.Exec(ctx, beforeBatch); err == nil {
		err = l.insert(ctx, rows)
	}
	if err == nil {
		return nil, nil
	}
	failure := failureOf(err, len(rows))
	if failure == nil {
		return nil, explain(err)
	}
	return failure, l.Soon(ctx, undoBatch)
}

func (l *loader) insert(ctx context.Context, rows []driver.Row) error {
	places := make([]int, len(l.load.Columns))
	for k := range places {
		places[k] = k
	}
	if _, err := l.conn.ExecParams(ctx, l.sql, arrays(l.load, places, rows), nil, inBinary, nil).Close(); err != nil {
		return err
	}
	return l.Soon(ctx, keepBatch)
}

// copyLine finds the row in an error's context, if the server speaks English.
var copyLine = regexp.MustCompile(`(?m)^COPY .*?, line (\d+)`)

// failureOf returns nil unless the error is the fault of a row.
func failureOf(err error, rows int) *driver.Failure {
	const badData, brokenConstraint, outsideView, changedTwice = "22", "23", "44", "21000"
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return nil
	}
	if class := e.Code[:2]; class != badData && class != brokenConstraint && class != outsideView && (e.Code != changedTwice || rows == 1) {
		return nil
	}
	f := &driver.Failure{Refusal: driver.Refusal{Code: e.Code, Message: e.Message, Column: e.ColumnName}, Row: driver.Unknown}
	// Other details show defaults, such as serial numbers, which differ from one attempt to the next.
	if e.Code == driver.DuplicateKey || e.Code == driver.NoParent {
		f.Detail = e.Detail
	}
	if found := copyLine.FindStringSubmatch(e.Where); found != nil {
		line, _ := strconv.Atoi(found[1])
		f.Row = line - 1
	}
	return f
}
