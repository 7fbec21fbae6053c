package database_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
	"github.com/sluice-etl/sluice/runtime/database"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// moments is a run that reads t, lets another session add a row to u, and reads u.
type moments struct {
	// leaveEarly ends the first read before its rows, as a limit does.
	leaveEarly bool
	// write, if it has rows, comes between the reads. The second read sees it if after is set.
	write load
	after bool
	// writer, if not nil, gives the write a connection of its own.
	writer *fixture
}

// run returns the outcome, with the rows of the second read.
func (m moments) run(b *fixture) *outcome {
	b.exec("DELETE FROM u", "INSERT INTO u VALUES (1)")
	var failure error
	start, wait := b.meanwhile(func() { _, failure = b.Exec("INSERT INTO u VALUES (2)") })
	o := &outcome{fixture: b}
	steps := []spec.Step{{Name: "in"}, {Name: "out"}, {Name: "after"}}
	pipeline := engine.Pipeline{Pipeline: spec.Pipeline{Steps: steps}}
	pipeline.Build = func(run *engine.Run) []engine.Phase {
		connection := b.connect(run)
		first := load{reads: from("t", "id:int"), reading: func() {}}
		phases := []engine.Phase{first.readPhase(run, connection)}
		read := phases[0].Worker
		phases[0].Worker = func(block *engine.Block) func() {
			loop := read(block)
			if m.leaveEarly {
				block.ReadFrom(func() bool { return false })
			}
			return loop
		}
		if m.writer != nil {
			phases = append(phases, m.write.writePhase(run, m.writer.connect(run), o))
		} else if m.write.rows != nil {
			phases = append(phases, m.write.writePhase(run, connection, o))
		}
		options := from("u", "id:int")
		options.AfterWrites = m.after
		reader := database.NewReader(run, source, connection, options)
		var turnstile engine.Turnstile
		worker := func(block *engine.Block) func() {
			in, seen := reader.Attach(block), collect(block, &turnstile, &o.rows)
			return func() {
				for row := range block.Rows {
					*seen = append(*seen, rowText(in, row, options.Fields))
				}
			}
		}
		return append(phases, engine.Phase{Source: delayed{reader, start}, Loops: [][]int{{source}}, Worker: worker})
	}
	o.Run = pipeline.Run(b.Context(), b.config)
	start()
	wait()
	need(b.T, failure)
	b.holds("SELECT id FROM u WHERE id = 2", "2")
	return o
}

// delayed is a source with something to do before it starts.
type delayed struct {
	engine.Source
	before func()
}

func (d delayed) Start() error {
	d.before()
	return d.Source.Start()
}

func TestTheReadsOfAConnectionSeeOneMoment(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)", "CREATE TABLE u (id int)", "CREATE TABLE w (id int)")
		b.write(into("t", "id:int"), numbered(5000, strconv.Itoa)...).succeeds()
		adding := func(table string) load { return load{WriteTable: into(table, "id:int"), rows: []string{"9"}} }
		making := load{WriteTable: replacing(created(into("made", "id:int"))), rows: []string{"9"}}
		elsewhere := *b
		if b.Kind == "sqlite" {
			elsewhere.Database = &dbtest.Database{Driver: "sqlite", URL: filepath.Join(b.TempDir(), "other.db")}
		}
		cases := map[string]moments{
			"only reads":             {},
			"left early":             {leaveEarly: true},
			"written":                {write: adding("w")},
			"written by another":     {write: adding("w"), writer: b},
			"another database":       {write: making, writer: &elsewhere},
			"after a new table":      {write: making, after: true},
			"after a replaced table": {write: replace("w", "9"), after: true},
		}
		for name, m := range cases {
			b.exec("DROP TABLE IF EXISTS made")
			b.equal(name, m.run(b).succeeds().rows, "1")
		}
		b.equal("own rows", moments{write: adding("u"), after: true}.run(b).succeeds().rows, "1", "9")

		split := load{WriteTable: created(into("n_"+spec.Hole, "id")), rows: []string{"9"}}
		split.Split.Field = "id"
		if b.Driver == "mysql" {
			moments{write: split, after: true}.run(b).fails("only")
			split.Only = []string{"9"}
		}
		b.equal("tables that rows name", moments{write: split, after: true}.run(b).succeeds().rows, "1")

		if b.Kind == "sqlite" { // here the other writer need not wait for a reader
			b.exec("PRAGMA journal_mode = wal")
			for name, m := range cases {
				b.equal("wal, "+name, m.run(b).succeeds().rows, "1")
			}
		}
	})
}

func TestAQueryThatWritesFails(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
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
