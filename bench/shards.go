//go:build unix

package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-etl/sluice/internal/testing/shardtest"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// shardedRun is the cost of one run in shards.
type shardedRun struct {
	cpu, split, finish time.Duration
	exchanged          int64
}

// raceShards compares the CPU time of a run in shards with that of a single run, whose output it must give.
func raceShards(ctx context.Context, s settings, jobs []job, binaries string) error {
	out, err := os.MkdirTemp(s.out, "sluice-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(out)

	table := fmt.Sprintf("| Job | Single run | %d shards | Ratio | Of which `split` | `finish` | Exchanged |\n"+
		"|---|--:|--:|--:|--:|--:|--:|\n", s.shards)
	for _, j := range jobs {
		args := j.arguments(s, binaries, out)
		var singles []time.Duration
		var sharded []shardedRun
		for i := range s.runs {
			log.Printf("%s: run %d of %d", j.name, i+1, s.runs)
			single, run, err := compareShards(ctx, args, s.shards, out, j.name)
			if err != nil {
				return fmt.Errorf("%s: %w", j.name, err)
			}
			singles, sharded = append(singles, single), append(sharded, run)
		}
		slices.Sort(singles)
		slices.SortFunc(sharded, func(a, b shardedRun) int { return int(a.cpu - b.cpu) })
		single, run := singles[s.runs/2].Seconds(), sharded[s.runs/2]
		table += fmt.Sprintf("| `%s` | %.2f s | %.2f s | %.2f | %.2f s | %.2f s | %s |\n",
			j.name, single, run.cpu.Seconds(), run.cpu.Seconds()/single, run.split.Seconds(),
			run.finish.Seconds(), report.Bytes(run.exchanged))
	}
	fmt.Printf("%s\nCPU time. %s\n", table, conditions(ctx, s))
	return nil
}

func compareShards(ctx context.Context, args []string, shards int, out, job string) (time.Duration, shardedRun, error) {
	var sharded shardedRun
	m, err := timeProcess(ctx, args)
	if err != nil {
		return 0, sharded, err
	}
	want, err := takeHash(out, job)
	if err != nil {
		return 0, sharded, err
	}
	if sharded, err = runShards(ctx, args, shards, filepath.Join(out, "work")); err != nil {
		return 0, sharded, err
	}
	got, err := takeHash(out, job)
	if err == nil && got != want {
		err = errors.New("the output differs from that of a single run")
	}
	return m.cpu, sharded, err
}

// takeHash hashes the names and bytes of a job's output, which is a file or a folder, and removes it, so that no run
// can pass on another's.
func takeHash(folder, job string) (string, error) {
	path, err := outputOf(folder, job)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	err = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(hash, io.MultiReader(strings.NewReader(name), file))
		return err
	})
	return string(hash.Sum(nil)), errors.Join(err, os.RemoveAll(path))
}

// runShards runs the processes one after another.
func runShards(ctx context.Context, args []string, shards int, work string) (r shardedRun, err error) {
	defer os.RemoveAll(work)
	description, err := run(ctx, args[0], "--describe")
	if err != nil {
		return r, err
	}
	sharded := shardtest.Run{Shards: shards, Work: work, ID: "bench"}
	err = sharded.UpToFinish([]byte(description), func(round string, flags []string) error {
		m, err := timeProcess(ctx, slices.Concat(args, flags))
		r.cpu += m.cpu
		if round == spec.SplitRound {
			r.split += m.cpu
		}
		return err
	})
	if err != nil {
		return r, err
	}
	r.exchanged = sizeOfMatches(filepath.Join(work, "*", "*", "*"))
	m, err := timeProcess(ctx, slices.Concat(args, sharded.Finish()))
	r.cpu, r.finish = r.cpu+m.cpu, m.cpu
	return r, err
}

func sizeOfMatches(pattern string) (size int64) {
	paths, _ := filepath.Glob(pattern) // the pattern is well formed
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}
