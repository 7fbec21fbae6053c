package driver

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Name names a table. An empty schema is the session's own.
type Name struct{ Schema, Table string }

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// Quoted formats the name as SQL.
func (n Name) Quoted(quote func(string) string) string {
	if n.Schema == "" {
		return quote(n.Table)
	}
	return quote(n.Schema) + "." + quote(n.Table)
}

// Table describes a table or a view.
type Table struct {
	Name
	// Home is the name as the database's catalogue has it, with its schema.
	Home    Name
	Columns []Column
	// Primary and each of Unique list indexes of columns. Unique includes Primary.
	Primary []int
	Unique  [][]int
	// OneKey is set if a single unique index is all that lets one row keep another out.
	OneKey bool
	// Triggers is set if code of the database's own may change or refuse a row.
	Triggers bool
	// Deferred is set if a constraint of the table may wait for the commit.
	Deferred bool
	// Recursive is set if a foreign key leads back to the table itself.
	Recursive bool
	// Indirect marks a table that takes rows only by INSERT, and may not show them: a view, or one with row security.
	Indirect bool
	View     bool
	// Foreign marks a table whose rows are on another server.
	Foreign bool
	// Unsafe, if not empty, says why a write to the table could not be undone, or could store wrong values.
	Unsafe string
}

// Opaque reports whether the rows that the table holds may be others than those that were written and deleted.
func (t *Table) Opaque() bool { return t.Triggers || t.Indirect }

// Sequence is a counter that gives a column its default, and does not follow the values that are written to it.
type Sequence struct {
	// Name is formatted as SQL.
	Name       string
	Min, Max   int64
	Descending bool
}

// Misfit is a way in which a column would change a value. Its problem is a phrase that the column's name completes.
type Misfit struct{ Code, Problem string }

// The misfits that both package database and the drivers find.
var (
	TooLong    = &Misfit{"TOO_LONG", "is too long for"}
	Rounded    = &Misfit{"TOO_PRECISE", "would be rounded by"}
	OutOfRange = &Misfit{"OUT_OF_RANGE", "is out of range for"}
	Altered    = &Misfit{BadData, "is not one of the values of"}
)

// Column describes a column, and the values that it holds without loss.
type Column struct {
	Name string
	// Declared is the type in the database's words.
	Declared string
	// Kind is empty for a column that takes every value as it is.
	Kind spec.Kind
	// Required marks a column that has no default and takes no null. Generated marks one that cannot be written.
	Required, Generated bool
	Nullable            bool
	// Serial marks an AUTO_INCREMENT column, which stays ahead of the values that it is given. A Sequence does not.
	Serial   bool
	Sequence *Sequence

	// Min and Max bound an int. Uint64 marks one that goes on to the greatest uint64.
	Min, Max int64
	Uint64   bool
	// Precision and Scale bound a decimal or a float, unless Precision is 0. Scale is also a timestamp's digits
	// after the second.
	Precision, Scale int
	// FloatBits is 32 or 64 if numbers are stored in binary floating point.
	FloatBits int
	// Chars and Bytes bound a string or bytes, unless they are 0.
	Chars, Bytes int
	// Check, if not nil, finds the values that the column would take for others. It gets bytes as they are.
	Check func(text string) *Misfit
	// Padded marks a string that the database fills up with spaces.
	Padded bool
	// ManySpellings marks a string of which two values may be equal although their letters and digits differ in more
	// than case, as "1 day" and "24 hours" do.
	ManySpellings bool
	// Zoned marks a timestamp that is an instant, and not the reading of a clock. It travels as the time at Offset,
	// which is in seconds east of UTC.
	Zoned  bool
	Offset int
	// InUTC marks a column that the database fills from a clock in UTC, although the connection has another zone.
	InUTC bool
	// TakesAll marks a column of bytes that also takes every other value as it is.
	TakesAll bool
	// Coerces marks a column that makes a number of any text that looks like one.
	Coerces bool
	// DeclaredBool marks a tinyint(1), and Bits an int that must be selected with "+ 0" to be a number.
	DeclaredBool, Bits bool
	// Wire is the driver's own number for the type, and Cast its name without a length.
	Wire uint32
	Cast string
	// ReadBack, if not empty, is an SQL condition that holds if the server keeps a text, $0, whole.
	ReadBack string
}

// UTCColumnError refuses to take a column that is [Column.InUTC] for a time of the connection's zone.
func UTCColumnError(column string, zone *value.Zone) error {
	return report.Errorf("SQLite's own clock fills column %s in UTC, but the connection's times are in %s; "+
		"give the connection timezone: UTC, or read %[1]s || 'Z' in a query",
		report.Safe(column), report.Safe(zone.String()))
}

// Index returns the place of a column, or -1.
func (t *Table) Index(column string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == column })
}

// Serial returns the column that is [Column.Serial], or nil.
func (t *Table) Serial() *Column {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Serial }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// AddKeys notes unique indexes. Each row holds the name of an index, one of its columns in order, and "1" if it is
// the primary key. An index on anything but plain columns is left out.
func (t *Table) AddKeys(rows [][]string) {
	var key []int
	for i, row := range rows {
		key = append(key, t.Index(row[1]))
		if i+1 < len(rows) && rows[i+1][0] == row[0] {
			continue
		}
		if !slices.Contains(key, -1) {
			t.Unique = append(t.Unique, key)
			if row[2] == "1" {
				t.Primary = key
			}
		}
		key = nil
	}
}

var keyTwice = &Misfit{Code: BadData, Problem: "has an object with a key twice, and would lose one in"}

// CheckJSONKeys is for a type that keeps only the last member of each name. It leaves malformed text to the server.
func CheckJSONKeys(text string) *Misfit {
	type member struct {
		object int
		key    string
	}
	var (
		seen = map[member]struct{}{}
		open []int // where each object starts
		last string
	)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			start := i
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			last = text[start:min(i+1, len(text))]
		case c == '{':
			open = append(open, i)
		case len(open) == 0:
		case c == '}':
			open = open[:len(open)-1]
		case c == ':':
			m := member{open[len(open)-1], unquote(last)}
			if _, twice := seen[m]; twice {
				return keyTwice
			}
			seen[m] = struct{}{}
		}
	}
	return nil
}

func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return strings.Trim(quoted, `"`)
	}
	var key string
	if json.Unmarshal([]byte(quoted), &key) != nil {
		return quoted
	}
	return key
}
