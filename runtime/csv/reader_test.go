package csv

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

type readCase struct {
	name, text, fields string
	declare            func(*spec.ReadCSV)
	rows               []string
	skipped            int64
	// failure lists parts of the message.
	failure []string
}

func headerless(o *spec.ReadCSV) { o.NoHeader = true }

func encoded(name string) func(*spec.ReadCSV) { return func(o *spec.ReadCSV) { o.Encoding = name } }

var structureCases = []readCase{
	{name: "rows inside quotes", text: "id,note\n1,\"a\n2,b\n\"\n3,c\n", fields: "id:int note", rows: []string{"2: 1|a\n2,b\n", "5: 3|c"}},
	{name: "stray quote", text: "id,t\n1,12\" pipe\n2,\"x\ny\"\n3,z\n", fields: "id t", rows: []string{`2: 1|12" pipe`, "3: 2|x\ny", "5: 3|z"}},
	{name: "unclosed quote", text: "id,t\n0,a\n1,\"oops\n2,ok\n3,ok\n", fields: "id t", rows: []string{"2: 0|a"}, failure: []string{"line 3", "never closed"}},
	{name: "quote that closes badly later", text: "id,t\n1,\"oops\n2,ok\n3,\"x\"\n", fields: "id t", failure: []string{"line 2", "quote"}},
	{name: "quote that opens on a later line of its record", text: "a,b\n\"x\ny\",\"z\n", fields: "a b", failure: []string{"line 3"}},
	{name: "text after a quote", text: "a,b\n\"x\"y,1\n2,3\n", fields: "a b", rows: []string{`2! BAD_QUOTE "x"y,1`, "3: 2|3"}},
	{
		name: "wrong widths", text: "a,b,c\n1,2,3,4\n5,6,7\n8,9\n", fields: "a:int b c",
		rows: []string{"2! TOO_MANY_CELLS 1,2,3,4", "3: 5|6|7", "4! TOO_FEW_CELLS 8,9"},
	},
	{name: "a shift into an empty last cell", text: "id,name,note\n1,Smith, John,\n", fields: "name", rows: []string{"2! TOO_MANY_CELLS 1,Smith, John,"}},
	{name: "mark, quoted header, no last line end", text: "\xEF\xBB\xBF\"id\",v\r\n1,x", fields: "id v", rows: []string{"2: 1|x"}},
	{name: "title and blank rows", text: "Sales export\n\n Price ; QTY ;note\n9;2;x\n;;\n\n", fields: "qty:int price:int", rows: []string{"4: 2|9"}, skipped: 4},
	{name: "title with an open quote", text: "\"Sales\na,b\n1,2\n", fields: "a b", rows: []string{"3: 1|2"}, skipped: 1},
	{name: "sep line", text: "sep=:\na:b\n1:2\n", fields: "a b", rows: []string{"3: 1|2"}, skipped: 1},
	{name: "lone CR", text: "a,b\r1,2\r\r3,4\r", fields: "a b", rows: []string{"2: 1|2", "4: 3|4"}, skipped: 1},
	{name: "loose header, spaces", text: "Order Id, note\n1, \"a, b\" \n2,  c\u00a0\n", fields: "order_id:int note", rows: []string{"2: 1|a, b", "3: 2|c"}},
	{name: "empty last column", text: "a,b,\n1,2,\n", fields: "a b", rows: []string{"2: 1|2"}},
	{name: "exact names first", text: "a b,a_b\n1,2\n", fields: "a_b", rows: []string{"2: 2"}},
	{name: "header over two lines", text: "\"unit\nprice\"|b\n1|2\n", fields: "unit_price", rows: []string{"3: 1"}},
	{name: "row of nulls", text: "a,b,c\n\"\",,\n", fields: "a b:int c", rows: []string{"2: ∅|∅|∅"}},
	{name: "header alone", text: "id", fields: "id"},
	{name: "missing column", text: "Report\nid;amont\n1;2\n", fields: "id amount", failure: []string{"line 2", `"amount" is missing`, `nearest is "amont"`, `"id", "amont"`}},
	{name: "column twice", text: "id,v,id\n", fields: "id", failure: []string{`"id" is in the header more than once`}},
	{name: "no header", text: "1,2\n", fields: "a b", failure: []string{"header: false"}},
	{name: "header too far down", text: strings.Repeat("x\n", 50) + "a\n1\n", fields: "a", failure: []string{"missing"}},
	{name: "no bytes", fields: "a", failure: []string{"the file is empty", "allow_empty"}},
	{name: "no bytes allowed", fields: "a", declare: func(o *spec.ReadCSV) { o.AllowEmpty = true }},
	{name: "by position", text: "1;a;x\n\n2;b;y\n3;c\n", fields: "n:int s", declare: headerless, rows: []string{"1: 1|a", "3: 2|b", "4! TOO_FEW_CELLS 3;c"}, skipped: 1},
	{name: "by position, bad first row", text: "1,a,b\n2,b\n3,c\n", fields: "n s", declare: headerless, rows: []string{"1! TOO_MANY_CELLS 1,a,b", "2: 2|b", "3: 3|c"}},
	{name: "by position, two separators", text: "1,5;x\n", fields: "n s", declare: headerless, failure: []string{"set separator"}},
	{name: "skip", text: "a\n\"\na\n1\n", fields: "a", declare: func(o *spec.ReadCSV) { o.Skip = 2 }, rows: []string{"4: 1"}, skipped: 2},
	{
		name: "comments", text: "#a,b\na,b\n# it's \"odd\n1,#\n\"x\n#y\",2\n#", fields: "a b", declare: func(o *spec.ReadCSV) { o.Comment = '#' },
		rows: []string{"4: 1|#", "5: x\n#y|2"}, skipped: 3,
	},
	{
		name: "escapes", text: "a,b\nx\\,y,\"q\\\"\\\\\"\n\\N,l\\\nm\n", fields: "a b",
		declare: func(o *spec.ReadCSV) { o.Escape, o.Fields[0].NullIf = '\\', []string{`\N`} }, rows: []string{`2: x,y|q"\`, "3: ∅|l\nm"},
	},
	{name: "no quote", text: "a\tb\n\"x\t\"\n", fields: "a b", declare: func(o *spec.ReadCSV) { o.Quote = 0 }, rows: []string{`2: "x|"`}},
	{name: "too many columns", text: "a\n1\n" + strings.Repeat("x,", 10_000) + "\n", fields: "a", rows: []string{"2: 1"}, failure: []string{"line 3", "10,000 columns"}},
	{name: "too many names", text: strings.Repeat("a,", 10_000) + "\n", fields: "a", failure: []string{"line 1", "10,000 columns"}},
}

var encodingCases = []readCase{
	{name: "declared", text: "ville;prix\nOrl\xE9ans;5\nLyon;6\n", fields: "ville", declare: encoded("windows-1252"), rows: []string{"2: Orléans", "3: Lyon"}},
	{name: "undeclared", text: "ville;prix\nOrl\xE9ans;5\nLyon;6\n", fields: "ville", rows: []string{"2! BAD_ENCODING Orl\xE9ans;5", "3: Lyon"}},
	{name: "undeclared in the header", text: "r\xE9gion\n", fields: "région", failure: []string{"encoding"}},
	{name: "not in the encoding", text: "a\n\x81\nb\n", fields: "a", declare: encoded("windows-1252"), rows: []string{"2! BAD_ENCODING \xFF\xFF\xFF", "3: b"}},
	{name: "the mark wins", text: "\uFEFFa\né\n", fields: "a", declare: encoded("latin1"), rows: []string{"2: é"}},
	{name: "multibyte", text: "a\n\x93\xFA\x96\x7B\n", fields: "a", declare: encoded("shift_jis"), rows: []string{"2: 日本"}},
	{name: "UTF-16LE", text: inUTF16(binary.LittleEndian, "\uFEFFa\tb\r\né😀\t\uFFFD\r\n"), fields: "a b", rows: []string{"2: é😀|\uFFFD"}},
	{name: "UTF-16BE", text: inUTF16(binary.BigEndian, "\uFEFFa\n1\n") + "\xD8\x00", fields: "a", rows: []string{"2: 1", "3! BAD_ENCODING \xFF"}},
	{name: "UTF-16 unmarked", text: inUTF16(binary.LittleEndian, "id\n1\n"), fields: "id", failure: []string{"encoding: utf-16"}},
	{name: "UTF-16 declared", text: inUTF16(binary.LittleEndian, "id\n1\n"), fields: "id", declare: encoded("utf-16"), rows: []string{"2: 1"}},
	{name: "unknown", text: "a\n", fields: "a", declare: encoded("klingon"), failure: []string{"unknown encoding"}},
}

var valueCases = []readCase{
	{
		name: "every type", text: "i,f,d,w,b,day,at\n-7,1.5,2.5,123456789012345678901.25,yes,2024-02-29,2024-01-05 10:00:00\n" + `"7","1e3"," 12,5 ","1","N","5 Jan 2024",""`,
		fields: "i:int f:float d:decimal w:wide b:bool day:date at:timestamp",
		rows:   []string{"2: -7|1.5|2.50|123456789012345678901.25|true|2024-02-29|2024-01-05 10:00:00", "3: 7|1000.0|12.50|1.00|false|2024-01-05|∅"},
	},
	{name: "two faults", text: "i,b\nx,maybe\n", fields: "i:int b:bool", rows: []string{"2! NOT_INT+NOT_BOOL x,maybe"}},
	{name: "a point among commas", text: "d,e\n1.500,\n", fields: "d:decimal", rows: []string{"2: 1.50"}},
	{name: "a point among semicolons", text: "d;e\n1.500;\n1.50;\n", fields: "d:decimal", rows: []string{"2! AMBIGUOUS_NUMBER 1.500;", "3: 1.50"}},
	{
		name: "declared marks", text: "d;e\n1.204,50;\n12.5;\n3,5;\n", fields: "d:decimal", declare: func(o *spec.ReadCSV) { o.Marks = spec.Marks{Decimal: ",", Grouping: "."} },
		rows: []string{"2: 1204.50", "3! NOT_DECIMAL 12.5;", "4: 3.50"},
	},
	{
		name: "a format is enforced", text: "d\n03/04/2024\n2024-04-03\n", fields: "d:date", declare: func(o *spec.ReadCSV) { o.Fields[0].Format = "dd/MM/yyyy" },
		rows: []string{"2: 2024-04-03", "3! WRONG_FORMAT 2024-04-03"},
	},
	{
		name: "null_if, default and required", text: "n,s,r\n-1,N/A,x\n,\"\",\"y\"\n5,a,\n6,b,\"\"\n", fields: "n:int s r",
		declare: func(o *spec.ReadCSV) {
			o.Fields[0].NullIf, o.Fields[0].Default = []string{"-1"}, new("0")
			o.Fields[1].NullIf, o.Fields[2].Required = []string{"N/A"}, true
		},
		rows: []string{"2: 0|∅|x", "3: 0|∅|y", "4! REQUIRED 5,a,", `5! REQUIRED 6,b,""`},
	},
	{
		name: "trims", text: "a,b,c,d\n x , x , x , x \n\" x \",\" x \",\" x \",\" x \"\n", fields: "a b c d",
		declare: func(o *spec.ReadCSV) {
			o.Fields[1].Trim, o.Fields[2].Trim, o.Fields[3].Trim = spec.TrimNone, spec.TrimLeft, spec.TrimBoth
		},
		rows: []string{"2: x| x |x |x", "3:  x | x |x |x"},
	},
	{name: "keep_empty", text: "a,b,n\n\"\",,\"\"\n", fields: "a b n:int", declare: func(o *spec.ReadCSV) { o.KeepEmpty = true }, rows: []string{"2: |∅|∅"}},
}

func TestReading(t *testing.T) {
	for _, cases := range [][]readCase{structureCases, encodingCases, valueCases} {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				options := reading(c.fields, writeFile(t, filepath.Join(t.TempDir(), "in.csv"), c.text))
				if c.declare != nil {
					c.declare(&options)
				}
				for size := range min(len(c.text), 64) + 1 {
					c.check(t, read(options, setting{Config: engine.Config{Threads: 1 + size%3}, chunkSize: size * (1 + len(c.text)/1000)}))
				}
				options.Paths = []string{"-"}
				c.check(t, read(options, setting{Config: engine.Config{Stdin: iotest.OneByteReader(strings.NewReader(c.text))}}))
			})
		}
	}
}

func (c readCase) check(t *testing.T, got outcome) {
	t.Helper()
	want := outcome{Rows: c.rows, Skipped: c.skipped}
	for _, part := range c.failure {
		if want.Failure = got.Failure; !strings.Contains(got.Failure, part) {
			t.Fatalf("failure %q lacks %q", got.Failure, part)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestEachFileHasItsOwnLayout(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.csv", "id\n")
	writeFile(t, "b.csv", "\uFEFF\"id\",v\r\n7,x")
	writeFile(t, "c.csv.gz", gzipped("v;ID\n\ny;8\n"))
	writeFile(t, "d.csv", "other\n9\n")
	writeFile(t, "e.csv", "id\n10\n")
	for threads := 1; threads <= 4; threads++ {
		got := readWith(reading("id", "*.csv*"), setting{Config: engine.Config{Threads: threads}}, func(_ *engine.Block, in *Cursor, row int) string {
			in.Seek(row)
			id, _ := in.String(0)
			return strings.Join([]string{in.File(), in.Header(), id}, " ")
		})
		readCase{rows: []string{`b.csv "id",v 7`, "c.csv.gz v;ID 8"}, skipped: 1, failure: []string{"d.csv, line 1", "missing"}}.check(t, got)
	}
}

func TestTextOfMalformedRecords(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "in.csv"), "a,b\n\"x\"\"y\"\n 1 ,,3\n\"p\"q,\"r\"\n")
	got := readWith(reading("a:int b", path), setting{}, func(b *engine.Block, in *Cursor, row int) string {
		in.Seek(row)
		in.Check(0)
		first, _ := in.Text(0)
		second, isNull := in.Text(1)
		if isNull {
			second = null
		}
		return first + "|" + second + "|" + b.Reject(0, row, engine.Origin{})[0].Descriptions
	})
	readCase{rows: []string{
		`x"y|∅|the record is too short: it has 1 cell instead of 2`,
		" 1 |∅|the record is too long: it has 3 cells instead of 2",
		`"p"q|r|text follows the quote that closes a cell; a quote inside quotes is written twice`,
	}}.check(t, got)
}

func TestSkippedLinesOfARunThatEndsEarly(t *testing.T) {
	text := "n\n\n1\n\n\nx\n\n2\n\n"
	path := writeFile(t, filepath.Join(t.TempDir(), "in.csv"), text)
	for size := range len(text) {
		got := read(reading("n:int", path), setting{Config: engine.Config{Threads: 3, RowSetSize: size % 3}, chunkSize: size, maxErrors: "0"})
		readCase{rows: []string{"3: 1", "6! NOT_INT x"}, skipped: 3, failure: []string{"max_errors"}}.check(t, got)
	}
}

func TestSilentPipeDoesNotHoldAFailedRun(t *testing.T) {
	stdin, feed := io.Pipe()
	defer feed.Close()
	go func() { _, _ = io.WriteString(feed, "n\n1\nx\n") }()
	got := read(reading("n:int", "-"), setting{Config: engine.Config{Threads: 4, Stdin: stdin}, maxErrors: "0"})
	readCase{rows: []string{"2: 1", "3! NOT_INT x"}, failure: []string{"standard input, line 3"}}.check(t, got)
}

func TestTruncatedArchive(t *testing.T) {
	packed := gzipped("n\n1\n2")
	path := writeFile(t, filepath.Join(t.TempDir(), "in.csv.gz"), packed[:len(packed)-4])
	readCase{rows: []string{"2: 1"}, failure: []string{"cut short"}}.check(t, read(reading("n", path), setting{}))
}

func TestFileThatChangesWhileItIsRead(t *testing.T) {
	for _, size := range []int64{10, 1000} {
		path := writeFile(t, filepath.Join(t.TempDir(), "in.csv"), "n\n"+strings.Repeat("1\n", 100))
		got := readWith(reading("n", path), setting{Config: engine.Config{Threads: 1}, chunkSize: 20}, func(*engine.Block, *Cursor, int) string {
			_ = os.Truncate(path, size)
			return ""
		})
		if !strings.Contains(got.Failure, "changed while") {
			t.Errorf("size %d: failure %q", size, got.Failure)
		}
	}
}

func TestLongRecords(t *testing.T) {
	long := strings.Repeat("line, \"\"\n", 100_000)
	path := writeFile(t, filepath.Join(t.TempDir(), "in.csv"), "a,b\n1,\""+long+"\"\n2,x\n")
	got := read(reading("a", path), setting{Config: engine.Config{Threads: 3}})
	readCase{rows: []string{"2: 1", "100003: 2"}}.check(t, got)

	endless := io.MultiReader(strings.NewReader("a\n1\n\""), endlessText{})
	got = read(reading("a", "-"), setting{Config: engine.Config{Stdin: endless}})
	readCase{rows: []string{"2: 1"}, failure: []string{"line 3", "64 MiB"}}.check(t, got)
}

type endlessText struct{}

func (endlessText) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte("x"), len(p))), nil
}

func TestSample(t *testing.T) {
	text := "\uFEFFSales;;;\n\nid;\"unit; price\";note;\n1;2,5; a ;\nbroken\n2;3,5;\"b\nc\";\n3;4;d;\n"
	got, err := Sample(writeFile(t, filepath.Join(t.TempDir(), "in.csv.gz"), gzipped(text)), 2)
	want := SampleResult{Separator: ';', Header: []string{"id", "unit; price", "note"}, HeaderLine: 3, Rows: [][]string{{"1", "2,5", "a"}, {"2", "3,5", "b\nc"}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := Sample(writeFile(t, filepath.Join(t.TempDir(), "empty.csv"), ""), 2); err == nil {
		t.Error("an empty file gave a sample")
	}
}
