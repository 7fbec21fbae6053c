package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
)

// Views, routines, triggers and generated columns run in the session's zone too. So their SQL counts as part of the
// statement that uses them.

// storedQuery finds the stored SQL of the objects that some words name. The account may be shown an empty text.
const storedQuery = `
SELECT * FROM (
	SELECT 'view' AS kind, table_schema AS home, table_name AS name, view_definition AS body
	FROM information_schema.views WHERE table_name IN (%[1]s)
	UNION ALL SELECT 'routine', routine_schema, routine_name, routine_definition
	FROM information_schema.routines WHERE routine_name IN (%[1]s)
) stored_sql WHERE (home = database() OR home IN (%[1]s)) AND home NOT IN ` + systemSchemas

// writtenQuery finds what a write to the tables that some words name may run.
const writtenQuery = `
SELECT 'trigger', trigger_schema, trigger_name, action_statement FROM information_schema.triggers
WHERE (event_object_schema = database() OR event_object_schema IN (%[1]s)) AND event_object_table IN (%[1]s)
UNION ALL SELECT 'column', table_schema, concat(table_name, '.', column_name), generation_expression
FROM information_schema.columns
WHERE (table_schema = database() OR table_schema IN (%[1]s)) AND table_name IN (%[1]s) AND generation_expression <> ''`

const systemSchemas = "('information_schema', 'performance_schema', 'mysql', 'sys')"

// askAbout runs a query in which each %[1]s is the list of a statement's words.
func (s *session) askAbout(ctx context.Context, st *statement, query string) ([][]string, error) {
	words := st.words()
	if words == nil {
		return nil, nil
	}
	list := "?" + strings.Repeat(", ?", len(words)-1)
	return s.ask(ctx, fmt.Sprintf(query, list), slices.Repeat(words, strings.Count(query, "%[1]s"))...)
}

// study reads a statement together with all the stored SQL that it may run.
func (s *session) study(ctx context.Context, sql string) (*statement, error) {
	st := &statement{tokens: tokenize(sql), zone: s.settings.Zone, routines: map[string]bool{}}
	if !st.touchesRows() {
		return st, nil
	}
	queries := []string{storedQuery}
	if !st.reads() || st.is(0, "delete") {
		queries = append(queries, writtenQuery)
	}
	seen := map[string]bool{}
	for known := -1; known < len(seen); {
		known = len(seen)
		for _, query := range queries {
			rows, err := s.askAbout(ctx, st, query)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				kind, name := row[0], driver.Name{Schema: row[1], Table: row[2]}
				if key := kind + " " + name.String(); !seen[key] && (kind != "routine" || st.calls(name.Table)) {
					seen[key] = true
					s.include(ctx, st, kind, name, row[3])
				}
			}
		}
	}
	err := s.findTimeColumns(ctx, st)
	if st.anyInstant { // few accounts may see a trigger, so it is suspected only where there is a TIMESTAMP
		st.unseen = cmp.Or(st.unseen, st.unseenTrigger)
	}
	return st, err
}

func (s *session) include(ctx context.Context, st *statement, kind string, name driver.Name, body string) {
	st.tokens = append(st.tokens, tokenize(body)...)
	if kind == "routine" {
		st.routines[strings.ToLower(name.Table)] = true
	}
	switch {
	case body == "" && kind == "trigger":
		st.unseenTrigger = kind + " " + name.String()
	case body == "" || kind == "view" && !s.seesUnder(ctx, name):
		st.unseen = kind + " " + name.String()
	}
}

// seesUnder reports whether the account can see the tables of a view.
func (s *session) seesUnder(ctx context.Context, view driver.Name) bool {
	_, err := s.ask(ctx, "EXPLAIN SELECT 1 FROM "+view.Quoted(quote)+" WHERE false")
	return err == nil
}

// findTimeColumns looks up the columns of every table that a statement may name.
func (s *session) findTimeColumns(ctx context.Context, st *statement) error {
	rows, err := s.askAbout(ctx, st, `
		SELECT column_name, data_type = 'timestamp', table_name FROM information_schema.columns
		WHERE (table_schema = database() OR table_schema IN (%[1]s)) AND table_name IN (%[1]s)
			AND table_schema NOT IN `+systemSchemas+` AND data_type IN ('timestamp', 'datetime', 'date')`)
	st.columns = map[string]timeKind{}
	for _, row := range rows {
		kind := reading
		if row[1] == "1" {
			kind, st.anyInstant = instant, true
		} else if st.insertsInto(row[2]) {
			st.fillsReading = true
		}
		st.columns[strings.ToLower(row[0])] |= kind
	}
	return err
}

// fitClockToWrites is for a table whose own SQL needs the rules of the zone. Its instants then travel as times of the
// zone's clock, or else it is unsafe to write.
func (s *session) fitClockToWrites(ctx context.Context, t *driver.Table) error {
	generated := slices.ContainsFunc(t.Columns, func(c driver.Column) bool { return c.Generated })
	if !s.settings.Writes || s.fixedZone() || !t.Opaque() && !generated {
		return nil
	}
	st, err := s.study(ctx, "UPDATE "+t.Home.Quoted(quote))
	switch {
	case err != nil || !st.needsRules():
	case s.knowsZone:
		for i := range t.Columns {
			t.Columns[i].Zoned, t.Columns[i].Offset = false, 0
		}
	case !s.steadyZone():
		t.Unsafe = s.lacksRules(st).Error()
	}
	return err
}

func (s *session) lacksRules(st *statement) error {
	need, remedy := "the SQL needs", ""
	if st.unseen != "" {
		need = "the SQL of " + st.unseen + ", which the account cannot see whole, may need"
		remedy = "let the account see it and its tables, or "
	}
	return report.Errorf("to get TIMESTAMP columns right, %s the rules of time zone %s, which the server lacks; "+
		"%sload the rules with mysql_tzinfo_to_sql, or give the connection timezone: UTC",
		report.Safe(need), report.Safe(s.settings.Zone.String()), report.Safe(remedy))
}
