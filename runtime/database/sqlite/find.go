package sqlite

import (
	"context"
	"fmt"

	lib "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var dialect = driver.Dialect{
	Quote: driver.Quote, Given: given, Compare: comparison,
	Select: func(column *driver.Column, _ bool) string { return driver.Quote(column.Name) },
}

func given(k int) string { return fmt.Sprint("?", k+1) }

func holdsTimes(column *driver.Column) bool {
	return column.Kind == spec.Date || column.Kind == spec.Timestamp
}

// comparison needs no care for the order of text, since only times and numbers are asked for theirs.
func comparison(column *driver.Column, operator, given string) string {
	held := driver.Quote(column.Name)
	switch {
	case operator == "=":
		return fmt.Sprintf("%s = %s AND %[1]s = %[2]s COLLATE BINARY", held, given)
	case operator != driver.Same:
		return held + " " + operator + " " + given + " COLLATE " + timeCollation
	case holdsTimes(column):
		return fmt.Sprintf("(%s IS %s OR %[1]s IS %[2]s COLLATE %s)", held, given, timeCollation)
	}
	return held + " IS " + given + " COLLATE BINARY"
}

// comparisonInRange also bounds a time as text, widely enough for any spelling, since the collation uses no index.
func comparisonInRange(column *driver.Column, operator, given string) string {
	exact, held := comparison(column, operator, given), driver.Quote(column.Name)
	switch {
	case operator == "=" || operator == driver.Same:
	case column.Kind == spec.Int || column.Kind == spec.Decimal:
		return held + " " + operator + " " + given
	case holdsTimes(column) && operator[0] == '>':
		return fmt.Sprintf("%s >= coalesce(date(%s, '-2 days'), '') AND %s", held, given, exact)
	case holdsTimes(column):
		return fmt.Sprintf("%s < coalesce(date(%s, '+3 days'), 'a') AND %s", held, given, exact)
	}
	return exact
}

// runWithin runs the start of a statement on a range of a table, and adds the row that it gives, if any.
func (s *session) runWithin(
	ctx context.Context, start string, t *driver.Table, r *driver.Range, to *driver.Cells,
) error {
	d := dialect
	d.Compare = comparisonInRange
	statement, err := s.direct.compile(start + " FROM " + t.Quoted(driver.Quote) + d.Where(r))
	if err != nil {
		return err
	}
	defer statement.finalize()
	defer s.direct.interruptOn(ctx)()
	var args []driver.Row
	if r != nil {
		args = []driver.Row{r.Row}
	}
	return statement.first(args, 0, to)
}

func (s *session) Count(ctx context.Context, t *driver.Table, r *driver.Range) (int64, error) {
	var cells driver.Cells
	if err := s.runWithin(ctx, "SELECT 0, count(*)", t, r, &cells); err != nil {
		return 0, err
	}
	return cells.All[1].Number, nil
}

// first runs a statement up to its first row. If there is one, it adds that, with an index in place of its first cell.
func (p prepared) first(args []driver.Row, index int, to *driver.Cells) error {
	if err := p.bind(&p.bound, args); err != nil {
		return err
	}
	defer lib.Xsqlite3_reset(p.tls, p.handle)
	if found, err := p.step(); !found {
		return err
	}
	start := len(to.All)
	if err := p.addRow(to); err != nil {
		return err
	}
	to.All[start].Number = int64(index)
	return nil
}

// finder returns the statement of a search, whose condition may be another than that on its keys.
func (s *session) finder(search *driver.Finder, condition func() string) (prepared, error) {
	if statement, known := s.finders[search]; known {
		return statement, nil
	}
	statement, err := s.direct.compile("SELECT 0" + dialect.Cells(search) + " FROM " +
		search.Load.Table.Quoted(driver.Quote) + " WHERE " + condition())
	if err == nil {
		s.finders[search] = statement
	}
	return statement, err
}

func (s *session) Find(
	ctx context.Context, search *driver.Finder, rows []driver.Row, found *driver.Cells,
) (*driver.Failure, error) {
	statement, err := s.finder(search, func() string {
		// The statement must have a parameter for each value.
		sql := dialect.Matches(search.Load, search.Keys) + dialect.Lasts(search) +
			" AND (1 OR " + given(len(search.Load.Columns)-1) + ")"
		if search.From != nil {
			sql += " ORDER BY " + driver.Quote(search.From.Name) + " COLLATE " + timeCollation
		}
		return sql + " LIMIT 1"
	})
	for i := 0; i < len(rows) && err == nil; i++ {
		if err = ctx.Err(); err == nil {
			err = statement.first(rows[i:i+1], rows[i].Index, found)
		}
	}
	return nil, err
}

// LoadAndShow looks each row up again, since RETURNING would miss the work of triggers.
func (s *session) LoadAndShow(
	ctx context.Context, search *driver.Finder, rows []driver.Row, refuse driver.Refuse, found *driver.Cells,
) error {
	statement, err := s.finder(search, func() string { return "_rowid_ = last_insert_rowid()" })
	if err != nil {
		return err
	}
	return driver.OneByOne(ctx, s, search.Load, rows, refuse, func(row *driver.Row) error {
		if s.direct.changes() == 0 { // a trigger has sent it elsewhere
			return nil
		}
		return statement.first(nil, row.Index, found)
	})
}

func (s *session) Indexes(ctx context.Context, t *driver.Table) ([]driver.Index, error) {
	rows, err := s.ask(ctx, `
		SELECT '', name, 1, 0, pk AS place FROM pragma_table_xinfo(?1) WHERE pk > 0
		UNION ALL
		SELECT i.name, c.name, i."unique", i.partial, c.seqno
		FROM pragma_index_list(?1) i, pragma_index_info(i.name) c WHERE i.origin <> 'pk'
		ORDER BY 1, place`, t.Table)
	return t.ReadIndexes(rows), err
}
