package database_test

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func replacing(options spec.WriteTable) spec.WriteTable {
	options.Mode = spec.Replace
	return options
}

func TestAFailedReplaceKeepsTheOldRows(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (0)")
		b.config.RowSetSize = 10
		options, rows := replacing(lenient(into("t", "id:int"))), numbered(100, strconv.Itoa)
		b.load(b.Context(), load{WriteTable: options, rows: rows, abortAt: 100, abort: spec.AbortFail}).fails("aborted")
		b.load(b.Context(), load{WriteTable: options, rows: rows, abortAt: 55, abort: spec.AbortStop}).succeeds()
		b.load(b.Context(), load{WriteTable: options, rows: append(rows, rows...),
			maxErrors: "2"}).fails("max_errors").rejected("101 23505", "102 23505", "103 23505")
		b.write(options).fails("no row to replace", "allow_empty")

		ctx, interrupt := context.WithCancel(b.Context())
		defer interrupt()
		b.load(ctx, load{WriteTable: options, rows: rows, passing: func(line int64) {
			if line == 50 {
				interrupt()
			}
		}}).fails("interrupted")
		b.holds("SELECT * FROM t", "0")

		b.load(b.Context(), load{WriteTable: options, rows: rows, passing: func(line int64) {
			if line == 50 {
				b.holds("SELECT * FROM t", "0")
			}
		}}).succeeds()
		b.holds("SELECT * FROM t ORDER BY id", rows...)
		options.AllowEmpty = true
		b.write(options).succeeds()
		b.holds("SELECT * FROM t")
	})
}

func TestNoRowAfterTheEndOfTheInputIsCommitted(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)")
		rows := append([]string{"1"}, numbered(99, strconv.Itoa)...)
		for _, size := range []int{1, 10, 16, 1000} {
			b.config.RowSetSize = size
			l := load{
				WriteTable: replacing(lenient(into("t", "id:int"))), rows: rows, abortAt: 40,
				abort: spec.AbortStopInput,
			}
			b.load(b.Context(), l).succeeds().rejected("2 23505")
			b.holds("SELECT count(*), max(id) FROM t", "39|39")
		}
	})
}

func TestCommitSizeKeepsWholeStretches(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)")
		l := load{WriteTable: into("t", "id:int"), rows: numbered(105, strconv.Itoa), abort: spec.AbortFail}
		l.CommitSize = "20"
		for _, size := range []int{1, 7, 20, 45, 1000} {
			b.config.RowSetSize = size
			for abortAt, want := range map[int]string{19: "0", 75: "60", 0: "105"} {
				l.abortAt = abortAt
				b.equal("committed", []string{strconv.FormatInt(b.load(b.Context(), l).engine.Ledger.RowsCommitted(writer),
					10)}, want)
				b.holds("SELECT count(*) FROM t", want)
				b.exec("DELETE FROM t")
			}
		}
		if b.Driver != "sqlite" {
			b.config.RowSetSize, l.copies, l.abortAt = 7, "3", 75
			b.load(b.Context(), l).fails("aborted")
			b.holds("SELECT count(*), max(id) FROM t", "75|75")
		}
	})
}

func TestRejectsInATableOutliveAFailedRun(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)")
		b.config.RowSetSize = 2
		l := load{WriteTable: lenient(into("t", "id:int")), rows: []string{"1", "1", "2", "2", "2"}, maxErrors: "1"}
		l.rejectTable = created(replacing(into("rejects", "line:int code")))
		b.load(b.Context(), l).fails("max_errors")
		b.holds("SELECT * FROM t")
		b.holds("SELECT * FROM rejects ORDER BY line", `2|23505\x00\xFF`, `4|23505\x00\xFF`)

		l.rows = l.rows[:3]
		b.load(b.Context(), l).succeeds()
		b.holds("SELECT * FROM t ORDER BY id", "1", "2")
		b.holds("SELECT line FROM rejects", "2")

		l.rejectTable = into("rejects", "line:int colour")
		b.load(b.Context(), l).fails(`there is no column "colour"`)
	})
}

func TestTablesByPeriod(t *testing.T) {
	onEach(t, func(b *fixture) {
		options := lenient(into("sales_"+spec.Hole, "id:int day:date"))
		options.Split = spec.Split{Field: "day", Per: spec.Monthly}
		b.exec("CREATE TABLE sales_202601 (id int, day date)")
		rows := []string{"1|2026-01-31", "2|2026-02-01", "3|NULL", "4|2026-01-01"}
		b.write(options, rows...).succeeds().rejected("2 NO_TABLE", "3 BAD_TABLE_NAME")
		b.write(created(options), rows...).succeeds().rejected("3 BAD_TABLE_NAME")
		b.holds("SELECT count(*) FROM sales_202601", "4")

		options.Mode, options.Only = spec.Replace, []string{"2026-02"}
		b.write(options, "5|2026-02-10", "6|2026-01-15").succeeds().rejected("2 OTHER_TABLE")
		b.holds("SELECT count(*) FROM sales_202601", "4")
		b.holds("SELECT id FROM sales_202602", "5")
		options.Only = []string{"2026-01, 2026-02"}
		b.write(options, "7|2026-02-10").fails("no row to replace those of table sales_202601")
		options.Only = []string{"2026-13"}
		b.write(options).fails("not a month")

		options.Mode, options.Only, options.Split.Per = spec.Append, nil, spec.Daily
		b.load(b.Context(), load{WriteTable: created(options), rows: rows, abortAt: 1,
			abort: spec.AbortStopInput}).succeeds()
		b.holds("SELECT id FROM sales_20260131", "1")
		if _, err := b.Lines("SELECT id FROM sales_20260201"); err == nil {
			b.Error("a row after the end of the input had its table made")
		}
	})
}

func TestANameFromDataIsNeverSQL(t *testing.T) {
	onEach(t, func(b *fixture) {
		options := created(lenient(into(spec.Hole, "name")))
		options.Split.Field = "name"
		b.write(options, "select", `t"; DROP TABLE "select`, "other.t", "", strings.Repeat("x", 64),
			"île-de-ré").succeeds().
			rejected("2 BAD_TABLE_NAME", "3 BAD_TABLE_NAME", "4 BAD_TABLE_NAME", "5 BAD_TABLE_NAME")
		b.holds(`SELECT * FROM "select" UNION ALL SELECT * FROM "île-de-ré"`, "select", "île-de-ré")
	})
}

func TestKillingTheServerLeavesTheTableAsItWas(t *testing.T) {
	t.Parallel()
	for _, kind := range serverKinds {
		t.Run(kind, func(t *testing.T) {
			server, err := dbtest.Start(kind)
			need(t, err)
			defer server.Stop()
			db, err := server.NewDatabase()
			need(t, err)
			defer db.Close()
			db.SetMaxIdleConns(0)
			b := &fixture{T: t, Database: db, config: engine.Config{RowSetSize: 100}}
			b.exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (0)")

			l := load{WriteTable: replacing(lenient(into("t", "id:int"))), rows: numbered(1000, strconv.Itoa)}
			kill := sync.OnceFunc(server.Kill)
			l.passing = func(line int64) {
				if line == 500 {
					kill()
				}
			}
			if cause := b.load(t.Context(), l).fails().rejected().Cause; cause.Kind != "system" {
				t.Errorf("the cause is %+v", *cause)
			}
			need(t, server.Restart())
			b.holds("SELECT * FROM t", "0")
		})
	}
}
