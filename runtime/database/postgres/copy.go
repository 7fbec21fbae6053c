package postgres

import (
	"cmp"
	"context"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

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
