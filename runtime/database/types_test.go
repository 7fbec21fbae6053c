package database_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

func created(options spec.WriteTable) spec.WriteTable {
	options.Create = true
	return options
}

func TestEveryTypeComesBackAsItWent(t *testing.T) {
	const list = "id:int s i:int f:float d:8,2 long:18,4 wide:38,10 b:bool day:date at:timestamp raw:bytes"
	rows := []string{
		`1| it's "é" \ 😀 |9223372036854775807|1.7976931348623157e+308|999999.99|99999999999999.9999|9999999999999999999999999999.9999999999|true|9999-12-31|9999-12-31 23:59:59.999999|\x00ff275c`,
		`2||-9223372036854775808|-5e-324|-0.01|-0.0001|-0.0000000001|false|0001-01-01|0001-01-01 00:00:00|\x`,
		`3|01000|0|0.1|0.00|10000.0000|-10000000000000000000.0000000000|true|1999-12-31|1969-12-31 23:59:59.5|\x5c783030`,
		`4|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL`,
	}
	onEach(t, func(b *fixture) {
		options, rows := created(into("t", list)), slices.Clone(rows)
		if b.Kind == "sqlite" { // its numbers have 15 digits, or are ints
			b.write(lenient(created(into("long", list))), rows...).succeeds().rejected("1 TOO_PRECISE")
			rows[0] = strings.NewReplacer("99999999999999.9999|", "99999999999.9999|", "9999999999999999999999999999.9999999999", "9223372036854775807.0000000000").Replace(rows[0])
		}
		b.write(options, rows...).succeeds()
		b.equal("append", b.read(from("t", list)).succeeds().rows, rows...)
		b.holds(`SELECT s, i, CAST(day AS char(10)), raw FROM t WHERE wide = -1e19`, `01000|0|1999-12-31|\x00`)

		options.Table, options.Mode, options.Keys = "u", spec.Upsert, []int{0}
		b.write(options, rows...).succeeds()
		b.equal("upsert", b.read(from("u", list)).succeeds().rows, rows...)
	})
}

func TestDecimalsOfEveryScale(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		random := rand.New(rand.NewPCG(1, 2))
		digits := func(n int) string {
			return strings.Join(numbered(n, func(int) string { return fmt.Sprint(random.IntN(10) * random.IntN(2)) }), "")
		}
		list := "id:int " + strings.Join(numbered(31, func(i int) string { return fmt.Sprintf("d%d:38,%[1]d", i-1) }), " ")
		rows := numbered(100, func(id int) string {
			return fmt.Sprint(id, "|", strings.Join(numbered(31, func(i int) string {
				whole := strings.TrimLeft(digits(random.IntN(40-i)), "0")
				if whole == "" {
					whole = "0"
				} else if id%2 == 0 {
					whole = "-" + whole
				}
				return strings.TrimSuffix(whole+"."+digits(i-1), ".")
			}), "|"))
		})
		b.write(created(into("t", list)), rows...).succeeds()
		b.holds("SELECT * FROM t ORDER BY id", rows...)
	})
}

func TestAValueThatWouldChangeIsRefused(t *testing.T) {
	cases := []struct{ on, column, field, fits, reads, misfit, code string }{
		{"", "varchar(3)", "string", "ééé", "ééé", "abcd", "TOO_LONG"},
		{"", "varchar(3)", "string", "ab", "ab", "abc ", "TOO_LONG"},
		{"", "varchar(5)", "8,2", "12.50", "12.50", "123.50", "TOO_LONG"},
		{"", "decimal(5,1)", "8,2", "1.50", "1.50", "1.55", "TOO_PRECISE"},
		{"", "decimal(5,1)", "int", "9999", "9999", "10000", "OUT_OF_RANGE"},
		{"", "decimal(5,1)", "float", "0.1", "0.1", "0.25", "TOO_PRECISE"},
		{"", "bigint", "8,2", "12.00", "12.00", "12.70", "TOO_PRECISE"},
		{"", "bigint", "float", "12.0", "12.0", "1e19", "OUT_OF_RANGE"},
		{"", "double precision", "int", "9007199254740992", "9007199254740992", "9007199254740993", "TOO_PRECISE"},
		{"", "date", "timestamp", "2026-01-31 00:00:00", "2026-01-31 00:00:00", "2026-01-31 00:00:01", "TOO_PRECISE"},
		{"postgres mysql", "smallint", "int", "-32768", "-32768", "32768", "OUT_OF_RANGE"},
		{"postgres mysql", "integer", "int", "2147483647", "2147483647", "-2147483649", "OUT_OF_RANGE"},
		{"postgres mysql", "float4", "float", "0.1234567", "0.1234567", "0.123456789", "TOO_PRECISE"},
		{"postgres mysql", "timestamp(1)", "timestamp", "2026-01-31 10:00:00.5", "2026-01-31 10:00:00.5", "2026-01-31 10:00:00.55", "TOO_PRECISE"},
		{"postgres", "numeric(5,-2)", "int", "1200", "1200", "1250", "TOO_PRECISE"},
		{"postgres", "uuid", "string", "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "x", "22P02"},
		{"postgres", "jsonb", "string", `{"a":1}`, `{"a": 1}`, "{", "22P02"},
		{"postgres", "int[]", "string", "{1,2}", "{1,2}", "{x}", "22P02"},
		{"postgres", "text", "string", "a", "a", "a\x00", "22021"},
		{"postgres", "short", "string", "ab", "ab", "abcd", "TOO_LONG"},
		{"postgres", "short", "string", "ab", "ab", "no", "23514"},
		{"postgres", "jsonb", "string", `[{"a":1},{"a":2}]`, `[{"a": 1}, {"a": 2}]`, `{"a":1,"a":2}`, "22000"},
		{"mysql only", "json", "string", `"123"`, `"123"`, `{"a":1,"a":2}`, "22000"},
		{"postgres", "money", "8,3", "12.500", "", "1.005", "TOO_PRECISE"},
		{"postgres", "money", "string", "$1,234.5", "$1,234.50", "$1.005", "TOO_PRECISE"},
		{"postgres", "time(0)", "string", "1:00 PM", "13:00:00", "23:59:59.7", "TOO_PRECISE"},
		{"postgres", "time", "string", "10:00:00.1234560", "10:00:00.123456", "10:00:00.1234567", "TOO_PRECISE"},
		{"postgres", "time", "string", "1970-01-01 10:00:00", "10:00:00", "2026-01-31 10:00:00", "TOO_PRECISE"},
		{"postgres", "time", "string", "24:00", "24:00:00", "10:00+02", "TOO_PRECISE"},
		{"postgres", "timetz(1)", "string", "10:00:00.5+02", "10:00:00.5+02", "10:00:00.55+02", "TOO_PRECISE"},
		{"postgres", "interval day", "string", "P2D", "2 days", "2 days 03:00", "TOO_PRECISE"},
		{"postgres", "interval", "string", "1.5 years", "1 year 6 mons", "1.01 years", "TOO_PRECISE"},
		{"postgres", "name", "string", "a", "a", strings.Repeat("a", 64), "TOO_LONG"},
		{"postgres", `"char"`, "string", "a", "a", "ab", "TOO_LONG"},
		{"postgres", "oid", "string", "1", "1", "-1", "TOO_PRECISE"},
		{"postgres", "bit(3)", "string", "101", "101", "10", "22026"},
		{"postgres", "numeric(3,1)[]", "string", "{{1,NULL},{2.50,3}}", "{{1.0,NULL},{2.5,3.0}}", "{1,1.25}", "TOO_PRECISE"},
		{"postgres", "varchar(2)[]", "string", `{ab,""}`, `{ab,""}`, `{"ab "}`, "TOO_LONG"},
		{"postgres", "real[]", "string", "{0.1,NaN}", "{0.1,NaN}", "{0.123456789}", "TOO_PRECISE"},
		{"postgres", "daterange", "string", "[2026-01-01,2026-01-31]", "[2026-01-01,2026-02-01)", `(,"2026-01-31 10:00")`, "TOO_PRECISE"},
		{"postgres", "tsmultirange", "string", "{empty}", "{}", "{[2025-01-01,2025-01-02),[2026-01-01 00:00:00.1234567,)}", "TOO_PRECISE"},
		{"postgres", "price[]", "string", `{"(\"a,\"\"\",1.50)","(,)"}`, `{"(\"a,\"\"\",1.5)","(,)"}`, `{"(\"a,b\",1.55)"}`, "TOO_PRECISE"},
		{"postgres", "tsquery", "string", "a & b", "'a' & 'b'", "a & & b", "42601"},
		{"postgres", "text unique", "string", "a", "a", noise(4000), "54000"},
		{"postgres mysql", "char(5)", "string", "ab", "ab", "abcdef", "TOO_LONG"},
		{"postgres", "bytea", "string", `\x00ff`, `\x00ff`, `\x0`, "NOT_BYTES"},
		{"mysql", "enum('10','20','30')", "int", "20", "20", "2", "22000"},
		{"mysql", "enum('it''s','😀')", "string", "😀", "😀", "IT'S", "22000"},
		{"mysql", "set('a','b')", "string", "b,a", "a,b", "3", "22000"},
		{"mysql", "time", "string", "-838:59:59", "-838:59:59", "1230", "22007"},
		{"mysql", "time", "string", "1970-01-01 12:30:00", "12:30:00", "2026-01-31 12:30:00", "22007"},
		{"mysql", "time(1)", "string", "12:30:00.50", "12:30:00.5", "23:59:59.75", "TOO_PRECISE"},
		{"mysql", "year", "int", "0", "0", "69", "OUT_OF_RANGE"},
		{"mysql", "bigint unsigned", "20,0", "18446744073709551615", "18446744073709551615", "18446744073709551616", "OUT_OF_RANGE"},
		{"mysql", "float", "float", "3.4028235e+38", "3.4028235e+38", "3.5e+38", "OUT_OF_RANGE"},
		{"mysql", "binary(2)", "bytes", `\x0000`, `\x0000`, `\x00`, "22000"},
		{"mysql", "varbinary(2)", "bytes", `\xff20`, `\xff20`, `\xff2020`, "TOO_LONG"},
		{"mysql", "tinytext character set latin1", "string", strings.Repeat("é", 255), strings.Repeat("é", 255), strings.Repeat(" ", 256), "TOO_LONG"},
		{"mysql only", "json", "string", "[0.1, 18446744073709551615]", "[0.1, 18446744073709551615]", "[0.12345678901234567891]", "TOO_PRECISE"},
		{"sqlite", "any", "string", "1.5", "1.5", "01000", "NOT_TEXT"},
		{"sqlite", "string", "string", "0x1p4", "0x1p4", "12E456", "NOT_TEXT"},
		{"mysql", "tinyint unsigned", "int", "255", "255", "-1", "OUT_OF_RANGE"},
		{"mysql", "bit(9)", "int", "511", "511", "512", "OUT_OF_RANGE"},
		{"mysql", "double(5,1)", "float", "0.5", "0.5", "0.55", "TOO_PRECISE"},
		{"mysql", "enum('a','b')", "string", "b", "b", "c", "22000"},
		{"mysql", "text character set latin1", "string", "é", "é", "😀", "22000"},
		{"mysql", "timestamp null", "timestamp", "2026-01-31 10:00:00", "2026-01-31 10:00:00", "1900-01-01 00:00:00", "22007"},
		{"sqlite", "numeric", "30,2", "9007199254740993.00", "9007199254740993.00", "9007199254740993.01", "TOO_PRECISE"},
		{"sqlite", "string", "string", "2A004", "2A004", "01000", "NOT_TEXT"},
	}
	onEach(t, func(b *fixture) {
		if b.Driver == "postgres" {
			b.exec("CREATE DOMAIN short AS varchar(3) CHECK (VALUE <> 'no')", "CREATE TYPE price AS (name text, amount numeric(3,1))")
		}
		for i, c := range cases {
			if c.on != "" && !strings.Contains(c.on, b.Driver) || c.on == "mysql only" && b.Kind != "mysql" {
				continue
			}
			b.Run(c.column+" from "+c.field, func(t *testing.T) {
				b, table := &fixture{T: t, Database: b.Database}, fmt.Sprint("t", i)
				b.exec(fmt.Sprintf("CREATE TABLE %s (v %s)", table, c.column))
				b.write(lenient(into(table, "v:"+c.field)), c.misfit, c.fits, "NULL").succeeds().rejected("1 " + c.code)
				if c.reads != "" {
					b.equal("rows", b.read(from(table, "v:"+c.field)).succeeds().rows, c.reads, "NULL")
				}
			})
		}
	})
}

// noise returns a text that does not compress.
func noise(length int) string {
	random := rand.New(rand.NewPCG(3, 4))
	return strings.Join(numbered(length, func(int) string { return strconv.FormatInt(random.Int64N(36), 36) }), "")
}

func TestAStringThatSpellsBytesGivesThem(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.write(created(into("t", "id:int raw:bytes")), `1|\x00ff`).succeeds()
		b.write(into("t", "id:int raw"), `2|\x00ff`).succeeds()
		b.holds("SELECT raw FROM t", "\x00\xff", "\x00\xff")
		query := spec.ReadTable{Fields: fields("id:int"), Query: "SELECT id FROM t WHERE raw = ${raw} ORDER BY id"}
		query.Params = []spec.Param{{Name: "raw", Type: spec.Type{Kind: spec.Bytes}, Default: `\x00ff`}}
		b.equal("ids", b.read(query).succeeds().rows, "1", "2")
	})
}

func TestMoneyIgnoresTheServersLocale(t *testing.T) {
	on(t, []string{"postgres"}, func(b *fixture) {
		need(b.T, b.Server.AddLocale("de_DE"))
		b.exec("ALTER DATABASE "+b.Schema+" SET lc_monetary = 'de_DE.UTF-8'", "CREATE TABLE t (v money)")
		b.write(into("t", "v:8,2"), "12.50").succeeds()
		b.write(lenient(into("t", "v")), "12.50", "12,50 €", "12.50 €").succeeds().rejected("3 TOO_PRECISE")
		b.equal("rows", b.read(spec.ReadTable{Fields: fields("v"), Query: "SELECT v::numeric FROM t"}).succeeds().rows, "12.50", "12.50", "12.50")
	})
}

func TestACreatedTableComparesAsTheLanguageDoes(t *testing.T) {
	onEach(t, func(b *fixture) {
		options := created(into("t", "name amount:18,2"))
		options.Mode, options.Keys, options.Fields[1].Required = spec.Upsert, []int{0}, true
		b.write(options, "a|9", "a |100", "A|2500").succeeds()
		b.equal("rows", b.read(spec.ReadTable{Fields: options.Fields, Query: "SELECT * FROM t WHERE amount >= 50 ORDER BY amount"}).succeeds().rows,
			"a |100.00", "A|2500.00")
		b.holds("SELECT count(*) FROM t", "3")
		b.write(lenient(into("t", "name amount:18,2")), "b|NULL").succeeds().rejected("1 23502")
	})
}

// The declarations are those that version 0.1.0 made.
func TestTablesOfTheFirstReleaseStillReadWholeAndTakeRows(t *testing.T) {
	const (
		text = " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
		list = "k s i:int f:float d:8,2 wide:38,10 b:bool day:date at:timestamp"
		rest = "|01000|1|0.1|1.50|9999999999999999999999999999.9999999999|true|2026-01-31|2026-01-31 10:00:00.5"
	)
	columns := map[string]string{
		"sqlite":   "k TEXT NOT NULL, s TEXT, i INTEGER, f REAL, d DECIMAL(8,2), wide DECIMAL_TEXT(38,10), b BOOLEAN, day DATE, at TIMESTAMP",
		"postgres": "k text NOT NULL, s text, i bigint, f double precision, d numeric(8,2), wide numeric(38,10), b boolean, day date, at timestamptz",
		"mysql": "k VARCHAR(255)" + text + " NOT NULL, s LONGTEXT" + text +
			", i BIGINT, f DOUBLE, d DECIMAL(8,2), wide DECIMAL(38,10), b BOOLEAN, day DATE, at DATETIME(6)",
	}
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t ("+columns[b.Driver]+", PRIMARY KEY (k))",
			"INSERT INTO t VALUES ('a', '01000', 1, 0.1, 1.5, '9999999999999999999999999999.9999999999', true, '2026-01-31', '2026-01-31 10:00:00.5')")
		options := created(lenient(into("t", list)))
		options.Mode, options.Keys = spec.Upsert, []int{0}
		b.write(options, "a"+rest, "b"+rest).succeeds().rejected()
		b.equal("rows", b.read(from("t", list)).succeeds().rows, "a"+rest, "b"+rest)
		if b.Driver == "mysql" { // such a key would be taken for the other
			b.write(options, "a "+rest).succeeds().rejected("1 23505")
		}
	})
}

func TestAColumnWithoutAZoneHoldsTheConnectionsClock(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.zone = zone.Must("Europe/Paris")
		plain, zoned := map[string]string{"mysql": "datetime"}[b.Driver], map[string]string{"postgres": "timestamptz", "mysql": "timestamp null"}[b.Driver]
		b.exec("CREATE TABLE plain (at " + cmp.Or(plain, "timestamp") + ")")
		rows := []string{"2026-07-01 10:00:00Z", "2026-10-25 00:30:00Z"}
		b.write(lenient(into("plain", "at:timestamp")), rows...).succeeds().rejected("2 AMBIGUOUS")
		b.holds("SELECT CAST(at AS char(19)) FROM plain", "2026-07-01 12:00:00")
		b.equal("plain", b.read(from("plain", "at:timestamp")).succeeds().rows, "2026-07-01 10:00:00")
		if zoned == "" {
			return
		}
		b.exec("CREATE TABLE zoned (at " + zoned + ")")
		b.write(into("zoned", "at:timestamp"), rows...).succeeds()
		for _, name := range []string{"Europe/Paris", "+05:30"} {
			b.zone = zone.Must(name)
			b.equal(name, b.read(from("zoned", "at:timestamp")).succeeds().rows, "2026-07-01 10:00:00", "2026-10-25 00:30:00")
		}
	})
}

func TestAwkwardNames(t *testing.T) {
	onEach(t, func(b *fixture) {
		const table = "a\"b`c'; DROP TABLE t; -- é ? $1"
		options := created(into(table, "a:int b c d"))
		for k, column := range []string{"select", `Prix "€"`, "x`y) ?", "a.b"} {
			options.Fields[k].Column = column
		}
		options.Mode, options.Keys = spec.Upsert, []int{0, 1}
		b.write(options, "1|k|old|x", "1|k|'); DROP TABLE t; --|\\").succeeds()
		options.Mode, options.Keys = spec.Append, nil
		b.write(lenient(options), "1|k|again|x", "2|k|new|x").succeeds().rejected("1 23505")
		want := []string{"1|k|'); DROP TABLE t; --|\\", "2|k|new|x"}
		b.equal("rows", b.read(spec.ReadTable{TableName: options.TableName, Fields: options.Fields}).succeeds().rows, want...)
		b.holds(`SELECT * FROM "`+strings.ReplaceAll(table, `"`, `""`)+`" ORDER BY 1`, want...)
	})
}

func TestColumnsAreCheckedBeforeTheFirstRow(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec(`CREATE TABLE t ("Order ID" int NOT NULL, day date, twice int GENERATED ALWAYS AS ("Order ID" * 2) STORED, note varchar(9) NOT NULL DEFAULT 'none')`)
		b.write(into("missing", "id")).fails("there is no table missing", "create")
		b.write(into("t", "order_id:int colour")).fails(`there is no column "colour"`, `"Order ID", "day"`)
		b.write(into("t", "order_id:int day")).fails(`column "day" is`, `cannot hold the string field "day"`)
		b.write(into("t", "order_id:int twice:int")).fails(`the database computes column "twice"`)
		b.write(into("t", "order_id:int orderid:int")).fails(`two fields go to column "Order ID"`)
		b.write(into("t", "day:date")).fails(`column "Order ID" takes no null`)
		upsert := into("t", "order_id:int")
		upsert.Mode, upsert.Keys = spec.Upsert, []int{0}
		b.write(upsert).fails("unique index on exactly (Order ID)")

		b.write(into("t", "order_id:int"), "4").succeeds()
		b.holds("SELECT * FROM t", "4|NULL|8|none")
		b.read(from("missing", "id")).fails("table missing: there is no such table")
		b.read(from("t", "colour")).fails(`there is no column "colour"`)
		b.read(from("t", "day:int")).fails(`column "day" is`, "cannot be read as int")
		if b.Driver == "mysql" {
			b.exec("CREATE TABLE old (id int) ENGINE = MyISAM")
			b.write(into("old", "id:int")).fails("MyISAM, cannot roll back")
		}
	})
}

func TestQueryBindsItsParameters(t *testing.T) {
	onEach(t, func(b *fixture) {
		const list = "id:int name day:date price:8,2 at:timestamp"
		b.zone = zone.Must("Asia/Tokyo")
		b.write(created(into("t", list)), numbered(5, func(i int) string {
			return fmt.Sprintf("%d|n%[1]d|2026-01-0%[1]d|%[1]d.50|2026-01-01 0%[1]d:00:00", i)
		})...).succeeds()
		b.config.Given = map[string]string{"name": "n2' OR ''='", "day": "4 Jan 2026", "price": "3.5", "most": "3", "at": "2026-01-01 05:00"}
		options := spec.ReadTable{Fields: fields("id:int half:8,1"), Query: `SELECT price * 1 AS half, id FROM t
			WHERE name = ${name} OR day = ${day} OR price + 0 = ${price} OR at = ${at} ORDER BY id DESC LIMIT ${most};`}
		for _, field := range fields("name day:date price:8,2 most:int at:timestamp") {
			options.Params = append(options.Params, spec.Param{Name: field.Name, Type: field.Type})
		}
		b.equal("rows", b.read(options).succeeds().rows, "5|5.5", "4|4.5", "3|3.5")

		b.config.Given = nil
		b.read(spec.ReadTable{Fields: fields("price:int"), Query: "SELECT price FROM t WHERE id < 3"}).succeeds().rejected("1 NOT_INT", "2 NOT_INT")
		b.read(spec.ReadTable{Fields: fields("id"), Query: "SELECT nonsense FROM t"}).fails("query: ", "nonsense")
	})
}

func TestAQueryWithoutEndIsStreamedAndCanBeLeft(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.write(created(into("t", "n")), slices.Repeat(append(numbered(9, strconv.Itoa), "x"), 100)...).succeeds()
		b.readErrors = "20"
		// Without the hint, MySQL would hash the product of three of the tables before its first row.
		o := b.read(spec.ReadTable{Fields: fields("n:int"), Query: `SELECT /*+ NO_BNL() */
			CASE WHEN 'x' IN (a.n, b.n, c.n, d.n) THEN 'x' ELSE '1' END AS n FROM t d CROSS JOIN t c CROSS JOIN t b CROSS JOIN t a`})
		o.fails("21 of", "max_errors: 20")
	})
}
