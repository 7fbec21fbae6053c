package sqlite

import (
	"cmp"
	"context"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Preview compiles the query, and takes no step.
func (s *session) Preview(ctx context.Context, query driver.Query) ([]driver.Column, error) {
	st, err := s.checkedQuery(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.columnsOf(st)
}

// Allows goes by the file, and by its folder, in which a journal is kept.
func (s *session) Allows(_ context.Context, need driver.Need) (bool, error) {
	path := s.settings.URL
	if need.Right == driver.MaySelect || need.Right == driver.MayRefer {
		return true, nil
	}
	if err := cmp.Or(storage.MayAppend(path), storage.MayReplace(path)); err != nil {
		return false, report.Errorf("cannot write %s, or a journal beside it: %w", path, err)
	}
	return true, nil
}

var catalogue = driver.CatalogueQueries{
	Home: `SELECT 'main'`, Schemas: `SELECT 'main'`,
	Tables: `SELECT schema, name FROM pragma_table_list
		WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`,
	// A key may spell its parent in another letter case.
	Keys: `SELECT 'main', t.name, 'main', p.name, k.id, k."from"
		FROM sqlite_schema t, pragma_foreign_key_list(t.name) k, sqlite_schema p
		WHERE t.type = 'table' AND p.type = 'table' AND p.name = k."table" COLLATE NOCASE ORDER BY t.name, k.id, k.seq`,
}

func (s *session) Catalogue(ctx context.Context) (*driver.Catalogue, error) {
	return catalogue.Read(func(sql string) ([][]string, error) { return s.ask(ctx, sql) })
}
