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

// Drivers lists the kinds of database.
var Drivers = []string{"sqlite", "postgres", "mysql"}

// Database is an empty database, and a client for it.
type Database struct {
	*sql.DB
	Driver, URL string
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
	return &Database{db, s.Driver, s.URL(name)}, err
}

// Servers starts one server of each kind, when it is first needed. Its zero value has none.
type Servers struct {
	mu      sync.Mutex
	running map[string]*Server
}

// NewDatabase makes a database; for SQLite, in the given folder.
func (s *Servers) NewDatabase(driver, dir string) (*Database, error) {
	if driver == "sqlite" {
		path := filepath.Join(dir, "test.db")
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)")
		if err != nil {
			return nil, err
		}
		return &Database{db, driver, path}, db.Ping()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[driver] == nil {
		hasty := map[string]string{"postgres": "--fsync=off", "mysql": "--innodb-flush-log-at-trx-commit=0"}
		server, err := Start(driver, hasty[driver])
		if err != nil {
			return nil, err
		}
		if s.running == nil {
			s.running = map[string]*Server{}
		}
		s.running[driver] = server
	}
	return s.running[driver].NewDatabase()
}

// Stop ends the servers.
func (s *Servers) Stop() {
	for _, server := range s.running {
		server.Stop()
	}
}

// MaySkip reports whether a test may be skipped for an error. Under CI, a missing server is a failure.
func MaySkip(err error) bool { return errors.Is(err, ErrNotInstalled) && os.Getenv("CI") == "" }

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
