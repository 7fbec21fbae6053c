//go:build unix

// Command bench times Sluice against DuckDB and Polars, and prints a Markdown table. Run it from the repository's root:
//
//	go run ./bench [flags] [JOB...] [-- FLAGS FOR SLUICE'S BINARIES]
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
)

// workDir keeps the peers and the data between runs. Git ignores it.
const workDir = "bench/.work"

type settings struct {
	rows, runs int
	data, out  string
	jobs       []string
	// flags go to Sluice's binaries.
	flags []string
	// alone times Sluice only. DuckDB still runs once, to check the output.
	alone bool
	// postgres times the loading of a table, in place of the jobs.
	postgres bool
	// shards, if not 0, compares a sharded run with a single one, in place of the peers.
	shards int
	chart  string
}

func main() {
	log.SetFlags(0)
	if err := benchmark(parseFlags()); err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags() (s settings) {
	pflag.IntVar(&s.rows, "rows", 5_000_000, "rows of sales to generate")
	pflag.IntVar(&s.runs, "runs", 5, "runs to take the median of")
	pflag.StringVar(&s.data, "data", "", "a folder that already has the inputs")
	pflag.StringVar(&s.out, "out", memoryFolder(), "where outputs go while they are checked")
	pflag.BoolVar(&s.alone, "alone", false, "do not time the peers")
	pflag.BoolVar(&s.postgres, "postgres", false, "time loads into PostgreSQL against psql, in place of the jobs")
	pflag.IntVar(&s.shards, "shards", 0,
		"compare the CPU time of a run in so many shards with a single run's, in place of the peers")
	pflag.StringVar(&s.chart, "chart", "", "also draw the times in this SVG file")
	pflag.Parse()
	s.jobs = pflag.Args()
	if dash := pflag.CommandLine.ArgsLenAtDash(); dash >= 0 {
		s.jobs, s.flags = s.jobs[:dash], s.jobs[dash:]
	}
	return s
}

func memoryFolder() string {
	if _, err := os.Stat("/dev/shm"); err == nil {
		return "/dev/shm"
	}
	return os.TempDir()
}

func benchmark(s settings) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if s.runs < 1 || s.rows < 1 {
		return errors.New("--runs and --rows must be at least 1")
	}
	if s.chart != "" && (s.alone || s.postgres || s.shards > 0) {
		return errors.New("--chart needs the times of the peers")
	}
	if s.postgres {
		s.jobs = []string{"clean"}
	}
	if s.jobs, err = chooseJobs(s.jobs); err != nil {
		return err
	}
	if s.data == "" {
		if s.data, err = generateData(ctx, s.rows, s.jobs); err != nil {
			return err
		}
	}
	binaries, err := os.MkdirTemp("", "sluice-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(binaries)
	if s.postgres {
		return racePostgres(ctx, s, binaries)
	}
	if s.shards > 0 {
		return raceShards(ctx, s, binaries)
	}
	if err := findPeers(ctx); err != nil {
		return err
	}
	if err := buildJobs(ctx, s.jobs, binaries); err != nil {
		return err
	}

	var results []result
	for _, job := range s.jobs {
		r, err := race(ctx, s, job, filepath.Join(binaries, job))
		if err != nil {
			return fmt.Errorf("%s: %w", job, err)
		}
		results = append(results, r)
	}
	fmt.Printf("%s\n%s\n", markdown(results), conditions(ctx, s))
	if s.chart == "" {
		return nil
	}
	return os.WriteFile(s.chart, []byte(chart(results)), 0o666)
}

// chooseJobs checks the names given, and returns every job if there are none.
func chooseJobs(names []string) ([]string, error) {
	all, _ := filepath.Glob("bench/jobs/*.yaml") // the pattern is well formed
	for i, path := range all {
		all[i] = strings.TrimSuffix(filepath.Base(path), ".yaml")
	}
	if len(all) == 0 {
		return nil, errors.New("run this from the repository's root")
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("there is no job %q; the jobs are %s", name, strings.Join(all, ", "))
		}
	}
	if len(names) == 0 {
		return all, nil
	}
	return names, nil
}
