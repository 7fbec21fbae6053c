//go:build unix

package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
)

// run runs a command whose output is only worth seeing if it fails.
func run(ctx context.Context, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

func peerVersions(ctx context.Context) (string, error) {
	duckdb, duckErr := run(ctx, "duckdb", "-list", "-noheader", "-c", "SELECT version()")
	polars, polarsErr := run(ctx, "python3", "-c", "import polars; print(polars.__version__)")
	return fmt.Sprintf("DuckDB %s, Polars %s", strings.TrimPrefix(duckdb, "v"), polars), errors.Join(duckErr, polarsErr)
}

// findPeers puts DuckDB and Polars on PATH, and installs them from conda-forge if it must.
func findPeers(ctx context.Context) error {
	if _, err := peerVersions(ctx); err == nil {
		return nil
	}
	peers, err := filepath.Abs(filepath.Join(workDir, "peers"))
	if err != nil {
		return err
	}
	if err := os.Setenv("PATH", filepath.Join(peers, "bin")+":"+os.Getenv("PATH")); err != nil {
		return err
	}
	if _, err := peerVersions(ctx); err == nil {
		return nil
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return errors.New("put duckdb and a python3 with polars on PATH, or install micromamba, which fetches them")
	}
	log.Print("installing DuckDB and Polars in ", peers)
	_, err = run(ctx, "micromamba", "create", "-y", "-p", peers,
		"--override-channels", "-c", "conda-forge", "duckdb-cli", "polars", "python=3.12")
	return err
}

// dataSetOf returns the name of the input of a job.
func dataSetOf(job string) string {
	if slices.Contains([]string{"wide", "text", "sensors"}, job) {
		return job
	}
	return "sales"
}

// generateData returns a folder with the inputs of some jobs. It makes each once for each size and each version of
// the generator.
func generateData(ctx context.Context, rows int, jobs []string) (string, error) {
	sources, _ := filepath.Glob("bench/gendata/*.go") // the pattern is well formed
	version := sha256.New()
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		version.Write(source)
	}
	dir := filepath.Join(workDir, fmt.Sprintf("data-%d-%.4x", rows, version.Sum(nil)))
	for _, job := range jobs {
		name := dataSetOf(job)
		done := filepath.Join(dir, name+".done")
		if _, err := os.Stat(done); err == nil {
			continue
		}
		log.Printf("generating %s in %s", name, dir)
		_, err := run(ctx, "go", "run", "./bench/gendata", "-rows", strconv.Itoa(rows), "-dir", dir, name)
		if err != nil {
			return "", err
		}
		if err := os.WriteFile(done, nil, 0o666); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// buildJobs builds the compiler from the checkout, and each job with it.
func buildJobs(ctx context.Context, jobs []string, dir string) error {
	log.Print("building ", strings.Join(jobs, ", "))
	compiler := filepath.Join(dir, "compiler", "sluice")
	if _, err := run(ctx, "go", "build", "-o", compiler, "./cmd/sluice"); err != nil {
		return err
	}
	for _, job := range jobs {
		if _, err := run(ctx, compiler, "build", "bench/jobs/"+job+".yaml", "-o", filepath.Join(dir, job)); err != nil {
			return err
		}
	}
	return nil
}

// conditions says what was measured, and on what.
func conditions(ctx context.Context, s settings) string {
	text := fmt.Sprintf("Median of %d", s.runs)
	if info, err := os.Stat(filepath.Join(s.data, "sales.csv")); err == nil {
		text += ", on " + report.Bytes(info.Size()) + " of CSV"
	}
	if len(s.flags) > 0 {
		text += ", with " + strings.Join(s.flags, " ")
	}
	text += fmt.Sprintf("; %d cores, %s/%s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	if versions, err := peerVersions(ctx); err == nil {
		text += "; " + versions
	}
	return text + "."
}
