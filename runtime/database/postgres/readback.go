package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
)

// The server parses the text of a value whose type this package does not write, and some types round or cut it without
// a word. So such values are first read back through their type, in a query that stores nothing.

// Conditions on a text, which they call $0.
const (
	plainNumber = `$0 ~ '^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$'`
	// No type of time has a seventh digit after the second, or a leap second.
	wholeMicros = `$0 !~ '\.\d{6}\d*[1-9]|:\d+:60'`
	// A timestamp that was read without a date is on the first day of 1970.
	noDate = `$0 ~ '^1970-01-01 '`
	// Money in the server's own format must come back with the same digits and marks, or with more of them.
	sameMoney = `$0 !~ '[.,]' OR regexp_replace($0, '\D', '', 'g') = regexp_replace($0::money::text, '\D', '', 'g')
		OR starts_with(regexp_replace($0::money::text, '[^\d.,]', '', 'g'), regexp_replace($0, '[^\d.,]', '', 'g'))`
)

// parsings holds the condition under which a built-in type's parser loses nothing. The others lose nothing anyway.
var parsings = map[int64]string{
	18:             `$0::"char"::text = $0`,
	19:             `$0::name::text = $0`,
	26:             `$0::oid::text = btrim($0)`,
	28:             `$0::xid::text = btrim($0)`,
	29:             `$0::cid::text = btrim($0)`,
	moneyOID:       sameMoney,
	float4OID:      `$0::float8 IN ($0::float4::float8, $0::float4::text::float8)`,
	dateOID:        `CASE WHEN $0 ~ ':' THEN $0::timestamp = $0::date ELSE true END`,
	1083:           wholeMicros + ` AND (` + noDate + ` OR $0 ~* '^\s*t?[\d:.]+\s*([ap]m)?\s*$')`, // time
	1266:           wholeMicros + ` AND (` + noDate + ` OR $0 ~* '^\s*t?\d+:')`,                   // timetz
	timestampOID:   wholeMicros + ` AND $0::timestamp::timestamptz = $0::timestamptz`,
	timestamptzOID: wholeMicros,
	// An interval keeps a part of a year only as whole months.
	1186: wholeMicros + ` AND coalesce(substring($0 from '(\d*\.\d+)\s*[yY]')::numeric * 12 % 1 = 0, true)`,
}

// Tables of the texts of which a text is made. Their column is called part, and they count in one called place.
const (
	elements = `unnest($0::text[]) WITH ORDINALITY AS p(part, place)`
	ranges   = `(SELECT m[1], 0 FROM regexp_matches($0, '[\[(](?:"[^"]*"|[^\])"])*[\])]', 'g') m) AS p(part, place)`
	// members splits a record or a range at its commas, and takes the quotes off.
	members = `(SELECT regexp_replace(m[1], '\\(.)|"(")|"', '\1\2', 'g'), n
		FROM regexp_matches(substring($0 from '^\s*[\[(](.*)[\])]\s*$') || ',',
			'((?:"(?:[^"\\]|\\.)*"|\\.|[^,"\\])*),', 'g')
		WITH ORDINALITY AS r(m, n)) AS p(part, place)`
)

// partQuery gives what a type is made of: how it is split, and a part's type, modifier and place, if any.
const partQuery = `
SELECT 'domain', typbasetype, typtypmod, 0 FROM pg_type WHERE oid = $1 AND typtype = 'd'
UNION ALL SELECT 'array', oid, $2::int, 0 FROM pg_type WHERE typarray = $1 AND typdelim = ','
UNION ALL SELECT 'members', rngsubtype, -1, 0 FROM pg_range WHERE rngtypid = $1
UNION ALL SELECT 'ranges', rngtypid, -1, 0 FROM pg_range r WHERE to_jsonb(r)->>'rngmultitypid' = $1::text
UNION ALL SELECT 'members', atttypid, atttypmod, row_number() OVER (ORDER BY attnum)
	FROM pg_type t JOIN pg_attribute ON attrelid = typrelid WHERE t.oid = $1 AND attnum > 0 AND NOT attisdropped`

// readBackOf returns the condition of [driver.Column.ReadBack] for a type, which is empty if nothing can be lost.
func (s *session) readBackOf(ctx context.Context, oid, modifier string, depth int) (string, error) {
	parts, err := driver.Ask(ctx, s, partQuery, oid, modifier)
	if err != nil {
		return "", err
	}
	if parts == nil {
		return s.readBackOfScalar(ctx, oid, modifier)
	}
	var conditions []string
	for _, part := range parts {
		condition, err := s.readBackOf(ctx, part[1], part[2], depth+1)
		if err != nil || part[0] == "domain" {
			return condition, err
		}
		if condition == "" {
			continue
		}
		alias := fmt.Sprint("p", depth)
		split := map[string]string{"array": elements, "ranges": ranges, "members": members}[part[0]]
		conditions = append(conditions, fmt.Sprintf(
			"NOT EXISTS (SELECT FROM %s WHERE CASE WHEN %s.part <> '' AND %s IN (0, %[2]s.place) THEN NOT (%[4]s) END)",
			strings.Replace(split, " AS p(", " AS "+alias+"(", 1), alias, part[3],
			strings.ReplaceAll(condition, "$0", alias+".part")))
	}
	return strings.Join(conditions, " AND "), nil
}

// readBackOfScalar compares a value under the type's length or precision with that without.
func (s *session) readBackOfScalar(ctx context.Context, oid, modifier string) (string, error) {
	id := driver.Number(oid)
	parsing := parsings[id]
	if driver.Number(modifier) < 0 || id == bitOID || id == varbitOID { // those two refuse a wrong length
		return parsing, nil
	}
	names, err := driver.Ask(ctx, s, "SELECT format_type($1, $2), format_type($1, -1)", oid, modifier)
	if err != nil {
		return "", err
	}
	compared := "text"
	if id == numericOID { // it shows as many places as its scale has
		compared = "numeric"
	}
	kept := fmt.Sprintf("$0::%s::%s = $0::%s::%[2]s", names[0][0], compared, names[0][1])
	if parsing == "" {
		return kept, nil
	}
	return kept + " AND (" + parsing + ")", nil
}

// moneyReadBack is for a whole column of money. There a number in Sluice's format goes by way of numeric, since the
// server would read its point by its own locale.
const moneyReadBack = "CASE WHEN " + plainNumber + " THEN $0::numeric::money::numeric = $0::numeric ELSE " +
	sameMoney + " END"

// fromText returns SQL for the conversion of a text to a column's type.
func fromText(text string, column *driver.Column) string {
	if column.ReadBack == moneyReadBack {
		return strings.ReplaceAll("CASE WHEN "+plainNumber+" THEN $0::numeric::money ELSE $0::money END", "$0", text)
	}
	return text + "::" + column.Cast
}

// readBack is the query that finds the first value of a batch that one column would change, and what it would become.
type readBack struct {
	column int
	sql    string
}

func newReadBacks(load *driver.Load) (readBacks []readBack) {
	for k, column := range load.Columns {
		if column.ReadBack == "" {
			continue
		}
		values, from := unnest(load.Columns[k : k+1])
		// The cast to the bare type comes first, so that a malformed value is refused in the server's words.
		readBacks = append(readBacks, readBack{k, fmt.Sprintf(
			"SELECT given.place, (%s)::%s::text FROM %s WHERE CASE WHEN (%[1]s)::text IS NOT NULL THEN NOT (%[4]s) "+
				"END ORDER BY 1 LIMIT 1",
			values[0], column.Declared, from, strings.ReplaceAll(column.ReadBack, "$0", "given.c0"))})
	}
	return readBacks
}

// tryValues returns the failure of a row whose column would not keep its value, if there is one.
func (l *loader) tryValues(ctx context.Context, rows []driver.Row) (*driver.Failure, error) {
	for _, t := range l.readBacks {
		result := l.withArrays(ctx, t.sql, arrays(l.load, []int{t.column}, rows))
		if result.Err != nil {
			return nil, result.Err
		}
		if len(result.Rows) == 0 {
			continue
		}
		column := l.load.Columns[t.column]
		place := int(driver.Number(string(result.Rows[0][0])))
		misfit := driver.Rounded
		if bare, _, _ := strings.Cut(column.Cast, "["); strings.Contains(bare, "char") || bare == "name" {
			misfit = driver.TooLong
		}
		return &driver.Failure{Row: place - 1, Refusal: driver.Refusal{
			Code: misfit.Code, Column: column.Name,
			Message: "column " + column.Name + ", which is " + column.Declared + ", would change the value",
			Detail:  "it would hold " + string(result.Rows[0][1]),
		}}, nil
	}
	return nil, nil
}
