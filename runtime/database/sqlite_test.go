package database_test

import (
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

var sqliteKind = []string{"sqlite"}

func (b *fixture) query(list, sql string, params ...spec.Param) *outcome {
	return b.read(spec.ReadTable{Fields: fields(list), Query: sql, Params: params})
}

func (b *fixture) script(sql string, params ...spec.Param) error {
	return b.execute(spec.SQL{Statements: []string{sql}, Params: params})
}

func (b *fixture) refuses(sql, words string) {
	b.Helper()
	if err := b.script(sql); err == nil || !strings.Contains(err.Error(), words) {
		b.Errorf("%s gave %v, and not %q", sql, err, words)
	}
}

func TestAMistypedNameInDoubleQuotesIsNoString(t *testing.T) {
	on(t, []string{"sqlite"}, func(b *fixture) {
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

func TestAMistypedNameIsNoStringInADefinition(t *testing.T) {
	on(t, sqliteKind, func(b *fixture) {
		b.exec("CREATE TABLE t (name text)", "INSERT INTO t VALUES ('a')")
		for _, sql := range []string{
			`CREATE TABLE u AS SELECT "typo" FROM t`,
			`CREATE TABLE IF NOT EXISTS u (id int); DELETE FROM t WHERE "typo" <> 'a'`,
			`DELETE FROM t WHERE "typo" <> 'a' -- create it again`,
			`CREATE TABLE u (id int CHECK ("typo" <> ''))`,
			`CREATE UNIQUE INDEX i ON t ("typo")`,
			`ALTER TABLE t ADD COLUMN loud text AS (upper("typo"))`,
			`CREATE VIEW v AS SELECT "typo" FROM t; SELECT * FROM v`,
			`CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET name = "typo"; END; INSERT INTO t VALUES ('b')`,
		} {
			b.refuses(sql, "typo")
		}
		need(b.T, b.script(`CREATE TABLE "a ""b""" ("c d" text DEFAULT "e;", n int);
			CREATE VIRTUAL TABLE words USING fts5(body, tokenize="porter");
			CREATE TRIGGER g AFTER INSERT ON t BEGIN
				INSERT INTO "a ""b""" (n) VALUES (CASE WHEN 1 THEN 1 END); DELETE FROM t; -- ;
			END; INSERT INTO t VALUES (';');`))
		b.holds(`SELECT "c d", n FROM "a ""b"""`, "e;|1")
	})
}

func TestSQLitesClockIsNotTakenForThatOfAZone(t *testing.T) {
	on(t, sqliteKind, func(b *fixture) {
		b.zone = zone.Must("Asia/Tokyo")
		need(b.T, b.script(`
			CREATE TABLE t (id int, at timestamp, made timestamp DEFAULT CURRENT_TIMESTAMP, changed text,
				seconds int DEFAULT (strftime('%s', 'now')),
				zoned text DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')));
			CREATE TABLE audit (id int, noted timestamp);
			CREATE TRIGGER stamps AFTER INSERT ON t BEGIN
				UPDATE t SET changed = datetime('now') WHERE id = new.id;
				INSERT INTO audit VALUES (new.id, CURRENT_TIMESTAMP);
			END;
			CREATE VIEW recent AS SELECT id FROM t WHERE at > datetime('now', '-1 hour')`))
		b.write(into("t", "id:int at:timestamp"), "1|2026-01-01 09:00").succeeds()
		b.equal("at", b.read(from("t", "at:timestamp")).succeeds().rows, "2026-01-01 00:00:00")
		b.query("made:timestamp", "SELECT made || 'Z' AS made FROM t").succeeds()
		b.read(from("t", "made seconds:int zoned:timestamp")).succeeds()
		b.query("id:int", "SELECT * FROM t WHERE seconds <= unixepoch('now')").succeeds()

		since := timestamps("since", "2026-01-01 09:00")
		b.exec("CREATE TABLE other (id int, made timestamp)", "INSERT INTO other VALUES (1, '2026-01-01 09:00:00')")
		namesake := b.query("id:int", "SELECT id FROM t JOIN other USING (id) WHERE other.made = ${since}", since...)
		b.equal("namesake", namesake.succeeds().rows, "1")

		const remedy = "timezone: UTC"
		reads := []func() *outcome{
			func() *outcome { return b.read(from("t", "made:timestamp")) },
			func() *outcome { return b.read(from("t", "changed:timestamp")) },
			func() *outcome { return b.read(from("audit", "noted:timestamp")) },
			func() *outcome { return b.read(from("recent", "id:int")) },
			func() *outcome { return b.query("made:timestamp", "SELECT * FROM t") },
			func() *outcome { return b.query("last:timestamp", "SELECT max(made) AS last FROM t") },
			func() *outcome { return b.query("id:int", "SELECT id FROM t WHERE made > ${since}", since...) },
			func() *outcome { return b.query("now:timestamp", "SELECT CURRENT_TIMESTAMP AS now") },
			func() *outcome { return b.query("at:timestamp", "SELECT datetime(seconds, 'unixepoch') AS at FROM t") },
			func() *outcome { return b.write(into("t", "made:timestamp"), "2026-01-01 09:00") },
		}
		for _, read := range reads {
			read().fails(remedy)
		}
		b.refuses("CREATE TABLE u (id int); UPDATE t SET at = CURRENT_TIMESTAMP", remedy)
		b.refuses("DELETE FROM t WHERE at < date()", remedy)
		b.refuses("UPDATE t SET made = '2026-01-01 09:00:00'", remedy)
		b.refuses("INSERT INTO t (made) VALUES ('2026-01-01 09:00:00')", remedy)
		b.holds("SELECT count(*) FROM t WHERE at = '2026-01-01 09:00:00'", "1")
		b.zone = nil
		for _, read := range reads {
			read().succeeds()
		}
	})
}

func TestSQLiteDoesNotGoByTheZoneOfTheMachine(t *testing.T) {
	on(t, sqliteKind, func(b *fixture) {
		b.exec(`CREATE TABLE t (id int, "current_date" text)`, "INSERT INTO t VALUES (1, 'utc')",
			"CREATE VIEW v AS SELECT date('now', 'localtime') AS day")
		for _, b.zone = range []*value.Zone{nil, zone.Must("Europe/Berlin")} {
			b.query("at", "SELECT datetime(1767607200, 'unixepoch', 'LocalTime') AS at").fails("zone of the machine")
			b.refuses("UPDATE t SET id = unixepoch(trim(id), 'utc')", "zone of the machine")
			b.read(from("v", "day")).fails("zone of the machine")
			const honest = `SELECT id FROM t WHERE "current_date" IN ('cet', 'utc') AND t.current_date <> ''`
			b.equal("id", b.query("id:int", honest).succeeds().rows, "1")
		}
	})
}

func TestSQLiteComparesATimeParameterAsATime(t *testing.T) {
	on(t, sqliteKind, func(b *fixture) {
		b.zone = zone.Must("Europe/Paris")
		b.exec("CREATE TABLE t (id int, at text)", `INSERT INTO t VALUES (1, '2026-07-15'), (2, '2026-07-15T09:59:00'),
			(3, '2026-07-15 10:00:00.000'), (4, '2026-07-15 08:30:00Z'), (5, '2026-07-15 09:00:00+02:00'),
			(6, '2026-10-25T00:45:00Z'), (7, '2026-10-25T01:45:00Z')`)
		params := timestamps("ten", "2026-07-15 10:00", "midnight", "2026-07-15 00:00", "twice", "2026-10-25T01:30:00Z")
		params = append(params, spec.Param{Name: "day", Type: spec.Type{Kind: spec.Date}, Default: "2026-07-15"})
		for where, ids := range map[string]string{
			"at >= ${ten}": "3 4 6 7", "${ten} = at": "3", "at BETWEEN ${midnight} AND ${ten}": "1 2 3 5",
			"'?' <> '' AND at > ${twice}": "7", "at <= ${day}": "1", "date(at) = date(${ten})": "1 2 3 4 5",
			"at IN (${midnight}, ${ten})": "1 3", "at >= (SELECT ${ten})": "3 4 6 7",
		} {
			o := b.query("id:int", "SELECT id FROM t WHERE "+where+" ORDER BY id", params...)
			b.equal(where, o.succeeds().rows, strings.Fields(ids)...)
		}
		for rest, ids := range map[string]string{
			", p WHERE at >= p.stop": "3 4 6 7", ", p WHERE at BETWEEN start AND stop": "1 2 3 5",
			" WHERE at >= (SELECT stop FROM p)": "3 4 6 7",
		} {
			sql := "WITH p AS (SELECT ${day} AS start, datetime(${ten}) AS stop) SELECT id FROM t" + rest
			b.equal(sql, b.query("id:int", sql, params...).succeeds().rows, strings.Fields(ids)...)
		}
		need(b.T, b.script("UPDATE t SET at = p.at FROM (SELECT ${ten} AS at) p WHERE t.at = p.at", params...))
		need(b.T, b.script("DELETE FROM t WHERE at >= ${ten}", params...))
		b.holds("SELECT id FROM t", "1", "2", "5")

		b.exec("CREATE TABLE odd (at text)", "INSERT INTO odd VALUES ('2026-03-29T02:30:00'), ('2026-10-25T02:30:00')")
		noons := timestamps("spring", "2026-03-29 12:00", "autumn", "2026-10-25 12:00")
		o := b.query("n:int", "SELECT (at < ${spring}) + (at < ${autumn}) AS n FROM odd", noons...)
		b.equal("skipped and repeated", o.succeeds().rows, "2", "1")

		b.exec("CREATE TABLE unix (at timestamp)", "INSERT INTO unix VALUES (1800000000)")
		b.query("at", "SELECT at FROM unix WHERE at >= ${ten}", params...).fails("holds numbers")
	})
}

// Version 0.1.0 made such a column for a decimal of over 15 digits.
func TestDecimalsThatAreTextAreNeverComparedAsText(t *testing.T) {
	on(t, sqliteKind, func(b *fixture) {
		b.exec("CREATE TABLE t (amount DECIMAL_TEXT(18,2) PRIMARY KEY, n int)",
			"CREATE VIEW renamed AS SELECT t.amount AS price FROM t",
			"CREATE VIEW large AS SELECT * FROM t WHERE amount >= 50")
		b.write(into("t", "amount:18,2"), "100", "9", "2500").succeeds()
		const remedy = "CAST(amount AS NUMERIC)"
		for _, sql := range []string{
			"SELECT amount FROM t WHERE amount >= 50", "SELECT * FROM t ORDER BY n, amount, n",
			"SELECT * FROM t ORDER BY 1", `SELECT max("Amount") AS amount FROM t`, "SELECT * FROM large",
			"SELECT amount FROM t WHERE coalesce(amount, 0) > 50", "SELECT 1 AS amount FROM renamed WHERE price > 50",
			"SELECT a AS amount FROM (SELECT amount a FROM t) WHERE a > 50",
			"SELECT 1 AS amount WHERE (SELECT amount FROM t) > 50", "SELECT sum(amount > 50) AS amount FROM t",
			"WITH x AS (SELECT amount AS a FROM t) SELECT a AS amount FROM x WHERE a > 50",
			"WITH x (a) AS (SELECT amount FROM t) SELECT a AS amount FROM x WHERE a > 50",
			"SELECT amount FROM (SELECT amount FROM t ORDER BY 1 LIMIT 1)",
			"SELECT amount FROM (SELECT n, amount FROM t) ORDER BY 1",
			"SELECT 1 AS amount FROM t WHERE CASE WHEN 1 THEN amount END > 50",
		} {
			b.query("amount:18,2", sql).fails(remedy)
		}
		b.refuses("DELETE FROM t WHERE amount < 50", remedy)
		for sql, want := range map[string]string{
			"SELECT amount FROM t WHERE CAST(amount AS NUMERIC) >= 50 ORDER BY t.amount + 0": "100.00 2500.00",
			"SELECT sum(amount) AS amount FROM t WHERE amount IS NOT NULL":                   "2609.00",
			"SELECT price AS amount FROM renamed WHERE price - 9 = 0":                        "9.00",
			"SELECT sum(CASE WHEN n IS NULL THEN coalesce(amount, 0) END) AS amount FROM t":  "2609.00",
			"WITH x AS (SELECT n, amount FROM t) SELECT amount FROM x WHERE amount * .5 < 5": "9.00",
		} {
			b.equal(sql, b.query("amount:18,2", sql).succeeds().rows, strings.Fields(want)...)
		}
		need(b.T, b.script("UPDATE t SET n = 1, amount = amount + 1"))
		need(b.T, b.script("INSERT INTO t (amount) SELECT amount FROM t WHERE 0"))
		need(b.T, b.script(`INSERT INTO t SELECT * FROM t WHERE true ON CONFLICT DO UPDATE SET amount = excluded.amount;
			UPDATE t SET amount = (SELECT amount FROM t AS old WHERE old.rowid = t.rowid), n = 2`))
		b.refuses("UPDATE t SET n = amount > 50", remedy)
		b.equal("table", b.read(from("t", "amount:18,2")).succeeds().rows, "10.00", "101.00", "2501.00")
	})
}

// Unlike MySQL's, this collation is never a default: whoever made the table has said that the keys are the same.
func TestAnUpsertFollowsACollationThatTheTableAsksFor(t *testing.T) {
	on(t, sqliteKind, func(b *fixture) {
		b.exec("CREATE TABLE t (k text COLLATE NOCASE PRIMARY KEY, n int)")
		options := into("t", "k n:int")
		options.Mode, options.Keys = spec.Upsert, []int{0}
		b.write(options, "a|1", "A|2").succeeds()
		b.holds("SELECT * FROM t", "a|2")
	})
}
