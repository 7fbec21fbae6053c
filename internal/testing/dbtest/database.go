package dbtest

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	_ "modernc.org/sqlite" // registers sqlite with database/sql
)

// Kinds lists the kinds of database, and ServerKinds those that have a server.
var (
	Kinds       = []string{"sqlite", "postgres", "mariadb", "mysql"}
	ServerKinds = Kinds[1:]
)

// Database is an empty database, and a client for it.
type Database struct {
	*sql.DB
	Kind, Driver, URL string
	// Schema is the name of the database, which for MySQL is that of a schema.
	Schema string
	// Server is nil for SQLite.
	Server *Server
}

var databases atomic.Int64

// NewDatabase makes a database on the server.
func (s *Server) NewDatabase() (*Database, error) {
	admin, err := s.open("")
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	name := fmt.Sprint("test", databases.Add(1))
	if _, err := admin.Exec("CREATE DATABASE " + name); err != nil {
		return nil, err
	}
	db, err := s.open(name)
	return &Database{DB: db, Kind: s.Kind, Driver: Driver(s.Kind), Schema: name, URL: s.URL(name), Server: s}, err
}

// Servers starts one server of each kind, when it is first needed. Its zero value has none.
type Servers struct {
	// starts holds a func() (*Server, error) for each kind.
	starts sync.Map
}

// NewDatabase makes a database; for SQLite, in the given folder.
func (s *Servers) NewDatabase(kind, dir string) (*Database, error) {
	if kind == "sqlite" {
		path := filepath.Join(dir, "test.db")
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)")
		if err != nil {
			return nil, err
		}
		return &Database{DB: db, Kind: kind, Driver: kind, URL: path}, db.Ping()
	}
	hasty := map[string]string{"postgres": "--fsync=off", "mysql": "--innodb-flush-log-at-trx-commit=0"}
	start, _ := s.starts.LoadOrStore(kind, sync.OnceValues(func() (*Server, error) {
		return Start(kind, hasty[Driver(kind)])
	}))
	server, err := start.(func() (*Server, error))()
	if err != nil {
		return nil, err
	}
	return server.NewDatabase()
}

// Stop ends the servers.
func (s *Servers) Stop() {
	for _, start := range s.starts.Range {
		if server, err := start.(func() (*Server, error))(); err == nil {
			server.Stop()
		}
	}
}

// MaySkip reports whether a test may be skipped for an error. Under CI, a missing server is a failure.
func MaySkip(err error) bool {
	return errors.Is(err, errShort) || errors.Is(err, ErrNotInstalled) && os.Getenv("CI") == ""
}

// Lines returns a line for each row of a query, with | between the cells and NULL for a null.
func (d *Database) Lines(query string) (lines []string, err error) {
	rows, err := d.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range cells {
		into[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			if texts[i] = cell.String; !cell.Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	return lines, rows.Err()
}
