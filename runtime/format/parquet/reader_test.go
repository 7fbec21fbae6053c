package parquet

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func TestWeReadDuckDBsFiles(t *testing.T) {
	const (
		list  = "n:int small:int few text f:float b:bool d:date t:timestamp price:decimal(8,2) wide:decimal(30,5)"
		table = `CREATE TABLE a AS SELECT n * 1000003 - 50 AS n, (n - 9)::SMALLINT AS small, nullif('é' || n % 5, 'é2') AS few,
			CASE WHEN n % 11 > 0 THEN repeat('x', n % 200) || n END AS text, n / 4 AS f, nullif(n % 3, 2) = 1 AS b,
			DATE '1969-12-01' + n::INT AS d, TIMESTAMP '1969-12-31 23:00:00' + to_microseconds(n * 1000001) AS t,
			(nullif(n % 13, 4) * n * -0.01)::DECIMAL(8,2) AS price, ((n - 99) * 123456789012345678.00001)::DECIMAL(30,5) AS wide
			FROM range(5000) AS r(n);`
	)
	t.Chdir(t.TempDir())
	statements := table
	var paths []string
	for _, version := range []string{"V1", "V2"} {
		for _, codec := range []string{"snappy", "zstd", "gzip", "lz4_raw", "uncompressed"} {
			paths = append(paths, version+codec+".parquet")
			statements += fmt.Sprintf("COPY a TO '%s' (PARQUET_VERSION %s, COMPRESSION %s, ROW_GROUP_SIZE 2048);", paths[len(paths)-1], version, codec)
		}
	}
	want := duckDB(t, statements+"FROM a")
	for _, path := range paths {
		if diff := cmp.Diff(want, from(list, path).rows(t)); diff != "" {
			t.Error(path, diff)
		}
	}
}

func TestWeReadArrowsFiles(t *testing.T) {
	want := []string{
		"1|0.5|true|apple|1969-12-31 23:59:59.000001|-1.28|-12.5",
		"-2|∅|∅|apricot|∅|999999.99|∅",
		"300000|-2.25|false|∅|2024-02-29 10:00:00|∅|1" + strings.Repeat("0", 45) + ".0",
	}
	for _, name := range []string{"int96", "tiny_pages", "encodings"} {
		got := from("n:int f:float b:bool s t:timestamp price:decimal(8,2) huge", "testdata/"+name+".parquet").rows(t)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(name, diff)
		}
	}
}

func TestConversions(t *testing.T) {
	seven := "7"
	cases := []struct {
		stored, field, want string
		change              func(*spec.Field)
	}{
		{stored: "12", field: "string", want: "12"},
		{stored: "12", field: "float", want: "12.0"},
		{stored: "12", field: "decimal(8,2)", want: "12.00"},
		{stored: "1", field: "bool", want: "true"},
		{stored: "1234567", field: "decimal(8,2)", want: "1! OUT_OF_RANGE 1234567"},
		{stored: "20240105", field: "date", want: "2024-01-05"},
		{stored: "25122024", field: "date", want: "2024-12-25", change: func(f *spec.Field) { f.Format = "ddMMyyyy" }},
		{stored: "-999", field: "int", want: "7", change: func(f *spec.Field) { f.NullIf, f.Default = []string{"-999"}, &seven }},
		{stored: "4294967295::UINTEGER", field: "int", want: "4294967295"},
		{stored: "18446744073709551615::UBIGINT", field: "int", want: "1! OUT_OF_RANGE 18446744073709551615"},
		{stored: "18446744073709551615::UBIGINT", field: "decimal(20,0)", want: "18446744073709551615"},
		{stored: "1.500", field: "decimal(8,2)", want: "1.50"},
		{stored: "1.005", field: "decimal(8,2)", want: "1! TOO_PRECISE 1.005"},
		{stored: "1234567.00", field: "decimal(8,2)", want: "1! OUT_OF_RANGE 1234567.00"},
		{stored: "-1.5::DECIMAL(38,1)", field: "decimal(8,2)", want: "-1.50"},
		{stored: "-1.5", field: "decimal(30,3)", want: "-1.500"},
		{stored: "1234.5", field: "float", want: "1234.5", change: func(f *spec.Field) { f.Format = "#,##0.00" }},
		{stored: "12.7::DOUBLE", field: "int", want: "1! NOT_INT 12.7"},
		{stored: "12::DOUBLE", field: "int", want: "12"},
		{stored: "0.1::FLOAT", field: "decimal(8,2)", want: "0.10"},
		{stored: "0.5::FLOAT", field: "float", want: "0.5"},
		{stored: "'NaN'::DOUBLE", field: "float", want: "1! NOT_FLOAT NaN"},
		{stored: "'NaN'::DOUBLE", field: "float", want: null, change: func(f *spec.Field) { f.NullIf = []string{"NaN"} }},
		{stored: "'-inf'::DOUBLE", field: "float", want: "1! NOT_FLOAT -infinity"},
		{stored: "NULL", field: "date", want: null},
		{stored: "NULL::INT", field: "int", want: "1! REQUIRED ∅", change: func(f *spec.Field) { f.Required = true }},
		{stored: "NULL::INT", field: "int", want: "7", change: func(f *spec.Field) { f.Default = &seven }},
		{stored: "' 12 '", field: "int", want: "12"},
		{stored: "' a '", field: "string", want: " a "},
		{stored: "' a '", field: "string", want: "a", change: func(f *spec.Field) { f.Trim = spec.TrimBoth }},
		{stored: "''", field: "string", want: ""},
		{stored: "'03/04/2024'", field: "date", want: "2024-04-03", change: func(f *spec.Field) { f.Format = "dd/MM/yyyy" }},
		{stored: `'Orl\xE9ans'::BLOB`, field: "string", want: `1! BAD_ENCODING Orl\xE9ans`},
		{stored: "DATE '2024-04-03'", field: "date", want: "2024-04-03", change: func(f *spec.Field) { f.Format = "dd/MM/yyyy" }},
		{stored: "DATE '2024-04-03'", field: "timestamp", want: "2024-04-03 00:00:00"},
		{stored: "DATE 'infinity'", field: "date", want: "1! NOT_DATE infinity"},
		{stored: "DATE '10000-01-01'", field: "date", want: "1! NOT_DATE 10000-01-01"},
		{stored: "DATE '0001-01-01' - 800", field: "date", want: "1! NOT_DATE -0002-10-24"},
		{stored: "TIMESTAMP '2024-04-03'", field: "date", want: "2024-04-03"},
		{stored: "TIMESTAMP '2024-04-03 10:00:00'", field: "date", want: "1! NOT_DATE 2024-04-03 10:00:00"},
		{stored: "TIMESTAMP '-infinity'", field: "timestamp", want: "1! NOT_TIMESTAMP -infinity"},
		{stored: "TIMESTAMP_MS '1969-12-31 23:59:59.25'", field: "timestamp", want: "1969-12-31 23:59:59.25"},
		{stored: "TIMESTAMP_NS '1969-12-31 23:59:59.000001'", field: "timestamp", want: "1969-12-31 23:59:59.000001"},
		{stored: "TIMESTAMP_NS '2024-04-03 10:00:00.0000001'", field: "timestamp", want: "1! TOO_PRECISE 2024-04-03 10:00:00.0000001"},
		{stored: "TIMESTAMPTZ '2024-04-03 10:00:00+02'", field: "string", want: "2024-04-03 08:00:00Z"},
		{stored: "TIME '10:20:30.5'", field: "string", want: "10:20:30.5"},
		{stored: "TIME '24:00:00'", field: "string", want: "24:00:00"},
		{stored: "UUID 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'", field: "string", want: "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"},
		{stored: "'b'::ENUM('a', 'b')", field: "string", want: "b"},
	}
	t.Chdir(t.TempDir())
	var columns []string
	for i, c := range cases {
		columns = append(columns, fmt.Sprintf("%s AS c%d", c.stored, i))
	}
	duckDB(t, "COPY (SELECT "+strings.Join(columns, ", ")+") TO 'a.parquet'")
	for i, c := range cases {
		r := from(fmt.Sprintf("c%d:%s", i, c.field), "a.parquet")
		if c.change != nil {
			c.change(&r.Fields[0])
		}
		if got := r.rows(t); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s as %s: got %q, want %q", c.stored, c.field, got, c.want)
		}
	}
}

func TestOnlyAWallClockIsReadInTheZone(t *testing.T) {
	t.Chdir(t.TempDir())
	duckDB(t, "COPY (SELECT TIMESTAMP '2024-01-05 10:00:00' AS wall, TIMESTAMPTZ '2024-01-05 10:00:00+00' AS instant) TO 'a.parquet'")
	r := from("wall:timestamp instant:timestamp", "a.parquet")
	r.zone = value.NewZone(time.FixedZone("+02:00", 2*3600))
	if diff := cmp.Diff([]string{"2024-01-05 08:00:00|2024-01-05 10:00:00"}, r.rows(t)); diff != "" {
		t.Error(diff)
	}
}

func TestKindsOfColumns(t *testing.T) {
	t.Chdir(t.TempDir())
	duckDB(t, `COPY (SELECT MAP {'a': 1} AS tags, who, INTERVAL 1 DAY AS gap, '\xFF'::BLOB AS photo, 7::UBIGINT AS "Order Id"
		FROM (VALUES ({'home': {'city': 'Lyon'}}), ({'home': {'city': NULL}}), ({'home': NULL}), (NULL)) AS v(who)) TO 'a.parquet';
		COPY (SELECT 1 AS n) TO 'brotli.parquet' (COMPRESSION brotli)`)
	if diff := cmp.Diff([]string{"7|Lyon", "7|∅", "7|∅", "7|∅"}, from("order_id:int who.home.city", "a.parquet").rows(t)); diff != "" {
		t.Error(diff)
	}
	if _, failure := from("gap", "a.parquet").run(); !strings.Contains(failure, `column "gap" is an interval`) {
		t.Errorf("got %q", failure)
	}
	if _, failure := from("n", "brotli.parquet").run(); !strings.Contains(failure, "compressed with BROTLI; write the file with") {
		t.Errorf("got %q", failure)
	}

	got, err := Sample(from("", "a.parquet").Input, nil)
	text := spec.Type{Kind: spec.String}
	want := []SampleColumn{
		{Name: "tags", Type: text, Nested: "a map"},
		{Name: "who.home.city", Type: text},
		{Name: "gap", Type: text, Unreadable: "an interval"},
		{Name: "photo", Type: spec.Type{Kind: spec.Bytes}},
		{Name: "Order Id", Type: spec.Type{Kind: spec.Decimal, Precision: 20}},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestFilesAreBoundOneByOne(t *testing.T) {
	t.Chdir(t.TempDir())
	to("id:int note", "a.parquet").write(t, "1|x")
	to("id:int note", "b.parquet").write(t)
	save(t, "c.parquet", nil)
	to("extra Note ID", "d").write(t, "?|y|2", "?|z|three")
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := packer.Write(content(t, "d")); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	save(t, "d.parquet.gz", packed.Bytes())

	r := from("id:int note", "*.parquet*")
	r.TempDir = t.TempDir()
	if rows, failure := r.run(); len(rows) != 1 || !strings.HasPrefix(failure, "c.parquet: the file is empty") {
		t.Errorf("got %q, and then %q", rows, failure)
	}
	r.AllowEmpty = true
	if diff := cmp.Diff([]string{"1|x", "2|y", "2! NOT_INT three|z"}, r.rows(t)); diff != "" {
		t.Error(diff)
	}
}

func TestBadFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	w := to("id:int note", "good.parquet")
	w.Compression, w.groupRows = "none", 2
	w.write(t, "1|a", "2|b", "3|marker", "4|d")
	good := content(t, "good.parquet")
	flipped := bytes.Replace(good, []byte("marker"), []byte("Marker"), 1)
	for _, c := range []struct {
		data          []byte
		list, failure string
		rows          int
	}{
		{[]byte("id,note\n1,a\n2,b\n"), "id", "bad.parquet: cannot be read: this is not a Parquet file", 0},
		{good[:len(good)-9], "id", "it was cut short, or is still being written", 0},
		{good, "id notes", `column "notes" is missing (the nearest is "note"`, 0},
		{flipped, "id note", `column "note" cannot be read: the file is damaged: a page cannot be decoded: its checksum is wrong`, 2},
		{flipped, "id", "", 4}, // a column that is not declared is not read
	} {
		save(t, "bad.parquet", c.data)
		for _, config := range []engine.Config{{Threads: 1}, {Threads: 4, RowSetSize: 1}} {
			r := from(c.list, "bad.parquet")
			r.Config = config
			if rows, failure := r.run(); len(rows) != c.rows || !strings.Contains(failure, c.failure) {
				t.Errorf("got %d rows and %q, want %d and %q", len(rows), failure, c.rows, c.failure)
			}
		}
	}
}

// FuzzReader holds that no file makes the reader panic, or give a result that depends on the threads.
func FuzzReader(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*.parquet")
	for _, path := range samples {
		f.Add(content(f, path))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(dir, fmt.Sprint(os.Getpid()))
		save(t, path, data)
		columns, _ := Sample(from("", path).Input, nil)
		r := from("", path)
		for _, c := range columns {
			if c.Unreadable == "" {
				r.Fields = append(r.Fields, spec.Field{Name: c.Name, Type: c.Type})
			}
		}
		if r.Fields == nil {
			return
		}
		r.Threads = 1
		rows, failure := r.run()
		r.Threads, r.RowSetSize = 3, 7
		again, failureAgain := r.run()
		if strings.Contains(failure, "internal error") || failure != failureAgain || !slices.Equal(rows, again) {
			t.Errorf("got %d rows and %q, and then %d and %q", len(rows), failure, len(again), failureAgain)
		}
	})
}
