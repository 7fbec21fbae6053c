package database

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
)

// The readers of a connection that the run does not write hand one read-only session on, so that the tables which they
// read agree with each other.

// takeSnapshot returns the session of the reader before, or else the first.
func (r *Reader) takeSnapshot(ctx context.Context) (driver.Session, error) {
	r.unread = slices.DeleteFunc(r.unread, func(other *Reader) bool { return other == r })
	if session := r.snapshot; session != nil {
		r.snapshot = nil
		return session, nil
	}
	for _, later := range r.unread { // a lock must be older than the moment that they will see
		if err := later.holdTables(); err != nil {
			return nil, err
		}
	}
	r.run.Cleanup(r.closeSnapshot)
	settings := r.settings
	settings.Snapshot = true
	return r.beginWith(ctx, r.step, settings)
}

// leaveSnapshot keeps the reader's session if another can use it. It must not stand in the way of the run's own
// writes, as a reader of a SQLite file would.
func (r *Reader) leaveSnapshot() {
	hinders := r.driver.Local && slices.ContainsFunc(writersOf(r.run), func(w *Writer) bool { return w.driver.Local })
	r.snapshot, r.own = r.own, nil
	if !r.ended || len(r.unread) == 0 || hinders {
		r.closeSnapshot()
	}
}

func (c *Connection) closeSnapshot() {
	if c.snapshot != nil {
		c.snapshot.Close()
		c.snapshot = nil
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
