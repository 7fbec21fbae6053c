package database

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/internal/runs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// blockBytes is the size at which a block takes no further row.
const blockBytes = 256 << 10

// Reader is the [engine.Source] of a read_table step.
//
// Within the run's transaction, it moves the whole result to a spool before the next write. Otherwise it streams, from
// a snapshot that the connection's readers share.
type Reader struct {
	*Connection
	step    int
	options spec.ReadTable
	fields  []cells.Field
	// source is what the rows are said to come from.
	source string

	cancel context.CancelFunc
	own    driver.Session
	spool  *runs.Spool

	dispenser engine.Dispenser
	// result is nil once it has ended.
	result driver.Result
	// columns are those of the result, and places holds the index among them of each field.
	columns []driver.Column
	places  []int
	// strays has an entry for each field if the step reads a table of SQLite's.
	strays []strays
	hex    []byte
	taken  int64
}

// NewReader returns the source of a step. It touches nothing until Start.
func NewReader(_ *engine.Run, step int, c *Connection, options spec.ReadTable) *Reader {
	r := &Reader{Connection: c, step: step, options: options, source: "query"}
	r.fields = cells.Compile(options.Fields, spec.Marks{}, c.settings.Zone, false)
	if options.Query == "" {
		r.source = "table " + c.tableName(options.TableName).String()
	}
	c.readers = append(c.readers, r)
	c.register()
	return r
}

// Start runs the query, and checks its columns against the fields.
func (r *Reader) Start() (err error) {
	r.started++
	ctx := r.run.Context
	r.cancel = func() {} // cancelling ends the session, which a later reader needs
	if r.started == len(r.readers) {
		ctx, r.cancel = context.WithCancel(ctx)
	}
	defer func() {
		if err != nil {
			r.Stop()
			transaction{r.Connection}.Close() // it may be half way through a result, and the run has failed
		}
	}()
	if err := r.lockForRead(); err != nil {
		return err
	}
	var session driver.Session
	if r.written() {
		session, err = r.share(r.step)
	}
	if err == nil && !r.readsInTransaction() {
		session, err = r.takeSnapshot(ctx)
		r.own = session
	}
	if err != nil {
		return err
	}
	if err := r.ask(ctx, session); err != nil {
		return r.queryError(err)
	}
	if r.own == nil {
		return r.drain()
	}
	return nil
}

// Stop ends the query.
func (r *Reader) Stop() {
	r.cancel()
	if r.own != nil {
		r.leaveSnapshot()
	}
	if r.spool != nil {
		r.spool.Free()
	}
}

const fieldFix = "give its name as the field's column"

func (r *Reader) ask(ctx context.Context, session driver.Session) (err error) {
	sql, args := r.bindParams(r.options.Query, r.options.Params, spec.Type{Kind: spec.String})
	if r.options.Query == "" {
		if sql, err = r.selectFields(ctx, session); err != nil {
			return err
		}
	}
	if r.result, err = session.Query(ctx, sql, args); err != nil {
		return err
	}
	r.columns = r.result.Columns()
	if r.places, err = match(r.options.Fields, r.columns, fieldFix); err != nil {
		return err
	}
	var problems []error
	for k, field := range r.options.Fields {
		column := r.columns[r.places[k]]
		if !textual(column.Kind) && field.Format == "" {
			r.fields[k] = r.fields[k].Typed()
		}
		if column.InUTC && field.Type.Kind == spec.Timestamp {
			problems = append(problems, driver.UTCColumnError(column.Name, r.settings.Zone))
		}
		if !readable(column.Kind, field) {
			problems = append(problems,
				report.Errorf("column %q is %s, which cannot be read as %s; declare the field %q as %s or as string",
					column.Name, report.Safe(column.Declared), report.Safe(field.Type.String()),
					report.Safe(field.Name), report.Safe(column.Kind)))
		}
	}
	return errors.Join(problems...)
}

// textual reports whether a column may hold the text of a value of any type.
func textual(column spec.Kind) bool {
	return column == "" || column == spec.String || column == spec.Bytes
}

// readable reports whether the values of a column can be those of a field. Each value is still checked.
func readable(column spec.Kind, field spec.Field) bool {
	temporal := func(k spec.Kind) bool { return k == spec.Date || k == spec.Timestamp }
	switch kind := field.Type.Kind; {
	case textual(column) || kind == spec.String || field.Format != "":
		return true
	case column == spec.Bool || kind == spec.Bytes:
		return kind == column
	default:
		return temporal(column) == temporal(kind)
	}
}

// selectFields returns the query for a table. Its primary key, if it has one, gives the rows an order.
func (r *Reader) selectFields(ctx context.Context, session driver.Session) (string, error) {
	table, err := describe(ctx, session, r.tableName(r.options.TableName))
	if err != nil {
		return "", err
	}
	places, err := match(r.options.Fields, table.Columns, fieldFix)
	if err == nil && r.driver.Local {
		err = r.findStrays(ctx, session, table, places)
	}
	if err != nil {
		return "", err
	}
	slices.Sort(places)
	var cells, keys []string
	for _, place := range slices.Compact(places) {
		name := r.driver.Quote(table.Columns[place].Name)
		if table.Columns[place].Bits {
			name += " + 0 AS " + name
		}
		cells = append(cells, name)
	}
	for _, place := range table.Primary {
		column := &table.Columns[place]
		key := r.driver.Quote(column.Name)
		if r.driver.Local && column.Kind == spec.Decimal && !column.Coerces { // it is text
			key += " + 0, " + key + " || ''"
		}
		keys = append(keys, key)
	}
	sql := "SELECT " + strings.Join(cells, ", ") + " FROM " + table.Quoted(r.driver.Quote)
	if keys != nil {
		sql += " ORDER BY " + strings.Join(keys, ", ")
	}
	return sql, nil
}

func describe(ctx context.Context, session driver.Session, name driver.Name) (*driver.Table, error) {
	table, err := session.Describe(ctx, name)
	if err == nil && table == nil {
		err = report.Errorf("there is no such table; check its schema and its letter case")
	}
	return table, err
}

// fetch takes a block's worth of rows from the result.
func (r *Reader) fetch(records *record.Encoder) (rows int, err error) {
	records.Reset()
	for ; r.result != nil && rows < r.run.RowSetSize && len(records.Bytes()) < blockBytes*r.run.BlockScale; rows++ {
		row, err := r.result.Next()
		if err != nil {
			r.result = nil
			if errors.Is(err, io.EOF) {
				break
			}
			return rows, r.queryError(err)
		}
		for k, place := range r.places {
			text := value.View(row[place])
			if r.fields[k].Type.Kind == spec.Bytes && r.result.Stored(place) == spec.Bytes {
				r.hex = value.AppendBytes(r.hex[:0], text)
				text = value.View(r.hex)
			} else if r.columns[place].Padded {
				text = strings.TrimRight(text, " ")
			}
			records.String(text, row[place] == nil)
		}
		if r.strays != nil {
			r.putStray(records, row)
		}
	}
	return rows, nil
}

func (r *Reader) drain() error {
	r.spool = runs.NewSpool(spill.New(r.run, 0))
	var records record.Encoder
	var total int64
	for r.result != nil {
		rows, err := r.fetch(&records)
		if err != nil {
			return err
		}
		if err := r.spool.Push(rows, records.Bytes()); err != nil {
			return err
		}
		total += int64(rows)
	}
	r.run.SetInputSize(total)
	return nil
}
