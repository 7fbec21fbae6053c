package compiler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
)

// Each case is the actions of a workflow under a for_each. Its rows may share only what it takes up itself.
func TestRowsOfForEachShareNoResult(t *testing.T) {
	t.Parallel()
	const (
		file  = "pipeline: file.yaml\n"
		table = "pipeline: table.yaml\n"
		mail  = "mail: {server: 'localhost:25', from: a@example.com, to: b@example.com, subject: s"
	)
	refused := []string{
		file + "pipeline: {file: read.yaml, params: {from: other.csv}}",
		file + "pipeline: {file: read.yaml, params: {from: 'out/**/*.txt'}}",
		file + "command: [echo, done]",
		file + "command: [psql, -c, 'SELECT * FROM log']",
		file + "files: {mkdir: out}",
		file + "file_exists: out/result.csv",
		file + "sql: {connection: db, statements: 'DELETE FROM out'}",
		file + mail + "}",
		file + "files: {copy: out/result.csv, to: kept.csv, overwrite: true}",
		"files: {delete: out/result.csv, allow_missing: true}\n" + file,
		"command: [rm, -f, out/result.csv]\n" + file,
		"pipeline: file.yaml, on_failure: a1\n" + mail + ", attach: out/result.csv}",
		"pipeline: {file: table.yaml, params: {query: 'SELECT 1 AS totals FROM sales'}}",
		"pipeline: {file: table.yaml, params: {query: 'SELECT id FROM raw.totals'}}",
		"pipeline: {file: table.yaml, params: {query: 'SELECT id FROM totals', source: other.db}}",
		table + "sql: {connection: db, statements: 'ANALYZE totals'}",
		"sql: {connection: db, statements: 'DELETE FROM totals'}\n" + table,
	}
	allowed := []string{
		file + "pipeline: {file: read.yaml, params: {from: ./out/result.csv}}",
		file + "pipeline: {file: read.yaml, params: {from: 'out/*.csv'}}",
		file + "pipeline: {file: read.yaml, params: {from: '**/*.csv'}}",
		file + "workflow: read_inside.yaml",
		file + "command: [sh, -c, 'curl -F f=@out/result.csv localhost']",
		file + "command: [sync, out/]",
		file + "command: {args: [upload, result.csv], dir: out}",
		file + "command: [upload]\nfiles: {delete: out/result.csv}",
		file + "files: {move: out/result.csv, to: 'kept/${id}.csv'}",
		file + mail + ", attach: out/result.csv}",
		"pipeline: {file: read.yaml, params: {from: out/result.csv}}\n" + file,
		"pipeline: {file: table.yaml, params: {query: 'SELECT id FROM totals'}}",
		table + `sql: {connection: db, statements: 'INSERT INTO history SELECT * FROM "Totals"'}`,
		table + "command: [sqlite3, data.db, 'SELECT * FROM totals']",
	}
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("version: 1\n"+text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	const source = "steps:\n- {name: in, read_csv: {path: in.csv, fields: {id: int}}}\n"
	write("list.yaml", "pipeline: list\n"+source+"- {name: out, write_result: {}}")
	write("file.yaml", "pipeline: file\n"+source+"- {name: out, write_csv: {path: out/result.csv}}")
	write("read.yaml", "pipeline: read\nparams: {from: null}\n"+strings.Replace(source, "in.csv", `"${from}"`, 1)+
		"- {name: out, pass: {}}")
	write("read_inside.yaml", `workflow: read_inside
params: {folder: out}
actions: [{name: read, pipeline: {file: read.yaml, params: {from: "${folder}/result.csv"}}}]`)
	write("each.yaml", `workflow: each
actions:
- {name: list, pipeline: list.yaml}
- {name: each, workflow: {file: row.yaml, for_each: list, params: {id: "${row.id}"}}}`)

	for i, actions := range append(refused, allowed...) {
		// A query cannot be passed as a parameter, so it moves into the callee.
		query := "SELECT id FROM sales"
		if before, rest, found := strings.Cut(actions, "query: '"); found {
			query, rest, _ = strings.Cut(rest, "'")
			actions = before + strings.TrimPrefix(rest, ", ")
		}
		write("table.yaml", `pipeline: table
params: {source: data.db}
connections: {from: {url: "${source}"}, to: {url: data.db}}
steps:
- {name: in, read_table: {connection: from, query: '`+query+`', fields: {id: int}}}
- {name: out, write_table: {connection: to, table: totals, mode: replace}}`)
		row := "workflow: row\nparams: {id: null}\nconnections: {db: {url: data.db}}\nactions:\n"
		for n, action := range strings.Split(strings.TrimSpace(actions), "\n") {
			row += fmt.Sprintf("- {name: a%d, %s}\n", n, action)
		}
		write("row.yaml", row)

		var diags diag.List
		compiler.Compile(filepath.Join(dir, "each.yaml"), compiler.Options{}, &diags)
		all := diags.All()
		isRefused := len(all) == 1 && all[0].Code == diag.SameOutput
		if i < len(refused) && !isRefused || i >= len(refused) && len(all) > 0 {
			t.Errorf("%s\nwith the query %s gives %v", actions, query, all)
		}
	}
}
