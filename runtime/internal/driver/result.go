package driver

import (
	"cmp"
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"

	"github.com/sluice-etl/sluice/runtime/value"
)

// NewResult spells the rows of a library that follows package database/sql/driver. It closes them at their end.
func NewResult(ctx context.Context, rows sqldriver.Rows, columns []Column) Result {
	n := len(columns)
	return &result{ctx: ctx, rows: rows, columns: columns, values: make([]sqldriver.Value, n), cells: make([][]byte, n), text: []byte{}}
}

type result struct {
	ctx     context.Context
	rows    sqldriver.Rows
	columns []Column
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
			if r.columns[i].Packed {
				r.text = new(big.Int).SetBytes(v).Append(r.text, 10)
			} else {
				r.text = append(r.text, v...)
			}
		case int64:
			r.text = value.AppendInt(r.text, v)
		case float32:
			r.text = strconv.AppendFloat(r.text, float64(v), 'g', -1, 32)
		case float64:
			r.text = value.AppendFloat(r.text, v)
		default:
			r.text = fmt.Append(r.text, v)
		}
		if r.columns[i].Zoned {
			r.text = append(r.text, 'Z')
		}
		r.cells[i] = r.text[start:]
	}
	return r.cells, nil
}

// Ask returns all the rows of a small query, in which a null is empty.
func Ask(ctx context.Context, s Session, sql string, args ...string) (rows [][]string, err error) {
	values := make([]Value, len(args))
	for i, arg := range args {
		values[i] = Value{Kind: String, Text: arg}
	}
	result, err := s.Query(ctx, sql, values)
	for err == nil {
		var cells [][]byte
		if cells, err = result.Next(); err == nil {
			row := make([]string, len(cells))
			for i, cell := range cells {
				row[i] = string(cell)
			}
			rows = append(rows, row)
		}
	}
	if errors.Is(err, io.EOF) {
		return rows, nil
	}
	return nil, err
}
