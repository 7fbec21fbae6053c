package postgres

import (
	"context"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// estimateQuery scales the statistics to the table's size of now. Without any, it guesses the rows of a page.
const estimateQuery = family + `
SELECT sum(pg_relation_size(oid) / current_setting('block_size')::int *
	CASE WHEN reltuples > 0 AND relpages > 0 THEN reltuples / relpages ELSE 100 END)::bigint
FROM pg_class WHERE oid IN (TABLE family)`

// EstimateRows implements [driver.Scanner].
func (s *session) EstimateRows(ctx context.Context, t *driver.Table) (int64, error) {
	rows, err := driver.Ask(ctx, s, estimateQuery, t.Quoted(driver.Quote))
	if err != nil {
		return 0, err
	}
	return driver.Number(rows[0][0]), nil
}

// ScanVersions implements [driver.Scanner].
func (s *session) ScanVersions(
	ctx context.Context, search *driver.Finder, row driver.Row, places []int,
) (driver.Result, error) {
	at, from, to := "("+arrayOf(0, search.From)+")[1]", selected(search.From, false), selected(search.To, false)
	cells, formats := []string{"(" + to + " IS NULL AND " + from + " <= " + at + ")::int"}, []int16{binaryFormat}
	for _, k := range places {
		column := search.Load.Columns[k]
		cell, format := selected(column, true), int16(binaryFormat)
		switch {
		case column.Kind == spec.Bool:
			cell += "::int"
		case column.Kind == spec.Float:
			cell += "::float8"
		case decoders[column.Wire] == nil: // this also takes the spaces off a padded one
			cell, format = cell+"::text", 0
		}
		cells, formats = append(cells, cell), append(formats, format)
	}
	sql := "SELECT " + strings.Join(cells, ", ") + " FROM " + search.Load.Table.Quoted(driver.Quote) + " held WHERE " +
		to + " IS NULL OR " + to + " > " + at
	if err := s.Exec(ctx, withoutJIT); err != nil {
		return nil, err
	}
	params := arrays(search.Load, []int{search.At}, []driver.Row{row})
	return resultOf(s.conn.ExecParams(ctx, sql, params, nil, inBinary, formats))
}
