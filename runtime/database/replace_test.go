package database_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

var mysqlKinds = []string{"mariadb", "mysql"}

func replace(table string, rows ...string) load {
	return load{WriteTable: replacing(into(table, "id:int")), rows: rows}
}

func (b *fixture) run(l load, later ...load) *outcome {
	for step := &l; len(later) > 0; step, later = step.then, later[1:] {
		step.then = &later[0]
	}
	return b.load(b.Context(), l)
}

func (b *fixture) makeChild(name, parent, action string) {
	b.Helper()
	b.exec(fmt.Sprintf("CREATE TABLE %s (id int UNIQUE, FOREIGN KEY (id) REFERENCES %s (id) ON DELETE %s)", name,
		parent, action),
		"INSERT INTO "+name+" VALUES (1)")
}

// trigger makes a trigger for each row, of a body that every server understands.
func (b *fixture) trigger(name, when, table, body string) {
	b.Helper()
	head := fmt.Sprintf("CREATE TRIGGER %s %s ON %s FOR EACH ROW ", name, when, table)
	if b.Kind == "postgres" {
		b.exec("CREATE FUNCTION "+name+"() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "+body+
			"; RETURN coalesce(new, old); END $$",
			head+"EXECUTE FUNCTION "+name+"()")
	} else {
		b.exec(head + "BEGIN " + body + "; END")
	}
}

func TestReplaceReachesOnlyIntoTablesThatAreReplacedLater(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
		b.makeChild("child", "t", "CASCADE")
		b.makeChild("grandchild", "child", "SET NULL")
		b.run(replace("t", "2")).fails("would also change table child")
		b.run(replace("t", "2"), replace("child", "2")).fails("would also change table grandchild")
		b.holds("SELECT id FROM t UNION ALL SELECT id FROM child UNION ALL SELECT id FROM grandchild", "1", "1", "1")
		b.run(replace("t", "2"), replace("child", "2"), replace("grandchild", "2")).succeeds()
		b.holds("SELECT id FROM t UNION ALL SELECT id FROM child UNION ALL SELECT id FROM grandchild", "2", "2", "2")

		b.exec("CREATE TABLE tree (id int PRIMARY KEY, boss int, "+
			"FOREIGN KEY (boss) REFERENCES tree (id) ON DELETE CASCADE)",
			"INSERT INTO tree VALUES (1, NULL), (2, 1), (3, 2)")
		b.run(replace("tree", "4")).succeeds()
	})
}

func TestReplaceWatchesWhatTriggersDelete(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)", "CREATE TABLE audit (id int)", "INSERT INTO t VALUES (1)")
		b.trigger("notes", "AFTER DELETE", "t", "INSERT INTO audit VALUES (old.id)")
		b.run(replace("t", "2")).succeeds()
		b.trigger("clears", "BEFORE DELETE", "t", "DELETE FROM audit")
		b.run(replace("t", "3")).fails("would also change")
		b.holds("SELECT id FROM t UNION ALL SELECT id FROM audit", "2", "1")
	})
}

func TestReplaceThroughAView(t *testing.T) {
	onEach(t, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (10)",
			"CREATE VIEW v AS SELECT * FROM t WHERE id < 10")
		if b.Kind == "sqlite" {
			b.trigger("adds", "INSTEAD OF INSERT", "v", "INSERT INTO t VALUES (new.id)")
			b.trigger("removes", "INSTEAD OF DELETE", "v", "DELETE FROM t WHERE id = old.id")
		}
		b.run(replace("v", "1", "2")).succeeds().rejected()
		b.run(replace("v", "11")).fails("has kept none of the rows")
		b.makeChild("child", "t", "CASCADE")
		b.run(replace("v", "3")).fails("would also change table child")
		b.holds("SELECT id FROM t ORDER BY id", "1", "2", "10")
	})
}

func TestReplaceOfPartitionsAndHeirs(t *testing.T) {
	on(t, []string{"postgres"}, func(b *fixture) {
		b.exec("CREATE TABLE whole (id int PRIMARY KEY) PARTITION BY RANGE (id)",
			"CREATE TABLE part PARTITION OF whole FOR VALUES FROM (0) TO (10)", "INSERT INTO whole VALUES (1)")
		b.run(replace("whole", "1")).succeeds()
		for replaced, referred := range map[string]string{"part": "whole", "whole": "part"} {
			b.makeChild("child", referred, "CASCADE")
			b.run(replace(replaced, "2")).fails("would also change table child")
			b.holds("SELECT id FROM child", "1")
			b.run(replace(replaced, "1"), replace("child", "1")).succeeds()
			b.exec("DROP TABLE child")
		}

		b.exec("CREATE TABLE t (id int)", "CREATE TABLE heir () INHERITS (t)", "INSERT INTO heir VALUES (1)")
		b.run(replace("t", "2")).fails("would also change table heir")
		b.run(replace("t", "2"), replace("heir", "3")).succeeds()
		b.holds("SELECT id FROM t ORDER BY id", "2", "3")
	})
}

func TestATableOfTheSameNameElsewhereIsAnother(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		other := b.Schema + "_other"
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)", "CREATE SCHEMA "+other,
			"CREATE TABLE "+other+".child (id int)")
		b.makeChild("child", "t", "CASCADE")
		b.run(replace("t", "2"), replace(other+".child", "2")).fails("would also change table child")
		b.holds("SELECT id FROM child", "1")
	})
}

func TestReplaceByAnAccountThatCannotSeeTheChild(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
		limited := b.as("INSERT, DELETE ON t")
		limited.run(replace("t", "1")).succeeds()
		for _, action := range []string{"CASCADE", "SET NULL"} {
			b.makeChild("child", "t", action)
			limited.run(replace("t", "2")).fails("would also change")
			b.holds("SELECT id FROM child", "1")
			b.exec("DROP TABLE child")
		}
		if b.Driver == "mysql" {
			b.exec("CREATE SCHEMA " + b.Schema + "_other")
			b.makeChild(b.Schema+"_other.child", b.Schema+".t", "CASCADE")
			b.as("ALL ON " + b.Schema + ".*").run(replace("t", "2")).fails("would also change")
		}
	})
}

func TestReplaceThatCannotDeleteFails(t *testing.T) {
	on(t, []string{"postgres", "sqlite"}, func(b *fixture) {
		b.exec("CREATE TABLE kept (id int)", "INSERT INTO kept VALUES (1)")
		b.trigger("keeps", "BEFORE DELETE", "kept",
			map[string]string{"postgres": "RETURN NULL", "sqlite": "SELECT RAISE(IGNORE)"}[b.Kind])
		b.run(replace("kept", "2")).fails("kept some of its rows")
		if b.Kind == "sqlite" {
			return
		}
		b.exec("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1), (10)", "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
			"CREATE POLICY adds ON t FOR INSERT WITH CHECK (true)")
		limited := b.as("ALL ON t")
		limited.run(replace("t", "2")).fails("no policy that lets this account delete")
		b.exec("CREATE POLICY sees ON t FOR SELECT USING (id < 10)",
			"CREATE POLICY removes ON t FOR DELETE USING (id < 0)")
		limited.run(replace("t", "2")).fails("kept some of its rows")
		b.exec("ALTER POLICY removes ON t USING (id < 10)")
		limited.run(replace("t", "2")).succeeds()
		b.holds("SELECT id FROM t ORDER BY id", "2", "10")
	})
}

func TestAViewOfATableThatCannotRollBackIsRefused(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		engines := map[string][]string{"mysql": {"MyISAM"}, "mariadb": {"MyISAM", "Aria"}}[b.Kind]
		for _, engine := range append(engines, "InnoDB") {
			b.exec("DROP TABLE IF EXISTS t", "CREATE TABLE t (id int) ENGINE = "+engine, "INSERT INTO t VALUES (1)",
				"CREATE OR REPLACE VIEW inner_view AS SELECT * FROM t",
				"CREATE OR REPLACE VIEW v AS SELECT * FROM inner_view")
			limited := b.as("SELECT, INSERT, DELETE ON v")
			if engine == "InnoDB" {
				limited.run(replace("v", "2")).succeeds()
				continue
			}
			b.run(replace("v", "2")).fails(engine + ", cannot roll back")
			limited.run(replace("v", "2")).fails("cannot roll back")
			b.holds("SELECT id FROM t", "1")
		}
	})
}

func TestARejectedRowLeavesNoTable(t *testing.T) {
	onEach(t, func(b *fixture) {
		options := created(lenient(into("t_"+spec.Hole, "id:int day:date")))
		options.Split, options.Keys = spec.Split{Field: "day", Per: spec.Monthly}, []int{0}
		missing := func(table string) {
			b.Helper()
			if _, err := b.Lines("SELECT * FROM " + table); err == nil {
				b.Errorf("there is a table %s", table)
			}
		}
		b.config.RowSetSize = 1
		for i, commitSize := range []string{"", "1"} {
			options.CommitSize = commitSize
			year := strconv.Itoa(2026 + i)
			b.write(options, "NULL|"+year+"-01-01", "NULL|"+year+"-02-01",
				"1|"+year+"-02-01").succeeds().rejected("1 REQUIRED", "2 REQUIRED")
			missing("t_" + year + "01")
			b.holds("SELECT id FROM t_"+year+"02", "1")
		}
		b.run(load{WriteTable: created(into("failed", "id:int")), rows: []string{"1"}, abortAt: 1,
			abort: spec.AbortFail}).fails("aborted")
		missing("failed")
	})
}

// With this option, the server does as those before 9.6 do.
func TestReplaceWhereMySQLDoesNotCountTheWorkOfForeignKeys(t *testing.T) {
	t.Parallel()
	server, err := dbtest.Start("mysql", "--innodb-native-foreign-keys=on", "--innodb-flush-log-at-trx-commit=0")
	need(t, err)
	defer server.Stop()
	db, err := server.NewDatabase()
	need(t, err)
	defer db.Close()
	b := &fixture{T: t, Database: db}
	b.exec("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE keyless (id int)", "INSERT INTO t VALUES (1)")
	b.as("INSERT, DELETE ON keyless").run(replace("keyless", "1")).succeeds()
	seeing, owner := b.as("INSERT, DELETE ON t", "REFERENCES ON *.*"), b.as("ALL ON "+b.Schema+".*")
	seeing.run(replace("t", "1")).succeeds()
	owner.run(replace("t", "1")).succeeds()

	b.exec("CREATE SCHEMA other")
	for _, action := range []string{"CASCADE", "SET NULL"} {
		b.makeChild("other.child", b.Schema+".t", action)
		for _, blind := range []*fixture{owner, b.as("INSERT, DELETE ON t")} {
			blind.run(replace("t", "2")).fails("cannot see all the tables", "GRANT REFERENCES ON *.*")
		}
		seeing.run(replace("t", "2")).fails("would also change table other.child")
		b.holds("SELECT id FROM other.child", "1")
		b.exec("DROP TABLE other.child")
	}
}

func TestReplaceOfATableWithTriggersAndAChildElsewhere(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		child := b.Schema + "_other.child"
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)", "CREATE SCHEMA "+b.Schema+"_other")
		b.trigger("idles", "AFTER DELETE", "t", "DO 0")
		b.as("ALL ON "+b.Schema+".*", "REFERENCES ON *.*").run(replace("t", "1")).succeeds()
		b.makeChild(child, b.Schema+".t", "CASCADE")
		b.as("ALL ON " + b.Schema + ".*").run(replace("t", "2")).fails("cannot see")
		b.holds("SELECT id FROM "+child, "1")
	})
}
