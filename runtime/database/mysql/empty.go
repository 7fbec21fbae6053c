package mysql

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Lock keeps out other runs, and locks the rows that the table has. No lock keeps a new row out of a transaction's
// table, so it counts them, and Empty fails if there are more.
func (s *session) Lock(ctx context.Context, t *driver.Table) (err error) {
	if err := s.excludeOtherRuns(ctx, t); err != nil {
		return err
	}
	s.locked[t.Home], err = s.lockRows(ctx, t.Home)
	return err
}

// lockRows returns their number. An account that may not read them deletes them instead, and takes that back.
func (s *session) lockRows(ctx context.Context, name driver.Name) (count int64, err error) {
	rows, err := s.ask(ctx, "SELECT count(*) FROM "+name.Quoted(quote)+" FOR UPDATE")
	switch {
	case err == nil:
		return driver.Number(rows[0][0]), nil
	case errorNumber(err) != denied:
		return 0, err
	}
	err = s.tryAndUndo(ctx, "sluice_count", func() (err error) {
		count, err = s.exec(ctx, "DELETE FROM "+name.Quoted(quote))
		return err
	})
	return count, err
}

// tryAndUndo does some work, and rolls it back if it succeeds. Its locks stay.
func (s *session) tryAndUndo(ctx context.Context, savepoint string, work func() error) error {
	if err := s.Exec(ctx, "SAVEPOINT "+savepoint); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return s.Exec(ctx, "ROLLBACK TO "+savepoint)
}

// excludeOtherRuns takes a named lock, which lasts as long as the session.
func (s *session) excludeOtherRuns(ctx context.Context, t *driver.Table) error {
	name := fmt.Sprintf("sluice %x", sha256.Sum224([]byte(t.Home.Quoted(quote))))
	rows, err := s.ask(ctx, fmt.Sprintf("SELECT get_lock(?, %d)", int(s.settings.LockTimeout.Seconds())), name)
	if err == nil && rows[0][0] != "1" {
		return report.Errorf("another run has held the table for longer than lock_timeout")
	}
	return err
}

func (s *session) Empty(ctx context.Context, t *driver.Table, r *driver.Range, allowed []driver.Name) error {
	bases, err := s.basesOf(ctx, t.Home)
	if err != nil {
		return err
	}
	var c cascade
	for _, b := range bases {
		if err := s.followKeys(ctx, &c, b.Name); err != nil {
			return err
		}
	}
	for _, other := range slices.Backward(c.others) {
		if !slices.Contains(allowed, other) {
			return driver.Overreach{Other: other}
		}
	}
	if err := s.excludeOtherRuns(ctx, t); err != nil {
		return err
	}
	if err := s.checkHiddenKeys(ctx, t, &c); err != nil {
		return err
	}
	if r != nil {
		return s.deleteRange(ctx, t, r, &c)
	}
	deleted, err := s.deleteAll(ctx, t.Home, "", &c)
	if most, locked := s.locked[t.Home]; err == nil && locked && deleted > most {
		return errAdded
	}
	return err
}

var errAdded = report.Errorf("another session has added rows since the run began to read, and they would be lost; " +
	"run again")

func (s *session) deleteRange(ctx context.Context, t *driver.Table, r *driver.Range, c *cascade) error {
	if slices.Contains(c.selfReferring, t.Home) {
		return driver.Overreach{Other: t.Home}
	}
	where, err := s.within(ctx, r)
	if err != nil {
		return err
	}
	deleted, err := s.deleteAll(ctx, t.Home, where, c)
	most, locked := s.locked[t.Home]
	if err != nil || !locked {
		return err
	}
	left, err := s.lockRows(ctx, t.Home)
	if s.locked[t.Home] = left; err == nil && deleted+left > most {
		return errAdded
	}
	return err
}

// cascade is where the foreign keys that the account can see carry a deletion.
type cascade struct {
	// others has each table after those that refer to it.
	others []driver.Name
	seen   []driver.Name
	// selfReferring holds the tables that are reached from themselves.
	selfReferring []driver.Name
}

func (s *session) followKeys(ctx context.Context, c *cascade, from driver.Name) error {
	c.seen = append(c.seen, from)
	rows, err := s.ask(ctx,
		`SELECT DISTINCT constraint_schema, table_name FROM information_schema.referential_constraints
		WHERE unique_constraint_schema = ? AND referenced_table_name = ?
			AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')`,
		from.Schema, from.Table)
	for _, row := range rows {
		child := driver.Name{Schema: row[0], Table: row[1]}
		if child == from {
			c.selfReferring = append(c.selfReferring, child)
		} else if !slices.Contains(c.seen, child) {
			if err := s.followKeys(ctx, c, child); err != nil {
				return err
			}
			c.others = append(c.others, child)
		}
	}
	return err
}

// deleteAll deletes rows of a table, and returns their number. To see whether that reaches further than the tables
// that are allowed, it first tries it with those out of the way.
func (s *session) deleteAll(ctx context.Context, name driver.Name, where string, c *cascade) (int64, error) {
	if c.others == nil {
		return s.deleteWatched(ctx, name, where, c)
	}
	err := s.tryAndUndo(ctx, "sluice_trial", func() error {
		for _, table := range c.others {
			if _, err := s.deleteWatched(ctx, table, "", c); err != nil {
				return err
			}
		}
		_, err := s.deleteWatched(ctx, name, where, c)
		return err
	})
	if err != nil {
		return 0, err
	}
	return s.exec(ctx, "DELETE FROM "+name.Quoted(quote)+where)
}

// deleteWatched goes by the session's counts of rows. They include the work of triggers and, from MySQL 9.6 on, that of
// foreign keys.
func (s *session) deleteWatched(ctx context.Context, name driver.Name, where string, c *cascade) (int64, error) {
	refersToItself := slices.Contains(c.selfReferring, name)
	counters := []string{"Handler_delete", "Handler_update"}
	var own, deleted int64
	if refersToItself { // its own key deletes or changes rows before the statement gets to them
		counters = counters[:1]
		var err error
		if own, err = s.lockRows(ctx, name); err != nil {
			return 0, err
		}
	}
	changed, err := s.countDuring(ctx, func() (err error) {
		deleted, err = s.exec(ctx, "DELETE FROM "+name.Quoted(quote)+where)
		return err
	}, counters...)
	deleted = max(deleted, own)
	if err == nil && changed > deleted {
		return 0, driver.Overreach{}
	}
	return deleted, err
}

// hidesKeys reports whether there may be foreign keys that the account cannot see, and whose work is not counted.
func (s *session) hidesKeys(ctx context.Context) (bool, error) {
	native, err := s.ask(ctx, "SHOW VARIABLES LIKE 'innodb_native_foreign_keys'")
	counted := native != nil && native[0][1] == "OFF"
	return err == nil && !counted && !s.seesAll(ctx), err
}

// showsOpenedTables reports whether checkOpenedTables can tell where a deletion would reach.
func (s *session) showsOpenedTables(t *driver.Table) bool { return s.maria && !t.Triggers }

// mayBeReferredTo reports whether a foreign key could refer to a table, or to one under a view.
func (s *session) mayBeReferredTo(ctx context.Context, t *driver.Table) bool {
	if t.View {
		return true
	}
	rows, err := s.ask(ctx, "SELECT 1 FROM information_schema.statistics WHERE"+here, t.Home.Schema, t.Home.Table)
	return rows != nil || err != nil
}

// checkHiddenKeys looks for such foreign keys.
func (s *session) checkHiddenKeys(ctx context.Context, t *driver.Table, c *cascade) error {
	if hides, err := s.hidesKeys(ctx); !hides {
		return err
	}
	if s.showsOpenedTables(t) {
		return s.checkOpenedTables(ctx, t, c)
	}
	if !s.mayBeReferredTo(ctx, t) {
		return nil
	}
	if !t.Opaque() {
		if free, err := s.provesUnreferenced(ctx, t); free || err != nil {
			return err
		}
	}
	return report.Errorf("the account cannot see all the tables whose foreign keys might follow the deletion; " +
		"use mode: upsert, or GRANT REFERENCES ON *.* to it, which shows it no rows")
}

// provesUnreferenced replaces a row with itself, and takes that back. The server does so by an update only if no
// foreign key refers to the table. It deletes the row if one does, but also if the table has several unique keys.
func (s *session) provesUnreferenced(ctx context.Context, t *driver.Table) (bool, error) {
	if rows, err := s.lockRows(ctx, t.Home); err != nil || rows == 0 { // without a row, nothing can follow
		return err == nil, err
	}
	var columns []string
	for _, column := range t.Columns {
		if !column.Generated {
			columns = append(columns, quote(column.Name))
		}
	}
	sql := fmt.Sprintf("REPLACE INTO %s (%s) SELECT %[2]s FROM %[1]s LIMIT 1", t.Quoted(quote),
		strings.Join(columns, ", "))
	const referenced = 1451
	updated, err := s.countDuring(ctx, func() error {
		return s.tryAndUndo(ctx, "sluice_trial", func() error { return s.Exec(ctx, sql) })
	}, "Handler_update")
	if errorNumber(err) == denied || errorNumber(err) == referenced {
		return false, nil
	}
	return updated > 0, err
}

// seesAll reports whether the account has a right on every database. Only then is it told that one is missing.
func (s *session) seesAll(ctx context.Context) bool {
	const noDatabase = 1049
	_, err := s.exec(ctx, "SHOW CREATE TABLE sluice_no_such_database.t")
	return errorNumber(err) == noDatabase || errorNumber(err) == noTable
}

// checkOpenedTables relies on MariaDB opening every table that a DELETE may change, before it looks at a row.
func (s *session) checkOpenedTables(ctx context.Context, t *driver.Table, c *cascade) error {
	opened := func(sql string) (int64, error) {
		return s.tablesOpenedBy(ctx, func() error { return s.Exec(ctx, sql) })
	}
	name, own := t.Quoted(quote), int64(1)
	all, err := opened("DELETE FROM " + name + " WHERE false")
	if err == nil && t.View {
		own, err = opened("DO (SELECT 1 FROM " + name + " WHERE false)")
	}
	if err == nil && all > own+int64(len(c.others)+len(c.selfReferring)) {
		return driver.Overreach{}
	}
	return err
}
