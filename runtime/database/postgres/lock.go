package postgres

import (
	"context"
	"regexp"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// Lock lets others read. A foreign table cannot be locked.
func (s *session) Lock(ctx context.Context, t *driver.Table) error {
	if t.Foreign {
		return nil
	}
	return s.Exec(ctx, "LOCK TABLE "+t.Quoted(driver.Quote)+" IN SHARE ROW EXCLUSIVE MODE")
}

// reachQuery finds a word among $1 that names one of the tables $2, a table that shares rows with one by inheritance,
// or something that could read any table. Both lists have a name on each line.
const reachQuery = `
WITH RECURSIVE words AS (SELECT unnest(string_to_array($1, E'\n'))::name), related AS (
	SELECT oid FROM pg_class WHERE relname = ANY (string_to_array($2, E'\n')::name[])
	UNION
	SELECT CASE oid WHEN inhrelid THEN inhparent ELSE inhrelid END
	FROM related JOIN pg_inherits ON oid IN (inhrelid, inhparent)
)
SELECT true FROM pg_class
WHERE relname IN (TABLE words) AND (oid IN (TABLE related) OR relkind IN ('v', 'f') OR relrowsecurity)
UNION ALL
SELECT true FROM pg_proc
WHERE proname IN (TABLE words) AND (pronamespace <> 'pg_catalog'::regnamespace OR proname ~ '_to_xml|^ts_stat')`

var (
	plainWord  = regexp.MustCompile(`[\pL_][\pL\pN_$]*`)
	quotedWord = regexp.MustCompile(`"((?:[^"]|"")+)"`)
)

func (s *session) MayRead(ctx context.Context, query string, tables []driver.Name) (bool, error) {
	words := plainWord.FindAllString(query+" "+strings.ToLower(query), -1)
	for _, found := range quotedWord.FindAllStringSubmatch(query, -1) {
		words = append(words, strings.ReplaceAll(found[1], `""`, `"`))
	}
	var names []string
	for _, name := range tables {
		names = append(names, name.Table)
	}
	rows, err := driver.Ask(ctx, s, reachQuery, strings.Join(words, "\n"), strings.Join(names, "\n"))
	return rows != nil, err
}
