//go:build unix

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// measure is one run of a whole process.
type measure struct {
	time time.Duration
	peak int64 // resident bytes
	cpu  time.Duration
}

// result holds every run of one job. A peer that was not timed has none.
type result struct {
	job                    string
	sluice, duckdb, polars []measure
}

// race runs the contenders in turn, and checks each of Sluice's outputs against DuckDB's.
func race(ctx context.Context, s settings, job, binary string) (result, error) {
	r := result{job: job}
	out, err := os.MkdirTemp(s.out, "sluice-bench-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(out)
	file := filepath.Join(out, job+".csv")
	sluice := append([]string{binary, "-p", "data=" + s.data, "-p", "out=" + out}, s.flags...)
	duckdb := []string{"bench/peers/duckdb.sh", job, s.data, file}
	polars := []string{"python3", "bench/peers/polars_jobs.py", job, s.data, file}

	// This run is not timed. It also brings the input into the page cache.
	if _, err := timeProcess(ctx, duckdb); err != nil {
		return r, err
	}
	want, err := digest(file, isUnordered(job))
	if err != nil {
		return r, err
	}

	// Each run starts without its output, so that none can pass on another's, or pay for deleting it.
	enter := func(runs *[]measure, args []string) error {
		if err := os.Remove(file); err != nil {
			return err
		}
		m, err := timeProcess(ctx, args)
		*runs = append(*runs, m)
		return err
	}
	for round := range s.runs {
		log.Printf("%s: run %d of %d", job, round+1, s.runs)
		if err := enter(&r.sluice, sluice); err != nil {
			return r, err
		}
		if got, err := digest(file, isUnordered(job)); err != nil {
			return r, err
		} else if got != want {
			return r, fmt.Errorf("the output (%d bytes) differs from DuckDB's (%d bytes)", got.size, want.size)
		}
		if s.alone {
			continue
		}
		if err := enter(&r.duckdb, duckdb); err != nil {
			return r, err
		}
		if err := enter(&r.polars, polars); err != nil {
			return r, err
		}
	}
	return r, nil
}

// isUnordered reports whether DuckDB writes a job's rows in no particular order.
func isUnordered(job string) bool { return job == "customers" }

func timeProcess(ctx context.Context, args []string) (measure, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	began := time.Now()
	output, err := cmd.CombinedOutput()
	m := measure{time: time.Since(began)}
	if err != nil {
		return m, fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output)
	}
	m.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if m.peak = usage.Maxrss; runtime.GOOS != "darwin" {
			m.peak *= 1024
		}
	}
	return m, nil
}

// summarize returns the median time and the highest peak.
func summarize(runs []measure) (m measure) {
	var times []time.Duration
	for _, run := range runs {
		times, m.peak = append(times, run.time), max(m.peak, run.peak)
	}
	slices.Sort(times)
	m.time = (times[(len(times)-1)/2] + times[len(times)/2]) / 2
	return m
}

func markdown(results []result) string {
	cell := func(runs []measure) string {
		if len(runs) == 0 {
			return "-"
		}
		m := summarize(runs)
		return fmt.Sprintf("%.2f s, %d MiB", m.time.Seconds(), m.peak>>20)
	}
	var table strings.Builder
	table.WriteString("| Job | Sluice | DuckDB | Polars | Ratio |\n|---|--:|--:|--:|--:|\n")
	for _, r := range results {
		ratio := "-"
		if len(r.duckdb) > 0 {
			faster := min(summarize(r.duckdb).time, summarize(r.polars).time)
			ratio = fmt.Sprintf("%.1f", faster.Seconds()/summarize(r.sluice).time.Seconds())
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s | %s |\n", r.job, cell(r.sluice), cell(r.duckdb), cell(r.polars), ratio)
	}
	return table.String()
}
