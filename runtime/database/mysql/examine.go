package mysql

import (
	"context"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Preview prepares the query, which checks its names and the account's rights. The library does not tell the columns
// of a prepared statement, so it then asks for none of its rows.
func (s *session) Preview(ctx context.Context, query driver.Query) ([]driver.Column, error) {
	args, err := s.setClockFor(ctx, query.SQL, query.Args)
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx, query.SQL); err != nil {
		return nil, explain(err)
	}
	// A function could run even so, and a locking read would take its locks.
	for _, sql := range []string{"ROLLBACK", "START TRANSACTION READ ONLY"} {
		if err := s.Exec(ctx, sql); err != nil {
			return nil, err
		}
	}
	none := "SELECT * FROM (\n" + strings.TrimRight(query.SQL, "; \t\r\n") + "\n) sluice_query LIMIT 0"
	rows, columns, err := s.start(ctx, none, args)
	if errorNumber(err) != 0 { // not every query can stand inside another
		return nil, driver.ErrNoPreview
	} else if err != nil {
		return nil, explain(err)
	}
	return columns, explain(rows.Close())
}

// Allows prepares a statement that needs the right, and never runs it. The catalogue does not show the rights of roles.
func (s *session) Allows(ctx context.Context, need driver.Need) (bool, error) {
	if need.Right == driver.MayRefer {
		return s.seesEnoughKeys(ctx, need.Table)
	}
	var names, nulls, settings []string
	for _, column := range need.Columns {
		names, nulls = append(names, quote(column)), append(nulls, "NULL")
		settings = append(settings, quote(column)+" = NULL")
	}
	if settings == nil { // the table is still to be made
		settings = []string{"c = NULL"}
	}
	table, list := need.Table.Quoted(quote), strings.Join(names, ", ")
	sql, testable := map[driver.Right]string{
		driver.MaySelect: "SELECT " + strings.Join(append(names, "1"), ", ") + " FROM " + table,
		driver.MayInsert: "INSERT INTO " + table + " (" + list + ") VALUES (" + strings.Join(nulls, ", ") + ")",
		driver.MayUpdate: "UPDATE " + table + " SET " + strings.Join(settings, ", "),
		driver.MayDelete: "DELETE FROM " + table,
		driver.MayCreate: "CREATE TABLE " + table + " (c INT)",
	}[need.Right]
	if !testable {
		return true, nil
	}
	const databaseDenied = 1044
	switch err := s.prepare(ctx, sql); errorNumber(err) {
	case denied, columnDenied, databaseDenied:
		return false, nil
	case noTable: // the server looks at the rights first
		return true, nil
	default:
		if err != nil || need.Right != driver.MayCreate || need.Table.Schema == "" {
			return err == nil, explain(err)
		}
	}
	found, err := s.ask(ctx, "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", need.Table.Schema)
	if err == nil && found == nil {
		err = report.Errorf("there is no database %s", report.Safe(need.Table.Schema))
	}
	return err == nil, err
}

// seesEnoughKeys reports whether checkHiddenKeys is sure not to ask for a right.
func (s *session) seesEnoughKeys(ctx context.Context, name driver.Name) (bool, error) {
	if hides, err := s.hidesKeys(ctx); !hides {
		return true, err
	}
	t, err := s.Describe(ctx, name)
	return t == nil || s.showsOpenedTables(t) || !s.mayBeReferredTo(ctx, t), err
}

const ownSchemas = ` NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')`

var catalogue = driver.CatalogueQueries{
	Home:    `SELECT database()`,
	Schemas: `SELECT schema_name FROM information_schema.schemata WHERE schema_name` + ownSchemas,
	Tables: `SELECT table_schema, table_name FROM information_schema.tables
		WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND table_schema` + ownSchemas,
	Keys: `SELECT table_schema, table_name, referenced_table_schema, referenced_table_name, constraint_name, column_name
		FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL
		ORDER BY 1, 2, 5, ordinal_position`,
}

func (s *session) Catalogue(ctx context.Context) (*driver.Catalogue, error) {
	return catalogue.Read(func(sql string) ([][]string, error) { return s.ask(ctx, sql) })
}
