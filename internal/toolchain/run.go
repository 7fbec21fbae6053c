package toolchain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/sluice-etl/sluice/internal/interrupt"
)

// keepUnused is how long the cache keeps a binary that nobody runs.
const keepUnused = 3 * 24 * time.Hour

// Run builds the generated files, unless the user's cache has their binary, and runs it under the given name with
// this process's standard streams and signals. Where it can, the binary replaces this process and Run never returns.
func Run(ctx context.Context, files map[string][]byte, name string, args []string) (exitCode int, err error) {
	binary, release, err := Cached(ctx, files)
	defer release()
	if err != nil {
		return 0, err
	}
	argv := append([]string{name}, args...)
	if _, err := cacheDir(); err == nil { // else the binary must be removed once it has run
		interrupt.Release()
		_ = syscall.Exec(binary, argv, os.Environ()) // Windows cannot; any other failure recurs below
	}
	return runChild(&exec.Cmd{Path: binary, Args: argv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
}

// Cached builds the generated files, unless the user's cache has their binary, and returns its absolute path.
// The caller calls release once it is done with the binary.
func Cached(ctx context.Context, files map[string][]byte) (binary string, release func(), err error) {
	dir, err := cacheDir()
	release = func() {}
	if err != nil {
		if dir, release, err = interrupt.TempDir("", "sluice-run-"); err != nil {
			return "", release, err
		}
	}
	if binary, err = buildOnce(ctx, files, dir); err == nil {
		binary, err = filepath.Abs(binary)
	}
	return binary, release, err
}

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "sluice", "run")
	return dir, os.MkdirAll(dir, 0o700)
}

// buildOnce keeps binaries in dir under the digest of all their source, and returns the path of this one.
func buildOnce(ctx context.Context, files map[string][]byte, dir string) (string, error) {
	module, err := withRuntime(files)
	if err != nil {
		return "", err
	}
	options := Options{}.withDefaults()
	digest := sha256.New()
	fmt.Fprintln(digest, settings(options))
	for _, name := range slices.Sorted(maps.Keys(module)) {
		fmt.Fprintf(digest, "%q %d\n%s", name, len(module[name]), module[name])
	}
	options.Output = filepath.Join(dir, Executable(fmt.Sprintf("%.16x", digest.Sum(nil)), ""))

	now := time.Now()
	if os.Chtimes(options.Output, now, now) == nil {
		return options.Output, nil
	}
	removeOlder(dir, now.Add(-keepUnused))
	return options.Output, Build(ctx, files, options)
}

// removeOlder does its best: what stays is tried again by the next build.
func removeOlder(dir string, limit time.Time) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(limit) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

func runChild(cmd *exec.Cmd) (exitCode int, err error) {
	signals := make(chan os.Signal, 1)
	interrupt.Notify(signals)
	defer signal.Stop(signals)
	interrupt.Release()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			_ = cmd.Process.Signal(s) // on Windows the console has already told the child
		case err := <-done:
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
				return exit.ExitCode(), nil
			}
			return 0, err
		}
	}
}
