//go:build unix

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The tools that have a column of their own in the table. The floor is a codec or a server alone, and has no output.
const (
	sluice = "Sluice"
	duckdb = "DuckDB"
	floor  = "floor"
)

// contender is one tool's way to do a job.
type contender struct {
	tool string
	command
	runs []measure
}

// result holds every run of one job. Sluice is the first contender.
type result struct {
	job
	contenders []*contender
	failed     bool
}

// race runs the contenders in turn, and checks each of their outputs against DuckDB's.
func race(ctx context.Context, s settings, j job, binaries string) (result, error) {
	r := result{job: j}
	out, err := os.MkdirTemp(s.out, "sluice-bench-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(out)
	env := []string{"data=" + s.data, "out=" + out, "format=" + j.Format, "PYTHONPATH=bench/peers", "TZ=UTC"}
	if j.Postgres {
		db, stop, err := startPostgres()
		if err != nil {
			return r, err
		}
		defer stop()
		env = append(env, "BENCH_POSTGRES="+db.URL)
	}
	if err := j.runUntimed(ctx, "setup", env); err != nil {
		return r, err
	}

	// This run is not timed. It also brings the input into the page cache.
	reference, err := query(s, j, out, binaries, env)
	if err != nil {
		return r, err
	}
	if _, err := reference.run(ctx); err != nil {
		return r, err
	}
	want, _, err := takeOutput(ctx, j, out)
	if err != nil {
		return r, err
	}

	r.contenders = []*contender{{tool: sluice, command: command{args: j.arguments(s, binaries, out), env: env}}}
	if !s.alone {
		r.contenders = append(r.contenders, peers(j, reference, env)...)
	}
	for i := range s.runs {
		log.Printf("%s: run %d of %d", j.name, i+1, s.runs)
		for _, c := range r.contenders {
			if err := c.enter(ctx, j, out, want); err != nil {
				return r, fmt.Errorf("%s: %w", c.tool, err)
			}
		}
	}
	return r, nil
}

// enter times one run, and checks its output.
func (c *contender) enter(ctx context.Context, j job, out, want string) error {
	if err := j.runUntimed(ctx, "reset", c.env); err != nil {
		return err
	}
	m, err := c.measure(ctx)
	if err == nil {
		err = j.runUntimed(ctx, "export", c.env)
	}
	if err != nil {
		return err
	}
	if c.tool != floor {
		got, size, err := takeOutput(ctx, j, out)
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("the rows are not DuckDB's; the columns, count and digest are\n%s\nand not\n%s",
				got, want)
		}
		m.size = size
	}
	c.runs = append(c.runs, m)
	return nil
}

// arguments returns the command line of the job's binary.
func (j job) arguments(s settings, binaries, out string) []string {
	params := []string{filepath.Join(binaries, j.name), "-p", "data=" + s.data, "-p", "out=" + out}
	return slices.Concat(params, j.Flags, s.flags)
}

// query returns the command with which DuckDB writes the job's rows.
func query(s settings, j job, out, scratch string, env []string) (command, error) {
	path := j.stem + ".sql"
	if !exists(path) {
		path = j.stem + ".expected.sql"
	}
	text, err := os.ReadFile(path)
	names := strings.NewReplacer("${data}", escape(s.data), "${out}", escape(out), "${format}", j.Format)
	sql := "SET temp_directory = '" + escape(scratch) + "/spill';\n" + names.Replace(string(text))
	args := []string{"duckdb", "-bail", "-f", "bench/peers/macros.sql"}
	for _, set := range j.Data {
		if macros := "bench/peers/" + set + ".sql"; exists(macros) {
			args = append(args, "-f", macros)
		}
	}
	return command{args: append(args, "-c", sql), env: env}, err
}

func script(j job, name string, env []string) command {
	return command{args: []string{"sh", "-e", j.stem + "." + name + ".sh"}, env: env}
}

// runUntimed runs one of the job's scripts, if it has it.
func (j job) runUntimed(ctx context.Context, name string, env []string) (err error) {
	if j.has("." + name + ".sh") {
		_, err = script(j, name, env).run(ctx)
	}
	return err
}

// peers returns the contenders for which the job has files.
func peers(j job, reference command, env []string) (found []*contender) {
	if j.has(".sql") {
		found = append(found, &contender{tool: duckdb, command: reference})
	}
	if j.has(".py") {
		for _, engine := range []string{"streaming", "in-memory"} {
			c := command{args: python(j.stem + ".py"), env: append([]string{"engine=" + engine}, env...)}
			found = append(found, &contender{tool: "Polars " + engine, command: c})
		}
	}
	if j.has(".lxml.py") {
		found = append(found, &contender{tool: "lxml", command: command{args: python(j.stem + ".lxml.py"), env: env}})
	}
	for _, tool := range []string{"sqlite3", "psql", floor} {
		if j.has("." + tool + ".sh") {
			found = append(found, &contender{tool: tool, command: script(j, tool, env)})
		}
	}
	return found
}
