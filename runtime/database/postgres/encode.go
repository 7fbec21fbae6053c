package postgres

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/value"
)

// The server counts time from 2000-01-01.
const (
	epochDays   = 10_957
	epochMicros = epochDays * 24 * 60 * 60 * driver.Second
)

const nullLength = math.MaxUint32

var wire = binary.BigEndian

// encode appends a row of binary COPY: the number of cells, and then the length and the bytes of each.
func encode(dst []byte, load *driver.Load, row []driver.Value) []byte {
	dst = wire.AppendUint16(dst, uint16(len(row)))
	for k := range row {
		v := &row[k]
		if v.Kind == driver.Null {
			dst = wire.AppendUint32(dst, nullLength)
			continue
		}
		form := load.Columns[k].Wire
		if v.Kind == driver.Bytes { // as is a copy of a cell of any type
			form = byteaOID
		}
		switch form {
		case boolOID:
			dst = append(dst, 0, 0, 0, 1, byte(v.Int()))
		case int2OID:
			dst = wire.AppendUint16(append(dst, 0, 0, 0, 2), uint16(v.Int()))
		case int4OID:
			dst = append32(dst, uint32(v.Int()))
		case float4OID:
			dst = append32(dst, math.Float32bits(float32(v.Float())))
		case dateOID:
			dst = append32(dst, uint32(v.Int()-epochDays))
		case int8OID, float8OID:
			dst = append64(dst, v.Number.Lo)
		case timestampOID, timestamptzOID:
			dst = append64(dst, uint64(v.Int()-epochMicros))
		case numericOID:
			dst = appendNumeric(dst, v.Number, int(v.Scale))
		default:
			dst = append(wire.AppendUint32(dst, uint32(len(v.Text))), v.Text...)
		}
	}
	return dst
}

func append32(dst []byte, v uint32) []byte { return wire.AppendUint64(dst, 4<<32|uint64(v)) }

func append64(dst []byte, v uint64) []byte { return wire.AppendUint64(wire.AppendUint32(dst, 8), v) }

// appendNumeric appends a decimal as digits of base 10,000, one of which starts at the point.
func appendNumeric(dst []byte, v value.Int128, scale int) []byte {
	const base, negative = 10_000, 0x4000
	var sign uint16
	if v.Hi < 0 {
		sign, v = negative, value.Neg128(v)
	}
	hi, lo := uint64(v.Hi), v.Lo
	var digits [11]uint16 // the lowest first
	n := 0
	if part := scale % 4; part > 0 {
		unit := [...]uint64{1, 10, 100, 1000}[part]
		var rest uint64
		hi, lo, rest = divide(hi, lo, unit)
		digits[0], n = uint16(rest*(base/unit)), 1
	}
	for ; hi != 0; n++ {
		var rest uint64
		hi, lo, rest = divide(hi, lo, base)
		digits[n] = uint16(rest)
	}
	for ; lo != 0; n++ {
		lo, digits[n] = lo/base, uint16(lo%base)
	}
	weight := n - 1 - (scale+3)/4
	dst = wire.AppendUint32(dst, uint32(8+2*n))
	dst = wire.AppendUint64(dst, uint64(n)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(scale))
	for n--; n >= 0; n-- {
		dst = wire.AppendUint16(dst, digits[n])
	}
	return dst
}

func divide(hi, lo, by uint64) (quotientHi, quotientLo, rest uint64) {
	if hi == 0 {
		return 0, lo / by, lo % by
	}
	quotientLo, rest = bits.Div64(hi%by, lo, by)
	return hi / by, quotientLo, rest
}

// cell returns a cell of an encoded row, with its length.
func cell(row []byte, k int) []byte {
	row = row[2:]
	for range k {
		row = row[cellSize(row):]
	}
	return row[:cellSize(row)]
}

func cellSize(row []byte) int {
	if size := wire.Uint32(row); size != nullLength {
		return 4 + int(size)
	}
	return 4
}

// splitRows finds the rows that encode has appended one after another.
func splitRows(data []byte) (rows []driver.Row) {
	for len(data) > 0 {
		size := 2
		for range wire.Uint16(data) {
			size += cellSize(data[size:])
		}
		rows, data = append(rows, driver.Row{Encoded: data[:size]}), data[size:]
	}
	return rows
}

// messageBytes is the size at which a message takes no further row. The server reads each whole before it begins.
const messageBytes = 64 << 10

var (
	copyHeader  = []byte("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00")
	copyTrailer = []byte{0xff, 0xff}
)

// copyFrom runs statements of which the last is a COPY. It hands them and all the rows to the system in one call, which
// the library's CopyFrom does not, so the server never waits for this process to be scheduled.
func (s *session) copyFrom(ctx context.Context, sql string, rows []driver.Row) (taken int64, err error) {
	request := copyRequest(sql, rows)
	// The server may have much to say before it has read everything.
	answer := make(chan error, 1)
	go func() { answer <- s.await(ctx, &taken) }()
	stop := context.AfterFunc(ctx, func() { _ = s.conn.Conn().Close() })
	defer stop()
	_, err = request.WriteTo(s.conn.Conn())
	err = cmp.Or(<-answer, err)
	return taken, err
}

// await reads until the server is ready again, and returns its error if it had one. It notes the count of rows of the
// last statement.
func (s *session) await(ctx context.Context, count *int64) (refusal error) {
	for {
		switch message, err := s.conn.ReceiveMessage(ctx); message := message.(type) {
		case nil:
			_ = s.conn.Conn().Close() // so that no write waits for ever
			return err
		case *pgproto3.CommandComplete:
			*count = pgconn.NewCommandTag(string(message.CommandTag)).RowsAffected()
		case *pgproto3.ErrorResponse:
			refusal = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.ReadyForQuery:
			return refusal
		}
	}
}

// copyRequest returns the messages of a COPY. It copies no row.
func copyRequest(sql string, rows []driver.Row) net.Buffers {
	const query, data, done = 'Q', 'd', 'c'
	request := net.Buffers{header(query, len(sql)+1), append([]byte(sql), 0), header(data, len(copyHeader)), copyHeader}
	for len(rows) > 0 {
		at, size := len(request), 0
		request = append(request, nil)
		for ; len(rows) > 0 && size < messageBytes; rows = rows[1:] {
			row, last := rows[0].Encoded, &request[len(request)-1]
			if end := len(*last); end < cap(*last) && &(*last)[:end+1][end] == &row[0] {
				*last = (*last)[:end+len(row)] // most rows lie right behind the one before
			} else {
				request = append(request, row)
			}
			size += len(row)
		}
		request[at] = header(data, size)
	}
	return append(request, header(data, len(copyTrailer)), copyTrailer, header(done, 0))
}

func header(kind byte, size int) []byte { return wire.AppendUint32([]byte{kind}, uint32(4+size)) }
