package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// newColumn describes a column by its declared type. SQLite itself keeps only an affinity, which it finds by the
// same words in the same order.
func newColumn(name, declared string, strict bool) driver.Column {
	c := driver.Column{Name: name, Declared: declared, Nullable: true}
	upper := strings.ToUpper(declared)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(upper, word) })
	}
	var size, scale int
	if _, sizes, found := strings.Cut(upper, "("); found {
		_, _ = fmt.Sscanf(strings.ReplaceAll(sizes, " ", ""), "%d,%d", &size, &scale) // what is missing stays 0
	}
	switch {
	case has("INT"):
		c.Kind, c.Min, c.Max = spec.Int, math.MinInt64, math.MaxInt64
	case has("DECIMAL_TEXT"): // it holds every digit, as text
		c.Kind, c.Precision, c.Scale = spec.Decimal, size, scale
	case has("CHAR", "CLOB", "TEXT"):
		c.Kind, c.Chars = spec.String, size
	case has("BLOB"):
		c.Kind, c.TakesAll = spec.Bytes, true
	case upper == "" || upper == "ANY" && strict:
	case has("REAL", "FLOA", "DOUB"):
		c.Kind, c.FloatBits = spec.Float, 64
	case has("DECIMAL", "NUMERIC", "NUMBER"):
		c.Kind, c.Precision, c.Scale, c.FloatBits, c.Coerces = spec.Decimal, size, scale, 64, true
	case has("BOOL"):
		c.Kind = spec.Bool
	case has("DATETIME", "TIMESTAMP"):
		c.Kind, c.Scale = spec.Timestamp, 6
	case has("DATE"):
		c.Kind = spec.Date
	default:
		c.Coerces = true
	}
	return c
}

func (s *session) Describe(ctx context.Context, name driver.Name) (*driver.Table, error) {
	if name.Schema != "" && name.Schema != "main" {
		return nil, report.Errorf("SQLite has no schema %q; leave schema out", name.Schema)
	}
	failure := s.loadSchema(ctx)
	ask := func(sql string) [][]string {
		rows, err := s.ask(ctx, sql, name.Table)
		failure = cmp.Or(failure, err)
		return rows
	}
	columns := ask(`SELECT name, type, "notnull", dflt_value IS NULL AND pk = 0, hidden > 1 FROM pragma_table_xinfo(?)
		WHERE hidden <> 1`)
	if columns == nil || failure != nil {
		return nil, failure
	}
	facts := append(ask(`SELECT name, type = 'view', strict FROM pragma_table_list(?)`),
		[]string{name.Table, "0", "0"})[0]
	view := facts[1] == "1"
	t := &driver.Table{Name: name, Home: driver.Name{Table: facts[0]}, View: view, Indirect: view}
	for _, row := range columns {
		c := newColumn(row[0], row[1], facts[2] == "1")
		c.Nullable, c.Generated = row[2] == "0", row[4] == "1"
		c.Required = !c.Nullable && row[3] == "1" && !c.Generated
		c.InUTC = s.schema.utcTimes[nameOf(name.Table, c.Name)]
		t.Columns = append(t.Columns, c)
	}
	t.AddKeys(ask(`
		SELECT '', name, 1, pk AS place FROM pragma_table_xinfo(?1) WHERE pk > 0
		UNION ALL
		SELECT i.name, c.name, 0, c.seqno FROM pragma_index_list(?1) i, pragma_index_info(i.name) c
		WHERE i."unique" AND NOT i.partial AND i.origin <> 'pk'
		ORDER BY 1, place`))
	t.Triggers = ask(`SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE`) != nil
	t.Deferred = ask(`SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND sql LIKE '%DEFERRED%'`) != nil
	t.Recursive = ask(`SELECT 1 FROM pragma_foreign_key_list(?1) WHERE "table" = ?1 COLLATE NOCASE`) != nil
	return t, failure
}

const cascadeQuery = `
SELECT DISTINCT t.name FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
WHERE t.type = 'table' AND t.name <> ?1 COLLATE NOCASE AND k."table" = ?1 COLLATE NOCASE
	AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT')`

func (s *session) Empty(ctx context.Context, t *driver.Table, r *driver.Range, allowed []driver.Name) error {
	cascades, err := s.ask(ctx, cascadeQuery, t.Table)
	if err != nil {
		return err
	}
	for _, row := range cascades {
		if other := (driver.Name{Table: row[0]}); !slices.Contains(allowed, other) {
			return driver.Overreach{Other: other}
		}
	}
	if cascades == nil && !t.Triggers && (r == nil || !t.Recursive) {
		return s.runWithin(ctx, "DELETE", t, r, nil)
	}
	return s.deleteWatched(ctx, t, r, allowed)
}

func (s *session) deleteWatched(ctx context.Context, t *driver.Table, r *driver.Range, allowed []driver.Name) error {
	own, err := s.ownTables(ctx, t)
	if err != nil {
		return err
	}
	var inRange int64
	if r != nil {
		if inRange, err = s.Count(ctx, t, r); err != nil {
			return err
		}
	}
	changed := map[string]int64{}
	s.conn.RegisterPreUpdateHook(func(change sqlite.SQLitePreUpdateData) {
		if change.Op != lib.SQLITE_INSERT {
			changed[change.TableName]++
		}
	})
	defer s.conn.RegisterPreUpdateHook(nil)
	if err := s.runWithin(ctx, "DELETE", t, r, nil); err != nil {
		return err
	}
	if r != nil && changed[t.Home.Table] > inRange {
		return driver.Overreach{Other: t.Home}
	}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if other := (driver.Name{Table: name}); !own[strings.ToLower(name)] && !slices.Contains(allowed, other) {
			return driver.Overreach{Other: other}
		}
	}
	return nil
}

// ownTables returns, in lower case, the tables that emptying one is meant to change: itself, those that it reads
// if it is a view, and those in which indexes of full text or of space are kept.
func (s *session) ownTables(ctx context.Context, t *driver.Table) (map[string]bool, error) {
	own := map[string]bool{strings.ToLower(t.Home.Table): true}
	shadows, err := s.ask(ctx, "SELECT name FROM pragma_table_list WHERE type = 'shadow'")
	for _, row := range shadows {
		own[strings.ToLower(row[0])] = true
	}
	if err != nil || !t.View {
		return own, err
	}
	_, used, err := s.prepare("SELECT * FROM " + t.Quoted(driver.Quote))
	for name := range used {
		own[name.table] = true
	}
	return own, err
}
