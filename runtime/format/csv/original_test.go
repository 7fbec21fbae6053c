package csv

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/charset"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// keepOriginals copies raw records as a reject sink with original does.
func keepOriginals(t *testing.T, from spec.ReadCSV, to spec.WriteCSV) *report.Run {
	account := runPhase(t.Context(), engine.Config{Threads: 2}, "", func(run *engine.Run) engine.Phase {
		reader, writer := NewReader(run, 0, from, nil, charset.Lookup), NewWriter(run, 1, to, nil, charset.Lookup)
		return engine.Phase{Source: reader, Targets: []engine.Output{{Step: 1, Target: writer}}, Worker: func(b *engine.Block) func() {
			in, out := reader.Attach(b), writer.Attach(b)
			return func() {
				for row := range b.Rows {
					writeRecord(out, in.Header(), in.Record(row))
				}
			}
		}}
	})
	if failure := failureOf(account); failure != "" {
		t.Fatal(failure)
	}
	return account
}

func writeRecord(out *format.Output, header, record string) {
	out.String(0, header, false)
	out.String(1, record, false)
	out.End()
}

func withoutLines(rows []string) []string {
	for i, row := range rows {
		rows[i] = strings.TrimLeft(row, "0123456789")
	}
	return rows
}

func TestOriginalRecordsLoadAgainAsTheyAre(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []readCase{
		{text: "Title\n\"B\" ; a\r\n\"x\ny\";=1\r\nshort\r\n"},
		{text: "a,b\n1,2,\n3,4,\nTotal,6\n", declare: footer(1)},
		{text: "sep=;\nx\n1;2\nend\n", declare: func(o *spec.ReadCSV) { o.Skip, o.Footer, o.NoHeader = 2, 1, true }},
		{text: "a,b\n,\n1,2\n", declare: func(o *spec.ReadCSV) { o.SkipAfterHeader = 1 }},
		{text: "a::b\nkg::m\n1::2\n", declare: func(o *spec.ReadCSV) { o.Separator, o.SkipAfterHeader = "::", 1 }},
		{text: "sep=:\na:b\n1:2\n"},
		{text: "Title\n\"\na,b\n1,2\n", declare: func(o *spec.ReadCSV) { o.Skip = 2 }},
		{text: "Title\n1,2\n3,4\n", declare: func(o *spec.ReadCSV) { o.Skip, o.NoHeader = 1, true }},
		{text: "a,b\nOrl\xE9ans,2\n", declare: encoded("windows-1252")},
		{text: "Orl\xE9ans,2\n", declare: func(o *spec.ReadCSV) { o.Encoding, o.NoHeader = "windows-1252", true }},
		{text: inUTF16(binary.BigEndian, "a\tb\né\t2\n"), declare: encoded("utf-16be")},
	} {
		options := reading("a b", writeFile(t, "in.csv", c.text))
		if c.declare != nil {
			c.declare(&options)
		}
		want := withoutLines(read(options, setting{}).Rows)
		for _, encoding := range []string{"", options.Encoding} {
			to := writing("", writeFile(t, "again.csv", ""))
			to.Encoding, to.Append = encoding, true
			keepOriginals(t, options, to)
			keepOriginals(t, options, to)
			again := options
			again.Paths = []string{to.Path}
			got := read(again, setting{})
			if len(want) == 0 || !slices.Equal(withoutLines(got.Rows), slices.Concat(want, want)) {
				t.Errorf("%q written in %q: got %+v, want twice %q", c.text, encoding, got, want)
			}
		}
	}
}

func TestOriginalRecordsUnderSeveralHeaders(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, text := range []string{"a,b\n1,2\n", "\"a\",\"b\"\n3,4\n", "b,a\n5,6\n"} {
		writeFile(t, fmt.Sprint(i, ".in"), text)
	}
	account := keepOriginals(t, reading("a b", "*.in"), writing("", "out.csv"))
	if got, _ := os.ReadFile("out.csv"); string(got) != "a,b\n1,2\n3,4\nb,a\n5,6\n" {
		t.Errorf("got %q", got)
	}
	if len(account.Warnings) != 1 || !strings.Contains(account.Warnings[0], "different headers") {
		t.Errorf("the warnings are %q", account.Warnings)
	}
}

func TestRowWithoutARecordFailsTheRun(t *testing.T) {
	t.Chdir(t.TempDir())
	from := reading("a", writeFile(t, "in.csv", "a\n1\n"))
	account := runPhase(t.Context(), engine.Config{}, "", func(run *engine.Run) engine.Phase {
		reader, writer := NewReader(run, 0, from, nil, nil), NewWriter(run, 1, writing("", "out.csv"), nil, nil)
		return engine.Phase{Source: reader, Targets: []engine.Output{{Step: 1, Target: writer}}, Worker: func(b *engine.Block) func() {
			reader.Attach(b)
			out := writer.Attach(b)
			return func() { writeRecord(out, "", "") }
		}}
	})
	if _, err := os.Stat("out.csv"); err == nil || !strings.Contains(failureOf(account), "remove original") {
		t.Errorf("the run ended with %q, and its file with %v", failureOf(account), err)
	}
}
