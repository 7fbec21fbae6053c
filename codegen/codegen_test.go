package codegen_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// loopsOf returns the Go that is generated for the phases of a definition.
func loopsOf(t *testing.T, definition string) string {
	t.Helper()
	file := txtar.File{Name: "pipeline.yaml", Data: []byte("version: 1\npipeline: test\n" + definition)}
	return string(generate(t, &txtar.Archive{Files: []txtar.File{file}})["pipeline.go"])
}

func TestStepDoesNotHideDriver(t *testing.T) {
	loops := loopsOf(t, `
connections:
  old: {driver: sqlite, url: old.db}
  new: {driver: sqlite, url: new.db}
steps:
  - {name: sqlite, read_table: {connection: old, table: t, fields: {x: int}}}
  - {name: copy, write_table: {connection: new, table: t, mode: append}}
`)
	if !strings.Contains(loops, "sqlite.Driver()") || strings.Contains(loops, "sqlite :=") {
		t.Errorf("the driver's package cannot be reached:\n%s", loops)
	}
}

func TestLongSumGrowsInProportion(t *testing.T) {
	sizeFor := func(terms int) int {
		names := make([]string, terms)
		for i := range names {
			names[i] = fmt.Sprint("a", i)
		}
		return len(loopsOf(t, fmt.Sprintf(`
steps:
  - {name: in, read_csv: {path: in.csv, fields: {%s: int}}}
  - {name: add, compute: {total: %s}}
  - {name: out, write_csv: {path: out.csv}}
`, strings.Join(names, ": int, "), strings.Join(names, " + "))))
	}
	if short, long := sizeFor(20), sizeFor(200); long > 12*short {
		t.Errorf("20 terms take %d bytes, and 200 take %d", short, long)
	}
}

func TestNestedConstantIsCompiledOnce(t *testing.T) {
	const depth = 100
	loops := loopsOf(t, fmt.Sprintf(`
steps:
  - {name: in, rows: {fields: {x: int}, values: [[1]]}}
  - {name: nest, compute: {y: "round(12345, %s0%s)"}}
  - {name: out, write_csv: {path: out.csv}}
`, strings.Repeat("round(1, ", depth), strings.Repeat(")", depth)))
	if !strings.Contains(loops, "12345") {
		t.Errorf("the constant is missing:\n%s", loops)
	}
}
