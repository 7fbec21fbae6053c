//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

func peerVersions(ctx context.Context) (string, error) {
	duckdb, duckErr := run(ctx, "duckdb", "-list", "-noheader", "-c", "SELECT version()")
	polars, polarsErr := run(ctx, python("-c",
		"import fastexcel, lxml, openpyxl, polars, pyarrow, xlsxwriter; print(polars.__version__)")...)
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
		return errors.New("put duckdb on PATH, and a python3 of 3.11 or later with polars, pyarrow, openpyxl, " +
			"lxml, xlsxwriter and fastexcel; or install micromamba, which fetches them")
	}
	log.Print("installing DuckDB and Polars in ", peers)
	_, err = run(ctx, "micromamba", "create", "-y", "-p", peers, "--override-channels", "-c", "conda-forge",
		"duckdb-cli", "polars", "pyarrow", "openpyxl", "fastexcel", "lxml", "xlsxwriter", "python=3.11")
	return err
}

// buildJobs builds the compiler, the stopwatch and the codec command from the checkout, and puts them on PATH. It then
// builds each job.
func buildJobs(ctx context.Context, jobs []job, binaries string) error {
	tools := filepath.Join(binaries, ".tools")
	_, err := run(ctx, "go", "build", "-o", tools+"/", "./cmd/sluice", "./bench/stopwatch", "./bench/codec")
	if err != nil {
		return err
	}
	if err := os.Setenv("PATH", tools+":"+os.Getenv("PATH")); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := build(ctx, j.definition, binaries); err != nil {
			return err
		}
	}
	return nil
}

func build(ctx context.Context, definition, binaries string) error {
	name := strings.TrimSuffix(filepath.Base(definition), ".yaml")
	log.Print("building ", name)
	_, err := run(ctx, "sluice", "build", definition, "-o", filepath.Join(binaries, name))
	return err
}

// conditions says what was measured, and on what.
func conditions(ctx context.Context, s settings) string {
	text := fmt.Sprintf("Median of %d, at scale %v", s.runs, s.scale)
	if len(s.flags) > 0 {
		text += ", with " + strings.Join(s.flags, " ")
	}
	text += fmt.Sprintf("; %d cores, %s/%s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	if versions, err := peerVersions(ctx); err == nil {
		text += "; " + versions
	}
	return text + "."
}
