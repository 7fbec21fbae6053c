package csv

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/charset"
	"github.com/sluice-etl/sluice/runtime/format/inline"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func writing(list, path string) spec.WriteCSV {
	return spec.WriteCSV{Output: spec.Output{Path: path, Fields: fields(list)}}
}

// write writes rows whose values are in their default spelling, and returns the failure, if any.
func write(options spec.WriteCSV, how setting, rows [][]string) string {
	var source spec.Rows
	for _, f := range options.Fields {
		source.Fields = append(source.Fields, spec.Field{Name: f.Name, Type: f.Type})
	}
	for _, row := range rows {
		cells := make([]*string, len(row))
		for k, text := range row {
			if text != null {
				cells[k] = new(strings.ReplaceAll(text, "${", "$${"))
			}
		}
		source.Cells = append(source.Cells, cells)
	}
	return failureOf(runPhase(context.Background(), how.Config, "0", func(run *engine.Run) engine.Phase {
		reader, writer := inline.NewReader(run, 0, source, nil), NewWriter(run, 1, options, how.zone, charset.Lookup)
		return engine.Phase{Source: reader, Targets: []engine.Output{{Step: 1, Target: writer}}, Worker: func(b *engine.Block) func() {
			in, out := reader.Attach(b), writer.Attach(b)
			return func() {
				for row := range b.Rows {
					readtest.Copy(out, 0, in.Columns, in.Seek(row))
					if out.End(); b.Faulty() {
						b.Reject(0, row, engine.Origin{})
					}
				}
			}
		}}
	}))
}

func failureOf(account *report.Run) string {
	if account.Cause == nil {
		return ""
	}
	return account.Cause.Message
}

const everyType = "s i:int f:float d:decimal w:wide b:bool day:date at:timestamp"

var everyValue = []string{"é", "-1234", "1234.5", "1234.50", "12345678901234567890.25", "true", "2024-01-05", "2024-01-05 10:00:00"}

func oneColumn(texts ...string) (rows [][]string) {
	for _, text := range texts {
		rows = append(rows, []string{text})
	}
	return rows
}

func TestWriting(t *testing.T) {
	type options = spec.WriteCSV
	for _, c := range []struct {
		name, fields string
		declare      func(*options)
		zone         *value.Zone
		rows         [][]string
		// old is what the file holds before, and must still hold after a failure.
		old, want, failure string
	}{
		{
			name: "defaults", fields: everyType, rows: [][]string{everyValue, {null, null, null, null, null, null, null, null}},
			want: "s,i,f,d,w,b,day,at\né,-1234,1234.5,1234.50,12345678901234567890.25,true,2024-01-05,2024-01-05 10:00:00\n,\"\",,,,,,\n",
		},
		{name: "no rows", fields: "a b", old: "old", want: "a,b\n"},
		{
			name: "quotes where needed", fields: "s", rows: oneColumn("a b", "a,b", `5" x`, "a\nb", "a\rb", " a", "a\u00a0", "", "a\tb", "\uFEFFa"),
			want: "s\na b\n\"a,b\"\n\"5\"\" x\"\n\"a\nb\"\n\"a\rb\"\n\" a\"\n\"a\u00a0\"\n\"\"\na\tb\n\"\uFEFFa\"\n",
		},
		{name: "quoted strings", fields: "s n:int", declare: func(o *options) { o.Quoting = spec.QuoteStrings }, rows: [][]string{{"a", "1"}, {null, "2"}}, want: "\"s\",\"n\"\n\"a\",1\n,2\n"},
		{name: "all quoted", fields: "s n:int", declare: func(o *options) { o.Quoting = spec.QuoteAll }, rows: [][]string{{"a", "1"}, {null, "2"}}, want: "\"s\",\"n\"\n\"a\",\"1\"\n,\"2\"\n"},
		{
			name: "separator, quote, line end and mark", fields: "a b", declare: func(o *options) { o.Separator, o.Quote, o.CRLF, o.BOM = ";", '\'', true, true },
			rows: [][]string{{`x,"y`, "it's;"}}, want: "\uFEFFa;b\r\nx,\"y;'it''s;'\r\n",
		},
		{name: "a separator that dates have", fields: "day:date n:int", declare: func(o *options) { o.Separator = "-" }, rows: [][]string{{"2024-01-05", "1"}}, want: "day-n\n\"2024-01-05\"-1\n"},
		{name: "no header", fields: "a", declare: func(o *options) { o.NoHeader = true }, rows: oneColumn("x"), want: "x\n"},
		{name: "column name", fields: "a", declare: func(o *options) { o.Fields[0].Column = "Cost, $" }, want: "\"Cost, $\"\n"},
		{name: "null text", fields: "s", declare: func(o *options) { o.Null = "NULL" }, rows: oneColumn(null, "NULL", "NULLS", ""), want: "s\nNULL\n\"NULL\"\nNULLS\n\"\"\n"},
		{name: "blank null text", fields: "a b", declare: func(o *options) { o.Null = " " }, rows: [][]string{{null, null}}, want: "a,b\n\" \",\" \"\n"},
		{
			name: "marks and formats", fields: everyType, zone: paris, rows: [][]string{everyValue},
			declare: func(o *options) {
				o.NoHeader, o.Separator, o.Marks = true, ";", spec.Marks{Decimal: ",", Grouping: "."}
				o.Fields[2].Format, o.Fields[6].Format, o.Fields[7].Format = "0.000", "dd/MM/yyyy", "HH:mm z"
			},
			want: "é;-1.234;1234,500;1.234,50;12.345.678.901.234.567.890,25;true;05/01/2024;11:00 CET\n",
		},
		{name: "decimal comma among commas", fields: "d:decimal", declare: func(o *options) { o.Marks.Decimal = "," }, rows: oneColumn("1.50"), want: "d\n\"1,50\"\n"},
		{name: "zone", fields: "at:timestamp", zone: paris, rows: oneColumn("2024-07-05 10:00:00"), want: "at\n2024-07-05 12:00:00+02:00\n"},
		{
			name: "formulas escaped", fields: "s", declare: func(o *options) { o.EscapeFormulas = true },
			rows: oneColumn("=1+1", "@SUM(A1)", "+x", "-2+3", "\t=1", `=A("x")`, "-12.5", "+33", "a=b"),
			want: "s\n'=1+1\n'@SUM(A1)\n'+x\n'-2+3\n'\t=1\n\"'=A(\"\"x\"\")\"\n-12.5\n+33\na=b\n",
		},
		{name: "formulas left", fields: "s", rows: oneColumn("=1+1"), want: "s\n=1+1\n"},
		{name: "windows-1252", fields: "é", declare: func(o *options) { o.Encoding = "windows-1252" }, rows: oneColumn("5 €"), want: "\xE9\n5 \x80\n"},
		{name: "UTF-16", fields: "a", declare: func(o *options) { o.Encoding = "UTF-16" }, rows: oneColumn("😀"), want: inUTF16(binary.LittleEndian, "\uFEFFa\n😀\n")},
		{name: "UTF-16BE", fields: "a", declare: func(o *options) { o.Encoding = "utf-16be" }, want: inUTF16(binary.BigEndian, "a\n")},
		{name: "not in the encoding", fields: "a", declare: func(o *options) { o.Encoding = "latin1" }, rows: oneColumn("a", "€"), old: "old", failure: "latin1 has no U+20AC"},
		{name: "no mark in the encoding", fields: "a", declare: func(o *options) { o.Encoding, o.BOM = "latin1", true }, old: "old", failure: "remove bom"},
		{name: "unknown encoding", fields: "a", declare: func(o *options) { o.Encoding = "klingon" }, old: "old", failure: "unknown encoding"},
		{name: "append to nothing", fields: "a", declare: func(o *options) { o.Append, o.BOM = true, true }, rows: oneColumn("2"), want: "\uFEFFa\n2\n"},
		{name: "append", fields: "a", declare: func(o *options) { o.Append, o.BOM = true, true }, rows: oneColumn("2"), old: "\uFEFFa\n1\n", want: "\uFEFFa\n1\n2\n"},
		{name: "append no rows", fields: "a", declare: func(o *options) { o.Append = true }, old: "a\n1\n", want: "a\n1\n"},
		{name: "append to a file saved elsewhere", fields: "a b", declare: func(o *options) { o.Append = true }, rows: [][]string{{"3", "4"}}, old: "\"a\",\"b\"\r\n1,2", want: "\"a\",\"b\"\r\n1,2\n3,4\n"},
		{name: "append to other columns", fields: "a", declare: func(o *options) { o.Append = true }, rows: oneColumn("2"), old: "ab\n1\n", failure: "not the header"},
		{name: "append without a header", fields: "a", declare: func(o *options) { o.Append, o.NoHeader = true, true }, rows: oneColumn("2"), old: "1\n", want: "1\n2\n"},
		{
			name: "append in UTF-16", fields: "a", declare: func(o *options) { o.Append, o.Encoding = true, "utf-16" }, rows: oneColumn("2"),
			old: inUTF16(binary.LittleEndian, "\uFEFFa\n1"), want: inUTF16(binary.LittleEndian, "\uFEFFa\n1\n2\n"),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := writing(c.fields, filepath.Join(t.TempDir(), "out.csv"))
			if c.declare != nil {
				c.declare(&o)
			}
			if c.old != "" {
				writeFile(t, o.Path, c.old)
			}
			failure := write(o, setting{Config: engine.Config{Threads: 3, RowSetSize: 2}, zone: c.zone}, c.rows)
			if !strings.Contains(failure, c.failure) || (failure == "") != (c.failure == "") {
				t.Errorf("failure %q, want %q", failure, c.failure)
			}
			if got, _ := os.ReadFile(o.Path); string(got) != cmp.Or(c.want, c.old) {
				t.Errorf("got  %q\nwant %q", got, cmp.Or(c.want, c.old))
			}
		})
	}
}

func TestStandardOutput(t *testing.T) {
	var got bytes.Buffer
	failure := write(writing("a", "-"), setting{Config: engine.Config{Stdout: &got, Threads: 3, RowSetSize: 1}}, oneColumn("1", "2", "3"))
	if failure != "" || got.String() != "a\n1\n2\n3\n" {
		t.Errorf("got %q, failure %q", &got, failure)
	}
}
