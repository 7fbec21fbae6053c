package sqlite

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"regexp"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/value"
)

// loader writes to one table in one session.
type loader struct {
	*session
	load *driver.Load
	// inserts holds the statement, and after it the one for a second try, if there is any.
	inserts []sqldriver.Stmt
	args    []sqldriver.NamedValue
	// changes counts the rows of any table that the latest statement has written, if the table has triggers. Ousted
	// says that it has made room in the table by deleting a row.
	changes int
	ousted  bool
}

// Load inserts row by row, since there is no round trip to save.
func (s *session) Load(ctx context.Context, load *driver.Load, rows []driver.Row, refuse driver.Refuse) error {
	l, err := s.loaderOf(ctx, load)
	if err != nil {
		return err
	}
	watchOrphans := load.Lenient && load.Table.Deferred
	if watchOrphans {
		if err := s.Verify(ctx); err != nil {
			return err
		}
	}
	if load.Table.Triggers {
		s.conn.RegisterPreUpdateHook(l.note)
		defer s.conn.RegisterPreUpdateHook(nil)
	}
	// A context that can end would cost a goroutine for each row.
	endless := context.WithoutCancel(ctx)
	for i := range rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		for k, column := range load.Columns {
			l.args[k] = sqldriver.NamedValue{Ordinal: k + 1, Value: bind(&rows[i].Values[k], column.Coerces)}
		}
		if watchOrphans || load.Table.Triggers {
			err = l.writeGuarded(endless, watchOrphans)
		} else {
			_, err = l.inserts[0].(sqldriver.StmtExecContext).ExecContext(endless, l.args)
		}
		if refusal := refusalOf(err, load); refusal != nil {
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
	verbs := []string{"INSERT OR ABORT"}
	if load.Table.Triggers && definition != nil && conflictClause.MatchString(definition[0][0]) {
		verbs = append(verbs, "INSERT")
	} else if load.Table.Triggers {
		verbs = []string{"INSERT"}
	}
	l := &loader{session: s, load: load, args: make([]sqldriver.NamedValue, len(load.Columns))}
	s.loaders[load] = l
	for _, verb := range verbs {
		insert, err := s.conn.Prepare(verb + " INTO " + load.Table.Quoted(driver.Quote) + " " +
			load.ColumnList(driver.Quote) + " VALUES (?" + strings.Repeat(", ?", len(load.Columns)-1) + ")" +
			load.OnConflict())
		if err != nil {
			return nil, err
		}
		l.inserts = append(l.inserts, insert)
	}
	return l, nil
}

func (l *loader) note(change sqlite.SQLitePreUpdateData) {
	l.changes++
	l.ousted = l.ousted || change.Op == codes.SQLITE_DELETE && change.Depth() == 0
}

var (
	errOrphan  = errors.New("FOREIGN KEY constraint failed")
	errClash   = errors.New("UNIQUE constraint failed")
	errDropped = errors.New("a trigger has dropped the row")
)

func (l *loader) writeGuarded(ctx context.Context, watchOrphans bool) error {
	var taken int64
	write := func(insert sqldriver.Stmt) error {
		l.changes, l.ousted = 0, false
		result, err := insert.(sqldriver.StmtExecContext).ExecContext(ctx, l.args)
		if err == nil {
			taken, err = result.RowsAffected()
		}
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

// bind returns a value as the library takes it. A decimal is text, unless it is wanted as a number.
func bind(v *driver.Value, asNumber bool) sqldriver.Value {
	switch v.Kind {
	case driver.Null:
		return nil
	case driver.String:
		return v.Text
	case driver.Bytes:
		return append([]byte{}, v.Text...) // nil would be a null
	case driver.Int, driver.Bool:
		return v.Int()
	case driver.Float:
		return v.Float()
	case driver.Decimal:
		if !asNumber {
			break
		}
		if whole, fault := value.ScaleDownExact(v.Number, int(v.Scale)); fault == value.OK {
			if n, fault := value.WideToInt(whole); fault == value.OK {
				return n
			}
		}
		return value.WideToFloat(v.Number, int(v.Scale))
	}
	var room [48]byte
	return string(v.AppendText(room[:0], nil))
}

var ownStates = map[error]string{errOrphan: driver.NoParent, errClash: driver.DuplicateKey, errDropped: driver.Dropped}

var states = map[int]string{
	codes.SQLITE_CONSTRAINT_PRIMARYKEY: driver.DuplicateKey,
	codes.SQLITE_CONSTRAINT_UNIQUE:     driver.DuplicateKey,
	codes.SQLITE_CONSTRAINT_ROWID:      driver.DuplicateKey,
	codes.SQLITE_CONSTRAINT_FOREIGNKEY: driver.NoParent,
	codes.SQLITE_CONSTRAINT_NOTNULL:    driver.NullValue,
	codes.SQLITE_CONSTRAINT_CHECK:      driver.FailedCheck,
	codes.SQLITE_CONSTRAINT_TRIGGER:    driver.BrokenConstraint,
	codes.SQLITE_CONSTRAINT_DATATYPE:   driver.BadData,
	codes.SQLITE_MISMATCH:              driver.BadData,
	codes.SQLITE_TOOBIG:                driver.BadData,
}

// refusalOf returns nil unless the error is the fault of a row.
func refusalOf(err error, load *driver.Load) *driver.Refusal {
	if err == nil {
		return nil
	}
	if code := ownStates[err]; code != "" {
		return &driver.Refusal{Code: code, Message: err.Error()}
	}
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok || states[e.Code()] == "" {
		return nil
	}
	refusal := &driver.Refusal{Code: states[e.Code()], Message: strings.TrimPrefix(e.Error(), "constraint failed: ")}
	for _, column := range load.Columns {
		if refusal.Code == driver.NullValue && strings.Contains(refusal.Message, "."+column.Name+" (") {
			refusal.Column = column.Name
		}
	}
	return refusal
}
