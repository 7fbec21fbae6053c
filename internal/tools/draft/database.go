package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
	"github.com/sluice-etl/sluice/runtime/database"
	"github.com/sluice-etl/sluice/runtime/database/mysql"
	"github.com/sluice-etl/sluice/runtime/database/postgres"
	"github.com/sluice-etl/sluice/runtime/database/sqlite"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// passwordVariable holds the password of a server, for the drafting and for the draft.
const passwordVariable = "DATABASE_PASSWORD"

// serverURL is the only form of a server's address from which a draft can leave out the password.
var serverURL = regexp.MustCompile(`^\w+://`)

// FromTable drafts a pipeline that reads a table. The source is the URL of a server, or the path of a SQLite file.
func FromTable(ctx context.Context, source, table string) (*Pipeline, error) {
	run, err := engine.Idle(ctx, nil, nil, engine.Config{})
	if err != nil {
		return nil, err
	}
	settings := spec.Connection{Name: "db", URL: spec.Escape(source), ConnectTimeout: 10, LockTimeout: 60}
	name, driver := database.DriverOf(source), sqlite.Driver()
	switch isURL := serverURL.MatchString(source); {
	case name == "postgres" && isURL:
		driver = postgres.Driver()
	case name == "mysql" && isURL:
		driver = mysql.Driver()
	case name != "sqlite":
		return nil, errors.New("give --from a URL that starts with postgres:// or mysql://, " +
			"or the path of a SQLite file")
	}
	settings.Password = spec.Escape(os.Getenv(passwordVariable))
	connection := database.NewConnection(run, settings, driver, nil)
	columns, err := connection.Inspect(spec.TableName{Table: spec.Escape(table)})
	if err != nil {
		return nil, fmt.Errorf("table %s: %s", table, run.Log.Mask(err.Error()))
	}

	p := &Pipeline{
		name: identifier(table, "data"), basis: "the columns of table " + quoted(table), reader: "read_table",
		connection: []option{{key: "driver", value: name}, {key: "url", value: "${url}"}},
		options:    []option{{key: "connection", value: "db"}, {key: "table", value: scalar(spec.Escape(table))}},
	}
	hasPassword := false
	if !driver.Local {
		source, hasPassword = withoutPassword(source)
	}
	p.params = []option{{key: "url", value: scalar(spec.Escape(source))}}
	if hasPassword || !driver.Local && settings.Password != "" {
		p.params = append(p.params, option{key: "password", value: "{secret: true, env: " + passwordVariable + "}"})
		p.connection = append(p.connection, option{key: "password", value: "${password}"})
	}
	for _, column := range columns {
		f := field{Field: spec.Field{Column: column.Name, Type: column.Type, Required: column.Required}}
		if column.Guessed {
			f.remark = doubt("the column is %q, which can hold other values too", cmp.Or(column.Declared, "untyped"))
		}
		p.fields = append(p.fields, f)
	}
	p.nameFields(true)
	p.copy = copyOf(table, columns, p.fields)
	return p, nil
}

// copyOf returns the options of a write_table that makes a twin of a table.
func copyOf(table string, columns []database.Column, fields []field) string {
	var keys []any
	renamed := emit.Line()
	for i, column := range columns {
		name := emit.Word(fields[i].Name)
		if fields[i].Name != column.Name {
			renamed.Set(name, emit.Word(column.Name))
		}
		if column.Key > 0 {
			keys = append(keys, make([]any, max(column.Key-len(keys), 0))...)
			keys[column.Key-1] = name
		}
	}
	options := emit.Line("connection", "db", "table", emit.Word(spec.Escape(table+"_copy")), "create", true)
	return emit.Flow(options.Option("keys", keys).Option("columns", renamed))
}

// withoutPassword takes a URL whose password may not be escaped, and reports whether it had one.
func withoutPassword(address string) (_ string, had bool) {
	scheme, rest, _ := strings.Cut(address, "://")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		var user string
		user, _, had = strings.Cut(rest[:at], ":")
		rest = user + rest[at:]
	}
	if place, query, found := strings.Cut(rest, "?"); found {
		options, _ := url.ParseQuery(query) // the driver has accepted it
		had = had || options.Has("password")
		options.Del("password")
		rest = strings.TrimSuffix(place+"?"+options.Encode(), "?")
	}
	return scheme + "://" + rest, had
}
