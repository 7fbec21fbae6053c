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
	// passed counts the rows since the latest that was refused, and so says how many to risk at once.
	passed int
	// changes counts the rows of any table that the latest statement has written, if the table has triggers. Ousted
	// says that it has made room in the table by deleting a row.
	changes int
	ousted  bool
}

// bulkValues is about the number of values in a statement of many rows. More save no time.
const bulkValues = 512

// leastRisked is the number of rows that must pass before any go in bulk, which is slow to take back.
const leastRisked = 1024

func (s *session) Load(ctx context.Context, load *driver.Load, rows []driver.Row, refuse driver.Refuse) error {
	l, err := s.loaderOf(ctx, load)
	if err != nil {
		return err
	}
	for len(rows) > 0 && err == nil {
		var done int
		switch {
		case l.bulkRows == 0 || len(rows) < l.bulkRows:
			done, err = len(rows), l.writeEach(ctx, rows, refuse)
		case l.passed < leastRisked:
			done = min(len(rows), leastRisked-l.passed)
			err = l.writeEach(ctx, rows[:done], refuse)
		default:
			done, err = l.writeInBulk(ctx, rows[:min(len(rows), l.passed)], refuse)
		}
		rows = rows[done:]
	}
	return err
}

// writeInBulk deals with some rows from the start. If a statement fails, it takes them all back, and writes them one by
// one. It does not count on a statement to undo itself, which SQLite does not after every kind of error.
func (l *loader) writeInBulk(ctx context.Context, rows []driver.Row, refuse driver.Refuse) (done int, err error) {
	if err := l.Exec(ctx, "SAVEPOINT sluice_rows"); err != nil {
		return 0, err
	}
	for ; err == nil && done+l.bulkRows <= len(rows); done += l.bulkRows {
		err = l.bulk.run(rows[done : done+l.bulkRows])
	}
	if err == nil {
		l.passed += done
		return done, l.Exec(ctx, "RELEASE sluice_rows")
	}
	if l.Exec(ctx, "ROLLBACK TO sluice_rows; RELEASE sluice_rows") != nil {
		return 0, cmp.Or(ctx.Err(), err)
	}
	return done, l.writeEach(ctx, rows[:done], refuse)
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
		l.passed++
		if refusal := refusalOf(err, l.load); refusal != nil {
			l.passed, err = 0, refuse(&rows[i], refusal)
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
	verbs := []string{"INSERT OR ABORT"}
	if load.Table.Triggers && definition != nil && conflictClause.MatchString(definition[0][0]) {
		verbs = append(verbs, "INSERT")
	} else if load.Table.Triggers {
		verbs = []string{"INSERT"}
	}
	encoding, err := s.ask(ctx, "SELECT * FROM pragma_encoding")
	if err != nil {
		return nil, err
	}
	l := &loader{session: s, load: load, inUTF8: encoding[0][0] == "UTF-8", passed: leastRisked}
	s.loaders[load] = l
	for _, verb := range verbs {
		insert, err := l.compile(verb, 1)
		if err != nil {
			return nil, err
		}
		l.inserts = append(l.inserts, insert)
	}
	return l, l.prepareBulk(ctx)
}

// plainQuery finds a table that is no view and not virtual, and has no foreign key. One of those is checked only at the
// end of a statement, when a later row may have met it.
const plainQuery = `SELECT 1 FROM pragma_table_list(?1)
	WHERE type = 'table' AND NOT EXISTS (SELECT 1 FROM pragma_foreign_key_list(?1))`

// prepareBulk leaves out the loads in which rows that pass together might not pass one by one.
func (l *loader) prepareBulk(ctx context.Context) error {
	table, rows := l.load.Table, min(bulkValues/len(l.load.Columns), l.load.BatchSize)
	if rows < 2 || l.load.Keys != nil || table.Triggers || table.Deferred {
		return nil
	}
	plain, err := l.ask(ctx, plainQuery, table.Home.Table)
	if plain == nil {
		return err
	}
	// Under OR ABORT, SQLite would keep a copy of each page that a statement changes.
	if l.bulk, err = l.compile("INSERT OR FAIL", rows); err == nil {
		l.bulkRows = rows
	}
	return err
}

func (l *loader) compile(verb string, rows int) (prepared, error) {
	row := "(?" + strings.Repeat(", ?", len(l.load.Columns)-1) + ")"
	insert, err := l.direct.compile(verb + " INTO " + l.load.Table.Quoted(driver.Quote) + " " +
		l.load.ColumnList(driver.Quote) + " VALUES " + row + strings.Repeat(", "+row, rows-1) + l.load.OnConflict())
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
	if refusalOf(err, l.load) != nil && len(l.inserts) > 1 &&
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
