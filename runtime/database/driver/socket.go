package driver

import (
	"bufio"
	"context"
	"net"
)

// Dial connects to a server.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// A server sends a long result in pieces of a few kilobytes. Waking this process for each costs both sides more than
// the bytes do. So once gatherAfter bytes have come without a pause, a read waits for gatherBytes, or for a pause.
const (
	gatherAfter = 1 << 20
	gatherBytes = 64 << 10
	pauseMillis = 2
)

// Gathering makes the connections of a Dial read in large pieces.
func Gathering(dial Dial) Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if tcp, ok := conn.(*net.TCPConn); ok {
			return bufferedConn{tcp, bufio.NewReaderSize(&gatherer{conn: tcp}, 2*gatherBytes)}, err
		}
		return conn, err
	}
}

// bufferedConn embeds the very type of its connection, so that [net.Buffers] are still written in one call.
type bufferedConn struct {
	*net.TCPConn
	buffer *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.buffer.Read(p) }

type gatherer struct {
	conn *net.TCPConn
	// streak counts the bytes since the latest pause.
	streak int
	// raised says that the system tells of no fewer than gatherBytes.
	raised bool
}

func (g *gatherer) Read(p []byte) (int, error) {
	if g.streak >= gatherAfter && !g.gather() {
		g.streak = 0
	}
	n, err := g.conn.Read(p)
	g.streak = min(g.streak+n, gatherAfter)
	return n, err
}
