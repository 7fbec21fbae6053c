package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/value"
)

// A TIMESTAMP is an instant, which the server converts to and from the session's zone. A DATETIME and NOW() are clock
// times. So the session should be in the connection's zone. But many servers lack the rules of zones, and a named zone
// cannot tell apart the two passes of a repeated hour. So each statement gets a fixed offset where one is right for all
// the times that it deals with, and the zone by its name otherwise.

// clock is a time zone of the session: the connection's by its name, or an offset in seconds east of UTC.
type clock struct {
	named  bool
	offset int
}

func (s *session) offsetAt(instant int64) int {
	return int((s.settings.Zone.WallClock(instant) - instant) / driver.Second)
}

func (s *session) offsetNow() int { return s.offsetAt(time.Now().UnixMicro()) }

// fixedZone reports whether the connection's zone is one offset for ever.
func (s *session) fixedZone() bool {
	name := s.settings.Zone.String()
	return name == "UTC" || name[0] == '+' || name[0] == '-'
}

// steadyZone reports whether the zone has kept one offset through all the years that a TIMESTAMP holds.
func (s *session) steadyZone() bool {
	now := s.offsetNow()
	for t := time.Date(1970, time.January, 1, 0, 0, 0, 0, time.UTC); t.Year() < 2038; t = t.AddDate(0, 1, 0) {
		if s.offsetAt(t.UnixMicro()) != now {
			return false
		}
	}
	return true
}

func (s *session) learnZone(ctx context.Context) error {
	const unknownZone = 1298
	if !s.fixedZone() {
		err := s.putClock(ctx, clock{named: true})
		s.knowsZone = err == nil
		if errorNumber(err) != unknownZone {
			return err
		}
	}
	return s.putClock(ctx, s.homeClock())
}

// homeClock is the one for a statement that deals with no TIMESTAMP.
func (s *session) homeClock() clock {
	if s.knowsZone {
		return clock{named: true}
	}
	return clock{offset: s.offsetNow()}
}

func (s *session) setClock(ctx context.Context, c clock) error {
	if c == s.clock {
		return nil
	}
	return s.putClock(ctx, c)
}

func (s *session) putClock(ctx context.Context, c clock) error {
	name := s.settings.Zone.String()
	if !c.named {
		name = time.Unix(0, 0).In(time.FixedZone("", c.offset)).Format("-07:00")
	}
	s.clock = c
	return s.Exec(ctx, "SET time_zone = '"+name+"'")
}

// setClockFor chooses the session's zone for a statement. It returns the arguments with each timestamp as a clock
// time of that zone.
func (s *session) setClockFor(ctx context.Context, sql string, args []driver.Value) ([]driver.Value, error) {
	c, instants := s.homeClock(), map[int]int64{}
	if !s.fixedZone() {
		st, err := s.study(ctx, sql)
		if err == nil && (st.anyInstant || st.unseen != "") {
			c, instants, err = s.chooseClock(st, args)
		}
		if err != nil {
			return nil, err
		}
	}
	args = slices.Clone(args)
	for i := range args {
		if instant, compared := instants[i]; compared {
			args[i] = driver.Whole(driver.Timestamp, instant+int64(c.offset)*driver.Second)
		} else if args[i].Kind == driver.Timestamp {
			args[i] = driver.Whole(driver.Timestamp, s.settings.Zone.WallClock(args[i].Int()))
		}
	}
	return args, s.setClock(ctx, c)
}

// chooseClock also returns the arguments that must be sent as times at its offset, by their place.
func (s *session) chooseClock(st *statement, args []driver.Value) (clock, map[int]int64, error) {
	instants, others := st.times(args)
	var offsets []int
	for _, instant := range others {
		offsets = append(offsets, s.offsetAt(instant))
	}
	offsets = slices.Compact(offsets)
	exact := len(offsets) <= 1 && !st.needsRules()
	switch {
	case s.knowsZone && !exact:
		return clock{named: true}, nil, nil
	case exact || len(offsets) <= 1 && s.steadyZone():
		return clock{offset: append(offsets, s.offsetNow())[0]}, instants, nil
	}
	return clock{}, nil, s.lacksRules(st)
}

// instantOf returns the instant that a value stands for, if a TIMESTAMP could be near it.
func instantOf(v driver.Value, zone *value.Zone) (int64, bool) {
	t, fault := v.Int(), value.OK
	switch v.Kind {
	case driver.Timestamp:
	case driver.Date:
		t, fault = value.DateToTimestamp(zone, t)
	case driver.String:
		if !startsAsDate.MatchString(v.Text) {
			return 0, false
		}
		t, fault = value.ParseTimestamp(v.Text, nil, zone)
	default:
		return 0, false
	}
	const day = 24 * 60 * 60 * driver.Second
	return t, fault == value.OK && t > day && t < 1<<32*driver.Second
}

// Views, routines, triggers and generated columns run in the session's zone too. So their SQL counts as part of the
// statement that uses them.

// storedQuery finds the stored SQL of the objects that some words name. The account may be shown an empty text. The
// last column says that the SQL runs with the rights of another account.
const storedQuery = `
SELECT * FROM (
	SELECT 'view' AS kind, table_schema AS home, table_name AS name, view_definition AS body, 0 AS lent
	FROM information_schema.views WHERE table_name IN (%[1]s)
	UNION ALL SELECT 'routine', routine_schema, routine_name, routine_definition,
		security_type = 'DEFINER' AND ` + otherDefiner + `
	FROM information_schema.routines WHERE routine_name IN (%[1]s)
) stored_sql WHERE (home = database() OR home IN (%[1]s)) AND home NOT IN ` + systemSchemas

// writtenQuery finds what a write to the tables that some words name may run. A trigger goes by its table's name.
const writtenQuery = `
SELECT 'triggers of', trigger_schema, event_object_table, action_statement, ` + otherDefiner + `
FROM information_schema.triggers
WHERE (event_object_schema = database() OR event_object_schema IN (%[1]s)) AND event_object_table IN (%[1]s)
UNION ALL SELECT 'column', table_schema, concat(table_name, '.', column_name), generation_expression, 0
FROM information_schema.columns WHERE ` + namedTables + ` AND generation_expression <> ''`

const (
	otherDefiner = "CAST(definer AS BINARY) <> CAST(current_user() AS BINARY)"
	namedTables  = "(table_schema = database() OR table_schema IN (%[1]s)) AND table_name IN (%[1]s) " +
		"AND table_schema NOT IN " + systemSchemas
)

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
	st := &statement{
		tokens: tokenize(sql), zone: s.settings.Zone, routines: map[string]bool{}, stored: map[string]bool{},
	}
	if !st.touchesRows() {
		return st, nil
	}
	queries := []string{storedQuery}
	writes := !st.reads() || st.is(0, "delete")
	if writes {
		queries = append(queries, writtenQuery)
	}
	included := map[string]bool{}
	for known := -1; known < len(included); {
		known = len(included)
		for _, query := range queries {
			rows, err := s.askAbout(ctx, st, query)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				kind, name := row[0], driver.Name{Schema: row[1], Table: row[2]}
				if key := strings.Join(row, " "); !included[key] && (kind != "routine" || st.calls(name.Table)) {
					included[key] = true
					s.include(ctx, st, kind, name, row[3], row[4] == "1")
				}
			}
		}
	}
	if err := s.findTimeColumns(ctx, st); err != nil || !writes {
		return st, err
	}
	return st, s.findHiddenTriggers(ctx, st)
}

func (s *session) include(ctx context.Context, st *statement, kind string, name driver.Name, body string, lent bool) {
	st.tokens = append(st.tokens, tokenize(body)...)
	if kind == "routine" {
		st.routines[strings.ToLower(name.Table)] = true
	}
	hidden := body == "" || kind == "view" && !s.seesUnder(ctx, name) || lent && !s.seesAround(ctx, name.Schema, body)
	key := kind + " " + name.String()
	st.stored[key] = st.stored[key] || hidden
	if hidden && kind != "triggers of" {
		st.unseen = key
	}
}

// MayRead goes by the names in the query and in its views. A routine could put a name together.
func (s *session) MayRead(ctx context.Context, query string, tables []driver.Name) (bool, error) {
	st, err := s.study(ctx, query)
	if err != nil {
		return false, err
	}
	named := slices.ContainsFunc(st.words(), func(word string) bool {
		return slices.ContainsFunc(tables, func(name driver.Name) bool { return strings.EqualFold(name.Table, word) })
	})
	return named || st.unseen != "" || len(st.routines) > 0, nil
}

// findTimeColumns looks up the columns of every table that a statement may name.
func (s *session) findTimeColumns(ctx context.Context, st *statement) error {
	rows, err := s.askAbout(ctx, st, `
		SELECT column_name, data_type = 'timestamp', table_name FROM information_schema.columns
		WHERE `+namedTables+` AND data_type IN ('timestamp', 'datetime', 'date')`)
	st.columns = map[string]timeKind{}
	for _, row := range rows {
		kind := wallClock
		if row[1] == "1" {
			kind, st.anyInstant = instant, true
		} else if st.insertsInto(row[2]) {
			st.fillsWallClock = true
		}
		st.columns[strings.ToLower(row[0])] |= kind
	}
	return err
}

// fitClockToWrites is for a table whose own SQL needs the rules of the zone. Its instants then travel as times of the
// zone's clock, or else it is unsafe to write.
func (s *session) fitClockToWrites(ctx context.Context, t *driver.Table) error {
	if !s.settings.Writes || s.fixedZone() {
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
		remedy = "grant the account SELECT, EXECUTE, SHOW VIEW and TRIGGER on its database, or "
	}
	return report.Errorf("to get TIMESTAMP columns right, %s the rules of time zone %s, which the server lacks; "+
		"%sload the rules with mysql_tzinfo_to_sql, or give the connection timezone: UTC or a fixed offset",
		report.Safe(need), report.Safe(s.settings.Zone.String()), report.Safe(remedy))
}
