package driver

import (
	"cmp"
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// NewResult gives as text the rows of a library that follows package database/sql/driver. It closes them at their end.
// Typed says that the library gives a []byte for nothing but bytes.
func NewResult(ctx context.Context, rows sqldriver.Rows, columns []Column, typed bool) Result {
	return &result{
		ctx: ctx, rows: rows, columns: columns, typed: typed,
		values: make([]sqldriver.Value, len(columns)), cells: make([][]byte, len(columns)), text: []byte{},
	}
}

type result struct {
	ctx     context.Context
	rows    sqldriver.Rows
	columns []Column
	typed   bool
	values  []sqldriver.Value
	cells   [][]byte
	text    []byte
}

func (r *result) Columns() []Column { return r.columns }

func (r *result) Next() ([][]byte, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	if err := r.rows.Next(r.values); err != nil {
		return nil, cmp.Or(r.rows.Close(), err)
	}
	r.text = r.text[:0]
	for i, cell := range r.values {
		start := len(r.text)
		switch v := cell.(type) {
		case nil:
			r.cells[i] = nil
			continue
		case string:
			r.text = append(r.text, v...)
		case []byte:
			r.text = append(r.text, v...)
		case int64:
			r.text = value.AppendInt(r.text, v)
		case float32:
			r.text = strconv.AppendFloat(r.text, float64(v), 'g', -1, 32)
		case float64:
			r.text = value.AppendFloat(r.text, v)
		default:
			r.text = fmt.Append(r.text, v)
		}
		if column := &r.columns[i]; column.Zoned {
			moveToUTC(r.text[start:], column.Offset)
			r.text = append(r.text, 'Z')
		}
		r.cells[i] = r.text[start:]
	}
	return r.cells, nil
}

func (r *result) Stored(column int) spec.Kind {
	switch r.values[column].(type) {
	case int64:
		return spec.Int
	case float32, float64:
		return spec.Float
	case []byte:
		if r.typed || r.columns[column].Kind == spec.Bytes {
			return spec.Bytes
		}
	}
	return spec.String
}

// CloseOnce makes it safe to close rows again. SQLite's library would free them twice, and MySQL's would wait for ever
// if the first time had failed.
func CloseOnce(rows sqldriver.Rows) sqldriver.Rows {
	return closedOnce{rows, sync.OnceValue(rows.Close)}
}

type closedOnce struct {
	sqldriver.Rows
	close func() error
}

func (r closedOnce) Close() error { return r.close() }

// moveToUTC rewrites a time at an offset in place. What is no time, such as a date of zeros, stays as it is.
func moveToUTC(text []byte, offset int) {
	if offset == 0 || len(text) < len(time.DateTime) {
		return
	}
	if t, err := time.Parse(time.DateTime, string(text[:len(time.DateTime)])); err == nil {
		t.Add(-time.Duration(offset)*time.Second).AppendFormat(text[:0], time.DateTime)
	}
}

// Ask returns all the rows of a small query, in which a null is empty.
func Ask(ctx context.Context, s Session, sql string, args ...string) ([][]string, error) {
	return Collect(s.Query(ctx, sql, Strings(args)))
}

// Strings makes a value of each text.
func Strings(texts []string) (values []Value) {
	for _, text := range texts {
		values = append(values, Value{Kind: String, Text: text})
	}
	return values
}

// Collect takes what [Session.Query] returns, and gives what [Ask] does.
func Collect(result Result, err error) ([][]string, error) {
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for {
		cells, err := result.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = string(cell)
		}
		rows = append(rows, row)
	}
}

// Number reads a cell that is a whole number. A null is 0.
func Number(cell string) int64 {
	n, _ := strconv.ParseInt(cell, 10, 64)
	return n
}

// Second is a second, as timestamps count.
const Second = 1_000_000

// Whole returns a value of a kind that is counted in an int64.
func Whole(kind Kind, v int64) Value { return Value{Kind: kind, Number: value.Widen(v)} }

// FloatValue returns a float.
func FloatValue(v float64) Value { return Whole(Float, int64(math.Float64bits(v))) }

// Int returns an int, a bool, a date or a timestamp.
func (v *Value) Int() int64 { return int64(v.Number.Lo) }

// Float returns a float.
func (v *Value) Float() float64 { return math.Float64frombits(v.Number.Lo) }

// AppendText appends the default text of a value. A null has none.
func (v *Value) AppendText(dst []byte, zone *value.Zone) []byte {
	switch v.Kind {
	case Int:
		return value.AppendInt(dst, v.Int())
	case Float:
		return value.AppendFloat(dst, v.Float())
	case Decimal:
		return value.AppendWide(dst, v.Number, int(v.Scale))
	case Bool:
		return value.AppendBool(dst, v.Int() != 0)
	case Date:
		return value.AppendDate(dst, v.Int())
	case Timestamp:
		return value.AppendTimestamp(dst, v.Int(), zone)
	case Bytes:
		return value.AppendBytes(dst, v.Text)
	default:
		return append(dst, v.Text...)
	}
}
