package database_test

import (
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestAResultIsWholeOrFails(t *testing.T) {
	on(t, mysqlKinds, func(b *bench) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)")
		query := func(sql string) *outcome { return b.read(spec.ReadTable{Fields: fields("n:int"), Query: sql}) }
		const joined = "SELECT length(group_concat(repeat('x', 1000000))) AS n FROM t"
		b.equal("GROUP_CONCAT", query(joined).succeeds().rows, "3000002")

		const huge = "SELECT length(repeat('x', id * 2000000000)) AS n FROM t"
		query(huge).fails("max_allowed_packet")
		if b.execute(spec.SQL{Statements: []string{"SET @n = length(repeat('x', 2000000000))"}}) == nil {
			b.Error("a statement has gone on with a null for a value over the limit")
		}

		const days = "WITH RECURSIVE d(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM d " +
			"WHERE i < 3650) SELECT count(*) AS n FROM d"
		limit := map[bool]string{true: "max_recursive_iterations",
			false: "cte_max_recursion_depth"}[b.Kind == "mariadb"]
		query(days).fails(limit)
		b.URL += "?sql_select_limit=2&" + limit + "=5000"
		b.equal("recursion", query(days).succeeds().rows, "3650")
		b.equal("table", b.read(from("t", "id:int")).succeeds().rows, "1", "2", "3")
	})
}

func TestStatementsBehindADefinitionShareATransaction(t *testing.T) {
	on(t, mysqlKinds, func(b *bench) {
		b.exec("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)")
		refill := func(source string) error {
			return b.execute(spec.SQL{DefinitionsCommit: true, Statements: []string{
				"CREATE TABLE IF NOT EXISTS t (id int)", "DELETE FROM t", "INSERT INTO t " + source,
			}})
		}
		if refill("SELECT id FROM missing") == nil {
			b.Error("the statements did not fail")
		}
		b.holds("SELECT id FROM t", "1")
		need(b.T, refill("VALUES (2)"))
		b.holds("SELECT id FROM t", "2")
	})
}

func TestStatementsCommitThoughTheServerWouldNot(t *testing.T) {
	on(t, mysqlKinds, func(b *bench) {
		b.exec("CREATE TABLE t (id int)")
		b.URL += "?autocommit=0"
		need(b.T, b.execute(spec.SQL{AutoCommit: true, Statements: []string{"INSERT INTO t VALUES (1)"}}))
		b.holds("SELECT id FROM t", "1")
	})
}

func TestANullDoesNotBecomeThePresentTime(t *testing.T) {
	on(t, mysqlKinds, func(b *bench) {
		b.exec("CREATE TABLE t (id int, at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP)")
		b.write(lenient(into("t", "id:int at:timestamp")), "1|2026-01-01", "2|NULL",
			"3|2026-01-03").succeeds().rejected("2 23502")
		b.holds("SELECT id FROM t", "1", "3")
	})
}
