package database_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/zone"
)

func created(options spec.WriteTable) spec.WriteTable {
	options.Create = true
	return options
}

func TestEveryTypeComesBackAsItWent(t *testing.T) {
	const list = "id:int s i:int f:float d:8,2 long:18,4 wide:38,10 b:bool day:date at:timestamp"
	rows := []string{
		`1| it's "é" \ 😀 |9223372036854775807|1.7976931348623157e+308|999999.99|99999999999999.9999|9999999999999999999999999999.9999999999|true|9999-12-31|9999-12-31 23:59:59.999999`,
		`2||-9223372036854775808|-5e-324|-0.01|-0.0001|-0.0000000001|false|0001-01-01|0001-01-01 00:00:00`,
		`3|01000|0|0.1|0.00|10000.0000|-10000000000000000000.0000000000|true|1999-12-31|1969-12-31 23:59:59.5`,
		`4|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL`,
	}
	onEach(t, func(b *bench) {
		options := created(into("t", list))
		b.write(options, rows...).succeeds()
		b.equal("append", b.read(from("t", list)).succeeds().rows, rows...)
		b.holds(`SELECT s, i, wide, CAST(day AS char(10)) FROM t WHERE id = 3`, "01000|0|-10000000000000000000.0000000000|1999-12-31")

		options.Table, options.Mode, options.Keys = "u", spec.Upsert, []int{0}
		b.write(options, rows...).succeeds()
		b.equal("upsert", b.read(from("u", list)).succeeds().rows, rows...)
	})
}

func TestDecimalsOfEveryScale(t *testing.T) {
	onEach(t, func(b *bench) {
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
		{"mysql", "tinyint unsigned", "int", "255", "255", "-1", "OUT_OF_RANGE"},
		{"mysql", "bit(9)", "int", "511", "511", "512", "OUT_OF_RANGE"},
		{"mysql", "double(5,1)", "float", "0.5", "0.5", "0.55", "TOO_PRECISE"},
		{"mysql", "enum('a','b')", "string", "b", "b", "c", "22000"},
		{"mysql", "text character set latin1", "string", "é", "é", "😀", "22000"},
		{"mysql", "timestamp null", "timestamp", "2026-01-31 10:00:00", "2026-01-31 10:00:00", "1900-01-01 00:00:00", "22007"},
		{"sqlite", "numeric", "30,2", "9007199254740993.00", "9007199254740993.00", "9007199254740993.01", "TOO_PRECISE"},
		{"sqlite", "string", "string", "2A004", "2A004", "01000", "NOT_TEXT"},
	}
	onEach(t, func(b *bench) {
		if b.Driver == "postgres" {
			b.exec("CREATE DOMAIN short AS varchar(3) CHECK (VALUE <> 'no')")
		}
		for i, c := range cases {
			if c.on != "" && !strings.Contains(c.on, b.Driver) {
				continue
			}
			b.Run(c.column+" from "+c.field, func(t *testing.T) {
				b, table := &bench{T: t, Database: b.Database}, fmt.Sprint("t", i)
				b.exec(fmt.Sprintf("CREATE TABLE %s (v %s)", table, c.column))
				b.write(lenient(into(table, "v:"+c.field)), c.misfit, c.fits, "NULL").succeeds().rejected("1 " + c.code)
				b.equal("rows", b.read(from(table, "v:"+c.field)).succeeds().rows, c.reads, "NULL")
			})
		}
	})
}

func TestAColumnWithoutAZoneHoldsTheConnectionsClock(t *testing.T) {
	onEach(t, func(b *bench) {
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
	onEach(t, func(b *bench) {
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
	onEach(t, func(b *bench) {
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
	onEach(t, func(b *bench) {
		const list = "id:int name day:date price:8,2 at:timestamp"
		b.zone = zone.Must("Asia/Tokyo")
		b.write(created(into("t", list)), numbered(5, func(i int) string {
			return fmt.Sprintf("%d|n%[1]d|2026-01-0%[1]d|%[1]d.50|2026-01-01 0%[1]d:00:00", i)
		})...).succeeds()
		b.config.Params = map[string]string{"name": "n2' OR ''='", "day": "4 Jan 2026", "price": "3.5", "most": "3", "at": "2026-01-01 05:00"}
		options := spec.ReadTable{Fields: fields("id:int half:8,1"), Query: `SELECT price * 1 AS half, id FROM t
			WHERE name = ${name} OR day = ${day} OR price + 0 = ${price} OR at = ${at} ORDER BY id DESC LIMIT ${most};`}
		for _, field := range fields("name day:date price:8,2 most:int at:timestamp") {
			options.Params = append(options.Params, spec.Param{Name: field.Name, Type: field.Type})
		}
		b.equal("rows", b.read(options).succeeds().rows, "5|5.5", "4|4.5", "3|3.5")

		b.config.Params = nil
		b.read(spec.ReadTable{Fields: fields("price:int"), Query: "SELECT price FROM t WHERE id < 3"}).succeeds().rejected("1 NOT_INT", "2 NOT_INT")
		b.read(spec.ReadTable{Fields: fields("id"), Query: "SELECT nonsense FROM t"}).fails("query: ", "nonsense")
	})
}

func TestAQueryWithoutEndIsStreamedAndCanBeLeft(t *testing.T) {
	onEach(t, func(b *bench) {
		b.write(created(into("t", "n")), append(numbered(999, strconv.Itoa), "x")...).succeeds()
		b.readErrors = "20"
		o := b.read(spec.ReadTable{Fields: fields("n:int"), Query: "SELECT CASE WHEN 'x' IN (a.n, b.n, c.n, d.n) THEN 'x' ELSE '1' END AS n FROM t d CROSS JOIN t c CROSS JOIN t b CROSS JOIN t a"})
		o.fails("21 of", "max_errors: 20")
	})
}
