package database

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
)

// The reads of a connection must agree with each other. So they hand one read-only session on, unless they run in the
// run's transaction, which then keeps to one moment itself.

// readsInTransaction reports whether the reads run in the run's transaction. They must if one is to see its writes. On
// a server, several that need not are kept out of it, since keeping to one moment makes its writes clash with others'.
func (c *Connection) readsInTransaction() bool {
	afterWrites := slices.ContainsFunc(c.readers, func(r *Reader) bool { return r.options.AfterWrites })
	return c.written() && (afterWrites || c.driver.Local || len(c.readers) == 1)
}

// takeSnapshot returns the session of the reader before, or else the first.
func (r *Reader) takeSnapshot(ctx context.Context) (driver.Session, error) {
	session, rest := r.snapshot, r.unfinished
	r.snapshot, r.unfinished = nil, nil
	if session == nil {
		r.run.Cleanup(r.closeSnapshot)
		settings := r.settings
		settings.Snapshot = true
		return r.beginWith(ctx, r.step, settings)
	}
	// A server cannot be told to stop without ending the session. If an error has harmed that, the next query says so.
	for more := rest != nil && !r.driver.Local; more; {
		_, err := rest.Next()
		more = err == nil
	}
	return session, nil
}

// leaveSnapshot keeps the reader's session if another can use it. That of a file must not stand in the way of the run's
// own writes, whose lock keeps the file as it is anyway.
func (r *Reader) leaveSnapshot() {
	r.snapshot, r.unfinished, r.own = r.own, r.result, nil
	if r.started == len(r.readers) || r.driver.Local && slices.ContainsFunc(r.peers(), (*Connection).written) {
		r.closeSnapshot()
	}
}

func (c *Connection) closeSnapshot() {
	if c.snapshot != nil {
		c.snapshot.Close()
		c.snapshot, c.unfinished = nil, nil
	}
}

// queryError is the error of a run whose query has failed.
func (r *Reader) queryError(err error) error {
	const readOnly = "25006)" // the SQLSTATE, as both kinds of server end it
	if r.own != nil && strings.Contains(err.Error(), readOnly) {
		return engine.InputErrorf(r.source, 0, "%v; a query may only read, so make changes in a sql action", err)
	}
	return engine.InputErrorf(r.source, 0, "%v", err)
}
