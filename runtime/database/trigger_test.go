package database_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
)

func (o *outcome) warns(words string) *outcome {
	o.Helper()
	if !strings.Contains(strings.Join(o.Warnings, "\n"), words) {
		o.Errorf("the warnings are %q, and lack %q", o.Warnings, words)
	}
	return o
}

// skipping spells the body of a trigger that drops the rows of a condition. MySQL's cannot.
func (b *fixture) skipping(condition string) string {
	if b.Kind == "sqlite" {
		return "SELECT RAISE(IGNORE) WHERE " + condition
	}
	return "IF " + condition + " THEN RETURN NULL; END IF"
}

func TestRowsThatATriggerDropsAreNotWritten(t *testing.T) {
	on(t, []string{"sqlite", "postgres"}, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE audit (id int)")
		b.trigger("evens", "BEFORE INSERT", "t", b.skipping("new.id % 2 = 0"))
		b.trigger("notes", "AFTER INSERT", "t", "INSERT INTO audit VALUES (new.id)")
		b.write(into("t", "id:int"), "1", "2", "3", "4").succeeds().rejected("2 ignored",
			"4 ignored").warns("a trigger dropped 2 rows, of 4")

		options := lenient(into("t", "id:int"))
		options.Mode, options.Keys = spec.Upsert, []int{0}
		b.write(options, "1", "2").succeeds().rejected("2 ignored")

		l := replace("t", "2", "4")
		b.run(l).fails("no row to replace", "allow_empty")
		b.holds("SELECT id FROM t ORDER BY id", "1", "3")
		l.AllowEmpty = true
		b.run(l).succeeds()
		b.holds("SELECT id FROM t")
	})
}

func TestRowsThatATriggerRoutesAreWritten(t *testing.T) {
	on(t, []string{"sqlite", "postgres"}, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)", "CREATE TABLE high (id int PRIMARY KEY)")
		b.trigger("routes", "BEFORE INSERT", "t",
			"INSERT INTO high SELECT new.id WHERE new.id > 2; "+b.skipping("new.id <> 1"))
		b.config.RowSetSize = 20
		b.write(lenient(into("t", "id:int")),
			append(numbered(100, strconv.Itoa), "3")...).succeeds().rejected("2 ignored", "101 23505")
		b.holds("SELECT count(*) FROM t UNION ALL SELECT count(*) FROM high", "1", "98")
		b.run(replace("t", "101")).fails("has kept none of the rows", "allow_empty")
	})
}

func TestATriggersErrorRejectsItsRow(t *testing.T) {
	onEach(t, func(b *fixture) {
		body, code := "SELECT RAISE(ABORT, 'no two') WHERE new.id = 2", "23000"
		switch b.Driver {
		case "postgres":
			body, code = "IF new.id = 2 THEN RAISE EXCEPTION 'no two'; END IF", "P0001"
		case "mysql":
			body, code = "IF new.id = 2 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no two'; END IF", "45000"
		}
		b.exec("CREATE TABLE t (id int)")
		b.trigger("checks", "BEFORE INSERT", "t", body)
		b.write(into("t", "id:int"), "1", "2", "3").fails("line 2", "no two")
		b.write(lenient(into("t", "id:int")), "1", "2", "3").succeeds().rejected("2 " + code)
		b.holds("SELECT id FROM t ORDER BY id", "1", "3")
	})
}

func TestSQLiteTriggersKeepTheirConflictClauses(t *testing.T) {
	on(t, []string{"sqlite"}, func(b *fixture) {
		for i, clause := range []string{"", "ON CONFLICT REPLACE", "ON CONFLICT IGNORE"} {
			for j, when := range []string{"BEFORE", "AFTER"} {
				table := fmt.Sprint("t", i, "_", j)
				b.exec("CREATE TABLE "+table+" (id int UNIQUE "+clause+", kind text)",
					"CREATE TABLE kinds_of_"+table+" (kind text PRIMARY KEY)")
				b.trigger("on_"+table, when+" INSERT", table,
					"INSERT OR IGNORE INTO kinds_of_"+table+" VALUES (new.kind)")
				b.write(lenient(into(table, "id:int kind")), "1|a", "2|b", "3|a", "2|a").succeeds().rejected("4 23505")
				b.holds("SELECT * FROM "+table+" ORDER BY id", "1|a", "2|b", "3|a")
			}
		}
	})
}

func TestReplaceKeepsAnIndexOfFullTextInStep(t *testing.T) {
	on(t, []string{"sqlite"}, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)", "CREATE VIRTUAL TABLE words USING fts5(id)")
		b.trigger("adds", "AFTER INSERT", "t", "INSERT INTO words VALUES (new.id)")
		b.trigger("removes", "AFTER DELETE", "t", "DELETE FROM words WHERE id = old.id")
		b.run(replace("t", "1")).succeeds()
		b.run(replace("t", "2")).succeeds()
		b.holds("SELECT id FROM words", "2")
	})
}
