package database

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// outline returns the name of the step's tables, with a star for what only a run knows.
func (w *Writer) outline() string {
	if w.run.Known(w.options.Table) != nil {
		return w.run.Outline(w.options.Table)
	}
	return w.router.nameOf("*").Table
}

// preflight checks the step's tables as Open does, and asks whether the account may do what the mode would.
func (w *Writer) preflight() error {
	o := w.options
	if o.Create {
		w.run.Expect(engine.Product{Database: w.address(), Table: w.outline()})
	}
	name := w.router.nameOf("*")
	return w.look(w.step, func(session driver.Session) error {
		if err := w.run.Known(append([]string{o.Schema, o.Table}, o.Only...)...); err != nil {
			return err
		}
		if w.router.known() == nil {
			return engine.Uncheckedf("the tables %s, since the rows choose them", name)
		}
		var problems []error
		for _, key := range w.router.known() {
			problems = append(problems, w.checkTable(session, key))
		}
		return errors.Join(problems...)
	}, func() error {
		if o.Create {
			return nil
		}
		return w.excuse("table "+name.String(), name.Table, true, report.Errorf("%s", noTable(name).problem))
	})
}

func (w *Writer) checkTable(session driver.Session, key string) error {
	name := w.router.nameOf(key)
	excuse := func(err error) error { return w.excuse("table "+name.String(), name.Table, !w.options.Create, err) }
	table, err := session.Describe(w.run.Context, name)
	switch {
	case err != nil:
		return excuse(report.Errorf("table %s: %w", name, err))
	case table == nil && w.options.Create:
		return w.checkCreation(session, name)
	case table == nil:
		return excuse(report.Errorf("%s", noTable(name).problem))
	}
	_, err = w.findKnown(&dry{Session: session}, key)
	return errors.Join(excuse(err), excuse(w.checkRights(session, w.needs(table))), w.checkDeletion(session, table))
}

func (c *Connection) needsToCreate(name driver.Name) []driver.Need {
	needs := []driver.Need{{Right: driver.MayCreate, Table: name}}
	if c.driver.RowLocks { // there, an account has no right on a table just for having made it
		needs = append(needs, driver.Need{Right: driver.MayInsert, Table: name})
	}
	return needs
}

func (w *Writer) checkCreation(session driver.Session, name driver.Name) error {
	err := w.checkRights(session, w.needsToCreate(name))
	if err == nil {
		err = w.create(unmade{session}, name)
	}
	if err == nil {
		return nil
	}
	awaited := w.run.Preflight.Awaits("table "+name.String(), func(made engine.Product) bool {
		return made.Database == w.address() && name.Schema != "" && mentions(made.SQL, name.Schema)
	})
	return w.excuse("table "+name.String(), name.Table, false, cmp.Or(awaited, err))
}

// unmade is a session that only pretends to make a table.
type unmade struct{ driver.Session }

func (unmade) Create(context.Context, driver.Name, string) error { return nil }

// needs returns the rights that the step's mode takes on a table.
func (w *Writer) needs(table *driver.Table) (needs []driver.Need) {
	o, mode := w.options, w.options.Mode
	var keyFields, otherFields, boundFields []spec.Field
	for k, field := range slices.Concat(o.Fields, w.versionBounds()) {
		if slices.Contains(o.Keys, k) {
			keyFields = append(keyFields, field)
		} else {
			otherFields = append(otherFields, field)
		}
	}
	for _, bound := range o.Where {
		boundFields = append(boundFields, o.Fields[bound.Field])
	}
	keys, others := columnsFor(keyFields, table), columnsFor(otherFields, table)
	all, read := slices.Concat(keys, others), columnsFor(slices.Concat(boundFields, o.Returning), table)
	need := func(right driver.Right, columns []string) {
		needs = append(needs, driver.Need{Right: right, Table: table.Name, Columns: columns})
	}

	if mode.Adds() {
		need(driver.MayInsert, all)
		for _, column := range table.Columns {
			if column.Sequence != nil && !slices.Contains(all, column.Name) {
				needs = append(needs, driver.Need{Right: driver.MayUse, Table: table.Name, Sequence: column.Sequence})
			}
		}
	}
	if mode.ByKeys() {
		read = append(read, all...)
	}
	if read != nil || mode == spec.Replace && (table.Opaque() || w.commitSize > 0) {
		need(driver.MaySelect, read)
	}
	switch {
	case mode == spec.Replace || mode == spec.Delete:
		need(driver.MayDelete, nil)
	case mode == spec.SCD2 && !w.driver.RowLocks: // its lock takes the right on the whole table
		need(driver.MayUpdate, nil)
	case mode == spec.Upsert && w.driver.RowLocks && keys != nil: // its statement also sets the first key
		need(driver.MayUpdate, append(others, keys[0]))
	case mode.ByKeys() && others != nil:
		need(driver.MayUpdate, others)
	}
	return needs
}

// columnsFor returns the names of the columns of some fields. It leaves out those for which binding has failed.
func columnsFor(fields []spec.Field, table *driver.Table) (names []string) {
	for _, field := range fields {
		if places, err := match([]spec.Field{field}, table.Columns, ""); err == nil {
			if column := table.Columns[places[0]]; !column.Generated && !slices.Contains(names, column.Name) {
				names = append(names, column.Name)
			}
		}
	}
	return names
}

func (c *Connection) checkRights(session driver.Session, needs []driver.Need) error {
	var lacking []string
	for _, need := range needs {
		allowed, err := session.Allows(c.run.Context, need)
		switch {
		case err != nil:
			return report.Errorf("table %s: %w", need.Table, err)
		case !allowed && need.Sequence != nil:
			lacking = append(lacking, string(need.Right)+" on its sequence "+need.Sequence.Name)
		case !allowed:
			lacking = append(lacking, string(need.Right))
		}
	}
	if lacking == nil {
		return nil
	}
	return report.Errorf("table %s: the account lacks %s; grant that, or use another account", needs[0].Table,
		strings.Join(lacking, " and "))
}

// checkDeletion speaks up where the rows of a table decide whether it can be emptied.
func (w *Writer) checkDeletion(session driver.Session, table *driver.Table) error {
	if w.options.Mode != spec.Replace { // in the mode delete, they refuse single rows
		return nil
	}
	catalogue, err := session.Catalogue(w.run.Context)
	if err != nil {
		return report.Errorf("table %s: %w", table.Name, err)
	}
	referred := slices.ContainsFunc(catalogue.Keys, func(key driver.ForeignKey) bool {
		return key.Parent.Table == table.Home.Table && (w.driver.Local || key.Parent == table.Home)
	})
	if referred || table.Opaque() {
		return engine.Uncheckedf("what foreign keys and triggers would make of deleting from table %s", table.Name)
	}
	return nil
}
