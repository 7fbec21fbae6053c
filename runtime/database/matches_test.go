package database_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
	"github.com/sluice-etl/sluice/runtime/database"
	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

// keysPhase gives a reader the values of its first fields that it is to find, with | between them.
func keysPhase(run *engine.Run, reader *database.Reader, declared []spec.Field, keys []string) engine.Phase {
	l := load{rows: keys}
	l.Fields = declared[:strings.Count(append(keys, "")[0], "|")+1]
	in := inline.NewReader(run, source, l.input(), nil)
	list := database.NewKeyList(run, source, reader, []int{0, 1, 2}[:len(l.Fields)])
	worker := func(block *engine.Block) func() {
		rows, w := in.Attach(block), list.Writer(block)
		return func() {
			for row := range block.Rows {
				at := rows.Seek(row)
				for k, field := range l.Fields {
					switch c := &rows.Columns[k]; {
					case field.Type.Variable():
						w.Row.String(c.Texts[at], c.Null(at))
					case field.Type.Wide():
						w.Row.Wide(c.Wides[at], c.Null(at))
					default:
						w.Row.Int(c.Ints[at], c.Null(at))
					}
				}
				w.End()
			}
		}
	}
	return engine.Phase{Source: in, Loops: [][]int{{source}}, Targets: []engine.Output{{Target: list}}, Worker: worker}
}

// fetch reads the rows that have some keys.
func (b *fixture) fetch(options spec.ReadTable, keys ...string) *outcome {
	return b.readBehind(options, func(run *engine.Run, reader *database.Reader) []engine.Phase {
		return []engine.Phase{keysPhase(run, reader, options.Fields, keys)}
	})
}

// findsEach asks for the key of every other row, and for some that are not there. The last field is an id.
func (b *fixture) findsEach(table, list string, absent ...string) {
	b.Helper()
	query := spec.ReadTable{Query: "SELECT * FROM " + table + ";\n", Fields: fields(list)}
	all := b.read(from(table, list)).succeeds().rows
	keyOf := func(row string) string { return row[:strings.LastIndexByte(row, '|')] }
	for parity := range 2 {
		keys := slices.Clone(absent)
		for i := parity; i < len(all); i += 2 {
			if !slices.Contains(keys, keyOf(all[i])) {
				keys = append(keys, keyOf(all[i]))
			}
		}
		want := slices.DeleteFunc(slices.Clone(all), func(row string) bool { return !slices.Contains(keys, keyOf(row)) })
		for _, options := range []spec.ReadTable{from(table, list), query} {
			got := b.fetch(options, keys...).succeeds().rows
			b.equal(table+" as "+list, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))...)
		}
	}
}

func (b *fixture) fill(table, columnType string, literals ...string) {
	b.Helper()
	rows := numbered(len(literals), func(i int) string { return fmt.Sprintf("(%s, %d)", literals[i-1], i) })
	b.exec(fmt.Sprintf("CREATE TABLE %s (k %s, id int PRIMARY KEY)", table, columnType),
		"INSERT INTO "+table+" VALUES "+strings.Join(rows, ", "))
}

func TestMatchesOfEachType(t *testing.T) {
	onEach(t, func(b *fixture) {
		texts := []string{"'a'", "'A'", "'a '", "'á'", "''", "NULL", "'it''s'", "'?'", "'7'", "'07'"}
		b.fill("texts", "varchar(9)", texts...)
		b.findsEach("texts", "k id:int", "far too long for it", "nul\x00", "😀")
		b.fill("padded", "char(4)", texts...)
		b.findsEach("padded", "k id:int", "A ")
		b.fill("ints", "smallint", "1", "-1", "NULL", "1", "32767")
		b.findsEach("ints", "k:int id:int", "9223372036854775807")
		b.findsEach("ints", "k:30,2 id:int", "1.50", "99999999999999999999999.00")
		b.fill("decimals", "decimal(20,2)", "1.5", "2", "NULL", "-0.01", "9007199254740992", "9007199254740993")
		b.findsEach("decimals", "k:20,2 id:int", "1.51")
		b.fill("days", "date", "'2026-01-31'", "NULL", "'2026-02-01'", "'1000-01-01'")
		b.findsEach("days", "k:date id:int", "9999-12-31", "0001-01-01")
		clock := map[string]string{"mysql": "datetime(6)", "postgres": "timestamp", "sqlite": "timestamp"}[b.Driver]
		b.fill("times", clock, "'2026-01-31 10:00:00'", "'2026-07-31T10:00:00.25'", "'2026-01-31'", "NULL")
		b.findsEach("times", "k:timestamp id:int", "2026-01-31 10:00:01")
		b.zone, _ = zone.Load("Europe/Paris")
		b.findsEach("times", "k:timestamp id:int")
		b.zone = nil

		b.equal("no keys", b.fetch(from("ints", "k:int id:int")).succeeds().rows)
		b.fetch(from("ints", "k id:int"), "1").fails("cannot be searched for a key that is read as string", "as int")
		b.fetch(from("texts", "k:int id:int"), "7").fails("cannot be searched for a key that is read as int")
		b.fetch(from("ints", "nothing:int")).fails("there is no column")
	})
}

func TestMatchesOfADriversOwnTypes(t *testing.T) {
	onEach(t, func(b *fixture) {
		switch b.Driver {
		case "postgres":
			const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
			b.fill("ids", "uuid", "'"+id+"'", "NULL", "gen_random_uuid()")
			b.findsEach("ids", "k id:int", "none", strings.ToUpper(id))
			b.fill("hosts", "inet", "'10.0.0.1'", "NULL", "'10.0.0.0/8'")
			b.findsEach("hosts", "k id:int", "none", "")
			b.fill("instants", "timestamptz", "'2026-10-25 00:30Z'", "'2026-10-25 01:30Z'")
			b.findsEach("instants", "k:timestamp id:int")
			b.fill("blobs", "bytea", `'\x00ff'`, `''`, "NULL")
		case "mysql":
			b.fill("latin", "varchar(9) CHARACTER SET latin1 COLLATE latin1_german2_ci", "'ä'", "'ae'", "'?'")
			b.findsEach("latin", "k id:int", "😀")
			b.fill("members", "enum('2', 'x', '1')", "'2'", "'x'", "'1'", "NULL")
			b.findsEach("members", "k id:int", "3")
			b.fill("documents", "json", `'"a"'`, "'1'", "NULL")
			b.findsEach("documents", "k id:int", "a")
			b.fill("clocks", "time", "'12:30'", "'00:00'")
			b.findsEach("clocks", "k id:int", "noon")
			b.fill("bits", "bit(8)", "48", "1")
			b.equal("bits", b.fetch(from("bits", "k:int id:int"), "0", "48").succeeds().rows, "48|1")
			b.fill("instants", "timestamp NULL", "'2026-10-25 00:30'", "'2026-10-25 01:30'")
			b.findsEach("instants", "k:timestamp id:int", "1900-01-01 00:00:00")
			b.fill("blobs", "varbinary(4)", `x'00ff'`, `''`, "NULL")
		default:
			b.fill("numerals", "", "'7'", "'08'", "'9'")
			b.findsEach("numerals", "k:int id:int")
			b.fill("numbers", "", "7", "8.5")
			b.findsEach("numbers", "k id:int")
			b.fill("blanks", "int", "''", "1", "2", "NULL")
			b.findsEach("blanks", "k:int id:int")
			b.fill("blobs", "blob", `x'00ff'`, `x''`, "NULL")
		}
		b.findsEach("blobs", "k:bytes id:int", `\x00`)
	})
}

func TestMatchesThatSQLiteStoresAsAnotherType(t *testing.T) {
	on(t, []string{"sqlite"}, func(b *fixture) {
		finds := func(query, list, key string, want ...string) {
			b.Helper()
			got := b.fetch(spec.ReadTable{Query: query, Fields: fields(list)}, key).succeeds().rows
			b.equal(query, slices.Sorted(slices.Values(got)), want...)
		}
		b.fill("texts", "text", "'a'", "x'61'", "x'62'", "'07'")
		finds("SELECT * FROM texts", "k id:int", "a", "a|1", "a|2")
		finds("SELECT * FROM texts", "id:int k", "2|a", "2|a")
		b.fetch(from("texts", "k id:int"), "b").succeeds().rejected("1 MIXED_TYPES")
		b.fill("ints", "int", "7", "x'37'", "''", "8")
		finds("SELECT * FROM ints", "k:int id:int", "7", "7|1", "7|2")
		finds("SELECT * FROM texts UNION ALL SELECT * FROM ints WHERE id = 1", "k:int id:int", "7", "7|1", "7|4")
		finds("SELECT * FROM ints UNION ALL SELECT * FROM texts WHERE id = 1", "k id:int", "8", "8|4")
		b.fill("days", "date", "'2026-01-31'", "CAST('2026-01-31' AS blob)", "' 2026-01-31'", "'2026-01-30'")
		finds("SELECT * FROM days", "k:date id:int", "2026-01-31", "2026-01-31|1", "2026-01-31|2", "2026-01-31|3")
		b.fill("blobs", "blob", `'\x00'`, `'\x01'`)
		b.findsEach("blobs", "k:bytes id:int")
		b.fill("reals", "real", "0.1", "1.5", "2", "1e15")
		b.findsEach("reals", "k:20,2 id:int")
		b.fill("digits", "DECIMAL_TEXT(30,2)", "'1.5'", "'1.50'", "'2'", "'12345678901234567890.12'")
		b.fetch(from("digits", "k:30,2 id:int"), "1.5").fails("holds decimals as text")
	})
}

// The keys that a server takes for equal fall in different batches.
func TestNoMatchIsReadTwice(t *testing.T) {
	onEach(t, func(b *fixture) {
		loose := map[string]string{"sqlite": " COLLATE NOCASE"}[b.Driver]
		rows := numbered(2600, func(i int) string {
			return fmt.Sprintf("('%c%d', %s, %d)", "kK"[i/1300%2], i%1300, []string{"1", "2", "NULL"}[i%3], i)
		})
		b.exec("CREATE TABLE t (k varchar(9)"+loose+", n int, id int PRIMARY KEY)", "CREATE INDEX i ON t (k, n)",
			"INSERT INTO t VALUES "+strings.Join(rows, ", "))
		b.findsEach("t", "k id:int")
		b.config.Memory, b.config.RowSetSize = 1<<10, 70
		b.findsEach("t", "k n:int id:int", "NULL|NULL")
	})
}

func TestMatchesKeepTheirOrderAndTheirFaults(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, k int, v varchar(9))", "CREATE INDEX i ON t (k, v)",
			"INSERT INTO t VALUES (4, 1, '1'), (1, 1, '3'), (2, 2, 'unread'), (3, 1, 'bad')")
		b.readErrors = "1"
		o := b.fetch(from("t", "k:int v:int"), "1").succeeds().rejected("2 NOT_INT")
		b.equal("rows", o.rows, "1|3", "1|1")
	})
}

// interrupted is a session that lets something happen before its second batch of keys.
type interrupted struct {
	driver.Session
	batches   int
	meanwhile func()
}

func (s *interrupted) Query(ctx context.Context, query driver.Query) (driver.Result, error) {
	if len(query.Args) > 100 {
		if s.batches++; s.batches == 2 {
			s.meanwhile()
		}
	}
	return s.Session.Query(ctx, query)
}

// Another session deletes the rows between two batches, in a run that writes too.
func TestTheBatchesOfMatchesSeeOneMoment(t *testing.T) {
	on(t, dbtest.ServerKinds, func(b *fixture) {
		keys := numbered(2500, strconv.Itoa)
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE u (id int)")
		plain := drivers[b.Driver]
		b.driver = new(plain)
		b.driver.Connect = func(ctx context.Context, settings driver.Settings) (driver.Session, error) {
			session, err := plain.Connect(ctx, settings)
			return &interrupted{Session: session, meanwhile: func() { _, _ = b.Exec("DELETE FROM t") }}, err
		}
		for _, after := range []bool{false, true} {
			b.exec("INSERT INTO t VALUES (" + strings.Join(keys, "), (") + ")")
			options, write := from("t", "id:int"), load{WriteTable: into("u", "id:int"), rows: []string{"1"}}
			options.AfterWrites = after
			o := b.readBehind(options, func(run *engine.Run, reader *database.Reader) []engine.Phase {
				writing := write.writePhase(run, reader.Connection, &outcome{fixture: b})
				return []engine.Phase{writing, keysPhase(run, reader, options.Fields, keys)}
			})
			b.equal("rows", o.succeeds().rows, keys...)
			b.holds("SELECT count(*) FROM t", "0")
		}
	})
}
