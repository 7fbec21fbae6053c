package database_test

import (
	"os"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/database"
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
