package database_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

func byKey(mode spec.WriteMode, table, list string) spec.WriteTable {
	options := into(table, list)
	options.Mode, options.Keys = mode, []int{0}
	return options
}

// changeOneByOne is the model of an update or a delete of a table whose values are not negative, and may be unique.
func changeOneByOne(table map[int]int, rows [][2]int, mode spec.WriteMode, unique bool) (
	rejects []string, counts report.TableChanges,
) {
	for i, row := range rows {
		switch held, found := table[row[0]]; {
		case !found:
			rejects, counts.Unmatched = append(rejects, fmt.Sprint(i+1, " NO_MATCH")), counts.Unmatched+1
		case mode == spec.Delete && row[0] == 1:
			rejects = append(rejects, fmt.Sprint(i+1, " 23503"))
		case mode == spec.Delete:
			delete(table, row[0])
			counts.Deleted++
		case held == row[1]:
			counts.Unchanged++
		case row[1] < 0:
			rejects = append(rejects, fmt.Sprint(i+1, " 23514"))
		case unique && slices.Contains(slices.Collect(maps.Values(table)), row[1]):
			rejects = append(rejects, fmt.Sprint(i+1, " 23505"))
		default:
			table[row[0]] = row[1]
			counts.Changed++
		}
	}
	return rejects, counts
}

func TestUpdatesAndDeletesAreThoseOfOneRowAtATime(t *testing.T) {
	onEach(t, func(b *fixture) {
		for seed := range 12 {
			random, name, table := rand.New(rand.NewPCG(uint64(seed), 3)), fmt.Sprint("t", seed), map[int]int{}
			size, unique := []int{8, 300}[seed%2], seed%4 == 0
			b.exec("CREATE TABLE "+name+" (id int PRIMARY KEY, n int CHECK (n >= 0))",
				fmt.Sprintf("CREATE TABLE %s_child (id int, FOREIGN KEY (id) REFERENCES %[1]s (id))", name),
				"INSERT INTO "+name+" VALUES "+strings.Join(numbered(size, func(i int) string {
					table[i] = i
					return fmt.Sprintf("(%d, %[1]d)", i)
				}), ", "), "INSERT INTO "+name+"_child VALUES (1)")
			if unique {
				b.exec(fmt.Sprintf("CREATE UNIQUE INDEX %s_n ON %[1]s (n)", name))
			}
			for _, mode := range []spec.WriteMode{spec.Update, spec.Delete} {
				var rows [][2]int
				lines := numbered(30+size/3, func(int) string {
					rows = append(rows, [2]int{random.IntN(size + 3), random.IntN(14) - 1})
					return fmt.Sprint(rows[len(rows)-1][0], "|", rows[len(rows)-1][1])
				})
				options := lenient(byKey(mode, name, "id:int n:int"))
				if mode == spec.Delete {
					options.Fields = options.Fields[:1]
					lines = numbered(len(rows), func(i int) string { return fmt.Sprint(rows[i-1][0]) })
				}
				options.BatchSize, b.config.RowSetSize = []string{"", "", "5"}[seed%3], []int{1000, 9}[seed/6]
				rejects, counts := changeOneByOne(table, rows, mode, unique)
				o := b.write(options, lines...).succeeds().rejected(rejects...)
				if got := o.Steps[writer].Table; *got != counts {
					b.Errorf("the counts are %+v, and not %+v", *got, counts)
				}
				var want []string
				for _, id := range slices.Sorted(maps.Keys(table)) {
					want = append(want, fmt.Sprint(id, "|", table[id]))
				}
				b.holds("SELECT * FROM "+name+" ORDER BY id", want...)
			}
		}
	})
}

func TestARowThatMatchesNothing(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (code varchar(9) PRIMARY KEY, n int, made int DEFAULT 7)",
			"INSERT INTO t (code, n) VALUES ('a', 0)")
		options := byKey(spec.Update, "t", "code n:int")
		b.write(options, "a|1", "A|2").fails("code 'A' is not in table t")
		b.holds("SELECT n FROM t", "0")

		options.Returning, options.OnMiss = fields("made:int"), spec.MissKept
		b.equal("kept", b.write(options, "a|1", "a |2").succeeds().rows, "1|7", "2|NULL")
		options.OnMiss = spec.MissDropped
		b.write(options, "b|2", "a|3").succeeds().rejected("1 ignored")
		options.Mode, options.Fields, options.Returning = spec.Delete, options.Fields[:1], fields("n:int")
		b.equal("deleted", b.write(options, "a", "a").succeeds().rows, "1|3")
	})
}

func TestKeysMayMatchSeveralRows(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int, n int)", "INSERT INTO t VALUES (1, 5), (1, 0), (2, 0), (2, 0)")
		options := byKey(spec.Update, "t", "id:int n:int")
		b.write(options, "1|5").succeeds()
		b.write(byKey(spec.Delete, "t", "id:int"), "2").succeeds()
		b.holds("SELECT * FROM t", "1|5", "1|5")
		options.Returning = fields("n:int")
		b.write(options, "1|5").fails("one row for each key")
	})
}

func TestAKeyThatTheServerParses(t *testing.T) {
	on(t, []string{"postgres"}, func(b *fixture) {
		const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
		b.exec("CREATE TABLE t (id uuid PRIMARY KEY, n int)", "INSERT INTO t VALUES ('"+id+"', 0)")
		b.write(lenient(byKey(spec.Update, "t", "id n:int")), id+"|1", "x|2", id+"|2", strings.ToUpper(id)+"|3").
			succeeds().rejected("2 22P02")
		b.holds("SELECT n FROM t", "3")
	})
}

func TestEachRowGetsItsOwnGeneratedKey(t *testing.T) {
	onEach(t, func(b *fixture) {
		for i, c := range []struct {
			mode       spec.WriteMode
			constraint string
		}{{spec.Append, ""}, {spec.Append, "NOT NULL UNIQUE"}, {spec.Replace, "UNIQUE"}, {spec.Upsert, "UNIQUE"}} {
			table := fmt.Sprint("t", i)
			b.exec(fmt.Sprintf("CREATE TABLE %s (id %s PRIMARY KEY, code int %s, n int CHECK (n %% 17 > 0), "+
				"kind varchar(5) DEFAULT 'new')", table, drivers[b.Driver].Serial, c.constraint))
			options := lenient(byKey(c.mode, table, "code:int n:int"))
			options.Returning, b.config.RowSetSize = fields("id:int code:int kind"), 40
			o := b.write(options, numbered(150, func(n int) string { return fmt.Sprint(n%110, "|", n) })...).succeeds()
			if len(o.rows)+len(o.rejects) != 150 || len(o.rows) < 100 {
				b.Fatalf("%d rows were passed on, and %d rejected", len(o.rows), len(o.rejects))
			}
			stored, err := b.Lines("SELECT id, code, kind FROM " + table)
			need(b.T, err)
			for _, row := range o.rows {
				var line, id, code int
				_, _ = fmt.Sscanf(row, "%d|%d|%d", &line, &id, &code)
				if _, cells, _ := strings.Cut(row, "|"); code != line%110 || !slices.Contains(stored, cells) {
					b.Fatalf("%s: the row %s is not the table's", c.mode, row)
				}
			}
		}
	})
}

func TestAReturnedValueMustFitItsField(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int NOT NULL PRIMARY KEY, kind varchar(5) DEFAULT 'new')")
		options := lenient(into("t", "id:int"))
		options.Returning = fields("kind:int")
		b.write(options, "1").fails("returning", "kind")
		b.holds("SELECT count(*) FROM t", "0")
	})
}

func replacingWhere(table, list string, where ...spec.Bound) spec.WriteTable {
	options := into(table, list)
	options.Mode, options.Where = spec.Replace, where
	return options
}

// Rows that are inside a range must replace themselves, and no others.
func TestARangeMeansTheSameToTheServer(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.zone = zone.Must("Asia/Kolkata")
		times := []string{"2026-01-01 23:59:59", "2026-01-02 00:00:00", "2026-01-02 23:59:59", "2026-01-03 00:00:00"}
		days := []string{"2026-01-01", "2026-01-02", "2026-01-03", "2026-01-04"}
		for i, c := range []struct {
			field, column string
			values        []string
			where         []string
		}{
			{"timestamp", "timestamp NULL", times, []string{spec.OnDay, "2026-01-02"}},
			{"timestamp", "timestamp NULL", times, []string{">=", times[1], "<=", times[2]}},
			{"date", "date", days, []string{">=", days[1], "<", days[3]}},
			{"date", "timestamp NULL", days, []string{">=", days[1], "<=", days[2]}},
			{"date", "date", []string{"NULL", days[1], days[1], days[2]}, []string{"=", days[1]}},
			{"int", "int", []string{"-10", "9", "10", "100"}, []string{">=", "-9", "<", "100"}},
			{"5,2", "decimal(6,3)", []string{"1.49", "1.5", "10", "10.01"}, []string{">=", "1.5", "<=", "10"}},
			{"string", "varchar(9)", []string{"O'é", "o'é", "o'é", "o'é "}, []string{"=", "o'é"}},
		} {
			table := fmt.Sprint("t", i)
			b.exec("CREATE TABLE " + table + " (id int, n int, v " + c.column + ")")
			rows := func(n int) []string {
				return numbered(4, func(id int) string { return fmt.Sprint(id, "|", n, "|", c.values[id-1]) })
			}
			options := lenient(replacingWhere(table, "id:int n:int v:"+c.field))
			b.write(options, rows(0)...).succeeds()
			for pair := range slices.Chunk(c.where, 2) {
				options.Where = append(options.Where, spec.Bound{Field: 2, Operator: pair[0], Value: pair[1]})
			}
			b.write(options, rows(1)...).succeeds().rejected("1 OUTSIDE_WHERE", "4 OUTSIDE_WHERE")
			b.holds("SELECT id, n FROM "+table+" ORDER BY id", "1|0", "2|1", "3|1", "4|0")
		}
	})
}

func TestARangeIsReplacedWholeOrNotAtAll(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, day date)",
			"INSERT INTO t VALUES (1, '2026-01-01'), (2, '2026-01-02')")
		options := replacingWhere("t", "id:int day:date", spec.Bound{Field: 1, Operator: "=", Value: "2026-01-02"})
		b.write(options, "3|2026-01-02", "4|2026-01-03").fails("is outside what the step replaces", "day = 2026-01-02")
		b.write(options).fails("no row to replace those of table t where day = 2026-01-02")
		b.holds("SELECT id FROM t ORDER BY id", "1", "2")
		b.write(lenient(options), "1|2026-01-02", "3|2026-01-02").succeeds().rejected("1 23505")
		b.holds("SELECT id FROM t ORDER BY id", "1", "3")
		options.Where[0].Value = "1 OR 1 = 1"
		b.write(options).fails("where: day")
	})
}

func TestARangeTakesNoOtherRowWithIt(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, parent int, "+
			"FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE)",
			"INSERT INTO t VALUES (1, NULL)", "INSERT INTO t VALUES (2, 1)")
		b.write(replacingWhere("t", "id:int", spec.Bound{Operator: "=", Value: "1"}), "1").fails("would also change")
		b.holds("SELECT count(*) FROM t", "2")
	})
}

func TestARangeSparesWhatAnEarlierStepHasWritten(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)", "INSERT INTO t VALUES (0)")
		ranged := func(operator, id, row string) *load {
			bound := spec.Bound{Operator: operator, Value: id}
			return &load{WriteTable: replacingWhere("t", "id:int", bound), rows: []string{row}}
		}
		first := ranged("<", "5", "4")
		for _, first.then = range []*load{
			ranged(">=", "4", "6"), {WriteTable: replacingWhere("t", "id:int"), rows: []string{"6"}},
		} {
			b.load(b.Context(), *first).fails("has just written")
			b.holds("SELECT id FROM t", "0")
		}
		first.then = ranged(">=", "5", "6")
		b.load(b.Context(), *first).succeeds()
		b.holds("SELECT id FROM t ORDER BY id", "4", "6")
	})
}

func TestKeysNeedNoRightOnOtherColumns(t *testing.T) {
	on(t, []string{"postgres"}, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, hidden int)", "INSERT INTO t SELECT generate_series(1, 101)")
		b.as("SELECT (id), DELETE ON t").
			write(byKey(spec.Delete, "t", "id:int"), numbered(100, strconv.Itoa)...).succeeds()
		b.holds("SELECT id FROM t", "101")
	})
}
