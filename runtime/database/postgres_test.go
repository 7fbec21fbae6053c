package database_test

import "testing"

// Under sql_standard this interval is spelled -1 2:00:00, which other servers take for -1 days +02:00:00.
func TestAnIntervalIsSpelledAlikeOnEveryServer(t *testing.T) {
	on(t, []string{"postgres"}, func(b *fixture) {
		b.exec("CREATE TABLE t (span interval)", "INSERT INTO t VALUES ('-1 day -2 hours')")
		standard := b.as("SELECT ON t")
		b.exec("ALTER USER " + standard.user + " SET IntervalStyle = sql_standard")
		b.equal("span", standard.read(from("t", "span")).succeeds().rows, "-1 days -02:00:00")
	})
}
