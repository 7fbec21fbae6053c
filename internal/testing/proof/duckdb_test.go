package proof

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func needDuckDB(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("duckdb"); err != nil && os.Getenv("CI") == "" {
		t.Skip("duckdb is not installed")
	}
}

// duckDB runs statements in a folder.
func duckDB(t *testing.T, dir string, statements ...string) {
	t.Helper()
	needDuckDB(t)
	script := strings.Join(statements, ";\n") + ";\n"
	cmd := exec.CommandContext(t.Context(), "duckdb", "-bail", "-no-init", "-cmd", "SET threads = 1")
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(script)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("duckdb: %v: %s\n%.2000s", err, output, script)
	}
}

var sqlTypes = map[kind]string{
	intKind: "BIGINT", floatKind: "DOUBLE", stringKind: "VARCHAR", boolKind: "BOOLEAN", dateKind: "DATE",
	timestampKind: "TIMESTAMP WITH TIME ZONE", bytesKind: "BLOB",
}

// sqlFromText gives a column of text its type.
func (c column) sqlFromText() string {
	switch c.kind {
	case bytesKind:
		return fmt.Sprintf("unhex(%q[3:]) AS %[1]q", c.name)
	case decimalKind:
		return fmt.Sprintf("%q::%s AS %[1]q", c.name, c.declared)
	}
	return fmt.Sprintf("%q::%s AS %[1]q", c.name, sqlTypes[c.kind])
}

func writeParquet(t *testing.T, path string, columns []column, records []record) {
	writeParquetAs(t, path, columns, records, "*")
}

// writeNestedParquet gives each record one element, so that it keeps its line, and some parents that have none.
func writeNestedParquet(t *testing.T, path string, columns []column, records []record) {
	var members []string
	for _, c := range columns {
		members = append(members, fmt.Sprintf("%q: %[1]q", c.name))
	}
	own, last := strings.Join(members[:len(members)-1], ", "), members[len(members)-1]
	writeParquetAs(t, path, columns, records, fmt.Sprintf(
		"{data: [{%s, items: []}, {%[1]s, items: [{%s}]}, NULL][1 + (hash(id) %% 2)::INT:]} AS page", last, own))
}

// writeParquetAs selects from the columns. Each has its own type, unless it has a bad cell, which only a string can hold.
func writeParquetAs(t *testing.T, path string, columns []column, records []record, selection string) {
	var lines strings.Builder
	for _, r := range records {
		lines.WriteString(jsonRow(fieldsOf(columns), row{cells: r.texts}.values(fieldsOf(columns))) + "\n")
	}
	writeFile(t, path+".jsonl", lines.String())
	var texts, results []string
	for _, c := range columns {
		texts = append(texts, fmt.Sprintf("%q: 'VARCHAR'", c.name))
		if slices.ContainsFunc(records, func(r record) bool { return r.texts[c.name] == c.bad }) {
			results = append(results, strconv.Quote(c.name))
		} else {
			results = append(results, c.sqlFromText())
		}
	}
	duckDB(t, filepath.Dir(path), fmt.Sprintf(
		"COPY (FROM (SELECT %s FROM read_json('%s.jsonl', format = 'newline_delimited', columns = {%s})) SELECT %s) TO '%[2]s'",
		strings.Join(results, ", "), filepath.Base(path), strings.Join(texts, ", "), selection))
}

// sqlToText spells a column so that valueFromSQL can read it, and fails if it is not of its type.
func (f field) sqlToText(column string) string {
	text, want := column+"::VARCHAR", sqlTypes[f.kind]
	switch f.kind {
	case decimalKind:
		want = fmt.Sprintf("DECIMAL(%%,%d)", f.scale)
	case timestampKind:
		text = "epoch_us(" + column + ")::VARCHAR"
	case bytesKind:
		text = "hex(" + column + ")"
	}
	return fmt.Sprintf("if(typeof(%s) LIKE '%s', %s, error('%s is ' || typeof(%[1]s)))", column, want, text, f.name)
}

func (f field) valueFromSQL(text *string) (v value, err error) {
	if text == nil {
		return nil, nil
	}
	switch f.kind {
	case intKind:
		return strconv.ParseInt(*text, 10, 64)
	case floatKind:
		return strconv.ParseFloat(*text, 64)
	case decimalKind:
		return rational(*text), nil
	case boolKind:
		return strconv.ParseBool(*text)
	case dateKind:
		return time.Parse(time.DateOnly, *text)
	case timestampKind:
		micros, err := strconv.ParseInt(*text, 10, 64)
		return instant{time.UnixMicro(micros).UTC()}, err
	case bytesKind:
		return hexBytes(*text), nil
	}
	return *text, nil
}

// sqlExport writes the rows of a relation, which has the fields in that order, to a file for readExport.
func sqlExport(relation string, fields []field, path string) string {
	cells := make([]string, len(fields))
	for i, f := range fields {
		cells[i] = f.sqlToText("#"+strconv.Itoa(i+1)) + " AS " + strconv.Quote(f.name)
	}
	return fmt.Sprintf("COPY (SELECT %s FROM %s) TO '%s' (FORMAT json)", strings.Join(cells, ", "), relation, path)
}

func readExport(t *testing.T, path string, fields []field) (rows [][]value) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	for _, cells := range decodeLines[map[string]*string](t, string(text)) {
		values := make([]value, len(fields))
		for i, f := range fields {
			values[i], err = f.valueFromSQL(cells[f.name])
			must(t, err)
		}
		rows = append(rows, values)
	}
	return rows
}

func decodeLines[T any](t *testing.T, text string) (rows []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		var row T
		must(t, json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}

// withParquetAsJSON has DuckDB read the Parquet files of the latest run.
func (c *checker) withParquetAsJSON(got result) result {
	var sinks []sink
	var statements []string
	for _, s := range c.pipeline.sinks {
		if _, published := got.files[s.file()]; published && s.format.kind == "parquet" {
			sinks = append(sinks, s)
			statements = append(statements, sqlExport("'out/"+s.file()+"'", s.fields, s.step+".export"))
		}
	}
	if sinks == nil {
		return got
	}
	duckDB(c.T, c.dir, statements...)
	got.files = maps.Clone(got.files)
	for _, s := range sinks {
		var lines strings.Builder
		for _, values := range readExport(c.T, filepath.Join(c.dir, s.step+".export"), s.fields) {
			lines.WriteString(jsonRow(s.fields, values) + "\n")
		}
		got.files[s.file()] = lines.String()
	}
	return got
}
