package postgres

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// cascadeQuery finds the tables whose foreign keys follow deletions, so that even empty ones are refused.
const cascadeQuery = family + `
SELECT DISTINCT nspname, relname
FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
WHERE confrelid IN (TABLE family) AND conrelid NOT IN (TABLE family) AND confdeltype IN ('c', 'n', 'd')
	AND NOT EXISTS (SELECT FROM pg_constraint above WHERE above.oid = k.conparentid AND above.conrelid <> k.conrelid)
	AND conrelid NOT IN (SELECT relid FROM pg_partition_ancestors(to_regclass($1)))
	AND (SELECT relkind FROM pg_class WHERE oid = to_regclass($1)) <> 'v'`

// lossQuery counts the rows of each table that the transaction has deleted or changed. A partition goes by the name of
// its whole table, unless $1 is of that table too.
const lossQuery = family + `
SELECT c.oid, lost, c.oid IN (TABLE family), nspname, named.relname
FROM pg_class c
	CROSS JOIN LATERAL (SELECT pg_stat_get_xact_tuples_deleted(c.oid) + pg_stat_get_xact_tuples_updated(c.oid))
		AS counts(lost)
	JOIN pg_class named ON named.oid = CASE WHEN lost > 0 AND c.relispartition
		THEN coalesce(nullif(pg_partition_root(c.oid), pg_partition_root(to_regclass($1))), c.oid) ELSE c.oid END
	JOIN pg_namespace n ON n.oid = named.relnamespace
WHERE c.relkind = 'r' AND nspname <> 'pg_catalog' AND lost > 0 ORDER BY 4, 5`

// hindranceQuery finds a reason for which a DELETE would do less than it seems to, or could not be watched.
const hindranceQuery = `
SELECT 'its row security has no policy that lets this account delete'
WHERE row_security_active(to_regclass($1)) AND NOT EXISTS (
	SELECT FROM pg_policy, unnest(polroles) AS role WHERE polrelid = to_regclass($1) AND polpermissive
		AND polcmd IN ('d', '*')
		AND CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END)
UNION ALL
SELECT 'the server does not count what a DELETE changes; turn track_counts on'
	WHERE NOT current_setting('track_counts')::bool`

func (s *session) Empty(ctx context.Context, t *driver.Table, r *driver.Range, allowed []driver.Name) error {
	name := t.Quoted(driver.Quote)
	hindrances, err := driver.Ask(ctx, s, hindranceQuery, name)
	if err != nil {
		return err
	}
	if hindrances != nil {
		return report.Errorf("%s", report.Safe(hindrances[0][0]))
	}
	cascades, err := driver.Ask(ctx, s, cascadeQuery, name)
	if err != nil {
		return err
	}
	for _, row := range cascades {
		if other := (driver.Name{Schema: row[0], Table: row[1]}); !slices.Contains(allowed, other) {
			return driver.Overreach{Other: other}
		}
	}
	if err := s.Lock(ctx, t); err != nil {
		return err
	}
	return s.deleteWatched(ctx, t, r, allowed)
}

// deleteWatched goes by the server's own counts, so it finds a loss whatever leads to it: a foreign key, a trigger,
// a rule or inheritance.
func (s *session) deleteWatched(ctx context.Context, t *driver.Table, r *driver.Range, allowed []driver.Name) error {
	name := t.Quoted(driver.Quote)
	losses, err := driver.Ask(ctx, s, lossQuery, name)
	if err != nil {
		return err
	}
	before := map[string]int64{}
	for _, row := range losses {
		before[row[0]] = driver.Number(row[1])
	}
	sql, params := within(t, r)
	deleted := s.withArrays(ctx, "DELETE"+sql, params)
	if deleted.Err != nil {
		return explain(deleted.Err)
	}
	if losses, err = driver.Ask(ctx, s, lossQuery, name); err != nil {
		return err
	}
	left := deleted.CommandTag.RowsAffected()
	for _, row := range losses {
		lost, own := driver.Number(row[1])-before[row[0]], row[2] == yes
		table := driver.Name{Schema: row[3], Table: row[4]}
		if lost == 0 || slices.Contains(allowed, table) {
			continue
		}
		// A view or a range may have only some of the rows of its tables.
		left -= lost
		if !own || left < 0 && (t.View && !t.Triggers || r != nil && !t.View) {
			return driver.Overreach{Other: table}
		}
	}
	return nil
}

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
