//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
	"github.com/sluice-etl/sluice/runtime/report"
)

// The sizes of the sources of a quiet night, at scale 1. An order comes every three seconds.
const quietRows, quietFiles = 10_000_000, 10_000

// quietSource is one that has nothing new after its first load.
type quietSource struct {
	name, pipeline, param string
	rows                  int64
	fill                  func() error
}

// timeQuietNights times the first load of each source, and then the runs that find nothing new.
func timeQuietNights(ctx context.Context, s settings) error {
	dir, err := os.MkdirTemp("", "sluice-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := buildJobs(ctx, nil, dir); err != nil {
		return err
	}
	server, stop, err := startPostgres()
	if err != nil {
		return err
	}
	defer stop()
	file, err := new(dbtest.Servers).NewDatabase("sqlite", dir)
	if err != nil {
		return err
	}
	defer file.Close()

	rows, files := int64(quietRows*s.scale), int64(quietFiles*s.scale)
	fill := func(db *dbtest.Database, insert string, more ...string) func() error {
		return func() (err error) {
			for _, sql := range append([]string{
				"CREATE TABLE orders (id integer PRIMARY KEY, amount integer, updated_at timestamp)",
				fmt.Sprintf(insert, rows), "CREATE INDEX by_time ON orders (updated_at)",
			}, more...) {
				if err == nil {
					_, err = db.ExecContext(ctx, sql)
				}
			}
			return err
		}
	}
	sources := []quietSource{
		{report.Count(rows) + " rows in PostgreSQL", "postgres", "url=" + server.URL, rows, fill(server,
			"INSERT INTO orders SELECT n, mod(n, 100), timestamp '2020-01-01' + n * interval '3 s' "+
				"FROM generate_series(1, %d) AS n", "VACUUM ANALYZE orders")},
		{report.Count(rows) + " rows in SQLite", "sqlite", "url=" + file.URL, rows, fill(file,
			"WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d) "+
				"INSERT INTO orders SELECT n, n %% 100, datetime(1577836800 + 3 * n, 'unixepoch') FROM s")},
		{report.Count(files) + " files", "files", "dir=" + dir, files, func() error { return deliver(dir, files) }},
	}
	table := "| Source | First load | Nothing new |\n|---|--:|--:|\n"
	for _, source := range sources {
		log.Printf("%s: filling and loading", source.name)
		first, quiet, err := source.measure(ctx, s, dir)
		if err != nil {
			return fmt.Errorf("%s: %w", source.name, err)
		}
		table += fmt.Sprintf("| %s | %.1f s, %d MiB | %d ms, %d MiB |\n",
			source.name, first.time.Seconds(), first.peak>>20, quiet.time.Milliseconds(), quiet.peak>>20)
	}
	fmt.Print(table)
	return nil
}

func deliver(dir string, files int64) error {
	err := os.Mkdir(filepath.Join(dir, "in"), 0o777)
	for n := int64(0); n < files && err == nil; n++ {
		path := filepath.Join(dir, "in", fmt.Sprintf("delivery-%06d.csv", n))
		err = os.WriteFile(path, fmt.Appendf(nil, "id,amount\n%d,%d\n", n, n%100), 0o666)
	}
	return err
}

func (q quietSource) measure(ctx context.Context, s settings, dir string) (first, quiet measure, _ error) {
	if err := errors.Join(q.fill(), build(ctx, "bench/quiet/"+q.pipeline+".yaml", dir)); err != nil {
		return first, quiet, err
	}
	reportFile := filepath.Join(dir, "report.json")
	command := slices.Concat([]string{filepath.Join(dir, q.pipeline), "-p", q.param, "--report", reportFile}, s.flags)
	runs := make([]measure, 1+s.runs)
	for i, want := 0, q.rows; i < len(runs); i, want = i+1, 0 {
		var err error
		if runs[i], err = timeProcess(ctx, command); err != nil {
			return first, quiet, err
		}
		var account report.Run
		text, err := os.ReadFile(reportFile)
		if err := errors.Join(err, json.Unmarshal(text, &account)); err != nil {
			return first, quiet, err
		}
		if written := account.Steps[1].Written; written != want {
			return first, quiet, fmt.Errorf("run %d has loaded %d rows, and not %d", i+1, written, want)
		}
	}
	return runs[0], summarize(runs[1:]), nil
}
