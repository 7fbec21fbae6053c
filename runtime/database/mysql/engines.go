package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// quotedPair is a schema and a table, as the server writes them in a definition.
const quotedPair = "`((?:[^`]|``)+)`\\.`((?:[^`]|``)+)`"

var namedTable = regexp.MustCompile(quotedPair)

// base is a table that holds rows.
type base struct {
	driver.Name
	engine    string
	rollsBack bool
}

// basesOf returns a table itself, or those that a view names, as far as the account can see them.
func (s *session) basesOf(ctx context.Context, name driver.Name) (bases []base, err error) {
	for names, i := []driver.Name{name}, 0; i < len(names); i++ {
		rows, err := s.ask(ctx, `SELECT table_type, engine,
				(SELECT transactions FROM information_schema.engines e WHERE e.engine = t.engine)
			FROM information_schema.tables t WHERE`+here, names[i].Schema, names[i].Table)
		if rows != nil && rows[0][0] != "VIEW" {
			bases = append(bases, base{names[i], rows[0][1], rows[0][2] != "NO"})
			continue
		}
		if rows != nil {
			rows, err = s.ask(ctx, "SELECT view_definition FROM information_schema.views WHERE"+here, names[i].Schema,
				names[i].Table)
		}
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			for _, pair := range namedTable.FindAllStringSubmatch(row[0], -1) {
				next := driver.Name{
					Schema: strings.ReplaceAll(pair[1], "``", "`"), Table: strings.ReplaceAll(pair[2], "``", "`"),
				}
				if !slices.Contains(names, next) {
					names = append(names, next)
				}
			}
		}
	}
	return bases, nil
}

const halfWritten = "cannot roll back, so a failed run would leave it half written; use InnoDB"

// whyUnsafe gives [driver.Table.Unsafe].
func (s *session) whyUnsafe(ctx context.Context, t *driver.Table) (string, error) {
	bases, err := s.basesOf(ctx, t.Home)
	for _, b := range bases {
		switch {
		case b.rollsBack:
		case t.View:
			return fmt.Sprintf("it is a view of table %s, whose engine, %s, %s", b.Name, b.engine, halfWritten), nil
		default:
			return fmt.Sprintf("its engine, %s, %s", b.engine, halfWritten), nil
		}
	}
	if err != nil || !t.View {
		return "", err
	}
	if joins, err := s.joinsTransactions(ctx, t); joins || err != nil {
		return "", err
	}
	return "it is a view of a table whose engine " + halfWritten, nil
}

// joinsTransactions asks the server itself about a view, whose tables the account may be unable to see. In a
// transaction of its own, it inserts no row, and then counts the engines that take a savepoint.
func (s *session) joinsTransactions(ctx context.Context, view *driver.Table) (bool, error) {
	other, err := open(ctx, s.settings)
	if err != nil {
		return false, err
	}
	defer other.Close()
	if err := other.Begin(ctx); err != nil {
		return false, err
	}
	inserts := func(column driver.Column) bool {
		return other.Exec(ctx,
			"INSERT INTO "+view.Quoted(quote)+" ("+quote(column.Name)+") SELECT NULL FROM dual WHERE rand() < 0") == nil
	}
	if !slices.ContainsFunc(view.Columns, inserts) {
		return true, nil // it takes no rows at all, as the first will show
	}
	const noSavepoints = 1178
	engines, err := other.countDuring(ctx, func() error { return other.Exec(ctx, "SAVEPOINT sluice_probe") },
		"Handler_savepoint")
	if errorNumber(err) == noSavepoints {
		return false, nil
	}
	return engines > 0, err
}

// countDuring returns what some work adds to the sum of some of the session's status variables.
func (s *session) countDuring(ctx context.Context, work func() error, names ...string) (int64, error) {
	sum := func() (sum int64, err error) {
		rows, err := s.ask(ctx, "SHOW SESSION STATUS WHERE variable_name IN ('"+strings.Join(names, "', '")+"')")
		for _, row := range rows {
			sum += driver.Number(row[1])
		}
		return sum, err
	}
	before, err := sum()
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := sum()
	return after - before, err
}
