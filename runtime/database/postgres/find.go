package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// dialect calls the table held.
func dialect(given []string) driver.Dialect {
	return driver.Dialect{
		Quote: driver.Quote, Given: func(k int) string { return given[k] }, Compare: compare, Select: selected,
	}
}

func selected(column *driver.Column, copied bool) string {
	name := "held." + driver.Quote(column.Name)
	if copied && column.Wire == 0 {
		return name + "::text"
	}
	return name
}

func compare(column *driver.Column, operator, given string) string {
	held := selected(column, false)
	switch {
	case operator != driver.Same:
		return held + " " + operator + " " + given
	case column.Wire == 0 || column.Wire == jsonOID: // not every type has an equality, and some have a loose one
		held, given = held+"::text", "("+given+")::"+column.Declared+"::text"
	}
	if column.Kind == spec.String {
		held += ` COLLATE "C"`
	}
	return held + " IS NOT DISTINCT FROM " + given
}

// changeSQL returns the statement of an update or a delete.
func changeSQL(load *driver.Load) string {
	values, from := unnest(load.Columns)
	d, table := dialect(values), load.Table.Quoted(driver.Quote)+" held"
	if load.Action == driver.Delete {
		return "DELETE FROM " + table + " USING " + from + " WHERE " + d.Matches(load, load.Keys)
	}
	return "UPDATE " + table + d.Assignments(load) + " FROM " + from + " WHERE " + d.Matches(load, load.Keys)
}

// within returns the end of a statement that deals with a range of a table, and its parameters.
func within(t *driver.Table, r *driver.Range) (sql string, params [][]byte) {
	sql = " FROM " + t.Quoted(driver.Quote)
	if r == nil {
		return sql, nil
	}
	var values []string
	for k, column := range r.Load.Columns {
		given := "(" + arrayOf(k, column) + ")[1]"
		if column.Wire == 0 {
			given = fromText(given, column)
		}
		values = append(values, given)
	}
	return sql + " held" + dialect(values).Where(r), allArrays(r.Load, []driver.Row{r.Row})
}

func (s *session) Count(ctx context.Context, t *driver.Table, r *driver.Range) (int64, error) {
	if err := s.endJournal(ctx); err != nil {
		return 0, err
	}
	sql, params := within(t, r)
	result := s.withArrays(ctx, "SELECT count(*)"+sql, params)
	if result.Err != nil {
		return 0, explain(result.Err)
	}
	return driver.Number(string(result.Rows[0][0])), nil
}

// searchSQL leaves the planner no choice where it can, since it would often read the whole table for each batch.
func searchSQL(search *driver.Finder, rows []driver.Row) string {
	values, given := unnest(search.Load.Columns)
	d, table := dialect(values), search.Load.Table.Quoted(driver.Quote)
	cells, matches, lasts := d.Cells(search), d.Matches(search.Load, search.Keys), d.Lasts(search)
	var order, coveringFirst, lock string
	if search.From != nil {
		from := selected(search.From, false)
		order = " ORDER BY " + from
		// Most rows fall in a version, and then there is nothing to sort.
		coveringFirst = " ORDER BY CASE WHEN " + from + " > " + values[search.At] + " THEN " + from + " END NULLS FIRST"
	}
	if search.Lock && !search.Load.Table.View {
		lock = " FOR NO KEY UPDATE OF held"
	}
	if !search.Indexed {
		return "SELECT given.place" + cells + " FROM " + given + " JOIN " + table + " held ON " + matches + lasts +
			coveringFirst + lock
	}
	if least, most, ok := denseKeys(search, rows); ok {
		// A full join is never a nested loop, whatever the statistics say. The function keeps it one.
		key := selected(search.Load.Columns[search.Keys[0]], false)
		return fmt.Sprintf("SELECT given.place%s FROM %s FULL JOIN (SELECT %s FROM %s held WHERE %s BETWEEN %d AND %d) "+
			"held ON %s WHERE num_nulls(given.place, %[5]s) = 0%[9]s%[10]s",
			cells, given, usedColumns(search), table, key, least, most, matches, lasts, coveringFirst)
	}
	return "SELECT found.* FROM " + given + ", LATERAL (SELECT given.place" + cells + " FROM " + table +
		" held WHERE " + matches + lasts + order + " LIMIT 1" + lock + ") found"
}

// usedColumns lists those of a search, since the account may have no right on the others.
func usedColumns(search *driver.Finder) string {
	used := slices.Concat(search.Ordered, search.Copied, search.Shown)
	if search.From != nil {
		used = append(used, search.From, search.To)
	}
	for _, k := range slices.Concat(search.Keys, slices.Concat(search.Compared...)) {
		used = append(used, search.Load.Columns[k])
	}
	var names []string
	for _, column := range used {
		names = append(names, driver.Quote(column.Name))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// denseKeys returns the range of keys that lie so close that one pass over it beats a look for each.
func denseKeys(search *driver.Finder, rows []driver.Row) (least, most int64, ok bool) {
	const leastRows, mostSpread = 32, 4
	k := search.Keys[0]
	if len(search.Keys) > 1 || search.Lock || len(rows) < leastRows || search.Load.Columns[k].Kind != spec.Int {
		return 0, 0, false
	}
	least, most = rows[0].Values[k].Int(), rows[0].Values[k].Int()
	for i := range rows {
		key := rows[i].Values[k].Int()
		least, most = min(least, key), max(most, key)
	}
	return least, most, uint64(most-least) < uint64(mostSpread*len(rows))
}

// withoutJIT comes before a search, which would take longer to compile than to run.
const withoutJIT = "SET LOCAL jit = off"

func (s *session) Find(
	ctx context.Context, search *driver.Finder, rows []driver.Row, found *driver.Cells,
) (*driver.Failure, error) {
	if err := s.Exec(ctx, withoutJIT+"; "+beforeBatch); err != nil {
		return nil, err
	}
	formats := make([]int16, search.Width())
	for i := range search.FirstShown() {
		formats[i] = binaryFormat
	}
	reader := s.conn.ExecParams(ctx, searchSQL(search, rows), allArrays(search.Load, rows), nil, inBinary, formats)
	seen, firstCopied, firstShown := make([]bool, len(rows)), search.FirstCopied(), search.FirstShown()
	for reader.NextRow() {
		row := reader.Values()
		place := wire.Uint64(row[0]) - 1
		if seen[place] {
			continue
		}
		seen[place] = true
		found.Add(driver.Int, int64(rows[place].Index))
		for _, data := range row[1:firstCopied] {
			decodeInt(found, data)
		}
		addCells(found, driver.Bytes, row[firstCopied:firstShown])
		addCells(found, driver.String, row[firstShown:])
	}
	_, err := reader.Close()
	if err == nil {
		s.later(keepBatch)
		return nil, nil
	}
	s.later(undoBatch)
	switch failure := failureOf(err, len(rows)); {
	case failure != nil:
		return failure, nil
	case mayBeSyntax(err):
		return s.loaderOf(search.Load).blameSyntax(ctx, rows, err)
	}
	return nil, explain(err)
}

func addCells(to *driver.Cells, kind driver.Kind, cells [][]byte) {
	for _, data := range cells {
		if data == nil {
			to.Add(driver.Null, 0)
		} else {
			to.AddText(kind, data)
		}
	}
}

func (s *session) LoadAndShow(
	ctx context.Context, search *driver.Finder, rows []driver.Row, refuse driver.Refuse, found *driver.Cells,
) error {
	l := s.loaderOf(search.Load)
	if l.shown == nil {
		var names []string
		for _, column := range search.Shown {
			names = append(names, driver.Quote(column.Name))
		}
		l.sql, l.byCopy = insertSQL(l.load)+" RETURNING "+strings.Join(names, ", "), false
	}
	l.shown = found
	return s.Load(ctx, search.Load, rows, refuse)
}

// show takes what a statement has returned. The server returns each row as it inserts it.
func (l *loader) show(rows []driver.Row) {
	if l.shown == nil || len(l.returned) != len(rows) {
		return
	}
	for i, cells := range l.returned {
		l.shown.Add(driver.Int, int64(rows[i].Index))
		addCells(l.shown, driver.String, cells)
	}
}

const indexQuery = `
SELECT indexrelid, attname, (indisunique OR indisexclusion)::int, (indpred IS NOT NULL OR NOT indisvalid)::int
FROM pg_index CROSS JOIN unnest(indkey) WITH ORDINALITY AS k(number, place)
	LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
WHERE indrelid = to_regclass($1) AND place <= indnkeyatts ORDER BY indexrelid, place`

func (s *session) Indexes(ctx context.Context, t *driver.Table) ([]driver.Index, error) {
	rows, err := driver.Ask(ctx, s, indexQuery, t.Quoted(driver.Quote))
	return t.ReadIndexes(rows), err
}
