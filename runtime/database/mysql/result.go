package mysql

import (
	"cmp"
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// result is the rows of a query. It closes them at their end.
type result struct {
	ctx     context.Context
	rows    sqldriver.Rows
	columns []driver.Column
	// values is the only form in which the library gives a row.
	values []sqldriver.Value
	// close may be called again. The library would wait for ever if the first time had failed.
	close func() error
	// checked, if not nil, is the session to ask whether the server has cut the result short.
	checked *session
}

func newResult(ctx context.Context, rows sqldriver.Rows, columns []driver.Column) *result {
	return &result{
		ctx: ctx, rows: rows, columns: columns,
		values: make([]sqldriver.Value, len(columns)), close: sync.OnceValue(rows.Close),
	}
}

func (r *result) Columns() []driver.Column { return r.columns }

func (r *result) Next(cells *driver.Cells) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if err := r.rows.Next(r.values); err != nil {
		return r.end(err)
	}
	for i, cell := range r.values {
		switch v := cell.(type) {
		case nil:
			cells.Add(driver.Null, 0)
		case int64:
			cells.Add(driver.Int, v)
		case float64:
			cells.AddFloat(v)
		case float32: // the 0.1 that was meant, not 0.10000000149011612
			cells.AddAppended(driver.String, strconv.AppendFloat(cells.Text, float64(v), 'g', -1, 32))
		case []byte:
			switch column := &r.columns[i]; {
			case column.Kind == spec.Bytes:
				cells.AddText(driver.Bytes, v)
			case column.Zoned:
				cells.AddAppended(driver.String, appendInUTC(cells.Text, v, column.Offset))
			default:
				cells.AddText(driver.String, v)
			}
		default:
			cells.AddAppended(driver.String, fmt.Append(cells.Text, v))
		}
	}
	return nil
}

func (r *result) end(cause error) error {
	err := r.close()
	switch {
	case r.checked == nil || !errors.Is(cause, io.EOF):
		return cmp.Or(err, cause)
	case err != nil:
		return explain(err)
	}
	return cmp.Or(r.checked.checkLimits(r.ctx), io.EOF)
}

// appendInUTC appends a time at an offset. What is no time, such as a date of zeros, stays as it is.
func appendInUTC(dst, text []byte, offset int) []byte {
	if offset != 0 && len(text) >= len(time.DateTime) {
		if t, err := time.Parse(time.DateTime, string(text[:len(time.DateTime)])); err == nil {
			dst = t.Add(-time.Duration(offset)*time.Second).AppendFormat(dst, time.DateTime)
			text = text[len(time.DateTime):]
		}
	}
	return append(append(dst, text...), 'Z')
}
