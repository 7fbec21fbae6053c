//go:build unix

package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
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
	for i := range s.runs {
		log.Printf("%s: run %d of %d", job, i+1, s.runs)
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
		m.peak = usage.Maxrss
		if runtime.GOOS != "darwin" {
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
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s | %s |\n",
			r.job, cell(r.sluice), cell(r.duckdb), cell(r.polars), ratio)
	}
	return table.String()
}

// chart draws the median times as an SVG bar chart, which reads on a light page and on a dark one.
func chart(results []result) string {
	const left, barsWidth, barHeight, jobHeight = 105, 480, 14, 58
	var longest float64
	for _, r := range results {
		slowest := max(summarize(r.sluice).time, summarize(r.duckdb).time, summarize(r.polars).time)
		longest = max(longest, slowest.Seconds())
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" `+
		`font-family="sans-serif" font-size="12" fill="#777">`+"\n", left+barsWidth+110, jobHeight*len(results))
	svg.WriteString("<title>Seconds for each job; shorter is faster</title>\n")
	for i, r := range results {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end" font-size="14" font-weight="bold">%s</text>`+"\n",
			left-10, i*jobHeight+2*barHeight, r.job)
		for j, bar := range []struct {
			name, colour string
			runs         []measure
		}{{"Sluice", "#1f77d0", r.sluice}, {"DuckDB", "#999", r.duckdb}, {"Polars", "#bbb", r.polars}} {
			seconds := summarize(bar.runs).time.Seconds()
			y, width := i*jobHeight+j*(barHeight+2), barsWidth*seconds/longest
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/>`+
				`<text x="%.0f" y="%d">%s %.2f s</text>`+"\n",
				left, y, width, barHeight, bar.colour, left+width+6, y+barHeight-3, bar.name, seconds)
		}
	}
	return svg.String() + "</svg>\n"
}

// fingerprint stands for the content of a file.
type fingerprint struct {
	size int64
	sum  [sha256.Size / 8]uint64
}

func (f *fingerprint) add(hash []byte) {
	for i := range f.sum {
		f.sum[i] += binary.LittleEndian.Uint64(hash[8*i:])
	}
}

// digest fingerprints a file's bytes or, if unordered, its first line and the multiset of the others, which is to
// compare them sorted. It holds no file in memory, since Linux counts this process's peak in that of its children.
func digest(path string, unordered bool) (f fingerprint, err error) {
	file, err := os.Open(path)
	if err != nil {
		return f, err
	}
	defer file.Close()
	if !unordered {
		hash := sha256.New()
		f.size, err = io.Copy(hash, file)
		f.add(hash.Sum(nil))
		return f, err
	}
	lines := bufio.NewReaderSize(file, 1<<16)
	for {
		line, err := lines.ReadSlice('\n')
		hash := sha256.Sum256(line)
		f.add(hash[:])
		if f.size == 0 {
			f.add(hash[:]) // the header counts twice, and so cannot trade places with a row
		}
		f.size += int64(len(line))
		if errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return f, err
		}
	}
}
