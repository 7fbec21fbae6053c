package database

import (
	"context"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// seenTable holds the [sightings] of a dimension. It lies beside that, and is written in the same transaction and under
// the same lock. Its rows have a slot, a moment and a content. Every later release must read them.
//
// The slot of a single sighting is the hash of its key, and the moment its time. These are the other slots.
const (
	// latestSlot has one row, whose content is the greatest time of a sighting.
	latestSlot = iota
	// rosterSlot has a row for each page of the [roster], whose number is the moment.
	rosterSlot
	// snapshotSlot has a row for each time that many keys share, with those [members].
	snapshotSlot
	firstKeySlot
)

// seenPrefix starts the name of each such table.
const seenPrefix = "sluice_seen_"

var seenFields = []spec.Field{
	{Name: "slot", Type: spec.Type{Kind: spec.Int}}, {Name: "moment", Type: spec.Type{Kind: spec.Int}},
	{Name: "content", Type: spec.Type{Kind: spec.String}},
}

type seenTable struct {
	ctx     context.Context
	session driver.Session
	driver  driver.Driver
	name    driver.Name
	// store writes over a row with the same slot and moment, and erase deletes all those of a slot.
	store, erase *driver.Load
	// after finds the first moment of a slot that is after a given one.
	after *driver.Finder
}

func seenName(dimension driver.Name) driver.Name {
	name := seenPrefix + dimension.Table
	if len(name) > maxName {
		suffix := fmt.Sprintf("_%08x", uint32(xxhash.Sum64String(name)))
		name = strings.ToValidUTF8(name[:maxName-len(suffix)], "") + suffix
	}
	return driver.Name{Schema: dimension.Schema, Table: name}
}

func (c *Connection) seenDefinition(session driver.Session, name driver.Name) string {
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (slot %s NOT NULL, moment %[2]s NOT NULL, content %s, "+
		"PRIMARY KEY (slot, moment))", name.Quoted(c.driver.Quote),
		session.ColumnType(seenFields[0].Type, true), session.ColumnType(seenFields[2].Type, false))
}

// withSeenRemedy is the error of an account that cannot make the table.
func (c *Connection) withSeenRemedy(session driver.Session, name driver.Name, err error) error {
	return report.Errorf("scd2 needs table %s for the times of rows that change nothing, and cannot create it: %w; "+
		"grant that for one run, or have its owner run %s, and grant SELECT, INSERT, UPDATE and DELETE on it",
		report.Safe(name.String()), err, report.Safe(c.seenDefinition(session, name)))
}

// createSeen makes the table of a dimension, unless the catalogue has it.
func (c *Connection) createSeen(catalogue, session driver.Session, dimension driver.Name) (*driver.Table, error) {
	ctx, name := c.run.Context, seenName(dimension)
	table, err := catalogue.Describe(ctx, name)
	if table != nil || err != nil {
		return table, err
	}
	if err := session.Create(ctx, name, c.seenDefinition(session, name)); err != nil {
		return nil, c.withSeenRemedy(session, name, err)
	}
	return describe(ctx, catalogue, name)
}

// checkSeen is the preflight of openSeen.
func (w *Writer) checkSeen(session driver.Session, dimension driver.Name) error {
	if w.options.Versions == nil {
		return nil
	}
	name := seenName(dimension)
	table, err := session.Describe(w.run.Context, name)
	if table == nil && err == nil {
		needs := w.needsToCreate(name, driver.MaySelect, driver.MayUpdate, driver.MayDelete)
		if err = w.checkRights(session, needs); err != nil {
			err = w.withSeenRemedy(session, name, err)
		}
	} else if err == nil {
		columns := columnsFor(seenFields, table)
		err = w.checkRights(session, []driver.Need{
			{Right: driver.MaySelect, Table: name, Columns: columns},
			{Right: driver.MayUpdate, Table: name, Columns: columns},
			{Right: driver.MayDelete, Table: name},
			{Right: driver.MayInsert, Table: name, Columns: columns},
		})
	}
	return w.excuse("table "+name.String(), name.Table, false, err)
}

// openSeen comes once the dimension is locked. If that is empty, as after it was dropped, so is what it has seen.
func (w *Writer) openSeen(session driver.Session, dimension *driver.Table) (*seenTable, error) {
	table, err := w.createSeen(session, session, dimension.Home)
	if err != nil {
		return nil, err
	}
	s := &seenTable{ctx: w.run.Context, session: session, driver: w.driver, name: table.Name}
	places, err := match(seenFields, table.Columns, "rename the table, so that scd2 can make its own")
	if err != nil {
		return nil, s.failed(err)
	} else if table.Unsafe != "" {
		return nil, s.failed(report.Errorf("%s", report.Safe(table.Unsafe)))
	}
	columns := []*driver.Column{&table.Columns[places[0]], &table.Columns[places[1]], &table.Columns[places[2]]}
	s.store = &driver.Load{Table: table, Columns: columns, Keys: []int{0, 1}, Once: true, BatchSize: defaultBatchSize}
	s.erase = newWrite(s.store, columns, []int{0}, []int{0}).load
	s.erase.Action = driver.Delete
	s.after = &driver.Finder{
		Load: s.store, Keys: []int{0}, From: columns[1], To: columns[1], At: 1, Shown: columns[1:2], Indexed: true,
	}
	if dimension.Indirect { // it may hide rows
		return s, nil
	}
	rows, err := driver.Ask(s.ctx, session, "SELECT 1 FROM "+dimension.Quoted(w.driver.Quote)+" LIMIT 1")
	if len(rows) == 0 && err == nil {
		err = session.Exec(s.ctx, "DELETE FROM "+s.name.Quoted(w.driver.Quote))
	}
	return s, s.failed(err)
}

func (s *seenTable) failed(err error) error {
	if err == nil {
		return nil
	}
	return report.Errorf("table %s: %w", report.Safe(s.name.String()), err)
}

func (s *seenTable) damaged() error {
	return s.failed(report.Errorf("it is damaged; restore it together with its dimension, or empty both and load again"))
}

// list returns one column of the rows of a slot, or of one of them, in the order of their moments.
func (s *seenTable) list(column string, slot int64, moment ...int64) (texts []string, err error) {
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE slot = %d", column, s.name.Quoted(s.driver.Quote), slot)
	for _, at := range moment {
		sql += fmt.Sprintf(" AND moment = %d", at)
	}
	rows, err := driver.Ask(s.ctx, s.session, sql+" ORDER BY moment")
	for _, row := range rows {
		texts = append(texts, row[0])
	}
	return texts, s.failed(err)
}

// seenValues returns those of a row. An empty content is null.
func seenValues(slot, moment int64, content string) []driver.Value {
	values := []driver.Value{driver.Whole(driver.Int, slot), driver.Whole(driver.Int, moment), {Text: content}}
	if content != "" {
		values[2].Kind = driver.String
	}
	return values
}

func (s *seenTable) row(load *driver.Load, slot, moment int64, content string) driver.Row {
	values := seenValues(slot, moment, content)[:len(load.Columns)]
	return driver.Row{Values: values, Encoded: s.driver.Encode(nil, load, values)}
}

func (s *seenTable) write(load *driver.Load, rows ...driver.Row) error {
	if len(rows) == 0 {
		return nil
	}
	return s.failed(s.session.Load(s.ctx, load, rows, func(_ *driver.Row, refusal *driver.Refusal) error {
		if refusal.Code == driver.Dropped { // there was nothing to erase
			return nil
		}
		return report.Errorf("it has refused a row: %s", refusal.Message)
	}))
}

func (s *seenTable) put(slot, moment int64, content string) error {
	return s.write(s.store, s.row(s.store, slot, moment, content))
}
