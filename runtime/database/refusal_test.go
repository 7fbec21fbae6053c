package database_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var serverKinds = dbtest.ServerKinds

func TestADuplicateKeyIsRejected(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, n int)")
		rows := []string{"1|1", "2|2", "2|3", "3|4", "3|5"}
		b.write(into("t", "id:int n:int"), rows...).fails("rows, line 3: the row is refused by table t", "[23505]",
			"on_error")
		b.holds("SELECT * FROM t")
		b.write(lenient(into("t", "id:int n:int")), rows...).succeeds().rejected("3 23505", "5 23505")
		b.holds("SELECT * FROM t ORDER BY id", "1|1", "2|2", "3|4")
	})
}

// troubled returns rows of which some break each kind of constraint, and what one row at a time would make of them.
func troubled(n, oneIn int) (rows, kept, rejects []string) {
	random, taken := rand.New(rand.NewPCG(uint64(n), uint64(oneIn))), map[int]bool{0: true}
	for line := 1; line <= n; line++ {
		id, amount, parent, late, code := line, "1", 1, 1, ""
		switch random.IntN(6 * oneIn) {
		case 0, 1:
			if id = max(line-random.IntN(20), 0); taken[id] {
				code = "23505"
			}
		case 2:
			amount, code = "-1", "23514"
		case 3:
			amount, code = "NULL", "23502"
		case 4:
			parent, code = 2, "23503"
		case 5:
			late, code = 2, "23503"
		}
		rows = append(rows, fmt.Sprintf("%d|%s|%d|%d|%d", id, amount, parent, late, line))
		if code == "" {
			taken[id], kept = true, append(kept, strconv.Itoa(line))
		} else {
			rejects = append(rejects, fmt.Sprint(line, " ", code))
		}
	}
	return rows, kept, rejects
}

const troubledFields = "id:int amount:int parent:int late:int line:int"

func (b *fixture) makeTroubledTable() {
	deferred := " DEFERRABLE INITIALLY DEFERRED"
	if b.Driver == "mysql" {
		deferred = ""
	}
	b.exec("CREATE TABLE parents (id int PRIMARY KEY)", "INSERT INTO parents VALUES (1)",
		`CREATE TABLE t (id int PRIMARY KEY, amount int NOT NULL CHECK (amount > 0), parent int, late int, line int,
			FOREIGN KEY (parent) REFERENCES parents (id), FOREIGN KEY (late) REFERENCES parents (id)`+deferred+")",
		"INSERT INTO t VALUES (0, 1, 1, 1, 0)")
}

func TestExactlyTheOffendingRowsAreRejected(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.makeTroubledTable()
		for _, oneIn := range []int{1, 3, 50} {
			rows, kept, rejects := troubled(100+10*oneIn, oneIn)
			for _, size := range []struct {
				block int
				batch string
			}{{1000, ""}, {64, "7"}, {3, "1"}} {
				b.config.RowSetSize = size.block
				options := lenient(into("t", troubledFields))
				options.BatchSize = size.batch
				b.write(options, rows...).succeeds().rejected(rejects...)
				b.holds("SELECT line FROM t WHERE id > 0 ORDER BY line", kept...)
				b.exec("DELETE FROM t WHERE id > 0")
			}
		}
	})
}

func TestIgnoredRowsAreCountedAndFewAreLogged(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.makeTroubledTable()
		b.config.RowSetSize = 50
		rows, kept, rejects := troubled(600, 4)
		options := into("t", troubledFields)
		options.Refused = spec.RefusedIgnored
		o := b.write(options, rows...).succeeds()
		for i, reject := range rejects {
			rejects[i] = strings.Fields(reject)[0] + " ignored"
		}
		o.rejected(rejects...)
		if total := fmt.Sprintf("ignored %d rows", len(rejects)); len(o.Warnings) != 21 ||
			!strings.Contains(o.Warnings[20], total) {
			b.Errorf("want 20 warnings and then %q, got %q", total, o.Warnings)
		}
		if again := b.write(options, rows...).succeeds(); len(again.rejects) != len(rows) {
			b.Errorf("a second load ignored %d of %d rows", len(again.rejects), len(rows))
		}
		b.holds("SELECT line FROM t WHERE id > 0 ORDER BY line", kept...)
	})
}

func TestWithoutOnErrorADeferredConstraintWaitsForTheCommit(t *testing.T) {
	on(t, []string{"sqlite", "postgres"}, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t (id) DEFERRABLE INITIALLY DEFERRED)")
		b.config.RowSetSize = 1
		b.write(into("t", "id:int boss:int"), "1|2", "2|3").fails("cannot commit")
		b.holds("SELECT * FROM t")
		b.write(into("t", "id:int boss:int"), "1|2", "2|NULL").succeeds()
		b.holds("SELECT * FROM t ORDER BY id", "1|2", "2|NULL")
	})
}

func TestARowMustFollowItsParentInTheSameTable(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES t (id))")
		b.write(lenient(into("t", "id:int boss:int")), "1|2", "2|NULL", "3|2").succeeds().rejected("1 23503")
	})
}

func TestUpsert(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, mail varchar(9) UNIQUE, kept int)",
			"INSERT INTO t VALUES (1, 'a', 7), (2, 'b', 8)")
		options := lenient(into("t", "id:int mail"))
		options.Mode, options.Keys = spec.Upsert, []int{0}
		b.write(options, "1|c", "3|d", "3|e", "4|b", "NULL|f", "5|a").succeeds().rejected("4 23505", "5 REQUIRED")
		b.holds("SELECT * FROM t ORDER BY id", "1|c|7", "2|b|8", "3|e|NULL", "5|a|NULL")

		options.Fields = options.Fields[:1]
		b.write(options, "1", "6").succeeds().rejected()
		b.holds("SELECT count(*), count(mail) FROM t", "5|4")
	})
}

func TestANullKeyOfACreatedTableIsRejected(t *testing.T) {
	onEach(t, func(b *fixture) {
		options := lenient(into("t", "id:int n:int"))
		options.Create, options.Keys = true, []int{0}
		b.write(options, "1|1", "NULL|2").succeeds().rejected("2 REQUIRED")
		b.write(options, "NULL|3", "4|4").succeeds().rejected("1 REQUIRED")
		b.holds("SELECT * FROM t ORDER BY id", "1|1", "4|4")
	})
}

func TestSQLiteKeepsItsConflictClausesAndTriggersInCheck(t *testing.T) {
	on(t, []string{"sqlite"}, func(b *fixture) {
		b.exec("CREATE TABLE t (id int UNIQUE ON CONFLICT REPLACE)",
			"CREATE TRIGGER half AFTER INSERT ON t WHEN new.id = 8 BEGIN SELECT RAISE(FAIL, 'eight'); END",
			"CREATE TRIGGER whole AFTER INSERT ON t WHEN new.id = 9 BEGIN SELECT RAISE(ROLLBACK, 'nine'); END")
		b.write(lenient(into("t", "id:int")), "1", "9", "2").fails("rolled back", "nine").rejected()
		b.holds("SELECT * FROM t")
		b.write(lenient(into("t", "id:int")), "1", "1", "8", "2").succeeds().rejected("2 23505", "3 23000")
		b.holds("SELECT * FROM t", "1", "2")
	})
}

func TestAnErrorThatIsNotTheRowsFaultRejectsNothing(t *testing.T) {
	on(t, []string{"postgres"}, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)",
			"CREATE FUNCTION broken() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO gone VALUES (1); "+
				"RETURN new; END'",
			"CREATE TRIGGER broken BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION broken()")
		b.write(lenient(into("t", "id:int")), "1", "2").fails("cannot write to table t", "42P01").rejected()
	})
}

func TestViewsSchemasAndPartitions(t *testing.T) {
	on(t, []string{"postgres"}, func(b *fixture) {
		b.exec("CREATE SCHEMA s",
			"CREATE TABLE s.t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY) PARTITION BY RANGE (id)",
			"CREATE TABLE s.low PARTITION OF s.t FOR VALUES FROM (0) TO (10)",
			"CREATE VIEW v AS SELECT * FROM s.t WHERE id < 5 WITH CHECK OPTION")
		b.write(lenient(into("s.t", "id:int")), "1", "10", "1").succeeds().rejected("2 23514", "3 23505")
		b.write(lenient(into("v", "id:int")), "2", "7").succeeds().rejected("2 44000")
		b.holds("SELECT * FROM s.t ORDER BY id", "1", "2")
	})
}

func TestCopiesKeepTheFirstOfTwoRows(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		b.makeTroubledTable()
		b.config.RowSetSize = 10
		rows, kept, rejects := troubled(400, 3)
		l := load{WriteTable: lenient(into("t", troubledFields)), rows: rows, copies: "3"}
		l.CommitSize = "100"
		b.load(b.Context(), l).succeeds().rejected(rejects...)
		b.holds("SELECT line FROM t WHERE id > 0 ORDER BY line", kept...)
	})
}

func TestCopiesGiveWayWhenTheyHoldEachOtherUp(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, line int)")
		b.config.RowSetSize = 2000
		// The second block starts with the keys that the first ends with.
		rows := numbered(4000, func(i int) string { return fmt.Sprint(min(i, 4001-i), "|", i) })
		l := load{WriteTable: into("t", "id:int line:int"), rows: rows, copies: "2"}
		l.CommitSize, l.BatchSize, l.Refused = "1000", "10", spec.RefusedIgnored
		b.load(b.Context(), l).succeeds()
		b.holds("SELECT count(*), max(line) FROM t", "2000|2000")
	})
}
