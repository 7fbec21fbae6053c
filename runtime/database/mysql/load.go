package mysql

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// mostBytes is the size of the largest batch, well under any server's max_allowed_packet.
const mostBytes = 1 << 20

// encode appends a row of an INSERT.
func encode(dst []byte, load *driver.Load, row []driver.Value) []byte {
	separator := byte('(')
	for k := range row {
		dst, separator = appendLiteral(append(dst, separator), load.Columns[k], &row[k]), ','
	}
	return append(dst, ')')
}

// appendLiteral puts text that is not plain in hexadecimal, which no setting can turn into SQL.
func appendLiteral(dst []byte, column *driver.Column, v *driver.Value) []byte {
	switch v.Kind {
	case driver.Null:
		return append(dst, "NULL"...)
	case driver.Float:
		f := v.Float()
		if column.FloatBits == 32 { // the shortest digits of the greatest float are beyond it
			f = float64(float32(f))
		}
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	case driver.Bytes:
		return append(hex.AppendEncode(append(dst, "X'"...), []byte(v.Text)), '\'')
	case driver.Int, driver.Decimal, driver.Bool:
		return v.AppendText(dst, nil)
	}
	if v.Kind != driver.String || isPlain(v.Text) {
		return append(v.AppendText(append(dst, '\''), nil), '\'')
	}
	return append(hex.AppendEncode(append(dst, "_utf8mb4 X'"...), []byte(v.Text)), '\'')
}

// isPlain is false of an empty text, which MariaDB can be told to take for a null.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '\'' || c == '\\' {
			return false
		}
	}
	return text != ""
}

// loader writes to one table in one session, by INSERTs of many rows. One that fails undoes itself.
type loader struct {
	*session
	load       *driver.Load
	head, tail string
	narrower   driver.Narrower
	statement  []byte
	// stamped holds the places of the columns in which the server would store the present time for a null.
	stamped []int
	// skipping is set once a step that ignores refused rows has met a duplicate, unless the table may have triggers,
	// which would run for the skipped rows too. maySkip says that this has yet to be decided.
	skipping, maySkip bool
	// clashed is set once a row of the current call has been refused as a duplicate.
	clashed bool
}

func (s *session) Load(ctx context.Context, load *driver.Load, rows []driver.Row, refuse driver.Refuse) error {
	l := s.loaders[load]
	if l == nil {
		l = &loader{session: s, load: load, tail: onDuplicateKey(load), stamped: s.stampedColumns(load)}
		l.head = "INSERT INTO " + load.Table.Quoted(quote) + " " + load.ColumnList(quote) + " VALUES "
		l.maySkip = load.Ignoring && load.Keys == nil && !load.Table.Triggers
		s.loaders[load] = l
	}
	if _, locked := s.locked[load.Table.Home]; locked {
		s.locked[load.Table.Home] += int64(len(rows))
	}
	if err := s.setClock(ctx, s.clockOf(load.Columns)); err != nil {
		return err
	}
	l.clashed = false
	l.narrower.Try = func(rows []driver.Row) (*driver.Failure, error) { return l.try(ctx, rows) }
	l.narrower.Refuse = refuse
	if load.Action != driver.Insert {
		// The keys come again for each column.
		return l.narrower.Write(rows, min(load.BatchSize, keyedRows), mostBytes/(4*len(load.Columns)))
	}
	if err := l.narrower.Write(rows, load.BatchSize, mostBytes); err != nil || !l.clashed {
		return err
	}
	return l.checkSerial(ctx)
}

// clockOf returns the session's zone for some columns: the offset at which their instants travel, if they have any.
func (s *session) clockOf(columns []*driver.Column) clock {
	for _, column := range columns {
		if column.Zoned {
			return clock{offset: column.Offset}
		}
	}
	return s.homeClock()
}

// checkSerial fails if AUTO_INCREMENT has no number left. MySQL then gives the last one again, as if the row were a
// duplicate.
func (l *loader) checkSerial(ctx context.Context) error {
	for i := range l.load.Table.Columns {
		column := &l.load.Table.Columns[i]
		if !column.Serial || column.Uint64 || slices.Contains(l.load.Columns, column) {
			continue
		}
		rows, err := l.ask(ctx, "SELECT max("+quote(column.Name)+") FROM "+l.load.Table.Quoted(quote))
		if n := errorNumber(err); n == denied || n == columnDenied {
			return nil
		}
		if err == nil && driver.Number(rows[0][0]) >= column.Max {
			return exhausted(column)
		}
		return err
	}
	return nil
}

func exhausted(column *driver.Column) error {
	return report.Errorf("column %s has no number left for a new row; give it a wider type", report.Safe(column.Name))
}

// onDuplicateKey returns the clause of an upsert. The server applies it to a clash in any unique index, so it
// first provokes an error unless the keys are the same.
func onDuplicateKey(load *driver.Load) string {
	if load.Keys == nil {
		return ""
	}
	var same, updates []string
	for k, column := range load.Columns {
		if name := quote(column.Name); slices.Contains(load.Keys, k) {
			compared := "%s = VALUES(%[1]s)"
			if column.Kind == spec.String { // the default collations ignore letter case, accents and spaces at the end
				compared = "CAST(%s AS BINARY) = CAST(VALUES(%[1]s) AS BINARY)"
			}
			same = append(same, fmt.Sprintf(compared, name))
		} else {
			updates = append(updates, name+" = VALUES("+name+")")
		}
	}
	key := quote(load.Columns[load.Keys[0]].Name)
	guard := fmt.Sprintf("%s = IF(%s, %[1]s, (SELECT NULL UNION ALL SELECT NULL))", key, strings.Join(same, " AND "))
	return " ON DUPLICATE KEY UPDATE " + strings.Join(append([]string{guard}, updates...), ", ")
}

func (l *loader) insert(ctx context.Context, rows []driver.Row, tail string) (changed int64, err error) {
	l.statement = append(l.statement[:0], l.head...)
	for _, row := range rows {
		l.statement = append(append(l.statement, row.Encoded...), ',')
	}
	l.statement = append(l.statement[:len(l.statement)-1], tail...)
	return l.exec(ctx, string(l.statement))
}

// stampedColumns finds each TIMESTAMP NOT NULL. MariaDB never refuses a null there. MySQL does by default, unless a
// trigger has filled it in.
func (s *session) stampedColumns(load *driver.Load) (places []int) {
	for k, column := range load.Columns {
		if !column.Nullable && strings.HasPrefix(column.Declared, "timestamp") && (s.maria || !load.Table.Triggers) {
			places = append(places, k)
		}
	}
	return places
}

func (l *loader) findNullStamp(rows []driver.Row) *driver.Failure {
	for _, k := range l.stamped {
		if i := slices.IndexFunc(rows, func(row driver.Row) bool { return row.Values[k].Kind == driver.Null }); i >= 0 {
			refusal := driver.Refusal{Code: driver.NullValue, Column: l.load.Columns[k].Name}
			refusal.Message = "Column '" + refusal.Column + "' cannot be null"
			return &driver.Failure{Refusal: refusal, Row: i}
		}
	}
	return nil
}

func (l *loader) try(ctx context.Context, rows []driver.Row) (*driver.Failure, error) {
	if failure := l.findNullStamp(rows); failure != nil {
		return failure, nil
	}
	if l.load.Action != driver.Insert {
		l.statement = appendChange(l.statement[:0], l.load, rows)
		if _, err := l.exec(ctx, string(l.statement)); err != nil {
			return keyedFailure(err, l.load)
		}
		return nil, nil
	}
	var err error
	if l.skipping {
		var failure *driver.Failure
		if failure, err = l.trySkipping(ctx, rows); err == nil {
			l.clashed = l.clashed || failure != nil
			return failure, nil
		}
	} else if _, err = l.insert(ctx, rows, l.tail); err == nil {
		return nil, nil
	}
	const serialOutOfRange = 167
	if serial := l.load.Table.Serial(); serial != nil && errorNumber(err) == serialOutOfRange {
		return nil, exhausted(serial)
	}
	failure := failureOf(err, l.load)
	if failure == nil {
		return nil, err
	}
	l.clashed = l.clashed || failure.Code == driver.DuplicateKey
	if failure.Code != driver.DuplicateKey || !l.maySkip {
		return failure, nil
	}
	st, err := l.study(ctx, "UPDATE "+l.load.Table.Home.Quoted(quote))
	l.maySkip, l.skipping = false, err == nil && st.hiddenTrigger == ""
	return failure, err
}

// trySkipping lets the server pass over duplicates. It says only how many there were, which is enough if that is
// none or all, as it is through most of a file that is loaded again.
func (l *loader) trySkipping(ctx context.Context, rows []driver.Row) (*driver.Failure, error) {
	if err := l.Exec(ctx, "SAVEPOINT sluice_batch"); err != nil {
		return nil, err
	}
	column := quote(l.load.Columns[0].Name)
	added, err := l.insert(ctx, rows, " ON DUPLICATE KEY UPDATE "+column+" = "+column)
	if err != nil || added == int64(len(rows)) {
		return nil, err
	}
	failure := &driver.Failure{
		Refusal: driver.Refusal{Code: driver.DuplicateKey, Message: "Duplicate entry for a unique key"},
		Row:     driver.Every,
	}
	if added == 0 {
		return failure, nil
	}
	failure.Row = driver.Unknown
	return failure, l.Exec(ctx, "ROLLBACK TO sluice_batch")
}

const otherKey = 1242 // the error that onDuplicateKey provokes

// states holds the errors of a row that the server gives a vaguer SQLSTATE than other databases do.
var states = map[uint16]string{
	1062: driver.DuplicateKey, 1586: driver.DuplicateKey,
	1451: driver.NoParent, 1452: driver.NoParent,
	1048: driver.NullValue,
	3819: driver.FailedCheck, 4025: driver.FailedCheck,
	1369: driver.FailedCheck, // a view's check option
	1526: driver.FailedCheck, // no partition takes the row
	// a geometry or a vector
	3643: driver.BadData, 6136: driver.BadData, 6137: driver.BadData, 6138: driver.BadData,
	// a text
	1265: driver.BadData, 1300: driver.BadData, 1366: driver.BadData,
}

var (
	atRow      = regexp.MustCompile(` at row (\d+)$`)
	nullColumn = regexp.MustCompile(`^Column '(.*)' cannot be null$`)
)

// failureOf returns nil unless the error is the fault of a row.
func failureOf(err error, load *driver.Load) *driver.Failure {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return nil
	}
	f := &driver.Failure{Row: driver.Unknown}
	f.Code = cmp.Or(states[e.Number], string(e.SQLState[:]))
	f.Message = fmt.Sprintf("%s (%d)", atRow.ReplaceAllString(e.Message, ""), e.Number)
	if e.Number == otherKey && load.Keys != nil {
		f.Code, f.Message = driver.DuplicateKey, "a row with other keys has the same value in a unique index"
		if slices.ContainsFunc(load.Keys, func(k int) bool { return load.Columns[k].Kind == spec.String }) {
			f.Message += "; if the keys differ only in letter case, accents or final spaces, " +
				"write them as the table has them, or give their column a binary collation"
		}
	}
	const signal = 1644
	class := f.Code[:2]
	if class != "22" && class != "23" && class != "45" && (e.Number != signal || class == "08" || class == "40") {
		return nil
	}
	if found := atRow.FindStringSubmatch(e.Message); found != nil {
		f.Row = int(driver.Number(found[1])) - 1
	}
	if found := nullColumn.FindStringSubmatch(e.Message); found != nil {
		f.Column = found[1]
	}
	return f
}
