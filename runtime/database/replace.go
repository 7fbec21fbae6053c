package database

import (
	"errors"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// tablesReplacedLater returns the tables that later steps replace whole, in the same transaction. This step's
// deletions may reach into those.
func (w *Writer) tablesReplacedLater(session driver.Session) (allowed []driver.Name, err error) {
	for _, later := range w.writers {
		whole := later.options.Mode == spec.Replace && later.where == nil
		if w.options.Mode != spec.Replace || !whole || later.opened || later.spool != nil {
			continue
		}
		for _, key := range later.router.known() {
			table, err := session.Describe(w.run.Context, later.router.nameOf(key))
			if err != nil {
				return nil, err
			}
			if table != nil {
				allowed = append(allowed, table.Home)
			}
		}
	}
	return allowed, nil
}

// empty uses DELETE, so that others go on seeing the old rows until the commit.
func (w *Writer) empty(session driver.Session, t *target, allowed []driver.Name) error {
	table := t.load.Table
	if err := w.run.Publisher.Claim(w.step, w.destination(table.Home)); err != nil {
		return err
	}
	err := w.sparingEarlier(session, table.Home, func() error {
		return session.Empty(w.run.Context, table, t.replaced, allowed)
	})
	reach, ok := errors.AsType[driver.Overreach](err)
	if ok && table.Schema == "" && reach.Other.Schema == table.Home.Schema {
		err = driver.Overreach{Other: driver.Name{Table: reach.Other.Table}}
	}
	if err == nil && table.Opaque() {
		var left bool
		left, err = w.hasRows(session, t)
		if left {
			err = report.Errorf("a trigger, a rule or row security has kept some of its rows from being deleted")
		}
	}
	if err != nil {
		return report.Errorf("cannot empty table %s: %w", report.Safe(table.String()), err)
	}
	return nil
}

// destination returns what the step replaces of a table.
func (w *Writer) destination(table driver.Name) engine.Destination {
	address := w.settings.User + "@" + w.settings.URL + "\x00"
	d := engine.Destination{Key: address + w.part(table), Name: "table " + w.part(table) + " with mode replace"}
	if w.where != nil {
		d.Range, d.Whole = bounds(w.where), address+table.String()
	}
	return d
}

// sparingEarlier fails if a deletion takes rows out of what an earlier step has replaced of the same table.
func (w *Writer) sparingEarlier(session driver.Session, table driver.Name, deletion func() error) error {
	for _, earlier := range w.writers {
		if earlier == w || earlier.options.Mode != spec.Replace {
			continue
		}
		for _, t := range earlier.targets {
			if t.rows > 0 && t.load.Table.Home == table {
				deletion = earlier.guard(session, t, deletion)
			}
		}
	}
	return deletion()
}

func (w *Writer) guard(session driver.Session, t *target, deletion func() error) func() error {
	return func() error {
		before, err := session.Count(w.run.Context, t.load.Table, t.replaced)
		if err != nil {
			return err
		}
		if err := deletion(); err != nil {
			return err
		}
		after, err := session.Count(w.run.Context, t.load.Table, t.replaced)
		if err == nil && after < before {
			return report.Errorf("that would delete rows which step %q has just written; "+
				"give the two steps ranges that do not overlap, or merge their rows with from",
				report.Safe(w.run.Step(w.step).Name))
		}
		return err
	}
}

// part names what the step replaces of a table.
func (w *Writer) part(table driver.Name) string {
	if w.where == nil {
		return table.String()
	}
	return table.String() + " where " + w.whereText
}

func (c *Connection) hasRows(session driver.Session, t *target) (bool, error) {
	if t.replaced != nil {
		rows, err := session.Count(c.run.Context, t.load.Table, t.replaced)
		return rows > 0, err
	}
	rows, err := driver.Ask(c.run.Context, session, "SELECT 1 FROM "+t.load.Table.Quoted(c.driver.Quote)+" LIMIT 1")
	return rows != nil, err
}

// checkReplaced looks at what the step's tables hold now that it has written them.
func (w *Writer) checkReplaced(session driver.Session) (err error) {
	for _, key := range w.router.known() {
		t := w.targets[key]
		table, filled := t.load.Table, t.rows > 0
		name := report.Safe(w.part(table.Name))
		// Others could write between the commits. Where they can write at any time, their keys may keep rows out.
		shared := w.commitSize > 0 || w.driver.RowLocks && t.clashed
		switch {
		case table.Opaque() && !w.options.AllowEmpty:
			filled, err = w.hasRows(session, t)
		case !table.Opaque() && shared:
			err = w.checkAlone(session, t)
		}
		switch {
		case err != nil:
			return report.Errorf("table %s: %w", name, err)
		case filled || w.options.AllowEmpty:
		case t.rows > 0:
			return engine.InputErrorf("", 0, "table %s has kept none of the rows that were to replace its own; "+
				"to let it be emptied, set allow_empty", name)
		default:
			return engine.InputErrorf("", 0,
				"there is no row to replace those of table %s; to let it be emptied, set allow_empty", name)
		}
	}
	return nil
}

func (w *Writer) checkAlone(session driver.Session, t *target) error {
	rows, err := session.Count(w.run.Context, t.load.Table, t.replaced)
	if err == nil && rows != t.rows {
		return report.Errorf("another session has written it during the run: it has %d rows, "+
			"and the step gave it %d; run again", rows, t.rows)
	}
	return err
}
