package database

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/database/mysql"
	"github.com/sluice-etl/sluice/runtime/database/postgres"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestAPasswordSurvivesEveryWayIntoAURL(t *testing.T) {
	for _, password := range []string{dbtest.Password, "a+b %41?", "12#3", "12/3"} {
		params := map[string]string{"password": password, "host": "db:5432", "whole": "postgres://me:" + password + "@db:5432/sales"}
		for _, template := range []string{"postgres://me:${password}@${host}/sales", "${whole}"} {
			settings := driver.Settings{URL: expandURL(template, func(name string) string { return params[name] })}
			u, err := settings.ParseURL()
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := u.User.Password(); got != password || u.Host != "db:5432" || u.Path != "/sales" {
				t.Errorf("%s with %q gives %v", template, password, u)
			}
		}
	}
}

func TestAServerThatDoesNotAnswerIsTriedAgain(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	file := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(file, []byte(dbtest.Password+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for scheme, d := range map[string]driver.Driver{"postgres": postgres.Driver(), "mysql": mysql.Driver()} {
		var log strings.Builder
		params := []spec.Param{{Name: "password", Type: spec.Type{Kind: spec.String}, Required: true, Secret: true, Env: "PASSWORD"}}
		run, err := engine.Idle(t.Context(), params, nil, engine.Config{
			Log:    logs.New(&log, logs.Basic, false),
			Getenv: func(name string) (string, bool) { return file, name == "PASSWORD_FILE" },
		})
		if err != nil || run.Params.Text("password") != dbtest.Password {
			t.Fatalf("the password is %q: %v", run.Params.Text("password"), err)
		}
		address := fmt.Sprintf("%s://me:${password}@%s/sales", scheme, silent.Addr())
		_, err = NewConnection(run, spec.Connection{Name: "db", URL: address, ConnectTimeout: 1, Retries: 1}, d, nil).begin(t.Context(), -1, false)
		if err == nil || !strings.Contains(err.Error(), "connection db: cannot reach the server") || strings.Count(log.String(), "trying again") != 1 {
			t.Errorf("%s: got %v after the log\n%s", scheme, err, &log)
		}
	}
}
