package sqlite

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/internal/driver"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Load inserts row by row, since there is no round trip to save.
func (s *session) Load(ctx context.Context, load *driver.Load, rows []driver.Row, refuse func(*driver.Row, *driver.Refusal) error) error {
	insert, err := s.prepare(load)
	if err != nil {
		return err
	}
	watchOrphans := load.Lenient && load.Table.Deferred
	if watchOrphans {
		if err := s.Verify(ctx); err != nil {
			return err
		}
	}
	args := make([]sqldriver.NamedValue, len(load.Columns))
	// A context that can end would cost a goroutine for each row.
	endless := context.WithoutCancel(ctx)
	write := func() error {
		_, err := insert.ExecContext(endless, args)
		return err
	}
	for i := range rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		for k, column := range load.Columns {
			args[k] = sqldriver.NamedValue{Ordinal: k + 1, Value: bind(&rows[i].Values[k], column.Coerces)}
		}
		if watchOrphans || load.Table.Triggers {
			err = s.guard(endless, write, watchOrphans)
		} else {
			err = write()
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

// prepare says OR ABORT, lest the table's own conflict clause drop or replace rows in silence.
func (s *session) prepare(load *driver.Load) (sqldriver.StmtExecContext, error) {
	if s.inserts[load] == nil {
		insert, err := s.conn.Prepare("INSERT OR ABORT INTO " + load.Table.Quoted(driver.Quote) + " " + load.ColumnList(driver.Quote) +
			" VALUES (?" + strings.Repeat(", ?", len(load.Columns)-1) + ")" + load.OnConflict())
		if err != nil {
			return nil, err
		}
		s.inserts[load] = insert
	}
	return s.inserts[load].(sqldriver.StmtExecContext), nil
}

var errOrphan = errors.New("FOREIGN KEY constraint failed")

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
		return fmt.Errorf("the transaction has been rolled back: %s", failure.Error())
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
	if errors.Is(err, errOrphan) {
		return &driver.Refusal{Code: driver.NoParent, Message: err.Error()}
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
