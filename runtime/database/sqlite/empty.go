package sqlite

import (
	"context"
	"maps"
	"slices"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

const cascadeQuery = `
SELECT DISTINCT t.name FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
WHERE t.type = 'table' AND t.name <> ?1 COLLATE NOCASE AND k."table" = ?1 COLLATE NOCASE
	AND k.on_delete NOT IN ('NO ACTION', 'RESTRICT')`

func (s *session) Empty(ctx context.Context, t *driver.Table, allowed []driver.Name) error {
	cascades, err := s.ask(ctx, cascadeQuery, t.Table)
	if err != nil {
		return err
	}
	for _, row := range cascades {
		if other := (driver.Name{Table: row[0]}); !slices.Contains(allowed, other) {
			return driver.Overreach{Other: other}
		}
	}
	sql := "DELETE FROM " + t.Quoted(driver.Quote)
	if cascades == nil && !t.Triggers {
		return s.Exec(ctx, sql)
	}
	own, err := s.ownTables(ctx, t)
	if err != nil {
		return err
	}
	changed := map[string]bool{}
	s.conn.RegisterPreUpdateHook(func(change sqlite.SQLitePreUpdateData) {
		if change.Op != codes.SQLITE_INSERT {
			changed[change.TableName] = true
		}
	})
	defer s.conn.RegisterPreUpdateHook(nil)
	if err := s.Exec(ctx, sql); err != nil {
		return err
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
