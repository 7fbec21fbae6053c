//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// takeOutput returns the digest and the size of a job's output, and empties its folder, so that no run can pass on
// another's output, or pay for deleting it.
func takeOutput(ctx context.Context, j job, out string) (sum string, size int64, err error) {
	path, err := outputOf(out, j.name)
	if err != nil {
		return "", 0, err
	}
	size, sizeErr := sizeOf(path)
	sum, err = digest(ctx, j, path)
	return sum, size, errors.Join(sizeErr, err, os.RemoveAll(out), os.Mkdir(out, 0o700))
}

func outputOf(folder, job string) (string, error) {
	paths, _ := filepath.Glob(filepath.Join(folder, job+"*")) // the pattern is well formed
	if len(paths) != 1 {
		return "", fmt.Errorf("there must be one output whose name starts with %s, and there are %q", job, paths)
	}
	return paths[0], nil
}

// sizeOf returns the bytes of a file, or of all the files under a folder.
func sizeOf(path string) (size int64, err error) {
	err = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	})
	return size, err
}

// digest has DuckDB read an output, and returns the names of its columns, the number of its rows, and a hash of the
// text of their cells.
func digest(ctx context.Context, j job, path string) (string, error) {
	rows, err := reader(ctx, path)
	if err != nil {
		return "", err
	}
	duck := func(sql string) (string, error) {
		return run(ctx, "duckdb", "-bail", "-list", "-noheader", "-c", "SET TimeZone = 'UTC'; "+sql)
	}
	names, err := duck("SELECT column_name FROM (DESCRIBE FROM " + rows + ")")
	if err != nil {
		return "", err
	}
	cells := []string{"row_number() OVER ()"}
	if j.AnyOrder {
		cells = nil
	}
	for name := range strings.SplitSeq(names, "\n") {
		cell := `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		for pattern, kind := range j.CompareAs {
			if matches, err := regexp.MatchString("^(?:"+pattern+")$", name); err != nil {
				return "", err
			} else if matches {
				cell += "::" + kind
			}
		}
		cells = append(cells, cell+"::VARCHAR")
	}
	// The outer hash keeps the sum from staying the same when two rows trade a cell.
	sum, err := duck(fmt.Sprintf("SELECT count(*), sum(h) FROM (SELECT hash(hash(%s)) AS h FROM %s)",
		strings.Join(cells, ", "), rows))
	return strings.ReplaceAll(names, "\n", ",") + "|" + sum, err
}

// reader returns the SQL that reads an output.
func reader(ctx context.Context, path string) (string, error) {
	const dialect = `all_varchar = true, header = true, delim = ',', quote = '"', escape = '"', skip = 0, comment = ''`
	switch filepath.Ext(path) {
	case ".parquet":
		return "read_parquet('" + escape(path) + "')", nil
	case ".jsonl":
		return "read_json('" + escape(path) + "', format = 'newline_delimited', sample_size = -1)", nil
	case ".db":
		table, err := run(ctx, "sqlite3", path, ".tables")
		if err != nil {
			return "", err
		}
		_, err = run(ctx, "sqlite3", "-csv", "-header", path, `.once "`+path+`.csv"`, "SELECT * FROM "+table)
		path += ".csv"
		if err != nil {
			return "", err
		}
	case ".xlsx":
		const convert = "import polars, sys; polars.read_excel(sys.argv[1]).write_csv(sys.argv[1] + '.csv')"
		if _, err := run(ctx, python("-c", convert, path)...); err != nil {
			return "", err
		}
		path += ".csv"
	case "":
		if parts, _ := filepath.Glob(filepath.Join(path, "*", "*.parquet")); parts != nil {
			return "read_parquet('" + escape(path) + "/*/*.parquet', hive_partitioning = true)", nil
		}
		// A folder has KEY.csv or COLUMN=KEY/*.csv. The key becomes a cell, so that a row in the wrong file is noticed.
		return fmt.Sprintf(`(SELECT * REPLACE (regexp_extract(filename[%d:], '^([^/]*=)?([^/.]*)', 2) AS filename)
			FROM read_csv('%s/**/*.csv', %s, filename = true, hive_partitioning = false))`,
			len([]rune(path))+2, escape(path), dialect), nil
	}
	return "read_csv('" + escape(path) + "', " + dialect + ")", nil
}

// escape prepares text to stand between SQL's single quotes.
func escape(text string) string { return strings.ReplaceAll(text, "'", "''") }
