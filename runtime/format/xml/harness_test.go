package xml

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// optionsOf gives each column a string field, unless it ends in a type such as " as int".
func optionsOf(rows string, columns ...string) spec.ReadXML {
	o := spec.ReadXML{Nesting: spec.Nesting{Rows: rows}}
	for _, column := range columns {
		column, kind, _ := strings.Cut(column, " as ")
		field := readtest.Fields(strings.TrimSuffix("f:"+kind, ":"))[0]
		field.Name, field.Column = column, column
		o.Fields = append(o.Fields, field)
	}
	return o
}

func opener(o spec.ReadXML, tune func(*parser)) func(*engine.Run) format.Reader {
	return func(run *engine.Run) format.Reader {
		r := NewReader(run, 0, o, nil)
		r.tune, r.firstChunk = tune, run.RowSetSize
		return r
	}
}

// read reads a document in several ways, which must agree. Messages call its file F.
func read(t *testing.T, o spec.ReadXML, text string) readtest.Outcome {
	t.Helper()
	o.Paths = []string{readtest.File(t, "f.xml", text)}
	want := readtest.Read(engine.Config{Threads: 1}, o.Fields, opener(o, nil))
	for _, size := range []int{5, 23} {
		small := opener(o, func(p *parser) { p.readSize = size })
		got := readtest.Read(engine.Config{Threads: 3, RowSetSize: size % 4}, o.Fields, small)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("in reads of %d bytes: %s\n%.2000s", size, diff, text)
		}
	}
	want.Failure = strings.ReplaceAll(want.Failure, o.Paths[0], "F")
	return want
}

// check compares the rows, which are parted by " / ", and looks for some words in the failure, the rejects and the
// warnings. Without words, there must be no failure and no warning.
func check(t *testing.T, got readtest.Outcome, rows string, words ...string) {
	t.Helper()
	if all := strings.Join(got.Rows, " / "); all != rows {
		t.Errorf("got rows\n%.1000s\nwant\n%.1000s\n%s", all, rows, got.Failure)
	}
	said := got.Failure + strings.Join(got.Warnings, "\n")
	if words == nil && said != "" {
		t.Errorf("unexpected: %s", said)
	}
	said += strings.Join(got.Descriptions, "\n")
	for _, want := range words {
		if !strings.Contains(said, want) {
			t.Errorf("%q is not in: %s", want, said)
		}
	}
}
