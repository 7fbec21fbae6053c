package database_test

import (
	"os"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/database"
	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestOnlyAPathBecomesAFile(t *testing.T) {
	const server, scheme = "give the connection driver: ", "no scheme"
	for url, failure := range map[string]string{
		"postgres://me:swordfish@db/sales":   server + "postgres",
		"user=me password=swordfish host=db": server + "postgres",
		"dbname=sales":                       server + "postgres",
		"mariadb://me:swordfish@db/sales":    server + "mysql",
		"me:swordfish@tcp(db:3306)/sales":    server + "mysql",
		"jdbc:postgresql://db/sales":         scheme,
		"sqlite:///data/sales.db":            scheme,
		"file:sales.db?mode=rwc":             scheme,
		"s3://bucket/sales.db":               scheme,
		"sales.db":                           "",
		"day=2026-01-31/host=a.db":           "",
		"./host=a/sales.db":                  "",
	} {
		t.Chdir(t.TempDir())
		run, err := engine.Idle(t.Context(), nil, nil, engine.Config{})
		need(t, err)
		connection := database.NewConnection(run, spec.Connection{Name: "db", URL: url}, drivers["sqlite"], nil)
		err = connection.Execute(spec.SQL{Statements: []string{"CREATE TABLE t (id int)"}}, func() {})
		if failure == "" {
			need(t, err)
			continue
		}
		if err == nil || !strings.Contains(err.Error(), failure) || strings.Contains(err.Error(), "swordfish") {
			t.Errorf("%s: got %v, want %q", url, err, failure)
		}
		if made, _ := os.ReadDir("."); len(made) > 0 {
			t.Errorf("%s has made %v", url, made)
		}
	}
}

func TestAnAddressTellsDatabasesApartWhoeverLogsIn(t *testing.T) {
	for want, urls := range map[string][]string{
		"db:5432/sales":               {"postgres://me:swordfish@DB/sales?sslmode=disable", "host=db user=you dbname=sales"},
		"db:5433/sales":               {"postgres://db:5433/sales"},
		"localhost:5432/me":           {"postgres://me@127.0.0.1", "postgres://me@localhost"},
		"db:5432/sales?search_path=a": {"postgres://db/sales?search_path=a", "host=db dbname=sales options=-csearch_path=a"},
		"db:3306/sales":               {"mysql://me:swordfish@db/sales", "you:swordfish@tcp(db)/sales"},
		"/run/my.sock/sales":          {"mysql://me@/sales?socket=/run/my.sock"},
	} {
		for _, url := range urls {
			if got := drivers[database.DriverOf(url)].Address(driver.Settings{URL: url}); got != want {
				t.Errorf("%s is at %s, and not %s", url, got, want)
			}
		}
	}
}

func TestAViewHasTheAccountOnlyUnderRowSecurity(t *testing.T) {
	on(t, []string{"postgres"}, func(b *fixture) {
		b.exec("CREATE TABLE hidden (id int)", "ALTER TABLE hidden ENABLE ROW LEVEL SECURITY",
			"CREATE POLICY own ON hidden USING (id = 1)")
		limited := b.as("SELECT ON hidden")
		for query, named := range map[string]bool{"'SELECT * FROM Hidden'": true, "'orders'": false} {
			sql := "SELECT * FROM (" + strings.Replace(drivers[b.Driver].View, "$1", query, 1) + ") AS found (view)"
			view := limited.read(spec.ReadTable{Query: sql, Fields: fields("view")}).succeeds().rows[0]
			if strings.HasSuffix(view, " as "+limited.user) != named {
				b.Errorf("the view of %s is %s", query, view)
			}
		}
	})
}
