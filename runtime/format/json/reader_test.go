package json

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

func input(fields string, paths ...string) spec.Input {
	return spec.Input{Paths: paths, Fields: readtest.Fields(fields)}
}

func read(in spec.Input, config engine.Config, chunkSize int) readtest.Outcome {
	return readtest.Read(config, in.Fields, func(run *engine.Run) format.Reader {
		r := NewReader(run, 0, spec.ReadJSON{Input: in}, nil)
		r.chunkSize = chunkSize
		return r
	})
}

// readEveryWay reads a text from a file and from a pipe, cut at every offset, and requires one outcome.
func readEveryWay(t *testing.T, in spec.Input, content string) readtest.Outcome {
	t.Helper()
	path := readtest.File(t, "in.json", content)
	readFrom := func(from string, chunkSize int) readtest.Outcome {
		in.Paths = []string{from}
		config := engine.Config{Threads: 3, RowSetSize: chunkSize % 3, Stdin: iotest.HalfReader(strings.NewReader(content))}
		got := read(in, config, chunkSize)
		got.Failure = strings.NewReplacer(path, "in", "standard input", "in").Replace(got.Failure)
		return got
	}
	want := readFrom(path, 0)
	for size := 1; size <= min(len(content), 150); size++ {
		for _, from := range []string{path, storage.Stdin} {
			if diff := cmp.Diff(want, readFrom(from, size)); diff != "" {
				t.Fatalf("from %s in chunks of %d: %s", from, size, diff)
			}
		}
	}
	return want
}

func expect(t *testing.T, got readtest.Outcome, rows, failure string) {
	t.Helper()
	if diff := cmp.Diff(rows, strings.Join(got.Rows, "\n")); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(got.Failure, failure) || failure == "" && got.Failure != "" {
		t.Errorf("the failure is %q, want %q", got.Failure, failure)
	}
}

func TestLayouts(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\"id\":1,\"t\":\"é😀\"}\r\n{\"id\":2}\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, content, rows, failure string }{
		{"lines", `{"id":1,"t":"a"}` + "\n" + `{"t":"b","x":[{}],"id":2}`, "1: 1|a\n2: 2|b", ""},
		{"blank lines and CRLF", "\r\n {\"id\" : 1 } \r\n \r\n{\"id\":2}\r\n\r\n", "2: 1|∅\n4: 2|∅", ""},
		{"joined files", "\uFEFF{\"id\":1}\n\uFEFF{\"id\":2}\n", "1: 1|∅\n2: 2|∅", ""},
		{"UTF-16", utf16, "1: 1|é😀\n2: 2|∅", ""},
		{"a broken first line", "{\"id\":1,\"t\":\n{\"id\":2}\n{\"id\":3}\n", "1! BAD_JSON {\"id\":1,\"t\":\n2: 2|∅\n3: 3|∅", ""},
		{"a broken last line", "{\"id\":1}\n{\"id\":2,\"t\":\"a", "1: 1|∅\n2! BAD_JSON {\"id\":2,\"t\":\"a", ""},
		{"two records on a later line", "{\"id\":1}\n{\"id\":2}{\"id\":3}\n", "1: 1|∅\n2! BAD_JSON {\"id\":2}{\"id\":3}", ""},
		{"array", `[{"id":1,"t":"]},\"\\"},{"id":2}]`, "1: 1|]},\"\\\n1: 2|∅", ""},
		{"indented array", "\uFEFF[\n  {\n    \"id\": 1\n  },\n  {\n    \"id\": 2\n  }\n]\n", "2: 1|∅\n5: 2|∅", ""},
		{"empty array", "[ ]", "", ""},
		{"pages of arrays", "[{\"id\":1}]\n[{\"id\":2}]", "1: 1|∅\n2: 2|∅", ""},
		{"joined arrays", "\uFEFF[{\"id\":1}]\n\uFEFF[{\"id\":2}]", "1: 1|∅\n2: 2|∅", ""},
		{"indented objects", "{\n \"id\": 1\n}\n{\n \"id\": 2\n}\n", "1: 1|∅\n4: 2|∅", ""},
		{"wrapped objects", "{\"id\": 1,\n \"t\": \"a\"}\n{\"id\": 2}", "1: 1|a\n3: 2|∅", ""},
		{"objects end to end", `{"id":1}{"id":2}`, "1: 1|∅\n1: 2|∅", ""},
		{"bad elements", `[{"id":1},7,"a",null,[1],{"id":x},{"id":2}]`,
			"1: 1|∅\n1! NOT_OBJECT 7\n1! NOT_OBJECT \"a\"\n1! NOT_OBJECT null\n1! NOT_OBJECT [1]\n1! BAD_JSON {\"id\":x}\n1: 2|∅", ""},
		{"array cut between records", "[{\"id\":1},\n", "1: 1|∅", "in, line 2: the file ends before the ]"},
		{"array cut in a record", "[{\"id\":1},\n{\"id\":\n2", "1: 1|∅", "in, line 2: the file ends inside the record"},
		{"lost brace", "[{\"id\":1},\n{\"id\":2,\n{\"id\":3}},{\"id\":4}]", "1: 1|∅", "in, line 2: the brackets of the record"},
		{"lost quote", "[{\"id\":1},\n{\"t\":\"a},\n{\"t\":\"b}]", "1: 1|∅", "in, line 2: a string is not closed"},
		{"text after the array", "[{\"id\":1}]\nDone.", "1: 1|∅", "in, line 2: expected a record here"},
		{"no bytes", "", "", "in: the file is empty"},
		{"only space", " \n\n", "", "in: the file is empty"},
		{"gzip under another name", "\x1F\x8B\x08\x00", "", "set compression: gzip"},
		{"UTF-16 with no mark", "{\x00}\x00", "", "UTF-16"},
		{"other keys", `{"Id":1,"a":{"b":2}}` + "\n{}", "", `none of the fields is in the first records, whose keys include "Id", "a.b"; set`},
		{"an object around the array", `{"n":1,"data":[{"id":1}]}`, "", `if the rows are in "data"`},
		{"fields that come late", "{\"x\":1}\n{\"id\":2}", "1: ∅|∅\n2: 2|∅", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, readEveryWay(t, input("id:int t"), c.content), c.rows, c.failure)
		})
	}
}

func TestValues(t *testing.T) {
	fallback := "7"
	for _, c := range []struct {
		kind  string
		field spec.Field
		marks spec.Marks
		// cases maps the JSON of a value to what is read, or to the code of its reject.
		cases map[string]string
	}{
		{kind: "string", cases: map[string]string{
			`" a "`: " a ", `""`: "", `null`: "∅", `1.50`: "1.50", `true`: "true", `{"a": [1]}`: `{"a": [1]}`,
			`"\u00e9\ud83d\ude00\n\/"`: "é😀\n/", `"\ud83d"`: "BAD_ENCODING", "\"\xE9\"": "BAD_ENCODING",
			`"\x"`: "BAD_JSON", "\"a\tb\"": "BAD_JSON", `'a'`: "BAD_JSON", `1,"v":2`: "DUPLICATE_KEY", `"a","v":"b"`: "DUPLICATE_KEY",
		}},
		{kind: "string", field: spec.Field{Trim: spec.TrimBoth, NullIf: []string{"-"}, Required: true}, cases: map[string]string{
			`" a "`: "a", `"-"`: "REQUIRED", `null`: "REQUIRED",
		}},
		{kind: "int", cases: map[string]string{
			`9223372036854775807`: "9223372036854775807", `9223372036854775808`: "OUT_OF_RANGE", `1e3`: "1000", `12.0`: "12",
			`"12"`: "12", `""`: "∅", `1.500`: "NOT_INT", `true`: "NOT_INT", `[1]`: "NOT_INT", `012`: "BAD_JSON", `-`: "BAD_JSON",
		}},
		{kind: "int", field: spec.Field{NullIf: []string{"-1"}, Default: &fallback}, cases: map[string]string{`-1`: "7", `null`: "7", `2`: "2"}},
		{kind: "float", cases: map[string]string{`0.1`: "0.1", `-1E-7`: "-1e-07", `1e999`: "OUT_OF_RANGE", `NaN`: "BAD_JSON", `1.`: "BAD_JSON"}},
		{kind: "decimal(38,2)", cases: map[string]string{
			`123456789012345678901234567890123456.78`: "123456789012345678901234567890123456.78", `1.005`: "TOO_PRECISE", `"1,234"`: "AMBIGUOUS",
		}},
		{kind: "decimal(8,2)", marks: spec.Marks{Decimal: ","}, cases: map[string]string{
			`1.500`: "1.50", `15e-1`: "1.50", `"1.500"`: "1500.00", `"1,5"`: "1.50", `"1.5"`: "NOT_DECIMAL",
		}},
		{kind: "decimal(8,2)", field: spec.Field{Format: "$0.00"}, cases: map[string]string{`"$1.50"`: "1.50", `1.5`: "1.50", `"1.50"`: "WRONG_FORMAT"}},
		{kind: "bool", cases: map[string]string{`false`: "false", `1`: "true", `"yes"`: "true", `2`: "NOT_BOOL", `True`: "BAD_JSON"}},
		{kind: "date", cases: map[string]string{`"2024-01-05"`: "2024-01-05", `20240105`: "2024-01-05", `"2023-02-29"`: "NOT_DATE"}},
		{kind: "date", field: spec.Field{Format: "dd/MM/yyyy"}, cases: map[string]string{`"03\/04\/2024"`: "2024-04-03", `"2024-01-05"`: "WRONG_FORMAT"}},
		{kind: "timestamp", cases: map[string]string{
			`"2024-01-05T10:00:00.5+01:00"`: "2024-01-05 09:00:00.5", `1704448800`: "NOT_TIMESTAMP", `1704448800000`: "NOT_TIMESTAMP",
		}},
	} {
		for text, want := range c.cases {
			record := `{"v":` + text + `}`
			in := input("v:"+c.kind, readtest.File(t, "in.json", record))
			c.field.Name, c.field.Type = "v", in.Fields[0].Type
			in.Fields[0], in.Marks = c.field, c.marks
			if got := read(in, engine.Config{}, 0); len(got.Rows) != 1 || got.Rows[0] != "1: "+want && got.Rows[0] != "1! "+want+" "+record {
				t.Errorf("%s as %s: got %+v, want %s", text, c.kind, got, want)
			}
		}
	}
}

func TestPaths(t *testing.T) {
	got := readEveryWay(t, input("a.b.c:int a.b items[1].sku é"), `{"a":{"x":{"c":9},"b":{"c":1}},"items":[{"sku":"p"},{"sku":"q"}]}
{"a.b.c":2,"items":[],"\u00e9":"e"}
{"a":{"b.c":3},"b":{"c":9},"c":9}
{"a":null,"items":{"sku":"p"}}
{"a":{"b":7}}
{"a":{"b":{"c":1}},"a.b.c":2}
{"x":1,"x":2}
`)
	expect(t, got, `1: 1|{"c":1}|q|∅
2: 2|∅|∅|e
3: 3|∅|∅|∅
4: ∅|∅|∅|∅
5: ∅|7|∅|∅
6! DUPLICATE_KEY {"a":{"b":{"c":1}},"a.b.c":2}
7: ∅|∅|∅|∅`, "")
}

func TestMessages(t *testing.T) {
	got := readEveryWay(t, input("id:int nmae"), "{\"id\":1,\"name\":\"a\"}\n{\"name\":\"é\" \"id\":2}\n{\"id\":1,\"id\":1}\n")
	want := readtest.Outcome{
		Rows:         got.Rows,
		Descriptions: []string{"the record is not valid JSON at character 13: expected a comma or }", "the record has the key id more than once"},
		Warnings:     []string{`in: no record has "nmae", so only nulls were read; the first has "id", "name"; to read one of those, set the field's column, or else set optional: true`},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSeveralFiles(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := io.WriteString(packer, "{\"id\":3}\n"); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, content := range map[string]string{
		"a.json": "{\"id\":1}", "b.json": "", "c.json": "[\n{\"id\":2}]", "d.json.gz": packed.String(), "e.json.gz": packed.String()[:packed.Len()-2],
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	in := input("id:int", filepath.Join(dir, "*"))
	expect(t, read(in, engine.Config{}, 0), "1: 1", "b.json: the file is empty")
	in.AllowEmpty = true
	expect(t, read(in, engine.Config{}, 0), "1: 1\n2: 2\n1: 3\n1: 3", "e.json.gz: cannot be read: it is cut short")
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads records of the largest size")
	}
	nested := func(depth int) string {
		return `{"id":1,"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	for _, around := range []string{"", "[]"} {
		wrap := func(records ...string) spec.Input {
			text := strings.Join(records, "\n")
			if around != "" {
				text = "[" + strings.Join(records, ",\n") + "]"
			}
			return input("id:int", readtest.File(t, "in.json", text))
		}
		got := read(wrap(nested(maxDepth), nested(maxDepth+1)), engine.Config{}, 0)
		expect(t, got, "1: 1\n2! TOO_DEEP "+nested(maxDepth+1), "")

		long := func(size int) string {
			return `{"id":2,"x":"` + strings.Repeat("x", size-len(`{"id":2,"x":""}`)) + `"}`
		}
		got = read(wrap(`{"id":1}`, long(inputs.MaxRecord), long(inputs.MaxRecord+1), `{"id":3}`), engine.Config{}, 0)
		expect(t, got, "1: 1\n2: 2", "line 3: the record is longer than the limit of 64 MiB")
	}
}

func TestSample(t *testing.T) {
	got, err := Sample(spec.Input{Paths: []string{readtest.File(t, "in.json", `{"id":1,"at":null,"tags":["a"]}
oops
{"id":2,"at":{"zip":"01000","city":"Orl\u00e9ans"}}
{"id":3,"late":1}`)}}, 3)
	want := SampleResult{
		Header:  []string{"id", "tags", "at.zip", "at.city"},
		Rows:    [][]string{{"1", `["a"]`, "", ""}, {"2", "", "01000", "Orléans"}},
		Strings: []bool{false, false, true, true},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(got)); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
