package postgres

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Preview also has the query planned, since only that checks the account's rights.
func (s *session) Preview(ctx context.Context, query driver.Query) ([]driver.Column, error) {
	oids := make([]uint32, len(query.Args))
	for i, arg := range query.Args {
		oids[i] = parameterTypes[arg.Kind]
	}
	statement, err := s.conn.Prepare(ctx, "", query.SQL, oids)
	if err != nil {
		return nil, explain(err)
	}
	if len(statement.Fields) == 0 {
		return nil, report.Errorf("the statement gives no columns")
	}
	plan, err := s.start(ctx, driver.Query{SQL: "EXPLAIN (ANALYZE false) " + query.SQL, Args: query.Args})
	if err != nil {
		return nil, err
	}
	const badSyntax = "42601" // a statement such as SHOW has no plan
	_, err = plan.Close()
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == badSyntax {
		err = nil
	}
	return columnsOf(statement.Fields), explain(err)
}

// Allows asks the catalogue, which locks no table.
func (s *session) Allows(ctx context.Context, need driver.Need) (bool, error) {
	table, right := need.Table.Quoted(driver.Quote), string(need.Right)
	test, args := "has_table_privilege($1, $2)", []string{table, right}
	switch {
	case need.Right == driver.MayRefer: // its catalogue hides no key
		return true, nil
	case need.Right == driver.MayCreate:
		test = "has_schema_privilege(coalesce(nullif($1, ''), current_schema()), 'CREATE')"
		args = []string{need.Table.Schema}
	case need.Right == driver.MayUse: // an identity needs no right of its own
		test = `has_sequence_privilege($1::text, 'USAGE, UPDATE') OR EXISTS (SELECT FROM pg_depend
			WHERE classid = 'pg_class'::regclass AND objid = $1::text::regclass AND deptype = 'i')`
		args = []string{need.Sequence.Name}
	case need.Columns != nil:
		test = `(SELECT bool_and(has_column_privilege($1, name, $2)) FROM unnest(string_to_array($3, E'\x01')) name)`
		args = append(args, strings.Join(need.Columns, "\x01"))
	}
	rows, err := driver.Ask(ctx, s, "SELECT "+test+", current_setting('transaction_read_only')::bool", args...)
	if err != nil {
		return false, err
	}
	if rows[0][1] == yes && need.Right != driver.MaySelect {
		return false, report.Errorf("the server lets this session only read, as a standby does")
	}
	return rows[0][0] == yes, nil
}

const ownSchemas = `nspname !~ '^pg_' AND nspname <> 'information_schema'`

var catalogue = driver.CatalogueQueries{
	Home:    `SELECT current_schema()`,
	Schemas: `SELECT nspname FROM pg_namespace WHERE ` + ownSchemas,
	Tables: `SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND NOT relispartition AND ` + ownSchemas,
	Inherited: `SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind = 'r' AND c.oid IN (SELECT inhparent FROM pg_inherits)`,
	Keys: `SELECT n.nspname, c.relname, pn.nspname, p.relname, conname, attname
		FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
			JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
			JOIN pg_class p ON p.oid = confrelid JOIN pg_namespace pn ON pn.oid = p.relnamespace
		WHERE contype = 'f' AND conparentid = 0 ORDER BY 1, 2, 5, attnum`,
}

func (s *session) Catalogue(ctx context.Context) (*driver.Catalogue, error) {
	return catalogue.Read(func(sql string) ([][]string, error) { return driver.Ask(ctx, s, sql) })
}
