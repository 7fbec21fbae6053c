package mysql

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var intBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

// newColumn describes a column by the name of its type, and by its whole declaration.
func newColumn(name, base, declared string) driver.Column {
	c := driver.Column{Name: name, Declared: declared, Nullable: true, Kind: spec.String}
	var size, scale int
	sizes := 0
	if _, text, found := strings.Cut(declared, "("); found {
		sizes, _ = fmt.Sscanf(text, "%d,%d", &size, &scale) // what is missing stays 0
	}
	switch base {
	case "tinyint", "smallint", "mediumint", "int", "bigint":
		c.Kind, c.Min, c.Max = spec.Int, math.MinInt64>>(64-intBits[base]), math.MaxInt64>>(64-intBits[base])
		if strings.Contains(declared, "unsigned") {
			c.Min, c.Max, c.Uint64 = 0, math.MaxInt64>>max(63-intBits[base], 0), base == "bigint"
		}
		if declared == "tinyint(1)" {
			c.Declared, c.DeclaredBool = "boolean", true
		}
	case "bit":
		c.Kind, c.Max, c.Bits, c.Uint64 = spec.Int, math.MaxInt64>>max(63-size, 0), true, size == 64
	case "year":
		c.Kind, c.Max, c.Check = spec.Int, 2155, checkYear
	case "decimal":
		c.Kind, c.Precision, c.Scale = spec.Decimal, size, scale
	case "float", "double":
		c.Kind, c.FloatBits = spec.Float, 64
		if base == "float" {
			c.FloatBits = 32
		}
		if sizes == 2 {
			c.Precision, c.Scale = size, scale
		}
	case "date":
		c.Kind = spec.Date
	case "datetime", "timestamp":
		c.Kind, c.Scale, c.Zoned = spec.Timestamp, size, base == "timestamp"
	case "char", "varchar":
		c.Chars, c.Padded = size, base == "char"
	case "binary":
		c.Kind, c.Bytes, c.Check = spec.Bytes, size, checkLength(size)
	case "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "vector", "geometry", "point", "linestring",
		"polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection", "geomcollection":
		c.Kind = spec.Bytes
	case "enum", "set":
		c.Check = checkMembers(declared, base == "set")
	case "time":
		c.Check = checkTime(size)
	case "json":
		c.Check = checkJSON
	}
	return c
}

// here picks a table from the catalogue, by two parameters.
const here = " table_schema = ? AND table_name = ? "

func (s *session) Describe(ctx context.Context, name driver.Name) (*driver.Table, error) {
	home := name
	var failure error
	ask := func(sql string) [][]string {
		rows, err := s.ask(ctx, sql, home.Schema, home.Table)
		failure = cmp.Or(failure, err)
		return rows
	}
	found := ask(`SELECT table_schema, table_name, table_type FROM information_schema.tables
		WHERE table_schema = coalesce(nullif(?, ''), database()) AND table_name = ?`)
	if found == nil {
		return nil, failure
	}
	home = driver.Name{Schema: found[0][0], Table: found[0][1]}
	view := found[0][2] == "VIEW"
	t := &driver.Table{Name: name, Home: home, View: view, Indirect: view}
	offset := s.offsetNow()
	for _, row := range ask(`SELECT column_name, data_type, column_type, is_nullable, column_default IS NULL,
			lower(extra), character_octet_length, character_set_name, column_default
		FROM information_schema.columns WHERE` + here + `ORDER BY ordinal_position`) {
		c := tableColumn(row)
		if c.Zoned {
			c.Offset = offset
		}
		t.Columns = append(t.Columns, c)
	}
	t.AddKeys(ask(`SELECT index_name, column_name, index_name = 'PRIMARY' FROM information_schema.statistics
		WHERE` + here + `AND non_unique = 0 ORDER BY index_name, seq_in_index`))
	t.Triggers = ask(`SELECT 1 FROM information_schema.triggers
		WHERE event_object_schema = ? AND event_object_table = ?`) != nil
	t.Recursive = ask(`SELECT 1 FROM information_schema.key_column_usage
		WHERE`+here+`AND referenced_table_schema = table_schema AND referenced_table_name = table_name`) != nil
	if failure == nil {
		t.Unsafe, failure = s.whyUnsafe(ctx, t)
	}
	if failure != nil {
		return t, failure
	}
	return t, s.fitClockToWrites(ctx, t)
}

// nextValue is the default of a column that one of MariaDB's sequences numbers.
var nextValue = regexp.MustCompile("^nextval\\((" + quotedPair + ")\\)$")

func tableColumn(row []string) driver.Column {
	base, extra, size, charset := row[1], strings.Fields(row[5]), int(driver.Number(row[6])), row[7]
	c := newColumn(row[0], base, row[2])
	c.Nullable, c.ManySpellings = row[3] == "YES", base == "time" || base == "json" || strings.HasPrefix(base, "inet")
	c.Generated, c.Serial = slices.Contains(extra, "generated"), slices.Contains(extra, "auto_increment")
	c.Required = !c.Nullable && row[4] == "1" && !c.Generated && !c.Serial && base != "enum"
	if found := nextValue.FindStringSubmatch(row[8]); found != nil {
		c.Sequence = &driver.Sequence{Name: found[1], Min: 1, Max: math.MaxInt64 - 1}
	}
	switch text := strings.HasSuffix(base, "text"); {
	case strings.HasSuffix(base, "blob") || base == "varbinary" || text && strings.HasPrefix(charset, "utf8"):
		c.Bytes = size
	case text: // the server counts in another encoding, which has at least a byte for each character
		c.Chars = size
	}
	return c
}

func (s *session) Advance(ctx context.Context, sequence *driver.Sequence, past int64) (bool, error) {
	err := s.Exec(ctx, fmt.Sprintf("DO SETVAL(%s, %d)", sequence.Name, past)) // it never goes back
	if errorNumber(err) == denied {
		return false, nil
	}
	return true, err
}

// Even in strict mode, the server takes some texts for other values. These checks let through only those that it keeps.

// checkYear refuses the numbers that the server would take for a year of two digits, or refuse itself.
func checkYear(text string) *driver.Misfit {
	if year := driver.Number(text); year != 0 && year < 1901 {
		return driver.OutOfRange
	}
	return nil
}

var padded = &driver.Misfit{Code: driver.BadData, Problem: "would be filled up with zeros by"}

func checkLength(size int) func(string) *driver.Misfit {
	return func(bytes string) *driver.Misfit {
		if len(bytes) < size {
			return padded
		}
		return nil
	}
}

var (
	quotedMember = regexp.MustCompile(`'((?:[^'\\]|''|\\.)*)'`)
	unescape     = strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
	// lostInCatalogue is what the catalogue shows as a question mark.
	lostInCatalogue = regexp.MustCompile(`[\x{10000}-\x{10FFFF}]`)
)

// checkMembers is for an ENUM or a SET, which would take a number for a place, and ignore case and accents.
func checkMembers(declared string, several bool) func(string) *driver.Misfit {
	members := map[string]bool{}
	for _, m := range quotedMember.FindAllStringSubmatch(declared, -1) {
		members[unescape.Replace(m[1])] = true
	}
	foreign := func(text string) bool { return !members[text] && !members[lostInCatalogue.ReplaceAllString(text, "?")] }
	return func(text string) *driver.Misfit {
		if several && text != "" && slices.ContainsFunc(strings.Split(text, ","), foreign) ||
			!several && foreign(text) {
			return driver.Altered
		}
		return nil
	}
}

// timeOfDay also takes a timestamp that was read without a date, and so is on the first day of 1970.
var timeOfDay = regexp.MustCompile(`^(?:1970-01-01 |-?(?:\d+ )?)\d+:\d\d?(?::\d\d?(?:\.(\d*?)0*)?)?$`)

var notTime = &driver.Misfit{Code: "22007", Problem: "is not spelled as hours:minutes:seconds, for"}

func checkTime(places int) func(string) *driver.Misfit {
	return func(text string) *driver.Misfit {
		switch found := timeOfDay.FindStringSubmatch(strings.TrimSpace(text)); {
		case found == nil:
			return notTime
		case len(found[1]) > places:
			return driver.Rounded
		}
		return nil
	}
}

// longNumber finds the numbers that a float may not hold, and some text that is none.
var longNumber = regexp.MustCompile(`[\d.]{16}|\d[eE][-+]?\d{3}`)

// checkJSON is for MySQL's own JSON, which keeps a number as a whole one of 64 bits or else as a float.
func checkJSON(text string) *driver.Misfit {
	if m := driver.CheckJSONKeys(text); m != nil || !longNumber.MatchString(text) {
		return m
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if n, isNumber := token.(json.Number); isNumber && !survives(string(n)) {
			return driver.Rounded
		}
	}
	return nil // if it is malformed, the server says so
}

func survives(number string) bool {
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return true
	}
	if _, err := strconv.ParseUint(number, 10, 64); err == nil {
		return true
	}
	f, err := strconv.ParseFloat(number, 64)
	if digits, _, _ := strings.Cut(strings.ToLower(number), "e"); err != nil || f == 0 {
		return !strings.ContainsAny(digits, "123456789")
	}
	given, _ := new(big.Rat).SetString(number)
	kept, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	return given != nil && given.Cmp(kept) == 0
}
