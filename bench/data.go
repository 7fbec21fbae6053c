//go:build unix

package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// salesRows is the number of rows that gendata writes at a scale of 1.
const salesRows = 5_000_000

// generateData makes the data sets of some jobs that the folder lacks.
func generateData(ctx context.Context, s settings, jobs []job) error {
	if err := os.MkdirAll(filepath.Join(s.data, "done"), 0o777); err != nil {
		return err
	}
	scale, path := fmt.Sprint(s.scale), filepath.Join(s.data, "done", "scale")
	if kept, err := os.ReadFile(path); err == nil && string(kept) != scale {
		return fmt.Errorf("%s has inputs of another size: give --scale %s, or another --data", s.data, kept)
	}
	if err := os.WriteFile(path, []byte(scale), 0o666); err != nil {
		return err
	}
	for _, j := range jobs {
		for _, name := range j.Data {
			if err := generateSet(ctx, s, name); err != nil {
				return fmt.Errorf("generating %s: %w", name, err)
			}
		}
	}
	return nil
}

// generateSet makes a data set, unless this version of its generator has done so.
func generateSet(ctx context.Context, s settings, name string) error {
	commands, sources, err := generators(s, name)
	if err != nil {
		return err
	}
	hash := sha256.New()
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		hash.Write(source)
	}
	version := fmt.Sprintf("%x", hash.Sum(nil))
	done := filepath.Join(s.data, "done", strings.ReplaceAll(name, "/", "-")+".sha256")
	if kept, err := os.ReadFile(done); err == nil && string(kept) == version {
		return nil
	}
	log.Printf("generating %s in %s", name, s.data)
	if err := os.RemoveAll(done); err != nil {
		return err
	}
	for _, c := range commands {
		if _, err := c.run(ctx); err != nil {
			return err
		}
	}
	return os.WriteFile(done, []byte(version), 0o666)
}

// generators returns the commands that make a data set, and their source files. They are those of data/NAME.sh, .sql
// and .py that exist, in that order, and otherwise gendata.
func generators(s settings, name string) (commands []command, sources []string, err error) {
	dir, err := filepath.Abs("bench/data")
	if err != nil {
		return nil, nil, err
	}
	macros := filepath.Join(dir, "macros.sql")
	for _, kind := range []struct {
		ending  string
		program []string
	}{{".sh", []string{"sh", "-e"}}, {".sql", []string{"duckdb", "-bail", "-f", macros, "-f"}}, {".py", python()}} {
		if script := filepath.Join(dir, name+kind.ending); exists(script) {
			env := []string{fmt.Sprint("scale=", s.scale)}
			commands = append(commands, command{args: append(kind.program, script), env: env, dir: s.data})
			sources = append(sources, macros, script)
		}
	}
	if len(commands) > 0 {
		return commands, sources, nil
	}
	rows := fmt.Sprintf("%.0f", s.scale*salesRows)
	sources, err = filepath.Glob("bench/gendata/*.go")
	return []command{{args: []string{"go", "run", "./bench/gendata", "-rows", rows, "-dir", s.data, name}}}, sources, err
}
