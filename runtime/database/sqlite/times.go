package sqlite

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/value"
)

// SQLite has no type for times, and compares them as text. One time has many texts: with a T, a zone or a fraction, or
// as a bare date. So a parameter that is a date or a timestamp is given a collation that compares by the time.
const timeCollation = "sluice_time"

// bindArguments returns the SQL with that collation on its times, and each argument encoded as a row.
func (s *session) bindArguments(st statement, args []driver.Value) (string, []driver.Row) {
	var bound []driver.Row
	var collated []int // the tokens behind which the collation goes
	s.instants = map[string]int64{}
	for i := 0; i < len(st.tokens) && len(bound) < len(args); i++ {
		if !st.is(i, "?") {
			continue
		}
		arg := args[len(bound)]
		if arg.Kind == driver.Timestamp {
			instant := arg.Int()
			arg = driver.Whole(driver.Timestamp, s.settings.Zone.WallClock(instant))
			s.instants[string(arg.AppendText(nil, nil))] = instant
		}
		if arg.Kind == driver.Timestamp || arg.Kind == driver.Date {
			collated = append(collated, st.collationSource(i))
			collated = append(collated, st.comparedOutside(i, i, map[int]bool{})...)
		}
		bound = append(bound, driver.Row{Encoded: appendValue(nil, &arg, true)})
	}
	sql := st.sql
	slices.Sort(collated)
	for _, i := range slices.Backward(collated) {
		sql = sql[:st.ends[i]] + " COLLATE " + timeCollation + " " + sql[st.ends[i]:]
	}
	return sql, bound
}

// collationSource returns the token whose collation counts for a placeholder: itself, or what is on the left of its IN.
func (st *statement) collationSource(placeholder int) int {
	i := placeholder
	for st.is(i, "?", ",") {
		i--
	}
	switch {
	case !st.is(i, "(") || !st.is(i-1, "in") || i < 3:
		return placeholder
	case st.is(i-2, "not"):
		return i - 3
	}
	return i - 2
}

// comparedOutside follows a value that a subquery selects, since its collation stays behind. It returns the tokens with
// which the value ends where it is compared: the subquery's bracket, or a use of its alias.
func (st *statement) comparedOutside(first, last int, seen map[int]bool) (ends []int) {
	if clause, nested := st.clause(first); clause != "select" || !nested || seen[first] {
		return nil
	}
	seen[first] = true
	opening, closing := st.brackets(first, last)
	switch {
	case !st.is(opening+1, "select", "with"): // as those of a function
		return st.comparedOutside(opening, closing, seen)
	case st.isCompared(opening, closing):
		return []int{closing}
	case !st.is(last+1, "as") || last+2 == len(st.tokens):
		return nil
	}
	for use := range st.tokens {
		if !st.is(use, st.tokens[last+2]) || st.is(use-1, "as") || st.is(use+1, "(") {
			continue
		}
		if st.isCompared(use, use) {
			ends = append(ends, use)
		}
		ends = append(ends, st.comparedOutside(use, use, seen)...)
	}
	return ends
}

// isCompared reports whether the tokens from one to another are a side of a comparison.
func (st *statement) isCompared(first, last int) bool {
	return st.operand(first, -1) != "" || st.operand(last, +1) != "" ||
		st.is(first-1, "and") && st.is(first-3, "between")
}

// checkTimesAreText refuses to compare a time with a column that holds numbers, which are less than any text.
func (s *session) checkTimesAreText(
	ctx context.Context, st statement, args []driver.Value, used map[columnName]bool,
) error {
	var compared []string
	for i := 0; i < len(st.tokens) && len(args) > 0; i++ {
		if !st.is(i, "?") {
			continue
		}
		if kind := args[0].Kind; kind == driver.Timestamp || kind == driver.Date {
			compared = append(compared, st.operand(i, -1), st.operand(i, +1))
		}
		args = args[1:]
	}
	for name := range used {
		if name.column == "" || !slices.Contains(compared, name.column) {
			continue
		}
		table, column := driver.Quote(name.table), driver.Quote(name.column)
		numbers, err := s.ask(ctx, "SELECT 1 FROM "+table+" WHERE "+column+" < '' LIMIT 1")
		if err != nil {
			return err
		}
		if numbers != nil {
			return report.Errorf("column %s holds numbers, which SQLite cannot compare with a date or a timestamp; "+
				"give the parameter the type int or float", report.Safe(name.column))
		}
	}
	return nil
}

// operand returns the token with which another is compared, on its left for a step of -1 or else on its right.
func (st *statement) operand(i, step int) string {
	other := i + step
	for st.is(other, "<", ">", "=", "!", "between") {
		other += step
	}
	if clause, _ := st.clause(i); other == i+step || other < 0 || other >= len(st.tokens) || clause == "set" {
		return ""
	}
	return st.tokens[other]
}

// compareTimes is the collation. A text that is no time is compared by its bytes.
func (s *session) compareTimes(left, right string) int {
	a, aIsTime := s.instantOf(left)
	b, bIsTime := s.instantOf(right)
	if aIsTime && bIsTime {
		return cmp.Compare(a, b)
	}
	return strings.Compare(left, right)
}

func (s *session) instantOf(text string) (instant int64, ok bool) {
	if instant, isArgument := s.instants[text]; isArgument {
		return instant, true
	}
	if len(text) < len("2026-01-31") || text[4] != '-' {
		return 0, false
	}
	if instant, fault := value.ParseTimestamp(text, nil, s.settings.Zone); fault == value.OK {
		return instant, true
	}
	// A time that the clocks skip or repeat still has its place among the others, at either offset.
	wall, fault := value.ParseTimestamp(text, nil, nil)
	offset := s.settings.Zone.WallClock(wall) - wall
	return wall - offset, fault == value.OK
}

var (
	// utcClock finds, among tokens with spaces between them, the SQL in which SQLite takes a clock to show UTC.
	utcClock = regexp.MustCompile(`(^| )(current_(timestamp|date|time)( |$)|'unixepoch'|(unixepoch \(|'%s' ,) \?|` +
		`(date|time|datetime|julianday|strftime|timediff) \( (\)|([^()]* )?'now'))`)
	// statedZone finds those uses of it that give seconds or a final Z, or that ask for the machine's zone.
	statedZone = regexp.MustCompile(
		`('%s'|'[^']*z') , (current_\w+|'now')|(current_\w+|'now'|'unixepoch')[^()]*'localtime'`)
)

func usesUTCClock(st statement) bool {
	tokens := slices.Clone(st.tokens)
	for i, token := range tokens {
		if !strings.HasPrefix(token, "current_") {
			continue
		}
		// In quotes or after a qualifier, current_date is a column.
		before, bare := strings.CutSuffix(strings.ToLower(st.sql[:st.ends[i]]), token)
		if !bare || strings.HasSuffix(before, ".") {
			tokens[i] = "x"
		}
	}
	return utcClock.MatchString(statedZone.ReplaceAllString(strings.Join(tokens, " "), "x"))
}

// usesMachineZone reports whether a function of time has a modifier that converts by the zone of the machine.
func usesMachineZone(st statement) bool {
	var open []int // the brackets around the current token
	for i := range st.tokens {
		switch last := len(open) - 1; {
		case st.is(i, "("):
			open = append(open, i)
		case last < 0:
		case st.is(i, ")"):
			open = open[:last]
		case st.is(i, "'localtime'", "'utc'") && st.is(i-1, ",") &&
			st.is(open[last]-1, "date", "time", "datetime", "julianday", "unixepoch", "strftime"):
			return true
		}
	}
	return false
}
