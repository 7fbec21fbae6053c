//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/internal/testing/dbtest"
)

const salesTable = `CREATE TABLE sales (order_id bigint %s, order_date date, customer_id text, state text,
	postal_code text, status text, product text, quantity bigint, unit_price numeric(8,2), comment text,
	amount numeric(14,2))`

// duplicateEvery is how many rows there are to one duplicate key.
const duplicateEvery = 1000

// load is one way to fill the table.
type load struct {
	name, key string
	command   []string
	// again runs on the table that the load before has filled, and must fail.
	again bool
	runs  []measure
	// digest stands for what the table then holds.
	digest string
}

// startPostgres starts a server with an empty database. It puts the password in the environment, and psql on PATH.
func startPostgres() (db *dbtest.Database, stop func(), err error) {
	psql, err := dbtest.Program("psql")
	if err != nil {
		return nil, nil, err
	}
	path := os.Getenv("PATH") + ":" + filepath.Dir(psql)
	if err := errors.Join(os.Setenv("PATH", path), os.Setenv("PGPASSWORD", dbtest.Password)); err != nil {
		return nil, nil, err
	}
	server, err := dbtest.Start("postgres")
	if err != nil {
		return nil, nil, err
	}
	if db, err = server.NewDatabase(); err != nil {
		server.Stop()
		return nil, nil, err
	}
	return db, func() { _ = db.Close(); server.Stop() }, nil
}

// racePostgres loads the rows of the clean job into a new server with default settings.
func racePostgres(ctx context.Context, s settings, dir string) error {
	if err := prepareLoads(ctx, s, dir); err != nil {
		return err
	}
	db, stop, err := startPostgres()
	if err != nil {
		return err
	}
	defer stop()

	sluice := func(data string) []string {
		params := []string{"-p", "data=" + data, "-p", "out=" + dir, "-p", "url=" + db.URL}
		return slices.Concat([]string{filepath.Join(dir, "load")}, params, s.flags)
	}
	copyClean := `\copy sales FROM '` + filepath.Join(dir, "clean.csv") + `' (FORMAT csv, HEADER)`
	loads := []*load{
		{name: "`psql`'s `\\copy` of the cleaned file", command: []string{"psql", "-X", db.URL, "-c", copyClean}},
		{name: "Sluice, with validation", command: sluice(s.data)},
		{name: "with a primary key", key: "PRIMARY KEY", command: sluice(s.data)},
		{name: "and all duplicates, until the threshold trips", again: true, command: sluice(s.data)},
		{name: "and 0.1% duplicates", key: "PRIMARY KEY", command: sluice(dir)},
	}
	for i := range s.runs {
		log.Printf("postgres: run %d of %d", i+1, s.runs)
		for _, l := range loads {
			if err := l.run(ctx, db); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(loads[:4], func(l *load) bool { return l.digest != loads[0].digest }) {
			return errors.New("the table that Sluice has loaded differs from psql's")
		}
	}
	fmt.Println("| Load | Time | Client's peak | Rows in the table |\n|---|--:|--:|--:|")
	for _, l := range loads {
		m := summarize(l.runs)
		rows, _, _ := strings.Cut(l.digest, "|")
		fmt.Printf("| %s | %.2f s | %d MiB | %s |\n", l.name, m.time.Seconds(), m.peak>>20, rows)
	}
	return nil
}

func prepareLoads(ctx context.Context, s settings, dir string) error {
	if err := build(ctx, "bench/postgres/load.yaml", dir); err != nil {
		return err
	}
	if _, err := run(ctx, filepath.Join(dir, "clean"), "-p", "data="+s.data, "-p", "out="+dir); err != nil {
		return err
	}
	return addDuplicates(filepath.Join(dir, "sales.csv"), filepath.Join(s.data, "sales.csv"))
}

func (l *load) run(ctx context.Context, db *dbtest.Database) error {
	setup := []string{"DROP TABLE IF EXISTS sales", fmt.Sprintf(salesTable, l.key), "CHECKPOINT"}
	if l.again {
		setup = setup[2:]
	}
	for _, sql := range setup {
		if _, err := db.ExecContext(ctx, sql); err != nil {
			return err
		}
	}
	m, err := timeProcess(ctx, l.command)
	if tripped := err != nil && strings.Contains(err.Error(), "over max_percent"); l.again && !tripped {
		return errors.Join(errors.New("a file of duplicates did not trip the threshold"), err)
	} else if !l.again && err != nil {
		return err
	}
	digest, err := db.Lines("SELECT count(*), sum(hashtext(sales::text)) FROM sales")
	l.runs, l.digest = append(l.runs, m), strings.Join(digest, "")
	return err
}

// addDuplicates copies the sales, whose keys count from 1, and gives some rows the key of an earlier one.
func addDuplicates(to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	lines, out, random := bufio.NewScanner(in), bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	for lines.Scan() {
		line := lines.Bytes()
		key, rest, _ := bytes.Cut(line, []byte(","))
		if n, err := strconv.Atoi(string(key)); err == nil && n > 1 && random.IntN(duplicateEvery) == 0 {
			line = fmt.Appendf(nil, "%d,%s", 1+random.IntN(n-1), rest)
		}
		fmt.Fprintf(out, "%s\n", line)
	}
	return errors.Join(lines.Err(), out.Flush(), file.Close())
}
