package database_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

func digits(r *rand.Rand, most int) (text string) {
	for range 1 + r.IntN(most) {
		text += string("0001234567899"[r.IntN(13)])
	}
	return text
}

func anyInt(r *rand.Rand) string { return strconv.FormatInt(int64(r.Uint64())>>r.IntN(64), 10) }

func anyDecimal(before, after int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		text := []string{"", "-"}[r.IntN(2)] + digits(r, 1+r.IntN(before))
		if r.IntN(5) > 0 {
			text += "." + digits(r, 1+r.IntN(after))
		}
		return text
	}
}

func anyFloat(r *rand.Rand) string {
	if r.IntN(2) == 0 {
		return anyDecimal(17, 8)(r)
	}
	return strconv.FormatFloat(math.Ldexp(r.NormFloat64(), r.IntN(200)-100), 'e', -1, 64)
}

func anyDate(r *rand.Rand) string {
	return fmt.Sprintf("'%04d-%02d-%02d'", 1900+r.IntN(200), 1+r.IntN(12), 1+r.IntN(28))
}

func anyTime(r *rand.Rand) string {
	return fmt.Sprintf("%s %02d:%02d:07.%s'", anyDate(r)[:11], r.IntN(24), r.IntN(60), digits(r, 6))
}

// A null_if that could be a value makes a field parse the text of each cell, which a server then sends as text.
func TestAValueIsReadAsItsTextWouldBe(t *testing.T) {
	const numbers = "int float 5,2 12,2 18,0 18,6 18,18 22,4 38,10 38,25 string"
	const farTimes = "'infinity','-infinity','0001-01-01','9999-12-31','0044-03-15 BC','10000-01-02'"
	cases := []struct {
		on, column, fields string
		random             func(*rand.Rand) string
		edges              string
	}{
		{"", "bigint", numbers + " bool", anyInt, "0,1,2,9223372036854775807,-9223372036854775807,9007199254740993"},
		{"", "smallint", "int", func(r *rand.Rand) string { return fmt.Sprint(int16(r.Uint32())) }, "-32768"},
		{"", "integer", "int", func(r *rand.Rand) string { return fmt.Sprint(int32(r.Uint32())) }, "-2147483648"},
		{"", "double precision", numbers, anyFloat, "0,0.1,1e15,1e-5,999.995,5e-324,1.7976931348623157e308"},
		{"", "decimal(12,2)", numbers, anyDecimal(10, 2), "0,999.99,1000,-1000,0.01"},
		{"", "decimal(38,10)", numbers, anyDecimal(28, 10), "0,0.0000000001,100000000"},
		{"", "date", "date timestamp string", anyDate, "'2000-01-01'"},
		{"sqlite", "boolean", "bool", anyInt, "0,1,'t',1.5,-1"},
		{"sqlite", "numeric", numbers, anyFloat, "9e999,-9e999,-0.0,'x',' 7',x'31'"},
		{"sqlite", "real", "float 5,2", anyFloat, "9e999,-0.0"},
		{"sqlite", "blob", "bytes string int", anyInt, "x'',x'ff00','','a'"},
		{"postgres", "numeric", numbers, anyDecimal(24, 22), "'NaN','Infinity','-Infinity',1e40,1e-40,0.000,1e4,1e16"},
		{"postgres", "numeric(4,-2)", "12,2", anyDecimal(5, 2), "0"},
		{"postgres", "float8", "float", anyFloat, "'NaN','Infinity','-Infinity','-0'"},
		{"postgres", "date", "date", anyDate, farTimes},
		{"postgres", "timestamp", "timestamp date", anyTime, farTimes},
		{"postgres", "timestamptz", "timestamp date", anyTime, "'infinity','0044-03-15 BC','10000-01-02','1850-01-01'"},
		{"postgres", "bytea", "bytes string", anyDate, `'','\x00ff'`},
	}
	onEach(t, func(b *fixture) {
		b.readErrors, b.config.RowSetSize = "9999", 100
		for i, c := range cases {
			if c.on != "" && c.on != b.Driver {
				continue
			}
			random, table := rand.New(rand.NewPCG(16, uint64(i))), fmt.Sprint("t", i)
			values := append(strings.Split(c.edges, ","), "NULL")
			values = append(values, numbered(300, func(int) string { return c.random(random) })...)
			rows := numbered(len(values), func(id int) string { return fmt.Sprintf("(%d, %s)", id, values[id-1]) })
			b.exec(fmt.Sprintf("CREATE TABLE %s (id integer PRIMARY KEY, v %s)", table, c.column),
				fmt.Sprintf("INSERT INTO %s VALUES %s", table, strings.Join(rows, ", ")))
			zones := []*value.Zone{nil}
			if strings.HasPrefix(c.column, "timestamp") {
				zones = append(zones, zone.Must("America/New_York"))
			}
			for _, b.zone = range zones {
				for kind := range strings.FieldsSeq(c.fields) {
					b.readsAsText(from(table, "v:"+kind), c.column+" as "+kind)
				}
			}
			b.zone = nil
		}
	})
}

func (b *fixture) readsAsText(options spec.ReadTable, what string) {
	b.Helper()
	typed := b.read(options).succeeds()
	options.Fields[0].NullIf = []string{"1234-05-06"}
	text := b.read(options).succeeds()
	b.equal(what, typed.rows, text.rows...)
	b.equal(what, typed.rejects, text.rejects...)
}

func TestSQLiteTakesRowsInBulkAsItWouldOneByOne(t *testing.T) {
	tables := []string{
		"(id int, n int, note text)",
		"(id integer PRIMARY KEY, n int NOT NULL, note text)",
		"(id int PRIMARY KEY ON CONFLICT REPLACE, n int NOT NULL ON CONFLICT IGNORE, note text) WITHOUT ROWID",
		"(serial integer PRIMARY KEY AUTOINCREMENT, id int UNIQUE, n int CHECK (abs(n) < 9000), note text)",
		"(id int, n int, note text, whole int AS (n / 2.0) STORED) STRICT",
		"(id int, n int CHECK (abs(n) < 9000), note text, next int AS (n + 1) NOT NULL, UNIQUE (id, n))",
		"(id int PRIMARY KEY, n int REFERENCES NAME, note text)",
	}
	on(t, sqliteKind, func(b *fixture) {
		for i, definition := range tables {
			random := rand.New(rand.NewPCG(17, uint64(i)))
			rows := numbered(9000, func(id int) string {
				n, note := "2", strings.Repeat("é", random.IntN(30))
				switch random.IntN(4000) {
				case 0:
					id = 1 + random.IntN(id)
				case 1:
					n = "NULL"
				case 2:
					n = fmt.Sprint(id + 1)
				case 3:
					n, note = "9001", "NULL"
				}
				return fmt.Sprint(id+1, "|", n, "|", note)
			})
			var rejects, held [2][]string
			for k, size := range []string{"1", ""} {
				table := fmt.Sprint("t", i, "_", k)
				b.exec("CREATE TABLE " + table + strings.Replace(definition, "NAME", table, 1))
				options := lenient(into(table, "id:int n:int note"))
				options.BatchSize = size
				rejects[k] = b.write(options, rows...).succeeds().rejects
				var err error
				held[k], err = b.Lines("SELECT * FROM " + table)
				need(b.T, err)
			}
			if i > 0 && (len(rejects[0]) == 0 || len(rejects[0]) > 20) {
				b.Errorf("%s: %d rejects test little", definition, len(rejects[0]))
			}
			b.equal(definition, rejects[1], rejects[0]...)
			b.equal(definition, held[1], held[0]...)
		}
	})
}
