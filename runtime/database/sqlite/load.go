package sqlite

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// loader writes to one table in one session.
type loader struct {
	*session
	load   *driver.Load
	inUTF8 bool
	// inserts holds the statement for one row, and after it the one for a second try, if there is any.
	inserts []prepared
	// bulk is the statement for bulkRows rows. That is 0 if the table must get them one by one.
	bulk     prepared
	bulkRows int
	// changes counts the rows of any table that the latest statement has written, if the table has triggers. Ousted
	// says that it has made room in the table by deleting a row.
	changes int
	ousted  bool
}

// bulkValues is about the number of values in a statement of many rows. More save no time.
const bulkValues = 512

// bulkBytes is the most in such a statement, far below the size at which SQLite refuses a row.
const bulkBytes = 1 << 20

func (s *session) Load(ctx context.Context, load *driver.Load, rows []driver.Row, refuse driver.Refuse) error {
	l, err := s.loaderOf(ctx, load)
	if err != nil {
		return err
	}
	for ; l.bulkRows > 0 && len(rows) >= l.bulkRows; rows = rows[l.bulkRows:] {
		taken, err := l.writeInBulk(rows[:l.bulkRows])
		if err == nil && taken < l.bulkRows {
			err = l.writeEach(ctx, rows[taken:l.bulkRows], refuse)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return l.writeEach(ctx, rows, refuse)
}

// writeInBulk writes the rows before the first that breaks a constraint, and returns their number.
func (l *loader) writeInBulk(rows []driver.Row) (taken int, err error) {
	if encodedSize(rows) > bulkBytes {
		return 0, nil
	}
	err = l.bulk.run(rows)
	switch e, _ := errors.AsType[failure](err); e.code {
	case lib.SQLITE_CONSTRAINT_PRIMARYKEY, lib.SQLITE_CONSTRAINT_UNIQUE, lib.SQLITE_CONSTRAINT_ROWID,
		lib.SQLITE_CONSTRAINT_NOTNULL, lib.SQLITE_CONSTRAINT_CHECK:
		return int(l.bulk.changes()), nil
	}
	return len(rows), err // after any other error, SQLite does not say which rows it has kept
}

func (l *loader) writeEach(ctx context.Context, rows []driver.Row, refuse driver.Refuse) error {
	table := l.load.Table
	watchOrphans := l.load.Lenient && table.Deferred
	if watchOrphans {
		if err := l.Verify(ctx); err != nil {
			return err
		}
	}
	if table.Triggers {
		l.conn.RegisterPreUpdateHook(l.note)
		defer l.conn.RegisterPreUpdateHook(nil)
	}
	// A context that can end would cost a goroutine for each row.
	endless := context.WithoutCancel(ctx)
	for i := range rows {
		err := ctx.Err()
		if err == nil && (watchOrphans || table.Triggers) {
			err = l.writeGuarded(endless, rows[i:i+1], watchOrphans)
		} else if err == nil {
			err = l.inserts[0].run(rows[i : i+1])
		}
		if refusal := refusalOf(err, l.load); refusal != nil {
			err = refuse(&rows[i], refusal)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// conflictClause finds a constraint that would drop or replace rows in silence, or some text that looks like one.
var conflictClause = regexp.MustCompile(`(?is)\bON\b.*\bCONFLICT\b`)

// loaderOf says OR ABORT to a table that has a conflict clause. That also overrides the clauses in its triggers, so a
// row for which one of those fails is tried again without.
func (s *session) loaderOf(ctx context.Context, load *driver.Load) (*loader, error) {
	if l := s.loaders[load]; l != nil {
		return l, nil
	}
	definition, err := s.ask(ctx, "SELECT sql FROM sqlite_schema WHERE name = ? AND type = 'table'",
		load.Table.Home.Table)
	if err != nil {
		return nil, err
	}
	onConflict := []string{" OR ABORT"}
	if load.Table.Triggers && definition != nil && conflictClause.MatchString(definition[0][0]) {
		onConflict = append(onConflict, "")
	} else if load.Table.Triggers {
		onConflict = []string{""}
	}
	encoding, err := s.ask(ctx, "SELECT * FROM pragma_encoding")
	if err != nil {
		return nil, err
	}
	l := &loader{session: s, load: load, inUTF8: encoding[0][0] == "UTF-8"}
	s.loaders[load] = l
	for _, clause := range onConflict {
		insert, err := l.compile(clause, 1)
		if err != nil {
			return nil, err
		}
		l.inserts = append(l.inserts, insert)
	}
	return l, l.prepareBulk(ctx)
}

// plainQuery finds a table that is no view and not virtual, and has none of these:
//   - a foreign key, which is checked at the end of a statement, when a later row may have met it;
//   - AUTOINCREMENT, whose counter is only stored by a statement that ends well;
//   - STRICT, whose refusals pay no heed to OR FAIL.
const plainQuery = `SELECT 1 FROM pragma_table_list(?1) t JOIN sqlite_schema s USING (name, type)
	WHERE type = 'table' AND NOT t.strict AND s.sql NOT LIKE '%AUTOINCREMENT%'
		AND NOT EXISTS (SELECT 1 FROM pragma_foreign_key_list(?1))`

// prepareBulk leaves out the loads in which many rows in a statement might not fare as they would one by one.
func (l *loader) prepareBulk(ctx context.Context) error {
	table, rows := l.load.Table, min(bulkValues/len(l.load.Columns), l.load.BatchSize)
	if rows < 2 || l.load.Keys != nil || table.Triggers || table.Deferred {
		return nil
	}
	plain, err := l.ask(ctx, plainQuery, table.Home.Table)
	if plain == nil {
		return err
	}
	// OR FAIL stops at a refused row, and keeps those before it.
	if l.bulk, err = l.compile(" OR FAIL", rows); err == nil {
		l.bulkRows = rows
	}
	return err
}

func (l *loader) compile(onConflict string, rows int) (prepared, error) {
	load, table := l.load, l.load.Table.Quoted(driver.Quote)
	switch where := " WHERE " + dialect.Matches(load, load.Keys); load.Action {
	case driver.Update:
		return l.direct.compile("UPDATE" + onConflict + " " + table + dialect.Assignments(load) + where)
	case driver.Delete:
		return l.direct.compile("DELETE FROM " + table + where)
	}
	row := "(?" + strings.Repeat(", ?", len(load.Columns)-1) + ")"
	insert, err := l.direct.compile("INSERT" + onConflict + " INTO " + table + " " + load.ColumnList(driver.Quote) +
		" VALUES " + row + strings.Repeat(", "+row, rows-1) + load.OnConflict())
	insert.inPlace = l.inUTF8
	return insert, err
}

func (l *loader) close() {
	l.bulk.finalize()
	for i := range l.inserts {
		l.inserts[i].finalize()
	}
}

func (l *loader) note(change sqlite.SQLitePreUpdateData) {
	l.changes++
	l.ousted = l.ousted || change.Op == lib.SQLITE_DELETE && change.Depth() == 0
}

var (
	errOrphan  = errors.New("FOREIGN KEY constraint failed")
	errClash   = errors.New("UNIQUE constraint failed")
	errDropped = errors.New("a trigger has dropped the row")
)

func (l *loader) writeGuarded(ctx context.Context, row []driver.Row, watchOrphans bool) error {
	var taken int32
	write := func(insert prepared) error {
		l.changes, l.ousted = 0, false
		err := insert.run(row)
		taken = insert.changes()
		return err
	}
	err := l.guard(ctx, func() error { return write(l.inserts[0]) }, watchOrphans)
	if refusalOf(err, l.load) != nil && len(l.inserts) > 1 && l.load.Action != driver.Delete &&
		!strings.Contains(err.Error(), "failed: "+l.load.Table.Home.Table+".") {
		err = l.guard(ctx, func() error {
			err := write(l.inserts[1])
			if err == nil && (l.ousted || taken == 0) {
				return errClash
			}
			return err
		}, watchOrphans)
	}
	if err == nil && l.load.Table.Triggers && taken == 0 && l.changes == 0 {
		return errDropped
	}
	return err
}

// guard undoes a row whose statement does not undo itself: a trigger may stop it half way, and a deferred foreign
// key lets it through.
func (s *session) guard(ctx context.Context, write func() error, watchOrphans bool) error {
	if err := s.Exec(ctx, "SAVEPOINT sluice_row"); err != nil {
		return err
	}
	failure := write()
	if failure == nil && watchOrphans {
		if orphans, err := s.hasOrphans(); err != nil {
			return err
		} else if orphans {
			failure = errOrphan
		}
	}
	if failure == nil {
		return s.Exec(ctx, "RELEASE sluice_row")
	}
	if s.Exec(ctx, "ROLLBACK TO sluice_row; RELEASE sluice_row") != nil {
		return report.Errorf("the transaction has been rolled back: %s", failure.Error())
	}
	return failure
}

var ownStates = map[error]string{errOrphan: driver.NoParent, errClash: driver.DuplicateKey, errDropped: driver.Dropped}

var states = map[int32]string{
	lib.SQLITE_CONSTRAINT_PRIMARYKEY: driver.DuplicateKey,
	lib.SQLITE_CONSTRAINT_UNIQUE:     driver.DuplicateKey,
	lib.SQLITE_CONSTRAINT_ROWID:      driver.DuplicateKey,
	lib.SQLITE_CONSTRAINT_FOREIGNKEY: driver.NoParent,
	lib.SQLITE_CONSTRAINT_NOTNULL:    driver.NullValue,
	lib.SQLITE_CONSTRAINT_CHECK:      driver.FailedCheck,
	lib.SQLITE_CONSTRAINT_TRIGGER:    driver.BrokenConstraint,
	lib.SQLITE_CONSTRAINT_DATATYPE:   driver.BadData,
	lib.SQLITE_MISMATCH:              driver.BadData,
	lib.SQLITE_TOOBIG:                driver.BadData,
}

// refusalOf returns nil unless the error is the fault of a row.
func refusalOf(err error, load *driver.Load) *driver.Refusal {
	if err == nil {
		return nil
	}
	if code := ownStates[err]; code != "" {
		return &driver.Refusal{Code: code, Message: err.Error()}
	}
	e, ok := errors.AsType[failure](err)
	if !ok || states[e.code] == "" {
		return nil
	}
	refusal := &driver.Refusal{Code: states[e.code], Message: strings.TrimPrefix(e.Error(), "constraint failed: ")}
	for _, column := range load.Columns {
		if refusal.Code == driver.NullValue && strings.Contains(refusal.Message, "."+column.Name+" (") {
			refusal.Column = column.Name
		}
	}
	return refusal
}
