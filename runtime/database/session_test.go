package database_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value/zone"
)

func timestamps(pairs ...string) (params []spec.Param) {
	for i := 0; i < len(pairs); i += 2 {
		params = append(params, spec.Param{Name: pairs[i], Type: spec.Type{Kind: spec.Timestamp}, Default: pairs[i+1]})
	}
	return params
}

// teachZone gives a MySQL server the rules of a zone like that of Paris, for 2026.
func (b *fixture) teachZone(name string) {
	b.exec(fmt.Sprintf(`REPLACE INTO mysql.time_zone VALUES (1, 'N');
		REPLACE INTO mysql.time_zone_name VALUES ('%s', 1);
		REPLACE INTO mysql.time_zone_transition_type VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST');
		REPLACE INTO mysql.time_zone_transition VALUES (1, 1774746000, 1), (1, 1792890000, 0)`, name))
}

func TestAQueryFindsTheSameTimesOnEveryServer(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		columns := "at timestamptz, clock timestamp"
		if b.Driver == "mysql" {
			columns = "at timestamp NULL, clock datetime"
			b.teachZone("Europe/Rome")
		}
		b.exec("CREATE TABLE t (id int, " + columns + ")")
		b.zone = zone.Must("Europe/Paris")
		var rows []string
		for i, at := range []string{"01-15 09:59", "01-15 10:00", "07-15 00:30", "07-15 09:59", "07-15 10:00"} {
			rows = append(rows, fmt.Sprintf("%d|2026-%s|2026-%[2]s", i+1, at))
		}
		b.write(into("t", "id:int at:timestamp clock:timestamp"), rows...).succeeds()
		b.holds("SELECT CAST(at AS char(16)), CAST(clock AS char(16)) FROM t WHERE id = 5",
			"2026-07-15 08:00|2026-07-15 10:00")

		const lacksRules = "needs the rules of time zone Europe/Paris"
		params := timestamps("winter", "2026-01-15 10:00", "summer", "2026-07-15 10:00")
		params = append(params, spec.Param{Name: "day", Type: spec.Type{Kind: spec.Date}, Default: "2026-07-15"},
			spec.Param{Name: "text", Type: spec.Type{Kind: spec.String}, Default: "2026-07-15 10:00:00"})
		for _, c := range []struct{ where, ids, failure string }{
			{"at >= ${summer}", "5", ""},
			{"t.at >= ${winter} AND ${summer} > t.at", "2 3 4", ""},
			{"clock >= ${winter} AND clock < ${summer}", "2 3 4", ""},
			{"at BETWEEN ${winter} AND ${summer} AND clock < ${summer}", "2 3 4", ""},
			{"at >= ${day}", "3 4 5", ""},
			{"at >= ${text}", "5", ""},
			{"at >= '2026-07-15 10:00:00' -- since '2026-01-01'\n", "5", ""},
			{"coalesce(at, at) >= ${summer}", "5", ""},
			{"at = clock", "1 2 3 4 5", lacksRules},
			{"CAST(at AS date) = ${day}", "3 4 5", lacksRules},
			{"at IN (${winter}, ${summer})", "2 5", lacksRules},
		} {
			for _, name := range []string{"Europe/Paris", "Europe/Rome"} {
				b.zone = zone.Must(name)
				query := spec.ReadTable{
					Fields: fields("id:int at:timestamp"), Params: params,
					Query: "SELECT id, at FROM t WHERE " + c.where + " ORDER BY id",
				}
				o := b.read(query)
				if c.failure != "" && b.Driver == "mysql" && name == "Europe/Paris" {
					o.fails(c.failure)
					continue
				}
				var want []string
				for id := range strings.FieldsSeq(c.ids) {
					want = append(want, id+"|2026-"+[]string{"01-15 08:59", "01-15 09:00", "07-14 22:30", "07-15 07:59",
						"07-15 08:00"}[id[0]-'1']+":00")
				}
				b.equal(name+": "+c.where, o.succeeds().rows, want...)
			}
		}

		later := spec.ReadTable{
			Fields: fields("at:timestamp"),
			Query:  "SELECT at + INTERVAL '1' HOUR AS at FROM t WHERE id IN (2, 5) ORDER BY id",
		}
		for _, name := range []string{"Europe/Rome", "Asia/Tokyo"} {
			b.zone = zone.Must(name)
			b.equal(name, b.read(later).succeeds().rows, "2026-01-15 10:00:00", "2026-07-15 09:00:00")
		}
		b.zone = zone.Must("Europe/Paris")
		if b.Driver == "mysql" {
			b.read(later).fails(lacksRules)
		}
		need(b.T, b.execute(spec.SQL{Statements: []string{"DELETE FROM t WHERE at < ${summer}"}, Params: params}))
		b.holds("SELECT id FROM t", "5")
	})
}

func TestADefaultShowsTheConnectionsClock(t *testing.T) {
	on(t, serverKinds, func(b *fixture) {
		b.zone = zone.Must("Asia/Tokyo")
		clock := map[string]string{"postgres": "timestamp", "mysql": "datetime"}[b.Driver]
		b.exec("CREATE TABLE t (id int, made " + clock + " DEFAULT CURRENT_TIMESTAMP)")
		b.write(into("t", "id:int"), "1").succeeds()
		need(b.T, b.execute(spec.SQL{Statements: []string{"INSERT INTO t (id) VALUES (2)"}}))
		b.holds("SELECT id FROM t WHERE made BETWEEN now() + INTERVAL '8' HOUR AND now() + INTERVAL '10' HOUR "+
			"ORDER BY id", "1", "2")
	})
}

func TestABitIsANumberWhateverThePlan(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int PRIMARY KEY, flag bit(1), bits bit(8))",
			"INSERT INTO t VALUES (1, 1, 49), (2, 0, 1)",
			"CREATE VIEW v AS SELECT id, coalesce(flag) AS flag, coalesce(bits) AS bits FROM t")
		list := fields("flag:int bits:int")
		for _, query := range []string{
			"SELECT flag, bits FROM t ORDER BY id DESC;",
			"SELECT coalesce(flag) AS flag, coalesce(bits) AS bits FROM t ORDER BY id DESC LIMIT 5",
			"SELECT max(flag) AS flag, max(bits) AS bits FROM t GROUP BY id ORDER BY 2",
			"WITH w AS (SELECT * FROM v) SELECT flag, (SELECT bits FROM t WHERE t.id = w.id) AS bits FROM w " +
				"ORDER BY flag",
		} {
			b.equal(query, b.read(spec.ReadTable{Fields: list, Query: query}).succeeds().rows, "0|1", "1|49")
		}
		b.equal("view", b.read(from("v", "flag:int bits:int")).succeeds().rows, "1|49", "0|1")
	})
}

func TestTheServersModesStillHold(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		b.exec("CREATE TABLE t (id int, kind varchar(5))", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
		if b.Kind == "mariadb" { // it has neither by default
			b.URL += "?sql_mode='ONLY_FULL_GROUP_BY,EMPTY_STRING_IS_NULL'"
		}
		b.read(spec.ReadTable{Fields: fields("total"), Query: "SELECT kind, sum(id) AS total FROM t"}).fails("GROUP BY")
		b.write(into("t", "id:int kind"), "3|").succeeds()
		b.holds("SELECT * FROM t WHERE id = 3", "3|")
	})
}

func TestStatementsOutsideATransactionKeepTheSettings(t *testing.T) {
	on(t, []string{"postgres"}, func(b *fixture) {
		b.zone = zone.Must("Asia/Tokyo")
		b.exec("CREATE TABLE t (zone text, patience text)")
		const note = "INSERT INTO t SELECT current_setting('TimeZone'), current_setting('lock_timeout')"
		need(b.T, b.execute(spec.SQL{Statements: []string{"VACUUM t", note}, AutoCommit: true}))
		need(b.T, b.execute(spec.SQL{Statements: []string{"COMMIT; BEGIN", note}}))
		b.holds("SELECT * FROM t", "Asia/Tokyo|30s", "Asia/Tokyo|30s")
	})
}

func TestStoredSQLSeesTheConnectionsZone(t *testing.T) {
	on(t, mysqlKinds, func(b *fixture) {
		b.teachZone("Europe/Rome")
		// At either fixed offset, one of the two falls on the wrong day.
		rows, days := []string{"2026-01-15 23:30", "2026-07-15 00:30"}, []string{"2026-01-15", "2026-07-15"}
		b.exec("CREATE TABLE t (at timestamp NULL)", "CREATE VIEW plain AS SELECT at FROM t",
			"CREATE VIEW daily AS SELECT DATE(at) AS day FROM t", "CREATE VIEW above AS SELECT day, at FROM daily, t",
			"CREATE FUNCTION day_of(x datetime) RETURNS date DETERMINISTIC RETURN DATE(x)",
			"CREATE TABLE copied (day date)",
			"CREATE PROCEDURE copy_days() INSERT INTO copied SELECT DATE(at) FROM t",
			"CREATE TABLE filled (at timestamp NULL, day date)")
		b.trigger("fills", "BEFORE INSERT", "filled", "SET new.day = DATE(new.at)")
		queries := []string{
			"SELECT day FROM daily", "SELECT DISTINCT day FROM above", "SELECT day_of(at) AS day FROM t",
		}
		read := func(b *fixture, query string) *outcome {
			return b.read(spec.ReadTable{Fields: fields("day:date"), Query: query + " ORDER BY day"})
		}

		b.zone = zone.Must("Europe/Paris")
		const lacksRules = "the rules of time zone Europe/Paris"
		b.write(into("t", "at:timestamp"), rows...).succeeds()
		b.read(from("plain", "at:timestamp")).succeeds()
		for _, query := range queries {
			read(b, query).fails(lacksRules)
		}
		for _, rights := range []string{"SELECT", "SELECT, SHOW VIEW"} {
			read(b.as(rights+" ON daily"), queries[0]).fails(lacksRules, "cannot see")
		}
		b.write(into("filled", "at:timestamp"), rows...).fails(lacksRules)
		b.exec("CREATE TABLE computed (at timestamp NULL, day date AS (DATE(at)) STORED)")
		b.write(into("computed", "at:timestamp"), rows...).fails(lacksRules)
		for _, sql := range []string{"CALL copy_days", "INSERT INTO copied SELECT at FROM t"} {
			err := b.execute(spec.SQL{Statements: []string{sql}})
			if err == nil || !strings.Contains(err.Error(), lacksRules) {
				b.Errorf("%s gave %v", sql, err)
			}
		}
		b.exec("CREATE TABLE stamped (id int, at timestamp NULL, clock datetime)", "CREATE TABLE timeless (id int)")
		b.trigger("stamps", "BEFORE INSERT", "stamped", "SET new.at = now(), new.clock = now()")
		b.trigger("doubles", "BEFORE INSERT", "timeless", "SET new.id = 2 * new.id")
		b.write(into("stamped", "id:int"), "1").succeeds()
		b.as("INSERT ON timeless").write(into("timeless", "id:int"), "1").succeeds()
		definitions := []string{"CREATE VIEW v AS SELECT DATE(at) AS d FROM t", "DROP VIEW v"}
		need(b.T, b.execute(spec.SQL{Statements: definitions}))

		b.zone = zone.Must("Europe/Rome")
		for _, query := range queries {
			b.equal(query, read(b, query).succeeds().rows, days...)
		}
		b.write(into("filled", "at:timestamp"), rows...).succeeds()
		need(b.T, b.execute(spec.SQL{Statements: []string{"CALL copy_days"}}))
		b.holds("SELECT day FROM copied ORDER BY day", days...)
		b.holds("SELECT at, day FROM filled ORDER BY at", "2026-01-15 22:30:00|2026-01-15",
			"2026-07-14 22:30:00|2026-07-15")
	})
}
