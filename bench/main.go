//go:build unix

// Command bench times Sluice against DuckDB and Polars, and prints a Markdown table. Run it from the repository's root:
//
//	go run ./bench [flags] [JOB...] [-- FLAGS FOR SLUICE'S BINARIES]
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/report"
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
	paths, _ := filepath.Glob("bench/jobs/*.yaml") // the pattern is well formed
	all := lists.Map(paths, func(path string) string { return strings.TrimSuffix(filepath.Base(path), ".yaml") })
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
