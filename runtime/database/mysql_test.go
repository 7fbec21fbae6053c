package database_test

import (
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

func TestAResultIsWholeOrFails(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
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
	on(t, mysqlKinds, func(b *fixture) {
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
	on(t, mysqlKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int)")
		b.URL += "?autocommit=0"
		need(b.T, b.execute(spec.SQL{AutoCommit: true, Statements: []string{"INSERT INTO t VALUES (1)"}}))
		b.holds("SELECT id FROM t", "1")
	})
}

func TestANullDoesNotBecomeThePresentTime(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int, at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP)")
		b.write(lenient(into("t", "id:int at:timestamp")), "1|2026-01-01", "2|NULL",
			"3|2026-01-03").succeeds().rejected("2 23502")
		b.holds("SELECT id FROM t", "1", "3")
	})
}

func TestAnUpsertMergesNoKeysThatOnlyTheDefaultCollationEquates(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		for _, charset := range []string{"utf8mb4", "latin1"} {
			b.exec("CREATE TABLE " + charset + " (k varchar(9) PRIMARY KEY, n int) CHARACTER SET " + charset)
			options := into(charset, "k n:int")
			options.Mode, options.Keys = spec.Upsert, []int{0}
			b.write(options, "a|1", "A|2").fails("letter case")
			b.write(lenient(options), "a|1", "A|2", "é|3", "É|4", "é|5").succeeds().
				rejected("2 23505", "4 23505")
			b.holds("SELECT * FROM "+charset+" ORDER BY n", "a|1", "é|5")
		}
	})
}

func TestATinyintThatIsNoBoolIsNeverTakenForOne(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, flag tinyint(1))", "INSERT INTO t VALUES (1, 1), (2, 2), (3, -1)")
		b.read(from("t", "flag:bool")).succeeds().rejected("2 NOT_BOOL", "3 NOT_BOOL")
		b.write(into("t", "id:int flag:int"), "4|127").succeeds()
		b.equal("as int", b.read(from("t", "flag:int")).succeeds().rows, "1", "2", "-1", "127")
	})
}

func TestTriggersAndTablesThatTheAccountCannotSeeGetTheZonesRules(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		b.teachZone("Europe/Rome")
		// At either fixed offset, one of the two falls on the wrong day.
		rows, days := []string{"2026-01-15 23:30", "2026-07-15 00:30"}, []string{"2026-01-15", "2026-07-15"}
		b.exec("CREATE TABLE t (at timestamp NULL, day date)", "CREATE TABLE plain (at timestamp NULL)",
			"CREATE TABLE asks (id int)", "CREATE TABLE copied (day date)",
			"CREATE PROCEDURE copy_days() INSERT INTO copied SELECT DATE(at) FROM t")
		b.trigger("fills", "BEFORE INSERT", "t", "SET new.day = DATE(new.at)")
		b.trigger("copies", "BEFORE INSERT", "asks", "INSERT INTO copied SELECT DATE(at) FROM t")
		loader, seer := b.as("INSERT ON t", "INSERT ON plain", "INSERT ON asks"), b.as("INSERT, TRIGGER ON asks")
		caller := b.as("EXECUTE ON PROCEDURE copy_days",
			map[string]string{"mariadb": "SELECT ON mysql.proc", "mysql": "SHOW_ROUTINE ON *.*"}[b.Kind])
		inZone := func(name string) {
			b.zone = zone.Must(name)
			loader.zone, seer.zone, caller.zone = b.zone, b.zone, b.zone
		}

		inZone("Europe/Paris")
		const lacksRules = "the rules of time zone Europe/Paris"
		loader.write(into("t", "at:timestamp"), rows...).fails(lacksRules, "timezone: UTC")
		loader.refuses("INSERT INTO t (at) VALUES (now())", lacksRules)
		loader.write(into("asks", "id:int"), "1").fails(lacksRules)
		seer.write(into("asks", "id:int"), "1").fails(lacksRules)
		caller.refuses("CALL copy_days()", lacksRules)
		b.exec("CREATE TABLE audited (at timestamp NULL)", "CREATE TABLE audit (n int)")
		b.trigger("audits", "AFTER INSERT", "audited", "INSERT INTO audit VALUES (1)")
		granted := b.as("INSERT, SELECT, EXECUTE, SHOW VIEW, TRIGGER ON " + b.Schema + ".*")
		granted.write(into("audited", "at:timestamp"), rows...).succeeds()
		granted.write(into("plain", "at:timestamp"), rows...).succeeds()
		loader.write(into("plain", "at:timestamp"), rows...).succeeds()
		b.exec("DELETE FROM t", "DELETE FROM copied")

		inZone("Europe/Rome")
		loader.write(into("t", "at:timestamp"), rows...).succeeds()
		b.holds("SELECT day FROM t ORDER BY at", days...)
		loader.write(into("asks", "id:int"), "1").succeeds()
		need(b.T, caller.script("CALL copy_days()"))
		b.holds("SELECT DISTINCT day FROM copied ORDER BY day", days...)

		inZone("UTC")
		loader.write(into("t", "at:timestamp"), rows...).succeeds()
	})
}

func TestAnIgnoredDuplicateRunsNoHiddenTrigger(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE audit (id int)",
			"INSERT INTO t VALUES (1), (2), (3)")
		b.trigger("notes", "BEFORE INSERT", "t", "INSERT INTO audit VALUES (new.id)")
		options := into("t", "id:int")
		options.Refused = spec.RefusedIgnored
		b.as("SELECT, INSERT, UPDATE ON t").write(options, "1", "2", "3", "4").succeeds()
		b.holds("SELECT id FROM audit", "4")
	})
}
