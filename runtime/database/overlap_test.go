package database_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// meanwhile returns a function that starts some other work once, and goes on when that has ended or waits for a lock;
// and one that waits for its end.
func (b *fixture) meanwhile(work func()) (start, wait func()) {
	done := make(chan struct{})
	start = sync.OnceFunc(func() {
		go func() {
			defer close(done)
			work()
		}()
		for !b.someoneWaits() {
			select {
			case <-done:
				return
			case <-time.After(150 * time.Millisecond): // InnoDB shows nothing new to one who asks more often
			}
		}
	})
	return start, func() { <-done }
}

func (b *fixture) someoneWaits() bool {
	if b.Kind == "sqlite" { // a writer always does
		time.Sleep(100 * time.Millisecond)
		return true
	}
	query := map[string]string{
		"postgres": "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
		"mysql": `SELECT 1 FROM information_schema.processlist LEFT
			JOIN information_schema.innodb_trx ON id = trx_mysql_thread_id
			WHERE db = database() AND (state = 'User lock' OR trx_state = 'LOCK WAIT')`,
	}
	waiting, err := b.Lines(query[b.Driver])
	if err != nil {
		b.Error(err)
	}
	return waiting != nil || err != nil
}

// at returns the load with something to do once a row has gone to the table.
func (l load) at(line int64, do func()) load {
	l.passing = func(passed int64) {
		if passed == line {
			do()
		}
	}
	return l
}

func TestTwoReplacesLeaveTheRowsOfOne(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)")
		if b.Kind == "postgres" {
			b.exec("ALTER DATABASE " + b.Schema + " SET default_transaction_isolation = 'repeatable read'")
		}
		b.config.RowSetSize = 1
		for range 2 { // of an empty table, and of a full one
			var second *outcome
			start, wait := b.meanwhile(func() { second = b.run(replace("t", "3", "4")) })
			b.run(replace("t", "1", "2").at(1, start)).succeeds()
			wait()
			second.succeeds()
			b.holds("SELECT id FROM t ORDER BY id", "3", "4")
		}
	})
}

func TestARowCommittedWhileATableIsReadAndReplacedIsKept(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "CREATE VIEW v AS SELECT id FROM t")
		for _, apart := range []bool{false, true} {
			b.exec("DELETE FROM t", "INSERT INTO t VALUES (1)")
			var err error
			l := replace("t", "1")
			l.reads, l.apart = from("v", "id:int"), apart
			start, wait := b.meanwhile(func() { _, err = b.Exec("INSERT INTO t VALUES (2)") })
			l.reading = start
			o := b.run(l)
			wait()
			need(b.T, err)
			if b.Driver == "mysql" {
				o.fails("another session has added rows")
			} else {
				o.succeeds()
			}
			b.holds("SELECT id FROM t ORDER BY id", "1", "2")
		}
	})
}

func TestAReplaceBesideAnotherWriter(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, who varchar(9))")
		b.config.RowSetSize, b.config.Threads = 1, 1
		// The other's key is a new one, or one that the run has yet to write.
		for key, serial := range map[int][]string{9: {"1|run 2|run 9|other"},
			2: {"1|run 2|run", "failed 0|old 2|other"}} {
			b.exec("DELETE FROM t", "INSERT INTO t VALUES (0, 'old')")
			start, wait := b.meanwhile(func() { _, _ = b.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, 'other')", key)) })
			l := load{WriteTable: replacing(lenient(into("t", "id:int who"))), rows: []string{"1|run", "2|run"}}
			o := b.run(l.at(1, start))
			wait()
			got, err := b.Lines("SELECT * FROM t ORDER BY id")
			need(b.T, err)
			if o.Status == report.Failed {
				got = append([]string{"failed"}, got...)
			}
			if !slices.Contains(serial, strings.Join(got, " ")) {
				b.Errorf("got %q, want one of %q", got, serial)
			}
		}
	})
}

func upsert(who string, keys ...int) load {
	l := load{WriteTable: lenient(into("t", "id:int who"))}
	l.Mode, l.Keys = spec.Upsert, []int{0}
	for _, key := range keys {
		l.rows = append(l.rows, strconv.Itoa(key)+"|"+who)
	}
	return l
}

func TestTwoUpsertsLeaveTheRowsOfOne(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, who varchar(9))")
		b.config.RowSetSize, b.config.Threads = 1, 1
		for _, order := range [][]int{{1, 2}, {2, 1}} { // the second is a deadlock
			var second *outcome
			start, wait := b.meanwhile(func() { second = b.run(upsert("second", order...)) })
			first := b.run(upsert("first", 1, 2).at(1, start)).rejected()
			wait()
			last := "second"
			if second.rejected().Status == report.Failed {
				first.succeeds()
				last = "first"
			}
			b.holds("SELECT who FROM t", last, last)
		}
	})
}

func TestAnUpsertOfWhatWasReadLosesNoUpdate(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, who varchar(20))", "INSERT INTO t VALUES (1, 'old')",
			"CREATE VIEW v AS SELECT * FROM t")
		for _, read := range []spec.ReadTable{
			{Fields: fields("who"), Query: "SELECT who FROM t"},
			{Fields: fields("who"), Query: "SELECT id, who FROM v"},
			from("v", "who"),
		} {
			var err error
			l := upsert("run", 1)
			start, wait := b.meanwhile(func() { _, err = b.Exec("UPDATE t SET who = who || ' other'") })
			l.reads, l.reading = read, start
			b.run(l).succeeds()
			wait()
			need(b.T, err)
			b.holds("SELECT who FROM t", "run other")
		}
	})
}

func TestAnUpsertOfWhatWasNotReadLocksNothingAhead(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, who varchar(20))", "INSERT INTO t VALUES (1, 'old')",
			"CREATE TABLE other (id int, day date)", "INSERT INTO other VALUES (1, NULL)")
		l := upsert("run", 1)
		l.reads = spec.ReadTable{Fields: fields("id"), Query: "SELECT o.id, extract(year FROM o.day) FROM other o"}
		start, wait := b.meanwhile(func() { _, _ = b.Exec("UPDATE t SET who = 'other'") })
		l.reading = start
		b.run(l).succeeds()
		wait()
		b.holds("SELECT who FROM t", "run")
	})
}

func TestAReplaceThatCommitsAsItGoesSeesOthersRows(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)")
		b.config.RowSetSize, b.config.Threads = 1, 1
		l := replace("t", "1", "2", "3")
		l.CommitSize = "1"
		b.run(l).succeeds()
		start, wait := b.meanwhile(func() { _, _ = b.Exec("INSERT INTO t VALUES (9)") })
		b.run(l.at(2, start)).fails("another session has written it")
		wait()
	})
}

func TestATableIsLockedAheadByAnAccountThatCannotReadIt(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)", "CREATE VIEW v AS SELECT id FROM t")
		l := replace("t", "2")
		l.reads, l.reading = from("v", "id:int"), func() {}
		b.as("INSERT, DELETE ON t", "SELECT ON v").run(l).succeeds()
		b.holds("SELECT id FROM t", "2")
	})
}

func TestAnUpsertLosesNoUpdateHoweverItsTableWasRead(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		check := func(l load, table, query string) {
			var err error
			start, wait := b.meanwhile(func() { _, err = b.Exec("UPDATE " + table + " SET who = who || ' other'") })
			l.reads, l.reading = spec.ReadTable{Fields: fields("who"), Query: query}, start
			b.run(l).succeeds()
			wait()
			need(b.T, err)
			b.holds("SELECT who FROM "+table+" -- after "+query, "run other")
		}
		const columns = " (id int PRIMARY KEY, who varchar(20))"
		b.exec("CREATE TABLE t"+columns, "INSERT INTO t VALUES (1, 'old')",
			"CREATE TABLE n_1"+columns, "INSERT INTO n_1 VALUES (1, 'old')")
		b.exec("CREATE FUNCTION who_is(n int) RETURNS varchar(20) " + map[string]string{
			"mysql":    "READS SQL DATA RETURN (SELECT who FROM t WHERE id = n)",
			"postgres": "LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT who FROM t WHERE id = n); END'",
		}[b.Driver])
		check(upsert("run", 1), "t", "SELECT who_is(1) AS who")

		split := upsert("run", 1)
		split.Table, split.Split.Field = "n_"+spec.Hole, "id"
		check(split, "n_1", "SELECT who FROM n_1")
		if b.Kind != "postgres" {
			return
		}
		b.exec("CREATE TABLE whole"+columns+" PARTITION BY RANGE (id)",
			"ALTER TABLE whole ATTACH PARTITION t FOR VALUES FROM (0) TO (9)")
		check(upsert("run", 1), "t", "SELECT who FROM Whole")
		parent := upsert("run", 1)
		parent.Table = "whole"
		check(parent, "t", "SELECT who FROM t")
	})
}

func TestAnUpsertOverwritesNoRowThatCameAfterTheRead(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, who varchar(20))", "INSERT INTO t VALUES (1, 'old')")
		var err error
		l := upsert("run", 2)
		start, wait := b.meanwhile(func() { _, err = b.Exec("INSERT INTO t VALUES (2, 'other')") })
		l.reads, l.reading = from("t", "who"), start
		b.run(l).succeeds()
		wait()
		if err == nil {
			b.Error("both have written the row")
		}
	})
}
