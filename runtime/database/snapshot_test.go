package database_test

import (
	"testing"

	"github.com/sluice-etl/sluice/runtime/database"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestTheReadsOfAConnectionSeeOneMoment(t *testing.T) {
	onEach(t, func(b *bench) {
		if b.Kind == "sqlite" { // or else the other writer would wait
			b.exec("PRAGMA journal_mode = wal")
		}
		b.exec("CREATE TABLE t (id int)", "CREATE TABLE u (id int)", "INSERT INTO t VALUES (1)",
			"INSERT INTO u VALUES (1)")
		var failure error
		var turnstile engine.Turnstile
		first := load{reads: from("t", "id:int"), reading: func() { _, failure = b.Exec("INSERT INTO u VALUES (2)") }}
		pipeline := engine.Pipeline{Pipeline: spec.Pipeline{Steps: []spec.Step{{Name: "in"}}}}
		var lines []string
		pipeline.Build = func(run *engine.Run) []engine.Phase {
			connection := b.connect(run)
			phase, reader := first.readPhase(run, connection),
				database.NewReader(run, source, connection, from("u", "id:int"))
			worker := func(block *engine.Block) func() {
				in, seen := reader.Attach(block), collect(block, &turnstile, &lines)
				return func() {
					for row := range block.Rows {
						*seen = append(*seen, rowText(in, row, first.reads.Fields))
					}
				}
			}
			return []engine.Phase{phase, {Source: reader, Loops: [][]int{{source}}, Worker: worker}}
		}
		(&outcome{bench: b, Run: pipeline.Run(b.Context(), b.config)}).succeeds()
		need(b.T, failure)
		b.equal("rows", lines, "1")
		b.holds("SELECT count(*) FROM u", "2")
	})
}

func TestAQueryThatWritesFails(t *testing.T) {
	on(t, serverKinds, func(b *bench) {
		b.exec("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)")
		query := "DELETE FROM t RETURNING id"
		if b.Driver == "mysql" {
			b.exec("CREATE PROCEDURE take() BEGIN DELETE FROM t; SELECT 1 AS id; END",
				"CREATE PROCEDURE take_later() BEGIN SELECT id FROM t; DELETE FROM t; END")
			b.read(spec.ReadTable{Fields: fields("id:int"), Query: "CALL take_later()"}).fails("sql action")
			query = "CALL take()"
		}
		b.read(spec.ReadTable{Fields: fields("id:int"), Query: query}).fails("sql action")
		b.holds("SELECT id FROM t", "1")
	})
}

func TestAMistypedNameInDoubleQuotesIsNoString(t *testing.T) {
	on(t, []string{"sqlite"}, func(b *bench) {
		b.exec(`CREATE TABLE t ("a ""b""" text)`, `INSERT INTO t VALUES ('"x"')`,
			`CREATE VIEW old AS SELECT "y" AS v FROM t`)
		read := func(query string) *outcome { return b.read(spec.ReadTable{Fields: fields("v"), Query: query}) }
		read(`SELECT "typo" AS v FROM t`).fails("no such column: typo")
		b.equal("rows", read(`SELECT "a ""b""" AS v /* " */ FROM t WHERE v = '"x"' -- it's "`).succeeds().rows, `"x"`)
		b.equal("view", read(`SELECT "v" FROM "old"`).succeeds().rows, "y")
		if b.execute(spec.SQL{Statements: []string{`DELETE FROM t WHERE "typo" <> 'a'`}}) == nil {
			b.Error("the statement did not fail")
		}
		b.holds("SELECT count(*) FROM t", "1")
	})
}
