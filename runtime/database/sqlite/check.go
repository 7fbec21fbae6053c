package sqlite

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"modernc.org/sqlite"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Two kinds of column give wrong results in SQL that looks right. A DECIMAL_TEXT is compared as text, so that 9 is
// greater than 100. And one that SQLite's own clock fills is in UTC, whatever the connection's zone. This file refuses
// the statements that would be misled.

// columnName is in lower case. Its column is empty if it stands for a table as a whole.
type columnName struct{ table, column string }

// inserted stands for the columns of an INSERT, which SQLite does not name.
const inserted = "*"

func nameOf(table, column string) columnName {
	return columnName{strings.ToLower(table), strings.ToLower(column)}
}

// schema holds those columns, and the views through which they may be used. It has no utcTimes if the zone is UTC.
type schema struct {
	textDecimals, utcTimes map[columnName]bool
	views                  map[string]string
}

func (s *session) loadSchema(ctx context.Context) error {
	if s.schema != nil {
		return nil
	}
	stored, err := s.ask(ctx, "SELECT type, name, sql FROM sqlite_schema WHERE type IN ('view', 'trigger')")
	if err != nil {
		return err
	}
	columns, err := s.ask(ctx, `SELECT t.name, c.name, c.type, c.dflt_value
		FROM (SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0) t, pragma_table_xinfo(t.name) c`)
	if err != nil {
		return err
	}
	s.schema = &schema{map[columnName]bool{}, map[columnName]bool{}, map[string]string{}}
	var stamping []statement // those of triggers that use the clock
	for _, row := range stored {
		if row[0] == "view" {
			s.schema.views[strings.ToLower(row[1])] = row[2]
			continue
		}
		for _, st := range split(strings.TrimPrefix(row[2], "CREATE")) {
			if usesUTCClock(st) {
				stamping = append(stamping, st)
			}
		}
	}
	for _, row := range columns {
		name, column := nameOf(row[0], row[1]), newColumn(row[1], row[2], false)
		if column.Kind == spec.Decimal && !column.Coerces {
			s.schema.textDecimals[name] = true
		}
		stamped := slices.ContainsFunc(stamping, func(st statement) bool { return st.stamps(name, column.Kind) })
		if !s.settings.Zone.IsUTC() && (stamped || usesUTCClock(split(row[3])[0])) {
			s.schema.utcTimes[name] = true
		}
	}
	return nil
}

// stamps reports whether a statement that uses the clock may store its time in a column.
func (st *statement) stamps(name columnName, kind spec.Kind) bool {
	updates := false
	for i := range st.tokens {
		updates = updates || st.is(i, name.table) && st.is(i+1, "set")
		switch {
		case st.is(i, name.table) && st.is(i-1, "into") && kind == spec.Timestamp:
			return true
		case updates && st.is(i, name.column) && st.is(i+1, "="):
			return st.is(i+2, "current_timestamp", "datetime", "strftime", "(")
		}
	}
	return false
}

// prepare compiles a statement without running it. It returns the columns of its result, and what it uses: the columns
// that it reads or writes, and the views.
func (s *session) prepare(sql string) (result []sqlite.ColumnInfo, used map[columnName]bool, err error) {
	used = map[columnName]bool{}
	err = s.conn.RegisterAuthorizer(func(
		action sqlite.AuthorizerActionCode, table, column, _, view string,
	) sqlite.AuthorizerReturnCode {
		switch action {
		case sqlite.AuthRead, sqlite.AuthUpdate:
			used[nameOf(table, column)], used[nameOf(table, "")] = true, true
		case sqlite.AuthInsert:
			used[nameOf(table, inserted)], used[nameOf(table, "")] = true, true
		case sqlite.AuthSelect:
			used[nameOf(view, "")] = true
		}
		return sqlite.AuthorizerOK
	})
	if err != nil {
		return nil, nil, err
	}
	result, err = s.conn.ColumnInfo(sql)
	return result, used, errors.Join(err, s.conn.RegisterAuthorizer(nil))
}

// check looks at a statement together with the views that it uses.
func (s *session) check(ctx context.Context, st statement, args []driver.Value) error {
	if err := s.loadSchema(ctx); err != nil {
		return err
	}
	result, used, err := s.prepare(strictNames(st.sql))
	if err != nil {
		return err
	}
	if err := s.checkTimesAreText(ctx, st, args, used); err != nil {
		return err
	}
	statements := []statement{st}
	for _, view := range slices.Sorted(maps.Keys(s.schema.views)) {
		if used[columnName{table: view}] {
			statements = append(statements, split(s.schema.views[view])[0])
		}
	}
	if slices.ContainsFunc(statements, usesMachineZone) {
		return report.Errorf("SQLite's 'localtime' and 'utc' go by the zone of the machine, and not by the " +
			"connection's; remove the modifier and give the connection timezone: UTC, or pass the time as a parameter")
	}
	zone := report.Safe(s.settings.Zone.String())
	if !s.settings.Zone.IsUTC() && slices.ContainsFunc(statements, usesUTCClock) {
		return report.Errorf("SQLite's own clock and its Unix times are in UTC, but the connection's times are in %s; "+
			"give the connection timezone: UTC, or pass the time as a parameter", zone)
	}
	shown := func(st *statement, i int) bool { // the reader then checks the type of its field
		_, nested := st.clause(i)
		return len(result) > 0 && st.standsAlone(i) && !nested
	}
	for name := range s.schema.utcTimes {
		if (used[name] || used[columnName{name.table, inserted}]) && misused(statements, name.column, shown) {
			return driver.UTCColumnError(name.column, s.settings.Zone)
		}
	}
	for name := range s.schema.textDecimals {
		place := slices.IndexFunc(result, func(c sqlite.ColumnInfo) bool {
			return nameOf(c.TableName, c.OriginName) == name
		})
		if used[name] && (misused(statements, name.column, (*statement).keepsDecimal) || st.sortsBy(place+1)) {
			return report.Errorf("column %s of table %s holds decimals as text, which SQLite would compare letter by "+
				"letter; write CAST(%[1]s AS NUMERIC), or compare the field in a later step",
				report.Safe(name.column), report.Safe(name.table))
		}
	}
	return nil
}

// misused reports whether some statements name a column, or an alias of it, anywhere but in a harmless place.
func misused(statements []statement, column string, harmless func(*statement, int) bool) bool {
	for names, n := []string{column}, 0; n < len(names); n++ {
		for _, st := range statements {
			for i := range st.tokens {
				switch {
				case !st.is(i, names[n]) || st.is(i+1, "(") || st.ignoresValue(i):
				case !harmless(&st, i):
					return true
				case st.standsAlone(i) && st.is(i+1, "as") && !st.is(i+2, names...):
					names = append(names, st.tokens[i+2])
				}
			}
		}
	}
	return false
}

// ignoresValue reports whether a name is a new one, or is only tested for null, counted or joined to a text.
func (st *statement) ignoresValue(i int) bool {
	return st.is(i-1, "as") || st.is(i+1, "|") || st.is(i-1, "(") && st.is(i-2, "count", "typeof", "length") ||
		st.is(i+1, "is") && (st.is(i+2, "null") || st.is(i+2, "not") && st.is(i+3, "null"))
}

// keepsDecimal reports whether a text is made a number, or is only shown or stored.
func (st *statement) keepsDecimal(i int) bool {
	switch clause, nested := st.clause(i); {
	case st.isConvertedOrStored(i, i) || clause == "into":
		return true
	case clause == "set":
		return !nested && st.is(i-1, "set", ",")
	default:
		return (clause == "select" || clause == "returning") && st.standsAlone(i) && (!nested || st.isInNamedRows(i))
	}
}

// isConvertedOrStored reports whether the value of the tokens from one to another is made a number, or is assigned to a
// column. It follows the value through whatever only passes it on.
func (st *statement) isConvertedOrStored(first, last int) bool {
	operators := []string{"+", "-", "*", "/"}
	clause, nested := st.clause(first)
	opening, closing := st.brackets(first, last)
	switch {
	case st.is(first-1, operators...) || st.is(last+1, operators...):
		return true
	case st.is(first-1, "(") && st.is(first-2, "cast", "sum", "total", "avg", "round", "abs"):
		return st.is(last+1, ")", ",", "as")
	case st.is(first-1, "(", ",") && st.is(last+1, ")", ",") && st.is(opening-1, "coalesce", "ifnull"):
		return st.isConvertedOrStored(opening-1, closing)
	case st.is(first-1, "then", "else") && st.is(last+1, "when", "else", "end"):
		return st.isConvertedOrStored(st.unmatched(first, -1, "end", "case"), st.unmatched(last, +1, "case", "end"))
	case st.is(first-1, "select") && st.is(last+1, "from") && opening == first-2 && nested:
		return st.isConvertedOrStored(opening, closing) && !st.sortsByNumberIn(opening, closing)
	}
	return clause == "set" && !nested && st.is(first-1, "=") && st.is(first-3, "set", ",") &&
		(last+1 == len(st.tokens) || st.is(last+1, ",", "from", "where", "returning"))
}

// isInNamedRows reports whether a token is in a subquery whose columns keep their names outside it, as in FROM or WITH.
func (st *statement) isInNamedRows(i int) bool {
	opening, closing := st.brackets(i, i)
	named := st.is(opening-1, "from", "join") || st.is(opening-1, "as") && !st.is(opening-2, ")")
	return named && !st.sortsByNumberIn(opening, closing)
}

// sortsByNumberIn reports whether a subquery sorts by the number of any of its columns.
func (st *statement) sortsByNumberIn(opening, closing int) bool {
	for i := opening + 1; i < closing; i++ {
		if clause, _ := st.clause(i); clause == "by" && st.isNumber(i) {
			return true
		}
	}
	return false
}

// sortsBy reports whether a statement sorts by the number of a column of its result.
func (st *statement) sortsBy(number int) bool {
	for i := range st.tokens {
		if number > 0 && st.is(i, strconv.Itoa(number)) && st.standsAlone(i) {
			if clause, nested := st.clause(i); clause == "by" && !nested {
				return true
			}
		}
	}
	return false
}
