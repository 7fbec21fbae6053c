package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// The catalogue shows an account only what it has rights on, and does not say that there is more. This file finds out
// whether a statement may run SQL that the account cannot see.

// seesUnder reports whether the account can see the tables of a view.
func (s *session) seesUnder(ctx context.Context, view driver.Name) bool {
	_, err := s.ask(ctx, "EXPLAIN SELECT 1 FROM "+view.Quoted(quote)+" WHERE false")
	return err == nil
}

// otherSchema finds the schema of a table or a procedure in stored SQL.
var otherSchema = regexp.MustCompile("(?i)\\b(?:from|join|into|update|call)\\s+`?([\\pL\\pN_$-]+)`?\\s*\\.")

// seesAround reports whether the account can see all the tables and routines that some stored SQL could name. Only an
// account with the right on a whole schema is told that one is missing from it.
func (s *session) seesAround(ctx context.Context, home, body string) bool {
	const noRoutine = 1305
	schemas := []string{home}
	for _, found := range otherSchema.FindAllStringSubmatch(body, -1) {
		if name := strings.ToLower(found[1]); name != "new" && name != "old" {
			schemas = append(schemas, found[1])
		}
	}
	return !slices.ContainsFunc(schemas, func(schema string) bool {
		missing := quote(schema) + ".sluice_no_such_thing"
		return errorNumber(s.Exec(ctx, "DO (SELECT 1 FROM "+missing+")")) != noTable ||
			errorNumber(s.Exec(ctx, "CALL "+missing+"()")) != noRoutine
	})
}

// findHiddenTriggers looks at each table that a statement names and the account may write. A hidden trigger may deal
// with a TIMESTAMP if the statement's tables have one, or if it uses other tables.
func (s *session) findHiddenTriggers(ctx context.Context, st *statement) error {
	tables, err := s.askAbout(ctx, st, `SELECT table_schema, table_name,
			max(IF(privileges LIKE '%%insert%%', column_name, '')),
			max(IF(privileges LIKE '%%update%%', column_name, ''))
		FROM information_schema.columns WHERE `+namedTables+` GROUP BY table_schema, table_name`)
	if err != nil {
		return err
	}
	for _, row := range tables {
		table := driver.Name{Schema: row[0], Table: row[1]}
		triggers := "triggers of " + table.String()
		hidden, listed := st.stored[triggers]
		_, view := st.stored["view "+table.String()]
		// MariaDB lists them to any account that may write the table.
		if view || !hidden && (listed || s.maria) {
			continue
		}
		probe, err := s.probeWrites(ctx, table, row[2], row[3])
		if err != nil {
			return err
		}
		if !probe.allowed || !hidden && (probe.noTriggers || s.mayListTriggers(ctx, table)) {
			continue
		}
		st.hiddenTrigger = triggers
		if st.unseen == "" && (st.anyInstant || probe.otherTables) {
			st.unseen = triggers
		}
	}
	return nil
}

// writeProbe is what the server's counters tell about the writes to a table.
type writeProbe struct {
	// allowed says that the account may write it in some way, and otherTables that this also opens others.
	allowed, otherTables bool
	// noTriggers says that it has none. MySQL counts the tables with triggers from 9.1 on.
	noTriggers bool
}

// probeWrites prepares each kind of write, and runs none. The columns are ones that the account may insert and update.
func (s *session) probeWrites(ctx context.Context, table driver.Name, inserted, updated string) (writeProbe, error) {
	const withTriggers = "SHOW SESSION STATUS LIKE 'Table_open_cache_triggers_%'"
	var probe writeProbe
	before, err := s.ask(ctx, withTriggers)
	if err != nil {
		return probe, err
	}
	name := table.Quoted(quote)
	for _, sql := range []string{
		"INSERT INTO " + name + " (" + quote(inserted) + ") VALUES (DEFAULT)",
		"UPDATE " + name + " SET " + quote(updated) + " = DEFAULT",
		"DELETE FROM " + name,
	} {
		opened, err := s.tablesOpenedBy(ctx, func() error { return s.prepare(ctx, sql) })
		if err != nil && errorNumber(err) == 0 {
			return probe, err
		}
		probe.allowed, probe.otherTables = probe.allowed || err == nil, probe.otherTables || opened > 1
	}
	after, err := s.ask(ctx, withTriggers)
	probe.noTriggers = before != nil && slices.EqualFunc(before, after, slices.Equal)
	return probe, err
}

// tablesOpenedBy counts the tables that some work opens. It does the work twice, since the first use of a table also
// opens those of its statistics.
func (s *session) tablesOpenedBy(ctx context.Context, work func() error) (int64, error) {
	if err := work(); err != nil {
		return 0, err
	}
	counters := []string{"Table_open_cache_hits", "Table_open_cache_misses"}
	counting, err := s.countDuring(ctx, func() error { return nil }, counters...) // MySQL opens tables to count
	if err != nil {
		return 0, err
	}
	all, err := s.countDuring(ctx, work, counters...)
	return all - counting, err
}

var triggerRight = regexp.MustCompile(`^(GRANT|REVOKE) (?:ALL PRIVILEGES|.*\bTRIGGER\b.*?) ON (\S+) `)

// mayListTriggers reports whether the account is known to have the TRIGGER right on a table.
func (s *session) mayListTriggers(ctx context.Context, table driver.Name) (granted bool) {
	grants, _ := s.ask(ctx, "SHOW GRANTS") // without them, nothing is known
	scopes := []string{"*.*", quote(table.Schema) + ".*", table.Quoted(quote)}
	for _, row := range grants {
		found := triggerRight.FindStringSubmatch(row[0])
		if found == nil || !slices.Contains(scopes, strings.NewReplacer(`\`, "", `"`, "`").Replace(found[2])) {
			continue
		}
		if found[1] == "REVOKE" {
			return false
		}
		granted = true
	}
	return granted
}
