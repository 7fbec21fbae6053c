package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice-etl/sluice/runtime/database/driver"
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
	load       *driver.Load
	sql        string
	byCopy     bool
	mostRows   int
	narrower   driver.Narrower
	screen     screen
	writeCount writeCount
	readBacks  []readBack
	// shown, if not nil, takes what the statements return. returned is that of the latest.
	shown    *driver.Cells
	returned [][][]byte
}

func (s *session) loaderOf(load *driver.Load) *loader {
	if l := s.loaders[load]; l != nil {
		return l
	}
	l := &loader{session: s, load: load, mostRows: load.BatchSize}
	l.screen, l.readBacks = newScreen(load), newReadBacks(load)
	l.byCopy = load.Keys == nil && !load.Table.Indirect &&
		!slices.ContainsFunc(load.Columns, func(c *driver.Column) bool { return c.Wire == 0 })
	switch {
	case load.Action != driver.Insert:
		l.sql = changeSQL(load)
	case l.byCopy:
		l.sql = "COPY " + load.Table.Quoted(driver.Quote) + " " + load.ColumnList(driver.Quote) +
			" FROM STDIN (FORMAT binary)"
	default:
		l.sql = insertSQL(load)
	}
	// Foreign keys are checked when a statement ends, so a batch's size would decide whether a row finds its parent.
	if load.Table.Recursive && (load.Lenient || !load.Table.Deferred) {
		l.mostRows = 1
	}
	s.loaders[load] = l
	return l
}

func insertSQL(load *driver.Load) string {
	values, from := unnest(load.Columns)
	return "INSERT INTO " + load.Table.Quoted(driver.Quote) + " " + load.ColumnList(driver.Quote) +
		" OVERRIDING SYSTEM VALUE SELECT " + strings.Join(values, ", ") + " FROM " + from + load.OnConflict()
}

// arrayOf returns the parameter, counted from 0, that holds the values for a column.
func arrayOf(i int, column *driver.Column) string {
	return fmt.Sprintf("$%d::pg_catalog.%s[]", i+1, types[cmp.Or(column.Wire, textOID)].Declared)
}

// unnest returns a table with a row for each place of some arrays, which are the parameters; and the SQL for its cells.
func unnest(columns []*driver.Column) (values []string, from string) {
	var arrays, names []string
	for i, column := range columns {
		name := fmt.Sprint("c", i)
		arrays, names = append(arrays, arrayOf(i, column)), append(names, name)
		name = "given." + name
		if column.Wire == 0 {
			name = fromText(name, column)
		}
		values = append(values, name)
	}
	const table = "unnest(%s) WITH ORDINALITY AS given(%s, place)"
	return values, fmt.Sprintf(table, strings.Join(arrays, ", "), strings.Join(names, ", "))
}

// arrays returns some of the rows' columns, each as an array in binary form.
func arrays(load *driver.Load, places []int, rows []driver.Row) [][]byte {
	const dimensions, mayHaveNulls, firstIndex = 1, 1, 1
	params := make([][]byte, len(places))
	for i, k := range places {
		array := make([]byte, 0, 20+12*len(rows))
		element := cmp.Or(load.Columns[k].Wire, textOID)
		for _, word := range []uint32{dimensions, mayHaveNulls, element, uint32(len(rows)), firstIndex} {
			array = wire.AppendUint32(array, word)
		}
		for _, row := range rows {
			array = append(array, cell(row.Encoded, k)...)
		}
		params[i] = array
	}
	return params
}

func allArrays(load *driver.Load, rows []driver.Row) [][]byte {
	places := make([]int, len(load.Columns))
	for k := range places {
		places[k] = k
	}
	return arrays(load, places, rows)
}

var inBinary = []int16{1}

func (s *session) Load(ctx context.Context, load *driver.Load, rows []driver.Row, refuse driver.Refuse) error {
	l := s.loaderOf(load)
	if load.Once {
		if err := s.endJournal(ctx); err != nil {
			return err
		}
	}
	verified := len(s.journal.batches) > 0 && s.journal.batches[0].loader == l
	if load.Lenient && load.Table.Deferred && !verified {
		if err := s.Verify(ctx); err != nil {
			return err
		}
	}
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
	shared := !l.load.Once && l.inJournal()
	if !shared {
		l.later(beforeBatch)
	}
	failure, err := l.attempt(ctx, rows)
	if err == nil {
		if !shared {
			l.later(keepBatch)
		}
		return failure, nil
	}

	failure = failureOf(err, len(rows))
	if failure == nil && !errors.Is(err, errRecount) && !mayBeSyntax(err) {
		return nil, explain(err)
	}
	l.journal.passed = 0
	if !shared {
		l.later(undoBatch)
	} else if err := l.rewind(ctx); err != nil {
		return nil, err
	}
	switch {
	case errors.Is(err, errRecount):
		return l.try(ctx, rows)
	case failure == nil:
		return l.blameSyntax(ctx, rows, err)
	}
	return failure, l.blameSequence(ctx, failure)
}

// attempt writes a batch. Unless it returns an error, nothing has to be undone.
func (l *loader) attempt(ctx context.Context, rows []driver.Row) (*driver.Failure, error) {
	if failure, err := l.tryValues(ctx, rows); failure != nil || err != nil {
		return failure, err
	}
	if err := l.writeCount.start(ctx, l.session); err != nil {
		return nil, err
	}
	wait := l.fileTail()
	taken, err := l.send(ctx, rows)
	wait()
	var dropped *driver.Failure
	mayDrop := l.load.Table.Triggers || l.load.Table.Indirect && l.load.Action != driver.Insert
	if err == nil && mayDrop && taken < int64(len(rows)) {
		dropped, err = l.writeCount.explain(ctx, l.session, int64(len(rows)), taken)
	}
	if err == nil {
		l.journal.keep(l, rows, taken)
		l.show(rows)
	}
	return dropped, err
}

// send returns the number of rows that the server says it took.
func (l *loader) send(ctx context.Context, rows []driver.Row) (int64, error) {
	if l.byCopy {
		return l.copyFrom(ctx, l.afterPending(l.sql), rows)
	}
	result := l.withArrays(ctx, l.sql, allArrays(l.load, rows))
	l.returned = result.Rows
	return result.CommandTag.RowsAffected(), result.Err
}

// withArrays runs a statement without ending the journal. Its error is the server's own.
func (s *session) withArrays(ctx context.Context, sql string, arrays [][]byte) *pgconn.Result {
	if err := s.flush(ctx); err != nil {
		return &pgconn.Result{Err: err}
	}
	return s.conn.ExecParams(ctx, sql, arrays, nil, inBinary, nil).Read()
}
