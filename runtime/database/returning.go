package database

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// bindReturning completes the search that finds a row by its keys, so that it shows the returned columns.
func (w *Writer) bindReturning(t *target, search driver.Finder) error {
	fields, table, mode := w.options.Returning, t.load.Table, w.options.Mode
	if fields == nil {
		return nil
	}
	places, err := match(fields, table.Columns, fieldFix)
	if err != nil {
		return report.Errorf("returning: %w", err)
	}
	for k, field := range cells.Compile(fields, spec.Marks{}, w.settings.Zone, false) {
		column := &table.Columns[places[k]]
		if err := w.checkReadable(column, fields[k]); err != nil {
			return report.Errorf("returning: %w", err)
		}
		t.returns = append(t.returns, binding{Field: field})
		t.returns[k].bind(k, column)
		search.Shown = append(search.Shown, column)
	}
	switch {
	case !mode.Adds() && !hasUniqueKeys(t.load):
		return report.Errorf("returning needs one row for each key, and so a primary key or a unique index on (%s)",
			keyNames(t.load))
	case mode == spec.Delete:
		t.keyed.before.Shown, t.keyed.before.Lock = search.Shown, true
		return nil
	case !mode.ByKeys():
		if search.Keys, err = w.naturalKey(t.load); err != nil {
			return err
		}
		t.keyed.keys = search.Keys
	}
	t.keyed.after = &search
	return nil
}

// naturalKey returns the places of written values by which to find a new row again, or nil if the driver is to.
func (w *Writer) naturalKey(load *driver.Load) ([]int, error) {
	table := load.Table
	numbered := w.driver.Local && !table.View || table.Serial() != nil
	if !w.driver.Local && !w.driver.RowLocks || numbered && table.Triggers {
		return nil, nil
	}
	for _, key := range table.Unique {
		places := placesIn(load, key)
		if !slices.ContainsFunc(places, func(k int) bool {
			return k < 0 || load.Columns[k].Nullable || load.Columns[k].Serial
		}) {
			return places, nil
		}
	}
	if numbered {
		return nil, nil
	}
	return nil, report.Errorf("returning cannot find a new row again; the table needs a column that numbers " +
		"its rows, or a unique index on written columns that take no null")
}

func (a applying) insertAndShow(rows []driver.Row) error {
	since := len(a.returned.All)
	err := a.session.LoadAndShow(a.ctx, a.keyed.after, rows, a.refuse, &a.returned.Cells)
	if err == nil || errors.Is(err, errEnough) {
		a.returned.note(since, a.keyed.after)
		return cmp.Or(a.checkShown(rows), err)
	}
	return err
}

// showAfter fetches what the table returns for rows whose writing has ended with an error, or none. The rows before
// one that fails the run still go on.
func (a applying) showAfter(rows []driver.Row, cause error) error {
	if a.keyed.after == nil || cause != nil && !errors.Is(cause, errEnough) {
		return cause
	}
	a.chosen = a.chosen[:0]
	for _, row := range rows {
		if a.faults[row.Index] == nil && a.effects[row.Index] != unmatched {
			a.chosen = append(a.chosen, row)
		}
	}
	if len(a.chosen) == 0 {
		return cause
	}
	failure, err := a.search(a.keyed.after, a.chosen, &a.returned)
	switch {
	case err != nil:
		return err
	case failure != nil:
		return report.Errorf("returning: %s", failure.Message)
	}
	return cmp.Or(a.checkShown(a.chosen), cause)
}

func (a applying) checkShown(rows []driver.Row) error {
	if slices.ContainsFunc(rows, func(row driver.Row) bool {
		return a.faults[row.Index] == nil && a.returned.of(row.Index) == nil
	}) {
		return report.Errorf("returning cannot find a row that the table took; " +
			"a trigger may have changed its keys, or sent it elsewhere")
	}
	return nil
}

// returnedTexts spells what the rows before an index have been given.
func (b *blockRows) returnedTexts(end int) (texts []string) {
	for _, g := range b.groups {
		for _, row := range g.rows {
			if row.Index >= end || b.faults[row.Index] != nil {
				continue
			}
			for _, cell := range b.shownOf(g.target, row.Index) {
				v := b.returned.Copy(cell)
				texts = append(texts, string(v.AppendText(nil, nil)))
			}
		}
	}
	return texts
}

// shownOf returns the returned cells of a row, or nil.
func (b *blockRows) shownOf(t *target, index int) []driver.Cell {
	if t.returns == nil || b.returned.of(index) == nil {
		return nil
	}
	return b.returned.of(index)[1:][:len(t.returns)]
}

// takeReturned reads the returned fields of the block's ith row. They are null unless its table has given them.
func (e *Encoder) takeReturned(i int) {
	b, columns := &e.rows, e.returned.Columns
	t := b.groups[b.groupAt[i]].target
	row := cursor{block: e.block, fields: t.returns, cells: b.returned.Cells}
	if b.faults[i] == nil {
		row.row = b.shownOf(t, i)
	}
	for k := range columns {
		if row.row == nil {
			columns[k].Clear(0)
			continue
		}
		row.Read(k, &columns[k], 0)
	}
	if err := e.block.Err(); err != nil { // it is too late to reject the row
		e.block.Abandon(b.step, report.Errorf("returning: %w; give the field a type that holds its column", err))
	}
}

func (e *Encoder) returnedColumn(k int) *format.Column { return &e.returned.Columns[k] }

// ReturnedString returns a field of the row that Check has been asked about, and whether it is null. These methods
// are named as those of [format.Output] are.
func (e *Encoder) ReturnedString(k int) (string, bool) {
	return e.returnedColumn(k).Texts[0], e.returnedColumn(k).Null(0)
}

// ReturnedInt is like [Encoder.ReturnedString].
func (e *Encoder) ReturnedInt(k int) (int64, bool) {
	return e.returnedColumn(k).Ints[0], e.returnedColumn(k).Null(0)
}

// ReturnedFloat is like [Encoder.ReturnedString].
func (e *Encoder) ReturnedFloat(k int) (float64, bool) {
	return e.returnedColumn(k).Floats[0], e.returnedColumn(k).Null(0)
}

// ReturnedWide is like [Encoder.ReturnedString].
func (e *Encoder) ReturnedWide(k int) (value.Int128, bool) {
	return e.returnedColumn(k).Wides[0], e.returnedColumn(k).Null(0)
}

// ReturnedBool is like [Encoder.ReturnedString].
func (e *Encoder) ReturnedBool(k int) (v, null bool) {
	return e.returnedColumn(k).Bools[0], e.returnedColumn(k).Null(0)
}
