package postgres

import (
	"cmp"
	"context"
	"io"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// parameterTypes leaves the type of a string to the server, which infers it from the query.
var parameterTypes = [...]uint32{
	driver.Int: int8OID, driver.Float: float8OID, driver.Decimal: numericOID,
	driver.Bool: boolOID, driver.Date: dateOID, driver.Timestamp: timestamptzOID, driver.Bytes: byteaOID,
}

const binaryFormat = 1

// start sends one statement with parameters.
func (s *session) start(ctx context.Context, query driver.Query) (*pgconn.ResultReader, error) {
	if err := s.endJournal(ctx); err != nil {
		return nil, err
	}
	params, types := make([][]byte, len(query.Args)), make([]uint32, len(query.Args))
	for i, arg := range query.Args {
		if arg.Kind != driver.Null {
			params[i], types[i] = arg.AppendText([]byte{}, s.settings.Zone), parameterTypes[arg.Kind]
		}
	}
	if err := s.flush(ctx); err != nil {
		return nil, err
	}
	if query.Typed == nil {
		return s.conn.ExecParams(ctx, query.SQL, params, types, nil, nil), nil
	}
	// The form of each column must be chosen before the statement runs, so its type is asked for first.
	statement, err := s.conn.Prepare(ctx, "", query.SQL, types)
	if err != nil {
		return nil, explain(err)
	}
	formats := make([]int16, len(statement.Fields))
	for i, typed := range query.Typed(columnsOf(statement.Fields)) {
		if typed && decoders[statement.Fields[i].DataTypeOID] != nil {
			formats[i] = binaryFormat
		}
	}
	return s.conn.ExecPrepared(ctx, "", params, nil, formats), nil
}

func columnsOf(fields []pgconn.FieldDescription) (columns []driver.Column) {
	for _, field := range fields {
		columns = append(columns, newColumn(field.Name, field.DataTypeOID, int(field.TypeModifier)))
	}
	return columns
}

func (s *session) Query(ctx context.Context, query driver.Query) (driver.Result, error) {
	reader, err := s.start(ctx, query)
	if err != nil {
		return nil, err
	}
	return resultOf(reader)
}

func resultOf(reader *pgconn.ResultReader) (driver.Result, error) {
	fields := reader.FieldDescriptions()
	if len(fields) == 0 {
		if _, err := reader.Close(); err != nil {
			return nil, explain(err)
		}
		return nil, report.Errorf("the statement gives no columns")
	}
	r := &result{reader: reader, columns: columnsOf(fields), decoders: make([]decoder, len(fields))}
	for i, field := range fields {
		if field.Format == binaryFormat {
			r.decoders[i] = decoders[field.DataTypeOID]
		}
	}
	return r, nil
}

type result struct {
	reader  *pgconn.ResultReader
	columns []driver.Column
	// decoders has nil for a column that comes as text.
	decoders []decoder
}

func (r *result) Columns() []driver.Column { return r.columns }

var errMalformed = report.Errorf("the server has sent a malformed row")

func (r *result) Next(cells *driver.Cells) error {
	if !r.reader.NextRow() {
		_, err := r.reader.Close()
		return cmp.Or(explain(err), io.EOF)
	}
	row := r.reader.Values()
	if len(row) != len(r.decoders) {
		return errMalformed
	}
	for i, decode := range r.decoders {
		switch data := row[i]; {
		case data == nil:
			cells.Add(driver.Null, 0)
		case decode == nil:
			cells.AddText(driver.String, data)
		case !decode(cells, data):
			return errMalformed
		}
	}
	return nil
}
